// A file's bytes, for what the core does not read itself.
import { constants, open, readlink, type FileHandle } from "node:fs/promises";
import { ToolError } from "../runtime/failure.js";
import type { Context } from "../runtime/tool.js";

/** `path` is real. With a sandbox it goes by what was opened, as a job may have made a link since the check. */
async function withFile<T>(path: string, { session }: Context, read: (file: FileHandle) => Promise<T>): Promise<T> {
  const file = await open(path, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOCTTY);
  try {
    const isMeant = !session.sandbox || (await readlink(`/proc/self/fd/${file.fd}`)) === path;
    if (isMeant && (await file.stat()).isFile()) return await read(file);
    throw new ToolError("The file changed while it was being read. Try again.", "ERR_STALE");
  } finally {
    await file.close();
  }
}

export const readBytes = (path: string, context: Context): Promise<Buffer> =>
  withFile(path, context, (file) => file.readFile({ signal: context.signal }));

export const readHead = (path: string, length: number, context: Context): Promise<Buffer> =>
  withFile(path, context, async (file) => {
    const { buffer, bytesRead } = await file.read(Buffer.alloc(length), 0, length, 0);
    return buffer.subarray(0, bytesRead);
  });
