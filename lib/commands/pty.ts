import type { NativePty, PtyProgramOptions, PtyResult, PtyScreen } from "../binding.js";
import { withCall, type Call, type CallOptions } from "../call.js";
import { checkCallback, codedError, converting, invalidType, type CodedError } from "../errors.js";
import { native } from "../native.js";
import { deliverChunks, hostEnvironment, type OnChunk } from "./chunks.js";

/** The options of `pty.start`. */
export interface PtyStartOptions extends PtyProgramOptions, CallOptions {}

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

  /** The program's process id, from the moment that `start` returns until it settles. */
  get pid(): number | undefined {
    return this.#running && this.#program?.pid();
  }

  /**
   * Starts a program, and resolves when it has ended, what it started is gone, and `onChunk` has had all its output.
   * A stop resolves with `cancelled` or `timedOut`.
   */
  start(options: PtyStartOptions, onChunk?: OnChunk): Promise<PtyResult> {
    return withCall(options, async (call) => {
      checkCallback("onChunk", onChunk);
      if (this.#isClosed) throw codedError("ERR_CLOSED", "Failed to start the program: the session is closed");
      if (this.#running) throw codedError("ERR_INVALID_STATE", "Failed to start the program: another is running");
      this.#wasStarted = true;
      this.#program = undefined;
      if (call.stopped) return { cancelled: call.reason !== "Timeout", timedOut: call.reason === "Timeout" };
      const program = (this.#program = converting(() => new native.NativePty(options, hostEnvironment())));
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
    if (typeof data !== "string" && !ArrayBuffer.isView(data)) throw invalidType("data", "a string or a Uint8Array");
    if (!this.#wasStarted) throw notStarted("write to the terminal");
    converting(() => this.#program?.write(data));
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
  screen(): PtyScreen {
    if (!this.#program) throw notStarted("read the screen");
    return this.#program.screen();
  }

  /**
   * Resolves to the screen once it shows `pattern`, or rejects with a `PtyExitedError` if the program ends without that.
   * A stop of this call only ends the wait. Needs `screen: true`.
   */
  waitFor(pattern: string | RegExp, options: CallOptions = {}): Promise<PtyScreen> {
    return withCall(options, async (call) => {
      const matches = matcher(pattern);
      call.throwIfStopped();
      const program = this.#program;
      if (!program) throw notStarted("read the screen");
      for (;;) {
        const version = program.screenVersion();
        // The text is read first, so that the screen that is returned is no older than the match.
        const [text, screen] = [program.screenText(), program.screen()];
        if (matches(text) || matches(screen.lines.join("\n"))) return screen;
        if (version === null) {
          const message = `Failed to wait for ${String(pattern)}: the program ended first`;
          throw Object.assign(codedError("ERR_PTY_EXITED", message), { screen });
        }
        await call.result(program.screenChanged(call.native, version));
      }
    });
  }

  /** Stops the program, resolves when it is gone, and refuses to start another. A stop of this call only ends the wait. */
  close(options: CallOptions = {}): Promise<void> {
    return withCall(options, async (call) => {
      call.throwIfStopped();
      this.#isClosed = true;
      this.kill();
      if (this.#running) await call.result(this.#running.gone);
    });
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}

function notStarted(stage: string): CodedError {
  return codedError("ERR_INVALID_STATE", `Failed to ${stage}: no program has started`);
}

function matcher(pattern: string | RegExp): (text: string) => boolean {
  if (typeof pattern === "string") return (text) => text.includes(pattern);
  // `instanceof` fails across realms, as in Jest. Unlike `test`, `search` keeps no position between calls.
  if (typeof pattern?.[Symbol.search] === "function") return (text) => text.search(pattern) >= 0;
  throw invalidType("pattern", "a string or a RegExp");
}
