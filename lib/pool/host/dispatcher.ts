// Feeds the native scheduler its events, and carries out its actions.
import type { PoolAction, PoolScheduler, PoolTickets } from "../../binding.js";
import { codedError, invalidType } from "../../errors.js";
import { native } from "../../native.js";
import { afterDelay } from "../../triggers.js";
import type { PoolTask, ProcessPoolOptions } from "../options.js";
import type { Assignment, Finish, Report } from "../protocol.js";
import { packError, stopError, unpackError } from "../sent-error.js";
import type { FailedTask, PoolStats } from "../types.js";
import { sizeOf, unpack } from "../values.js";
import { Child, type PoolContext } from "./child.js";
import { idOf, Tasks, type Task, type Watcher } from "./tasks.js";

const DEFAULT_RETRY_COUNT = 3;
/** Larger arguments are not sent ahead, as they might have to be sent again. */
const BULKY_BYTES = 16_384;

interface Slot {
  worker: number;
  child: Child;
  /** The tasks that it holds. The first is running. */
  keys: number[];
  tickets?: PoolTickets;
}

/** What an event says about the tasks that it fails or stops. */
interface Cause {
  error?: Error | undefined;
  reason?: unknown;
}

export interface DispatcherEvents {
  onFailure(task: FailedTask): void;
  /** The first task came, the last one ended, or a process is gone. */
  onChange(): void;
  /** Whether anything listens for messages of this type. */
  isHeard(type: string): boolean;
}

export function closedError(stage: string): Error {
  return codedError("ERR_CLOSED", `Failed to ${stage}: the pool is closed`);
}

function checkRetryCount(count: unknown): number {
  if (typeof count !== "number") throw invalidType("retryCount", "a number");
  return count;
}

export class Dispatcher {
  readonly scheduler: PoolScheduler;
  readonly tasks = new Tasks();
  closed = false;
  readonly #slots = new Map<number, Slot>();
  readonly #counts = { completed: 0, failed: 0, aborted: 0 };
  #retryCount: number;
  #paused = false;
  #wakeAt = Infinity;
  #cancelWake = (): void => {};

  constructor(
    options: ProcessPoolOptions,
    private readonly context: PoolContext,
    private readonly events: DispatcherEvents,
  ) {
    this.#retryCount = checkRetryCount(options.retryCount ?? DEFAULT_RETRY_COUNT);
    this.scheduler = new native.PoolScheduler(options, this.#retryCount);
  }

  get retryCount(): number {
    return this.#retryCount;
  }

  set retryCount(count: number) {
    this.scheduler.setRetryCount(checkRetryCount(count));
    this.#retryCount = count;
  }

  children(): Child[] {
    return Array.from(this.#slots.values(), (slot) => slot.child);
  }

  stats(): Omit<PoolStats, "agents"> {
    const workers = this.scheduler.workers().map(({ worker, state, kind, task }) => ({
      ...(this.#slots.get(worker) as Slot).child.stats(),
      state,
      kind: kind === undefined ? undefined : this.tasks.files[kind],
      taskId: this.#idOf(task),
    }));
    const running = workers.filter((worker) => worker.taskId !== undefined).length;
    const queued = this.tasks.size - running;
    return {
      size: this.scheduler.size,
      stopped: this.#paused,
      closed: this.closed,
      queued,
      running,
      ...this.#counts,
      workers,
    };
  }

  /** Returns the task's key. */
  add(options: PoolTask, watcher?: Watcher): number {
    if (this.closed) throw closedError("add a task");
    const now = performance.now();
    const task = this.tasks.check(options, watcher, now);
    const isLarge = sizeOf(task.args) > BULKY_BYTES;
    this.scheduler.add(task.key, task.kind, isLarge, now, options.retryCount, options.runTimeoutMs);
    this.tasks.insert(task);
    if (this.tasks.size === 1) this.events.onChange();
    this.#act(now);
    return task.key;
  }

  /** The caller rejects the task's promise. */
  cancel(key: number, reason: unknown): void {
    const task = this.tasks.get(key);
    if (!task) return;
    const now = performance.now();
    this.scheduler.cancel(key, now);
    this.#remove(task, "aborted");
    this.#act(now, { reason });
  }

  setPaused(paused: boolean): void {
    if (this.closed) return;
    this.scheduler.setPaused((this.#paused = paused));
    this.#act(performance.now());
  }

  close(force: boolean): void {
    [this.closed, this.#paused] = [true, false];
    this.scheduler.close(force, performance.now());
    const aborted = stopError("User");
    for (const task of force ? this.tasks.all() : []) {
      this.#remove(task, "aborted");
      task.watcher?.progress?.stop();
      task.watcher?.reject(aborted);
    }
    this.#act(performance.now());
  }

  #idOf(key: number | undefined): string | number | undefined {
    const task = this.tasks.get(key);
    return task && idOf(task);
  }

  #remove(task: Task, outcome: "completed" | "failed" | "aborted"): void {
    this.tasks.remove(task);
    this.#counts[outcome]++;
    if (this.tasks.size === 0) this.events.onChange();
  }

  /** Follows every event. */
  #act(now: number, cause: Cause = {}): void {
    for (let action; (action = this.scheduler.nextAction(now));) this.#apply(action, now, cause);
    const deadline = this.scheduler.nextDeadline(now);
    // A timer that comes too early costs less than setting one for every task.
    if (deadline >= this.#wakeAt && (deadline < Infinity || this.#slots.size > 0)) return;
    this.#cancelWake();
    this.#wakeAt = deadline;
    if (deadline === Infinity) return;
    // After a busy spell the timer is due before the messages that met its deadline, which get one turn.
    this.#cancelWake = afterDelay(deadline - now, false, () => (setImmediate(() => this.#wake()), true));
  }

  #wake(): void {
    const now = performance.now();
    this.#wakeAt = Infinity;
    this.scheduler.expire(now);
    this.#act(now);
  }

  #apply(action: PoolAction, now: number, cause: Cause): void {
    if (action.type === "Spawn") return this.#spawn(action.worker);
    if (action.type === "GiveUp") {
      return this.#giveUp(action.task, action.attempts, action.overran ? stopError("Timeout") : (cause.error as Error));
    }
    const slot = this.#slots.get(action.worker) as Slot;
    switch (action.type) {
      case "Run":
        return this.#dispatch(slot, action.tasks, now);
      case "Recall":
        return this.#recall(slot, slot.tickets?.replace(0) ?? 0, now);
      case "Interrupt": {
        const reason = packError(action.overran ? stopError("Timeout") : (cause.reason ?? stopError("User")));
        return slot.child.send({ type: "end", $pool: "interrupt", task: action.task, reason });
      }
      case "Unbind":
        return slot.child.send({ type: "end", $pool: "unbind" });
      case "End":
        return slot.child.send({ type: "end", $pool: "exit" });
      case "Kill":
        return slot.child.kill();
    }
  }

  #spawn(worker: number): void {
    const child = new Child(this.context, {
      onReport: (report) => this.#onReport(slot, report),
      onProgress: (progress) => this.tasks.get(slot.keys[0])?.watcher?.progress?.push(progress),
      onExit: (error, cause) => this.#onExit(slot, error, cause),
      taskId: () => this.#idOf(slot.keys[0]),
    });
    const slot: Slot = { worker, child, keys: [] };
    this.#slots.set(worker, slot);
  }

  #dispatch(slot: Slot, keys: number[], now: number): void {
    slot.keys = keys;
    let tickets: string | undefined;
    if (keys.length > 1 && !slot.tickets) {
      try {
        tickets = (slot.tickets = new native.PoolTickets()).path ?? undefined;
      } catch {
        this.#doWithoutTickets(slot, now);
      }
    }
    slot.tickets?.replace(keys.length - 1);
    const held = slot.keys.map((key) => this.tasks.get(key) as Task);
    const tasks = held.map(({ key, args, watcher }): Assignment => [key, args, watcher !== undefined]);
    const file = this.tasks.files[(held[0] as Task).kind] as string;
    slot.child.send({ type: "task", $pool: "run", file, tasks, tickets });
  }

