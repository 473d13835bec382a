import { absolutePath } from "./absolute-path.js";
import type {
  CheckpointDiffSummary,
  CheckpointHistory,
  CheckpointsOptions,
  RestoreSummary,
  SaveResult,
  Uncompared,
} from "./binding.js";
import { beginAndWait, CALL, withCall, type Call, type CallOptions } from "./call.js";
import { codedError, type CodedError } from "./errors.js";
import { native } from "./native.js";
import { checkArgument, checkOptions, type Schema } from "./options/check.js";
import { callback, number, string, strings } from "./options/rules.js";
import { SerialQueue } from "./queue.js";
import { collect, itemsOf } from "./search/matches.js";
import { SCAN } from "./search/scan.js";
import { defaultStores } from "./state-folder.js";

const CHECKPOINTS: Schema<CheckpointsOptions> = {
  store: string,
  maxBytes: number,
  maxFileSize: number,
  exclude: strings,
  cache: SCAN.cache,
};

/** How far a save has come. */
export interface SaveProgress {
  /** The files and links covered so far. */
  files: number;
  /** The total size of those files. */
  bytes: number;
}

/** The options of `Checkpoints.save`. */
export interface SaveOptions extends CallOptions {
  /** Any text, for `list` to show. */
  label?: string;
  /** Called about ten times a second, and once at the end. */
  onProgress?: (progress: SaveProgress) => unknown;
}

const SAVE: Schema<SaveOptions> = { label: string, onProgress: callback, ...CALL };

/** The options of `Checkpoints.restore`. */
export interface RestoreOptions extends CallOptions {
  /** Only these files and folders: plain paths from the root, never globs. Default: the whole tree. */
  paths?: string | readonly string[];
}

const RESTORE: Schema<RestoreOptions> = { paths: strings, ...CALL };

/** The options of `Checkpoints.changes`. */
export interface ChangesOptions extends RestoreOptions {
  /** The id of the checkpoint to compare with. Default: the tree as it is. */
  to?: string;
}

const CHANGES: Schema<ChangesOptions> = { to: string, ...RESTORE };

/** The options of `Checkpoints.diff`. */
export interface CheckpointDiffOptions extends ChangesOptions {
  /** How many unchanged lines surround each change. Default: 3. */
  context?: number;
}

const CHECKPOINT_DIFF: Schema<CheckpointDiffOptions> = { context: number, ...CHANGES };

/** What happened to one file or symbolic link. */
export interface FileChange {
  /** Relative to the root, with `/`. */
  path: string;
  /** A change of permissions, or between a file and a link, is `modified`. */
  type: "added" | "modified" | "deleted";
}

/** What `Checkpoints.changes` resolves to. */
export interface ChangesResult extends Uncompared {
  /** In path order. */
  changes: FileChange[];
}

/** What `Checkpoints.diff` resolves to. */
export interface CheckpointDiff extends CheckpointDiffSummary {
  /** In git's format, or `""` if nothing has changed. A file that is not UTF-8 text is only named. */
  patch: string;
}

/** What `Checkpoints.restore` resolves to. */
export interface RestoreResult extends RestoreSummary {
  /** What the restore did, in path order: a file that it brought back is `added`. */
  changes: FileChange[];
}

/** What a restore rejects with when it fails or is stopped after it has saved the present. */
export interface RestoreError extends CodedError, Pick<RestoreResult, "undo" | "changes" | "evicted"> {}

/** One item of `Checkpoints.list`. */
export interface Checkpoint {
  /** As `save` gave it. */
  id: string;
  /** As given to `save`. That of an `undo` is `before restoring <id>`. */
  label: string | undefined;
  /** When it was saved, in milliseconds since 1970. */
  time: number;
}

const checkId = (id: string): string => checkArgument("id", string, id);
const pathList = (paths: RestoreOptions["paths"]): string[] | undefined =>
  paths === undefined ? undefined : [paths].flat();

/** Saves the state of a folder, shows what has changed since, and puts it back. Calls run in the order made. */
export class Checkpoints implements AsyncDisposable {
  readonly #native: CheckpointHistory;
  readonly #queue = new SerialQueue();
  #isClosed = false;

