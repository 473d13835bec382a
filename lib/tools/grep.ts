import { grep, type ContextLine, type GrepMatch } from "../index.js";
import { boolean, choice, integer, list, required, text, verbatim } from "./runtime/input.js";
import { plural } from "./runtime/output.js";
import * as searching from "./runtime/searching.js";
import { builtIn } from "./runtime/tool.js";

const MAX_COLUMNS = 400;
/** For all the lines of a match together. */
const MAX_MULTILINE_COLUMNS = 8000;
const MAX_CONTEXT = 100;
const MAX_RESULTS = 2000;
const MODES = { content: "content", files_with_matches: "filesWithMatches", count: "count" } as const;

/** The lines of a match that fit in `room`, and the number of its last line. Only its two ends can be cut. */
function rowsOf(match: GrepMatch, room: number): { rows: ContextLine[]; last: number } {
  const lines = match.line.split(/\r?\n/);
  const last = match.lastLineNumber ?? match.lineNumber + lines.length - 1;
  // An excerpt that stops short does so in the middle of a line.
  if (lines.length > 1 && match.lineNumber + lines.length - 1 < last) lines.pop();
  const rows: ContextLine[] = [];
  for (const line of lines) {
    const lineNumber = match.lineNumber + rows.length;
    room -= `${lineNumber}:${line}\n`.length;
    if (room < 0 && rows.length > 0) break;
    const isEnd = lineNumber === last || (rows.length === 0 && (match.column > 1 || line === match.line));
    rows.push({ lineNumber, line, truncated: match.truncated && isEnd });
  }
  return { rows, last };
}

/** Each match with the context that its neighbours do not show, under its file's path as with ripgrep's `--heading`. */
function formatLines(
  matches: GrepMatch[],
  show: (path: string) => string,
  room: number,
): { text: string; isCut: boolean }[] {
  let shownUpTo = 0;
  return matches.map((match, index) => {
    const [previous, next] = [matches[index - 1], matches[index + 1]];
    const isFirstOfFile = previous?.path !== match.path;
    if (isFirstOfFile) shownUpTo = 0;
    const nextLine = next?.path === match.path ? next.lineNumber : Infinity;
    const before = match.contextBefore?.filter(({ lineNumber }) => lineNumber > shownUpTo) ?? [];
    const after = match.contextAfter?.filter(({ lineNumber }) => lineNumber < nextLine) ?? [];
    const path = show(match.path);
    const { rows, last } = rowsOf(match, room);
    shownUpTo = after.at(-1)?.lineNumber ?? last;
    const format = (mark: string) => (row: ContextLine) =>
      `${row.lineNumber}${mark}${row.line}${row.truncated ? " […]" : ""}`;
    const firstMissing = match.lineNumber + rows.length;
    const missing = `[${plural(last + 1 - firstMissing, "more line")} of this match: read ${path}:${firstMissing}-${last}]`;
    const own = [...rows.map(format(":")), ...(firstMissing <= last ? [missing] : [])];
    // The empty line tells a path such as `2024-notes.md` from a line of context.
    const heading = isFirstOfFile ? [previous ? `\n${path}` : path] : [];
    return {
      text: [...heading, ...before.map(format("-")), ...own, ...after.map(format("-"))].join("\n"),
      isCut: [...before, ...rows, ...after].some(({ truncated }) => truncated),
    };
  });
}

/** `[\s\S]` and its like, or the flag `s`: they are written to cross lines. */
const CROSSES_LINES = /\[(\\s\\S|\\S\\s|\\w\\W|\\W\\w|\\d\\D|\\D\\d|\^)]|\(\.\|\\s\)|\(\?[a-zU]{0,5}s[a-zU]{0,5}[):]/;

