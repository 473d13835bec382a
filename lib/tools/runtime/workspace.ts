// Paths from and for the model, and the folders that they may not leave.
import { realpathSync, statSync } from "node:fs";
import { dirname, isAbsolute, relative, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";
import type { ConfinedPath } from "../../binding.js";
import { CALL, invoke, type CallOptions } from "../../call.js";
import { codedError } from "../../errors.js";
import { homeFolder } from "../../home-folder.js";
import { native } from "../../native.js";
import { ToolError } from "./failure.js";
import { Lookalikes, plainly, spellOut } from "./lookalikes.js";
import { headOf } from "./output.js";
import type { SavedOutputs } from "./saved-outputs.js";

const MAX_PATH_LENGTH = 32_768;
const TMPDIR = /^\$(TMPDIR|\{TMPDIR\})(?=$|\/)/;

function realFolder(name: string, path: string): string {
  const real = realpathSync.native(resolve(path));
  if (statSync(real).isDirectory()) return real;
  throw codedError("ENOTDIR", `Invalid ${name}: ${path} is not a folder`);
}

/** By their spelling alone. To confine a path, use `Workspace`. */
export function contains(folder: string, path: string): boolean {
  const route = relative(folder, path);
  return route.split(sep)[0] !== ".." && !isAbsolute(route);
}

/** Copying such a folder would take in keys, mail and photos. */
export function isHomeOrRoot(folder: string): boolean {
  try {
    return dirname(folder) === folder || contains(folder, realpathSync.native(homeFolder()));
  } catch {
    return false;
  }
}

/** Undoes what `show` does to an odd name, and reads `~` and `file:` as a shell and a browser would. */
function spelledOut(given: string): string {
  if (/^"([^"\\]|\\["\\bfnrt]|\\u[\da-fA-F]{4})*"$/.test(given)) return JSON.parse(given) as string;
  if (given.startsWith("file://")) return fileURLToPath(given);
  // As Git Bash's `pwd` gives it.
  if (process.platform === "win32") given = given.replace(/^\/([a-z])(\/|$)/i, "$1:/");
  return given.replace(/^~(?=$|[\\/])/, homeFolder);
}

interface SandboxView {
  hides(real: string): boolean;
  readonly temporaryFolder: string;
}

export class Workspace {
  /** The working folder, without links. */
  readonly root: string;
  readonly allowFolders: readonly string[];
  readonly #outputs: SavedOutputs;

  constructor(
    cwd: string,
    allowFolders: readonly string[],
    outputs: SavedOutputs,
    private readonly sandbox: () => SandboxView | undefined,
  ) {
    this.root = realFolder("cwd", cwd);
    this.allowFolders = allowFolders.map((folder) => realFolder("allowFolders", folder));
    this.#outputs = outputs;
  }

  isSecret(real: string): boolean {
    return this.sandbox()?.hides(real) ?? false;
  }

  /** Whether it is in the sandbox's `$TMPDIR`, which the tools may read. */
  isTemporary(real: string): boolean {
    const sandbox = this.sandbox();
    return sandbox !== undefined && contains(sandbox.temporaryFolder, real);
  }

  /** The real path of an absolute one. It throws if that is outside the allowed folders, or a secret. */
  async confine(path: string, given = this.show(path)): Promise<string> {
    return (await this.#confine(path, given)).real;
  }

  async #confine(path: string, given: string): Promise<ConfinedPath> {
    if (path.length > MAX_PATH_LENGTH || path.includes("\0")) {
      throw new ToolError("The path is too long, or has a NUL character. Correct it.");
    }
    const found = await invoke<CallOptions, ConfinedPath>(CALL, {}, (call) =>
      native.confinePath(call, path, this.root, [...this.allowFolders]),
    );
    const { real, isInside } = found;
    if (this.isSecret(real)) {
      const how = real === path ? "is" : "leads, through a link, to";
      throw new ToolError(
        `${given} ${how} a secret, which the sandbox hides. That cannot be granted: do without it.`,
        "EACCES",
      );
    }
    if (isInside || this.#outputs.has(real) || this.isTemporary(real)) return found;
    const how = real === path ? "is" : "leads, through a link,";
    const folders = [this.root, ...this.allowFolders].map((folder) =>
      contains(plainly(folder), plainly(real)) ? `its lookalike ${spellOut(folder, real)}` : folder,
    );
    const byCommand = this.sandbox() ? " A grant holds only for commands." : "";
    throw new ToolError(
      `${given} ${how} outside the allowed folders. Use a path inside ${folders.join(" or ")}.${byCommand}`,
      "ERR_OUTSIDE_ROOT",
    );
  }

  lookalikes(): Lookalikes {
    return new Lookalikes((folder) => this.confine(folder));
  }

  /** What the model typed, wherever that is. */
  absolute(given: string): string {
    const spelled = spelledOut(given).replace(TMPDIR, (variable) => this.sandbox()?.temporaryFolder ?? variable);
    return resolve(this.root, spelled);
  }

  /** The real path of what the model typed. */
  resolve(given: string): Promise<string> {
    return this.confine(this.absolute(given), given);
  }

  /** As `resolve`, and it refuses what is in `.git`. */
  async resolveForWriting(given: string): Promise<string> {
    const { real, isInGit, misspelling } = await this.#confine(this.absolute(given), given);
    // No step could be undone there once the set is closed.
    if (this.isTemporary(real)) throw new ToolError(`Only commands write in $TMPDIR. Use bash for ${given}.`);
    if (isInGit) throw new ToolError(`${given} is git's own data. Use a git command to change it.`);
    if (misspelling) throw codedError("EINVAL", misspelling);
    return real;
  }

  /** Relative to the working folder and with `/`, or absolute if it is outside. */
  relative(path: string): string {
    const absolute = resolve(this.root, path);
    return (contains(this.root, absolute) ? relative(this.root, absolute) || "." : absolute).replaceAll(sep, "/");
  }

  /** A path for a result, which `resolve` reads back. */
  show(path: string): string {
    return this.showEntry(path, false);
  }

  /** The same for what the model typed. */
  showTyped(given: string): string {
    return headOf(this.show(this.absolute(given)), 200);
  }

  /** The same, with a final `/` for a folder. */
  showEntry(path: string, isFolder: boolean): string {
    const shown = this.relative(path) + (isFolder ? "/" : "");
    return /[\0-\x1f]|^["\s]|^~(\/|$)|\s$|^(null|undefined)$/.test(shown) ? JSON.stringify(shown) : shown;
  }
}
