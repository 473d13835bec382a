import type { NativePty, PtyProgramOptions, PtyResult, PtyScreen, Refusal } from "../binding.js";
import { beginAndWait, CALL, withCall, type Call, type CallOptions } from "../call.js";
import { checkCallback, codedError, invalidType, show, type CodedError } from "../errors.js";
import { native } from "../native.js";
import { checkArgument, checkOptions, type Schema } from "../options/check.js";
import { flag, number, object, sequenceOf, string, stringOrBytes } from "../options/rules.js";
import { deliverChunks, type OnChunk } from "./chunks.js";
import { hostEnvironment, variables } from "./environment.js";
import { encodeKey } from "./keys.js";
import { LAUNCHER } from "./launcher.js";
import { SANDBOX, sandboxRequest, sandboxRule, type SandboxOptions } from "./sandbox.js";
import type { Shell } from "./shell.js";
import {
  describeTarget,
  isPattern,
  passes,
  waitForCondition,
  type TextTarget,
  type WaitCondition,
  type WaitTarget,
} from "./wait.js";

/** The options of `pty.start`. */
export interface PtyStartOptions extends PtyProgramOptions, CallOptions {
  /** Start with this session's directory, state and sandbox, under its bash. Nothing flows back. */
  from?: Shell;
  /** Confine the program to `cwd`, with no secrets and no network. Linux alone. Default: false, or that of `from`. */
  sandbox?: boolean | SandboxOptions;
}

const PTY_START: Schema<PtyStartOptions> = {
  command: string,
  file: string,
  args: sequenceOf(string),
  cwd: string,
  env: variables,
  cols: number,
  rows: number,
  screen: flag,
  scrollback: number,
  from: object,
  sandbox: sandboxRule,
  killGraceMs: number,
  ...CALL,
};

/** The options of `pty.screen`. */
export interface PtyScreenOptions {
  /** Add the rows that `start`'s `scrollback` has kept above the screen. Default: false. */
  scrollback?: boolean;
}

const PTY_SCREEN: Schema<PtyScreenOptions> = { scrollback: flag };

/** What `waitFor` rejects with when the program ends first. Its `code` is `ERR_PTY_EXITED`. */
export interface PtyExitedError extends CodedError {
  /** What the program left on the screen. */
  screen: PtyScreen;
}

/** Runs one program at a time on a terminal of its own. */
export class PtySession implements AsyncDisposable {
  /** The latest program, kept after its end for its screen. */
  #program: NativePty | undefined;
  #running: { call: Call; gone: Promise<unknown> } | undefined;
  #pause: { over: Promise<void>; end: () => void } | undefined;
  #wasStarted = false;
  #isClosed = false;

  constructor();
  /** Options given here, as to a `Shell`, would be lost. */
  constructor(options?: object) {
    const [name] = Object.entries(options ?? {}).find(([, value]) => value != null) ?? [];
    if (name === undefined) return;
    throw codedError(
      "ERR_INVALID_ARG_VALUE",
      `Unknown option ${show(name)} in new PtySession(). Give options to start().`,
    );
  }

  /** The program's process id, from the moment that `start` returns until it settles. */
  get pid(): number | undefined {
    return this.#running && this.#program?.pid();
  }

  /** What the sandbox has refused the latest program so far. */
  get refusals(): Refusal[] {
    return this.#program?.refusals() ?? [];
  }

