// What a tool declares. `pipeline.ts` does the rest.
import type { Fields, InputOf } from "./input.js";
import type { Session } from "./session.js";

export interface Context {
  session: Session;
  signal: AbortSignal;
  /** How long the text may be. A longer one is cut in the middle. */
  maxChars: number;
  /** What is left of `maxWaitMs`. */
  timeLeftMs(): number;
  report(message: string): void;
}

/** A file that a call may write or remove. */
export interface Write {
  path: string;
  /** What the model must know of the file: all of its content, only that it is unchanged since, or nothing. */
  needs?: "whole" | "fresh";
  /** The link itself is meant, and not what it leads to. */
  isLink?: boolean;
  /** What else to try, if the model has not read it. */
  otherwise?: string;
}

/** What a call will touch. A tool gives paths as they were typed, and its `run` gets them back as real ones. */
export interface Plan<Input = unknown> {
  /** To run with in place of what was given. */
  input?: Input;
  /** They have to exist. */
  reads?: string[];
  writes?: Write[];
  /** It works out its writes, and makes none. */
  isDryRun?: boolean;
  /** What is run, or typed into a program that runs. It may change anything. */
  command?: string;
  /** It looks at the steps, or takes some back. */
  usesHistory?: "reads" | "undoes";
  /** Names the call among the steps, after the tool's name. */
  subject?: string;
}

/** A path that has been confined, and exists. */
export interface Existing {
  path: string;
  isFolder: boolean;
  size: number;
  /** Says that it is not the path that was typed. */
  note?: string;
}

export interface RunContext extends Context {
  reads: Existing[];
  /** Each with the version that has been checked and held, which is the only one that the call may replace. */
  writes: (Write & { version: string })[];
}

/** What a file tool has left at a real path. */
export interface Written {
  path: string;
  /** `absent` if it was removed. */
  version: string;
  /** The model has typed all of it. */
  isAuthored?: boolean;
  /** Where it was moved from. */
  from?: string;
}

/** A job or a terminal. */
export interface Program {
  /** Such as `job 1`. */
  readonly name: string;
  readonly running: boolean;
}

export interface Reply {
  text: string;
  image?: { data: Buffer; mimeType: string };
  isError?: boolean;
  wrote?: Written[];
  /** What the call started or typed into, which may go on writing. */
  program?: Program;
}

export interface ToolDefinition<F extends Fields = Fields> {
  name: string;
  description: string;
  input: F;
  /** No call of it changes anything. */
  readOnly: boolean;
  /** It can reach beyond the working folder. */
  openWorld?: boolean;
  /** It changes nothing, and may be asked more than once. */
  plan(input: InputOf<F>, context: Context): Plan<InputOf<F>> | Promise<Plan<InputOf<F>>>;
  run(input: InputOf<F>, context: RunContext): Promise<Reply>;
}

export const defineTool = <F extends Fields>(tool: ToolDefinition<F>): ToolDefinition => tool as ToolDefinition;
