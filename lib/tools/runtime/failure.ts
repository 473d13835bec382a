// Errors, as text from which a model can correct itself.
import { sep } from "node:path";
import type { CodedError } from "../../errors.js";

/** Its message is written for the model, and says what to try next. */
export class ToolError extends Error {
  constructor(
    message: string,
    /** For a host that asks for a plan. */
    readonly code = "ERR_INVALID_ARG_VALUE",
  ) {
    super(message);
  }
}

/** The host has not agreed to what the call would do. */
export class Refusal extends ToolError {
  constructor(
    readonly kind: "denied" | "stale",
    message: string,
  ) {
    super(message);
  }
}

const ADVICE: Record<string, string> = {
  ENOENT: "Look for the right path with glob or find.",
  ENOTDIR: "Give a folder's path.",
  EISDIR: "Give a file's path. read lists a folder's entries.",
  EACCES: "Ask the user for access.",
  EPERM: "Ask the user for access.",
  EINVAL: "Use another name. If a file has this one already, bash can read, rename or remove it.",
  ENOSPC: "The disk is full: tell the user.",
  ETIMEDOUT: "It took too long. Ask for less at a time.",
  ERR_AMBIGUOUS: "Add surrounding lines until the text is unique.",
  ERR_NO_MATCH: "Read the file again, and copy the text exactly, without the line numbers.",
  ERR_BINARY_FILE: "It is not text. If it is UTF-16 with no byte-order mark, give encoding.",
  ERR_ENCODING: "Give the file's encoding, such as latin1, or use only characters that it can hold.",
  ERR_INVALID_DOCUMENT: "Try another copy of it, or tell the user.",
  ERR_PASSWORD: "Ask the user for it, and pass it as password.",
  ERR_READER_UNAVAILABLE: "Convert it to text with a command, or tell the user.",
  ERR_INVALID_PATTERN: "Correct the pattern.",
  ERR_LIMIT: "Ask for less at a time.",
  ERR_OUTSIDE_ROOT: "Use a path inside the working folder.",
  ERR_STALE: "Another program keeps changing it: try again in a moment.",
  EBUSY: "Try again in a moment.",
  ERR_STORE_DAMAGED:
    "paths may still show the other files. If every call says this, ask the user to delete that folder.",
  ERR_UNKNOWN_CHECKPOINT: "That step is no longer held. Use git, or edit the files back.",
};

/** No other input helps here, and a user of the server has no `shell` option. */
const NO_BASH =
  "Tell the user to install bash (on Windows, Git for Windows), or to name one: with --shell <path> for the MCP server, or shell for createTools.";

export const codeOf = (error: unknown): string | undefined => (error as CodedError | undefined)?.code;

/** The message of `error`, with its file named from the working folder. */
function messageOf(error: unknown, root: string): string {
  const { message = String(error) } = (error ?? {}) as Error;
  const folder = root + sep;
  const at = message.indexOf(folder);
  // After a quote or a line break, it may be part of the file's text.
  const namesFile = at >= 0 && /^([^"`\n]* )?$/.test(message.slice(0, at));
  return namesFile ? message.slice(0, at) + message.slice(at + folder.length) : message;
}

export function describeFailure(error: unknown, { root }: { root: string }): string {
  if (error instanceof ToolError) return error.message;
  const message = messageOf(error, root);
  const { closest } = (error ?? {}) as { closest?: { line: number; text: string } };
  const [, whyNoBash] = /^(Failed to start the shell: .*);[^;]* `shell` option /.exec(message) ?? [];
  if (whyNoBash) return `${whyNoBash}\n${NO_BASH}`;
  const nearest = closest && !message.includes(closest.text) && `Closest, at line ${closest.line}:\n${closest.text}`;
  const advice = ADVICE[codeOf(error) ?? ""] ?? "Correct the input, or try another way.";
  const inToolTerms = message
    .replace(/^oldText\b/, "old_text")
    .replace("or set replaceAll", "or set replace_all")
    .replace("set `fixedStrings: true`", "pass literal=true")
    .replace("with `exclude`", "with a leading `!`");
  return [inToolTerms, nearest, advice].filter(Boolean).join("\n");
}

/** For a `catch`: gives `undefined` for the codes named, and throws the others on. */
export const ignoring =
  (...codes: string[]) =>
  (error: unknown): undefined => {
    if (!codes.includes(codeOf(error) ?? "")) throw error;
  };
