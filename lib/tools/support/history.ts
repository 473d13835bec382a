// A checkpoint before and after each call that can write. What differs between two calls is not the model's doing.
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { Checkpoints, type SaveResult } from "../../index.js";
import { ToolError } from "./failure.js";
import { someOf, withNotes } from "./output.js";
import type { Context, Reply } from "./tool.js";
import type { Workspace } from "./workspace.js";

/** How long a checkpoint may hold up a call. */
const MAX_DELAY_MS = 5000;
const MAX_FIRST_SAVE_MS = 120_000;
const PREPARE_DELAY_MS = 200;
const MAX_STEPS = 100;

/** A call that changed something. */
export interface Step {
  label: string;
  /** Absent if the call ran without checkpoints. */
  saved?: { before: string; after: string };
  changes: { path: string; type: string }[];
  /** What the call may have changed, and a checkpoint leaves out. */
  uncovered: string[];
}

function inOnlyOne(one: string[], other: string[]): string[] {
  const [inOne, inOther] = [new Set(one), new Set(other)];
  return [...one, ...other].filter((path) => inOne.has(path) !== inOther.has(path));
}

export class History {
  /** Oldest first. */
  readonly steps: Step[] = [];
  readonly #workspace: Workspace;
  readonly #store: string | undefined;
  readonly #closing: AbortSignal;
  #checkpoints: Checkpoints | undefined;
  #whyOff: string | undefined;
  #timer: NodeJS.Timeout | undefined;
  #firstSave: Promise<unknown> | undefined;
  #isReady = false;
  /** Only one call waits for the first save, however long that takes. */
  #hasWaited = false;
  #turn: Promise<unknown> = Promise.resolve();

  constructor(workspace: Workspace, store: string | boolean, closing: AbortSignal) {
    this.#workspace = workspace;
    this.#store = typeof store === "string" ? store : undefined;
    this.#closing = closing;
    if (store === false) this.#whyOff = "the host has turned checkpoints off";
  }

  prepareSoon(): void {
    this.#timer ??= setTimeout(() => void this.#prepare(), PREPARE_DELAY_MS).unref();
  }

  /** The first save reads the whole tree, so it runs on its own. */
  #prepare(): Promise<unknown> {
    return (this.#firstSave ??= this.#save("tools: first", MAX_FIRST_SAVE_MS).then(() => (this.#isReady = true)));
  }

  /** A failure turns checkpoints off, and never fails the call. */
  async #save(label: string, timeoutMs: number): Promise<SaveResult | undefined> {
    if (this.#whyOff || this.#closing.aborted) return undefined;
    try {
      this.#checkpoints ??= new Checkpoints(this.#workspace.root, { store: this.#store, cache: true });
      return await this.#checkpoints.save({ label, signal: this.#closing, timeoutMs });
    } catch (error) {
      const { name, message } = error as Error;
      this.#whyOff = name === "TimeoutError" ? "the folder is too large to save in time" : message;
      return undefined;
    }
  }

  /** Calls that can write take turns in the order made, so that each change belongs to one of them. */
  async inTurn<T>(signal: AbortSignal, work: () => Promise<T>): Promise<T> {
    const earlier = this.#turn;
    let release!: (after: unknown) => void;
    this.#turn = new Promise((resolve) => (release = resolve));
    try {
      signal.throwIfAborted();
      await Promise.race([earlier, once(signal, "abort")]);
      signal.throwIfAborted();
      return await work();
    } finally {
      release(earlier);
    }
  }

  /** Runs `work` as one step. It tells `wrote` of each file that it knows it has changed. */
  record(label: string, { signal }: Context, work: (wrote: (path: string) => void) => Promise<Reply>): Promise<Reply> {
    return this.inTurn(signal, async () => {
      if (!this.#hasWaited) await Promise.race([this.#prepare(), sleep(MAX_DELAY_MS, null, { signal, ref: false })]);
      this.#hasWaited = true;
      const before = this.#isReady ? await this.#save(`tools: before ${label}`, 2 * MAX_DELAY_MS) : undefined;
      signal.throwIfAborted();
      const written: string[] = [];
      const [outcome] = await Promise.allSettled([work((path) => void written.push(this.#workspace.relative(path)))]);
      // A file tool that fails has changed nothing.
      if (outcome.status === "rejected" && before === undefined) throw outcome.reason;
      const step = await this.#finish(label, before, written);
      if (outcome.status === "rejected") throw outcome.reason;
      const note = step.saved
        ? step.uncovered.length > 0 && `undo does not cover ${this.showPaths(step.uncovered)}`
        : !this.#whyOff && "undo does not cover this call: the first checkpoint is still being saved";
      return { ...outcome.value, text: withNotes(outcome.value.text, note) };
    });
  }

  async #finish(label: string, before: SaveResult | undefined, written: string[]): Promise<Step> {
    const step: Step = { label, changes: [], uncovered: [] };
    const after = before && (await this.#save(`tools: after ${label}`, 2 * MAX_DELAY_MS));
    const compared = after && (await this.#checkpoints?.changes(before.id, { to: after.id }).catch(() => undefined));
    if (compared) {
      const changed = new Set(compared.changes.map(({ path }) => path));
      const large = inOnlyOne(before.skipped.tooLarge, after.skipped.tooLarge);
      step.saved = { before: before.id, after: after.id };
      step.changes = compared.changes;
      step.uncovered = [...new Set([...written, ...compared.leftOut, ...large])].filter((path) => !changed.has(path));
    }
    if (!step.saved || step.changes.length > 0 || step.uncovered.length > 0) this.steps.push(step);
    if (this.steps.length > MAX_STEPS) this.steps.shift();
    return step;
  }

  /** The last `count` steps, oldest first. It throws if checkpoints are off. */
  latest(count = 1): { steps: Step[]; checkpoints: Checkpoints } {
    if (this.#whyOff)
      throw new ToolError(`changes and undo are off: ${this.#whyOff}. Use git, or edit the files back.`);
    return { steps: this.steps.slice(-Math.max(1, count)), checkpoints: this.#checkpoints! };
  }

  showPaths(paths: string[]): string {
    return someOf(paths.map((path) => this.#workspace.show(path)));
  }

  /** What a step's checkpoints do not hold. */
  gapIn({ saved, uncovered, label }: Step): string | false {
    if (!saved) return `Not covered: ${label} ran before the first checkpoint was saved`;
    return (
      uncovered.length > 0 && `Not covered, as ignored, too large or outside the folder: ${this.showPaths(uncovered)}`
    );
  }

  async close(): Promise<void> {
    clearTimeout(this.#timer);
    await this.#firstSave;
    await this.#checkpoints?.close();
  }
}
