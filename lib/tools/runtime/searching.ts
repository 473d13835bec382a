// What the tools that search share.
import { basename, dirname, isAbsolute, resolve } from "node:path";
import { glob, type Skipped } from "../../index.js";
import type { SearchMatch } from "../details.js";
import { codeOf, ignoring, ToolError } from "./failure.js";
import { expandBraces, globsBelow } from "./globs.js";
import { boolean, integer, list } from "./input.js";
import { blurred, plainly, spellOut } from "./lookalikes.js";
import { headOf, pageOf, plural, someOf } from "./output.js";
import type { Preview } from "./plan.js";
import type { Reply } from "./reply.js";
import type { Context, RunContext } from "./tool.js";
import { contains, type Workspace } from "./workspace.js";

export const offset = integer("Results to skip");
export const includeIgnored = boolean("Also ignored files", "no_ignore");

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

export const types = (description: string, ...aliases: string[]) =>
  list((text) => text.match(/[^\s,]+/g) ?? [], description, ...aliases);

export const planSearch = ({ path = "." }: { path?: string }): { reads: string[] } => ({ reads: [path] });

/** Another set, or the host, may have put a secret in the index, which answers for a file without opening it. */
function mayUseIndex(path: string, hasGlobs: boolean, { session: { sandbox, workspace } }: Context): boolean {
  if (workspace.isTemporary(path)) return false;
  return (contains(workspace.root, path) && !hasGlobs) || !sandbox?.hasSecretIn(...workspace.allowFolders);
}

/** The options that every search takes. Result paths are relative to the working folder. */
export function scanOptions(path: string, includeIgnored: boolean | undefined, context: Context, hasGlobs = true) {
  const { session, signal, timeLeftMs } = context;
  const relativeTo = session.workspace.root;
  const cache = mayUseIndex(path, hasGlobs, context);
  return { path, relativeTo, hidden: true, gitignore: !includeIgnored, cache, signal, timeoutMs: timeLeftMs() };
}

/** A glob can spell out `..`, an absolute path or a link, and the search then goes there. */
async function confineGlobs(workspace: Workspace, folder: string, patterns: string[]): Promise<void> {
  for (const pattern of expandBraces(patterns.filter((pattern) => !pattern.startsWith("!")))) {
    // A search cannot go through a link that leads nowhere.
    await workspace.confine(resolve(folder, pattern.replace(/\\(.)/g, "$1")), pattern).catch(ignoring("ENOENT"));
  }
}

