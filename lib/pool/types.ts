// The public shapes of the pool.
import type { Worker as ClusterWorker } from "node:cluster";
import type { EventEmitter } from "node:events";
import type { PoolLimits } from "../binding.js";
import type { CallOptions } from "../call.js";

/** The options of `ProcessPool`. */
export interface ProcessPoolOptions extends PoolLimits {
  /** The first value of `pool.retryCount`. Default: 3. */
  retryCount?: number | undefined;
  /** A process that is not ready is killed after this long, in which no other became ready either. Default: 10,000. */
  startTimeoutMs?: number | undefined;
  /** Runtime flags for the processes. Default: the host's, less those that evaluate, inspect, test or watch. */
  execArgv?: readonly string[] | undefined;
  /** Variables for the processes, on top of the host's. */
  env?: Record<string, string | undefined> | undefined;
}

/** A file that exports a `Worker` class, and what its `run` is called with. */
export interface WorkerCall {
  /** Absolute, relative to the working directory, or a `file:` URL. The extension may be left out. */
  executableFilePath: string | URL;
  /** Copied at the call, as by `structuredClone`. Default: none. */
  args?: readonly unknown[] | undefined;
}

/** What `addTask` takes. */
export interface PoolTask extends WorkerCall {
  /** Unique among unfinished tasks. Default: a generated one. */
  id?: string | number | undefined;
  /** Fails an attempt after this many milliseconds, `before()` included and queueing aside. Default: none. */
  runTimeoutMs?: number | undefined;
  /** Takes the place of the pool's `retryCount` for this task. */
  retryCount?: number | undefined;
}

/** What `run` takes. */
export interface PoolRunOptions extends PoolTask, CallOptions {
  /** Gets what the task gives to `reportProgress`. While a promise that it returned is pending, only the latest is kept. */
  onProgress?: ((progress: unknown) => unknown) | undefined;
  /** @internal For a caller that keeps its own record of failures. */
  unlisted?: boolean;
}

/** What `addAgent` takes. */
export interface AgentOptions extends WorkerCall {
  /** Whether the agent keeps the host alive, as a timer does. Default: true. */
  keepAlive?: boolean | undefined;
}

/** What `close` takes. A stop rejects. One that comes during the wait also makes the close a forced one. */
export interface PoolCloseOptions extends CallOptions {
  /** Abort every unfinished task and kill every process, without `after()`. Default: false. */
  force?: boolean | undefined;
}

/** A task that has used up its attempts. */
export interface FailedTask {
  /** As given, or generated. */
  id: string | number;
  /** As they were at the call. */
  args: unknown[];
  /** As given. */
  executableFilePath: string | URL;
  /** Why the last attempt failed. */
  error: Error;
  /** How many attempts failed. */
  attempts: number;
}

/** A message between the processes of a pool. */
export interface PoolMessage {
  /** What `messageEvent` routes by. `task`, `end`, `finish`, `error`, `check` and `status` are reserved. */
  type: string;
  [field: string]: unknown;
}

/** Emits each message under its `type`. On the host `worker` is the sender; in a worker it is `cluster.worker`. */
export interface MessageEvents extends EventEmitter {
  /** Listens for one type. `Message` is the caller's claim, and is not checked. */
  on<Message extends { type: string } = PoolMessage>(
    type: string,
    listener: (message: Message, worker: ClusterWorker) => void,
  ): this;
  /** Listens for the next message of one type. */
  once<Message extends { type: string } = PoolMessage>(
    type: string,
    listener: (message: Message, worker: ClusterWorker) => void,
  ): this;
}

/** What a process last reported. */
export interface ProcessStats {
  /** Absent while there is no process. */
  pid: number | undefined;
  /** The last value given to `reportProgress` by the running task or the agent. */
  progress: unknown;
  /** Resident memory. Reported on `check()`, and every second by agents and busy workers. */
  memoryBytes: number | undefined;
}

/** One worker process. */
export interface WorkerStats extends ProcessStats {
  /** `unbinding` is inside `after()`, on its way to `idle`. */
  state: "starting" | "idle" | "busy" | "unbinding" | "leaving";
  /** The resolved file that it is bound to. */
  kind: string | undefined;
  /** The id of its running task. */
  taskId: string | number | undefined;
}

/** One agent. */
export interface AgentStats extends ProcessStats {
  /** As given to `addAgent`. */
  name: string;
  /** `waiting` is the pause before a restart. */
  state: "starting" | "running" | "waiting" | "leaving";
  /** How often it has died. */
  restarts: number;
  /** Why it last died. */
  error: Error | undefined;
}

/** A snapshot of a pool. */
export interface PoolStats {
  /** The most worker processes. */
  size: number;
  /** Whether `stop()` is in force. */
  stopped: boolean;
  /** Whether `close()` has been called. */
  closed: boolean;
  /** Tasks that wait. */
  queued: number;
  /** Tasks that run. */
  running: number;
  /** Tasks that have succeeded. */
  completed: number;
  /** Tasks that have used up their attempts. */
  failed: number;
  /** Tasks ended by `timeoutMs`, a signal or a forced close. */
  aborted: number;
  /** Every worker process, oldest first. */
  workers: WorkerStats[];
  /** Every agent, oldest first. */
  agents: AgentStats[];
}
