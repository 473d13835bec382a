// One process, worker or agent, from its fork until nothing is left of it.
import cluster, { type Worker as ClusterWorker } from "node:cluster";
import type { Socket } from "node:net";
import { debuglog } from "node:util";
import type { PoolStartGuard } from "../../binding.js";
import { codedError, type CodedError } from "../../errors.js";
import { native } from "../../native.js";
import { hasType, isOwn, LIFELINE, summary, unpackMessage, type Order, type Report } from "../protocol.js";
import { unpackError } from "../sent-error.js";
import type { PoolMessage, ProcessStats } from "../types.js";
import { unpack } from "../values.js";
import type { Fork } from "./fork.js";
import type { StartWatch } from "./start-watch.js";

const debug = debuglog("master");
/** How long after its exit a process's channel is still read, in case something else holds it open. */
const LAST_WORDS_MS = 100;
const EXHAUSTION_CODES = ["EMFILE", "ENFILE", "EAGAIN", "ENOMEM"];

/** What all processes of a pool share. */
export interface PoolContext {
  fork: Fork;
  starts: StartWatch;
  emit(message: PoolMessage, from: Child): void;
  relay(message: PoolMessage, agent: string | undefined, from: Child): void;
  /** Reports an error that fails no task. */
  warn(error: Error, from: Child): void;
}

export interface Owner {
  onReport(report: Report): void;
  onProgress?(progress: unknown): void;
  /** With `fatal`, the error is an exception that ended the process. Never called synchronously. */
  onExit(error: Error, cause: { signalled: boolean; fatal: boolean }): void;
  /** The task to name in messages about this process. */
  taskId?(): string | number | undefined;
}

export class Child {
  readonly worker: ClusterWorker | undefined;
  progress: unknown;
  #memoryBytes: number | undefined;
  #fatal: Error | undefined;
  #ready = false;
  #stuck = false;
  #guard: PoolStartGuard | undefined;
  #stopWatching = (): void => {};
  #isAskedToEnd = false;
  #exited = false;
  #gone = false;
  readonly #early: object[] = [];
  readonly #checks: (() => void)[] = [];

