// The steps' contents, in the checkpoint store. `src/steps.rs` is the other side. All paths given to it are real.
import { setTimeout as sleep } from "node:timers/promises";
import type { Call as NativeCall, CommandEnd, NativeSteps, PageRequest, UndoRequest } from "../../binding.js";
import { CALL, withCall, type CallOptions } from "../../call.js";
import { native } from "../../native.js";
import { SerialQueue } from "../../queue.js";
import { parseBatch } from "../../search/matches.js";
import { defaultStores } from "../../state-folder.js";
import type { GitState, Movement } from "./git.js";
import { removeExpired } from "./prune.js";

/** How long a call waits for another host to leave the store: `maxWaitMs`, within these bounds. */
const [MIN_LOCK_WAIT_MS, MAX_LOCK_WAIT_MS] = [5000, 30_000];
const DAY_MS = 24 * 3600 * 1000;
/** How long `close` lets the removal of expired checkpoints go on. */
const PRUNING_GRACE_MS = 500;

/** The first of any number of paths, from the working folder or absolute. A folder's ends in `/`. */
export interface Names {
  first: string[];
  count: number;
}

export type ChangeType = "added" | "modified" | "deleted";

export interface Summary {
  id: string;
  groups: { type: ChangeType; isHeld: boolean; names: Names }[];
}

export interface Ended {
  step: Summary | null;
  git: (Movement & { hasWrittenIndex: boolean })[];
  hadCompany: boolean;
  hasLaterWrites: boolean;
}

export interface Undone {
  hasGoneAhead: boolean;
  /** Going ahead changes some file. */
  hasChanges: boolean;
  step: Summary | null;
  /** Why it stopped midway. `step` is then what could not be rolled back. */
  failure: string | null;
  isRolledBack: boolean;
  obstacles: Record<"notHeld" | "onlyCopies" | "shared" | "conflicts" | "blocked", Names>;
  overtakenBy: string[];
  keptFolders: Names;
  hasRest: boolean;
  unmatched: string[];
}

const NONE: Names = { first: [], count: 0 };
const NOTHING_UNDONE = {
  hasChanges: false,
  step: null,
  failure: null,
  isRolledBack: false,
  obstacles: { notHeld: NONE, onlyCopies: NONE, shared: NONE, conflicts: NONE, blocked: NONE },
  overtakenBy: [],
  keptFolders: NONE,
  hasRest: false,
};

/** A heading for the step at an index, a file, or a line of a diff. */
export type Row = { step: number; of: "files" | "diff" } | { path: string; type: ChangeType; remark?: string } | string;

export const isFileRow = (row: Row): row is Extract<Row, { path: string }> => typeof row !== "string" && "path" in row;

interface Options {
  signal?: AbortSignal;
  report?: (message: string) => void;
}

export class StepStore {
  /** Equal for two sets only if they share their store. */
  readonly key: string;
  readonly #folder: string | undefined;
  readonly #native: NativeSteps;
  readonly #queue = new SerialQueue();
  readonly #closing = new AbortController();
  #pruning: Promise<unknown> | undefined;
  #prunedAt = -Infinity;

  /** Nothing is read or written before the first call. */
  constructor(root: string, folder: string | undefined, maxWaitMs: number) {
    this.#folder = folder;
    const stores = folder === undefined ? defaultStores() : "";
    this.key = this.#folder ?? `${stores}\0${root}`;
    const lockWaitMs = Math.min(Math.max(maxWaitMs, MIN_LOCK_WAIT_MS), MAX_LOCK_WAIT_MS);
    const options = { store: this.#folder, cache: "fast" } as const;
    this.#native = new native.NativeSteps(root, options, stores, lockWaitMs);
  }

  /** Without a `signal`, only `close` stops it. */
  #call<T>(start: (call: NativeCall) => Promise<void>, { signal = this.#closing.signal, report }: Options): Promise<T> {
    return withCall<CallOptions, T>(CALL, { signal }, async (call) => {
      let result: T | undefined;
      const read = async (): Promise<void> => {
        for (let batch; (batch = await call.native.next());) {
          for (const item of parseBatch<{ result: T } | { files: number }>(batch)) {
            if ("result" in item) result = item.result;
            else report?.(`Saving a checkpoint: ${item.files} files`);
          }
        }
      };
      await call.result(this.#queue.run(() => Promise.all([start(call.native), read()])));
      return result as T;
    });
  }

  /** Saves the files at `paths`, and gives an id for `record`. */
  hold(paths: string[], label: string, signal: AbortSignal): Promise<string> {
    return this.#call((call) => this.#native.hold(call, paths, label), { signal });
  }

  /** `written` has the version that the call left at each path. */
  record(hold: string, written: Record<string, string>, label: string): Promise<Summary | null> {
    return this.#call((call) => this.#native.record(call, hold, written, label), {});
  }

  /** Saves the tree, and names what has changed in it since it was last saved, other than by a step. */
  look(options: Options): Promise<Names> {
    return this.#call((call) => this.#native.look(call), options);
  }

  /** The same before a command, which `leave` has to follow. */
  beginCommand(wantsChanges: boolean, report: Options["report"]): Promise<Names> {
    return this.#call((call) => this.#native.beginCommand(call, wantsChanges), { report });
  }

  /** If it fails, it can be called again until the tree is next saved. */
  endCommand(end: CommandEnd, report: Options["report"]): Promise<Ended> {
    return this.#call((call) => this.#native.endCommand(call, end), { report });
  }

  /** Tells the other sets on this store that nothing of this one runs any more. */
  leave(): void {
    void this.#queue.run(async () => this.#native.leave());
  }

  /** `null` for a repository that is gone. */
  async gitStates(worktrees: string[], signal: AbortSignal): Promise<(GitState | null)[]> {
    return worktrees.length === 0 ? [] : this.#call((call) => this.#native.gitStates(call, worktrees), { signal });
  }

  /** Steps without files need no store, which may be why they have none. */
  async undo(request: UndoRequest, signal: AbortSignal): Promise<Undone> {
    if (request.steps.length === 0) {
      const unmatched = request.paths ?? [];
      return { ...NOTHING_UNDONE, unmatched, hasGoneAhead: request.mode !== "check" && unmatched.length === 0 };
    }
    return this.#call((call) => this.#native.undo(call, request), { signal });
  }

  async page(request: PageRequest, signal: AbortSignal): Promise<{ rows: Row[]; hasMore: boolean }> {
    if (request.steps.every((id) => !id)) {
      return {
        rows: request.steps.map((_, step) => ({ step, of: "files" as const })).slice(request.offset),
        hasMore: false,
      };
    }
    return this.#call((call) => this.#native.page(call, request), { signal });
  }

  /** Removes expired checkpoints in the background, at most once a day. */
  pruneSoon(): void {
    if (Date.now() - this.#prunedAt < DAY_MS) return;
    this.#prunedAt = Date.now();
    this.#pruning = removeExpired(this.#folder, this.#closing.signal);
  }

  async close(): Promise<void> {
    await Promise.race([this.#pruning, sleep(PRUNING_GRACE_MS, null, { ref: false })]);
    this.#closing.abort();
    await Promise.all([this.#pruning, this.#queue.idle]);
    this.#native.release();
  }
}
