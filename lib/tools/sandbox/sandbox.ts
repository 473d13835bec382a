// The sandbox of one set: what it hides from the tools, and how it comes to allow more.
import { realpathSync } from "node:fs";
import type { NativeSandbox } from "../../binding.js";
import { SANDBOX } from "../../exec/sandbox.js";
import { withinFence } from "../../fence.js";
import type { SandboxGrant, SandboxOptions, Shell } from "../../index.js";
import { native } from "../../native.js";
import { codeOf, Refusal, ToolError } from "../runtime/failure.js";
import { someOf } from "../runtime/output.js";
import { contains, type Workspace } from "../runtime/workspace.js";
import { howToAsk, quoted, type Asking } from "./asking.js";

export type FullGrant = Required<SandboxGrant>;

/** A command may not read the host's memory or variables there, but the host may. */
const PROCESSES = "/proc";

const withoutSlash = (path: string): string => path.replace(/(?<=.)\/$/, "");

/** What `grant` has and `other` lacks. */
function beyond(grant: FullGrant, other: FullGrant): unknown[] {
  const itemsOf = ({ writable, hosts, ports }: FullGrant) => [...writable.map(withoutSlash), ...hosts, ...ports];
  const known = new Set(itemsOf(other));
  return itemsOf(grant).filter((item) => !known.has(item));
}

function isStillReal(path: string): boolean {
  try {
    return realpathSync.native(path) === path;
  } catch {
    return false;
  }
}

export class ToolSandbox {
  readonly policy: NativeSandbox;
  /** What commands have as `$TMPDIR`. */
  readonly temporaryFolder: string;

  constructor(
    shell: Shell,
    private readonly workspace: Workspace,
    readonly asking: Asking,
  ) {
    this.policy = shell[SANDBOX]()!;
    this.temporaryFolder = this.policy.temporaryFolder();
  }

  hides(real: string): boolean {
    return !this.policy.mayRead(real) || contains(PROCESSES, real);
  }

  #secrets(): string[] {
    return [...this.policy.secrets(), PROCESSES];
  }

  hasSecretIn(...folders: readonly string[]): boolean {
    return folders.length > 0 && this.#secrets().some((secret) => folders.some((folder) => contains(folder, secret)));
  }

  /** A job can make a link between a tool's check of a path and its use, so the core checks what it has opened. */
  fenced<T>(work: () => T, targets: string[] = []): T {
    const { root, allowFolders } = this.workspace;
    const fence = new native.NativeFence(this.#secrets(), this.temporaryFolder, [root, ...allowFolders], targets);
    return withinFence(fence, work);
  }

  /** What a call asks for, as the host is shown it. `undefined` if it has all been allowed. */
  request(grant: SandboxGrant): FullGrant | undefined {
    let wanted: FullGrant;
    try {
      wanted = this.policy.preview(grant);
    } catch (error) {
      throw new ToolError(`Nothing was run. ${(error as Error).message}.`, codeOf(error));
    }
    const granted = this.policy.granted();
    granted.writable.push(this.workspace.root, this.temporaryFolder);
    if (beyond(wanted, granted).length === 0) return undefined;
    if (this.asking === "approve") return wanted;
    throw new ToolError(`Nothing was run: allow cannot be granted here. ${howToAsk(wanted, this.asking)}.`);
  }

  grant(approved: FullGrant, signal: AbortSignal): void {
    signal.throwIfAborted();
    if (!this.policy.allowAsPreviewed(approved))
      throw new Refusal("stale", "Nothing was run: a path in allow has become a link since it was approved.");
  }

  /** For a note on `writable`, by default all that has been granted: a command's step holds only the working folder. */
  notUndone(writable = this.policy.granted().writable): string | false {
    const outside = writable.filter((path) => !contains(this.workspace.root, path)).map(withoutSlash);
    return outside.length > 0 && `undo does not take back what commands change in ${someOf(outside.map(quoted), 3)}`;
  }

  /** A path that has gone or become a link since its grant is left out. */
  optionsOfFork(): SandboxOptions {
    const granted = this.policy.granted();
    return { ...granted, writable: granted.writable.filter(isStillReal), secrets: this.policy.secrets() };
  }

  /** A fork follows the links in its options anew. */
  isWithin(parent: ToolSandbox): boolean {
    const foldersOf = ({ workspace }: ToolSandbox): string => JSON.stringify([workspace.root, workspace.allowFolders]);
    return foldersOf(this) === foldersOf(parent) && beyond(this.policy.granted(), parent.policy.granted()).length === 0;
  }
}
