// The definitions of one name in a file.
import { readText, type Outline, type OutlineSymbol } from "../../index.js";
import { ToolError } from "../runtime/failure.js";
import { fitPage, headOf, lineSpan, pageOf, someOf, withNotes } from "../runtime/output.js";
import type { Reply } from "../runtime/reply.js";
import type { RunContext } from "../runtime/tool.js";
import { commentLength } from "./comments.js";
import { NumberedLines } from "./lines.js";
import { symbolsNamed } from "./names.js";
import { outlineOf, rowOf } from "./outline.js";
import { DEFAULT_LIMIT, type Request } from "./page.js";

const MAX_COMMENT_LINES = 300;
const MAX_COMMENT_COLUMNS = 2000;
/** Each costs two reads of the file. */
const MAX_SHOWN = 30;

/** Counted from 1, with both ends. */
interface Span {
  first: number;
  last: number;
}

/** Its lines with those of its comment, after line `floor` and up to the end of the range. */
async function spanOf(
  { startLine, endLine }: OutlineSymbol,
  floor: number,
  { language }: Outline,
  { encoding, lastLine = Infinity }: Request,
  { reads, signal, timeLeftMs }: RunContext,
): Promise<Span> {
  const offset = Math.max(0, startLine - 1 - MAX_COMMENT_LINES);
  const window = { offset, limit: startLine - 1 - offset, maxColumns: MAX_COMMENT_COLUMNS };
  const above =
    startLine > 1 && (await readText(reads[0]!.path, { ...window, encoding, signal, timeoutMs: timeLeftMs() }));
  const first = startLine - (above ? commentLength(above.lines, language) : 0);
  return { first: Math.max(first, floor + 1), last: Math.min(endLine, lastLine) };
}

async function linesOf({ first, last }: Span, { version }: Outline, request: Request, context: RunContext) {
  const limit = Math.min(last + 1 - first, request.limit ?? DEFAULT_LIMIT);
  const lines = await NumberedLines.read({ ...request, offset: first - 1, limit }, context);
  if (lines.page.version === version) return lines;
  throw new ToolError("The file changed while it was being read. Try again.", "ERR_STALE");
}

function showOne(name: string, { first, last }: Span, lines: NumberedLines, { maxChars }: RunContext): Reply {
  const { text, shown } = pageOf(maxChars, lines.rows, (shown) => [
    ...lines.notes(shown),
    first + shown <= last && `${name} goes on to line ${last}. For more, pass offset=${first + shown - 1}`,
  ]);
  lines.markRead(shown);
  return { text, details: { startLine: first, endLine: first + shown - 1, totalLines: lines.page.totalLines } };
}

/** `undefined` if they do not fit. */
function showAll(spans: Span[], parts: NumberedLines[], { maxChars }: RunContext): Reply | undefined {
  const notes = new Set(parts.flatMap((lines) => lines.notes(Infinity)));
  const text = withNotes(parts.map(({ rows }) => rows.join("\n")).join("\n\n"), ...notes);
  const isWhole = spans.every(({ first, last }, index) => parts[index]!.rows.length === last + 1 - first);
  if (text.length > maxChars || !isWhole) return undefined;
  for (const lines of parts) lines.markRead(Infinity);
  const { totalLines } = parts[0]!.page;
  return { text, details: { startLine: spans[0]!.first, endLine: spans.at(-1)!.last, totalLines } };
}

/** `offset` and a range keep their meaning as lines of the file, and so choose among the definitions too. */
export async function readSymbol(typed: string, request: Request, context: RunContext): Promise<Reply> {
  const { offset, limit = DEFAULT_LIMIT, lastLine = Infinity } = request;
  const [name, found] = [headOf(typed, 60), await outlineOf(request.encoding, context)];
  const named = symbolsNamed(typed, found, context);
  const symbols = named.filter(({ startLine, endLine }) => endLine > offset && startLine <= lastLine);
  if (symbols.length === 0) {
    const places = someOf(
      named.map(({ startLine, endLine }) => lineSpan(startLine, endLine)),
      5,
    );
    throw new ToolError(
      `${name} is at ${places}, outside the lines that were asked for. offset and a range count from the file's start: leave them out.`,
    );
  }

  const spans: Span[] = [];
  for (const symbol of symbols.length <= MAX_SHOWN ? symbols : [])
    spans.push(await spanOf(symbol, spans.at(-1)?.last ?? offset, found, request, context));
  const length = spans.reduce((sum, { first, last }) => sum + last + 1 - first, 0);
  if (spans.length === 1) return showOne(name, spans[0]!, await linesOf(spans[0]!, found, request, context), context);
  if (spans.length > 1 && length <= limit) {
    const parts = await Promise.all(spans.map((span) => linesOf(span, found, request, context)));
    const reply = showAll(spans, parts, context);
    if (reply) return reply;
  }
  const rows = symbols.map((symbol) => rowOf({ symbol, depth: 0 }));
  const example = `${context.session.workspace.relative(context.reads[0]!.path)}:${symbols[0]!.startLine}-${symbols[0]!.endLine}`;
  const text = fitPage(context.maxChars, rows, (shown) => [
    `${name} has ${rows.length} definitions, which do not fit together. Read one by its lines, as in path=${example}`,
    shown < rows.length && `For more, pass offset=${symbols[shown - 1]!.endLine}`,
  ]);
  return { text };
}
