import { formatHits } from "./grep/format.js";
import type { Query } from "./grep/query.js";
import { searchCode } from "./grep/structural.js";
import { searchText } from "./grep/text.js";
import { boolean, choice, integer, required, text, verbatim } from "./runtime/input.js";
import * as searching from "./runtime/searching.js";
import { builtIn } from "./runtime/tool.js";

const MAX_CONTEXT = 100;
const MAX_RESULTS = 2000;

export const grepTool = builtIn({
  name: "grep",
  description:
    "Search file contents. Gives each path, then its line:text rows. Skips .git and what .gitignore excludes.",
  input: {
    pattern: required(verbatim("A regular expression", "query", "regex")),
    path: text("File or folder. Default .", "dir", "directory", "file_path"),
    glob: searching.globs("Such as *.ts,*.tsx. A leading ! excludes", "include"),
    type: searching.types("File types, such as ts,py", "language", "lang"),
    context: integer("Lines around each match", "-C"),
    before: integer("Lines before", "-B"),
    after: integer("Lines after", "-A"),
    ignore_case: boolean("Ignore letter case", "-i", "case_insensitive"),
    literal: boolean("The pattern is plain text", "fixed_strings"),
    structural: boolean("The pattern is code, such as f($$$ARGS)", "ast"),
    multiline: boolean("Let a match span lines"),
    mode: choice(["content", "files_with_matches", "count"], "Default content", "output_mode"),
    include_ignored: searching.includeIgnored,
    offset: searching.offset,
    limit: integer("Most results. Default 200", "head_limit", "max_results"),
  },
  readOnly: true,
  plan: searching.planSearch,
  preview: ({ glob }, context) => searching.previewGlobs(glob, context),
  async run(input, context) {
    const { workspace } = context.session;
    const {
      offset = 0,
      limit = 200,
      mode = "content",
      before = input.context ?? 0,
      after = input.context ?? 0,
    } = input;
    const glob = input.glob && (await searching.globsFor(input.glob, input, context));
    const query: Query = {
      ...{ ...input, mode, offset },
      scope: {
        ...searching.scanOptions(context.reads[0]!.path, input.include_ignored, context, glob !== undefined),
        glob,
      },
      before: Math.min(before, MAX_CONTEXT),
      after: Math.min(after, MAX_CONTEXT),
      limit: Math.min(limit, MAX_RESULTS),
    };
    const found = await (input.structural ? searchCode : searchText)(query, context);
    const matches = found.hits.map(({ match }) => ({ ...match, path: workspace.relative(match.path) }));
    if (input.glob) await searching.confineResults(matches, false, context);
    const blocks = formatHits(found.hits, workspace);
    const items = blocks.map(({ text }, index) => ({ text, match: matches[index]! }));
    const hasNoFile = searching.hasNoFile(found);
    const noFile = hasNoFile && (await searching.noFileNote(input, context));
    return searching.searchReply(items, found, offset, context, (shown) => [
      ...(hasNoFile ? [noFile] : found.notes),
      found.hits[0]?.lines !== undefined &&
        Math.max(before, after) > MAX_CONTEXT &&
        `At most ${MAX_CONTEXT} lines are shown on each side of a match; read shows more`,
      blocks.slice(0, shown).some(({ isCut }) => isCut) && "[…] marks a cut line; read shows all of it",
    ]);
  },
});
