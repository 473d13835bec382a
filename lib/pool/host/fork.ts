import cluster, { type ClusterSettings, type Worker } from "node:cluster";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { codedError } from "../../errors.js";
import { isRunAsNodeOff, isSingleExecutable } from "../../runtime.js";
import type { ProcessPoolOptions } from "../options.js";

/** The process also inherits `guard`, a descriptor. */
export type Fork = (guard: number | null | undefined) => Worker;

/** A bundle in ES module format has no `__dirname`, unless its banner makes one. */
const FOLDER = typeof __dirname === "string" ? __dirname : undefined;
const ENTRIES = FOLDER ? ["js", "mjs", "cjs"].map((extension) => join(FOLDER, `pool-worker.${extension}`)) : [];
/** Flags that would run the host's program again, or claim its debugger's port. */
const HOST_ONLY_FLAG = /^(-[eip]|-pe|--(eval|print|interactive|input-type|hot)|--(inspect|test|watch)[\w-]*)(=|$)/;

function inheritedFlags(): string[] {
  let kept = true;
  // A word without a dash is the value of the flag before it.
  return process.execArgv.filter((word) => (kept = word.startsWith("-") ? !HOST_ONLY_FLAG.test(word) : kept));
}

function whyForkingFails(entry: string | undefined): string | undefined {
  if (!cluster.isPrimary) return "this process is a cluster worker, which cannot fork. Create the pool in the primary";
  if (isSingleExecutable()) return "a single-file executable would run its own main script in every worker";
  if (isRunAsNodeOff()) return "Electron's RunAsNode fuse is off, so every worker would start the whole app";
  const remedy = "Mark agent-natives as external in the bundler, or see docs/platforms.md";
  if (!entry) return `${ENTRIES[0] ?? "pool-worker.js"} is missing. ${remedy}`;
  return undefined;
}

/** Checks that processes can be started, and returns the function that starts one. */
export function forker({ execArgv, env }: ProcessPoolOptions): Fork {
  const entry = ENTRIES.find(existsSync);
  const why = whyForkingFails(entry);
  if (why) throw codedError("ERR_POOL_UNAVAILABLE", `Failed to create a ProcessPool: ${why}`);
  const settings: ClusterSettings = {
    exec: entry,
    args: [],
    execArgv: [...(execArgv ?? inheritedFlags())],
    serialization: "advanced",
    windowsHide: true,
  };
  return (guard) => {
    // The pipe is the lifeline.
    const stdio = ["ignore", "inherit", "inherit", "ipc", "pipe", ...(guard == null ? [] : [guard])];
    // `setupPrimary` can only merge, so it would neither shut out the host's own settings nor restore them.
    const hostSettings = cluster.settings;
    Object.assign(cluster, { settings: { ...settings, stdio } });
    try {
      return cluster.fork(env);
    } finally {
      Object.assign(cluster, { settings: hostSettings });
    }
  };
}
