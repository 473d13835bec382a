// Shares the event loop among searches, so that a thousand at once do not all parse a batch in one turn.

/** About ten milliseconds of parsing. */
const MAX_CHARACTERS_PER_TURN = 1 << 20;

const waiting: { size: number; resume: () => void }[] = [];
let spent = 0;

function nextTurn(): void {
  spent = 0;
  for (let next; spent < MAX_CHARACTERS_PER_TURN && (next = waiting.shift());) {
    spent += next.size;
    next.resume();
  }
  if (spent > 0) setImmediate(nextTurn);
}

/** What to await before parsing `batch`, if this turn has had its share. */
export function turnFor(batch: string): Promise<void> | undefined {
  if (spent >= MAX_CHARACTERS_PER_TURN) return new Promise((resume) => waiting.push({ size: batch.length, resume }));
  if (spent === 0) setImmediate(nextTurn);
  spent += batch.length;
  return undefined;
}
