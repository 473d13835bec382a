// `grep` for a pattern of code.
import { astGrep, readText, type AstMatch, type ContextLine } from "../../index.js";
import { ToolError } from "../runtime/failure.js";
import { headOf } from "../runtime/output.js";
import { CAPTURES_NOTE, inPatternTerms, languageOf } from "../runtime/patterns.js";
import { orPartial } from "../runtime/searching.js";
import type { Context, RunContext } from "../runtime/tool.js";
import { apartFrom, NO_REMARKS, otherForms } from "../runtime/uses.js";
import { MAX_COLUMNS, type Findings, type Hit, type Query } from "./query.js";

/** A match may be a whole class. */
const MAX_LINES = 12;

function byFile(matches: AstMatch[]): [path: string, matches: AstMatch[]][] {
  const files = new Map<string, AstMatch[]>();
  for (const match of matches) if (!files.get(match.path)?.push(match)) files.set(match.path, [match]);
  return [...files];
}

/** The matches of one file, each with its whole lines. */
async function withLines(matches: AstMatch[], { before, after }: Query, context: Context): Promise<Hit[]> {
  const { session, signal, maxChars, timeLeftMs } = context;
  const width = Math.max(40, Math.min(MAX_COLUMNS, maxChars >> 2));
  const offset = Math.max(0, matches[0]!.startLine - 1 - before);
  const limit = matches.reduce((last, { endLine }) => Math.max(last, endLine), 0) + after - offset;
  const file = await session.workspace.resolve(session.workspace.show(matches[0]!.path));
  // If the file has gone since, its matches still have their own text.
  const page = await readText(file, { offset, limit, maxColumns: width + 2, signal, timeoutMs: timeLeftMs() }).catch(
    () => signal.throwIfAborted(),
  );
  const lineAt = (lineNumber: number): string | undefined => page?.lines[lineNumber - 1 - offset];
  const rowOf = (lineNumber: number, line: string): ContextLine => ({
    lineNumber,
    line: headOf(line, width),
    truncated: line.length > width,
  });
  const rowsFrom = (first: number, count: number): ContextLine[] =>
    Array.from({ length: count }, (_, index) => first + index)
      .filter((lineNumber) => lineAt(lineNumber) !== undefined)
      .map((lineNumber) => rowOf(lineNumber, lineAt(lineNumber)!));

  let shownUpTo = 0;
  return matches.map(({ path, startLine, endLine, column, text }) => {
    const own = text.split("\n", Math.min(MAX_LINES, endLine + 1 - startLine));
    // In a minified file, the start of the line would show nothing of the match.
    const isFarRight = column > width >> 1 && (lineAt(startLine)?.length ?? 0) > width;
    let room = maxChars >> 1;
    const rows = own
      .map((part, index) =>
        isFarRight && index === 0
          ? { ...rowOf(startLine, `[…] ${part}`), truncated: true }
          : rowOf(startLine + index, lineAt(startLine + index) ?? part),
      )
      .filter(({ lineNumber, line }, index) => (room -= `${lineNumber}:${line}\n`.length) >= 0 || index === 0);
    const isShown = endLine <= shownUpTo && !isFarRight;
    shownUpTo = Math.max(shownUpTo, rows.at(-1)!.lineNumber);
    return {
      match: { path, lineNumber: startLine, endLine, line: rows.map(({ line }) => line).join("\n") },
      lines: {
        rows: isShown ? [] : rows,
        last: endLine,
        before: rowsFrom(startLine - before, before),
        after: rowsFrom(endLine + 1, after),
      },
    };
  });
}

export async function searchCode(query: Query, context: RunContext): Promise<Findings> {
  const { pattern, mode, offset, limit } = query;
  const unfit = (["literal", "ignore_case"] as const).find((name) => query[name]);
  if (unfit) throw new ToolError(`${unfit} does not go with structural. Leave one of them out.`);
  const window = {
    content: { offset, maxCount: limit },
    // One more, as `limitReached` also tells of a file's second match.
    files_with_matches: { maxCountPerFile: 1, maxCount: offset + limit + 1 },
    count: {},
  }[mode];
  const scope = { ...query.scope, language: languageOf(query.type) };
  const found = await orPartial(astGrep({ ...scope, pattern, ...window })).catch(inPatternTerms);
  const files = byFile(found.matches);
  const hasNoMatch = files.length === 0 && offset === 0 && !found.timedOut;
  const remarks = hasNoMatch ? await otherForms(pattern, scope, found.skipped, context) : NO_REMARKS;
  const result = { ...found, skipped: apartFrom(remarks, found.skipped) };
  const notes = [hasNoMatch && CAPTURES_NOTE, ...remarks.notes];
  if (mode === "content") {
    const hits = [];
    for (const [, matches] of files) hits.push(...(await withLines(matches, query, context)));
    return { ...result, hits, notes };
  }
  const hits = files
    .slice(offset, offset + limit)
    .map(([path, { length }]) => ({ match: { path, ...(mode === "count" && { matchCount: length }) } }));
  return { ...result, hits, notes, limitReached: files.length > offset + limit };
}