  /** Tickets need a temporary file that both sides can open. Without one the pool is only slower. */
  #doWithoutTickets(slot: Slot, now: number): void {
    this.scheduler.disableBatching();
    slot.tickets?.replace(0);
    this.#recall(slot, slot.keys.length - 1, now);
  }

  #recall(slot: Slot, count: number, now: number): void {
    slot.keys.length -= count;
    this.scheduler.returned(slot.worker, count, now);
  }

  #giveUp(key: number, attempts: number, error: Error): void {
    const task = this.tasks.get(key) as Task;
    this.#remove(task, "failed");
    task.watcher?.reject(error);
    if (task.unlisted) return;
    let args: unknown[] = [];
    try {
      args = unpack("args", task.args);
    } catch {
      // They are nested too deeply to read, which is what the task failed of.
    }
    this.events.onFailure({ id: idOf(task), args, executableFilePath: task.executableFilePath, error, attempts });
  }

  #onReport(slot: Slot, report: Report): void {
    const now = performance.now();
    if (report.$pool === "finish") return this.#onFinish(slot, report, now);
    if (report.$pool === "ready") this.scheduler.ready(slot.worker, now);
    if (report.$pool === "unbound") this.scheduler.unbound(slot.worker, now);
    this.#act(now);
  }

  #onFinish(slot: Slot, finish: Finish, now: number): void {
    if (finish.noTickets) this.#doWithoutTickets(slot, now);
    const task = this.tasks.get(slot.keys.shift());
    slot.child.progress = undefined;
    let result: unknown;
    let error: Error | undefined;
    try {
      if (finish.error) error = unpackError(finish.error);
      else [result] = unpack("result", finish.result);
    } catch (unreadable) {
      error = unreadable as Error;
    }
    if (error)
      this.scheduler.failed(slot.worker, !finish.error || finish.bound, !finish.error || finish.nonRetryable, now);
    else if (this.scheduler.succeeded(slot.worker, now) && task) {
      this.#remove(task, "completed");
      task.watcher?.resolve(result);
    }
    this.#act(now, { error });
    if (task && this.events.isHeard("finish")) {
      this.context.emit({ type: "finish", id: idOf(task), error }, slot.child);
    }
  }

  #onExit(slot: Slot, error: Error, { signalled, fatal }: { signalled: boolean; fatal: boolean }): void {
    const [now, id] = [performance.now(), this.#idOf(slot.keys[0])];
    slot.tickets?.close();
    this.#slots.delete(slot.worker);
    this.scheduler.exited(slot.worker, signalled, now);
    this.#act(now, { error });
    this.events.onChange();
    if (id !== undefined) this.context.emit({ type: fatal ? "error" : "finish", id, error }, slot.child);
    else if (fatal) this.context.warn(error, slot.child);
  }
}
