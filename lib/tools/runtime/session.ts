// What the tools of one conversation share.
import { resolve } from "node:path";
import { codedError, show } from "../../errors.js";
import { native } from "../../native.js";
import { SerialQueue } from "../../queue.js";
import { CommandRecorder } from "../steps/command-recorder.js";
import { History } from "../steps/history.js";
import { StepStore } from "../steps/store.js";
import { AddressPolicy, type Resolver } from "./addresses.js";
import { Commands } from "./commands.js";
import { Knowledge } from "./knowledge.js";
import { SavedOutputs } from "./output.js";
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
}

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

export class Session {
  readonly maxOutputChars: number;
  readonly maxWaitMs: number;
  readonly outputs = new SavedOutputs();
  readonly workspace: Workspace;
  readonly addresses: AddressPolicy;
  readonly commands: Commands;
  readonly knowledge: Knowledge;
  readonly history = new History();
  /** Absent if the host has turned checkpoints off. */
  readonly store: StepStore | undefined;
  readonly commandRecorder: CommandRecorder;
  /** Calls that can write take turns, so that each change belongs to one of them. */
  readonly writeQueue = new SerialQueue();
  /** By address, the latest texts from `fetch`, so that the parts of one belong together. */
  readonly pages = new Map<string, string>();
  readonly #closing = new AbortController();
  readonly #calls = new Set<Promise<unknown>>();
  #closed: Promise<void> | undefined;

  constructor(settings: SessionSettings) {
    const { checkpoints } = settings;
    this.maxOutputChars = checkRange("maxOutputChars", settings.maxOutputChars, 200, 2 ** 24);
    this.maxWaitMs = checkRange("maxWaitMs", settings.maxWaitMs, 1, 2 ** 31 - 1);
    this.workspace = new Workspace(settings.cwd, settings.allowFolders, this.outputs);
    this.addresses = new AddressPolicy(settings.allowAddresses, settings.resolveHost);
    this.commands = new Commands(this.workspace.root, settings.userEnvironment, settings.shell);
    this.knowledge = new Knowledge(this.workspace, (time) => this.commands.wasJobRunning(time));
    const folder = typeof checkpoints === "string" ? checkStore(checkpoints, this.workspace.root) : undefined;
    this.store = checkpoints === false ? undefined : new StepStore(this.workspace.root, folder, this.maxWaitMs);
    this.commandRecorder = new CommandRecorder(this, { surveysAnyFolder: checkpoints !== undefined });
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

  close(): Promise<void> {
    return (this.#closed ??= this.#close());
  }

  async #close(): Promise<void> {
    this.#closing.abort();
    await Promise.all([this.commands.close(), ...this.#calls]);
    await Promise.all([this.store?.close(), this.outputs.close()]);
    await this.writeQueue.idle;
  }
}
