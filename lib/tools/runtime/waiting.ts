// Waiting on a job or a terminal, and saying what state it is in.
import { hasMatch, type CallOptions, type TextTarget, type WaitCondition } from "../../index.js";
import { timeout } from "./duration.js";
import { codeOf, ToolError } from "./failure.js";
import { integer, text, verbatim, type Field, type InputOf } from "./input.js";
import type { CallScope } from "./scope.js";

interface Waitable {
  waitFor(condition: TextTarget | WaitCondition, options: CallOptions): Promise<unknown>;
}

/** How long it takes to tell that a program is waiting for input. */
const INPUT_PROBE_MS = 150;
/** The same after a wait, whose time may be up, and in which the program has had its moment. */
export const LAST_PROBE_MS = 50;

const sent = verbatim("To send, or to wait for", "input", "data");
/** A bare 0 or `false` stays as it is: it is a text only to an action that needs one. */
const textOrFiller: Field<string | 0 | false> = {
  ...sent,
  parse: (value, key) => (value === 0 || value === false ? value : sent.parse(value, key)),
  format: (value) => (typeof value === "string" ? value : undefined),
};

export const waitInput = {
  text: textOrFiller,
  pattern: text("A regular expression to wait for", "regex"),
  port: integer("A local port to wait for"),
  timeout_ms: timeout("For wait. Default and most: under a minute"),
};

type Matcher = (output: string) => boolean;

/** A model's pattern is not given to `RegExp`, whose backtracking could stall the host. */
export function matcherOf({ text, pattern, port }: InputOf<typeof waitInput>): Matcher | undefined {
  if (new Set([text, pattern, port].filter(Boolean).map(String)).size > 1) {
    throw new ToolError("Nothing was done: wait takes one of text, pattern and port. Make a call for each.");
  }
  if (pattern !== undefined) return (output) => hasMatch(output, pattern, { literalFallback: true, multiline: true });
  return text ? (output) => output.includes(text) : undefined;
}

/** Whether `condition` came true before the time ran out or the program ended. */
export async function waitFor(
  program: Waitable,
  condition: TextTarget | WaitCondition,
  timeoutMs: number,
  signal: AbortSignal,
): Promise<boolean> {
  try {
    await program.waitFor(condition, { timeoutMs, signal });
    return true;
  } catch (error) {
    if (["ETIMEDOUT", "ERR_JOB_EXITED", "ERR_PTY_EXITED"].includes(codeOf(error) ?? "")) return false;
    throw error;
  }
}

/** `undefined` where the system cannot tell. */
export async function waitForInput(
  program: Waitable,
  signal: AbortSignal,
  timeoutMs = INPUT_PROBE_MS,
): Promise<boolean | undefined> {
  try {
    return await waitFor(program, { input: true }, timeoutMs, signal);
  } catch (error) {
    if (codeOf(error) !== "ERR_UNSUPPORTED") throw error;
    return undefined;
  }
}

/** Gives a program a moment to answer. */
export async function settle(program: Waitable, idleMs: number, { signal, timeLeftMs }: CallScope): Promise<void> {
  await waitFor(program, { idleMs }, Math.min(2000, timeLeftMs()), signal);
}

export const waitTime = (timeoutMs: number | undefined, { timeLeftMs }: CallScope): number =>
  Math.min(timeoutMs || Infinity, timeLeftMs());

export function need<T>(value: T | undefined, name: string, action: string): T {
  if (value === undefined) throw new ToolError(`${name} is missing: the action ${action} needs it.`);
  return value;
}

/** Refuses input that `action` would drop. `takers` has the actions that take each name. */
export function refuseStrays(action: string, input: Record<string, unknown>, takers: Record<string, string[]>): void {
  for (const [name, actions] of Object.entries(takers)) {
    if (!input[name] || actions.includes(action)) continue;
    const right = actions.map((action) => `action=${action}`).join(" or ");
    throw new ToolError(`Nothing was done: ${action} takes no ${name}. Give that in a call with ${right}.`);
  }
}

export function endOf(result: { exitCode?: number; signal?: string; timedOut: boolean }): string {
  if (result.exitCode !== undefined) return `exit ${result.exitCode}`;
  if (result.timedOut) return "timed out";
  return result.signal ? `ended by ${result.signal}` : "stopped";
}
