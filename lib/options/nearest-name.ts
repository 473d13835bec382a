/** What other libraries call an option, in lower case, and our names for it. */
const SYNONYMS = new Map<string, string[]>([
  ["all", ["replaceAll"]],
  ["caseinsensitive", ["ignoreCase"]],
  ["casesensitive", ["ignoreCase"]],
  ["nocase", ["ignoreCase"]],
  ["cmd", ["command"]],
  ["columns", ["cols", "maxColumns"]],
  ["concurrency", ["size"]],
  ["cwd", ["path"]],
  ["deep", ["maxDepth"]],
  ["dir", ["cwd", "path"]],
  ["directory", ["cwd", "path"]],
  ["dot", ["hidden"]],
  ["ignore", ["exclude"]],
  ["include", ["glob", "pattern"]],
  ["input", ["stdin"]],
  ["limit", ["maxCount", "maxResults"]],
  ["literal", ["fixedStrings"]],
  ["maxbuffer", ["maxOutputBytes"]],
  ["maxcount", ["maxResults", "limit"]],
  ["maxresults", ["maxCount"]],
  ["maxworkers", ["size"]],
  ["newstring", ["newText"]],
  ["oldstring", ["oldText"]],
  ["pattern", ["query"]],
  ["preview", ["dryRun"]],
  ["query", ["pattern"]],
  ["regex", ["pattern"]],
  ["retries", ["retryCount"]],
  ["root", ["path", "cwd"]],
  ["tools", ["only"]],
  ["workingdir", ["cwd"]],
  ["workingdirectory", ["cwd"]],
]);

export const normalize = (name: string): string => name.toLowerCase().replace(/[-_ ]/g, "");

/** How many letters must be added, dropped, changed or swapped. */
function editDistance(from: string, to: string): number {
  const rows = [Array.from({ length: to.length + 1 }, (_, column) => column)];
  for (let i = 1; i <= from.length; i++) {
    const [above, row] = [rows[i - 1]!, [i]];
    for (let j = 1; j <= to.length; j++) {
      const swap = from[i - 1] === to[j - 2] && from[i - 2] === to[j - 1] ? rows[i - 2]![j - 2]! + 1 : Infinity;
      row[j] = Math.min(above[j]! + 1, row[j - 1]! + 1, above[j - 1]! + Number(from[i - 1] !== to[j - 1]), swap);
    }
    rows.push(row);
  }
  return rows[from.length]![to.length]!;
}

const isTypo = (typed: string, distance: number): boolean => distance <= Math.max(1, typed.length / 4);

/** Whether `name` is `meant` but for its case, its separators or a few letters. */
export function isMisspelling(name: string, meant: string): boolean {
  const typed = normalize(name.slice(0, 100));
  return isTypo(typed, editDistance(typed, normalize(meant)));
}

/** The one of `known` that `name` was probably meant to be. */
export function nearestName(name: string, known: readonly string[]): string | undefined {
  const typed = normalize(name.slice(0, 100));
  const ranked = known
    .map((candidate) => ({ candidate, distance: editDistance(typed, normalize(candidate)) }))
    .sort((a, b) => a.distance - b.distance);
  const overlaps = (other: string): boolean => typed.length > 2 && (other.includes(typed) || typed.includes(other));
  return (
    ranked.find(({ distance }) => distance === 0)?.candidate ??
    SYNONYMS.get(typed)?.find((synonym) => known.includes(synonym)) ??
    ranked.find(({ distance }) => isTypo(typed, distance))?.candidate ??
    ranked.find(({ candidate }) => overlaps(normalize(candidate)))?.candidate
  );
}
