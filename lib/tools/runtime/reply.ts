// What a tool says of a call after it has run.
import type { AnyToolDetails } from "../details.js";

/** What a file tool has left at a real path. */
export interface Written {
  path: string;
  /** `absent` if it was removed. */
  version: string;
  /** The model has typed all of it. */
  isAuthored?: boolean;
  /** A search has chosen it, so the model knows no more of it than before. */
  isUnnamed?: boolean;
  /** The result does not show all of the change, so what the model has read of the file is out of date. */
  isUnshown?: boolean;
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
  /** It stands after the text, however much of that is cut. It is no longer than `roomForWarning`. */
  warning?: string;
  /** `data` is Base64. */
  images?: { data: string; mimeType: string }[];
  details?: AnyToolDetails;
  isError?: boolean;
  wrote?: Written[];
  /** The folder from which `details.patch` names its files, if that is not the working folder. */
  patchBase?: string;
  /** What the call started or typed into, which may go on writing. */
  program?: Program;
}
