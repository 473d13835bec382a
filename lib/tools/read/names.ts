// From a name as a model types it to the symbols of a file.
import type { Outline, OutlineSymbol } from "../../index.js";
import { nearestName } from "../../options/nearest-name.js";
import { ToolError } from "../runtime/failure.js";
import { headOf, someOf } from "../runtime/output.js";
import type { RunContext } from "../runtime/tool.js";
import { entriesOf, INCOMPLETE, type Entry } from "./outline.js";

const MAX_SUGGESTIONS = 5;
/** Each costs an edit distance. */
const MAX_COMPARED = 2000;

/** `A::b`, `A#b` and `A.b()` are all `.A.b`. */
const dotted = (name: string): string => `.${name.replace(/\(\)$/, "")}`.replace(/(?:\.|::|#|->)+/g, ".");

const asHeading = (name: string): string => name.replace(/^#+ |[`*]/g, "").toLowerCase();

function similarNames(name: string, entries: Entry[]): string[] {
  const last = dotted(name).split(".").at(-1)!;
  const names = new Set(entries.map(({ symbol }) => symbol.name.slice(0, 100)).slice(0, MAX_COMPARED));
  const nearest: string[] = [];
  for (let next; nearest.length < MAX_SUGGESTIONS && (next = nearestName(last, [...names])); names.delete(next))
    nearest.push(next);
  return nearest.flatMap((near) => entries.filter(({ symbol }) => symbol.name.slice(0, 100) === near).map(labelOf));
}

const labelOf = ({ symbol, fullName }: Entry): string =>
  headOf(symbol.kind === "heading" ? symbol.name : fullName, 100);

function unknownName(name: string, found: Outline, entries: Entry[], { session, reads }: RunContext): ToolError {
  const similar = [...new Set(similarNames(name, entries))];
  const outermost = [...new Set(entries.filter(({ depth }) => depth === 0).map(labelOf))];
  const sentences = [
    `${session.workspace.show(reads[0]!.path)} does not define ${headOf(name, 100)}`,
    similar.length > 0
      ? `Similar names: ${someOf(similar, MAX_SUGGESTIONS)}`
      : outermost.length > 0 && `It has ${someOf(outermost)}`,
    found.mayBeIncomplete && INCOMPLETE,
    "outline=true lists what it defines, and symbols searches other files",
  ];
  return new ToolError(`${sentences.filter(Boolean).join(". ")}.`, "ERR_NO_MATCH");
}

/** In the order of the file, and at least one. None is inside another, as a constructor is in its class. */
export function symbolsNamed(typed: string, found: Outline, context: RunContext): OutlineSymbol[] {
  const [name, entries] = [typed.trim(), entriesOf(found.symbols)];
  const readings: ((entry: Entry) => boolean)[] = [
    ({ symbol }) => symbol.name === name,
    ({ fullName }) => dotted(fullName).endsWith(dotted(name)),
    ({ symbol }) => symbol.kind === "heading" && asHeading(symbol.name) === asHeading(name),
  ];
  const isMeant = readings.find((reading) => entries.some(reading));
  if (!isMeant) throw unknownName(name, found, entries, context);
  const named = entries.filter(isMeant).map(({ symbol }) => symbol);
  const definitions = named.filter(({ isDeclaration }) => !isDeclaration);
  let lastLine = 0;
  return (definitions.length > 0 ? definitions : named).filter(({ endLine }) => {
    const isInside = endLine <= lastLine;
    lastLine = Math.max(lastLine, endLine);
    return !isInside;
  });
}
