// What the tools that read or change one file share.
import { codeOf, ToolError } from "./failure.js";
import { required, text } from "./input.js";

export const filePath = required(text("Relative to the working folder, or absolute", "file_path", "file", "filename"));
export const encoding = text("Only for a file that is not UTF-8 and has no byte-order mark, such as latin1");

/** For a `catch`. */
export const explainStale = (shown: string) => (error: unknown) => {
  if (codeOf(error) !== "ERR_STALE") throw error;
  throw new ToolError(`${shown} has changed since you read it, so nothing was written. Read it again first.`);
};

/** A patch's hunks, under a line that names the file as the other tools do. */
export function showChange(title: string, change: { patch: string; added: number; removed: number }): string {
  const start = change.patch.search(/^@@ /m);
  const hunks = start < 0 ? "" : `\n${change.patch.slice(start).replace(/\r?\n$/, "")}`;
  return `${title} (+${change.added} -${change.removed})${hunks}`;
}
