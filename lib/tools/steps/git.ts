// What a step did to a repository, and the git command that takes that back.
//
// No command here discards a change to a working file: a commit may have the user's work in it. The files are left to `undo`.
import { contains } from "../runtime/workspace.js";

/** What git keeps outside the working files, at one moment. */
export interface GitState {
  /** `null` if `HEAD` is detached. */
  branch: string | null;
  /** `null` before the first commit. */
  commit: string | null;
  /** Oldest first. */
  stash: string[];
  /** What has stopped midway, such as `merge`. */
  operation: string | null;
  /** In a repository whose references cannot be read. It changes with any of them. */
  tables: string | null;
  /** The newest entry of `HEAD`'s reflog. */
  lastMove: { from: string; message: string } | null;
}

export interface Movement {
  worktree: string;
  before: GitState;
  after: GitState;
}

const shellWord = (text: string): string => (/^[\w./@:+-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`);
const hasSameHead = (one: GitState, other: GitState): boolean =>
  one.branch === other.branch && one.commit === other.commit;
const stashesOnlyIn = (one: GitState, other: GitState): string[] => one.stash.filter((id) => !other.stash.includes(id));

/** Each completes "the step …". */
export function gitEffects({ before, after }: Movement): string[] {
  return [
    !hasSameHead(before, after) && "moved HEAD",
    stashesOnlyIn(before, after).length + stashesOnlyIn(after, before).length > 0 && "changed the stash",
    after.operation !== null && after.operation !== before.operation && `left git ${after.operation} unfinished`,
    before.operation !== null && after.operation === null && `ended git ${before.operation}`,
    before.tables !== after.tables && "moved a reference of git's",
  ].filter((effect) => effect !== false);
}

function headCommands({ before: { branch, commit }, after }: Movement, hasFiles: boolean): string[] {
  if (commit === null)
    return [branch === after.branch ? "update-ref -d HEAD" : `symbolic-ref HEAD ${shellWord(`refs/heads/${branch}`)}`];
  const reset = `reset ${hasFiles ? "--mixed" : "--soft"} ${commit}`;
  if (branch === after.branch) return [reset];
  const { from, message = "" } = after.lastMove ?? {};
  if (branch && commit === after.commit && message.startsWith("Branch: renamed"))
    return [`branch -m ${shellWord(branch)}`];
  const checkout = `checkout ${shellWord(branch ?? commit)}`;
  const isOnlyCheckout = commit === after.commit || (from === commit && message.startsWith("checkout: "));
  return isOnlyCheckout ? [checkout] : ["checkout --detach", reset, checkout];
}

/** None if it has been taken back, and `undefined` if none is sure to, as when they would hit later work. */
export function commandsAgainst(moved: Movement, now: GitState | null, hasFiles: boolean): string[] | undefined {
  const { before, after } = moved;
  const hasEndedOperation = before.operation !== null && now?.operation !== before.operation;
  if (!now || hasEndedOperation || before.tables !== after.tables) return undefined;
  if (now.operation && now.operation === after.operation && now.operation !== before.operation)
    return [`${now.operation} --abort`];
  const isHeadBack = hasSameHead(before, after) || hasSameHead(before, now);
  const pushed = stashesOnlyIn(after, before).filter((id) => now.stash.includes(id));
  const arePushedOnTop = pushed.every((id, index) => id === now.stash.at(index - pushed.length));
  const hasMovedOn = !hasSameHead(before, now) && !hasSameHead(after, now);
  if (!arePushedOnTop || (hasMovedOn && (!isHeadBack || pushed.length > 0))) return undefined;
  const dropped = stashesOnlyIn(before, after).filter((id) => !now.stash.includes(id));
  return [
    ...(isHeadBack ? [] : headCommands(moved, hasFiles)),
    ...pushed.map(() => "stash pop"),
    ...dropped.map((id) => `stash store ${id}`),
  ];
}

/** How to start a command for that repository, from the working folder. */
export const gitIn = ({ worktree }: Movement, root: string): string =>
  contains(worktree, root) ? "git" : `git -C ${shellWord(worktree)}`;
