import type { GrepFileOptions, GrepSummary, MatchOptions, PatternOptions, ScanOptions } from "../binding.js";
import { CALL, type CallOptions } from "../call.js";
import { invalidType } from "../errors.js";
import { native } from "../native.js";
import { checkOptions, type Schema } from "../options/check.js";
import { flag, number, oneOf, required, string, stringOrBytes, strings } from "../options/rules.js";
import { collect, nothingSkipped, parseBatch, stream } from "./matches.js";
import { SCAN } from "./scan.js";

const PATTERN: Schema<PatternOptions> = {
  ignoreCase: flag,
  smartCase: flag,
  fixedStrings: flag,
  literalFallback: flag,
  word: flag,
  multiline: flag,
  invert: flag,
  encoding: string,
};

/** The options of `search`. */
export interface SearchOptions extends MatchOptions, PatternOptions {}

const SEARCH: Schema<SearchOptions> = {
  pattern: required(string),
  maxCount: number,
  offset: number,
  context: number,
  contextBefore: number,
  contextAfter: number,
  maxColumns: number,
  ...PATTERN,
};

/** The options of `grep` and `grepStream`. */
export interface GrepOptions extends SearchOptions, GrepFileOptions, ScanOptions, CallOptions {}

const GREP: Schema<GrepOptions> = {
  ...SEARCH,
  glob: strings,
  type: strings,
  binary: flag,
  maxFileSize: number,
  maxCountPerFile: number,
  mode: oneOf("content", "filesWithMatches", "count"),
  ...SCAN,
  ...CALL,
};

/** A line near a match. */
export interface ContextLine {
  /** Counted from 1. */
  lineNumber: number;
  /** Without its line ending. */
  line: string;
  /** `maxColumns` cut the end of `line`. */
  truncated?: boolean;
}

/** A matching line. */
export interface SearchMatch {
  /** Counted from 1. For a hit that spans lines, the first of them. */
  lineNumber: number;
  /** Without its line ending. For a hit that spans lines, all of them. */
  line: string;
  /** The 1-based UTF-16 position of the first hit in the whole line. */
  column: number;
  /** The lines just before, whether or not they match too. */
  contextBefore?: ContextLine[];
  /** The lines just after, whether or not they match too. */
  contextAfter?: ContextLine[];
  /** `line` is an excerpt around the hit. */
  truncated?: boolean;
  /** For a hit that spans lines and is `truncated`, the last of them, which `line` may not reach. */
  lastLineNumber?: number;
}

/** A matching line. In the modes that report files, `lineNumber` and `column` are 0 and `line` is empty. */
export interface GrepMatch extends SearchMatch {
  /** Relative to `relativeTo` or `path`, with `/`. */
  path: string;
  /** In `count` mode, how many lines of the file match. */
  matchCount?: number;
}

/** The result of `grep`, and the `partial` of its abort error. */
export interface GrepResult extends GrepSummary {
  /** In path order, then line order. */
  matches: GrepMatch[];
}

/** The result of `search`. */
export interface SearchResult {
  /** In line order. */
  matches: SearchMatch[];
  /** How many matches the result holds. */
  matchCount: number;
  /** `maxCount` left out at least one match. */
  limitReached: boolean;
  /** Under `literalFallback`, the pattern did not parse and was searched as plain text. */
  patternTakenLiterally?: boolean;
}

/** Searches the contents of files. `onMatch` sees each match as it is found; a promise it returns is awaited. */
export function grep(options: GrepOptions, onMatch?: (match: GrepMatch) => unknown): Promise<GrepResult> {
  return collect(
    GREP,
    options,
    onMatch,
    (call, options) => native.grep(call, options, options, options, options),
    (matches) => {
      const files = matches.filter((match, index) => match.path !== matches[index - 1]?.path).length;
      const totalMatches = matches.reduce((sum, match) => sum + (match.matchCount ?? 1), 0);
      const skipped = nothingSkipped();
      return { totalMatches, filesWithMatches: files, filesSearched: files, limitReached: false, skipped };
    },
  );
}

/** The matches of `grep`, in bounded memory. Leaving the loop stops the work. */
export function grepStream(options: GrepOptions): AsyncIterableIterator<GrepMatch> & AsyncDisposable {
  return stream(GREP, options, (call, options) => native.grepStream(call, options, options, options, options));
}

/** Searches a string or bytes, synchronously. */
export function search(content: string | Uint8Array, options: SearchOptions): SearchResult {
  if (!stringOrBytes.accepts(content)) throw invalidType("content", "a string or bytes", content);
  options = checkOptions(SEARCH, options);
  const { batch, limitReached, isTakenLiterally } = native.search(content, options, options);
  const matches = parseBatch<SearchMatch>(batch);
  return {
    matches,
    matchCount: matches.length,
    limitReached,
    ...(isTakenLiterally && { patternTakenLiterally: true }),
  };
}

/** Whether any line of `content` matches, synchronously. */
export function hasMatch(content: string | Uint8Array, pattern: string, options: PatternOptions = {}): boolean {
  return search(content, { ...checkOptions(PATTERN, options), pattern, maxCount: 0, maxColumns: 0 }).limitReached;
}
