import { isThenable, type Call } from "../call.js";

/** Receives output as it arrives. A promise that it returns is awaited, which slows the program. */
export type OnChunk = (chunk: string) => unknown;

/**
 * Feeds a command's output to `onChunk`, and then gives the command's result. After a stop, what is left is delivered
 * without waiting. A throw stops the command, and is passed on once that is gone.
 * While `hold` returns a promise, the next chunk waits for it.
 */
export async function deliverChunks<T>(
  call: Call,
  work: Promise<T>,
  onChunk: OnChunk,
  hold?: () => Promise<void> | undefined,
): Promise<T> {
  const ended = Promise.allSettled([work]);
  const next = (): Promise<string | null> | null => (call.native.isFinished() ? null : call.nextBatch());
  try {
    for (let chunk = await next(); chunk !== null; chunk = await next()) {
      for (let held; !call.stopped && (held = hold?.());) await call.until(held);
      const returned = onChunk(chunk);
      if (isThenable(returned)) await call.until(returned);
    }
  } catch (error) {
    call.abort("User");
    // A program that cannot write cannot finish its TERM handler.
    while ((await call.native.next()) !== null);
    await ended;
    throw error;
  }
  return work;
}
