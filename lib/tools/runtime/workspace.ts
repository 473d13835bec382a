// Paths from and for the model, and the folders that they may not leave.
import { realpathSync, statSync } from "node:fs";
import { readlink, realpath } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { codedError } from "../../errors.js";
import { homeFolder } from "../../home-folder.js";
import { ignoring, ToolError } from "./failure.js";
import { Lookalikes, plainly, spellOut } from "./lookalikes.js";
import { headOf, type SavedOutputs } from "./output.js";

const MAX_LINKS = 40;
const MAX_PATH_LENGTH = 32_768;

function realFolder(name: string, path: string): string {
  const real = realpathSync.native(resolve(path));
  if (statSync(real).isDirectory()) return real;
  throw codedError("ENOTDIR", `Invalid ${name}: ${path} is not a folder`);
}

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

/** Where `path` leads, also when its end, or the target of a link in it, does not exist yet. */
async function followLinks(path: string, links = 0): Promise<string> {
  const real = await realpath(path).catch(ignoring("ENOENT", "ENOTDIR", "ENAMETOOLONG"));
  if (real !== undefined || dirname(path) === path) return real ?? path;
  const entry = join(await followLinks(dirname(path), links), basename(path));
  const target = await readlink(entry).catch(() => undefined);
  if (target === undefined) return entry;
  if (links >= MAX_LINKS) throw new ToolError(`${path} is a loop of symbolic links. Use another path.`);
  return followLinks(resolve(dirname(entry), target), links + 1);
}

/** Undoes what `show` does to an odd name, and reads `~` and `file:` as a shell and a browser would. */
function spelledOut(given: string): string {
  if (/^"([^"\\]|\\["\\bfnrt]|\\u[\da-fA-F]{4})*"$/.test(given)) return JSON.parse(given) as string;
  if (given.startsWith("file://")) return fileURLToPath(given);
  return given.replace(/^~(?=$|[\\/])/, homeFolder);
}

export class Workspace {
  /** The working folder, without links. */
  readonly root: string;
  readonly #folders: string[];
  readonly #outputs: SavedOutputs;

  constructor(cwd: string, allowFolders: readonly string[], outputs: SavedOutputs) {
    this.root = realFolder("cwd", cwd);
    this.#folders = [this.root, ...allowFolders.map((folder) => realFolder("allowFolders", folder))];
    this.#outputs = outputs;
  }

  /** The real path of an absolute one. It throws if that is outside the allowed folders. */
  async confine(path: string, given = this.show(path)): Promise<string> {
    if (path.length > MAX_PATH_LENGTH || path.includes("\0")) {
      throw new ToolError("The path is too long, or has a NUL character. Correct it.");
    }
    const real = await followLinks(path);
    if (this.#outputs.has(real) || this.#folders.some((folder) => contains(folder, real))) return real;
    const how = real === path ? "is" : "leads, through a link,";
    const folders = this.#folders.map((folder) =>
      contains(plainly(folder), plainly(real)) ? `its lookalike ${spellOut(folder, real)}` : folder,
    );
    throw new ToolError(`${given} ${how} outside the allowed folders. Use a path inside ${folders.join(" or ")}.`);
  }

  lookalikes(): Lookalikes {
    return new Lookalikes((folder) => this.confine(folder));
  }

  /** What the model typed, wherever that is. */
  absolute(given: string): string {
    return resolve(this.root, spelledOut(given));
  }

  /** The real path of what the model typed. */
  resolve(given: string): Promise<string> {
    return this.confine(this.absolute(given), given);
  }

  /** As `resolve`. What is in `.git` could not be undone, and can make git run programs. */
  async resolveForWriting(given: string): Promise<string> {
    const path = await this.resolve(given);
    if (!/(^|\/)\.git(\/|$)/i.test(this.relative(path))) return path;
    throw new ToolError(`${given} is git's own data. Use a git command to change it.`);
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
