import { native } from "../native.js";

/** A variable that is set for a command, or for the shell if `argv` is empty. */
export interface CommandAssignment {
  /** The variable's name. */
  name: string;
  /** `null` if it is known only when the command runs, and for an array or `+=`. */
  value: string | null;
}

/** A change to a command's input or output. */
export interface CommandRedirect {
  /** The operator without its descriptor: `2>` is `>`. */
  op: "<" | ">" | ">>" | ">|" | "<>" | "&>" | "&>>" | "<&" | ">&" | "<<" | "<<-" | "<<<";
  /** A path or a descriptor, or the text of a here-document or a here-string. `null` if it is known only when the command runs. */
  target: string | null;
}

/** One program, builtin or function, with its arguments. */
export interface SimpleCommand {
  /**
   * The words, unquoted. `null` stands for any number of words that are known only when the command runs.
   * It is empty for assignments or redirects with no command, and for the redirects of a loop or a group.
   */
  argv: (string | null)[];
  /** Those before the command, and those that `export` and its like make. */
  assignments: CommandAssignment[];
  /** In the order of the text. */
  redirects: CommandRedirect[];
}

/** What `parseCommand` gives. */
export interface ParsedCommand {
  /** Each comes before those that are inside it. */
  commands: SimpleCommand[];
  /** False if the text does not parse, or may run something that is not in `commands`. */
  complete: boolean;
}

/**
 * Lists every simple command in a text of bash, also those in substitutions, functions, loops and here-documents, and those
 * that wrappers such as `env` or `xargs` run. It runs nothing and gives no verdict: it serves a host's rules and prompts.
 */
export function parseCommand(text: string): ParsedCommand {
  return JSON.parse(native.parseCommand(text)) as ParsedCommand;
}
