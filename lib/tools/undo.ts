import { existsSync } from "node:fs";
import { codeOf, ToolError } from "./runtime/failure.js";
import { boolean, integer } from "./runtime/input.js";
import { someOf, withNotes } from "./runtime/output.js";
import type { Reply } from "./runtime/reply.js";
import { defineTool, type Context } from "./runtime/tool.js";
import { showName, showNames, titleOf } from "./steps/describe.js";
import type { History, Step } from "./steps/history.js";
import {
  conflictIn,
  earlierSteps,
  filesLeft,
  leftToGit,
  outsideEffects,
  showDoubt,
  showSequel,
} from "./steps/refusal.js";
import * as selection from "./steps/selection.js";
import type { Summary, Undone } from "./steps/store.js";

const OUTCOMES = { added: "restored", modified: "restored", deleted: "removed" };
const FAILURE_ADVICE: Record<string, string> = {
  ERR_UNKNOWN_CHECKPOINT: "That step is no longer held: use git, or edit the files back",
  ERR_STORE_DAMAGED: "paths may still take back the step's other files. For the rest use git, or edit them back",
};

/** The steps that are meant, oldest first. Without a number, undos are passed over. */
function choose(history: History, number: number | undefined, count: number): Step[] {
  if (number) {
    const [step, undo] = [history.get(number), history.undoneSteps().get(number)];
    if (!undo) return [step];
    throw new ToolError(`Step ${number} has been taken back already. To bring it back, call undo step=${undo.number}.`);
  }
  const open = history.inEffect().filter(({ undoes }) => !undoes);
  if (count > open.length && history.hasForgotten) {
    throw new ToolError(`Only the last ${open.length} steps can be undone. For earlier ones, use git.`);
  }
  if (open.length > 0) return open.slice(-count);
  const why = history.steps.length > 0 ? "every step has been taken back" : "no call has changed any file";
  const jobs = history.sequels.length > 0 ? ", or what a job or a terminal writes between calls," : "";
  throw new ToolError(
    `There is nothing to undo: ${why}. What a command writes in an ignored folder or elsewhere${jobs} is part of no step.`,
  );
}

/** Why the model has to name the step that it means. */
function doubtsAbout(steps: Step[], since: number, { session: { history, workspace } }: Context): string[] {
  const inEffect = history.inEffect();
  const passedOver = history.sequels.filter(
    ({ step, position, changed }) =>
      changed.count > 0 && position >= since && (!step || (inEffect.includes(step) && !steps.includes(step))),
  );
  return [
    ...steps
      .filter(({ doubt }) => doubt)
      .slice(-3)
      .map((step) => showDoubt(step, workspace)),
    ...passedOver.slice(-3).map((sequel) => `It would pass over this: ${showSequel(sequel, workspace)}`),
  ];
}

/** What the steps did that no undo can take back, apart from their files, newest first. */
async function beyondFiles(steps: Step[], { session, signal }: Context): Promise<string[]> {
  const { history, workspace } = session;
  const worktrees = [...new Set(steps.flatMap(({ git = [] }) => git.map(({ worktree }) => worktree)))];
  const states = await selection.storeOf(session).gitStates(worktrees, signal).catch(explainFailure);
  const now = new Map(worktrees.map((worktree, index) => [worktree, states[index] ?? null]));
  return steps
    .toReversed()
    .flatMap((step) => [...leftToGit(step, now, workspace), ...outsideEffects(step, history.sequels, workspace)]);
}

function wayAhead(
  steps: Step[],
  undone: Undone,
  needsNumber: boolean,
  needsForce: boolean,
  hasPaths: boolean,
): string[] {
  const last = steps.at(-1)!;
  if (needsNumber && steps.length > 1) {
    const calls = steps.toReversed().map(({ number }) => `undo step=${number}`);
    return [`If you mean all of these steps, take them back one at a time: ${someOf(calls)}.`];
  }
  if (needsForce && !undone.hasChanges) return [];
  const call = `undo ${steps.length > 1 ? `steps=${steps.length}` : `step=${last.number}`}${needsForce ? " force=true" : ""}`;
  const [same, some] = hasPaths ? [" with the same paths", ""] : ["", " For only some files, give paths."];
  if (undone.obstacles.conflicts.count > 0) {
    return [
      `Take your change back with edit, or ask the user and call ${call}${same}, which discards that later change.${some}`,
    ];
  }
  return [
    `To take back ${needsForce ? "the part that can be" : `step ${last.number} all the same`}, call ${call}${same}.${some}`,
  ];
}

/** The store has failed before any file was changed. */
function explainFailure(error: unknown): never {
  const advice = FAILURE_ADVICE[codeOf(error) ?? ""] ?? "Once that is mended, call undo again";
  throw new ToolError(`Nothing was undone. ${(error as Error).message}\n${advice}.`);
}

function fileLines(files: Summary | null, { session: { workspace } }: Context): string[] {
  return (files?.groups ?? []).flatMap(({ type, names: { first, count } }) => [
    ...first.map((name) => `${OUTCOMES[type]} ${showName(name, workspace)}`),
    ...(count > first.length ? [`${OUTCOMES[type]} ${count - first.length} more`] : []),
  ]);
}

