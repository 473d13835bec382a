// What a rewrite has done, for the model.
import type { RewriteResult } from "../../edit/rewrite.js";
import {
  fitPage,
  headOf,
  plural,
  roomForStep,
  roomForWarning,
  someOf,
  withNotes,
  type Note,
} from "../runtime/output.js";
import { showChange } from "../runtime/show-change.js";
import type { Context } from "../runtime/tool.js";

const MAX_UNTOUCHED = 10;
/** A few diffs show that the pattern does what was meant. A dry run is made to see more of them. */
const MAX_DIFF_CHARS = { applied: 3000, dryRun: 8000 };
const MAX_LIST_CHARS = 3000;
const MIN_CUT_DIFF = 250;
const DIFF_GOES_ON = "\n[The rest of this diff is not shown]";

/** Gives a path of the result as the model reads it. */
type Show = (path: string) => string;

export function untouchedNote({ untouched }: RewriteResult, show: Show): Note {
  const places = untouched.map(({ path, line, reason }) => `${show(path)}:${line} (${reason})`);
  const count = plural(places.length, "match", "matches");
  return places.length > 0 && `${count} left unchanged: ${someOf(places, MAX_UNTOUCHED)}. Use edit there`;
}

/** All of it, or its first lines if they are enough to judge by. */
function fitDiff(diff: string, room: number): string | undefined {
  if (diff.length <= room) return diff;
  const head = headOf(diff, room - DIFF_GOES_ON.length);
  return head.length < MIN_CUT_DIFF ? undefined : head.slice(0, head.lastIndexOf("\n")) + DIFF_GOES_ON;
}

export interface Report {
  text: string;
  /** The files of which it has the whole diff, with no line cut. */
  shownInFull: Set<string>;
}

/** The diffs as far as they fit, and then a line for each other file. */
export function report(result: RewriteResult, isDryRun: boolean, notes: Note[], show: Show, context: Context): Report {
  const [{ files, replacements }, { maxOutputChars }] = [result, context.session];
  const title = `${isDryRun ? "Would make" : "Made"} ${plural(replacements, "replacement")} in ${plural(files.length, "file")}`;
  const reserved = roomForStep(maxOutputChars) + roomForWarning(maxOutputChars) + "\n[]\n[]".length;
  let room = context.maxChars - reserved - withNotes(title, ...notes).length;

  const rows = files.map((file) => showChange(show(file.path), { ...file, patch: "" }));
  const heading = `[Without their diffs${isDryRun ? ": narrow path or glob to see them" : ", which changes shows"}]`;
  const roomForList = Math.min(room >> 1, [heading, ...rows].join("\n").length + 1);
  const [diffs, shownInFull]: [string[], Set<string>] = [[], new Set()];
  let roomForDiffs = isDryRun ? MAX_DIFF_CHARS.dryRun : MAX_DIFF_CHARS.applied;
  for (const file of files) {
    const whole = showChange(show(file.path), file);
    const diff = fitDiff(whole, Math.min(roomForDiffs, room - 1 - (file === files.at(-1) ? 0 : roomForList)));
    if (diff === undefined) break;
    diffs.push(diff);
    room -= diff.length + 1;
    roomForDiffs -= diff.length + 1;
    if (diff !== whole) break;
    if (file.patch.endsWith(`${diff.slice(diff.indexOf("\n"))}\n`)) shownInFull.add(file.path);
  }
  const listed = rows.slice(diffs.length);
  const list = fitPage(Math.min(MAX_LIST_CHARS, room - heading.length - 2), listed, (shown) => [
    shown < listed.length && `And ${plural(listed.length - shown, "more file")}`,
  ]);
  const body = [title, ...diffs, ...(listed.length > 0 ? [heading, list] : [])].join("\n");
  return { text: withNotes(body, ...notes), shownInFull };
}
