// The outline of what a page leaves out of a file.
import { outline } from "../../index.js";
import { fitPage } from "../runtime/output.js";
import type { RunContext } from "../runtime/tool.js";
import { entriesOf, rowOf, type Entry } from "./outline.js";

/** The model has not asked for it, so the read does not wait long. */
const MAX_WAIT_MS = 1000;
const MAX_BYTES = 4 * 2 ** 20;
/** For anything deeper, `outline` is the better way. */
const MAX_LEVELS = 4;

/** None if they cannot be had, or are not those of `version`. */
export async function symbolsIfQuick(
  version: string,
  encoding: string | undefined,
  { reads, signal, timeLeftMs }: RunContext,
): Promise<Entry[]> {
  const { path, size } = reads[0]!;
  if (size > MAX_BYTES) return [];
  const timeoutMs = Math.min(MAX_WAIT_MS, timeLeftMs());
  const found = await outline(path, { encoding, signal, timeoutMs }).catch(() => signal.throwIfAborted());
  return found?.version === version ? entriesOf(found.symbols) : [];
}

/** From the fullest to the shortest. The names of a class's methods tell more than the signature of the class alone. */
const FORMS = [
  ...[Infinity, MAX_LEVELS, 3, 2].map((levels) => ({ levels, hasSignatures: true })),
  { levels: 2, hasSignatures: false },
  { levels: 1, hasSignatures: true },
  { levels: 1, hasSignatures: false },
];

/** What goes on past `lastShown`, in at most `room` characters. It is empty if there is nothing, or nothing fits. */
export function outlineOfRest(entries: Entry[], lastShown: number, room: number): string {
  const rest = entries.filter(({ symbol }) => symbol.endLine > lastShown);
  if (rest.length === 0) return "";
  let [title, rows] = ["", [] as string[]];
  for (const { levels, hasSignatures } of FORMS) {
    const kept = rest.filter(({ depth }) => depth < levels);
    const lacks = [kept.length < rest.length && "deeper levels", !hasSignatures && "signatures"].filter(Boolean);
    title = `[Outline of the rest${lacks.length > 0 ? `, without ${lacks.join(" and ")}: outline=true has them` : ""}. symbol reads one]`;
    rows = kept.map((entry) => rowOf(entry, hasSignatures ? undefined : entry.symbol.name));
    const whole = [title, ...rows].join("\n");
    if (whole.length <= room) return whole;
  }
  const list = fitPage(room - title.length - 1, rows, (shown) => [
    shown < rows.length && `And ${rows.length - shown} more`,
  ]);
  return title.length + 1 + list.length <= room ? `${title}\n${list}` : "";
}
