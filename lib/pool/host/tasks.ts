// The unfinished tasks of a pool. The scheduler knows them by key, and their files by number.
import { codedError } from "../../errors.js";
import type { PoolTask, WorkerCall } from "../options.js";
import { pack, type Packed } from "../values.js";
import type { ProgressFeed } from "./progress-feed.js";
import { findWorkerFile, resolveWorkerPath } from "./worker-file.js";

/** Finding a file costs more than a small task, but a file may also come, go or be linked anew. */
const PATH_MEMORY_MS = 100;

/** Whoever waits for a task's result. */
export interface Watcher {
  resolve(result: unknown): void;
  reject(error: unknown): void;
  progress?: ProgressFeed | undefined;
}

export interface Task {
  key: number;
  id: string | number | undefined;
  executableFilePath: string | URL;
  kind: number;
  args: Packed;
  unlisted: boolean;
  watcher: Watcher | undefined;
}

export const idOf = (task: Task): string | number => task.id ?? `task-${task.key}`;

export function packArgs({ args }: WorkerCall): Packed {
  return pack("args", args ?? []);
}

export class Tasks {
  /** The file of each kind. */
  readonly files: string[] = [];
  readonly #kindOfFile = new Map<string, number>();
  readonly #kindOfPath = new Map<string, number>();
  #pathsExpireAt = 0;
  readonly #byKey = new Map<number, Task>();
  readonly #ids = new Set<string | number>();
  #lastKey = 0;

  get size(): number {
    return this.#byKey.size;
  }

  get(key: number | undefined): Task | undefined {
    return key === undefined ? undefined : this.#byKey.get(key);
  }

  all(): Task[] {
    return [...this.#byKey.values()];
  }

  check(options: PoolTask & { unlisted?: boolean }, watcher: Watcher | undefined, now: number): Task {
    const { id, executableFilePath, unlisted = false } = options;
    const args = packArgs(options);
    if (id !== undefined && this.#ids.has(id)) {
      throw codedError("ERR_DUPLICATE_ID", `Failed to add a task: an unfinished one has the id ${JSON.stringify(id)}`);
    }
    const kind = this.#kindOf(executableFilePath, now);
    return { key: ++this.#lastKey, id, executableFilePath, kind, args, unlisted, watcher };
  }

  insert(task: Task): void {
    this.#byKey.set(task.key, task);
    if (task.id !== undefined) this.#ids.add(task.id);
  }

  remove(task: Task): void {
    this.#byKey.delete(task.key);
    if (task.id !== undefined) this.#ids.delete(task.id);
  }

  #kindOf(given: string | URL, now: number): number {
    if (now >= this.#pathsExpireAt) {
      this.#kindOfPath.clear();
      this.#pathsExpireAt = now + PATH_MEMORY_MS;
    }
    // Only an absolute path can be a key as it stands.
    let kind = this.#kindOfPath.get(given as string);
    if (kind !== undefined) return kind;
    const path = resolveWorkerPath(given);
    kind = this.#kindOfPath.get(path);
    if (kind !== undefined) return kind;
    const file = findWorkerFile(path);
    kind = this.#kindOfFile.get(file) ?? this.files.push(file) - 1;
    this.#kindOfFile.set(file, kind);
    this.#kindOfPath.set(path, kind);
    return kind;
  }
}
