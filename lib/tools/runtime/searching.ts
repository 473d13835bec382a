// What grep, glob and find share.
import { dirname, resolve } from "node:path";
import type { Skipped } from "../../index.js";
import { codeOf, ToolError } from "./failure.js";
import { boolean, integer, list } from "./input.js";
import { plural, someOf } from "./output.js";
import type { Context } from "./tool.js";
import type { Workspace } from "./workspace.js";

const MAX_EXPANSIONS = 1000;

export const offset = integer("How many results to skip, to get the next page");
export const includeIgnored = boolean("Also search what .gitignore excludes, and node_modules", "no_ignore");

/** At the commas outside braces and classes, and at a space between two globs, as in `*.ts *.tsx`. */
function splitGlobs(text: string): string[] {
  const globs = [""];
  let depth = 0;
  for (const [token] of text.matchAll(/\\.|./gs)) {
    if (token === "{" || token === "[") depth++;
    if (token === "}" || token === "]") depth = Math.max(0, depth - 1);
    if (token === "," && depth === 0) globs.push("");
    else globs[globs.length - 1] += token;
  }
  return globs.flatMap((glob) => glob.trim().split(/(?<=\.\w{1,10}) +(?=[!*])/)).filter(Boolean);
}

export const globs = (description: string, ...aliases: string[]) => list(splitGlobs, description, ...aliases);

export const planSearch = ({ path = "." }: { path?: string }): { reads: string[] } => ({ reads: [path] });

/** The options that every search takes. Result paths are relative to the working folder. */
export function scanOptions(path: string, includeIgnored: boolean | undefined, context: Context) {
  const { session, signal, timeLeftMs } = context;
  const relativeTo = session.workspace.root;
  return { path, relativeTo, hidden: true, gitignore: !includeIgnored, cache: true, signal, timeoutMs: timeLeftMs() };
}

function expandBraces(patterns: string[]): string[] {
  const [pending, done] = [[...patterns], []] as [string[], string[]];
  for (let steps = 0, pattern; (pattern = pending.pop()) !== undefined; steps++) {
    if (steps > MAX_EXPANSIONS) throw new ToolError("The globs have too many alternatives. Use fewer at a time.");
    const group = /\{([^{}]*)\}/.exec(pattern);
    if (!group) done.push(pattern);
    const [before, after] = group ? [pattern.slice(0, group.index), pattern.slice(group.index + group[0].length)] : [];
    for (const option of group?.[1]?.split(",") ?? []) pending.push(before + option + after);
  }
  return done;
}

/** A glob can spell out `..`, an absolute path or a link, and the search then goes there. */
export async function confineGlobs(workspace: Workspace, folder: string, patterns: string[]): Promise<void> {
  for (const pattern of expandBraces(patterns.filter((pattern) => !pattern.startsWith("!")))) {
    await workspace.confine(resolve(folder, pattern.replace(/\\(.)/g, "$1")), pattern);
  }
}

/** Checks where a search really went. With `entriesOnly`, a link that it only named may lead anywhere. */
export async function confineResults(workspace: Workspace, matches: { path: string }[], entriesOnly: boolean) {
  const paths = matches.map(({ path }) => resolve(workspace.root, path));
  const unique = new Set(entriesOnly ? paths.map((path) => (path === workspace.root ? path : dirname(path))) : paths);
  await Promise.all(Array.from(unique, (path) => workspace.confine(path, "The glob")));
}

/** A search that ran out of time gives what it has found. */
export async function orPartial<T extends object>(search: Promise<T>): Promise<T & { timedOut?: true }> {
  try {
    return await search;
  } catch (error) {
    const { partial } = error as { partial?: T };
    if (codeOf(error) === "ETIMEDOUT" && partial) return { ...partial, timedOut: true };
    throw error;
  }
}

interface Outcome {
  skipped: Skipped;
  timedOut?: true;
}

/** What was left out, so that "not found" is not taken for "not there". */
export function skippedNotes({ skipped, timedOut }: Outcome, workspace: Workspace): (string | false | undefined)[] {
  const { ignored, binary, special, tooLarge, errors } = skipped;
  const parts = [
    ignored > 0 && `${ignored} ignored (include_ignored=true searches them)`,
    binary > 0 && plural(binary, "binary file"),
    special > 0 && `${plural(special, "link or special file", "links or special files")} (give a link as path)`,
    tooLarge > 0 && `${tooLarge} too large`,
    errors.length > 0 &&
      `failed: ${someOf(
        errors.map(({ path, code }) => `${workspace.show(path)} (${code})`),
        3,
      )}`,
  ].filter(Boolean);
  return [
    parts.length > 0 && `Skipped: ${parts.join(", ")}`,
    timedOut && "The search ran out of time, and is incomplete. Narrow it with path",
  ];
}

export function pageNote(offset: number, shown: number, hasMore: boolean): string | false {
  if (shown === 0) return offset > 0 ? `No matches after the first ${offset}` : "No matches";
  return hasMore && `Results ${offset + 1}-${offset + shown}. For more, pass offset=${offset + shown}`;
}
