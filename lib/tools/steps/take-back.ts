// Taking steps back, for `undo` and for `rewind`.
import { codeOf, ToolError } from "../runtime/failure.js";
import { someOf } from "../runtime/output.js";
import type { Context } from "../runtime/tool.js";
import { refuseSecretSteps } from "../sandbox/steps.js";
import { numbersOf, type Step } from "./history.js";
import { leftToGit, outsideEffects } from "./refusal.js";
import { storeOf } from "./selection.js";
import type { Undone } from "./store.js";

const FAILURE_ADVICE: Record<string, string> = {
  ERR_UNKNOWN_CHECKPOINT: "That step is no longer held: use git, or edit the files back",
  ERR_STORE_DAMAGED: "paths may still take back the step's other files. For the rest use git, or edit them back",
};

/** The store has failed before any file was changed. */
function explainFailure(error: unknown): never {
  const advice = FAILURE_ADVICE[codeOf(error) ?? ""] ?? "Once that is mended, call undo again";
  throw new ToolError(`Nothing was undone. ${(error as Error).message}\n${advice}.`, codeOf(error));
}

/** What the steps did that no undo can take back, apart from their files, newest first. */
async function beyondFiles(steps: Step[], { session, signal }: Context): Promise<string[]> {
  const { history, workspace } = session;
  const worktrees = [...new Set(steps.flatMap(({ git = [] }) => git.map(({ worktree }) => worktree)))];
  const states = await storeOf(session).gitStates(worktrees, signal).catch(explainFailure);
  const now = new Map(worktrees.map((worktree, index) => [worktree, states[index] ?? null]));
  return steps
    .toReversed()
    .flatMap((step) => [...leftToGit(step, now, workspace), ...outsideEffects(step, history.sequels, workspace)]);
}

interface Request {
  /** Oldest first. */
  steps: Step[];
  /** Real ones. */
  paths?: string[];
  force: boolean;
  /** It only finds out what else is in the way. */
  isBarred: boolean;
}

interface Attempt {
  undone: Undone;
  /** What no undo takes back, apart from files. */
  outside: string[];
  /** The other steps since, which are in effect. */
  later: Step[];
  /** The step that this has added. */
  undo?: Step;
  /** It has gone ahead, and left some of the steps for a later undo. */
  hasRest?: boolean;
}

export async function takeBack({ steps, paths, force, isBarred }: Request, context: Context): Promise<Attempt> {
  const [{ session, signal }, numbers] = [context, numbersOf(steps)];
  const { history } = session;
  await refuseSecretSteps(steps, paths, context).catch((error: unknown) => {
    if (error instanceof ToolError) throw error;
    explainFailure(error);
  });
  const outside = await beyondFiles(steps, context);
  // With the undos that took back a part of them, so that only the rest is left to do.
  const isPart = (step: Step): boolean => step.undoes?.steps.every((number) => numbers.includes(number)) ?? false;
  const later = history.inEffect().filter((step) => step.number > numbers[0]! && !steps.includes(step));
  const idsOf = (steps: Step[]): string[] =>
    steps.toSorted((one, other) => one.number - other.number).flatMap(({ files }) => files?.id ?? []);
  const label = `undo of step ${someOf(numbers.map(String))}`;
  const mode = isBarred || (outside.length > 0 && !force && !paths) ? "check" : force ? "force" : "whole";
  const request = { steps: idsOf([...steps, ...later.filter(isPart)]), laterSteps: idsOf(later), paths, label };
  const undone = await storeOf(session)
    .undo({ ...request, mode }, signal)
    .catch(explainFailure);
  if (!undone.hasGoneAhead) return { undone, outside, later };

  const hasRest = undone.hasRest || undone.failure !== null || (paths !== undefined && outside.length > 0);
  const undo = undone.step
    ? history.add({ label, files: undone.step, undoes: { steps: numbers, hasRest } })
    : undefined;
  return { undone, outside, later, undo, hasRest };
}

export const showFailure = ({ isRolledBack, failure }: Undone): string =>
  `${isRolledBack ? "Nothing was undone" : "The undo stopped midway"}. ${failure}`;
