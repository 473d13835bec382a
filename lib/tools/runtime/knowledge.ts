// What the model has seen of each file, so that it replaces nothing that it does not know of.
import { stat } from "node:fs/promises";
import { resolve } from "node:path";
import type { FileStamp } from "../../binding.js";
import { CALL, invoke, type CallOptions } from "../../call.js";
import { native } from "../../native.js";
import { ToolError } from "./failure.js";
import type { CheckedWrite } from "./plan.js";
import type { Written } from "./reply.js";
import type { Workspace } from "./workspace.js";

export const ABSENT = "absent";
/** How many of a file's versions stay known in whole, for when an undo brings one back. */
const MAX_WHOLE_VERSIONS = 16;
/** Each command costs two `stat`s of each file that is followed. */
const MAX_FOLLOWED_FILES = 2000;
const MAX_FOLLOWED_BYTES = 64 * 2 ** 20;

interface Known {
  /** What the model last read or wrote, or what its own commands have made of that. */
  version: string;
  whole: string[];
  /** Of a version that it is reading in parts: how far it has seen each line, by the line's index. */
  seen?: { version: string; columns: Map<number, number>; wholeLines: number };
  /** The last version that came of a change which the model was not shown in full. */
  unshown?: string;
  onDisk?: { fingerprint: string; version: string };
}

/** A piece of a line that was shown. `end` is `Infinity` if the line ends in it. */
export interface Piece {
  line: number;
  start: number;
  end: number;
}

/** Lines in a row that were seen up to the same column, or else in whole. */
export interface SeenRun {
  line: number;
  count: number;
  column?: number;
}

/** A `Known` as JSON. */
export interface SavedFile {
  path: string;
  version: string;
  whole: readonly string[];
  seen?: { version: string; runs: readonly SeenRun[] };
}

function runsOf(columns: Map<number, number>): SeenRun[] {
  const runs: SeenRun[] = [];
  for (const [line, column] of columns) {
    const last = runs.at(-1);
    if (last && last.line + last.count === line && (last.column ?? Infinity) === column) last.count++;
    else runs.push({ line, count: 1, ...(column < Infinity && { column }) });
  }
  return runs;
}

export const versionsOf = (paths: string[], signal: AbortSignal | undefined): Promise<string[]> =>
  paths.length === 0
    ? Promise.resolve([])
    : invoke<CallOptions, string[]>(CALL, { signal }, (call) => native.fileVersions(call, paths));

export class Knowledge {
  /** By real path. The one that was used last comes last. */
  readonly #files = new Map<string, Known>();

  constructor(
    private readonly workspace: Workspace,
    /** Whether one of the model's own jobs, which has since ended, was running at a time. */
    private readonly wasJobRunning: (time: number) => boolean,
  ) {}

