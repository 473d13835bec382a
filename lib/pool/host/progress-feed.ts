import { isThenable } from "../../call.js";

/** Calls back one value at a time. A worker cannot be slowed, so values that a slow callback would pile up are skipped. */
export class ProgressFeed {
  #waiting: [progress: unknown] | undefined;
  #busy = false;
  #onDrained: (() => void) | undefined;

  constructor(
    private readonly callback: (progress: unknown) => unknown,
    private readonly onThrow: (error: unknown) => void,
  ) {}

  push(progress: unknown): void {
    this.#waiting = [progress];
    if (!this.#busy) this.#drain().catch(this.onThrow);
  }

  /** Forgets what waits, and no longer waits for the callback. */
  stop(): void {
    this.#waiting = undefined;
    this.#busy = false;
  }

  whenDrained(act: () => void): void {
    if (this.#busy) this.#onDrained = act;
    else act();
  }

  async #drain(): Promise<void> {
    this.#busy = true;
    while (this.#waiting) {
      const [progress] = this.#waiting;
      this.#waiting = undefined;
      const returned = this.callback.call(undefined, progress);
      if (isThenable(returned)) await returned;
    }
    this.#busy = false;
    this.#onDrained?.();
  }
}
