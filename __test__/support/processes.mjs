import { spawnSync } from "node:child_process";
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Shell } from "agent-natives";

export const bashMajor = Number(spawnSync("bash", ["-c", "echo $BASH_VERSINFO"], { encoding: "utf8" }).stdout);

/** On Windows, the ids that bash prints are MSYS2's own. */
const printedByBash = new Set();

function exists(pid) {
  try {
    return process.kill(pid, 0);
  } catch ({ code }) {
    return code === "EPERM" && process.platform !== "win32";
  }
}

function isAliveOnWindows(pid) {
  return printedByBash.has(pid) ? spawnSync("bash", ["-c", `kill -0 ${pid}`]).status === 0 : exists(pid);
}

/** A zombie counts as gone: whether it is reaped is up to whoever inherited it. */
export function isAlive(pid) {
  if (process.platform === "win32") return isAliveOnWindows(Number(pid));
  // Some tests ask about thousands, and `ps` reads every process each time.
  if (!exists(Number(pid))) return false;
  return /^[^Z]/.test(spawnSync("ps", ["-o", "stat=", "-p", String(pid)], { encoding: "utf8" }).stdout.trim());
}

/** For what gives no event, such as the end of a process that is not our child. */
export async function eventually(condition) {
  for (const deadline = Date.now() + 30_000; !(await condition()); await sleep(10)) {
    if (Date.now() > deadline) throw new Error(`Never became true: ${condition}`);
  }
}

/** The numbers in `pid=123` lines. */
export function pidsIn(text) {
  const pids = [...text.matchAll(/pid=(\d+)/g)].map((match) => Number(match[1]));
  for (const pid of pids) printedByBash.add(pid);
  return pids;
}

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

export const CAN_WAIT_FOR_INPUT = process.platform === "linux";

/** Under Wine, MSYS2 3.6.1 crashes at any signal if the processor's saved state is no multiple of 64 bytes long. */
export function whyNoSubshells() {
  const crashes =
    process.env.TEST_WINE && spawnSync("bash", ["-c", "(exit 3); exit"], { timeout: 20_000 }).status !== 3;
  return crashes && "under Wine on this processor, MSYS2 crashes when a subshell ends";
}

/** `command` waits until `pass` has seen it arrive, and has done `meanwhile`. Its files are in `folder`. */
export function gateIn(folder) {
  const [arrived, open] = [join(folder, "arrived"), join(folder, "open")];
  return {
    command: `: > '${arrived}'; until [ -e '${open}' ]; do sleep 0.01; done; rm '${open}'`,
    async pass(meanwhile) {
      await eventually(() => existsSync(arrived));
      rmSync(arrived);
      await meanwhile?.();
      writeFileSync(open, "");
    },
  };
}
