// The lines that a model asks for in other ways than by offset and limit.
import { ToolError } from "./failure.js";
import { integer, unlisted, type Field, type InputOf } from "./input.js";

/** Counted from 1, with both ends. Zero leaves an end open. */
export interface LineRange {
  first: number;
  last: number;
}

const LINE = String.raw`L?(\d{1,10})(?:[:C]\d+)?`;
const TO = String.raw` ?(?:[-–,]|\.{2,3}) ?`;
/** As grep, compilers and links to code have them: `:12`, `:12:7`, `:1-20`, `:12-`, `#L1-L20` and `(12,7)`. */
const SUFFIX = RegExp(String.raw`(?<=.)(?:(?::|#(?=L))${LINE}(?:${TO}(?:${LINE})?)?|\((\d{1,10}),\d+\)):?$`);

export function splitRange(given: string): { path: string; range: LineRange } | undefined {
  const found = SUFFIX.exec(given);
  if (!found) return undefined;
  const range = { first: Number(found[1] ?? found[3]), last: Number(found[2] ?? 0) };
  return { path: given.slice(0, found.index), range };
}

const firstLine = integer("", "line", "start", "from", "from_line", "first_line", "line_start", "line_number");
const lastLine = integer("", "end", "to", "to_line", "last_line", "line_end");

const pair: Field<LineRange> = {
  jsonSchema: {},
  takes: "the first and the last line, such as [1, 20]",
  parse(value) {
    const text = Array.isArray(value) ? value.join() : typeof value === "string" ? value : "";
    const [, first, last] =
      /^\[?(\d{1,10})(?:[-–,:]|\.{2,3})(?:(\d{1,10})|-1)?]?$/.exec(text.replace(/[\sL]/g, "")) ?? [];
    return first === undefined ? undefined : { first: Number(first), last: Number(last ?? 0) };
  },
  aliases: ["range", "line_range", "lines", "read_range"],
};

export const rangeInput = {
  start_line: unlisted(firstLine),
  // -1 is the end of the file.
  end_line: unlisted({
    ...lastLine,
    parse: (value, key) => (value === -1 || value === "-1" ? 0 : lastLine.parse(value, key)),
  }),
  view_range: unlisted(pair),
};

function agreed(end: "first" | "last", lines: (number | undefined)[]): number | undefined {
  const [line, other] = new Set(lines.filter(Boolean));
  if (other) throw new ToolError(`The ${end} line is given both as ${line} and as ${other}. Give one range.`);
  return line;
}

/** The lines that all the input agrees on. An offset inside the range asks for its next page. */
export function offsetAndLimit(
  { start_line, end_line, view_range, offset, limit }: InputOf<typeof rangeInput> & { offset?: number; limit?: number },
  inPath: LineRange | undefined,
): { offset: number; limit: number | undefined; end_line: number | undefined } {
  const first = agreed("first", [inPath?.first, start_line, view_range?.first]) ?? 1;
  const last = agreed("last", [inPath?.last, end_line, view_range?.last]);
  if (last && last < first) {
    throw new ToolError(
      `The range ends at line ${last}, before it starts at line ${first}. Give the first line, then the last.`,
    );
  }
  offset ??= first - 1;
  if (offset < first - 1 || (last && offset >= last)) {
    throw new ToolError(
      `offset=${offset} starts at line ${offset + 1}, outside the range ${first}-${last ?? "end"}. Give the range or offset, but not both.`,
    );
  }
  return { offset, limit: last ? Math.min(limit ?? Infinity, last - offset) : limit, end_line: last };
}
