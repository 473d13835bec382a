import type { CommandOptions, NativeJob, NativeShell, ShellResult } from "../binding.js";
import { invoke, type Call, type CallOptions } from "../call.js";
import { converting } from "../errors.js";

/** A command that runs beside its shell, from `shell.start`. It keeps the host alive only while it is awaited. */
export class Job implements AsyncDisposable {
  /** The process id of the job's bash. */
  readonly pid: number;
  readonly #native: NativeJob;
  readonly #call: Call;
  #omittedBytes = 0;

  /** @internal */
  constructor(shell: NativeShell, call: Call, options: CommandOptions, ended: () => void) {
    this.#native = converting(() => shell.start(call.native, options, ended));
    this.#call = call;
    this.pid = this.#native.pid();
  }

  /** How many bytes the calls to `read` have left out so far, because more than `maxOutputBytes` was waiting. */
  get omittedBytes(): number {
    return this.#omittedBytes;
  }

  /** The output since the last read. */
  read(): string {
    const { text, omittedBytes } = this.#native.read();
    this.#omittedBytes += omittedBytes;
    return text;
  }

  /** Queues standard input, up to 64 MiB, and never blocks. It does nothing once the job or its input has ended. */
  write(data: string | Uint8Array): void {
    converting(() => this.#native.write(data));
  }

  /** Ends standard input, after what is queued. */
  end(): void {
    this.#native.endInput();
  }

  /** Resolves when the job ends. Its own timeout or signal makes it reject, and leaves the job running. */
  async wait(options: CallOptions = {}): Promise<ShellResult> {
    const result = await invoke(options, (call) => this.#native.wait(call));
    // The report of the end can come a turn later, and by now no listener may be left.
    this.#call.dispose();
    return result;
  }

  /** Stops the job and all that it started, and resolves when they are gone. Given a signal, it only sends that. */
  async kill(signal?: NodeJS.Signals | number | CallOptions): Promise<void> {
    if (signal !== undefined && typeof signal !== "object") return this.#native.signal(String(signal));
    return invoke(signal ?? {}, () => {
      this.#call.abort("User");
      this.#call.dispose();
      return this.#native.clearAway();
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
