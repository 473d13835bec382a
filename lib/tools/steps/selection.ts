// The input that `changes` and `undo` share.
import { resolve } from "node:path";
import { contrast } from "../runtime/existing.js";
import { ToolError } from "../runtime/failure.js";
import { integer, list } from "../runtime/input.js";
import { exists, plainly } from "../runtime/lookalikes.js";
import type { Session } from "../runtime/session.js";
import { contains } from "../runtime/workspace.js";
import type { Step } from "./history.js";
import { filesOf } from "./listing.js";
import type { StepStore } from "./store.js";

const MAX_PATHS = 1000;
/** Of the steps' file names, to look for a lookalike among. */
const MAX_NAME_BYTES = 2 ** 17;

export const step = integer("Its number, as at the end of its result", "id", "step_number");

export const paths = list((text) => [text], "Only these, comma-separated", "path", "files", "file", "file_path");

export function storeOf({ store }: Session): StepStore {
  if (store) return store;
  throw new ToolError(
    "changes and undo are off: the host has turned checkpoints off. Use git, or edit the files back.",
  );
}

export function checkChoice(step: number | undefined, steps: number): void {
  if (step && steps > 1) throw new ToolError("Give step for one step, or steps for the last few, but not both.");
}

/** The real paths for what the model typed, or `undefined` for all. */
export async function realPaths(
  given: string[] | undefined,
  steps: Step[],
  session: Session,
  signal: AbortSignal,
): Promise<string[] | undefined> {
  const { workspace } = session;
  const changedFiles = async (paths: string[] | undefined, maxBytes: number): Promise<string[]> => {
    const files = await filesOf(steps, paths, storeOf(session), signal, maxBytes);
    return files.map(({ path }) => resolve(workspace.root, path));
  };
  const isChanged = async (path: string): Promise<boolean> => (await changedFiles([path], 1)).length > 0;
  let changed: string[] | undefined;
  // The step may have deleted it, so the disk cannot tell.
  const refuseLookalike = async (path: string): Promise<void> => {
    if (await exists(path)) return;
    changed ??= await changedFiles(undefined, MAX_NAME_BYTES);
    const plain = plainly(path);
    const other = changed.find((file) => plainly(file).startsWith(plain) && contains(plain, plainly(file)));
    if (other === undefined || (await isChanged(path))) return;
    const [typed, name] = contrast(path, [other], workspace);
    throw new ToolError(`No change is at ${typed}, but one is at its lookalike ${name}. Give that in paths.`);
  };
  let typed = given ?? [];
  // A name may have a comma, too.
  if (typed.length === 1 && /[,\n]/.test(typed[0]!) && !(await isChanged(workspace.absolute(typed[0]!)))) {
    typed = typed[0]!.split(/[,\n]/).map((path) => path.trim());
  }
  typed = typed.filter((path) => path.trim() !== "");
  if (typed.length > MAX_PATHS) throw new ToolError(`paths has over ${MAX_PATHS} items. Give their folders.`);
  const paths = [];
  for (const path of typed) {
    const named = workspace.absolute(path);
    const real = await workspace.confine(named, path).catch(async (error: unknown) => {
      if (await isChanged(named)) return named;
      throw error;
    });
    await refuseLookalike(real);
    // A step has a link by its own name, and what a file tool wrote through one by the real name.
    paths.push(real === named || (await isChanged(named)) ? named : real);
  }
  return paths.length > 0 ? paths : undefined;
}
