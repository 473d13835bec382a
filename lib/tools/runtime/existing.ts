// A path that has to exist, and what to try if it does not.
import { stat } from "node:fs/promises";
import { basename } from "node:path";
import { fuzzyFind } from "../../index.js";
import { ignoring, ToolError } from "./failure.js";
import { blurred, firstMissing, plainly, spellOut } from "./lookalikes.js";
import type { Context, Existing } from "./tool.js";
import { contains, type Workspace } from "./workspace.js";

async function adviceFor(path: string, { session: { workspace }, signal }: Context): Promise<string> {
  if (workspace.relative(path).includes("*")) return "A path has no wildcards: give those to glob, or to grep as glob.";
  const options = { path: workspace.root, hidden: true, maxResults: 3, signal, timeoutMs: 1000 };
  const query = blurred(basename(path), " ").replace(/(?<=.)\.\w+$/, "");
  const similar = await fuzzyFind({ ...options, query }).catch(() => {});
  const show = (other: string): string => (plainly(other) === other ? workspace.show(other) : spellOut(other, path));
  const names = similar?.matches.map((match) => show(match.path)).join(", ");
  return names ? `Similar paths: ${names}` : "Look for it with glob or find.";
}

/** `path` and its lookalikes, so that the difference shows. */
export function contrast(path: string, others: string[], workspace: Workspace): [string, string] {
  const [typed, names] = [workspace.relative(path), others.map((other) => workspace.relative(other))];
  return [spellOut(typed, names[0] ?? ""), names.map((name) => spellOut(name, typed)).join(", ")];
}

/** If `given` does not exist and just one path looks like it, that is the one. */
export async function existing(given: string, context: Context): Promise<Existing> {
  const { workspace } = context.session;
  const look = async (path: string): Promise<Existing | undefined> => {
    const info = await stat(path).catch(ignoring("ENOENT", "ENOTDIR"));
    return info && { path, isFolder: info.isDirectory(), size: info.size };
  };
  const path = await workspace.resolve(given);
  const found = await look(path);
  if (found) return found;

  const others = await workspace.lookalikes().of(path);
  const [typed, names] = contrast(path, others, workspace);
  if (others.length > 1) {
    throw new ToolError(`${typed} does not exist, and several paths look like it. Give one of: ${names}`);
  }
  const only = others[0] && (await look(await workspace.confine(others[0])));
  if (only) return { ...only, note: `${typed} does not exist, so its lookalike ${names} was used` };
  throw new ToolError(`${workspace.show(path)} does not exist. ${await adviceFor(path, context)}`, "ENOENT");
}

/** Nobody could tell a new file or folder from its lookalike. A call that names both, as a rename does, means it. */
export async function refuseTwins(paths: string[], workspace: Workspace): Promise<void> {
  const lookalikes = workspace.lookalikes();
  const isNamed = (other: string): boolean => paths.some((path) => contains(other, path));
  for (const path of paths) {
    const missing = await firstMissing(path);
    if (missing === undefined) continue;
    const twins = await lookalikes.beside(missing);
    if (twins.length === 0 || twins.some(isNamed)) continue;
    const files = await lookalikes.of(path);
    const meant = files.length > 0 ? files : twins.map((twin) => twin + path.slice(missing.length));
    const [typed, names] = contrast(path, meant, workspace);
    throw new ToolError(
      `Nothing was written: ${typed} has a name that only looks like one that exists. Give ${names}, or make a second one with bash.`,
    );
  }
}
