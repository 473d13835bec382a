// `node:fs/promises` takes milliseconds to load, and this way only a call waits for it.
import { promises as fs } from "node:fs";
import { dirname, resolve } from "node:path";
import type { AstPatternOptions, ScanOptions, SyntaxSkipped } from "../binding.js";
import { CALL, withCall, type CallOptions } from "../call.js";
import { rewrite, type RewriteResult } from "../edit/rewrite.js";
import { codedError } from "../errors.js";
import type { Schema } from "../options/check.js";
import { flag, recordOf, required, string, strings } from "../options/rules.js";
import { SCAN } from "../search/scan.js";
import { astGrep, type AstGrepOptions } from "./search.js";

/** The options of `astEdit`. */
export interface AstEditOptions extends AstPatternOptions, ScanOptions, CallOptions {
  /** What replaces each match, with `$NAME` and `$$$NAME` for its captures. `\$` is a dollar sign. */
  replacement: string;
  /** Change only the files of this language. Default: all in which the pattern is code. */
  language?: string;
  /** Change only files that match one of these globs. A leading `!` excludes instead. */
  glob?: string | string[];
  /** Reject with `ERR_STALE` unless each of these files has that version. A dry run gives them as `versions`. */
  expectVersions?: Record<string, string>;
  /** Give the result, but write nothing. Default: false. */
  dryRun?: boolean;
}

const AST_EDIT: Schema<AstEditOptions> = {
  pattern: required(string),
  replacement: required(string),
  language: string,
  glob: strings,
  expectVersions: recordOf(string),
  dryRun: flag,
  ...SCAN,
  ...CALL,
};

/** What `astEdit` resolves to. Its paths are relative to `relativeTo` or `path`. */
export interface AstEditResult extends RewriteResult {
  /** What the search for matches left out. */
  skipped: SyntaxSkipped;
}

/** The files with a match. It rejects if one that may have a match cannot be parsed, since a rewrite is all or none. */
export async function filesToRewrite(options: AstGrepOptions): Promise<{ files: string[]; skipped: SyntaxSkipped }> {
  const { matches, skipped } = await astGrep({ ...options, maxCountPerFile: 1 });
  if (skipped.tooLarge === 0) return { files: matches.map(({ path }) => path), skipped };
  const { path } = skipped.errors.find(({ code }) => code === "ERR_LIMIT") ?? {};
  const problem = `${path ?? "A file"} may have a match, but is too large or too deeply nested to parse. Nothing was changed`;
  throw Object.assign(codedError("ERR_LIMIT", `${problem}. Leave it out with a glob that starts with !`), { path });
}

/** Replaces code by its structure. Either every file changes or none does, and no other byte changes. */
export function astEdit(options: AstEditOptions): Promise<AstEditResult> {
  return withCall(AST_EDIT, options, async (call, { replacement, expectVersions, dryRun, ...search }) => {
    call.throwIfStopped();
    const { pattern, language } = search;
    const [path, relativeTo] = [resolve(search.path ?? "."), search.relativeTo && resolve(search.relativeTo)];
    const stop = new AbortController();
    call.onStop(() => stop.abort());
    const finding = filesToRewrite({ ...search, signal: stop.signal, timeoutMs: undefined, cancelOnCtrlC: undefined });
    const { files, skipped } = await call.result(finding);
    const cwd = relativeTo || ((await fs.stat(path)).isDirectory() ? path : dirname(path));
    const rule = { syntax: "structural", pattern, replacement, language } as const;
    return { ...(await rewrite(call, rule, { cwd, files, expectVersions, dryRun })), skipped };
  });
}
