import type {
  AstPatternOptions,
  ScanOptions,
  SourceFileOptions,
  SymbolOptions,
  SyntaxSearchSummary,
} from "../binding.js";
import { CALL, type CallOptions } from "../call.js";
import { native } from "../native.js";
import type { Schema } from "../options/check.js";
import { flag, number, required, string, strings } from "../options/rules.js";
import { collect, nothingSkipped } from "../search/matches.js";
import { SCAN } from "../search/scan.js";
import type { SymbolKind } from "./types.js";

/** What the searches of syntax trees accept. */
export interface SyntaxSearchOptions extends SourceFileOptions, ScanOptions, CallOptions {}

const SYNTAX_SEARCH: Schema<SyntaxSearchOptions> = {
  language: string,
  glob: strings,
  maxCount: number,
  maxCountPerFile: number,
  offset: number,
  ...SCAN,
  ...CALL,
};

/** The options of `findSymbol`. */
export interface FindSymbolOptions extends SymbolOptions, SyntaxSearchOptions {}

const FIND_SYMBOL: Schema<FindSymbolOptions> = {
  name: required(string),
  kind: strings,
  references: flag,
  ...SYNTAX_SEARCH,
};

/** The options of `astGrep`. */
export interface AstGrepOptions extends AstPatternOptions, SyntaxSearchOptions {}

const AST_GREP: Schema<AstGrepOptions> = { pattern: required(string), ...SYNTAX_SEARCH };

/** A definition, or a use of a name. */
export interface SymbolMatch {
  /** Relative to `relativeTo` or `path`, with `/`. */
  path: string;
  /** Without the name of what it belongs to. */
  name: string;
  /** What it is. */
  kind: SymbolKind | "reference";
  /** The name of what it belongs to or, for a reference, of the symbol around it. */
  container?: string;
  /** The names of all that is around it, joined by `.` and ending in `container`. */
  scope?: string;
  /** Its head or, for a reference, its line. It is cut at 200 characters. */
  signature: string;
  /** From 1, with its decorators and attributes. */
  startLine: number;
  /** Its last line. */
  endLine: number;
  /** Where a reference starts in its line, from 1, in UTF-16 units. */
  column?: number;
}

/** Code that matches a pattern. */
export interface AstMatch {
  /** Relative to `relativeTo` or `path`, with `/`. */
  path: string;
  /** From 1. */
  startLine: number;
  /** Its last line. */
  endLine: number;
  /** Where it starts in its line, from 1, in UTF-16 units. */
  column: number;
  /** With `\n` for every line ending. */
  text: string;
  /** The text of each `$NAME` and `$$$NAME`, by its name without `$`. */
  captures: Record<string, string>;
}

/** The result of `findSymbol`, and the `partial` of its abort error. */
export interface FindSymbolResult extends SyntaxSearchSummary {
  /** In path order, then line order. */
  matches: SymbolMatch[];
}

/** The result of `astGrep`, and the `partial` of its abort error. */
export interface AstGrepResult extends SyntaxSearchSummary {
  /** In path order, then by where they start. A match comes before those inside it. */
  matches: AstMatch[];
}

const estimate = (): SyntaxSearchSummary => ({
  filesSearched: 0,
  filesParsed: 0,
  limitReached: false,
  skipped: { ...nothingSkipped(), otherLanguages: [], inMacros: [] },
});

/** Finds where a name is defined, or where it is used. `onMatch` sees each match as it is found. */
export function findSymbol(
  options: FindSymbolOptions,
  onMatch?: (match: SymbolMatch) => unknown,
): Promise<FindSymbolResult> {
  return collect(
    FIND_SYMBOL,
    options,
    onMatch,
    (call, options) => native.findSymbol(call, options, options, options),
    estimate,
  );
}

/** Finds code by its structure. `onMatch` sees each match as it is found. */
export function astGrep(options: AstGrepOptions, onMatch?: (match: AstMatch) => unknown): Promise<AstGrepResult> {
  return collect(
    AST_GREP,
    options,
    onMatch,
    (call, options) => native.astGrep(call, options, options, options),
    estimate,
  );
}
