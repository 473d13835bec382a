// What the tools that read or change one file share.
import { boolean, required, text } from "./input.js";

export const filePath = required(text("Relative to the working folder, or absolute", "file_path", "file", "filename"));
export const encoding = text("Only for a file that is not UTF-8 and has no byte-order mark, such as latin1");

export const dryRun = boolean("Show what would change, and write nothing", "preview");
export const dryRunNote = "A dry run: nothing was written";

export const ENDING_NAMES = { lf: "LF", crlf: "CRLF", cr: "CR", mixed: "mixed CRLF and LF" };
