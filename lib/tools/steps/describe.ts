// Steps, in words.
import { headOf, plural } from "../runtime/output.js";
import type { Workspace } from "../runtime/workspace.js";
import { gitEffects } from "./git.js";
import type { Step } from "./history.js";
import type { Names } from "./store.js";

export const showName = (name: string, workspace: Workspace): string => workspace.showEntry(name, name.endsWith("/"));

export function showNames({ first, count }: Names, workspace: Workspace, most = 10): string {
  const shown = first.slice(0, most).map((name) => showName(name, workspace));
  if (shown.length === 0) return plural(count, "file");
  return shown.join(", ") + (count > shown.length ? ` and ${count - shown.length} more` : "");
}

export const titleOf = ({ number, label }: Step): string => `step ${number} (${label})`;

/** What a step did besides changing files. */
export function otherEffects({ git = [], whyNotHeld }: Step): string[] {
  const notHeld = whyNotHeld === undefined ? [] : [`not held, as it ${whyNotHeld}`];
  return [...new Set(git.flatMap(gitEffects)), ...notHeld];
}

/** Such as `modified a.ts, b.ts; deleted build/ (not held)`, with up to `most` names of each kind. */
export function effectsOf(step: Step, workspace: Workspace, most = 10): string {
  const groups = (step.files?.groups ?? []).map(
    ({ type, isHeld, names }) => `${type} ${showNames(names, workspace, most)}${isHeld ? "" : " (not held)"}`,
  );
  return [...groups, ...otherEffects(step)].join("; ");
}

/** What a call's result ends with. */
export function stepLine(step: Step, workspace: Workspace, maxChars: number): string {
  const lines = [10, 5, 2, 1, 0].map((most) => `step ${step.number}: ${effectsOf(step, workspace, most)}`);
  const isHeld = step.whyNotHeld === undefined && !step.files?.groups.some(({ isHeld }) => !isHeld);
  const shortest = `step ${step.number}: ${isHeld ? "" : "not all held; "}see changes`;
  return lines.find((line) => line.length <= maxChars) ?? headOf(shortest, maxChars);
}
