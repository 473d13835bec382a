// `grep` for a regular expression or plain text.
import { grep, type ContextLine, type GrepMatch } from "../../index.js";
import { misreadings, namesLineBreak } from "../runtime/patterns.js";
import { orPartial } from "../runtime/searching.js";
import type { Context } from "../runtime/tool.js";
import { MAX_COLUMNS, type Findings, type Hit, type Query } from "./query.js";

/** For all the lines of a match together. */
const MAX_MULTILINE_COLUMNS = 8000;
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

export async function searchText(query: Query, { maxChars }: Context): Promise<Findings> {
  const { pattern, literal, mode, multiline = namesLineBreak(pattern) } = query;
  const result = await orPartial(
    grep({
      ...query.scope,
      pattern,
      literalFallback: true,
      fixedStrings: literal,
      ignoreCase: query.ignore_case,
      multiline,
      type: query.type,
      mode: MODES[mode],
      contextBefore: query.before,
      contextAfter: query.after,
      offset: query.offset,
      maxCount: query.limit,
      maxColumns: Math.max(40, Math.min(multiline ? MAX_MULTILINE_COLUMNS : MAX_COLUMNS, maxChars >> 2)),
    }),
  );
  const toHit = (match: GrepMatch): Hit => {
    const { path, lineNumber, line, matchCount, contextBefore: before = [], contextAfter: after = [] } = match;
    if (mode !== "content") return { match: { path, ...(mode === "count" && { matchCount }) } };
    return { match: { path, lineNumber, line }, lines: { ...rowsOf(match, maxChars >> 1), before, after } };
  };
  const notes = result.patternTakenLiterally
    ? ["The pattern is not a valid regular expression, so it was searched as plain text"]
    : misreadings(pattern, multiline, result.matches.length > 0);
  return { ...result, hits: result.matches.map(toHit), notes: literal ? [] : notes };
}