  /** Nothing is read or written before the first call. */
  constructor(root: string | URL, options: CheckpointsOptions = {}) {
    const [folder, checked] = [absolutePath("root", root), checkOptions(CHECKPOINTS, options)];
    const stores = checked.store === undefined ? defaultStores() : "";
    this.#native = new native.CheckpointHistory(folder, checked, stores);
  }

  #start<T>(start: () => Promise<T>): Promise<T> {
    if (this.#isClosed) throw codedError("ERR_CLOSED", "The checkpoints have been closed");
    return this.#queue.run(start);
  }

  #run<T>(call: Call, start: () => Promise<T>): Promise<T> {
    call.throwIfStopped();
    return call.result(this.#start(start));
  }

  /** Saves the tree as it is. A call that rejects leaves no checkpoint. */
  async save(options: SaveOptions = {}): Promise<SaveResult> {
    let work: Promise<SaveResult> | undefined;
    try {
      const { id, skipped, evicted } = await collect(SAVE, options, options?.onProgress, (call, { label }) => {
        return (work = this.#start(() => this.#native.save(call, label)));
      });
      return { id, skipped, evicted };
    } catch (error) {
      // The stop may have come during the commit, or the last `onProgress`.
      const late = work;
      if (late) this.#queue.run(async () => this.#native.remove(new native.Call(), (await late).id)).catch(() => {});
      throw error;
    }
  }

  /** The files that have changed since the checkpoint `id`. */
  changes(id: string, options: ChangesOptions = {}): Promise<ChangesResult> {
    return withCall(CHANGES, options, async (call, { to, paths }) => {
      checkId(id);
      const { leftOut } = await this.#run(call, () => this.#native.changes(call.native, id, to, pathList(paths)));
      return { changes: await itemsOf<FileChange>(call), leftOut };
    });
  }

  /** The changes since the checkpoint `id`, as a patch. */
  diff(id: string, options: CheckpointDiffOptions = {}): Promise<CheckpointDiff> {
    return withCall(CHECKPOINT_DIFF, options, async (call, { to, paths, context }) => {
      checkId(id);
      const summary = await this.#run(call, () => this.#native.diff(call.native, id, to, pathList(paths), context));
      let patch = "";
      await call.drain((batch) => (patch += batch));
      return { patch, ...summary };
    });
  }

  /** Saves the present as `undo`, then puts the checkpoint `id` back. Midway, it rejects with a `RestoreError`. */
  restore(id: string, options: RestoreOptions = {}): Promise<RestoreResult> {
    return withCall(RESTORE, options, async (call, { paths }) => {
      checkId(id);
      let failure: Partial<RestoreError> | undefined;
      const start = (): Promise<RestoreSummary> =>
        this.#native.restore(call.native, id, pathList(paths)).catch((error: RestoreError) => {
          throw (failure = error);
        });
      try {
        const { undo, leftOut, evicted } = await this.#run(call, start);
        return { undo, changes: await itemsOf<FileChange>(call), leftOut, evicted };
      } catch (error) {
        // A stop takes the place of the native error.
        const { undo, changes, evicted } = failure ?? {};
        throw Object.assign(error as Error, undo && { undo, changes, evicted });
      }
    });
  }

  /** The checkpoints of this root, oldest first. */
  list(options: CallOptions = {}): Promise<Checkpoint[]> {
    return withCall(CALL, options, async (call) => {
      await this.#run(call, () => this.#native.list(call.native));
      const rows = await itemsOf<[string, string | null, number]>(call);
      return rows.map(([id, label, time]) => ({ id, label: label ?? undefined, time }));
    });
  }

  /** Removes a checkpoint, and frees the space that only it needed. */
  remove(id: string, options: CallOptions = {}): Promise<void> {
    return withCall(CALL, options, async (call) => {
      checkId(id);
      await this.#run(call, () => this.#native.remove(call.native, id));
    });
  }

  /** Lets the calls made so far finish, and refuses later ones with `ERR_CLOSED`. The checkpoints stay in the store. */
  close(options: CallOptions = {}): Promise<void> {
    return beginAndWait(options, async () => {
      this.#isClosed = true;
      // A stopped save adds its removal.
      while (this.#queue.idle) await this.#queue.idle;
      this.#native.release();
    });
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}
