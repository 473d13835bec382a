// What a result tells the host's interface. The model gets none of it.
import type { Refusal } from "../index.js";

/** What a step did to one file or folder. */
export interface FileChange {
  /** From `cwd`, or absolute outside it. A folder's ends in `/`. */
  path: string;
  type: "added" | "modified" | "deleted";
  /** It can be taken back. */
  isHeld: boolean;
}

/** What any call may have. */
export interface CallDetails {
  /** Why it did not run: `approve` said no, or what it would do has changed since it was approved. */
  refused?: "denied" | "stale";
}

/** What a call has if it is a step. */
export interface StepDetails extends CallDetails {
  /** The step's number, for `changes` and `undo`. */
  step?: number;
  /** Its first 1,000 changes, or of a call that was stopped at least 20. */
  changes?: FileChange[];
  /** How many it has in all. */
  changeCount?: number;
}

/** A place that does not parse since a change. */
export interface AddedSyntaxError {
  /** From `cwd`, or absolute outside it. */
  path: string;
  /** In the new text, from 1. */
  line: number;
  /** From 1, in UTF-16 units. */
  column: number;
  /** What is missing or unexpected. */
  message: string;
}

/** Of `write`, `edit` and `apply_patch`. */
export interface EditDetails extends StepDetails {
  /** What was written, or in a dry run would be, in git's format. */
  patch?: string;
  /** The first 100 that the change adds. Absent if it adds none, or if that is not known. */
  syntaxErrors?: AddedSyntaxError[];
}

/** Of `replace`. */
export interface ReplaceDetails extends EditDetails {
  /** How many matches were replaced, or in a dry run would be. */
  replacements?: number;
}

/** Of `bash`, `job` and `terminal`. */
export interface CommandDetails extends StepDetails {
  /** Absent while it runs, and if it was killed. */
  exitCode?: number;
  timedOut?: boolean;
  /** The id of the job that the call started or was about. */
  job?: string;
  /** The same for a terminal. */
  terminal?: string;
  /** The job or the terminal has not ended. */
  running?: boolean;
  /** What the sandbox has refused, and no earlier result has had. Absent if there is nothing. */
  refusals?: Refusal[];
}

/** One result of a search. */
export interface SearchMatch {
  /** From `cwd`, or absolute outside it. */
  path: string;
  /** For `grep` and `symbols`: where the match starts, from 1. */
  lineNumber?: number;
  /** For `symbols`, and `grep` with `structural`: its last line. */
  endLine?: number;
  /** For `grep`: the text that matches, with the rest of its lines. For `symbols`: the signature, or the line of a use. */
  line?: string;
  /** For `grep` with `mode: "count"`. */
  matchCount?: number;
  /** For `symbols`: such as `function`, `class` or `reference`. */
  kind?: string;
}

/** Of `grep`, `glob`, `find` and `symbols`. */
export interface SearchDetails extends CallDetails {
  /** Those that the text shows. */
  matches?: SearchMatch[];
  /** There are more, or the search ran out of time. */
  hasMore?: boolean;
}

/** Of `read` and `fetch`, for a document. */
export interface DocumentDetails {
  /** Told from the content. */
  format?: "pdf" | "docx" | "xlsx" | "pptx" | "ipynb";
  /** The first and the last page, slide, sheet or cell that the result shows. */
  pages?: [first: number, last: number];
  /** How many the document has. */
  pageCount?: number;
  /** Those of the pages shown that have no text, or text that cannot be decoded. */
  pagesWithoutText?: number[];
}

/** Of `read`. */
export interface ReadDetails extends CallDetails, DocumentDetails {
  /** What was read. */
  path?: string;
  /** The first line that the text shows, from 1. */
  startLine?: number;
  /** The last. */
  endLine?: number;
  /** How many lines the file has. */
  totalLines?: number;
}

/** Of `fetch`. */
export interface FetchDetails extends CallDetails, DocumentDetails {
  /** The address, after redirects. */
  url?: string;
  /** HTTP's status code. */
  status?: number;
}

/** Of `changes` and `undo`. */
export interface HistoryDetails extends StepDetails {
  /** The steps that it showed, or took back. */
  steps?: number[];
}

/** The type of `details`, by the tool's name. */
export interface ToolDetails {
  read: ReadDetails;
  grep: SearchDetails;
  glob: SearchDetails;
  find: SearchDetails;
  symbols: SearchDetails;
  fetch: FetchDetails;
  write: EditDetails;
  edit: EditDetails;
  apply_patch: EditDetails;
  replace: ReplaceDetails;
  bash: CommandDetails;
  job: CommandDetails;
  terminal: CommandDetails;
  changes: HistoryDetails;
  undo: HistoryDetails;
}

/** The `details` of a tool whose name is not known. A tool of your own adds what it likes. */
export interface AnyToolDetails
  extends ReadDetails, SearchDetails, FetchDetails, ReplaceDetails, CommandDetails, HistoryDetails {
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- with `unknown`, no interface would fit this one
  [name: string]: any;
}
