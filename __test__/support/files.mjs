// Helpers for the tests of files and checkpoints.
import { execFile, execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync, watch } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { hasLinuxDesign, linuxOnly, needs, packageRoot } from "./fixtures.mjs";

const GIT_ENV = { ...process.env, GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };

export const git = (cwd, args, input) =>
  execFileSync("git", args, { cwd, input, env: GIT_ENV, encoding: "utf8", stdio: "pipe", maxBuffer: 1 << 28 });

/** Path → what is there, for every file and link. Bytes are shown as Latin-1, with `*` before those of a program. */
export function contents(root, { skip = (path) => path === ".git", folders = false } = {}, prefix = "") {
  const found = {};
  for (const name of readdirSync(join(root, prefix)).sort()) {
    const path = prefix + name;
    if (skip(path)) continue;
    const stats = lstatSync(join(root, path));
    if (stats.isSymbolicLink()) found[path] = `-> ${readlinkSync(join(root, path))}`;
    else if (stats.isFile()) found[path] = (stats.mode & 0o100 ? "*" : "") + readFileSync(join(root, path), "latin1");
    else if (stats.isDirectory())
      Object.assign(found, folders && { [`${path}/`]: "" }, contents(root, { skip, folders }, `${path}/`));
  }
  return found;
}

/** Resolves when something in `folder` first changes. */
export async function firstChange(folder) {
  const watcher = watch(folder);
  await once(watcher, "change");
  watcher.close();
}

export async function bytesReadBy(work) {
  const bytesRead = () => Number(/rchar: (\d+)/.exec(readFileSync("/proc/self/io", "utf8"))[1]);
  const before = bytesRead();
  await work();
  return bytesRead() - before;
}

export const unixOnly = process.platform === "win32" ? { skip: "it needs links, modes or signals of Unix" } : {};

export const needsNamespaces =
  process.platform === "linux"
    ? needs(spawnSync("unshare", ["-Urm", "true"]).status === 0, "user namespaces are not allowed")
    : { skip: "it needs Linux's namespaces" };

export const needsWatchLimit = hasLinuxDesign ? needsNamespaces : linuxOnly("only Linux has a watcher");

export const needsMarks = needsWatchLimit.skip
  ? needsWatchLimit
  : needs(existsSync("/proc/sys/user/max_fanotify_marks"), "users have no fanotify marks");

/** Runs Node in a namespace of its own, which has this many of inotify's watches and of fanotify's marks. */
export function withWatches(limit, args, { cwd, marks = 0 } = {}) {
  const inside = `echo ${limit} >/proc/sys/user/max_inotify_watches &&
    { echo ${marks} >/proc/sys/user/max_fanotify_marks || [ ${marks} = 0 ]; } && exec "$@"`;
  return promisify(execFile)("unshare", ["-Urm", "sh", "-c", inside, "sh", process.execPath, ...args], { cwd });
}

/** Runs a module, with `root` in scope, in a mount namespace of its own after the shell commands `setup`. */
export function inNamespace(root, setup, source) {
  const script = `
    import assert from "node:assert/strict";
    import fs from "node:fs";
    import * as natives from "agent-natives";
    import { contents } from "./__test__/support/files.mjs";
    const root = ${JSON.stringify(root)};
    ${source}`;
  // The inner namespace drops root's right to write anywhere.
  const inside = `(cd "$2" && ${setup}) && exec unshare -U --map-user=1000 --map-group=1000 "$0" --input-type=module -e "$1"`;
  return execFileSync("unshare", ["-Urm", "sh", "-c", inside, process.execPath, script, root], {
    cwd: packageRoot,
    encoding: "utf8",
    stdio: "pipe",
  });
}
