// Shares the event loop among searches, so that a thousand at once do not all parse a batch in one turn.

/** The characters to parse in one turn of the event loop, which take about ten milliseconds. */
const BUDGET = 1 << 20;

const waiting: { size: number; resume: () => void }[] = [];
let spent = 0;

function refill(): void {
  spent = 0;
  for (let next; spent < BUDGET && (next = waiting.shift());) {
    spent += next.size;
    next.resume();
  }
  if (spent > 0) setImmediate(refill);
}

/** What to await before parsing `batch`, if the budget is spent. */
export function waitForBudget(batch: string): Promise<void> | undefined {
  if (spent >= BUDGET) return new Promise((resume) => waiting.push({ size: batch.length, resume }));
  if (spent === 0) setImmediate(refill);
  spent += batch.length;
  return undefined;
}