  /** @internal What the tools need in order to tell a program's answer from what was typed. */
  get typing(): Pick<NativePty, "lineMode" | "markScreen" | "newLines"> {
    if (!this.#program) throw notStarted("read the screen");
    return this.#program;
  }

  /**
   * Starts a program, and resolves when it has ended, what it started is gone, and `onChunk` has had all its output.
   * A stop resolves with `cancelled` or `timedOut`.
   */
  start(options: PtyStartOptions, onChunk?: OnChunk): Promise<PtyResult> {
    return withCall(PTY_START, options, async (call, options) => {
      checkCallback("onChunk", onChunk);
      if (this.#isClosed) throw codedError("ERR_CLOSED", "Failed to start the program: the session is closed");
      if (this.#running) throw codedError("ERR_INVALID_STATE", "Failed to start the program: another is running");
      const { from, sandbox } = options;
      if (from && !(LAUNCHER in from)) throw invalidType("from", "a Shell", from);
      const launcher = from?.[LAUNCHER]();
      const isConfined = Boolean(from ? from[SANDBOX]() : sandbox);
      if (from && sandbox !== undefined && sandbox !== isConfined) {
        const advice = "a terminal has the sandbox of the shell in `from`, so give the option to that shell";
        throw codedError("ERR_INVALID_ARG_VALUE", `Invalid sandbox: ${advice}`);
      }
      this.#wasStarted = true;
      this.#program = undefined;
      const timedOut = call.reason === "Timeout";
      if (call.stopped) return { cancelled: !timedOut, timedOut, ...(isConfined && { refusals: [] }) };
      const request = from ? undefined : sandboxRequest(sandbox);
      const program = (this.#program = new native.NativePty(options, hostEnvironment(), launcher, request));
      const work = program.finish(call.native, onChunk != null);
      this.#running = { call, gone: work.catch(() => {}) };
      try {
        return await (onChunk ? deliverChunks(call, work, onChunk, () => this.#pause?.over) : work);
      } finally {
        this.resume();
        this.#running = undefined;
      }
    });
  }

  /** Types `data`: Enter is `"\r"` and Ctrl-C is `"\x03"`. It queues up to 64 MiB, and never blocks. */
  write(data: string | Uint8Array): void {
    checkArgument("data", stringOrBytes, data);
    if (!this.#wasStarted) throw notStarted("write to the terminal");
    this.#program?.write(data);
  }

  /** Presses keys, such as `Down`, `Enter`, `q`, `F5` or `Ctrl+C`, as the program's current modes call for. */
  press(...keys: string[]): void {
    const isApplicationMode = this.#program?.hasApplicationCursorKeys() ?? false;
    this.write(keys.map((key) => encodeKey(key, isApplicationMode)).join(""));
  }

  /** Changes the terminal's size, which sends the program SIGWINCH. */
  resize(cols: number, rows: number): void {
    if (typeof cols !== "number" || typeof rows !== "number") throw invalidType("cols and rows", "numbers");
    if (!this.#wasStarted) throw notStarted("resize the terminal");
    this.#program?.resize(cols, rows);
  }

  /** Stops the program and all that it started, as `cancelled`. Given a signal, it only sends that, to all of them. */
  kill(signal?: NodeJS.Signals | number): void {
    if (signal == null) this.#running?.call.abort("User");
    else this.#program?.signal(String(signal));
  }

  /** Holds back output until `resume` or a stop. The program waits once the terminal is full. */
  pause(): void {
    if (!this.#running || this.#pause) return;
    let end!: () => void;
    this.#pause = { over: new Promise((resolve) => (end = resolve)), end };
    this.#program?.setPaused(true);
  }

  /** Ends a `pause`. */
  resume(): void {
    this.#program?.setPaused(false);
    this.#pause?.end();
    this.#pause = undefined;
  }

  /** What a person would see now, or what the program left when it ended. Needs `screen: true`. */
  screen(options: PtyScreenOptions = {}): PtyScreen {
    const { scrollback = false } = checkOptions(PTY_SCREEN, options);
    if (!this.#program) throw notStarted("read the screen");
    return this.#program.screen(scrollback);
  }

  /**
   * Resolves to the screen once it shows `pattern`, or rejects with a `PtyExitedError` if the program ends without that.
   * A stop of this call only ends the wait, and its error has `screen` too. Needs `screen: true`.
   */
  waitFor(pattern: TextTarget, options?: CallOptions): Promise<PtyScreen>;
  /** The same for a pause in the output, an open port, or a program that wants input. These need no screen. */
  waitFor(target: TextTarget | WaitCondition, options?: CallOptions): Promise<PtyScreen | undefined>;
  waitFor(target: WaitTarget, options: CallOptions = {}): Promise<PtyScreen | undefined> {
    return withCall(CALL, options, async (call) => {
      const program = this.#program;
      const screen = (): PtyScreen | undefined => (program?.hasScreen() ? program.screen(false) : undefined);
      try {
        call.throwIfStopped();
        if (!isPattern(target) && typeof target !== "object")
          throw invalidType("pattern", "a string, a RegExp or a condition", target);
        if (!program) throw notStarted("wait for the program");
        if (isPattern(target)) {
          const shown = await waitForText(call, program, target);
          if (shown) return shown;
        } else if (await waitForCondition(call, program, target)) return screen();
      } catch (error) {
        throw call.stopped ? Object.assign(error as Error, { screen: screen() }) : error;
      }
      const message = `Failed to wait for ${describeTarget(target)}: the program ended first`;
      throw Object.assign(codedError("ERR_PTY_EXITED", message), { screen: screen() });
    });
  }

  /** Stops the program, resolves when it is gone, and refuses to start another. A stop of this call only ends the wait. */
  close(options: CallOptions = {}): Promise<void> {
    return beginAndWait(options, () => {
      this.#isClosed = true;
      this.kill();
      return this.#running?.gone;
    });
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}

function notStarted(stage: string): CodedError {
  return codedError("ERR_INVALID_STATE", `Failed to ${stage}: no program has started`);
}

/** Resolves to the screen that shows `pattern`, or to nothing if the program ends first. */
async function waitForText(call: Call, program: NativePty, pattern: TextTarget): Promise<PtyScreen | undefined> {
  // Unlike `test`, `search` keeps no position between calls.
  const matches = (text: string): boolean =>
    typeof pattern === "string"
      ? text.includes(pattern)
      : typeof pattern === "function"
        ? passes(pattern, text)
        : text.search(pattern) >= 0;
  for (;;) {
    const version = program.screenVersion();
    // The text is read first, so that the screen that is returned is no older than the match.
    const [text, screen] = [program.screenText(), program.screen(false)];
    if (matches(text) || matches(screen.lines.join("\n"))) return screen;
    if (version === null) return undefined;
    await call.result(program.screenChanged(call.native, version));
  }
}
