// Why an undo would not be whole, and what to call in its place.
import type { Workspace } from "../runtime/workspace.js";
import { effectsOf, showNames, titleOf } from "./describe.js";
import { commandsAgainst, gitEffects, gitIn, type GitState } from "./git.js";
import type { Sequel, Step } from "./history.js";
import type { Undone } from "./store.js";

/** What only git can take back of `step`, as its repositories are `now`. It notes the command that it names. */
export function leftToGit(step: Step, now: Map<string, GitState | null>, { root }: Workspace): string[] {
  const { number, git = [], files } = step;
  const ways = git.map((moved) => commandsAgainst(moved, now.get(moved.worktree) ?? null, files !== undefined));
  const did = `Step ${number} ${[...new Set(git.flatMap(gitEffects))].join(" and ")}`;
  const lost = git.find((_, index) => !ways[index]);
  if (lost)
    return [
      `${did}, and no command is sure to take back just that now. For a way back, see ${gitIn(lost, root)} reflog`,
    ];
  const commands = git.flatMap((moved, index) => ways[index]!.map((command) => `${gitIn(moved, root)} ${command}`));
  if (commands.length === 0) return [];
  step.gitCommand = commands.join(" && ");
  const then = files ? `. Call undo step=${number} again after this` : "";
  return [`${did}, which only git can take back${then}: ${step.gitCommand}`];
}

export const showSequel = ({ program, label, changed }: Sequel, workspace: Workspace): string =>
  `${label} went on in ${program.name}, and what changed while that ran is part of no step: ${showNames(changed, workspace)}`;

/** What else `step` did that no undo can take back, apart from its files. Each is a sentence without its full stop. */
export function outsideEffects(step: Step, sequels: Sequel[], workspace: Workspace): string[] {
  return [
    ...(step.whyNotHeld ? [`Step ${step.number} is not held, as it ${step.whyNotHeld}`] : []),
    ...sequels
      .filter((sequel) => sequel.step === step && sequel.changed.count > 0)
      .map((sequel) => showSequel(sequel, workspace)),
  ];
}

/** The files of `steps` that no undo takes back. */
export function filesLeft(steps: Step[], { obstacles }: Undone, workspace: Workspace): string[] {
  const { notHeld, onlyCopies, shared, blocked } = obstacles;
  const lost = steps
    .flatMap(({ files }) => files?.groups ?? [])
    .filter(({ type, isHeld }) => !isHeld && type !== "added");
  const hasLostGit = lost.some(({ names }) => names.first.some((name) => /(^|\/)\.git\/?$/.test(name)));
  const gitAdvice = hasLostGit ? ". A repository that is gone comes back only by git clone" : "";
  return [
    notHeld.count > 0 &&
      `Not held, as ignored, too large, unreadable or git's own: ${showNames(notHeld, workspace)}${gitAdvice}`,
    onlyCopies.count > 0 &&
      `This may be the only copy of what was moved or packed, so it stays until you have moved it back yourself: ${showNames(onlyCopies, workspace)}`,
    shared.count > 0 && `Someone else wrote to this during the step too: ${showNames(shared, workspace)}`,
    blocked.count > 0 &&
      `This has since come to be in the way, so move it away first: ${showNames(blocked, workspace)}`,
  ].filter((reason) => reason !== false);
}

export function conflictIn({ obstacles }: Undone, later: Step[], workspace: Workspace): string[] {
  if (obstacles.conflicts.count === 0) return [];
  const who =
    later.length > 0 ? later.slice(-3).map(titleOf).join(", ") + " or someone else" : "The user or another program";
  const last = later.at(-1);
  const first = last?.files ? `. If that should go too, first call undo step=${last.number}` : "";
  return [`${who.replace(/^s/, "S")} has since changed ${showNames(obstacles.conflicts, workspace)}${first}`];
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
