// A session as JSON, from which another host goes on. Users store it, so a change of its shape needs a new format.
import { statSync } from "node:fs";
import { codedError } from "../../errors.js";
import { checkOptions, nested, type Schema } from "../../options/check.js";
import { flag, number, oneOf, required, sequenceOf, string, type Rule } from "../../options/rules.js";
import type { GitState, Movement } from "../steps/git.js";
import type { Era, SavedHistory, SavedSequel, Step } from "../steps/history.js";
import type { Names, Summary } from "../steps/store.js";
import type { ToolsState } from "../types.js";
import { asJson } from "./input.js";
import type { SavedFile, SeenRun } from "./knowledge.js";
import { Session, type SessionSettings } from "./session.js";

const FORMAT = 1;
/** Far more than a model can read in parts. Loading takes time for each. */
const MAX_SEEN_LINES = 2_000_000;

interface SavedSession {
  format: number;
  cwd: string;
  shellCwd: string;
  /** How many there have been, so that no number stands for two. */
  jobs: number;
  terminals: number;
  history: SavedHistory;
  files: readonly SavedFile[];
}

const text = required(string);
const count = required<number>({
  takes: "a whole number",
  accepts: (value) => Number.isSafeInteger(value) && (value as number) >= 0,
});
const list = <T>(item: Rule<T>) => required(sequenceOf(item));

const NAMES = required(nested<Names>({ first: list(string), count }));
const GIT = required(
  nested<Partial<GitState> & Pick<GitState, "stash">>({
    branch: string,
    commit: string,
    stash: list(string),
    operation: string,
    tables: string,
    lastMove: nested<NonNullable<GitState["lastMove"]>>({ from: text, message: text }),
  }),
);
const GROUP = nested<Summary["groups"][number]>({
  type: required(oneOf("added", "modified", "deleted")),
  isHeld: required(flag),
  names: NAMES,
});
const STEP = nested<Step>({
  number: count,
  label: text,
  isCommand: flag,
  files: nested<Summary>({ id: text, groups: list(GROUP) }),
  whyNotHeld: string,
  doubt: string,
  git: sequenceOf(
    nested<Movement & { hasWrittenIndex?: boolean }>({
      worktree: text,
      before: GIT,
      after: GIT,
      hasWrittenIndex: flag,
    }),
  ),
  gitCommand: string,
  hasWrittenIndex: flag,
  undoes: nested<NonNullable<Step["undoes"]>>({ steps: list(count), hasRest: required(flag) }),
  isPassed: flag,
});
const SEQUEL = nested<SavedSequel>({
  number: count,
  program: text,
  label: text,
  step: number,
  position: count,
  changed: NAMES,
});
const FILE = nested<SavedFile>({
  path: text,
  version: text,
  whole: list(string),
  seen: nested<NonNullable<SavedFile["seen"]>>({
    version: text,
    runs: list(nested<SeenRun>({ line: count, count, column: number })),
  }),
});
const SESSION: Schema<SavedSession> = {
  format: count,
  cwd: text,
  shellCwd: text,
  jobs: count,
  terminals: count,
  history: required(
    nested<SavedHistory>({
      eras: list(nested<Era>({ id: text, steps: count, sequels: count })),
      steps: list(STEP),
      sequels: list(SEQUEL),
    }),
  ),
  files: list(FILE),
};

export async function saveSession(session: Session): Promise<ToolsState> {
  const { history, commands, store, writeQueue, closing } = session;
  await session.lastRecording;
  // A look at the tree would spoil the step of a command that is running.
  if (store && !closing.aborted && !writeQueue.idle && history.sequels.some(({ isOpen }) => isOpen)) {
    await session
      .track(writeQueue.run(() => history.catchUp(() => session.fenced(() => store.look({})))))
      .catch(() => {});
  }
  return asJson({
    format: FORMAT,
    cwd: session.workspace.root,
    shellCwd: session.shellFolder.lost ?? commands.shell.cwd,
    jobs: commands.jobs.count,
    terminals: commands.terminals.count,
    history: history.save(),
    files: session.knowledge.save(),
  } satisfies SavedSession);
}

function readState(state: ToolsState): SavedSession {
  if (state.format !== FORMAT) {
    const expected = state.format > FORMAT ? "one of this release or an earlier one" : "what save() gave";
    throw codedError("ERR_INVALID_ARG_VALUE", `Invalid state: expected ${expected}`);
  }
  const { files } = checkOptions(SESSION, state as unknown as SavedSession, "state");
  const seenLines = files.flatMap(({ seen }) => seen?.runs ?? []).reduce((sum, { count }) => sum + count, 0);
  if (seenLines > MAX_SEEN_LINES)
    throw codedError("ERR_LIMIT", `Invalid state: it has over ${MAX_SEEN_LINES} lines read`);
  // The checked copy has lost its nulls.
  return asJson(state as unknown as SavedSession);
}

function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}

export function openSession(settings: SessionSettings, state: ToolsState | undefined): Session {
  if (!state) return new Session(settings);
  const { cwd, shellCwd, jobs, terminals, history, files } = readState(state);
  const isLost = !isFolder(shellCwd);
  const session = new Session({ ...settings, shellCwd: isLost ? undefined : shellCwd });
  if (isLost) session.shellFolder.lost = shellCwd;
  const { root } = session.workspace;
  if (root !== cwd)
    throw codedError("ERR_INVALID_ARG_VALUE", `Invalid state: it was saved in ${cwd}, but cwd is ${root}`);
  [session.commands.jobs.count, session.commands.terminals.count] = [jobs, terminals];
  session.history.load(history);
  session.knowledge.load(files);
  return session;
}