  constructor(
    private readonly context: PoolContext,
    private readonly owner: Owner,
  ) {
    try {
      this.#guard = new native.PoolStartGuard();
      this.worker = context.fork(this.#guard.descriptor);
    } catch (error) {
      setImmediate(() => this.#end(null, null, error as Error));
      return;
    }
    const { worker } = this;
    debug("forked %d", worker.process.pid);
    if (worker.process.pid !== undefined) this.#guard.arm(worker.process.pid);
    this.#stopWatching = context.starts.watch(() => {
      this.#stuck = true;
      this.kill();
    });
    // A primary commonly forks its app again after an exit without this flag. Set sooner, it would keep a worker from listening.
    const markEnd = (): void => void (this.#isAskedToEnd && (worker.exitedAfterDisconnect = true));
    worker.process.prependOnceListener("disconnect", markEnd).prependOnceListener("exit", markEnd);
    worker.on("message", (message) => this.#receive(message));
    worker.on("exit", (code, signal) => this.#onExit(worker, code, signal));
    // Any other error is a write to a dying process, whose exit follows.
    worker.on("error", (error) => {
      if (worker.process.pid !== undefined) return;
      delete cluster.workers?.[worker.id];
      this.#end(null, null, error);
    });
    // The pool keeps the host alive by what there is to do, not by what processes there are.
    worker.process.unref();
    worker.process.channel?.unref?.();
    this.#lifeline?.on("error", () => {}).unref();
  }

  get #lifeline(): Socket | undefined {
    return this.worker?.process.stdio?.[LIFELINE] as Socket | undefined;
  }

  stats(): ProcessStats {
    return { pid: this.worker?.process.pid, progress: this.progress, memoryBytes: this.#memoryBytes };
  }

  send(message: Order | PoolMessage): void {
    this.#isAskedToEnd ||= isOwn<Order>(message) && message.$pool === "exit";
    if (!this.#ready) return void this.#early.push(message);
    if (debug.enabled) debug("to %d: %s", this.worker?.process.pid, summary(message));
    if (this.worker?.isConnected()) this.worker.send(message);
  }

  /** Resolves once the process has reported its status, or is gone. */
  check(): Promise<void> {
    this.send({ type: "check", $pool: "check" });
    return new Promise((resolve) => this.#checks.push(resolve));
  }

  kill(): void {
    if (this.#exited || this.worker?.process.pid === undefined) return;
    debug("killing %d", this.worker.process.pid);
    this.#isAskedToEnd = true;
    this.worker.process.kill("SIGKILL");
    // A host that is exiting will not see the exit.
    this.#killGroup();
  }

  #endStart(): void {
    this.#guard?.disarm();
    this.#stopWatching();
  }

  #killGroup(): void {
    try {
      if (process.platform !== "win32" && this.worker?.process.pid) process.kill(-this.worker.process.pid, "SIGKILL");
    } catch {
      // Its process group is empty: it left nothing behind.
    }
  }

  #receive(message: unknown): void {
    if (debug.enabled) debug("from %d: %s", this.worker?.process.pid, summary(message));
    if (this.#gone) return;
    if (isOwn<Report>(message)) this.#onReport(message);
    else if (hasType(message)) this.context.emit(message, this);
  }

  #onReport(report: Report): void {
    switch (report.$pool) {
      case "ready":
        this.#ready = true;
        this.#endStart();
        this.context.starts.noteReady();
        for (const message of this.#early.splice(0)) this.send(message as PoolMessage);
        return this.owner.onReport(report);
      case "relay":
        return this.#read(
          () => unpackMessage(report.message),
          (message) => this.context.relay(message, report.agent, this),
        );
      case "progress":
        return this.#read(
          () => unpack("progress", report.progress)[0],
          (progress) => {
            this.progress = progress;
            this.owner.onProgress?.(progress);
            this.#emitStatus();
          },
        );
      case "checked":
      case "alive":
        this.#memoryBytes = report.memoryBytes;
        if (report.$pool === "checked") this.#checks.shift()?.();
        return this.#emitStatus();
      case "error":
        if (report.fatal) this.#fatal ??= unpackError(report.error);
        else this.context.warn(unpackError(report.error), this);
        return;
      default:
        return this.owner.onReport(report);
    }
  }

  #read<T>(read: () => T, use: (value: T) => void): void {
    let value: T;
    try {
      value = read();
    } catch (error) {
      return this.context.warn(error as Error, this);
    }
    use(value);
  }

  #emitStatus(): void {
    this.context.emit({ type: "status", id: this.owner.taskId?.(), ...this.stats() }, this);
  }

  #onExit(worker: ClusterWorker, code: number | null, signal: string | null): void {
    this.#exited = true;
    this.#killGroup();
    if (!worker.isConnected()) return void setImmediate(() => this.#end(code, signal));
    // An exit can overtake the last messages, such as the result of a task.
    const end = (): void => {
      clearTimeout(timer);
      setImmediate(() => this.#end(code, signal));
    };
    const timer = setTimeout(end, LAST_WORDS_MS);
    worker.once("disconnect", end);
  }

  #end(exitCode: number | null, signal: string | null, forkError?: Error): void {
    if (this.#gone) return;
    this.#gone = true;
    this.#endStart();
    this.#lifeline?.destroy();
    for (const answered of this.#checks.splice(0)) answered();
    let how = forkError?.message ?? (signal ? `it was killed by ${signal}` : `it exited with code ${exitCode}`);
    if (this.#stuck) {
      how = `it was not ready within startTimeoutMs, ${this.context.starts.timeoutMs}; it may be short of threads (ulimit -u)`;
    }
    const startCode = EXHAUSTION_CODES.find((code) => code === (forkError as CodedError | undefined)?.code);
    debug("%d is gone: %s", this.worker?.process.pid, how);
    const error = this.#ready
      ? codedError("ERR_WORKER_EXIT", `The worker process died: ${how}`)
      : codedError(startCode ?? "ERR_WORKER_START", `Failed to start a worker process: ${how}`, forkError);
    Object.assign(error, signal ? { signal } : forkError ? {} : { exitCode });
    this.owner.onExit(this.#fatal ?? error, {
      signalled: signal != null && !this.#stuck,
      fatal: this.#fatal !== undefined,
    });
  }
}
