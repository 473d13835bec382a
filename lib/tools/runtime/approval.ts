// Asking the host about a call, and making sure that what runs is what it agreed to.
import { resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { outsideFence } from "../../fence.js";
import type { ToolPlan } from "../types.js";
import { Refusal } from "./failure.js";
import { someOf } from "./output.js";
import { unlessStopped } from "./stopping.js";
import type { Context } from "./tool.js";

/** It throws unless every approver says `true`. */
export async function ask(plan: ToolPlan, { session, signal, report }: Context): Promise<void> {
  report("Waiting for approval");
  for (const approve of session.settings.approvers) {
    // With a copy, so that what one does to it changes nothing.
    const answering = outsideFence(async () => approve(structuredClone(plan), { signal })).catch(() => false);
    const answer = await unlessStopped(answering, signal);
    if (answer === true) continue;
    const reason = (typeof answer === "string" && answer.trim()) || "Do not try it another way: ask the user.";
    throw new Refusal("denied", `This call was not approved, so nothing was done. ${reason}`);
  }
  report("Working");
}

/** The model's other edits to a file move a hunk, and leave it the same. */
const withoutLineNumbers = (patch: string | undefined): string | undefined => patch?.replace(/^@@ [^\n]*/gm, "@@");

/** What `now` would do that `approved` did not say. */
function differenceOf(approved: ToolPlan, now: ToolPlan, { session }: Context): string | undefined {
  const { workspace, knowledge } = session;
  const changed = now.writes.filter((path) => approved.versions?.[path] !== now.versions?.[path]);
  const isOwn = (path: string): boolean => knowledge.isCurrent(resolve(workspace.root, path), now.versions?.[path]);
  const essence = ({
    tool,
    input,
    readOnly,
    reads,
    writes,
    command,
    cwd,
    hosts,
    allow,
    steps,
    patch,
    error,
  }: ToolPlan) => ({
    ...{ tool, input, readOnly, reads, writes, command, cwd, hosts, allow, steps },
    patch: changed.length > 0 ? withoutLineNumbers(patch) : patch,
    fails: error !== undefined,
  });
  // Another call may have been granted it meanwhile.
  if (!now.allow) approved = { ...approved, allow: undefined };
  const isMoved = now.patch !== undefined && changed.every(isOwn);
  if (isDeepStrictEqual(essence(approved), essence(now)) && (changed.length === 0 || isMoved)) return undefined;
  if (changed.length > 0 && isDeepStrictEqual(approved.writes, now.writes)) {
    return `${someOf(
      changed.map((path) => workspace.show(path)),
      3,
    )} has changed`;
  }
  if (approved.cwd !== now.cwd && now.cwd !== undefined) return `its folder has become ${workspace.show(now.cwd)}`;
  return "what it would do has changed";
}

export function checkUnchanged(approved: ToolPlan, now: ToolPlan, context: Context): void {
  const difference = differenceOf(approved, now, context);
  if (difference === undefined) return;
  throw new Refusal(
    "stale",
    `This call is stale, so nothing was done: ${difference} since it was put up for approval. Look again, and repeat the call if it is still right.`,
  );
}
