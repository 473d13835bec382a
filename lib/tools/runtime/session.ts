// What the tools of one conversation share.
import { AsyncLocalStorage } from "node:async_hooks";
import { resolve } from "node:path";
import { codedError, show } from "../../errors.js";
import { outsideFence } from "../../fence.js";
import type { SandboxOptions } from "../../index.js";
import { native } from "../../native.js";
import { SerialQueue } from "../../queue.js";
import type { Asking } from "../sandbox/asking.js";
import { forShell } from "../sandbox/options.js";
import { ToolSandbox } from "../sandbox/sandbox.js";
import { CommandRecorder } from "../steps/command-recorder.js";
import { History } from "../steps/history.js";
import { StepStore } from "../steps/store.js";
import type { Approver, ToolEvent } from "../types.js";
import type { Download } from "../web/download.js";
import { AddressPolicy, type Resolver } from "./addresses.js";
import { checkShell, Commands } from "./commands.js";
import { Knowledge } from "./knowledge.js";
import { PendingWrites } from "./pending-writes.js";
import { harmless } from "./progress.js";
import { SavedOutputs } from "./saved-outputs.js";
import type { CallScope } from "./scope.js";
import { ShellFolder } from "./shell-folder.js";
import { anyOf } from "./stopping.js";
import { contains, isHomeOrRoot, Workspace } from "./workspace.js";

/** The options of `createTools` that a session uses, with their defaults filled in. */
export interface SessionSettings {
  cwd: string;
  maxOutputChars: number;
  maxWaitMs: number;
  allowFolders: readonly string[];
  allowAddresses: readonly string[];
  resolveHost?: Resolver;
  shell?: string;
  userEnvironment: boolean;
  checkpoints?: string | boolean;
  env?: Record<string, string | null | undefined>;
  sandbox?: SandboxOptions;
  /** How the model gets more than the sandbox allows. */
  asking: Asking;
  /** All have to agree. */
  approvers: readonly Approver[];
  onEvent?: (event: ToolEvent) => unknown;
  /** Where the shell starts, if not in `cwd`. */
  shellCwd?: string;
  fork?: number;
}

/** The sessions whose turn is held by a host's own tool, further up in the chain of calls. */
const enclosingTurns = new AsyncLocalStorage<{ session: Session; isOver: boolean }[]>();

function checkRange(name: string, value: number, min: number, max: number): number {
  if (value >= min) return Math.floor(Math.min(value, max));
  throw codedError("ERR_INVALID_ARG_VALUE", `Invalid ${name}: expected ${min} or more, got ${value}`);
}

/** A store has secrets, so it must not get into a commit or a package. A home has room for it nowhere else. */
function checkStore(folder: string, root: string): string {
  const path = resolve(folder);
  let isInside = false;
  try {
    isInside = contains(root, native.followLinks(path));
  } catch {
    // A path that leads nowhere costs each call its checkpoint, and the call says so.
  }
  if (folder !== "" && (!isInside || isHomeOrRoot(root))) return path;
  throw codedError(
    "ERR_INVALID_ARG_VALUE",
    `Invalid checkpoints: expected a folder outside ${root}, got ${show(folder)}`,
  );
}

export const NESTED_TURN =
  "A tool that can write has called another of its own set, which would wait for it forever. Give the outer tool a plan without writes or command.";

export class Session {
  /** With its paths made absolute, so that a fork can start from them. */
  readonly settings: SessionSettings;
  readonly maxOutputChars: number;
  readonly maxWaitMs: number;
  readonly outputs: SavedOutputs;
  readonly workspace: Workspace;
  readonly addresses: AddressPolicy;
  readonly commands: Commands;
  readonly sandbox: ToolSandbox | undefined;
  readonly shellFolder: ShellFolder;
  readonly knowledge: Knowledge;
  readonly history = new History();
  /** Absent if the host has turned checkpoints off. */
  readonly store: StepStore | undefined;
  readonly commandRecorder: CommandRecorder;
  /** Calls that can write take turns, so that each change belongs to one of them. */
  readonly writeQueue = new SerialQueue();
  readonly pendingWrites = new PendingWrites();
  /** By address, the latest texts from `fetch`, so that the parts of one belong together. */
  readonly pages = new Map<string, { text: string; details: { url: string; status: number } }>();
  lastDocument: { url: string; page: Download } | undefined;
  /** The step of a call that was stopped may still be on its way. */
  lastRecording: Promise<unknown> | undefined;
  readonly #closing = new AbortController();
  readonly #calls = new Set<Promise<unknown>>();
  #closed: Promise<void> | undefined;