  save(): SavedFile[] {
    return Array.from(this.#files, ([path, { version, whole, seen }]) => ({
      path: this.workspace.relative(path),
      version,
      whole: [...new Set(whole)],
      ...(seen && { seen: { version: seen.version, runs: runsOf(seen.columns) } }),
    }));
  }

  load(files: readonly SavedFile[]): void {
    for (const { path, version, whole, seen } of files) {
      const known: Known = { version, whole: [...whole] };
      if (seen) {
        const columns = new Map<number, number>();
        for (const { line, count, column = Infinity } of seen.runs) {
          for (let index = 0; index < count; index++) columns.set(line + index, column);
        }
        const wholeLines = [...columns.values()].filter((column) => column === Infinity).length;
        known.seen = { version: seen.version, columns, wholeLines };
      }
      this.#files.set(resolve(this.workspace.root, path), known);
    }
  }

  #learn(path: string, version: string, isWhole: boolean): Known {
    const known = this.#files.get(path) ?? { version, whole: [] };
    known.version = version;
    if (isWhole) known.whole = [...known.whole.slice(-MAX_WHOLE_VERSIONS), version];
    this.#files.delete(path);
    this.#files.set(path, known);
    return known;
  }

  read(path: string, version: string, totalLines: number, pieces: Piece[]): void {
    const known = this.#learn(path, version, false);
    if (known.whole.includes(version)) return;
    const seen = known.seen?.version === version ? known.seen : { version, columns: new Map(), wholeLines: 0 };
    for (const { line, start, end } of pieces) {
      const column = seen.columns.get(line) ?? 0;
      if (start > column || end <= column) continue;
      seen.columns.set(line, end);
      if (end === Infinity) seen.wholeLines++;
    }
    known.seen = seen.wholeLines < totalLines ? seen : undefined;
    this.#learn(path, version, !known.seen);
  }

  /** The model has read or made this version, so nobody has changed the file behind its back. */
  isCurrent(path: string, version: string | undefined): boolean {
    return version !== undefined && this.#files.get(path)?.version === version;
  }

  /** It throws if the model does not know enough of what a write would replace. */
  async check(writes: CheckedWrite[]): Promise<void> {
    for (const { path, version, needs, otherwise } of writes) {
      const known = this.#files.get(path);
      if (!needs || version === ABSENT || known?.whole.includes(version)) continue;
      if (needs === "fresh" && (known?.version ?? version) === version) continue;
      const { size, mtimeMs } = await stat(path);
      const isStale = known !== undefined && known.version !== version && !this.wasJobRunning(mtimeMs);
      if (needs === "fresh" && !isStale) this.#learn(path, version, false);
      if (needs === "fresh" ? !isStale : size === 0) continue;
      const [problem, advice] =
        isStale || (known?.unshown === version && known.whole.length > 0)
          ? ["has changed since you read it", "Read it again first"]
          : ["has content that you have not read", "Read all of it first"];
      throw new ToolError(
        `${this.workspace.show(path)} ${problem}, so nothing was written. ${[advice, otherwise].filter(Boolean).join(", or ")}.`,
      );
    }
  }

  /** A file that had changed behind the model's back stays so. */
  wrote(written: Written[], writes: CheckedWrite[]): void {
    const replaced = new Map(writes.map(({ path, version }) => [path, version]));
    const learnt = written
      .filter(({ path, isUnnamed }) => !isUnnamed || this.#files.has(path))
      .map((file) => {
        const source = file.from ?? file.path;
        const [known, old] = [this.#files.get(source), replaced.get(source) ?? ABSENT];
        const wasWhole = file.isAuthored || (known?.whole.includes(old) ?? false);
        return {
          ...file,
          isWhole: wasWhole && !file.isUnshown,
          isStale: !wasWhole && known !== undefined && known.version !== old && old !== ABSENT,
        };
      });
    for (const { path, version, isWhole, isStale, isUnshown } of learnt) {
      if (isStale) continue;
      const known = this.#learn(path, version, isWhole);
      if (isUnshown) known.unshown = version;
    }
  }

  /** The version on disk of each file that is not too large. Only those whose `stat` has changed are read. */
  async #onDisk(files: [string, Known][], signal: AbortSignal): Promise<(string | undefined)[]> {
    if (files.length === 0) return [];
    const paths = files.map(([path]) => path);
    const stamps = await invoke<CallOptions, FileStamp[]>(CALL, { signal }, (call) => native.fileStamps(call, paths));
    const looks = files.map(([path, known], index) => {
      const { size, fingerprint } = stamps[index]!;
      const version = known.onDisk?.fingerprint === fingerprint ? known.onDisk?.version : undefined;
      return { path, known, fingerprint, size, version };
    });
    const unread = looks.filter(({ version, size }) => !version && size <= MAX_FOLLOWED_BYTES);
    for (const [index, version] of (
      await versionsOf(
        unread.map(({ path }) => path),
        signal,
      )
    ).entries()) {
      const look = unread[index]!;
      look.version = version;
      look.known.onDisk = look.fingerprint ? { fingerprint: look.fingerprint, version } : undefined;
    }
    return looks.map(({ version }) => version);
  }

  /**
   * Call it before the model's own command or undo, and what it returns afterwards. Files that the model knew as they
   * were then stay fresh, apart from those at the paths `except`.
   */
  async follow(signal: AbortSignal): Promise<(except: string[], signal: AbortSignal) => Promise<void>> {
    const files = [...this.#files].slice(-MAX_FOLLOWED_FILES);
    const before = await this.#onDisk(files, signal);
    const isFresh = ([, { version, whole }]: [string, Known], index: number): boolean =>
      [version, ABSENT, ...whole].includes(before[index] ?? "");
    const fresh = files.filter(isFresh);
    return async (except, signal) => {
      const followed = fresh.filter(([path]) => !except.includes(path));
      const after = await this.#onDisk(followed, signal);
      for (const [index, [, known]] of followed.entries()) known.version = after[index] ?? known.version;
    };
  }
}
