// What `grep` asks of a search, by text or by structure, and what it gets back.
import type { ContextLine, ScanOptions } from "../../index.js";
import type { SearchMatch } from "../details.js";
import type { Note } from "../runtime/output.js";
import type { SearchSummary } from "../runtime/searching.js";

export const MAX_COLUMNS = 400;

export interface Query {
  /** Where to search, and for how long. */
  scope: ScanOptions & { glob: string[] | undefined };
  pattern: string;
  type: string[] | undefined;
  literal: boolean | undefined;
  ignore_case: boolean | undefined;
  multiline: boolean | undefined;
  mode: "content" | "files_with_matches" | "count";
  before: number;
  after: number;
  offset: number;
  limit: number;
}

export interface HitLines {
  /** The first lines of the match. There are none if a match before it has shown them. */
  rows: ContextLine[];
  /** The number of its last line. */
  last: number;
  before: ContextLine[];
  after: ContextLine[];
}

/** A match, or in the modes without lines a file. */
export interface Hit {
  match: SearchMatch;
  lines?: HitLines;
}

export interface Findings extends SearchSummary {
  hits: Hit[];
  filesSearched: number;
  /** On how the pattern was read. */
  notes: Note[];
}
