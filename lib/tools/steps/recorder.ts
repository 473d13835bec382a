// Holds what a call may change, and afterwards records what it did change. A failure here never fails the call.
import { realpathSync } from "node:fs";
import { homedir } from "node:os";
import { dirname } from "node:path";
import { codeOf } from "../runtime/failure.js";
import type { Session } from "../runtime/session.js";
import { unlessStopped } from "../runtime/stopping.js";
import type { Context, Reply, RunContext } from "../runtime/tool.js";
import { contains } from "../runtime/workspace.js";
import type { Step } from "./history.js";
import { announce, type Activity } from "./neighbours.js";
import type { Ended, StepStore } from "./store.js";

/** A person can save a file within a longer time without anything else to show for it. */
const MAX_CERTAIN_MS = 1000;
/** Finding that a tree does not fit in the store takes a minute, so that is not tried again at once. */
const TOO_LARGE_PAUSE_MS = 10 * 60_000;
const WAITING = "Waiting for a checkpoint";
/** An `mv` with a path that may lead out of the tree. */
const MOVES_FROM_OUTSIDE = /\bmv\b[^;&|\n]{0,4096}?[\s"'](\/|~|\$|\.\.)/;

/** A call between its hold and its step. */
export interface Recording {
  /** `reply` is absent if the call failed or was stopped. It never rejects. */
  end(reply: Reply | undefined): Promise<Step | undefined>;
}

function whyNotHeld(error: unknown): string {
  if (codeOf(error) === "ERR_LIMIT") return "the folder is too large for the checkpoint store";
  if (codeOf(error) === "ENOSPC") return "the disk of the checkpoint store is full";
  return (error as Error).message;
}

/** Copying such a folder would take in keys, mail and photos. */
function isHomeOrRoot(folder: string): boolean {
  try {
    return dirname(folder) === folder || contains(folder, realpathSync.native(homedir()));
  } catch {
    return false;
  }
}

function doubtAbout(tookMs: number, hadCompany: boolean, { hasLaterWrites }: Ended): string | undefined {
  if (tookMs > MAX_CERTAIN_MS) return `ran for ${(tookMs / 1000).toFixed(1)} s`;
  if (hadCompany) return "ran beside a call of another tool set";
  return hasLaterWrites ? "had to wait for its checkpoint" : undefined;
}

export class Recorder {
  readonly #session: Session;
  readonly #surveysAnyFolder: boolean;
  #tooLarge: { error: unknown; until: number } | undefined;

  constructor(session: Session, { surveysAnyFolder }: { surveysAnyFolder: boolean }) {
    this.#session = session;
    this.#surveysAnyFolder = surveysAnyFolder;
  }

  async beginWrites(label: string, { writes, signal, report }: RunContext): Promise<Recording> {
    const { store, history, knowledge } = this.#session;
    const paths = writes.map(({ path }) => path);
    report(WAITING);
    const [held] = await Promise.allSettled([store?.hold(paths, label, signal)]);
    report("Working");
    const activity = { paths, isFileTool: true, storeKey: held.status === "fulfilled" ? store?.key : undefined };
    const leave = announce(activity);
    return {
      async end(reply) {
        const wrote = reply?.wrote ?? [];
        const replaced = new Map(writes.map(({ path, version }) => [path, version]));
        activity.paths = wrote.map(({ path }) => path);
        leave();
        knowledge.wrote(wrote, writes);
        if (!store) return undefined;
        try {
          if (held.status === "rejected") throw held.reason;
          const files = await store.record(
            held.value!,
            Object.fromEntries(wrote.map((file) => [file.path, file.version])),
            label,
          );
          return files ? history.add({ label, files }) : undefined;
        } catch (error) {
          // A patch may also change a mode alone, or remove a link.
          const isUnchanged = wrote.every(
            ({ path, version, isAuthored }) => isAuthored && replaced.get(path) === version,
          );
          return isUnchanged ? undefined : history.add({ label, whyNotHeld: whyNotHeld(error) });
        } finally {
          store.pruneSoon();
        }
      },
    };
  }

  /** The tool adds the step itself, as it knows what that takes back. */
  async beginUndo({ signal }: Context): Promise<Recording> {
    const { history, knowledge, workspace, closing } = this.#session;
    const [previous, catchUp] = [history.steps.at(-1), await knowledge.follow(signal)];
    const leave = announce({ paths: [workspace.root], isFileTool: false });
    return {
      async end() {
        const company = leave();
        if (history.steps.at(-1) === previous) return undefined;
        await catchUp(writtenBy(company), closing).catch(() => {});
        return history.steps.at(-1);
      },
    };
  }

  /** Resolves to why there is no checkpoint, if there is none. A stop ends the wait, but not the first save. */
  async #saveTree(store: StepStore, { signal, report }: Context): Promise<string | undefined> {
    const { workspace, history, commands } = this.#session;
    if (!this.#surveysAnyFolder && isHomeOrRoot(workspace.root)) return "the working folder is a home or a root";
    if (this.#tooLarge && performance.now() < this.#tooLarge.until) return whyNotHeld(this.#tooLarge.error);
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
      store.abandonCommand();
      signal.throwIfAborted();
      if (codeOf(error) === "ERR_LIMIT") this.#tooLarge = { error, until: performance.now() + TOO_LARGE_PAUSE_MS };
      return whyNotHeld(error);
    } finally {
      report("Working");
    }
  }

  async beginCommand(label: string, command: string, context: Context): Promise<Recording> {
    const { store, history, knowledge, workspace, commands, closing } = this.#session;
    const leave = announce({ paths: [workspace.root], isFileTool: false });
    let catchUp: Awaited<ReturnType<typeof knowledge.follow>>, why: string | undefined;
    try {
      why = store && (await this.#saveTree(store, context));
      catchUp = await knowledge.follow(context.signal);
    } catch (error) {
      leave();
      store?.abandonCommand();
      throw error;
    }
    const isElsewhere = !contains(workspace.root, commands.shell.cwd);
    const began = performance.now();

    const record = async (
      store: StepStore,
      company: Activity[],
      reply: Reply | undefined,
    ): Promise<Step | undefined> => {
      const [tookMs, program] = [performance.now() - began, reply?.program?.running ? reply.program : undefined];
      const mayMoveIn = MOVES_FROM_OUTSIDE.test(command) || (isElsewhere && /\bmv\b/.test(command));
      const writtenByOthers = writtenBy(company.filter(({ storeKey }) => storeKey !== store.key));
      const ended = await store.endCommand({ label, mayMoveIn, writtenByOthers }, context.report);
      const git = ended.git.filter(
        (moved) => moved.head || moved.pushedStashes + moved.droppedStashes.length > 0 || moved.hasMovedReferences,
      );
      const files = ended.step ?? undefined;
      const doubt = files && doubtAbout(tookMs, ended.hadCompany || company.length > 0, ended);
      const hasWrittenIndex = ended.git.some((moved) => moved.hasWrittenIndex);
      const step = files || git.length > 0 ? history.add({ label, files, doubt, git, hasWrittenIndex }) : undefined;
      if (program) history.addSequel(program, label, step);
      return step;
    };
    return {
      async end(reply) {
        const company = leave();
        const [recorded] = await Promise.allSettled([
          store && !why ? record(store, company, reply) : undefined,
          catchUp(writtenBy(company), closing),
        ]);
        if (recorded.status === "rejected") why = whyNotHeld(recorded.reason);
        store?.pruneSoon();
        return why
          ? history.add({ label, whyNotHeld: why })
          : recorded.status === "fulfilled"
            ? recorded.value
            : undefined;
      },
    };
  }
}

const writtenBy = (company: Activity[]): string[] =>
  company.flatMap(({ paths, isFileTool }) => (isFileTool ? paths : []));
