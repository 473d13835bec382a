// What the tools that read or change one file share.
import { boolean, required, text } from "./input.js";

export const filePath = required(text("Relative to the working folder, or absolute", "file_path", "file", "filename"));
export const encoding = text("Only for a file that is not UTF-8 and has no byte-order mark, such as latin1");

export const dryRun = boolean("Show what would change, and write nothing", "preview");
export const dryRunNote = "A dry run: nothing was written";

/** A patch's hunks, under a line that names the file as the other tools do. */
export function showChange(title: string, change: { patch: string; added: number; removed: number }): string {
  const start = change.patch.search(/^@@ /m);
  const hunks = start < 0 ? "" : `\n${change.patch.slice(start).replace(/\r?\n$/, "")}`;
  return `${title} (+${change.added} -${change.removed})${hunks}`;
}
