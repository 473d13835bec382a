import { abortOf, untilStop } from "../../triggers.js";

/** Calls `listener` when `signal` aborts, or now if it has. Returns the function that unsubscribes. */
function onAbort(signal: AbortSignal, listener: () => void): () => void {
  if (signal.aborted) listener();
  return abortOf(signal).subscribe(listener);
}

/** A signal that aborts when one of `signals` does. `AbortSignal.any` needs Node 20.3. */
export function anyOf(...signals: (AbortSignal | undefined)[]): { signal: AbortSignal; dispose(): void } {
  const controller = new AbortController();
  const cleanups = signals.map((signal) => signal && onAbort(signal, () => controller.abort()));
  return { signal: controller.signal, dispose: () => cleanups.forEach((cleanup) => cleanup?.()) };
}

/** Waits for `work`, but for no more than `graceMs` past a stop: then it rejects, and the work goes on. */
export async function unlessStopped<T>(work: Promise<T>, signal: AbortSignal, graceMs = 0): Promise<T> {
  const boxed = work.then((value) => ({ value }));
  const done = await untilStop(boxed, (listener) => onAbort(signal, listener), graceMs);
  if (!done) throw signal.reason;
  return done.value;
}
