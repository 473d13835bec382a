// The files of steps, as data for the host.
import type { FileChange } from "../details.js";
import type { Step } from "./history.js";
import { isFileRow, type StepStore } from "./store.js";

const MAX_CHANGES = 1000;
/** Enough for that many paths. */
const MAX_CHANGES_BYTES = 2 ** 18;
const MAX_BYTES = 2 ** 32 - 1;

/** What `steps` changed at `paths`, which are real, or else anywhere. */
export async function filesOf(
  steps: Step[],
  paths: string[] | undefined,
  store: StepStore,
  signal: AbortSignal,
  maxBytes = MAX_BYTES - steps.length,
): Promise<FileChange[]> {
  const ids = steps.map(({ files }) => files?.id ?? null);
  const { rows } = await store.page({ steps: ids, paths, offset: 0, maxBytes: steps.length + maxBytes }, signal);
  return rows.filter(isFileRow).map(({ path, type, remark }) => ({ path, type, isHeld: remark !== "not held" }));
}

/** The same as a plan names them. */
export async function pathsOf(...request: Parameters<typeof filesOf>): Promise<string[]> {
  return [...new Set((await filesOf(...request)).map(({ path }) => path.replace(/(?<=.)\/$/, "")))];
}

/** The few names that a step has at hand. */
export const firstChangesOf = ({ files }: Step): FileChange[] =>
  (files?.groups ?? []).flatMap(({ type, isHeld, names }) => names.first.map((path) => ({ path, type, isHeld })));

/** It never rejects: the work is done, and `changeCount` tells if some are missing. */
export async function changesOf(
  step: Step,
  store: StepStore | undefined,
  signal: AbortSignal,
): Promise<{ changes: FileChange[]; changeCount: number }> {
  let changes = firstChangesOf(step);
  const changeCount = (step.files?.groups ?? []).reduce((sum, { names }) => sum + names.count, 0);
  if (store && changes.length < changeCount && !signal.aborted) {
    changes = await filesOf([step], undefined, store, signal, MAX_CHANGES_BYTES).catch(() => changes);
  }
  return { changes: changes.slice(0, MAX_CHANGES), changeCount };
}
