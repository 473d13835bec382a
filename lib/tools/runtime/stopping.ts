import { abortOf } from "../../triggers.js";

/** Waits for `work`, but for no more than `graceMs` past a stop: then it rejects, and the work goes on. */
export function unlessStopped<T>(work: Promise<T>, signal: AbortSignal, graceMs = 0): Promise<T> {
  return new Promise((resolve, reject) => {
    let timer: NodeJS.Timeout | undefined;
    const giveUp = (): void => void (timer = setTimeout(() => reject(signal.reason as Error), graceMs));
    const unsubscribe = abortOf(signal).subscribe(giveUp);
    if (signal.aborted) giveUp();
    void work.then(resolve, reject).finally(() => {
      unsubscribe();
      clearTimeout(timer);
    });
  });
}
