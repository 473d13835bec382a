// The JavaScript half of one async call. The native token decides which stop came first; this side feeds it signals.
// napi's own `AbortSignal` would overwrite `onabort`, and a native SIGINT handler could not be removed.
import { setImmediate as inNextTurn } from "node:timers/promises";
import type { Call as NativeCall, StopReason } from "./binding.js";
import { codedError, type CodedError } from "./errors.js";
import { currentFence } from "./fence.js";
import { configureTasks, native } from "./native.js";
import { checkOptions, type Checked, type Schema } from "./options/check.js";
import { abortSignal, flag, number } from "./options/rules.js";
import { abortOf, afterDelay, ctrlC, hostExit, untilStop } from "./triggers.js";

/** What every async call accepts. */
export interface CallOptions {
  /** Stop after this many milliseconds, counted from the call. 0 has already expired. Default: `Infinity`, none. */
  timeoutMs?: number | undefined;
  /** Stop when this aborts. Any number of calls may share one signal. */
  signal?: AbortSignal | undefined;
  /** Stop on SIGINT, which then does not end the host while this call runs. Default: false. */
  cancelOnCtrlC?: boolean | undefined;
}

export const CALL: Schema<CallOptions> = { timeoutMs: number, signal: abortSignal, cancelOnCtrlC: flag };

/** How long a stopped call waits for its work to wind down. Work that takes longer is queued, or inside a codec. */
const WIND_DOWN_MS = 15;

export class Call {
  readonly native: NativeCall;
  /** Cheaper than asking the token, and true a moment later for a timeout. */
  stopped = false;
  readonly #signal: AbortSignal | undefined;
  readonly #cleanups: (() => void)[] = [];
  readonly #stopListeners = new Set<() => void>();

  /** With `keepAlive` false, a pending timeout does not keep the host alive. */
  constructor({ timeoutMs, signal, cancelOnCtrlC }: Checked<CallOptions>, keepAlive = true) {
    configureTasks();
    this.#signal = signal;
    // A signal that has already aborted came before even a timeout of 0.
    this.native = new native.Call(signal?.aborted && timeoutMs === 0 ? undefined : timeoutMs);
    const fence = currentFence();
    if (fence) this.native.setFence(fence);
    if (signal?.aborted) this.abort("Signal");
    else if (timeoutMs === 0) this.stopped = true;
    if (this.stopped) return;

    this.#cleanups.push(hostExit.subscribe(() => this.abort("User")));
    if (signal) this.#cleanups.push(abortOf(signal).subscribe(() => this.abort("Signal")));
    if (cancelOnCtrlC) this.#cleanups.push(ctrlC.subscribe(() => this.abort("User")));
    if (timeoutMs != null && timeoutMs !== Infinity) {
      this.#cleanups.push(afterDelay(timeoutMs, keepAlive, () => this.#noticeStop()));
    }
  }

  /** The first reason, once the call has stopped. */
  get reason(): `${StopReason}` | null {
    return this.native.reason();
  }

  abort(reason: `${StopReason}`): void {
    this.native.abort(reason as StopReason);
    this.#noticeStop();
  }

  #noticeStop(): boolean {
    if (!this.stopped && this.reason !== null) {
      this.stopped = true;
      for (const listener of this.#stopListeners) listener();
    }
    return this.stopped;
  }

  /** Calls `listener` once, when the call stops, or now if it has. Returns the function that unsubscribes. */
  onStop(listener: () => void): () => void {
    if (this.stopped) listener();
    else this.#stopListeners.add(listener);
    return () => this.#stopListeners.delete(listener);
  }

  /** What a stopped call rejects with. */
  abortError(): CodedError {
    const { reason } = this;
    const message = `Aborted: ${reason}`;
    if (reason === "Timeout") return Object.assign(codedError("ETIMEDOUT", message), { name: "TimeoutError" });
    const cause: unknown = reason === "Signal" ? this.#signal?.reason : undefined;
    return Object.assign(codedError("ABORT_ERR", message, cause), { name: "AbortError" });
  }

  throwIfStopped(): void {
    if (this.#noticeStop()) throw this.abortError();
  }

  /** Waits for `promise`, but for no more than `graceMs` past a stop; then it resolves to `undefined`. */
  until<T>(promise: PromiseLike<T>, graceMs = 0): Promise<T | undefined> {
    return untilStop(promise, (listener) => this.onStop(listener), graceMs);
  }

  /** Waits for native work, which after a stop gets a moment to hand over what it has, or all it needs to clean up. */
  async windDown<T>(work: Promise<T>): Promise<T | undefined> {
    const value = await this.until(work, WIND_DOWN_MS);
    return value === undefined && this.stopped && this.native.hasBegunChanges() ? work : value;
  }

  /** Waits for `work`. Once the call has stopped, the stop is the outcome, whatever the work did. */
  async result<T>(work: Promise<T>): Promise<T> {
    try {
      return (await this.windDown(work)) as T;
    } finally {
      this.throwIfStopped();
    }
  }

  /** The stream's next batch, in a later turn of the event loop. One that is waiting needs no trip to another thread. */
  nextBatch(): Promise<string | null> {
    const waiting = this.native.take();
    return waiting === null ? this.native.next() : inNextTurn(waiting);
  }

  /** Takes what finished work has left in the stream, one batch per turn of the event loop. */
  async drain(onBatch: (batch: string) => void): Promise<void> {
    while (!this.native.isFinished()) onBatch((await this.result(this.nextBatch())) ?? "");
  }

  /** Removes every listener and timer. */
  dispose(): void {
    for (const cleanup of this.#cleanups.splice(0)) cleanup();
  }
}

/** Runs `body` with the checked options and a call that is disposed of afterwards. It never throws synchronously. */
export async function withCall<Options extends CallOptions, T>(
  schema: NoInfer<Schema<Options>>,
  given: Options,
  body: (call: Call, options: Checked<Options>) => Promise<T>,
): Promise<T> {
  const options = checkOptions(schema, given);
  const call = new Call(options);
  try {
    return await body(call, options);
  } finally {
    call.dispose();
  }
}

/** The whole of an export that has one result and rejects on a stop. */
export function invoke<Options extends CallOptions, T>(
  schema: NoInfer<Schema<Options>>,
  given: Options,
  start: (call: NativeCall, options: Checked<Options>) => Promise<T>,
): Promise<T> {
  return withCall(schema, given, (call, options) => {
    call.throwIfStopped();
    return call.result(start(call.native, options));
  });
}

/** For `close`, `kill` and `abort`, which always begin to end things. A stop, even one already past, ends only the wait. */
export function beginAndWait(options: CallOptions, begin: () => Promise<unknown> | undefined): Promise<void> {
  return withCall(CALL, options, async (call) => {
    await call.result(Promise.resolve(begin()));
  });
}

export function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as PromiseLike<unknown> | undefined)?.then === "function";
}
