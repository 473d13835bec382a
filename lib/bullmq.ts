// `agent-natives/bullmq`. BullMQ is an optional peer, so nothing else may import this file.
import { UnrecoverableError, WaitingError, Worker, type Job, type JobProgress, type WorkerOptions } from "bullmq";
import { withCall } from "./call.js";
import { checkFlag, checkObject, codedError, invalidType, type CodedError } from "./errors.js";
import type { PoolCloseOptions, ProcessPool } from "./index.js";
import { findWorkerFile } from "./pool/host/worker-file.js";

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

function checkOptions(pool: ProcessPool, options: ServeQueueOptions): void {
  if (typeof pool?.run !== "function") throw invalidType("pool", "a ProcessPool");
  checkObject("options", options);
  if (typeof options.queue !== "string") throw invalidType("queue", "a string");
  checkObject("connection", options.connection);
  checkObject("kinds", options.kinds);
  const { runTimeoutMs, concurrency } = options;
  // BullMQ checks this only after it has connected, and then leaves the connection open.
  if (concurrency !== undefined && !(Number.isInteger(concurrency) && concurrency > 0)) {
    throw codedError("ERR_INVALID_ARG_VALUE", "Invalid concurrency: expected an integer of 1 or more");
  }
  if (runTimeoutMs != null && !(typeof runTimeoutMs === "number" && runTimeoutMs >= 0)) {
    throw codedError("ERR_INVALID_ARG_VALUE", "Invalid runTimeoutMs: expected 0 or more milliseconds");
  }
}

/** Runs the jobs of a BullMQ queue on `pool`, as `run(job.data)`. Retries are BullMQ's alone. */
export function serveQueue(pool: ProcessPool, options: ServeQueueOptions): QueueServer {
  checkOptions(pool, options);
  const { queue, kinds, runTimeoutMs, concurrency = pool.stats().size, ...workerOptions } = options;
  const files = new Map(Object.entries(kinds).map(([name, path]) => [name, findWorkerFile(path)]));
  const running = new Set<AbortController>();
  let abandoned = false;

  async function runJob(job: Job, token?: string, cancelled?: AbortSignal): Promise<unknown> {
    const executableFilePath = files.get(job.name);
    if (!executableFilePath) throw new UnrecoverableError(`Failed to run a job: no kind is named "${job.name}"`);
    const controller = new AbortController();
    cancelled?.addEventListener("abort", () => controller.abort(cancelled.reason));
    if (abandoned) controller.abort();
    running.add(controller);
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
    }
  }

  let worker: Worker;
  try {
    worker = new Worker(queue, runJob, { ...workerOptions, concurrency });
  } catch (cause) {
    throw codedError("ERR_INVALID_ARG_VALUE", `Failed to serve the queue: ${(cause as Error).message}`, cause);
  }

  function abandonJobs(): void {
    abandoned = true;
    for (const controller of running) controller.abort();
  }

  const close = (closeOptions: PoolCloseOptions = {}): Promise<void> =>
    withCall(closeOptions, (call) => {
      checkFlag("force", closeOptions.force);
      call.throwIfStopped();
      call.onStop(abandonJobs);
      if (closeOptions.force) abandonJobs();
      return call.result(worker.close(closeOptions.force));
    });
  return { worker, close, [Symbol.asyncDispose]: () => close() };
}
