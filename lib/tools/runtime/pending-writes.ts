// The file tools' calls that have yet to end. A read takes no turn, and a call may be approved before an earlier one.
import { someOf } from "./output.js";
import { unlessStopped } from "./stopping.js";
import { contains } from "./workspace.js";

/** How long a call waits for them. They may be behind a long command, or a person. */
const MAX_WAIT_MS = 500;

export interface PendingWrite {
  tool: string;
  /** As they were typed, but absolute. They are known once it has had its turn. */
  paths: string[];
  /** While it waits to search again, it may come to write anything at this path. */
  mayWriteIn?: string | undefined;
  done: Promise<void>;
  end(): void;
}

export class PendingWrites {
  readonly #calls = new Set<PendingWrite>();

  get all(): PendingWrite[] {
    return [...this.#calls];
  }

  add(tool: string): PendingWrite {
    let resolve!: () => void;
    const done = new Promise<void>((settle) => (resolve = settle));
    const call: PendingWrite = { tool, paths: [], done, end: () => this.#calls.delete(call) && resolve() };
    this.#calls.add(call);
    return call;
  }

  /** Those of `calls` that have yet to write one of `paths`. */
  at(paths: string[], calls: PendingWrite[]): PendingWrite[] {
    const wanted = new Set(paths);
    const writesThere = ({ paths: own, mayWriteIn }: PendingWrite): boolean =>
      mayWriteIn ? paths.some((path) => contains(mayWriteIn, path)) : own.some((path) => wanted.has(path));
    return calls.filter((call) => this.#calls.has(call) && writesThere(call));
  }

  /** The same for anything in `folder`. */
  within(folder: string, calls: PendingWrite[]): PendingWrite[] {
    const writesThere = ({ paths, mayWriteIn }: PendingWrite): boolean =>
      mayWriteIn
        ? contains(folder, mayWriteIn) || contains(mayWriteIn, folder)
        : paths.some((path) => contains(folder, path));
    return calls.filter((call) => this.#calls.has(call) && writesThere(call));
  }

  /** Gives `calls` a moment to end. */
  async waitFor(calls: PendingWrite[], signal: AbortSignal): Promise<void> {
    if (calls.length === 0) return;
    let timer: NodeJS.Timeout | undefined;
    const moment = new Promise((resolve) => (timer = setTimeout(resolve, MAX_WAIT_MS)));
    const ended = Promise.all(calls.map(({ done }) => done));
    await unlessStopped(Promise.race([ended, moment]), signal).finally(() => clearTimeout(timer));
  }

  /** For the model, which takes its calls to run in their order. */
  noteOn(calls: PendingWrite[]): string | false {
    const tools = calls.filter((call) => this.#calls.has(call)).map(({ tool }) => tool);
    return (
      tools.length > 0 && `This ran before your earlier call of ${someOf([...new Set(tools)])}, which was still waiting`
    );
  }
}
