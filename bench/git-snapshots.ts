// The peer of checkpoints and steps: snapshots of a tree in a second git repository.
import { execFile, execFileSync } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { linuxTree } from "./peers.js";

interface Copy {
  root: string;
  /** It is made by `git("init")`. */
  gitDir: string;
  git: (...args: string[]) => Promise<string>;
  /** Gives the id of the tree. */
  gitSave: () => Promise<string>;
}

export function copyOfLinuxTree(scratch: string): Copy {
  const [root, gitDir] = [join(scratch, "tree"), join(scratch, "git")];
  execFileSync("cp", ["-r", linuxTree(), root]);
  execFileSync("sync");
  const env = { ...process.env, GIT_DIR: gitDir, GIT_WORK_TREE: root, GIT_CONFIG_GLOBAL: "/dev/null" };
  const git = async (...args: string[]): Promise<string> =>
    (await promisify(execFile)("git", args, { cwd: root, env })).stdout.trim();
  return { root, gitDir, git, gitSave: () => git("add", "-A").then(() => git("write-tree")) };
}
