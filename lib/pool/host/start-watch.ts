// Ends processes that stick before they run our script, as Node does when it cannot start its threads.
import { codedError } from "../../errors.js";
import { afterDelay, hostExit } from "../../triggers.js";
import type { ProcessPoolOptions } from "../options.js";

const DEFAULT_START_TIMEOUT_MS = 10_000;
const WAITS_FOR_DEBUGGER = /^--inspect-(brk|wait)/;

export class StartWatch {
  readonly timeoutMs: number;
  /** Many processes that start at once slow each other, so one is stuck only if no other gets ready either. */
  #lastReadyAt = 0;

  constructor({ startTimeoutMs, execArgv }: ProcessPoolOptions) {
    const isDebugged = execArgv?.some((flag) => WAITS_FOR_DEBUGGER.test(flag));
    this.timeoutMs = startTimeoutMs ?? (isDebugged ? Infinity : DEFAULT_START_TIMEOUT_MS);
    if (!(this.timeoutMs >= 0)) {
      const message = `Invalid startTimeoutMs: expected 0 or more milliseconds, got ${startTimeoutMs}`;
      throw codedError("ERR_INVALID_ARG_VALUE", message);
    }
  }

  noteReady(): void {
    this.#lastReadyAt = performance.now();
  }

  /** Calls `kill` if the process is stuck, or the host exits, before the function returned is called. */
  watch(kill: () => void): () => void {
    let isWatched = true;
    const unsubscribe = hostExit.subscribe(kill);
    const check = (): void => {
      const left = this.#lastReadyAt + this.timeoutMs - performance.now();
      if (isWatched && left > 0) cancel = wait(left);
      else if (isWatched) kill();
    };
    // After a busy spell the timer is due before the message that met its deadline, which gets one turn.
    const wait = (ms: number): (() => void) => afterDelay(ms, false, () => (setImmediate(check), true));
    let cancel = wait(this.timeoutMs);
    return () => {
      isWatched = false;
      cancel();
      unsubscribe();
    };
  }
}
