import { spawnSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { Shell } from "agent-natives";

/** A zombie counts as gone: whether it is reaped is up to whoever inherited it. */
export function isAlive(pid) {
  return /^[^Z]/.test(spawnSync("ps", ["-o", "stat=", "-p", String(pid)], { encoding: "utf8" }).stdout.trim());
}

/** For what gives no event, such as the end of a process that is not our child. */
export async function eventually(condition) {
  for (const deadline = Date.now() + 30_000; !(await condition()); await sleep(10)) {
    if (Date.now() > deadline) throw new Error(`Never became true: ${condition}`);
  }
}

/** The numbers in `pid=123` lines. */
export const pidsIn = (text) => [...text.matchAll(/pid=(\d+)/g)].map((match) => Number(match[1]));

/** A command that prints its pid and then sleeps. */
export const SLEEPER = `sh -c 'echo pid=$$; exec sleep 600'`;

export function shellFor(t, options) {
  const shell = new Shell(options);
  t.after(() => shell.close());
  return shell;
}

/** Runs `command`, and aborts it once its output has `count` matches of `pattern`. */
export function runAndAbort(shell, options, pattern = /pid=/g, count = 1) {
  const controller = new AbortController();
  let seen = "";
  return shell.run({ ...options, signal: controller.signal }, (chunk) => {
    if (((seen += chunk).match(pattern)?.length ?? 0) >= count) controller.abort();
  });
}
