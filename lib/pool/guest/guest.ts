// Carries out the host's orders, in a worker or an agent.
import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import type { PoolTickets } from "../../binding.js";
import { native } from "../../native.js";
import { afterDelay } from "../../triggers.js";
import { hasType, isOwn, summary, type Assignment, type Finish, type Order } from "../protocol.js";
import { packError, stopError, unpackError } from "../sent-error.js";
import { pack, unpack, type Packed } from "../values.js";
import { debug, report, reportError, reportMemory } from "./channel.js";
import { WorkerBinding } from "./worker-binding.js";

const STATUS_INTERVAL_MS = 1000;

export class Guest {
  #binding = new WorkerBinding();
  #tickets: PoolTickets | undefined;
  #runningKey: number | undefined;
  /** A stop can come between the ticket for a task and its start. */
  #earlyStop: { task: number; reason: Error } | undefined;
  /** Resolves when `after()` may begin. */
  #windDown = (): Promise<unknown> => Promise.resolve();
  #unbinding: Promise<void> | undefined;
  #leaving: Promise<void> | undefined;
  #crashed = false;

  constructor() {
    setInterval(() => this.#binding.active && reportMemory("alive"), STATUS_INTERVAL_MS).unref();
  }

  receive(message: unknown): void {
    if (debug.enabled) debug("received %s", summary(message));
    if (isOwn<Order>(message)) this.#obey(message)?.catch((error: unknown) => this.crash(error));
    else if (hasType(message)) this.#binding.inbox.deliver(message);
  }

  /** After an exception that nothing caught, the process is not to be trusted with another task or with `after()`. */
  crash(error: unknown): void {
    if (this.#crashed) return;
    this.#crashed = true;
    void reportError(error, true).then(() => process.exit(1));
  }

  /** Stops what runs, and has `after()` run once that has wound down. */
  leave(): Promise<void> {
    return (this.#leaving ??= (async () => {
      if (this.#binding.active) this.#binding.abort(stopError("User"));
      await this.#windDown();
      await (this.#unbinding ?? this.#binding.unbind());
      await report({ type: "status", $pool: "leaving" });
    })());
  }

  #obey(order: Order): Promise<void> | void {
    switch (order.$pool) {
      case "run": {
        const running = this.#runAll(order.file, order.tasks, order.tickets);
        this.#windDown = () => running;
        return running;
      }
      case "serve":
        return this.#serve(order.file, order.args, order.graceMs);
      case "interrupt":
        if (order.task === this.#runningKey) this.#binding.abort(unpackError(order.reason));
        else this.#earlyStop = { task: order.task, reason: unpackError(order.reason) };
        return;
      case "unbind":
        return (this.#unbinding = this.#unbind());
      case "exit":
        return this.leave().then(() => process.exit(0));
      case "check":
        this.#binding.progress.flush();
        return reportMemory("checked");
    }
  }

  async #unbind(): Promise<void> {
    await this.#binding.unbind();
    this.#binding = new WorkerBinding();
    this.#unbinding = undefined;
    void report({ type: "status", $pool: "unbound" });
  }

  async #runAll(file: string, tasks: Assignment[], ticketsPath: string | undefined): Promise<void> {
    this.#earlyStop = undefined;
    try {
      if (ticketsPath !== undefined) this.#tickets = new native.PoolTickets(ticketsPath);
    } catch {
      // This process may have given up the right to open it. The host is told below.
    }
    for (const [index, task] of tasks.entries()) {
      const finish = await this.#attempt(file, task);
      if (this.#crashed || this.#leaving) return;
      if (tasks.length > 1 && !this.#tickets) finish.noTickets = true;
      // The ticket comes first: once the host has this finish, it may put out tickets for other tasks.
      const goesOn = index + 1 < tasks.length && this.#tickets?.take();
      await report(finish);
      if (!goesOn) return;
    }
  }

  async #attempt(file: string, [key, packedArgs, wantsResult]: Assignment): Promise<Finish> {
    const binding = this.#binding;
    this.#runningKey = key;
    binding.beginAttempt();
    if (this.#earlyStop?.task === key) binding.abort(this.#earlyStop.reason);
    let finish: Finish;
    // Only the user's code is worth another attempt: a value that cannot be sent would fail again.
    let nonRetryable = false;
    try {
      const instance = binding.instance ?? (await binding.bind(file));
      binding.throwIfAborted();
      nonRetryable = true;
      const args = unpack("args", packedArgs);
      nonRetryable = false;
      const result: unknown = await instance.run(...args);
      nonRetryable = true;
      finish = { type: "finish", $pool: "finish", result: pack("result", wantsResult ? [result] : []) };
    } catch (error) {
      const bound = binding.instance !== undefined;
      finish = { type: "finish", $pool: "finish", error: packError(error), bound, nonRetryable };
    }
    // A rejection that the task left unhandled is found only at the end of a turn, and belongs to this attempt.
    await yieldToEventLoop();
    this.#runningKey = undefined;
    binding.endAttempt();
    if (binding.instance) binding.inbox.stopKeeping();
    else this.#binding = new WorkerBinding();
    return finish;
  }

  #serve(file: string, args: Packed, graceMs: number): Promise<void> {
    const binding = this.#binding;
    // The host keeps the messages until they can be heard, so that they survive a start that fails.
    binding.onListener = () => {
      binding.onListener = undefined;
      void report({ type: "status", $pool: "listening" });
    };
    binding.beginAttempt();
    const bound = binding.bind(file);
    const served = bound.then(async (instance) => {
      const running = instance.run(...unpack("args", args));
      binding.onListener?.();
      try {
        await running;
      } catch (error) {
        if (!this.#leaving) throw error;
      }
      await yieldToEventLoop();
      binding.inbox.stopKeeping();
    });
    const grace = (): Promise<void> => new Promise((resolve) => afterDelay(graceMs, true, () => (resolve(), true)));
    this.#windDown = () => bound.then(() => Promise.race([served, grace()]));
    return served;
  }
}