/** Why a regular expression may have missed what was meant. */
function misreadings(pattern: string, multiline: boolean, hasMatches: boolean): (string | false)[] {
  const crossesLines = CROSSES_LINES.test(pattern);
  if (crossesLines && !multiline)
    return ["Each line was searched alone. For a match across lines, pass multiline=true"];
  if (hasMatches) return [];
  const [, inner, flags] = /^\/(.+)\/([gimsuy]*)$/s.exec(pattern) ?? [];
  return [
    inner !== undefined &&
      `The slashes were searched for too. If they only enclose the pattern, leave them out${flags ? " with the flags" : ""}${flags!.includes("i") ? ", and pass ignore_case=true" : ""}`,
    multiline &&
      !crossesLines &&
      /(?<!\\)\.[*+{]/.test(pattern) &&
      ". stops at a line's end. To let it go on, begin the pattern with (?s)",
    pattern.includes("\\|") && "\\| matches a | character. For alternatives, write a|b",
    !crossesLines && /(?<!\\)[([$]/.test(pattern) && "To match brackets or $ as they are, pass literal=true",
  ];
}

export const grepTool = builtIn({
  name: "grep",
  description:
    "Search file contents. Gives each path, then its line:text rows. Skips .git and what .gitignore excludes.",
  input: {
    pattern: required(verbatim("A regular expression", "query", "regex")),
    path: text("File or folder. Default .", "dir", "directory", "file_path"),
    glob: searching.globs("Such as *.ts,*.tsx. A leading ! excludes", "include"),
    type: list((text) => text.match(/[^\s,]+/g) ?? [], "File types, such as ts,py"),
    context: integer("Lines around each match", "-C"),
    before: integer("Lines before", "-B"),
    after: integer("Lines after", "-A"),
    ignore_case: boolean("Ignore letter case", "-i", "case_insensitive"),
    literal: boolean("The pattern is plain text", "fixed_strings"),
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
    const { pattern, offset = 0, limit = 200, mode = "content", literal } = input;
    const { path } = context.reads[0]!;
    const glob = input.glob && (await searching.globsFor(input.glob, input, context));
    const multiline = input.multiline ?? (/\n|(?<!\\)\\n/.test(pattern) && !/\[\^[^\]]*\\n/.test(pattern));
    const { before = input.context ?? 0, after = input.context ?? 0 } = input;
    const result = await searching.orPartial(
      grep({
        ...searching.scanOptions(path, input.include_ignored, context),
        pattern,
        literalFallback: true,
        fixedStrings: literal,
        ignoreCase: input.ignore_case,
        multiline,
        glob,
        type: input.type,
        mode: MODES[mode],
        contextBefore: Math.min(before, MAX_CONTEXT),
        contextAfter: Math.min(after, MAX_CONTEXT),
        offset,
        maxCount: Math.min(limit, MAX_RESULTS),
        maxColumns: Math.max(40, Math.min(multiline ? MAX_MULTILINE_COLUMNS : MAX_COLUMNS, context.maxChars >> 2)),
      }),
    );
    const { matches } = result;
    if (input.glob) await searching.confineResults(matches, false, context);
    const show = (path: string): string => workspace.show(path);
    const blocks = mode === "content" ? formatLines(matches, show, context.maxChars >> 1) : undefined;
    const items = matches.map(({ path, lineNumber, line, matchCount }, index) => ({
      text: blocks?.[index]!.text ?? show(path) + (mode === "count" ? `:${matchCount}` : ""),
      match: {
        path: workspace.relative(path),
        ...(blocks && { lineNumber, line }),
        ...(mode === "count" && { matchCount }),
      },
    }));
    const { binary, tooLarge, errors } = result.skipped;
    const hasNoFile = result.filesSearched + binary + tooLarge + errors.length === 0 && !result.timedOut;
    const noFile = hasNoFile && (await searching.noFileNote(input, context));
    const mayBeMisread = !hasNoFile && !literal && !result.patternTakenLiterally;
    return searching.searchReply(items, result, offset, context, (shown) => [
      result.patternTakenLiterally && "The pattern is not a valid regular expression, so it was searched as plain text",
      ...(mayBeMisread ? misreadings(pattern, multiline, matches.length > 0) : []),
      Boolean(blocks?.length) &&
        Math.max(before, after) > MAX_CONTEXT &&
        `At most ${MAX_CONTEXT} lines are shown on each side of a match; read shows more`,
      blocks?.slice(0, shown).some(({ isCut }) => isCut) && "[…] marks a cut line; read shows all of it",
      noFile,
    ]);
  },
});
