// `agent-natives/bullmq`. BullMQ is an optional peer, so nothing else may import this file.
import { setImmediate as yieldToEventLoop, setTimeout as sleep } from "node:timers/promises";
import {
  UnrecoverableError,
  WaitingError,
  Worker,
  type Job as QueueJob,
  type JobProgress,
  type WorkerOptions,
} from "bullmq";
import { withCall } from "./call.js";
import { codedError, invalidType, type CodedError } from "./errors.js";
import { checkOptions, unknownOption, type Schema } from "./options/check.js";
import { isMisspelling } from "./options/nearest-name.js";
import type { PoolCloseOptions, ProcessPool } from "./index.js";
import { either, isObject, number, object, recordOf, required, string, url } from "./options/rules.js";
import { findWorkerFile } from "./pool/host/worker-file.js";
import { POOL_CLOSE } from "./pool/options.js";

/** The options of `serveQueue`. Those not named here go to BullMQ's `Worker`. */
export interface ServeQueueOptions extends Omit<
  WorkerOptions,
  "useWorkerThreads" | "workerForkOptions" | "workerThreadsOptions"
> {
  /** The name of the queue. */
  queue: string;
  /** The worker file for each job name. A job with another name fails without a retry. */
  kinds: Record<string, string | URL>;
  /** How many jobs this host takes at a time. Default: the pool's size. */
  concurrency?: number;
  /** Fails an attempt after this many milliseconds in a worker. Default: none. */
  runTimeoutMs?: number | undefined;
}

/** One host's share of a queue. It keeps the host alive until it is closed. */
export interface QueueServer extends AsyncDisposable {
  /** BullMQ's worker, for its events, `pause()` and `waitUntilReady()`. */
  readonly worker: Worker;
  /**
   * Takes no more jobs, waits for those it has, and disconnects. The pool stays open.
   * With `force`, or on a stop, their tasks are aborted, and the jobs go back to the queue without losing an attempt.
   */
  close(options?: PoolCloseOptions): Promise<void>;
}

/** How long a forced close waits for Redis to take back the jobs. */
const REQUEUE_TIMEOUT_MS = 500;

type OwnOptions = Pick<ServeQueueOptions, "queue" | "kinds" | "connection" | "concurrency" | "runTimeoutMs">;

const SERVE_QUEUE: Schema<OwnOptions> = {
  queue: required(string),
  kinds: required(recordOf(either(string, url))),
  connection: required(object),
  concurrency: number,
  runTimeoutMs: number,
};

/** Which other options there are depends on BullMQ's version, so they are passed on, apart from a slip in one of ours. */
function checkQueueOptions(options: ServeQueueOptions): ServeQueueOptions {
  if (!isObject(options)) throw invalidType("options", "an object", options);
  const { queue, kinds, connection, concurrency, runTimeoutMs, ...others } = options;
  for (const [name, value] of Object.entries(others)) {
    const meant = Object.keys(SERVE_QUEUE).filter((known) => isMisspelling(name, known));
    if (value != null && meant.length > 0) throw unknownOption(name, meant);
  }
  const own = checkOptions(SERVE_QUEUE, { queue, kinds, connection, concurrency, runTimeoutMs });
  // BullMQ checks this only after it has connected, and then leaves the connection open.
  if (concurrency != null && !(Number.isInteger(concurrency) && concurrency > 0)) {
    throw codedError(
      "ERR_INVALID_ARG_VALUE",
      `Invalid concurrency: expected an integer of 1 or more, got ${concurrency}`,
    );
  }
  if (runTimeoutMs != null && !(runTimeoutMs >= 0)) {
    throw codedError(
      "ERR_INVALID_ARG_VALUE",
      `Invalid runTimeoutMs: expected 0 or more milliseconds, got ${runTimeoutMs}`,
    );
  }
  return { ...Object.fromEntries(Object.entries(others).filter(([, value]) => value != null)), ...own };
}

/**
 * BullMQ ignores `force` once a graceful close has begun, and that one waits for Redis without end.
 * Ending the connections fails what it waits for, so that it goes on to stop its timers.
 */
