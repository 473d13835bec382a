// What a pool reports, and the messages between its processes.
import type { Worker as ClusterWorker } from "node:cluster";
import type { EventEmitter } from "node:events";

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
