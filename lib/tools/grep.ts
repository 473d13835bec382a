import { grep, type ContextLine, type GrepMatch } from "../index.js";
import { boolean, choice, integer, list, required, text, verbatim } from "./runtime/input.js";
import { fitPage } from "./runtime/output.js";
import * as searching from "./runtime/searching.js";
import { defineTool } from "./runtime/tool.js";

const MAX_COLUMNS = 400;
const MAX_CONTEXT = 100;
const MAX_RESULTS = 2000;
const MODES = { content: "content", files_with_matches: "filesWithMatches", count: "count" } as const;

/** Each match with the context that its neighbours do not show, in ripgrep's layout. */
function formatLines(matches: GrepMatch[], show: (path: string) => string): string[] {
  let shownUpTo = 0;
  return matches.map((match, index) => {
    const [previous, next] = [matches[index - 1], matches[index + 1]];
    if (previous?.path !== match.path) shownUpTo = 0;
    const nextLine = next?.path === match.path ? next.lineNumber : Infinity;
    const before = match.contextBefore?.filter(({ lineNumber }) => lineNumber > shownUpTo) ?? [];
    const after = match.contextAfter?.filter(({ lineNumber }) => lineNumber < nextLine) ?? [];
    const own = match.line.split(/\r?\n/).map((line, row) => ({ ...match, line, lineNumber: match.lineNumber + row }));
    shownUpTo = (after.at(-1) ?? own.at(-1)!).lineNumber;
    const path = show(match.path);
    const format = (mark: string) => (row: ContextLine) =>
      `${path}${mark}${row.lineNumber}${mark}${row.line}${row.truncated ? " […]" : ""}`;
    return [...before.map(format("-")), ...own.map(format(":")), ...after.map(format("-"))].join("\n");
  });
}

export const grepTool = defineTool({
  name: "grep",
  description:
    "Search the contents of files with a regular expression. Gives path:line:text. It searches dot folders, but not .git or what .gitignore excludes.",
  input: {
    pattern: required(
      verbatim("A regular expression. One that does not parse is searched as plain text", "query", "regex"),
    ),
    path: text("The file or folder to search. Default: the working folder", "dir", "directory", "file_path"),
    glob: searching.globs("Only files that match, such as *.ts,*.tsx. A leading ! excludes", "include"),
    type: list((text) => text.match(/[^\s,]+/g) ?? [], "Only files of these types, such as ts or py"),
    context: integer("Lines to show before and after each match", "-C"),
    before: integer("Lines to show before each match", "-B"),
    after: integer("Lines to show after each match", "-A"),
    ignore_case: boolean("Ignore letter case", "-i", "case_insensitive"),
    literal: boolean("Take the pattern as plain text", "fixed_strings"),
    multiline: boolean("Let a match span lines"),
    mode: choice(["content", "files_with_matches", "count"], "What to list. Default: content", "output_mode"),
    include_ignored: searching.includeIgnored,
    offset: searching.offset,
    limit: integer("The most results. Default: 200", "head_limit", "max_results"),
  },
  readOnly: true,
  plan: searching.planSearch,
  async run(input, context) {
    const { workspace } = context.session;
    const { pattern, offset = 0, mode = "content", literal } = input;
    const { path } = context.reads[0]!;
    await searching.confineGlobs(workspace, path, input.glob ?? []);
    const result = await searching.orPartial(
      grep({
        ...searching.scanOptions(path, input.include_ignored, context),
        pattern,
        literalFallback: true,
        fixedStrings: literal,
        ignoreCase: input.ignore_case,
        multiline: input.multiline ?? (/\n|(?<!\\)\\n/.test(pattern) && !/\[\^[^\]]*\\n/.test(pattern)),
        glob: input.glob?.length ? input.glob : undefined,
        type: input.type?.length ? input.type : undefined,
        mode: MODES[mode],
        contextBefore: Math.min(input.before ?? input.context ?? 0, MAX_CONTEXT),
        contextAfter: Math.min(input.after ?? input.context ?? 0, MAX_CONTEXT),
        offset,
        maxCount: Math.min(input.limit || 200, MAX_RESULTS),
        maxColumns: Math.max(40, Math.min(input.multiline ? 10 * MAX_COLUMNS : MAX_COLUMNS, context.maxChars >> 2)),
      }),
    );
    const { matches } = result;
    if (input.glob) await searching.confineResults(workspace, matches, false);
    const show = (path: string): string => workspace.show(path);
    const items =
      mode === "content"
        ? formatLines(matches, show)
        : matches.map(({ path, matchCount }) => show(path) + (mode === "count" ? `:${matchCount}` : ""));
    const mayBeMisread = matches.length === 0 && !literal && !result.patternTakenLiterally;
    const text = fitPage(context.maxChars, items, (shown) => [
      result.patternTakenLiterally && "The pattern is not a valid regular expression, so it was searched as plain text",
      mayBeMisread && pattern.includes("\\|") && "\\| matches a | character. For alternatives, write a|b",
      mayBeMisread && /(?<!\\)[([$]/.test(pattern) && "To match brackets or $ as they are, pass literal=true",
      matches.slice(0, shown).some((match) => match.truncated) && "[…] marks a cut line; read shows all of it",
      ...searching.skippedNotes(result, workspace),
      searching.pageNote(offset, shown, shown < items.length || result.limitReached),
    ]);
    return { text };
  },
});