function report(steps: Step[], undone: Undone, left: string[], undo: Step | undefined, context: Context): Reply {
  const { history, workspace, commands } = context.session;
  const { obstacles, keptFolders, hasRest } = undone;
  const titles = someOf(steps.toReversed().map(titleOf));
  const isWhole = left.length === 0 && !hasRest;
  const redone = steps[0]!.undoes?.steps;
  const running = history.sequels.filter(({ step, program }) => step && steps.includes(step) && program.running);
  const title = isWhole ? `Undid ${titles}` : `Took back ${undo ? "part" : "nothing"} of ${titles}`;
  const text = withNotes(
    [title, ...fileLines(undone.step, context)].join("\n"),
    isWhole && !undo && "Its files were as before already",
    isWhole && redone && `That is a redo of step ${redone.join(", ")}`,
    ...left,
    !isWhole && !undo && !hasRest && "The next undo passes over it",
    hasRest && "Its changes outside paths stay",
    obstacles.conflicts.count > 0 && `Discarded later changes to ${showNames(obstacles.conflicts, workspace)}`,
    keptFolders.count > 0 && `Kept for the other files in it: ${showNames(keptFolders, workspace)}`,
    steps.some(({ hasWrittenIndex }) => hasWrittenIndex) && "What was staged in git stays so: see git status",
    ...running.map(({ program }) => `That step's ${program.name} is still running, and may write more`),
    !existsSync(commands.shell.cwd) && "The shell's folder is gone: begin the next command with cd",
    undo && `To ${redone ? "take this back" : "redo"}, call undo step=${undo.number}`,
  );
  return { text, isError: !isWhole && !undo };
}

export const undoTool = defineTool({
  name: "undo",
  description:
    "Take back a step: a call that changed something on disk, also through bash. By default that is the last one, and calling again goes further back. It takes a step back whole, or changes nothing and says why. An undo is a step too, so undoing that step is a redo.",
  input: {
    step: selection.step,
    steps: integer("Without step: how many of the last steps to take back. Default: 1"),
    paths: selection.paths("Take back only these files and folders, with commas between them"),
    force: boolean(
      "Take back the part that can be, and discard what others have since changed in it. Ask the user first",
    ),
  },
  readOnly: false,
  plan: () => ({ usesHistory: "undoes" }),
  async run({ step: number, steps: count = 1, paths: given, force = false }, context) {
    const { session, signal } = context;
    const { history, workspace } = session;
    const store = selection.storeOf(session);
    selection.checkChoice(number, count);
    const steps = choose(history, number, count);
    const [numbers, first] = [steps.map(({ number }) => number), steps[0]!.number];
    // To ask for more steps than there are is to ask for everything.
    const since = !number && steps.length < count ? 0 : first;
    if (history.sequels.some(({ isOpen, position }) => isOpen && position >= since)) {
      await history.catchUp(() => store.look(context));
    }

    const paths = await selection.realPaths(given, steps, session, signal);
    const doubts = number ? [] : doubtsAbout(steps, since, context);
    const outside = await beyondFiles(steps, context);
    const isBarred = doubts.length > 0 || (outside.length > 0 && !force && !paths);
    // With the undos that took back a part of them, so that only the rest is left to do.
    const isPart = (step: Step): boolean => step.undoes?.steps.every((number) => numbers.includes(number)) ?? false;
    const later = history.inEffect().filter((step) => step.number > first && !steps.includes(step));
    const idsOf = (steps: Step[]): string[] =>
      steps.toSorted((one, other) => one.number - other.number).flatMap(({ files }) => files?.id ?? []);
    const label = `undo of step ${someOf(numbers.map(String))}`;
    const mode = isBarred ? "check" : force ? "force" : "whole";
    const request = { steps: idsOf([...steps, ...later.filter(isPart)]), laterSteps: idsOf(later), paths, label };
    const undone = await store.undo({ ...request, mode }, signal).catch(explainFailure);

    if (undone.unmatched.length > 0) {
      const unmatched = someOf(undone.unmatched.map((path) => workspace.show(path)));
      const globs = unmatched.includes("*") ? "paths takes no globs, and " : "";
      throw new ToolError(
        `Nothing was undone: there is no change to take back at ${unmatched}. ${globs}changes lists the files.`,
      );
    }
    const unheld = filesLeft(steps, undone, workspace);
    const left = [...outside, ...unheld];
    if (!undone.hasGoneAhead) {
      const overtaking = later.filter(({ files, whyNotHeld }) =>
        files ? undone.overtakenBy.includes(files.id) : whyNotHeld,
      );
      const obstacles = [...(paths ? unheld : left), ...conflictIn(undone, overtaking, workspace)];
      const earlier = history.inEffect().filter((step) => step.number < first && !step.undoes && !step.whyNotHeld);
      const reasons = [...doubts, ...obstacles].map((reason) => `${reason}${/git [^:]*$/.test(reason) ? "" : "."}`);
      const lines = [
        `Nothing was undone. ${reasons.join("\n")}`,
        ...wayAhead(steps, undone, doubts.length > 0, obstacles.length > 0, paths !== undefined),
        ...earlierSteps(earlier, workspace),
      ];
      throw new ToolError(lines.join("\n"));
    }

    const hasRest = undone.hasRest || undone.failure !== null || (paths !== undefined && outside.length > 0);
    const undo = undone.step
      ? history.add({ label, files: undone.step, undoes: { steps: numbers, hasRest } })
      : undefined;
    if (undone.failure !== null) {
      const [outcome, then] = undone.isRolledBack
        ? ["Nothing was undone", ""]
        : ["The undo stopped midway", ": it goes on from there"];
      throw new ToolError(`${outcome}. ${undone.failure}\nMend that, and call undo again${then}.`);
    }
    if (!undo && !hasRest) for (const step of steps) step.isPassed = true;
    return report(steps, undone, left, undo, context);
  },
});
