// What `job.waitFor` and `pty.waitFor` have in common.
import type { NativeJob } from "../binding.js";
import type { Call } from "../call.js";
import { codedError, invalidType } from "../errors.js";
import { native } from "../native.js";
import { checkOptions, type Schema } from "../options/check.js";
import { flag, isObject, number } from "../options/rules.js";

/** What `waitFor` can wait for, apart from text. */
export type WaitCondition =
  | {
      /** No output for this many milliseconds, counted from the call at the earliest. */
      idleMs: number;
    }
  | {
      /** This TCP port accepts connections on `127.0.0.1` or `::1`. */
      port: number;
    }
  | {
      /** The program is blocked, waiting to read its input. Linux only. */
      input: true;
    };

const WAIT_CONDITION: Schema<{ idleMs?: number; port?: number; input?: boolean }> = {
  idleMs: number,
  port: number,
  input: flag,
};

/** Text to wait for, or a function that says whether some text has it. */
export type TextTarget = string | RegExp | ((text: string) => boolean);

export type WaitTarget = TextTarget | WaitCondition;

/** A match of a `RegExp` in a stream may be this long. */
const MAX_MATCH_LENGTH = 64 << 10;

export function isPattern(target: WaitTarget): target is TextTarget {
  // `instanceof` fails across realms, as in Jest.
  return (
    ["string", "function"].includes(typeof target) || typeof (target as RegExp | null)?.[Symbol.search] === "function"
  );
}

/** An async function would pass any text. */
export function passes(test: (text: string) => unknown, text: string): boolean {
  const verdict = test(text);
  if (typeof (verdict as PromiseLike<unknown> | null)?.then !== "function") return Boolean(verdict);
  Promise.resolve(verdict).catch(() => {});
  throw codedError(
    "ERR_INVALID_ARG_VALUE",
    "Invalid pattern: expected a function that returns a boolean, got an async one",
  );
}

/** Completes "Failed to wait for …". */
export function describeTarget(target: WaitTarget): string {
  if (typeof target === "function") return "the text";
  return isPattern(target) ? String(target) : JSON.stringify(target);
}

/** Resolves to false if the program ends first. */
export function waitForCondition(
  call: Call,
  program: Pick<NativeJob, "waitFor">,
  condition: WaitCondition,
): Promise<boolean> {
  const takes = "a string, a RegExp, a function, { idleMs }, { port } or { input: true }";
  if (!isObject(condition)) throw invalidType("pattern", takes, condition);
  const { idleMs, port, input } = checkOptions<{ idleMs?: number; port?: number; input?: boolean }>(
    WAIT_CONDITION,
    condition,
    "condition",
  );
  const count = [idleMs !== undefined, port !== undefined, input].filter(Boolean).length;
  if (count === 0) throw invalidType("pattern", takes, condition);
  if (count > 1) throw codedError("ERR_INVALID_ARG_VALUE", "Invalid pattern: expected one of idleMs, port and input");
  return call.result(program.waitFor(call.native, idleMs, port));
}

/**
 * Returns a function that is given each piece of a stream, and gives the match once there is one. It keeps only the end
 * of the stream, and also tries it without escapes.
 */
export function streamMatcher(pattern: TextTarget): (piece: string) => RegExpExecArray | true | null {
  const keep = typeof pattern === "string" ? pattern.length + 1024 : MAX_MATCH_LENGTH;
  const finder = typeof pattern !== "object" ? pattern : new RegExp(pattern, pattern.flags.replace(/[gy]/g, "") + "g");
  let [text, isCut] = ["", false];
  const find = (within: string): RegExpExecArray | true | null => {
    if (typeof finder === "string") return within.includes(finder) || null;
    if (typeof finder === "function") return passes(finder, within) || null;
    // `^` must not take a cut for the start of a line.
    finder.lastIndex = isCut ? 1 : 0;
    return finder.exec(within);
  };
  return (piece) => {
    if (text.length > keep) [text, isCut] = [text.slice(-keep), true];
    text += piece;
    return find(text) ?? (text.includes("\x1b") ? find(native.sanitizeText(text)) : null);
  };
}
