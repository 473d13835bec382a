// The input that `changes` and `undo` share.
import { ToolError } from "../runtime/failure.js";
import { integer, list } from "../runtime/input.js";
import type { Session } from "../runtime/session.js";
import type { Step } from "./history.js";
import { isFileRow, type StepStore } from "./store.js";

const MAX_PATHS = 1000;

export const step = integer("The number of one step, as at the end of its result", "id", "step_number");

export const paths = (description: string) => list((text) => [text], description, "path", "files", "file", "file_path");

export function storeOf({ store }: Session): StepStore {
  if (store) return store;
  throw new ToolError(
    "changes and undo are off: the host has turned checkpoints off. Use git, or edit the files back.",
  );
}

/** Zero is what a model fills in for an input that it does not want. */
export function checkChoice(step: number | undefined, steps: number | undefined): void {
  if (step && steps && steps > 1)
    throw new ToolError("Give step for one step, or steps for the last few, but not both.");
}

/** The real paths for what the model typed, or `undefined` for all. */
export async function realPaths(
  given: string[] | undefined,
  steps: Step[],
  session: Session,
  signal: AbortSignal,
): Promise<string[] | undefined> {
  const { workspace } = session;
  const isChanged = async (path: string): Promise<boolean> => {
    const request = { steps: steps.map(({ files }) => files?.id ?? null), paths: [path], offset: 0 };
    const { rows } = await storeOf(session).page({ ...request, maxBytes: steps.length + 1, maxLineBytes: 0 }, signal);
    return rows.some(isFileRow);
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
    // A step has a link by its own name, and what a file tool wrote through one by the real name.
    paths.push(real === named || (await isChanged(named)) ? named : real);
  }
  return paths.length > 0 ? paths : undefined;
}
