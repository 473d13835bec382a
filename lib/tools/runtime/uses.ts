// Where a name stands, as a remark on another search. It never fails the call, and holds it up only for a moment.
import { resolve } from "node:path";
import { findSymbol, type FindSymbolOptions, type SymbolMatch } from "../../index.js";
import { headOf, plural, someOf, type Note } from "./output.js";
import { namesIn } from "./pattern-names.js";
import { orPartial, type SearchSummary } from "./searching.js";
import type { RunContext } from "./tool.js";
import { contains } from "./workspace.js";

const MAX_SEARCH_MS = 1500;
const MAX_MATCHES = 2000;
const MAX_NAMED = 5;

export type UsesScope = Omit<FindSymbolOptions, "name">;

export interface Uses {
  matches: SymbolMatch[];
  /** There may be more. */
  isPartial: boolean;
}

/** Notes, and the matches whose places they name. */
export interface Remarks {
  notes: Note[];
  named: SymbolMatch[];
}

export const NO_REMARKS: Remarks = { notes: [], named: [] };

/** A glob can go through a link, and so out of what the call has said that it reads. */
async function showable(matches: SymbolMatch[], { session, reads, approval }: RunContext): Promise<SymbolMatch[]> {
  const paths = [...new Set(matches.map(({ path }) => path))];
  const { workspace } = session;
  const mayShow = async (path: string): Promise<boolean> => {
    const real = await workspace.confine(resolve(workspace.root, path));
    return contains(reads[0]!.path, real) && (approval?.reads.some((read) => contains(read, real)) ?? true);
  };
  const answers = await Promise.all(paths.map((path) => mayShow(path).catch(() => false)));
  const allowed = new Set(paths.filter((_, index) => answers[index]));
  return matches.filter(({ path }) => allowed.has(path));
}

/** What `findSymbol` finds in a moment. */
export async function lookUp(options: FindSymbolOptions, context: RunContext): Promise<Uses> {
  try {
    const timeoutMs = Math.min(MAX_SEARCH_MS, context.timeLeftMs());
    const result = await orPartial(findSymbol({ maxCount: MAX_MATCHES, ...options, timeoutMs }));
    const matches = options.glob ? await showable(result.matches, context) : result.matches;
    return { matches, isPartial: result.limitReached || result.timedOut === true };
  } catch {
    return { matches: [], isPartial: true };
  }
}

export const placeOf = ({ path, startLine }: SymbolMatch, { session }: RunContext): string =>
  `${session.workspace.show(path)}:${startLine}`;

/** Without those in the files where the pattern is no code, which the note on what was skipped names. */
export const inSearchedLanguages = (uses: Uses, { otherLanguages = [] }: SearchSummary["skipped"]): Uses => ({
  ...uses,
  matches: uses.matches.filter(({ path }) => !otherLanguages.includes(path)),
});

/** Such as `on 7 lines: a.js:1, b.js:4 and 5 more`. */
export function linesOf({ matches, isPartial }: Uses, context: RunContext): { text: string; named: SymbolMatch[] } {
  const lines = new Map(matches.map((match) => [placeOf(match, context), match]));
  return {
    text: `on ${isPartial ? "at least " : ""}${plural(lines.size, "line")}: ${someOf([...lines.keys()], MAX_NAMED)}`,
    named: [...lines.values()].slice(0, MAX_NAMED),
  };
}

/** For a pattern of code that has no match, though its most specific name is in use. */
export async function otherForms(
  pattern: string,
  scope: UsesScope,
  skipped: SearchSummary["skipped"],
  context: RunContext,
): Promise<Remarks> {
  const name = namesIn(pattern)[0]?.name;
  if (name === undefined) return NO_REMARKS;
  const uses = inSearchedLanguages(await lookUp({ ...scope, name, references: true }, context), skipped);
  if (uses.matches.length === 0) return NO_REMARKS;
  const { text, named } = linesOf(uses, context);
  return { notes: [`${headOf(name, 60)} is used in another form than the pattern's, ${text}`], named };
}

/** `skipped`, without the macros at places that `remarks` name already. */
export function apartFrom<Skipped extends SearchSummary["skipped"]>({ named }: Remarks, skipped: Skipped): Skipped {
  const inMacros = skipped.inMacros?.filter(
    ({ path, line }) => !named.some((use) => use.path === path && use.startLine === line),
  );
  return { ...skipped, inMacros };
}
