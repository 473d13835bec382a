import type { CommandOptions, NativeShell, SessionOptions, ShellResult } from "../binding.js";
import { Call, withCall, type CallOptions } from "../call.js";
import { checkCallback, checkObject, codedError, converting } from "../errors.js";
import { native } from "../native.js";
import { deliverChunks, hostEnvironment, type OnChunk } from "./chunks.js";
import { Job } from "./job.js";

/** The options of `new Shell`. */
export interface ShellOptions extends SessionOptions {
  /** The directory to start in. Default: the host's. */
  cwd?: string;
}

/** The options of `shell.run` and `shell.start`. */
export interface RunOptions extends CommandOptions, CallOptions {}

/** The options of `executeShell`. */
export interface ExecuteShellOptions extends RunOptions, SessionOptions {}

function open(options: ShellOptions, isSingle: boolean): NativeShell {
  checkObject("options", options);
  return converting(() => new native.NativeShell(options, options.cwd, hostEnvironment(), isSingle));
}

/** A persistent bash. It starts at the first run, and an idle one does not keep the host alive. */
export class Shell implements AsyncDisposable {
  /** Bad options are reported by each call, as a missing directory is. */
  readonly #session: { shell: NativeShell } | { error: unknown };
  readonly #runs = new Set<Call>();
  readonly #jobs = new Set<Call>();
  /** Resolves when the runs so far have ended, and is absent if they have. */
  #queue: Promise<unknown> | undefined;
  #closed: Promise<void> | undefined;

  constructor(options: ShellOptions = {}) {
    try {
      this.#session = { shell: open(options, false) };
    } catch (error) {
      this.#session = { error };
    }
  }

  #usable(): NativeShell {
    if (this.#closed) throw codedError("ERR_CLOSED", "Failed to run the command: the shell is closed");
    if ("error" in this.#session) throw this.#session.error;
    return this.#session.shell;
  }

  /** Runs a command after those before it. A stop resolves with `cancelled` or `timedOut`, and the output so far. */
  run(options: RunOptions, onChunk?: OnChunk): Promise<ShellResult> {
    return withCall(options, async (call) => {
      checkCallback("onChunk", onChunk);
      const shell = this.#usable();
      const earlier = this.#queue;
      // The caller may reuse its object while this run waits.
      const command = earlier ? { ...options, env: options.env && { ...options.env } } : options;
      let release!: (after: unknown) => void;
      const queue = (this.#queue = new Promise((resolve) => (release = resolve)).then(() => {
        if (this.#queue === queue) this.#queue = undefined;
      }));
      let work: Promise<ShellResult> | undefined;
      this.#runs.add(call);
      try {
        if (earlier) await call.until(earlier);
        if (call.stopped) return shell.notRun(call.native);
        work = converting(() => shell.run(call.native, command, onChunk != null));
        // The next run need not wait for this one's callback, which may itself be waiting for that run.
        release(work.catch(() => {}));
        return await (onChunk ? deliverChunks(call, work, onChunk) : work);
      } finally {
        this.#runs.delete(call);
        if (!work) release(earlier);
      }
    });
  }

  /** Starts a background job now, with the state that the last finished run left. It throws on bad options. */
  start(options: RunOptions): Job {
    const shell = this.#usable();
    const call = new Call(options, false);
    const ended = (): void => {
      call.dispose();
      this.#jobs.delete(call);
    };
    try {
      this.#jobs.add(call);
      return new Job(shell, call, options, ended);
    } catch (error) {
      ended();
      throw error;
    }
  }

  /** Stops the running and the queued commands, and resolves when they are gone. Jobs go on, and so does the session. */
  abort(options: CallOptions = {}): Promise<void> {
    return waitFor(options, async () => {
      for (const call of this.#runs) call.abort("User");
      await this.#queue;
    });
  }

  /** Ends everything that the session started. A stop of this call only ends the wait. */
  close(options: CallOptions = {}): Promise<void> {
    return waitFor(options, () => (this.#closed ??= this.#close()));
  }

  async #close(): Promise<void> {
    for (const call of [...this.#runs, ...this.#jobs]) call.abort("User");
    for (const call of this.#jobs) call.dispose();
    await this.#queue;
    if ("shell" in this.#session) await this.#session.shell.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}

function waitFor(options: CallOptions, work: () => Promise<void>): Promise<void> {
  return withCall(options, (call) => {
    call.throwIfStopped();
    return call.result(work());
  });
}

/** Runs one command in a new bash, and then ends whatever it left running. */
export function executeShell(options: ExecuteShellOptions, onChunk?: OnChunk): Promise<ShellResult> {
  return withCall(options, async (call) => {
    checkCallback("onChunk", onChunk);
    const shell = open(options, true);
    if (call.stopped) return shell.notRun(call.native);
    const work = converting(() => shell.run(call.native, { ...options, cwd: undefined }, onChunk != null));
    return onChunk ? deliverChunks(call, work, onChunk) : work;
  });
}
