import { EventEmitter } from "node:events";
import { codedError, invalidType } from "../errors.js";
import { CURRENT_LINK, linkHolder, type Link } from "./link.js";
import type { MessageEvents, PoolMessage } from "./types.js";

/** Lets a test construct a worker class and call it directly. */
function withoutPool(): Link {
  return {
    messageEvent: new EventEmitter(),
    signal: new AbortController().signal,
    relay() {
      throw codedError("ERR_POOL_UNAVAILABLE", "Failed to send a message: this worker does not run in a ProcessPool");
    },
    reportProgress() {},
  };
}

/** The base of the class that a worker's file exports. One instance serves a process for as long as it has that kind. */
export abstract class Worker {
  readonly #link = linkHolder[CURRENT_LINK] ?? withoutPool();
  /** Messages for this process, by type. Those that came before the first `run` returned wait for a listener. */
  readonly messageEvent: MessageEvents = this.#link.messageEvent;

  /** Aborts when the running task is stopped, or when the agent has to end. Each attempt has its own. */
  get signal(): AbortSignal {
    return this.#link.signal;
  }

  /** Runs once, before the first task. A promise is awaited. */
  before(): unknown {
    return undefined;
  }

  /** Runs for each task, one at a time, with the task's `args`. */
  abstract run(...args: unknown[]): unknown;

  /** Runs once, when the process leaves this kind, if `before()` succeeded. A promise is awaited. */
  after(): unknown {
    return undefined;
  }

  /** Sends a message to every other worker of the pool. */
  sendToWorker<Message extends { type: string } = PoolMessage>(message: Message): void {
    this.#link.relay(message);
  }

  /** Sends a message to one agent. It is kept while the agent starts. */
  sendToAgent<Message extends { type: string } = PoolMessage>(name: string, message: Message): void {
    if (typeof name !== "string") throw invalidType("name", "a string");
    this.#link.relay(message, name);
  }

  /** Shows `progress` in `pool.stats()`, and gives it to the task's `onProgress`. */
  reportProgress(progress: unknown): void {
    this.#link.reportProgress(progress);
  }
}
