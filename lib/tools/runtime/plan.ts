// What a tool says of a call before it runs.
import type { SandboxGrant } from "../../index.js";

/** A file that a call may write or remove. */
export interface Write {
  path: string;
  /** What the model must know of the file: all of its content, only that it is unchanged since, or nothing. */
  needs?: "whole" | "fresh";
  /** This very name is meant, and not what it leads to as a link, or on a disk that ignores letter case. */
  isExact?: boolean;
  /** What else to try, if the model has not read it. */
  otherwise?: string;
}

/** A write with the version that has been checked and held, which is the only one that the call may replace. */
export interface CheckedWrite extends Write {
  version: string;
}

/** What a call will touch. A tool gives paths as they were typed, and its `run` gets them back as real ones. */
export interface Plan<Input = unknown> {
  /** To run with in place of what was given. */
  input?: Input;
  /** They have to exist. */
  reads?: string[];
  /** They need not exist, and no lookalike stands in for one. */
  mayRead?: readonly string[];
  writes?: Write[];
  /** The real path in which a search has found `writes`. Any write there may change them. */
  searched?: string;
  /** It works out its writes, and makes none. */
  isDryRun?: boolean;
  /** It changes nothing, though other calls of the tool may. */
  onlyLooks?: boolean;
  /** What is run, or typed into a program that runs. It may change anything. */
  command?: string;
  /** Where a new command starts, as an absolute path. */
  cwd?: string;
  /** It may change any file, as a command may. */
  isUnbounded?: boolean;
  hosts?: string[];
  /** What it asks of the sandbox, with real paths. */
  allow?: Required<SandboxGrant>;
  /** If it is known without a `preview`. */
  patch?: string;
  /** It looks at the steps, or takes some back. */
  usesHistory?: "reads" | "undoes";
  /** Names the call among the steps, after the tool's name. */
  subject?: string;
}

/** With the input to run with, whether the tool has changed that or not. */
export type FullPlan = Plan<object> & { input: object };

/** What a host is shown besides. Paths are real, and from the working folder or absolute. */
export interface Preview {
  patch?: string;
  /** In place of the plan's, as is `writes`. */
  reads?: string[];
  writes?: { path: string; version?: string }[];
  steps?: number[];
}
