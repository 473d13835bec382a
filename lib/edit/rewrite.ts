// Replaces a pattern in files that a search has found. `astEdit` and the `replace` tool stand on it.
import type { RewriteRule } from "../binding.js";
import type { Call } from "../call.js";
import { native } from "../native.js";
import { itemsOf } from "../search/matches.js";
import type { PatchedFile, PatchResult } from "./files.js";
import { checkWritableText } from "./text.js";

/** A match that was left as it is, because its replacement would have lost or broken something. */
export interface UntouchedMatch {
  /** As in `files`. */
  path: string;
  /** Where it starts in the file as it was, from 1. */
  line: number;
  /** Why, such as `it would lose "async"`. */
  reason: string;
}

/** What a rewrite has done. */
export interface RewriteResult extends PatchResult {
  /** How many matches were replaced. */
  replacements: number;
  /** In path order, then line order. */
  untouched: UntouchedMatch[];
}

export interface RewriteScope {
  /** The folder that `files` start from, and may not leave. */
  cwd: string;
  files: string[];
  expectVersions?: Record<string, string> | undefined;
  dryRun?: boolean | undefined;
}

/** Either every file changes or none does. The rule is checked even if there are no files. */
export async function rewrite(call: Call, rule: RewriteRule, scope: RewriteScope): Promise<RewriteResult> {
  const { cwd, files, expectVersions = {}, dryRun = false } = scope;
  call.throwIfStopped();
  checkWritableText("replacement", rule.replacement);
  const work = native.rewrite(call.native, rule, files, cwd, dryRun, expectVersions);
  const { versions, replacements } = await call.result(work);
  const items = await itemsOf<PatchedFile | UntouchedMatch>(call);
  return {
    files: items.filter((item) => "patch" in item),
    versions: Object.fromEntries(versions),
    replacements,
    untouched: items.filter((item) => "line" in item),
  };
}
