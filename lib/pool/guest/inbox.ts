import cluster from "node:cluster";
import { EventEmitter } from "node:events";
import { route } from "../protocol.js";
import type { MessageEvents, PoolMessage } from "../types.js";

const MAX_KEPT_MESSAGES = 10_000;

/** The messages for one `Worker` instance. Until it has started, those that nothing listens for are kept. */
export class Inbox {
  readonly events: MessageEvents = new EventEmitter();
  #kept: PoolMessage[] | undefined = [];

  constructor(onListener: () => void) {
    (this.events as EventEmitter).on("newListener", () => {
      // The listener is added after this event.
      queueMicrotask(() => (this.#kept &&= this.#kept.filter((message) => !this.#route(message))));
      onListener();
    });
  }

  deliver(message: PoolMessage): void {
    if (this.#route(message) || !this.#kept) return;
    if (this.#kept.push(message) > MAX_KEPT_MESSAGES) this.#kept.shift();
  }

  stopKeeping(): void {
    this.#kept = undefined;
  }

  #route(message: PoolMessage): boolean {
    return route(this.events, message, cluster.worker);
  }
}
