// Pulls a search's matches from the native side, one batch per turn of the event loop.
import type { Call as NativeCall, Skipped } from "../binding.js";
import { Call, isThenable, withCall, type CallOptions } from "../call.js";
import { checkCallback } from "../errors.js";
import { checkOptions, type Schema } from "../options/check.js";
import { waitForBudget } from "./parse-budget.js";

/** A batch is JSON objects, each followed by a comma. */
export function parseBatch<Match>(batch: string): Match[] {
  return JSON.parse(`[${batch.slice(0, -1)}]`) as Match[];
}

/** The items that finished work has left in its stream. */
export async function itemsOf<Item>(call: Call): Promise<Item[]> {
  const items: Item[] = [];
  await call.drain((batch) => parseBatch<Item>(batch).forEach((item) => items.push(item)));
  return items;
}

export function nothingSkipped(): Skipped {
  return { ignored: 0, hidden: 0, binary: 0, special: 0, tooLarge: 0, errors: [] };
}

/** `estimate` gives the totals of a partial result when the work never started or is slow to stop. */
export function collect<Options extends CallOptions, Match, Summary extends object>(
  schema: NoInfer<Schema<Options>>,
  given: Options,
  onMatch: ((match: Match) => unknown) | undefined,
  start: (call: NativeCall, options: Options) => Promise<Summary>,
  estimate?: (matches: Match[]) => Summary,
): Promise<Summary & { matches: Match[] }> {
  return withCall(schema, given, async (call, options) => {
    checkCallback("callback", onMatch);
    const matches: Match[] = [];
    let summary: Summary | undefined;
    if (!call.stopped) {
      const work = start(call.native, options);
      const outcome = Promise.allSettled([work]);
      try {
        await drain(call, matches, onMatch);
      } catch (error) {
        call.abort("User");
        await call.windDown(outcome);
        throw error;
      }
      const [settled] = (await call.windDown(outcome)) ?? [];
      if (settled?.status === "rejected" && call.reason === null) throw settled.reason;
      if (settled?.status === "fulfilled") summary = settled.value;
    }
    if (summary && call.reason === null) return { matches, ...summary };
    throw Object.assign(call.abortError(), estimate && { partial: { matches, ...(summary ?? estimate(matches)) } });
  });
}

async function drain<Match>(call: Call, matches: Match[], onMatch?: (match: Match) => unknown): Promise<void> {
  for (let batch; !call.native.isFinished() && (batch = await call.windDown(call.nextBatch()));) {
    const refilled = waitForBudget(batch);
    if (refilled) await call.until(refilled);
    if (refilled && call.stopped) return;
    for (const match of parseBatch<Match>(batch)) {
      matches.push(match);
      // A slow synchronous callback keeps the timer from firing, so the token is asked directly.
      if (!onMatch || call.stopped || call.reason !== null) continue;
      const returned = onMatch(match);
      if (isThenable(returned)) await call.until(returned);
    }
  }
}

/** Ends the call of an iterator that was dropped without `return()`. */
const abandoned = new FinalizationRegistry<Call>(close);

function close(call: Call): void {
  call.abort("User");
  call.dispose();
}

/** The clock starts now, and the work at the first `next()`, which is also where bad options reject. */
export function stream<Options extends CallOptions, Match>(
  schema: NoInfer<Schema<Options>>,
  given: Options,
  start: (call: NativeCall, options: Options) => void,
): AsyncIterableIterator<Match> & AsyncDisposable {
  let call: Call | undefined;
  let invalid: unknown;
  let options: Options;
  try {
    call = new Call((options = checkOptions(schema, given)), false);
  } catch (error) {
    invalid = error;
  }
  const matches = generate<Match>(call, invalid, (call) => start(call, options));
  const iterator = {
    next: () => matches.next(),
    // Closed here as well: a generator that has not started, or is waiting, does not run its `finally` now.
    return: () => {
      if (call) closedEarly.add(call);
      if (call) close(call);
      return matches.return(undefined);
    },
    [Symbol.asyncIterator]: () => iterator,
    [Symbol.asyncDispose]: async () => void (await iterator.return()),
  };
  if (call) abandoned.register(matches, call);
  return iterator;
}

const closedEarly = new WeakSet<Call>();

async function* generate<Match>(
  call: Call | undefined,
  invalid: unknown,
  start: (call: NativeCall) => void,
): AsyncGenerator<Match, undefined> {
  if (!call) throw invalid;
  try {
    call.throwIfStopped();
    start(call.native);
    for (let batch; (batch = await call.result(call.nextBatch()));) {
      const refilled = waitForBudget(batch);
      if (refilled) await call.result(refilled);
      for (const match of parseBatch<Match>(batch)) {
        yield match;
        call.throwIfStopped();
      }
    }
  } catch (error) {
    if (!closedEarly.has(call)) throw error;
  } finally {
    close(call);
  }
}
