// `grep`'s matches as text.
import type { ContextLine } from "../../index.js";
import { plural } from "../runtime/output.js";
import { headingAt } from "../runtime/searching.js";
import type { Workspace } from "../runtime/workspace.js";
import type { Hit } from "./query.js";

const format = (mark: string) => (row: ContextLine) =>
  `${row.lineNumber}${mark}${row.line}${row.truncated ? " […]" : ""}`;

/** Each match with the context that its neighbours do not show, under its file's path. */
export function formatHits(hits: Hit[], workspace: Workspace): { text: string; isCut: boolean }[] {
  const matches = hits.map(({ match }) => match);
  let shownUpTo = 0;
  return hits.map(({ match, lines }, index) => {
    const { lineNumber = 0, matchCount } = match;
    const path = workspace.show(match.path);
    if (!lines) return { text: matchCount === undefined ? path : `${path}:${matchCount}`, isCut: false };
    const [heading, next, { rows, last }] = [headingAt(index, matches, workspace), matches[index + 1], lines];
    if (heading.length > 0) shownUpTo = 0;
    const nextLine = next?.path === match.path ? next.lineNumber! : Infinity;
    const before = lines.before.filter((row) => row.lineNumber > shownUpTo);
    const after = lines.after.filter((row) => row.lineNumber > shownUpTo && row.lineNumber < nextLine);
    shownUpTo = Math.max(shownUpTo, after.at(-1)?.lineNumber ?? last);
    const firstMissing = lineNumber + rows.length;
    const missing =
      rows.length === 0
        ? `[Another match in line ${lineNumber}]`
        : `[${plural(last + 1 - firstMissing, "more line")} of this match: read ${path}:${firstMissing}-${last}]`;
    const own = [...rows.map(format(":")), ...(firstMissing <= last ? [missing] : [])];
    return {
      text: [...heading, ...before.map(format("-")), ...own, ...after.map(format("-"))].join("\n"),
      isCut: [...before, ...rows, ...after].some(({ truncated }) => truncated),
    };
  });
}
