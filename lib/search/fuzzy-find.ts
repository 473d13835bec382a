import type { FuzzyFindSummary, FuzzyQueryOptions, ScanOptions } from "../binding.js";
import { CALL, type CallOptions } from "../call.js";
import { native } from "../native.js";
import type { Schema } from "../options/check.js";
import { number, required, string } from "../options/rules.js";
import { collect } from "./matches.js";
import { SCAN } from "./scan.js";

/** The options of `fuzzyFind`. */
export interface FuzzyFindOptions extends FuzzyQueryOptions, ScanOptions, CallOptions {}

const FUZZY_FIND: Schema<FuzzyFindOptions> = {
  query: required(string),
  maxResults: number,
  ...SCAN,
  ...CALL,
};

/** A path that matches the query. */
export interface FuzzyFindMatch {
  /** Relative to `relativeTo` or `path`, with `/` between names and none at the end. */
  path: string;
  /** Whether it is a folder. */
  isDirectory: boolean;
  /** Higher is better. Comparable only within one result. */
  score: number;
  /** The indexes in `path` of the matched characters, ascending. */
  positions: number[];
}

/** The result of `fuzzyFind`. */
export interface FuzzyFindResult extends FuzzyFindSummary {
  /** Best first. Ties go to the shorter path, then to path order. */
  matches: FuzzyFindMatch[];
}

/** Finds files and folders from a few letters of their path. */
export function fuzzyFind(options: FuzzyFindOptions): Promise<FuzzyFindResult> {
  return collect<FuzzyFindOptions, FuzzyFindMatch, FuzzyFindSummary>(FUZZY_FIND, options, undefined, (call, options) =>
    native.fuzzyFind(call, options, options),
  );
}
