// What a file defines, as an indented list.
import { outline, type Outline, type OutlineSymbol } from "../../index.js";
import { hasDocumentName } from "../documents/kinds.js";
import { codeOf, ToolError } from "../runtime/failure.js";
import { fitPage, lineSpan, plural } from "../runtime/output.js";
import type { RunContext } from "../runtime/tool.js";

export const INCOMPLETE = "A part of the file did not parse, and may define more";

export interface Entry {
  symbol: OutlineSymbol;
  /** From 0. */
  depth: number;
  /** With the names of all that it belongs to, joined by `.`. */
  fullName: string;
}

/** Each symbol before those inside it. */
export function entriesOf(symbols: OutlineSymbol[]): Entry[] {
  const entries: Entry[] = [];
  // Not by recursion, as a generated file can nest deeply.
  const pending = symbols.map((symbol) => ({ symbol, depth: 0, scope: "" })).reverse();
  for (let next; (next = pending.pop());) {
    const { symbol, depth, scope } = next;
    const fullName = [scope, symbol.container, symbol.name].filter(Boolean).join(".");
    entries.push({ symbol, depth, fullName });
    for (const child of symbol.children.toReversed())
      pending.push({ symbol: child, depth: depth + 1, scope: fullName });
  }
  return entries;
}

export const rowOf = ({ symbol, depth }: Omit<Entry, "fullName">, label = symbol.signature): string =>
  `${"  ".repeat(depth)}${lineSpan(symbol.startLine, symbol.endLine)} ${label}`;

/** That of the file that the call reads. */
export async function outlineOf(encoding: string | undefined, context: RunContext): Promise<Outline> {
  const [{ path }, { session, signal, timeLeftMs }] = [context.reads[0]!, context];
  try {
    return await outline(path, { encoding, signal, timeoutMs: timeLeftMs() });
  } catch (error) {
    const code = codeOf(error) ?? "";
    const why = {
      ERR_UNSUPPORTED: "is not in a language that has outlines",
      ERR_BINARY_FILE: "is not text",
      ERR_LIMIT: "is too large or too deeply nested to parse",
      ETIMEDOUT: "takes too long to parse",
    }[code];
    if (!why) throw error;
    const advice = `Read it without symbol and outline${hasDocumentName(path) ? "" : ", or find the line with grep"}`;
    throw new ToolError(`${session.workspace.show(path)} ${why}. ${advice}.`, code);
  }
}

export function listOutline(
  { symbols, mayBeIncomplete }: Outline,
  { offset, limit = Infinity }: { offset: number; limit: number | undefined },
  maxChars: number,
): string {
  const entries = entriesOf(symbols);
  const rows = entries.slice(offset, offset + Math.min(limit, maxChars)).map((entry) => rowOf(entry));
  const total = plural(entries.length, "symbol");
  return fitPage(maxChars, rows, (shown) => [
    mayBeIncomplete && INCOMPLETE,
    shown === 0 && (entries.length > 0 ? `The outline has only ${total}` : "No symbols. Read it without outline"),
    offset + shown < entries.length && `${total} in all. For more, pass offset=${offset + shown}`,
  ]);
}
