import type { CommandOptions, NativeSandbox, NativeShell, RunEnd, SandboxGrant, SessionOptions } from "../binding.js";
import { beginAndWait, CALL, Call, withCall, type CallOptions } from "../call.js";
import { checkCallback, codedError } from "../errors.js";
import { native } from "../native.js";
import { checkArgument, checkOptions, type Schema } from "../options/check.js";
import { flag, number, required, string, stringOrBytes } from "../options/rules.js";
import { SerialQueue } from "../queue.js";
import { deliverChunks, type OnChunk } from "./chunks.js";
import { hostEnvironment, variables } from "./environment.js";
import { Job, type ShellResult } from "./job.js";
import { LAUNCHER } from "./launcher.js";
import { grantRule, SANDBOX, sandboxRequest, sandboxRule, type SandboxOptions } from "./sandbox.js";
import { SERVES } from "./serves.js";

/** The options of `new Shell`. */
export interface ShellOptions extends SessionOptions {
  /** The directory to start in. Default: the host's. */
  cwd?: string;
  /** Confine the commands, jobs and terminals to `cwd`, with no secrets and no network. Linux alone. Default: false. */
  sandbox?: boolean | SandboxOptions;
}

const SHELL: Schema<ShellOptions> = {
  cwd: string,
  sessionEnv: variables,
  userEnvironment: flag,
  resetShellOptions: flag,
  snapshotPath: string,
  shell: string,
  sandbox: sandboxRule,
};

/** The options of `shell.start`. */
export interface StartOptions extends CommandOptions, CallOptions {}

const START: Schema<StartOptions> = {
  command: required(string),
  cwd: string,
  env: variables,
  stdin: stringOrBytes,
  maxOutputBytes: number,
  markOmitted: flag,
  encoding: string,
  spill: flag,
  plain: flag,
  splitStderr: flag,
  killGraceMs: number,
  ...CALL,
};

/** The options of `shell.run`. */
export interface RunOptions extends StartOptions {
  /** A run that lasts this many milliseconds goes on as `result.job`, and frees the session. Default: `Infinity`. */
  backgroundAfterMs?: number;
  /** `timeoutMs` also ends a run that has gone on as a job. Default: false. */
  jobKeepsTimeout?: boolean;
}

const RUN: Schema<RunOptions> = { ...START, backgroundAfterMs: number, jobKeepsTimeout: flag };

/** The options of `executeShell`. */
export interface ExecuteShellOptions extends StartOptions, SessionOptions, Pick<ShellOptions, "sandbox"> {}

const EXECUTE_SHELL: Schema<ExecuteShellOptions> = { ...START, ...SHELL };

interface Run {
  call: Call;
  phase: "queued" | "running" | "ended";
  backgroundAfterMs: number | undefined;
}

function open(options: ShellOptions, isSingle: boolean): NativeShell {
  return new native.NativeShell(options, options.cwd, hostEnvironment(), isSingle, sandboxRequest(options.sandbox));
}

/** A persistent bash. It starts at the first run, and an idle one does not keep the host alive. */
export class Shell implements AsyncDisposable {
  /** Bad options are reported by each call, as a missing directory is. */
  readonly #session: { shell: NativeShell } | { error: unknown };
  readonly #runs = new Set<Run>();
  readonly #jobStops = new Set<() => void>();
  readonly #queue = new SerialQueue();
  #closed: Promise<void> | undefined;

  constructor(options: ShellOptions = {}) {
    try {
      this.#session = { shell: open(checkOptions(SHELL, options), false) };
    } catch (error) {
      this.#session = { error };
    }
  }

