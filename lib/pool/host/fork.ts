import cluster, { type ClusterSettings, type Worker } from "node:cluster";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { checkObject, codedError, invalidType } from "../../errors.js";
import type { ProcessPoolOptions } from "../types.js";

export type Fork = () => Worker;

const ENTRY = join(__dirname, "pool-worker.js");
/** Flags that would run the host's program again, or claim its debugger's port. */
const HOST_ONLY_FLAG = /^(-[eip]|-pe|--(eval|print|interactive|input-type|hot)|--(inspect|test|watch)[\w-]*)(=|$)/;

function inheritedFlags(): string[] {
  let kept = true;
  // A word without a dash is the value of the flag before it.
  return process.execArgv.filter((word) => (kept = word.startsWith("-") ? !HOST_ONLY_FLAG.test(word) : kept));
}

function isSingleExecutable(): boolean {
  const sea = process.getBuiltinModule?.("node:sea") as { isSea(): boolean } | undefined;
  const bunMain = (globalThis as { Bun?: { main: string } }).Bun?.main ?? "";
  return sea?.isSea() === true || /^(\/\$bunfs|B:[\\/]~BUN)[\\/]/.test(bunMain);
}

function whyForkingFails(): string | undefined {
  if (!cluster.isPrimary) return "this process is a cluster worker, which cannot fork. Create the pool in the primary";
  if (isSingleExecutable()) return "a single-file executable would run its own main script in every worker";
  if (!existsSync(ENTRY)) return `${ENTRY} is missing. Mark agent-natives as external in the bundler`;
  return undefined;
}

/** Checks that processes can be started with these options, and returns the function that starts one. */
export function forker({ execArgv, env }: ProcessPoolOptions): Fork {
  const why = whyForkingFails();
  if (why) throw codedError("ERR_POOL_UNAVAILABLE", `Failed to create a ProcessPool: ${why}`);
  if (execArgv != null && !(Array.isArray(execArgv) && execArgv.every((flag) => typeof flag === "string"))) {
    throw invalidType("execArgv", "an array of strings");
  }
  if (env != null) checkObject("env", env);
  const variables = { ...env };
  for (const [name, value] of Object.entries(variables)) {
    if (value !== undefined && typeof value !== "string") throw invalidType(`env.${name}`, "a string");
  }
  const settings: ClusterSettings = {
    exec: ENTRY,
    args: [],
    execArgv: execArgv ? [...execArgv] : inheritedFlags(),
    serialization: "advanced",
    // The last is the lifeline.
    stdio: ["ignore", "inherit", "inherit", "ipc", "pipe"],
    windowsHide: true,
  };
  return () => {
    // `setupPrimary` can only merge, so it would neither shut out the host's own settings nor restore them.
    const hostSettings = cluster.settings;
    Object.assign(cluster, { settings });
    try {
      return cluster.fork(variables);
    } finally {
      Object.assign(cluster, { settings: hostSettings });
    }
  };
}
