import { writeFile } from "node:fs";
import { codedError } from "../errors.js";

/** A megabyte once it is Base64, about the most that any terminal takes. */
const MAX_BYTES = 750_000;

/** Writes to the controlling terminal, since stdout may be a pipe that carries a protocol. */
export function copyThroughTerminal(text: string): Promise<void> {
  return new Promise((resolve, reject) => {
    if (Buffer.byteLength(text) > MAX_BYTES) {
      throw codedError("ERR_LIMIT", `Failed to copy through the terminal: the text is over ${MAX_BYTES} bytes`);
    }
    writeFile("/dev/tty", `\x1b]52;c;${Buffer.from(text).toString("base64")}\x07`, { flag: "r+" }, (cause) => {
      if (!cause) return resolve();
      reject(codedError("ERR_NO_DISPLAY", "Failed to copy: there is neither a display nor a terminal", cause));
    });
  });
}
