import type { GlobEntryOptions, GlobSummary, ScanOptions } from "../binding.js";
import { CALL, type CallOptions } from "../call.js";
import { native } from "../native.js";
import { checkArgument, type Schema } from "../options/check.js";
import { flag, number, required, string, strings } from "../options/rules.js";
import type { FileType } from "./file-type.js";
import { collect, nothingSkipped, stream } from "./matches.js";
import { SCAN } from "./scan.js";

/** The options of `glob` and `globStream`. */
export interface GlobOptions extends GlobEntryOptions, ScanOptions, CallOptions {}

const GLOB: Schema<GlobOptions> = {
  pattern: required(strings),
  fileType: number,
  recursive: flag,
  ignoreCase: flag,
  maxResults: number,
  sortByMtime: flag,
  stat: flag,
  includeNodeModules: flag,
  ...SCAN,
  ...CALL,
};

/** An entry that matches. */
export interface GlobMatch {
  /** Relative to `relativeTo` or `path`, with `/`. */
  path: string;
  /** With `followSymlinks`, the type of a link's target. */
  fileType: FileType;
  /** Milliseconds since 1970, with `stat` or `sortByMtime`. */
  mtime?: number;
  /** Bytes, with `stat` or `sortByMtime`. */
  size?: number;
}

/** The result of `glob`, and the `partial` of its abort error. */
export interface GlobResult extends GlobSummary {
  /** In path order, or newest first with `sortByMtime`. */
  matches: GlobMatch[];
}

/** Finds entries by name. `onMatch` sees each one as it is found; a promise it returns is awaited. */
export function glob(options: GlobOptions, onMatch?: (match: GlobMatch) => unknown): Promise<GlobResult> {
  return collect(
    GLOB,
    options,
    onMatch,
    (call, options) => native.glob(call, options, options),
    (matches) => ({ totalMatches: matches.length, limitReached: false, skipped: nothingSkipped() }),
  );
}

/** The matches of `glob`, in bounded memory unless they are sorted by time. Leaving the loop stops the work. */
export function globStream(options: GlobOptions): AsyncIterableIterator<GlobMatch> & AsyncDisposable {
  return stream(GLOB, options, (call, options) => native.globStream(call, options, options));
}

/** A glob that matches `text` literally. */
export function escapeGlob(text: string): string {
  return native.escapeGlob(checkArgument("text", string, text));
}
