import { pack, type Packed } from "../values.js";
import { report } from "./channel.js";

const WINDOW_MS = 100;
const REPORTS_PER_WINDOW = 32;

/** Sends progress at once, up to a rate; past that only the latest. It reads the clock, as timers stall in a loop. */
export class Progress {
  #unsent: Packed | undefined;
  #timer: NodeJS.Timeout | undefined;
  #windowEnd = 0;
  #sentInWindow = 0;

  set(progress: unknown): void {
    this.#unsent = pack("progress", [progress]);
    const now = performance.now();
    if (now >= this.#windowEnd) [this.#windowEnd, this.#sentInWindow] = [now + WINDOW_MS, 0];
    if (this.#sentInWindow++ < REPORTS_PER_WINDOW) this.flush();
    else this.#timer ??= setTimeout(() => this.flush(), this.#windowEnd - now);
  }

  flush(): void {
    if (!this.#unsent) return;
    void report({ type: "status", $pool: "progress", progress: this.#unsent });
    clearTimeout(this.#timer);
    this.#unsent = this.#timer = undefined;
  }
}
