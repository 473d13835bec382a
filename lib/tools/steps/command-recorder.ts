// The step of a command, which may change anything: the tree is saved before it and after it.
import type { Commands } from "../runtime/commands.js";
import { codeOf } from "../runtime/failure.js";
import type { Knowledge } from "../runtime/knowledge.js";
import type { Reply } from "../runtime/reply.js";
import type { CallScope } from "../runtime/scope.js";
import { unlessStopped } from "../runtime/stopping.js";
import { contains, isHomeOrRoot, type Workspace } from "../runtime/workspace.js";
import { commandsAgainst, gitEffects, type Movement } from "./git.js";
import type { History, Step } from "./history.js";
import { announce, RunningPrograms, writtenBy, type Activity } from "./neighbours.js";
import { describeFailedSave, ranWithout, WAITING, type Recording } from "./recording.js";
import type { Ended, StepStore } from "./store.js";

/** A person can save a file within a longer time without anything else to show for it. */
const MAX_CERTAIN_MS = 1000;
/** Finding that a tree does not fit in the store takes a minute, so that is not tried again at once. */
const TOO_LARGE_PAUSE_MS = 10 * 60_000;
/** How much of a command is searched for the names of ignored files. */
const MAX_SEARCHED_CHARS = 16_384;
/** An `mv` with a path that may lead out of the tree. */
const MOVES_FROM_OUTSIDE = /\bmv\b[^;&|\n]{0,4096}?[\s"'](\/|~|\$|\.\.)/;

/** What the recorder uses of the session that owns it. */
interface SessionParts {
  readonly workspace: Workspace;
  readonly commands: Commands;
  readonly knowledge: Knowledge;
  readonly history: History;
  readonly store: StepStore | undefined;
  readonly closing: AbortSignal;
}

type Changes = Omit<Step, "number" | "label">;

function doubtAbout(tookMs: number, hadCompany: boolean, ended: Ended): string | undefined {
  if (tookMs > MAX_CERTAIN_MS) return `ran for ${(tookMs / 1000).toFixed(1)} s`;
  if (hadCompany || ended.hadCompany) return "ran beside a call or a job of another tool set";
  return ended.hasLaterWrites ? "had to wait for its checkpoint" : undefined;
}

/** The git command that a refusal named counts as an undo, or else the next `undo` would be about that command. */
function undoneByGit(history: History, command: string, git: Movement[], hasFiles: boolean): Step["undoes"] {
  const isNamedBy = ({ gitCommand }: Step): boolean =>
    gitCommand !== undefined && (hasFiles ? command.trim() === gitCommand : command.includes(gitCommand));
  const isBack = (moved: Movement): boolean => {
    const now = git.find(({ worktree }) => worktree === moved.worktree)?.after ?? null;
    return commandsAgainst(moved, now, false)?.length === 0;
  };
  const step = history.inEffect().findLast((step) => isNamedBy(step) && step.git?.every(isBack));
  return step && { steps: [step.number], hasRest: step.files !== undefined };
}

export class CommandRecorder {
  readonly #session: SessionParts;
  readonly #surveysAnyFolder: boolean;
  readonly #programs: RunningPrograms;
  #isInCommand = false;
  #tooLarge: { error: unknown; until: number } | undefined;
  /** The last command, if the save after it failed. */
  #unfinished: { step: Step; compare: () => Promise<Changes | undefined> } | undefined;
  #finishing: Promise<void> | undefined;

  constructor(session: SessionParts, { surveysAnyFolder }: { surveysAnyFolder: boolean }) {
    this.#session = session;
    this.#surveysAnyFolder = surveysAnyFolder;
    this.#programs = new RunningPrograms(session.workspace.root, () => this.#leaveIfIdle());
  }

  #leaveIfIdle(): void {
    if (!this.#isInCommand && !this.#programs.any) this.#session.store?.leave();
  }

  /** Tries once more to save the tree after the last command. Call it before anything else changes or reads the steps. */
  async finishLast({ signal }: CallScope): Promise<void> {
    if (this.#unfinished) {
      const { step, compare } = this.#unfinished;
      this.#unfinished = undefined;
      this.#finishing = compare()
        .then((changes) => void Object.assign(step, { whyNotHeld: undefined }, changes ?? { isPassed: true }))
        .catch((error: unknown) => void (step.whyNotHeld = `could not be saved: ${describeFailedSave(error)}`))
        .finally(() => this.#leaveIfIdle());
    }
    if (this.#finishing) await unlessStopped(this.#finishing, signal);
    this.#finishing = undefined;
  }

  /** Resolves to why there is no checkpoint, if there is none. A stop ends the wait, but not the first save. */
  async #saveTree(store: StepStore, { signal, report }: CallScope): Promise<string | undefined> {
    const { workspace, history, commands } = this.#session;
    if (!this.#surveysAnyFolder && isHomeOrRoot(workspace.root)) return "the working folder is a home or a root";
    if (this.#tooLarge && performance.now() < this.#tooLarge.until) return describeFailedSave(this.#tooLarge.error);
    // What the user saves while the profile loads must not pass for the command's work.
    await commands.start(signal);
    report(WAITING);
    try {
      await unlessStopped(
        history.catchUp((wantsChanges) => store.beginCommand(wantsChanges, report)),
        signal,
      );
      return undefined;
    } catch (error) {
      signal.throwIfAborted();
      if (codeOf(error) === "ERR_LIMIT") this.#tooLarge = { error, until: performance.now() + TOO_LARGE_PAUSE_MS };
      return describeFailedSave(error);
    } finally {
      report("Working");
    }
  }

  async begin(label: string, command: string, scope: CallScope): Promise<Recording> {
    const { store, history, knowledge, workspace, commands, closing } = this.#session;
    const leave = announce({ paths: [workspace.root], isFileTool: false });
    const end = (): void => {
      this.#isInCommand = false;
      this.#leaveIfIdle();
    };
    this.#isInCommand = true;
    let catchUp: Awaited<ReturnType<typeof knowledge.follow>>, why: string | undefined;
    try {
      why = store && (await this.#saveTree(store, scope));
      catchUp = await knowledge.follow(scope.signal);
    } catch (error) {
      leave();
      end();
      throw error;
    }
    const isElsewhere = !contains(workspace.root, commands.shell.cwd);
    const mayMoveIn = MOVES_FROM_OUTSIDE.test(command) || (isElsewhere && /\bmv\b/.test(command));
    const [began, beganInCompany] = [performance.now(), this.#programs.anyOfOtherSets];

    const record = async (store: StepStore, company: Activity[]): Promise<Step | undefined> => {
      if (why) return history.add({ label, isCommand: true, whyNotHeld: ranWithout(why) });
      const tookMs = performance.now() - began;
      const hadCompany = company.length > 0 || beganInCompany || this.#programs.anyOfOtherSets;
      const writtenByOthers = writtenBy(company.filter(({ storeKey }) => storeKey !== store.key));
      const ending = {
        label,
        command: command.slice(0, MAX_SEARCHED_CHARS),
        ended: Date.now(),
        mayMoveIn,
        writtenByOthers,
      };
      const compare = async (report?: CallScope["report"]): Promise<Changes | undefined> => {
        const ended = await store.endCommand(ending, report);
        const [files, git] = [ended.step ?? undefined, ended.git.filter((moved) => gitEffects(moved).length > 0)];
        if (!files && git.length === 0) return undefined;
        const doubt = files && doubtAbout(tookMs, hadCompany, ended);
        const hasWrittenIndex = ended.git.some((moved) => moved.hasWrittenIndex);
        return { files, doubt, git, hasWrittenIndex, undoes: undoneByGit(history, command, git, files !== undefined) };
      };
      try {
        const changes = await compare(scope.report);
        return changes && history.add({ label, isCommand: true, ...changes });
      } catch (error) {
        const whyNotHeld = `could not be saved, which the next call tries once more: ${describeFailedSave(error)}`;
        this.#unfinished = { step: history.add({ label, isCommand: true, whyNotHeld }), compare };
        return this.#unfinished.step;
      }
    };
    return {
      end: async (reply: Reply | undefined) => {
        const [company, program] = [leave(), reply?.program?.running ? reply.program : undefined];
        if (program) this.#programs.add(program);
        const [step] = await Promise.all([
          store && record(store, company),
          catchUp(writtenBy(company), closing).catch(() => {}),
        ]);
        if (program && store && !why) history.addSequel(program, label, step);
        end();
        store?.pruneSoon();
        return step;
      },
    };
  }
}
