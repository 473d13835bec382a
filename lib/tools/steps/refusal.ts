// Why an undo would not be whole, and what to call in its place.
import { contains, type Workspace } from "../runtime/workspace.js";
import { effectsOf, showNames, titleOf } from "./describe.js";
import type { Sequel, Step } from "./history.js";
import type { Movement, Undone } from "./store.js";

const shellWord = (text: string): string => (/^[\w./@:+-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`);

/** The commands that put `HEAD` and the stash back. */
function gitCommands(moved: Movement, hasChangedFiles: boolean, workspace: Workspace): string[] {
  const commands = moved.droppedStashes.map((stash) => `stash store ${stash}`);
  if (moved.head) {
    const [{ branch, commit }, after] = moved.head;
    if (branch !== after.branch) commands.push(`checkout ${shellWord(branch ?? commit ?? "-")}`);
    else if (commit === null) commands.push("update-ref -d HEAD");
    else commands.push(`reset ${hasChangedFiles ? "--keep" : "--soft"} ${commit}`);
  }
  commands.push(...Array<string>(Math.min(moved.pushedStashes, 10)).fill("stash pop"));
  if (moved.hasMovedReferences) commands.push("reflog --all");
  const git = contains(moved.worktree, workspace.root) ? "git" : `git -C ${shellWord(moved.worktree)}`;
  return commands.map((command) => `${git} ${command}`);
}

export const showSequel = ({ program, label, changed }: Sequel, workspace: Workspace): string =>
  `${label} went on in ${program.name}, and what changed while that ran is part of no step: ${showNames(changed, workspace)}`;

/** What the steps did that no undo can take back, apart from their files. Each is a sentence without its full stop. */
export function outsideEffects(steps: Step[], sequels: Sequel[], workspace: Workspace): string[] {
  return steps.flatMap((step) => {
    const commands = (step.git ?? []).flatMap((moved) => gitCommands(moved, step.files !== undefined, workspace));
    const what = step.git?.some(({ head, hasMovedReferences }) => head || hasMovedReferences)
      ? "moved HEAD"
      : "changed the stash";
    return [
      ...(step.whyNotHeld
        ? [`Step ${step.number} ran without a checkpoint, so its changes are not held: ${step.whyNotHeld}`]
        : []),
      ...(commands.length > 0
        ? [`Step ${step.number} ${what}, which only git can take back: ${commands.join(" && ")}`]
        : []),
      ...sequels
        .filter((sequel) => sequel.step === step && sequel.changed.count > 0)
        .map((sequel) => showSequel(sequel, workspace)),
    ];
  });
}

/** The files that no undo takes back. */
export function filesLeft({ obstacles }: Undone, workspace: Workspace): string[] {
  const { notHeld, onlyCopies, shared, blocked } = obstacles;
  const hasGit = notHeld.first.some((name) => /(^|\/)\.git\/?$/.test(name));
  const gitAdvice = hasGit ? ". A repository that is gone comes back only by git clone" : "";
  return [
    notHeld.count > 0 && `Not held, as ignored, too large or git's own: ${showNames(notHeld, workspace)}${gitAdvice}`,
    onlyCopies.count > 0 &&
      `This may be the only copy of what was moved or packed, so move it back yourself: ${showNames(onlyCopies, workspace)}`,
    shared.count > 0 && `Someone else wrote to this during the step too: ${showNames(shared, workspace)}`,
    blocked.count > 0 &&
      `This has since come to be in the way, so move it away first: ${showNames(blocked, workspace)}`,
  ].filter((reason) => reason !== false);
}

export function conflictIn({ obstacles }: Undone, later: Step[], workspace: Workspace): string[] {
  if (obstacles.conflicts.count === 0) return [];
  const who =
    later.length > 0 ? later.slice(-3).map(titleOf).join(", ") + " or someone else" : "The user or another program";
  return [`${who.replace(/^s/, "S")} has since changed ${showNames(obstacles.conflicts, workspace)}`];
}

export const showDoubt = (step: Step, workspace: Workspace): string =>
  `Step ${step.number} (${step.label}) ${step.doubt}, so the user or another program may have made some of its changes: ${effectsOf(step, workspace, 20)}`;

/** The steps before the one that cannot be taken back, newest first. */
export function earlierSteps(steps: Step[], workspace: Workspace): string[] {
  if (steps.length === 0) return [];
  const lines = steps
    .slice(-3)
    .map((step) => `undo step=${step.number} for ${step.label}: ${effectsOf(step, workspace, 3)}`);
  return ["To leave that as it is and take back an earlier step:", ...lines.toReversed()];
}