  constructor(settings: SessionSettings) {
    const { checkpoints, fork, onEvent, resolveHost, sandbox } = settings;
    this.maxOutputChars = checkRange("maxOutputChars", settings.maxOutputChars, 200, 2 ** 24);
    this.maxWaitMs = checkRange("maxWaitMs", settings.maxWaitMs, 1, 2 ** 31 - 1);
    this.outputs = new SavedOutputs({ pinsFolder: sandbox !== undefined });
    this.workspace = new Workspace(settings.cwd, settings.allowFolders, this.outputs, () => this.sandbox);
    const folder = typeof checkpoints === "string" ? checkStore(checkpoints, this.workspace.root) : undefined;
    const shell = settings.shell === undefined ? undefined : checkShell(settings.shell);
    this.commands = new Commands(
      {
        cwd: settings.shellCwd ?? this.workspace.root,
        shell,
        userEnvironment: settings.userEnvironment,
        sessionEnv: settings.env,
        sandbox: sandbox && forShell(sandbox, this.workspace.root, folder),
      },
      onEvent && harmless((event) => onEvent(fork ? { ...event, fork } : event)),
    );
    this.sandbox = sandbox && new ToolSandbox(this.commands.shell, this.workspace, settings.asking);
    const resolver = resolveHost && ((name: string) => outsideFence(() => resolveHost(name)));
    this.addresses = new AddressPolicy(settings.allowAddresses, resolver, this.sandbox);
    this.shellFolder = new ShellFolder(this.commands.shell, this.workspace);
    this.knowledge = new Knowledge(this.workspace, (time) => this.commands.wasJobRunning(time));
    this.store = checkpoints === false ? undefined : new StepStore(this.workspace.root, folder, this.maxWaitMs);
    this.commandRecorder = new CommandRecorder(this, { surveysAnyFolder: checkpoints !== undefined });
    const { root: cwd, allowFolders } = this.workspace;
    this.settings = { ...settings, cwd, allowFolders, shell, checkpoints: folder ?? checkpoints, shellCwd: undefined };
  }

  get closing(): AbortSignal {
    return this.#closing.signal;
  }

  async track<T>(call: Promise<T>): Promise<T> {
    this.#calls.add(call);
    try {
      return await call;
    } finally {
      this.#calls.delete(call);
    }
  }

  /** All work on files goes through this. With a sandbox, edits and patches can then change only `writes`. */
  fenced<T>(work: () => T, writes: { path: string }[] = []): T {
    return this.sandbox
      ? this.sandbox.fenced(
          work,
          writes.map(({ path }) => path),
        )
      : work();
  }

  /** Runs what a host asks for, which rejects on a stop as the library's calls do. */
  async forHost<T>(given: AbortSignal | undefined, work: (scope: CallScope) => Promise<T>): Promise<T> {
    const { signal, dispose } = anyOf(this.closing, given);
    const ignore = (): void => {};
    try {
      signal.throwIfAborted();
      const timeLeftMs = (): number => this.maxWaitMs;
      const scope = { signal, maxChars: this.maxOutputChars, timeLeftMs, report: ignore, onOutput: ignore };
      return await this.track(this.fenced(() => work(scope)));
    } catch (error) {
      this.checkOpen();
      if (!signal.aborted) throw error;
      throw Object.assign(codedError("ABORT_ERR", "Aborted: Signal", given?.reason), { name: "AbortError" });
    } finally {
      dispose();
    }
  }

  checkOpen(): void {
    if (this.closing.aborted) throw codedError("ERR_CLOSED", "The tools have been closed");
  }

  /** Runs a host's own tool that has the turn, so that the calls which it makes can be told from others. */
  async holdingTurn<T>(work: () => Promise<T>): Promise<T> {
    const turn = { session: this, isOver: false };
    const outer = (enclosingTurns.getStore() ?? []).filter(({ isOver }) => !isOver);
    return enclosingTurns.run([...outer, turn], work).finally(() => (turn.isOver = true));
  }

  get isInsideTurn(): boolean {
    return enclosingTurns.getStore()?.some(({ session, isOver }) => session === this && !isOver) ?? false;
  }

  close(): Promise<void> {
    return (this.#closed ??= this.#close());
  }

  async #close(): Promise<void> {
    this.#closing.abort();
    await Promise.all([this.commands.close(), Promise.allSettled(this.#calls)]);
    await Promise.all([this.store?.close(), this.outputs.close()]);
    await this.writeQueue.idle;
  }
}
