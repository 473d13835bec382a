import type { CommandResult, NativeJob, Refusal } from "../binding.js";
import { beginAndWait, CALL, invoke, withCall, type Call, type CallOptions } from "../call.js";
import { codedError, type CodedError } from "../errors.js";
import { checkArgument } from "../options/check.js";
import { stringOrBytes } from "../options/rules.js";
import { deliverChunks, type OnChunk } from "./chunks.js";
import { describeTarget, isPattern, streamMatcher, waitForCondition } from "./wait.js";
import type { TextTarget, WaitCondition, WaitTarget } from "./wait.js";

/** How a command ended, or how far it had come when it moved to the background. */
export interface ShellResult extends CommandResult {
  /** The command, if it goes on in the background. */
  job?: Job;
}

/** What `job.waitFor` rejects with when the job ends first. Its `code` is `ERR_JOB_EXITED`. */
export interface JobExitedError extends CodedError {
  /** How the job ended. */
  result: ShellResult;
}

/** @internal What has outlived a job's bash, as after `nohup server &`. */
export interface Leftovers {
  pids(): number[];
  /** Resolves to false if the job and all of them end before `port` accepts a connection. */
  waitForPort(port: number, options: CallOptions): Promise<boolean>;
}

/** A command that runs beside its shell. It keeps the host alive only while it is awaited, or has an `onChunk`. */
export class Job implements AsyncDisposable {
  /** The process id of the job's bash. */
  readonly pid: number;
  /** @internal When it ended, in milliseconds since 1970. */
  endedAt: number | undefined;
  readonly #native: NativeJob;
  /** That of `shell.start`. A run that has moved to the background has left its own behind. */
  readonly #call: Call | undefined;
  /** Settles when `onChunk` has had everything. */
  readonly #delivered: Promise<void> | undefined;
  #omittedBytes = 0;
  #result: ShellResult | undefined;

  /** @internal While it runs, the function that stops it is in `stops`. */
  constructor(native: NativeJob, stops: Set<() => void>, call?: Call, onChunk?: OnChunk) {
    this.#native = native;
    this.#call = call;
    this.pid = native.pid();
    const stop = (): void => this.#stop();
    const ended = new Promise<void>((resolve) => native.onEnd(resolve)).then(() => (this.endedAt = Date.now()));
    this.#delivered = call && onChunk ? deliverChunks(call, Promise.resolve(), onChunk) : undefined;
    stops.add(stop);
    void Promise.allSettled([ended, this.#delivered]).then(() => {
      call?.dispose();
      stops.delete(stop);
    });
  }

  #stop(): void {
    this.#native.stop();
    this.#call?.abort("User");
    this.#call?.dispose();
  }

  /** Whether it has yet to end. */
  get running(): boolean {
    return this.#native.isRunning();
  }

  /** How it ended. Absent while it runs, and if its bash did not start, for which `wait` rejects. */
  get result(): ShellResult | undefined {
    return (this.#result ??= this.#native.result() ?? undefined);
  }

  /** How many bytes the calls to `read` have left out so far, because more than `maxOutputBytes` was waiting. */
  get omittedBytes(): number {
    return this.#omittedBytes;
  }

  /** What the sandbox has refused it so far. */
  get refusals(): Refusal[] {
    return this.#native.refusals();
  }

  /** @internal */
  get leftovers(): Leftovers {
    return {
      pids: () => this.#native.leftovers(),
      waitForPort: (port, options) => invoke(CALL, options, (call) => this.#native.waitForLeftovers(call, port)),
    };
  }

  /** The output since the last read. */
  read(): string {
    const { text, omittedBytes } = this.#native.read();
    this.#omittedBytes += omittedBytes;
    return text;
  }

  /** @internal Passes on what has not been read and all that follows, without consuming it, and then gives the result. */
  get follow(): (onChunk: OnChunk) => Promise<ShellResult> {
    return (onChunk) =>
      withCall(CALL, {}, (call) => {
        this.#native.follow(call.native);
        return deliverChunks(call, this.#wait(call), onChunk);
      });
  }

  /** Queues standard input, up to 64 MiB, and never blocks. It does nothing once the job or its input has ended. */
  write(data: string | Uint8Array): void {
    this.#native.write(checkArgument("data", stringOrBytes, data));
  }

  /** Ends standard input, after what is queued. */
  end(): void {
    this.#native.endInput();
  }

  /** Resolves when the job ends. Its own timeout or signal makes it reject, and leaves the job running. */
  wait(options: CallOptions = {}): Promise<ShellResult> {
    return withCall(CALL, options, (call) => this.#wait(call));
  }

  async #wait(call: Call): Promise<ShellResult> {
    call.throwIfStopped();
    const result = await call.result(this.#native.wait(call.native));
    if (this.#delivered) await call.result(this.#delivered);
    // The report of the end can come a turn later, and by now no listener may be left.
    this.#call?.dispose();
    return (this.#result ??= result);
  }

  /**
   * Resolves to the match once the output that has not been read has one. It consumes no output.
   * It rejects with a `JobExitedError` if the job ends first. A stop of this call only ends the wait.
   */
  waitFor(pattern: RegExp, options?: CallOptions): Promise<RegExpExecArray>;
  /** The same for a string, a function that tests the text, a pause in the output, an open port, or a program that wants input. */
  waitFor(target: TextTarget | WaitCondition, options?: CallOptions): Promise<unknown>;
  waitFor(target: WaitTarget, options: CallOptions = {}): Promise<unknown> {
    return withCall(CALL, options, async (call) => {
      call.throwIfStopped();
      const met = await (isPattern(target) ? this.#find(call, target) : waitForCondition(call, this.#native, target));
      if (met) return met === true ? undefined : met;
      const message = `Failed to wait for ${describeTarget(target)}: the job ended first`;
      const result = await call.result(this.#native.wait(call.native));
      throw Object.assign(codedError("ERR_JOB_EXITED", message), { result });
    });
  }

  async #find(call: Call, pattern: TextTarget): Promise<RegExpExecArray | true | null> {
    const match = streamMatcher(pattern);
    this.#native.follow(call.native);
    for (let piece: string | null = ""; piece !== null; piece = await call.result(call.native.next())) {
      const found = match(piece);
      if (!found) continue;
      // The job's output would otherwise wait for this call to take more.
      call.abort("User");
      return found;
    }
    return null;
  }

  /** Stops the job and all that it started, and resolves when they are gone. Given a signal, it only sends that. */
  async kill(signal?: NodeJS.Signals | number | CallOptions): Promise<void> {
    if (signal != null && typeof signal !== "object") return this.#native.signal(String(signal));
    return beginAndWait(signal ?? {}, () => {
      this.#stop();
      return this.#native.killLeftovers();
    });
  }

  /** The same as `kill()`. */
  close(options?: CallOptions): Promise<void> {
    return this.kill(options);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.kill();
  }
}