/** Where a search with `patterns` can go. That may be less than its folder, or more. */
export async function previewGlobs(
  patterns: string[] = [],
  { session: { workspace }, reads }: RunContext,
): Promise<Preview> {
  const { path } = reads[0]!;
  const startOf = async (pattern: string): Promise<string> => {
    // Without a `/`, it matches at any depth.
    if (!/\/./.test(pattern) && !pattern.startsWith("..")) return path;
    const wildcard = pattern.search(/(?<!\\)[*?[]/);
    const fixed = wildcard < 0 ? pattern : pattern.slice(0, pattern.lastIndexOf("/", wildcard) + 1);
    const start = resolve(path, fixed.replace(/\\(.)/g, "$1"));
    return (await workspace.confine(start, pattern).catch(ignoring("ENOENT", "ENOTDIR"))) ?? path;
  };
  const starts = await Promise.all(expandBraces(patterns.filter((pattern) => !pattern.startsWith("!"))).map(startOf));
  // In another folder, a glob may also be read as starting above that.
  const isNarrowed = path === workspace.root && starts.length > 0 && !starts.includes(path);
  const places = isNarrowed ? starts.reverse() : [path, ...starts.filter((start) => !contains(path, start))];
  return { reads: places.map((place) => workspace.relative(place)) };
}

/** The names that lead to the searched folder, as they were typed and as they are. */
export function routesTo(typed: string | undefined, { session: { workspace }, reads }: RunContext): string[][] {
  const { path, isFolder } = reads[0]!;
  const routes = new Set([workspace.absolute(typed ?? "."), path].map((path) => workspace.relative(path)));
  return [...routes]
    .filter((route) => isFolder && route !== ".")
    .map((route) => (isAbsolute(route) ? [basename(route)] : route.split("/")));
}

/** A shell's `!(a|b)`. */
const NEGATED_GROUP = /(?<![\\[])!\(([^()]+)\)/;

function negationError(glob: string, group: string, choices: string): ToolError {
  const withGroup = (text: string): string => glob.replace(group, () => text);
  const others = choices.split("|").map((choice) => `!${withGroup(choice)}`);
  return new ToolError(
    `!(…) is not supported. A glob that starts with ! leaves files out: write ${[withGroup("*"), ...others].join()}`,
  );
}

/** The globs to search with, confined. A glob starts at `path`, unless it repeats that and selects nothing there. */
export async function globsFor(
  patterns: string[],
  input: { path?: string; include_ignored?: boolean },
  context: RunContext,
): Promise<string[]> {
  const [{ workspace }, { path }] = [context.session, context.reads[0]!];
  const routes = routesTo(input.path, context);
  await confineGlobs(workspace, path, patterns);
  const selectsAny = async (pattern: string): Promise<boolean> => {
    await confineGlobs(workspace, path, [pattern]);
    const scan = scanOptions(path, input.include_ignored, context);
    return (await orPartial(glob({ ...scan, pattern, includeNodeModules: true, maxResults: 1 }))).matches.length > 0;
  };
  const globs = [];
  for (const typed of patterns) {
    const [sign, pattern] = typed.startsWith("!") ? ["!", typed.slice(1)] : ["", typed];
    const [group, choices = ""] = NEGATED_GROUP.exec(typed) ?? [];
    // `!(shop)/**` leaves out a folder with parentheses in its name, if there is one.
    if (group && (!typed.startsWith(group) || choices.includes("|") || !(await selectsAny(pattern)))) {
      throw negationError(typed, group, choices);
    }
    // Nobody means to exclude all that they search.
    const readings = globsBelow(pattern, routes).filter((reading) => !sign || !/^\.\/\*\*(\/\*)?$/.test(reading));
    // After `**`, the other readings only add the top folder to what it selects.
    const isMeant = readings.length > 0 && (pattern.startsWith("**/") || !(await selectsAny(pattern)));
    globs.push(typed, ...(isMeant ? readings.map((reading) => sign + reading) : []));
  }
  await confineGlobs(
    workspace,
    path,
    globs.filter((glob) => !patterns.includes(glob)),
  );
  return globs;
}

/** Paths that `globs` miss only by a lookalike character, spelled out. */
async function nearMisses(globs: string[], context: RunContext): Promise<string[]> {
  const inside = globs.filter((glob) => !/^!|\.\.|\[/.test(glob) && !isAbsolute(glob));
  const pattern = inside.map((glob) => blurred(glob, "?")).filter((glob) => !globs.includes(glob));
  if (pattern.length === 0) return [];
  const { workspace } = context.session;
  const { path } = context.reads[0]!;
  await confineGlobs(workspace, path, pattern);
  const { matches } = await glob({ ...scanOptions(path, false, context), pattern, maxResults: 100, timeoutMs: 1000 });
  const typed = inside.join();
  const odd = matches.filter(({ path }) => plainly(path) !== path.normalize() || plainly(typed) !== typed.normalize());
  return odd.slice(0, 3).map(({ path }) => spellOut(path, typed));
}

/** So that "nothing was searched" is not taken for "the text is not there". */
export async function noFileNote(
  { glob: globs = [], type: types = [] }: { glob?: string[]; type?: string[] },
  context: RunContext,
): Promise<string | false> {
  const filters = Object.entries({ glob: globs, type: types }).filter(([, items]) => items.length > 0);
  if (filters.length === 0) return false;
  const named = filters.map(([name, items]) => `${name} ${headOf(items.join(), 60)}`).join(" with ");
  const where = context.session.workspace.show(context.reads[0]!.path);
  const similar = await nearMisses(globs, context).catch(() => []);
  const isAnchored = globs.some((glob) => /^(?!\*\*|!|\/).*\/./.test(glob));
  const advice =
    similar.length > 0
      ? `Similar paths: ${similar.join(", ")}`
      : isAnchored && "Begin a glob with **/ to match at any depth";
  return [`The ${named} selects no file${where === "." ? "" : ` in ${where}`}`, advice].filter(Boolean).join(". ");
}

export const LEADS_OUT = "The glob leads out of path. Give the place where it leads as path.";

/** Checks where a search really went. With `entriesOnly`, a link that it only named may lead anywhere. */
export async function confineResults(
  matches: { path: string }[],
  entriesOnly: boolean,
  { session, approval }: RunContext,
): Promise<void> {
  const { workspace } = session;
  const paths = matches.map(({ path }) => resolve(workspace.root, path));
  const unique = new Set(entriesOnly ? paths.map((path) => (path === workspace.root ? path : dirname(path))) : paths);
  const places = await Promise.all(Array.from(unique, (path) => workspace.confine(path, "The glob")));
  // An entry that was approved itself has its folder among the places.
  const isApproved = (place: string): boolean =>
    !approval || approval.reads.some((read) => contains(read, place) || (entriesOnly && dirname(read) === place));
  if (!places.every(isApproved)) throw new ToolError(LEADS_OUT);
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

export interface SearchSummary {
  skipped: Skipped & { otherLanguages?: string[]; inMacros?: { path: string; line: number }[] };
  limitReached: boolean;
  timedOut?: true;
}

/** The search came to no file at all. */
export function hasNoFile({ filesSearched, skipped, timedOut }: SearchSummary & { filesSearched: number }): boolean {
  const { binary, tooLarge, errors, otherLanguages = [] } = skipped;
  return filesSearched + binary + tooLarge + errors.length + otherLanguages.length === 0 && !timedOut;
}

/** What was left out, so that "not found" is not taken for "not there". */
export function skippedNote(
  { ignored, binary, special, tooLarge, errors, otherLanguages = [], inMacros = [] }: SearchSummary["skipped"],
  workspace: Workspace,
  advice = { ignored: "include_ignored=true searches them", otherLanguages: "a plain grep searches them" },
): string | false {
  const isSecret = ({ path }: { path: string }): boolean => workspace.isSecret(resolve(workspace.root, path));
  const secrets = errors.filter(isSecret).map(({ path }) => workspace.show(path));
  const failed = errors
    .filter((error) => !isSecret(error))
    .map(({ path, code }) => `${workspace.show(path)} (${code})`);
  const unparsed = otherLanguages.map((path) => workspace.show(path));
  const macros = [...new Set(inMacros.map(({ path, line }) => `${workspace.show(path)}:${line}`))];
  const parts = [
    ignored > 0 && `${ignored} ignored (${advice.ignored})`,
    binary > 0 && plural(binary, "binary file"),
    special > 0 && `${plural(special, "link or special file", "links or special files")} (give a link as path)`,
    tooLarge > 0 && `${tooLarge} too large`,
    secrets.length > 0 && `secret: ${someOf(secrets, 3)} (hidden by the sandbox)`,
    failed.length > 0 && `failed: ${someOf(failed, 3)}`,
    unparsed.length > 0 && `in other languages, with the same words: ${someOf(unparsed, 3)} (${advice.otherLanguages})`,
    macros.length > 0 && `in macros, with the same words: ${someOf(macros, 3)} (${advice.otherLanguages})`,
  ].filter(Boolean);
  return parts.length > 0 && `Skipped: ${parts.join(", ")}`;
}

function pageNote(offset: number, shown: number, hasMore: boolean): string | false {
  if (shown === 0) return offset > 0 ? `No matches after the first ${offset}` : "No matches";
  return hasMore && `Results ${offset + 1}-${offset + shown}. For more, pass offset=${offset + shown}`;
}

/** The path above the first result in each file, as with ripgrep's `--heading`. */
export function headingAt(index: number, matches: { path: string }[], workspace: Workspace): string[] {
  const { path } = matches[index]!;
  // The empty line tells a path such as `2024-notes.md` from a line of context.
  return matches[index - 1]?.path === path ? [] : [`${index > 0 ? "\n" : ""}${workspace.show(path)}`];
}

/** One page of results. `notesFor` gets the number of those that fit. */
export function searchReply(
  items: { text: string; match: SearchMatch }[],
  result: SearchSummary,
  offset: number,
  { session, maxChars }: Context,
  notesFor: (shown: number) => (string | false | undefined)[] = () => [],
): Reply {
  const hasMore = (shown: number): boolean => shown < items.length || result.limitReached;
  const { text, shown } = pageOf(
    maxChars,
    items.map(({ text }) => text),
    (shown) => [
      ...notesFor(shown),
      skippedNote(result.skipped, session.workspace),
      result.timedOut && "The search ran out of time, and is incomplete. Narrow it with path",
      pageNote(offset, shown, hasMore(shown)),
    ],
  );
  const matches = items.slice(0, shown).map(({ match }) => match);
  return { text, details: { matches, hasMore: hasMore(shown) || result.timedOut === true } };
}