  #usable(action = "run the command"): NativeShell {
    if (this.#closed) throw codedError("ERR_CLOSED", `Failed to ${action}: the shell is closed`);
    if ("error" in this.#session) throw this.#session.error;
    return this.#session.shell;
  }

  /** The directory that the last finished run left, and the next starts in. */
  get cwd(): string {
    if ("error" in this.#session) throw this.#session.error;
    return this.#session.shell.cwd();
  }

  /** Runs a command after those before it. A stop resolves with `cancelled` or `timedOut`, and the output so far. */
  run(options: RunOptions, onChunk?: OnChunk): Promise<ShellResult> {
    return withCall(RUN, options, async (call, options) => {
      checkCallback("onChunk", onChunk);
      const shell = this.#usable();
      const { ready, release } = this.#queue.reserve();
      let work: Promise<ShellResult> | undefined;
      const run: Run = { call, phase: "queued", backgroundAfterMs: options.backgroundAfterMs };
      this.#runs.add(run);
      try {
        if (ready) await call.until(ready);
        if (call.stopped) return shell.notRun(call.native);
        const started = shell.run(
          call.native,
          options,
          onChunk != null,
          run.backgroundAfterMs,
          options.jobKeepsTimeout,
        );
        run.phase = "running";
        work = started.finally(() => (run.phase = "ended")).then((end) => this.#toResult(end, call));
        // The next run need not wait for this one's callback, which may itself be waiting for that run.
        release(work);
        return await (onChunk ? deliverChunks(call, work, onChunk) : work);
      } catch (error) {
        // A callback that throws stops the command, even one that has just become a job.
        await work?.then(({ job }) => job?.kill());
        throw error;
      } finally {
        this.#runs.delete(run);
        release();
      }
    });
  }

  #toResult({ result, job }: RunEnd, call: Call): ShellResult {
    if (!job) return result;
    // The job has a stop of its own. This one only keeps a slow `onChunk` from holding up the result.
    call.abort("User");
    if (this.#closed) job.stop();
    return { ...result, job: new Job(job, this.#jobStops) };
  }

  /** Moves the running command to the background, as `backgroundAfterMs` does. Returns false if there is none. */
  background(): boolean {
    const run = [...this.#runs].find(({ call, phase }) => phase !== "ended" && !call.stopped);
    if (run?.phase === "running") this.#usable().background();
    else if (run) run.backgroundAfterMs = 0;
    return run !== undefined;
  }

  /** Starts a background job now, with the state that the last finished run left. It throws on bad options. */
  start(options: StartOptions, onChunk?: OnChunk): Job {
    const shell = this.#usable();
    const checked = checkOptions(START, options);
    checkCallback("onChunk", onChunk);
    const call = new Call(checked, false);
    try {
      const job = shell.start(call.native, checked, onChunk != null);
      return new Job(job, this.#jobStops, call, onChunk);
    } catch (error) {
      call.dispose();
      throw error;
    }
  }

  /**
   * Adds to what the sandbox permits, or rejects and adds nothing. Hosts and ports hold at once, also for what is running.
   * Paths hold from the next command on, which keeps the shell's state.
   */
  allow(grant: SandboxGrant, options: CallOptions = {}): Promise<void> {
    return withCall(CALL, options, (call) => {
      const [checked, sandbox] = [checkArgument("grant", grantRule, grant), this[SANDBOX]()];
      if (!sandbox) throw codedError("ERR_INVALID_STATE", "Failed to allow it: the shell has no sandbox");
      call.throwIfStopped();
      return Promise.resolve(sandbox.allow(checked));
    });
  }

  /** @internal */
  [SANDBOX](): NativeSandbox | undefined {
    return this.#usable("use the sandbox").sandbox() ?? undefined;
  }

  /** @internal */
  [SERVES](address: string, port: number, otherPids: number[], options: CallOptions): Promise<boolean> {
    return withCall(CALL, options, (call) => call.result(this.#usable().serves(call.native, address, port, otherPids)));
  }

  /** @internal */
  [LAUNCHER](): object {
    return this.#usable().launcher();
  }

  /** Stops the running and the queued commands, and resolves when they are gone. Jobs go on, and so does the session. */
  abort(options: CallOptions = {}): Promise<void> {
    return beginAndWait(options, async () => {
      for (const { call } of this.#runs) call.abort("User");
      await this.#queue.idle;
    });
  }

  /** Ends everything that the session started. A stop of this call only ends the wait. */
  close(options: CallOptions = {}): Promise<void> {
    return beginAndWait(options, () => (this.#closed ??= this.#close()));
  }

  async #close(): Promise<void> {
    for (const { call } of this.#runs) call.abort("User");
    for (const stop of this.#jobStops) stop();
    await this.#queue.idle;
    if ("shell" in this.#session) await this.#session.shell.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}

/** Runs one command in a new bash, and then ends whatever it left running. */
export function executeShell(options: ExecuteShellOptions, onChunk?: OnChunk): Promise<ShellResult> {
  return withCall(EXECUTE_SHELL, options, async (call, options) => {
    checkCallback("onChunk", onChunk);
    const shell = open(options, true);
    let work: Promise<RunEnd> | undefined;
    try {
      if (call.stopped) return shell.notRun(call.native);
      work = shell.run(call.native, { ...options, cwd: undefined }, onChunk != null);
      return (await (onChunk ? deliverChunks(call, work, onChunk) : work)).result;
    } finally {
      // A run closes it. Without one, a sandbox's proxy would wait for the collector.
      if (!work && options.sandbox) await shell.close();
    }
  });
}
