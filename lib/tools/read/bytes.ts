// A file's bytes, for what the core does not read itself.
import { constants, open, readlink } from "node:fs/promises";
import { ToolError } from "../runtime/failure.js";
import type { Context } from "../runtime/tool.js";

/** `path` is real. With a sandbox it goes by what was opened, as a job may have made a link since the check. */
export async function readBytes(path: string, { session, signal }: Context): Promise<Buffer> {
  const file = await open(path, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOCTTY);
  try {
    const isMeant = !session.sandbox || (await readlink(`/proc/self/fd/${file.fd}`)) === path;
    if (isMeant && (await file.stat()).isFile()) return await file.readFile({ signal });
    throw new ToolError("The file changed while it was being read. Try again.", "ERR_STALE");
  } finally {
    await file.close();
  }
}
