// Where a name that a structural rewrite has taken out is still used, as a pattern matches only one form of it.
import { resolve } from "node:path";
import type { RewriteResult } from "../../edit/rewrite.js";
import type { SymbolMatch } from "../../index.js";
import { headOf, someOf } from "../runtime/output.js";
import { countOf, droppedNames } from "../runtime/pattern-names.js";
import type { RunContext } from "../runtime/tool.js";
import { inSearchedLanguages, linesOf, lookUp, placeOf, type Remarks } from "../runtime/uses.js";
import type { Searched } from "./files.js";
import type { ReplaceInput } from "./input.js";

const MAX_NAMES = 3;
const MAX_DEFINITIONS = 3;

/** Lines of the old text, and how often they lose a name. */
interface Loss {
  first: number;
  last: number;
  count: number;
}

function lossesOf(name: string, patch: string): Loss[] {
  const losses: Loss[] = [];
  const lines = patch.slice(patch.search(/^@@ /m)).split("\n");
  for (let [at, line] = [0, 0]; at < lines.length;) {
    const take = (sign: string): number[] => {
      const counts = [];
      while (lines[at]?.startsWith(sign)) counts.push(countOf(name, lines[at++]!));
      return counts;
    };
    const [removed, , added] = [take("-"), take("\\"), take("+"), take("\\")];
    const sum = (counts: number[]): number => counts.reduce((total, count) => total + count, 0);
    if (removed.length === added.length) {
      for (const [index, count] of removed.entries())
        losses.push({ first: line + index, last: line + index, count: count - added[index]! });
    } else {
      losses.push({ first: line, last: line + removed.length - 1, count: sum(removed) - sum(added) });
    }
    line += removed.length;
    if (/^[-+]/.test(lines[at] ?? "")) continue;
    line = Number(/^@@ -(\d+)/.exec(lines[at++] ?? "")?.[1] ?? line + 1);
  }
  return losses.filter(({ count }) => count > 0);
}

/** A filter for the places that would stay after a dry run. Each loss of the name accounts for one place. */
function survivalOf(name: string, { files }: RewriteResult, cwd: string, root: string) {
  const losses = new Map(files.map(({ path, patch }) => [resolve(cwd, path), lossesOf(name, patch)]));
  return ({ path, startLine, endLine }: SymbolMatch): boolean => {
    const inFile = losses.get(resolve(root, path));
    const loss = inFile?.find(({ first, last, count }) => count > 0 && first <= endLine && last >= startLine);
    if (loss) loss.count--;
    return !loss;
  };
}

/** Call it after the rewrite, so that its lines are those of the files as they are. `cwd` is that of `result`. */
export async function leftovers(
  { pattern, replacement, dry_run: isDryRun }: ReplaceInput,
  { scope, skipped }: Searched,
  { result, cwd }: { result: RewriteResult; cwd: string },
  context: RunContext,
): Promise<Remarks> {
  const remarksOn = async (name: string): Promise<Remarks> => {
    const find = async (references: boolean) =>
      inSearchedLanguages(await lookUp({ ...scope, signal: context.signal, name, references }, context), skipped);
    const [uses, defined] = await Promise.all([find(true), find(false)]);
    const stays = isDryRun ? survivalOf(name, result, cwd, context.session.workspace.root) : () => true;
    const matches = uses.matches.filter(stays);
    // They take the losses that no use has accounted for.
    const definitions = defined.matches.filter(stays).map((match) => placeOf(match, context));
    const [shown, { text, named }] = [headOf(name, 60), linesOf({ ...uses, matches }, context)];
    const notes = [
      matches.length > 0 && `${shown} ${isDryRun ? "would still be" : "is still"} used ${text}`,
      definitions.length > 0 &&
        `The definition of ${shown} ${isDryRun ? "would not be" : "was not"} changed: ${someOf(definitions, MAX_DEFINITIONS)}`,
    ];
    return { notes, named };
  };
  const all = await Promise.all(droppedNames(pattern, replacement).slice(0, MAX_NAMES).map(remarksOn));
  return { notes: all.flatMap(({ notes }) => notes), named: all.flatMap(({ named }) => named) };
}
