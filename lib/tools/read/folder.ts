import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { fitPage, plural } from "../runtime/output.js";
import type { Reply } from "../runtime/reply.js";
import type { Context } from "../runtime/tool.js";

export async function listFolder(path: string, offset: number, limit: number, context: Context): Promise<Reply> {
  const entries = (await readdir(path, { withFileTypes: true })).sort((a, b) => (a.name < b.name ? -1 : 1));
  const items = entries
    .slice(offset, offset + limit)
    .map((entry) => context.session.workspace.showEntry(join(path, entry.name), entry.isDirectory()));
  const total = plural(entries.length, "entry", "entries");
  const text = fitPage(context.maxChars, items, (shown) => [
    shown === 0 && `The folder has ${total}`,
    offset + shown < entries.length && `${total} in all. For more, pass offset=${offset + shown}`,
  ]);
  return { text, details: { path: context.session.workspace.relative(path) } };
}
