import type { CallOptions } from "../call.js";
import { checkOptions } from "../options/check.js";
import type * as Host from "./host/supervisor.js";
import {
  POOL,
  type AgentOptions,
  type PoolCloseOptions,
  type PoolRunOptions,
  type PoolTask,
  type ProcessPoolOptions,
} from "./options.js";
import type { FailedTask, MessageEvents, PoolMessage, PoolStats } from "./types.js";

/** Runs `Worker` classes in `node:cluster` processes, which start on demand and die with the host. */
export class ProcessPool implements AsyncDisposable {
  /** The tasks that used up their attempts, oldest first. Empty it or replace it as you see fit. */
  errorTaskList: FailedTask[] = [];
  /** What this pool's workers and agents send with `process.send`, by type. */
  readonly messageEvent: MessageEvents;
  readonly #supervisor: Host.Supervisor;

  constructor(options?: ProcessPoolOptions);
  constructor(size?: number, degradeMs?: number, idleLifeMs?: number);
  constructor(first?: number | ProcessPoolOptions, degradeMs?: number, idleLifeMs?: number) {
    // eslint-disable-next-line @typescript-eslint/no-require-imports -- `node:cluster` is slow to load
    const { Supervisor } = require("./host/supervisor.js") as typeof Host;
    const options = typeof first === "object" && first !== null ? first : { size: first, degradeMs, idleLifeMs };
    this.#supervisor = new Supervisor(checkOptions(POOL, options), (task) => this.errorTaskList.push(task));
    this.messageEvent = this.#supervisor.messageEvent;
  }

  /** How often a failed task is handed out again. A change also applies to tasks already added. Default: 3. */
  get retryCount(): number {
    return this.#supervisor.dispatcher.retryCount;
  }

  set retryCount(count: number) {
    this.#supervisor.dispatcher.retryCount = count;
  }

  /** Queues a task and discards its result. Throws if the task is not valid. */
  addTask(task: PoolTask): void {
    this.#supervisor.addTask(task);
  }

  /** Queues a task, and resolves to what its `run` returns. `Result` is the caller's claim, and is not checked. */
  run<Result = unknown>(options: PoolRunOptions): Promise<Result> {
    return this.#supervisor.run(options) as Promise<Result>;
  }

  /** Lets running tasks finish, and hands out no more until `start()`. */
  stop(): void {
    this.#supervisor.dispatcher.setPaused(true);
  }

  /** Undoes `stop()`. */
  start(): void {
    this.#supervisor.dispatcher.setPaused(false);
  }

  /** The counts, and what each process last reported. */
  stats(): PoolStats {
    return this.#supervisor.stats();
  }

  /** Asks every process for its status, and resolves to `stats()` once each has answered or gone. */
  check(options: CallOptions = {}): Promise<PoolStats> {
    return this.#supervisor.check(options);
  }

  /** Sends a message to every worker and agent that exists now. */
  broadcast<Message extends { type: string } = PoolMessage>(message: Message): void {
    this.#supervisor.broadcast(message);
  }

  /** Starts a named process outside `size`, which stays after its `run` returns and is restarted when it dies. */
  addAgent(name: string, options: AgentOptions): void {
    this.#supervisor.addAgent(name, options);
  }

  /** Sends a message to one agent. It is kept while the agent starts. */
  sendToAgent<Message extends { type: string } = PoolMessage>(name: string, message: Message): void {
    this.#supervisor.sendToAgent(name, message);
  }

  /** Ends an agent, after its `after()`. A stop kills it, and rejects. */
  removeAgent(name: string, options: CallOptions = {}): Promise<void> {
    return this.#supervisor.removeAgent(name, options);
  }

  /** Resolves once no task is unfinished. A stop ends only the wait. */
  idle(options: CallOptions = {}): Promise<void> {
    return this.#supervisor.idle(options);
  }

  /** Refuses new tasks, finishes the others even after `stop()`, and resolves once every process is gone. */
  close(options: PoolCloseOptions = {}): Promise<void> {
    return this.#supervisor.close(options);
  }

  /** The same as `close()`. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}
