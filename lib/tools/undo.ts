import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { ToolError } from "./runtime/failure.js";
import { boolean, integer } from "./runtime/input.js";
import { versionsOf } from "./runtime/knowledge.js";
import { someOf, withNotes } from "./runtime/output.js";
import type { Reply } from "./runtime/reply.js";
import { builtIn, type Context } from "./runtime/tool.js";
import { showName, showNames, titleOf } from "./steps/describe.js";
import { numbersOf, type History, type Step } from "./steps/history.js";
import { pathsOf } from "./steps/listing.js";
import { conflictIn, earlierSteps, filesLeft, showDoubt, showSequel } from "./steps/refusal.js";
import * as selection from "./steps/selection.js";
import type { Summary, Undone } from "./steps/store.js";
import { showFailure, takeBack } from "./steps/take-back.js";

const OUTCOMES = { added: "restored", modified: "restored", deleted: "removed" };

/** The steps that are meant, oldest first. Without a number, undos are passed over. */
function choose(history: History, number: number | undefined, count: number): Step[] {
  selection.checkChoice(number, count);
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

function fileLines(files: Summary | null, { session: { workspace } }: Context): string[] {
  return (files?.groups ?? []).flatMap(({ type, names: { first, count } }) => [
    ...first.map((name) => `${OUTCOMES[type]} ${showName(name, workspace)}`),
    ...(count > first.length ? [`${OUTCOMES[type]} ${count - first.length} more`] : []),
  ]);
}

function report(steps: Step[], undone: Undone, left: string[], undo: Step | undefined, context: Context): Reply {
  const { history, workspace, commands, sandbox } = context.session;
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
    steps.some(({ isCommand }) => isCommand) && sandbox?.notUndone(),
    ...running.map(({ program }) => `That step's ${program.name} is still running, and may write more`),
    !existsSync(commands.shell.cwd) && "The shell's folder is gone: give the next command a cwd",
    undo && `To ${redone ? "take this back" : "redo"}, call undo step=${undo.number}`,
  );
  return { text, isError: !isWhole && !undo };
}

export const undoTool = builtIn({
  name: "undo",
  description:
    "Take back a step (a call that changed files, bash too), whole or not at all. Default: the last; again goes further back. To redo, undo the undo's step.",
  input: {
    step: selection.step,
    steps: integer("Or how many of the last. Default 1"),
    paths: selection.paths,
    force: boolean("Take back what can be, discarding others' later changes. Ask the user first"),
  },
  readOnly: false,
  isFileTool: true,
  plan: () => ({ usesHistory: "undoes" }),
  async preview({ step: number, steps: count = 1, paths: given, force }, { session, signal }) {
    const [store, steps] = [selection.storeOf(session), choose(session.history, number, count)];
    const paths = await pathsOf(steps, await selection.realPaths(given, steps, session, signal), store, signal);
    // Without force, the undo itself refuses a file that has changed.
    const versions = force
      ? await versionsOf(
          paths.map((path) => resolve(session.workspace.root, path)),
          signal,
        )
      : [];
    return { steps: numbersOf(steps), writes: paths.map((path, index) => ({ path, version: versions[index] })) };
  },
  async run({ step: number, steps: count = 1, paths: given, force = false }, context) {
    const { session, signal } = context;
    const { history, workspace } = session;
    const store = selection.storeOf(session);
    const steps = choose(history, number, count);
    const first = steps[0]!.number;
    // To ask for more steps than there are is to ask for everything.
    const since = !number && steps.length < count ? 0 : first;
    if (history.sequels.some(({ isOpen, position }) => isOpen && position >= since)) {
      await history.catchUp(() => store.look(context));
    }

    const paths = await selection.realPaths(given, steps, session, signal);
    const doubts = number ? [] : doubtsAbout(steps, since, context);
    const { undone, outside, later, undo, hasRest } = await takeBack(
      { steps, paths, force, isBarred: doubts.length > 0 },
      context,
    );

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

    if (undone.failure !== null)
      throw new ToolError(
        `${showFailure(undone)}\nMend that, and call undo again${undone.isRolledBack ? "" : ": it goes on from there"}.`,
      );
    if (!undo && !hasRest) for (const step of steps) step.isPassed = true;
    return { ...report(steps, undone, left, undo, context), details: { steps: numbersOf(steps) } };
  },
});
