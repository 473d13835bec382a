import { dryRun } from "../runtime/editing.js";
import { boolean, required, text, verbatim, type InputOf } from "../runtime/input.js";
import { globs, types } from "../runtime/searching.js";

export const replaceInput = {
  pattern: required(verbatim("A regular expression", "regex", "search", "find", "query")),
  replacement: required(verbatim("$1 is a group, or with structural $A a capture", "replace", "with", "rewrite")),
  path: text("File or folder. Default .", "dir", "directory", "file_path"),
  glob: globs("As in grep", "include"),
  type: types("As in grep", "language", "lang"),
  literal: boolean("Both are plain text", "fixed_strings"),
  structural: boolean("Both are code, such as f($$$ARGS)", "ast"),
  dry_run: dryRun,
};

export type ReplaceInput = InputOf<typeof replaceInput>;
