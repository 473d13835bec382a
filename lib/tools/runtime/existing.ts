// A path that has to exist, and what to try if it does not.
import { stat } from "node:fs/promises";
import { basename } from "node:path";
import { fuzzyFind } from "../../index.js";
import { ignoring, ToolError } from "./failure.js";
import type { Context, Existing } from "./tool.js";

async function adviceFor(path: string, { session: { workspace }, signal }: Context): Promise<string> {
  if (workspace.relative(path).includes("*")) return "A path has no wildcards: give those to glob, or to grep as glob.";
  const options = { path: workspace.root, hidden: true, maxResults: 3, signal, timeoutMs: 1000 };
  const similar = await fuzzyFind({ ...options, query: basename(path).replace(/(?<=.)\.\w+$/, "") }).catch(() => {});
  const names = similar?.matches.map((match) => workspace.show(match.path)).join(", ");
  return names ? `Similar paths: ${names}` : "Look for it with glob or find.";
}

export async function existing(given: string, context: Context): Promise<Existing> {
  const { workspace } = context.session;
  const path = await workspace.resolve(given);
  const info = await stat(path).catch(ignoring("ENOENT", "ENOTDIR"));
  if (info) return { path, isFolder: info.isDirectory(), size: info.size };
  throw new ToolError(`${workspace.show(path)} does not exist. ${await adviceFor(path, context)}`);
}
