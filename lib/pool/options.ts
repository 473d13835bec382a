// What the calls of a pool accept.
import type { PoolLimits } from "../binding.js";
import { CALL, type CallOptions } from "../call.js";
import type { Schema } from "../options/check.js";
import {
  anyList,
  anything,
  callback,
  either,
  flag,
  number,
  object,
  recordOf,
  required,
  sequenceOf,
  string,
  unlisted,
  url,
} from "../options/rules.js";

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

export const POOL: Schema<ProcessPoolOptions> = {
  size: number,
  degradeMs: number,
  idleLifeMs: number,
  killGraceMs: number,
  afterTimeoutMs: number,
  startTimeoutMs: number,
  retryCount: number,
  execArgv: sequenceOf(string),
  env: {
    ...object,
    // Here `undefined` removes a variable too, as it does for `cluster.fork`.
    read: (env, name) => ({
      ...Object.fromEntries(Object.keys(env).map((key) => [key, undefined])),
      ...(recordOf(string).read!(env, name) as object),
    }),
  },
};

/** A file that exports a `Worker` class, and what its `run` is called with. */
export interface WorkerCall {
  /** Absolute, relative to the working directory, or a `file:` URL. The extension may be left out. */
  executableFilePath: string | URL;
  /** Copied at the call, as by `structuredClone`. Default: none. */
  args?: readonly unknown[] | undefined;
}

const WORKER_CALL: Schema<WorkerCall> = { executableFilePath: required(either(string, url)), args: anyList };

/** What `addTask` takes. */
export interface PoolTask extends WorkerCall {
  /** Unique among unfinished tasks. Default: a generated one. */
  id?: string | number | undefined;
  /** Fails an attempt after this many milliseconds, `before()` included and queueing aside. Default: none. */
  runTimeoutMs?: number | undefined;
  /** Takes the place of the pool's `retryCount` for this task. */
  retryCount?: number | undefined;
}

/** An item of `errorTaskList` may be queued again as it is. */
const LAST_FAILURE = { error: unlisted(anything), attempts: unlisted(number) };

export const POOL_TASK: Schema<PoolTask> = {
  ...WORKER_CALL,
  id: either(string, number),
  runTimeoutMs: number,
  retryCount: number,
  ...LAST_FAILURE,
};

/** What `run` takes. */
export interface PoolRunOptions extends PoolTask, CallOptions {
  /** Gets what the task gives to `reportProgress`. While a promise that it returned is pending, only the latest is kept. */
  onProgress?: ((progress: unknown) => unknown) | undefined;
  /** @internal For a caller that keeps its own record of failures. */
  unlisted?: boolean;
}

export const POOL_RUN: Schema<PoolRunOptions> = {
  ...POOL_TASK,
  onProgress: callback,
  unlisted: unlisted(flag),
  ...CALL,
};

/** What `addAgent` takes. */
export interface AgentOptions extends WorkerCall {
  /** Whether the agent keeps the host alive, as a timer does. Default: true. */
  keepAlive?: boolean | undefined;
}

export const AGENT: Schema<AgentOptions> = { ...WORKER_CALL, keepAlive: flag };

/** What `close` takes. A stop rejects. One that comes during the wait also makes the close a forced one. */
export interface PoolCloseOptions extends CallOptions {
  /** Abort every unfinished task and kill every process, without `after()`. Default: false. */
  force?: boolean | undefined;
}

export const POOL_CLOSE: Schema<PoolCloseOptions> = { force: flag, ...CALL };
