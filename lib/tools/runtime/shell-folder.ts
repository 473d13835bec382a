// Keeps the shell in the folder that its path names. The model and the host's rule know only the path.
import { stat } from "node:fs/promises";
import type { Shell } from "../../index.js";
import { ToolError } from "./failure.js";
import type { Workspace } from "./workspace.js";

async function identityOf(path: string): Promise<string | undefined> {
  const info = await stat(path, { bigint: true }).catch(() => {});
  return info?.isDirectory() ? `${info.dev} ${info.ino}` : undefined;
}

export class ShellFolder {
  /** The folder of a saved state, if that was gone when the shell was made. */
  lost: string | undefined;
  #entered: { path: string; identity: string | undefined } | undefined;

  constructor(
    private readonly shell: Shell,
    private readonly workspace: Workspace,
  ) {}

  /** Call it after a command, which may have moved the shell. */
  async note(): Promise<void> {
    const path = this.shell.cwd;
    if (path !== this.#entered?.path) this.#entered = { path, identity: await identityOf(path) };
  }

  async #enter(path: string, signal: AbortSignal): Promise<boolean> {
    const { exitCode } = await this.shell.run({ command: '\\builtin cd -- "$FOLDER"', env: { FOLDER: path }, signal });
    signal.throwIfAborted();
    if (exitCode === 0) this.#entered = { path, identity: await identityOf(path) };
    return exitCode === 0;
  }

  /** Call it before a command that starts where the shell is. It throws if that is gone, once. */
  async check(signal: AbortSignal): Promise<void> {
    const [path, { root }] = [this.lost ?? this.shell.cwd, this.workspace];
    const identity = await identityOf(path);
    // There is nowhere else to go, and a command may be what brings it back.
    if (path === root && identity === undefined) return;
    const isThere = !this.lost && identity === (this.#entered?.identity ?? identity);
    this.lost = undefined;
    // The folder may have been replaced, or a link turned.
    if (identity !== undefined && (isThere || (path === this.shell.cwd && (await this.#enter(path, signal))))) return;
    await this.#enter(root, signal);
    throw new ToolError(
      `Nothing was run: the shell's folder ${this.workspace.show(path)} is gone. The shell is now in the working folder: repeat the command if it is right there.`,
    );
  }
}
