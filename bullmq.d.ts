import { Worker, type WorkerOptions } from "bullmq";
import type { PoolCloseOptions, ProcessPool } from "./index.js";
/** The options of `serveQueue`. Those not named here go to BullMQ's `Worker`. */
export interface ServeQueueOptions extends Omit<WorkerOptions, "useWorkerThreads" | "workerForkOptions" | "workerThreadsOptions"> {
    /** The name of the queue. */
    queue: string;
    /** The worker file for each job name. A job with another name fails without a retry. */
    kinds: Record<string, string | URL>;
    /** How many jobs this host takes at a time. Default: the pool's size. */
    concurrency?: number | null | undefined;
    /** Fails an attempt after this many milliseconds in a worker. Default: none. */
    runTimeoutMs?: number | undefined | null;
}
/** One host's share of a queue. It keeps the host alive until it is closed. */
export interface QueueServer extends AsyncDisposable {
    /** BullMQ's worker, for its events, `pause()` and `waitUntilReady()`. */
    readonly worker: Worker;
    /**
     * Takes no more jobs, waits for those it has, and disconnects. The pool stays open.
     * With `force`, or on a stop, their tasks are aborted, and the jobs go back to the queue without losing an attempt.
     */
    close(options?: PoolCloseOptions | null | undefined): Promise<void>;
}
/** Runs the jobs of a BullMQ queue on `pool`, as `run(job.data)`. Retries are BullMQ's alone. */
export declare function serveQueue(pool: ProcessPool, options: ServeQueueOptions): QueueServer;
