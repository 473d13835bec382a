// A change to a file, as short as a model can still check it.
import { headOf, plural } from "./output.js";

const MAX_COLUMNS = 300;
/** Characters on each side of what has changed in a longer line. */
const MARGIN = 60;
const MAX_REMOVED_LINES = 40;
/** No result holds more, so the rest of a huge change is not worth a stall. */
const MAX_LINES = 20_000;

/** How many units `one` and `other` share, as `part` takes them from their start or their end. */
function shared(one: string, other: string, part: (text: string, from: number, to: number) => string): number {
  const most = Math.min(one.length, other.length);
  let length = 0;
  for (const step of [1 << 16, 1 << 8, 1])
    while (length + step <= most && part(one, length, length + step) === part(other, length, length + step))
      length += step;
  return length;
}

/** The part of `text` that differs from the start of `first` and the end of `last`. */
function changedPart(text: string, first = "", last = ""): string {
  if (text.length <= MAX_COLUMNS) return text;
  const before = shared(text, first, (line, from, to) => line.slice(from, to));
  const after = shared(text, last, (line, from, to) => line.slice(line.length - to, line.length - from));
  const [start, end] = [Math.max(0, before - MARGIN), Math.max(before, text.length - after) + MARGIN];
  const part = text.slice(start, end).replace(/^[\udc00-\udfff]/, "");
  const shown = headOf(part, Math.min(part.length, MAX_COLUMNS));
  return `${start > 0 ? "…" : ""}${shown}${end < text.length || part.length > MAX_COLUMNS ? "…" : ""}`;
}

/** `lines` have their sign, and are compared with the `others` that take their place. */
function side(lines: string[], others: string[]): string[] {
  const other = (index: number): string | undefined =>
    others[Math.max(0, Math.min(index, others.length - 1))]?.slice(1);
  const fromEnd = others.length - lines.length;
  return lines.map((line, index) => line[0] + changedPart(line.slice(1), other(index), other(index + fromEnd)));
}

function shortened(lines: string[]): string[] {
  const shown: string[][] = [];
  for (let at = 0; at < lines.length;) {
    const take = (sign: string): string[] => {
      const start = at;
      while (lines[at]?.startsWith(sign)) at++;
      return lines.slice(start, at);
    };
    const [removed, oldMark, added, newMark] = [take("-"), take("\\"), take("+"), take("\\")];
    const more = removed.length - MAX_REMOVED_LINES;
    shown.push(side(removed, added).slice(0, MAX_REMOVED_LINES));
    if (more > 0) shown.push([`[${plural(more, "more removed line")}]`]);
    shown.push(oldMark, side(added, removed), newMark);
    if (/^[^-+]|^$/.test(lines[at] ?? "-")) shown.push([changedPart(lines[at++]!)]);
  }
  return shown.flat();
}

/** A patch's hunks, under a line that names the file as the other tools do. */
export function showChange(title: string, change: { patch: string; added: number; removed: number }): string {
  const start = change.patch.search(/^@@ /m);
  const lines = start < 0 ? [] : change.patch.slice(start, -1).split("\n", MAX_LINES + 1);
  const rest = lines.length > MAX_LINES ? [`[The diff goes on past ${MAX_LINES} lines]`] : [];
  return [`${title} (+${change.added} -${change.removed})`, ...shortened(lines.slice(0, MAX_LINES)), ...rest].join(
    "\n",
  );
}
