// Taking a model's globs apart.
import { sep } from "node:path";
import { hasMatch } from "../../index.js";
import { ToolError } from "./failure.js";

const MAX_EXPANSIONS = 1000;

/** With `choicesOnly`, braces without a comma stay, such as `{1..3}`. */
export function expandBraces(patterns: string[], choicesOnly = false): string[] {
  const [pending, done] = [[...patterns], []] as [string[], string[]];
  for (let steps = 0, pattern; (pattern = pending.pop()) !== undefined; steps++) {
    if (steps > MAX_EXPANSIONS) throw new ToolError("The globs have too many alternatives. Use fewer at a time.");
    const group = (choicesOnly ? /(?<!\\)\{([^{},]*,[^{}]*)\}/ : /\{([^{}]*)\}/).exec(pattern);
    if (!group) done.push(pattern);
    const [before, after] = group ? [pattern.slice(0, group.index), pattern.slice(group.index + group[0].length)] : [];
    for (const option of group?.[1]?.split(",") ?? []) pending.push(before + option + after);
  }
  return done;
}

const spells = (part: string, name: string): boolean => part === name || part.replace(/\\(.)/g, "$1") === name;

/** Not by `RegExp`, whose backtracking could stall the host. */
function matchesName(part: string, name: string): boolean {
  if (!/[*?]/.test(part)) return spells(part, name);
  const pattern = part.replace(/[$()+.[\\\]^{|}]/g, "\\$&").replace(/[*?]/g, (sign) => (sign === "*" ? ".*" : "."));
  return hasMatch(name, `^${pattern}$`);
}

/** Each way in which the glob of `parts` can go on after the folders `names`. */
function restsAfter(parts: string[], names: string[]): string[] {
  let places = new Set([0]);
  for (const name of names) {
    const next = new Set<number>();
    for (const place of places) {
      const part = parts[place];
      if (part === "**") {
        next.add(place);
        places.add(place + 1);
      } else if (part !== undefined && matchesName(part, name)) {
        next.add(place + 1);
      }
    }
    places = next;
  }
  // A glob that ends at the folder stands for what is in it, if it spells its name.
  if (!spells(parts.findLast(Boolean)!, names.at(-1)!)) places.delete(parts.length);
  return Array.from(places, (place) => `./${parts.slice(place).join("/") || "**"}`);
}

/** What a glob that starts above the searched folder selects in it: `u/*.ts` for `src/u/*.ts` in `src`. */
export function globsBelow(glob: string, routes: string[][]): string[] {
  if (routes.length === 0) return [];
  const readings = expandBraces([glob.replaceAll(sep, "/")], true).flatMap((choice) => {
    const parts = choice.replace(/^(\.\/)+/, "").split("/");
    if (parts[0] === "" || parts.includes("..")) return [];
    // From the working folder first, and then from each folder on the way.
    for (const names of routes.flatMap((route) => route.map((_, start) => route.slice(start)))) {
      const isRepeated = names.some((name) => parts.some((part) => spells(part, name)));
      const rests = isRepeated ? restsAfter(parts, names) : [];
      if (rests.length > 0) return rests;
    }
    return [];
  });
  return [...new Set(readings)];
}