async function disconnect(worker: Worker): Promise<void> {
  // Before BullMQ 6, a worker has no backend, and holds the connections itself.
  const holder = worker.backend ?? (worker as unknown as Worker["backend"]);
  const connections = [holder.blockingConnection, holder.connection].flatMap((connection) => connection ?? []);
  for (const connection of connections) connection.close(true).catch(() => {});
  await yieldToEventLoop();
  // These are waiting for the answer to QUIT. A client that the caller passed in is never sent one, and stays open.
  for (const connection of connections)
    if (connection.status === "closing") connection.disconnect(false).catch(() => {});
}

/** BullMQ 5 leaves these running if Redis is away during a close, and they would keep the host alive. */
async function stopTimers(worker: Worker): Promise<void> {
  // A check that is under way goes on to wait for this long.
  worker.opts.stalledInterval = 1;
  (worker["stalledCheckStopper"] as (() => void) | undefined)?.();
  await worker["lockManager"].close();
}

/** Runs the jobs of a BullMQ queue on `pool`, as `run(job.data)`. Retries are BullMQ's alone. */
export function serveQueue(pool: ProcessPool, options: ServeQueueOptions): QueueServer {
  if (typeof pool?.run !== "function") throw invalidType("pool", "a ProcessPool", pool);
  // The peer range takes any version, so that an older one does not keep a project from installing the rest.
  if (typeof WaitingError !== "function") {
    throw codedError(
      "ERR_POOL_UNAVAILABLE",
      "Failed to serve the queue: this bullmq is too old. Install 5.81 or later",
    );
  }
  const { queue, kinds, runTimeoutMs, concurrency = pool.stats().size, ...workerOptions } = checkQueueOptions(options);
  const files = new Map(Object.entries(kinds).map(([name, path]) => [name, findWorkerFile(path)]));
  /** Each job's controller, and the end of its attempt. */
  const running = new Map<AbortController, Promise<void>>();
  let abandoned = false;

  async function runJob(job: QueueJob, token?: string, cancelled?: AbortSignal): Promise<unknown> {
    const executableFilePath = files.get(job.name);
    if (!executableFilePath) throw new UnrecoverableError(`Failed to run a job: no kind is named "${job.name}"`);
    const controller = new AbortController();
    cancelled?.addEventListener("abort", () => controller.abort(cancelled.reason));
    if (abandoned) controller.abort();
    let finish = (): void => {};
    running.set(controller, new Promise((resolve) => (finish = resolve)));
    const onProgress = (progress: unknown): Promise<void> => job.updateProgress(progress as JobProgress);
    const task = { executableFilePath, args: [job.data], runTimeoutMs, retryCount: 0, unlisted: true, onProgress };
    try {
      return await pool.run({ ...task, signal: controller.signal });
    } catch (error) {
      const { code } = error as CodedError;
      const isPoolGone = (code === "ERR_CLOSED" || code === "ABORT_ERR") && pool.stats().closed;
      if (!abandoned && !isPoolGone) throw error;
      // The fault is not the job's, and a closed pool would go on to fail the whole queue.
      void worker.close();
      // If this does not get through, the job's lock runs out and it comes back as stalled.
      await job.moveToWait(token).catch(() => {});
      throw new WaitingError();
    } finally {
      running.delete(controller);
      finish();
    }
  }

  let worker: Worker;
  try {
    worker = new Worker(queue, runJob, { ...workerOptions, concurrency });
  } catch (cause) {
    throw codedError("ERR_INVALID_ARG_VALUE", `Failed to serve the queue: ${(cause as Error).message}`, cause);
  }

  let markClosedByForce = (): void => {};
  /** BullMQ's own close may never settle after that. */
  const closedByForce = new Promise<void>((resolve) => (markClosedByForce = resolve));

  async function closeByForce(): Promise<void> {
    abandoned = true;
    // With jobs to give back, the connections have to stay for a moment.
    worker.close(running.size === 0).catch(() => {});
    for (const controller of running.keys()) controller.abort();
    await Promise.race([Promise.all(running.values()), sleep(REQUEUE_TIMEOUT_MS, undefined, { ref: false })]);
    await stopTimers(worker);
    await disconnect(worker);
    markClosedByForce();
  }

  const close = (closeOptions: PoolCloseOptions = {}): Promise<void> =>
    withCall(POOL_CLOSE, closeOptions, (call, { force }) => {
      if (force) return call.result(closeByForce());
      if (!call.stopped) call.onStop(() => void closeByForce());
      return call.result(Promise.race([worker.close(), closedByForce]));
    });
  return { worker, close, [Symbol.asyncDispose]: () => close() };
}
