// Runs one check in a process of its own, so that a crash or a hang costs that check alone.
import { fork, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import type { CodedError } from "../../errors.js";
import { CHECK_COMMAND, type Outcome, type Request } from "./protocol.js";

const TIME_LIMIT_MS = 20_000;
/** How long a process has to close what it opened. A shell may take 2 s. */
const GRACE_MS = 5000;

/** Windows reports a crash as a status such as 0xC0000005. */
function showExitCode(code: number): string {
  const status = code >>> 0;
  return `exit code ${status > 0xffff ? `0x${status.toString(16).toUpperCase()}` : status}`;
}

function start(request: Request): ChildProcess {
  // Apart from the call, as Node's typings of `fork` lack `windowsHide`.
  const options = {
    // Bun would keep a copy of our code in the user's cache folder.
    env: { ...process.env, BUN_RUNTIME_TRANSPILER_CACHE_PATH: "0" },
    // Where there is no node_modules, Bun would download a missing binary's package.
    execArgv: process.versions.bun ? ["--no-install"] : [],
    // Ctrl-C is to reach only the doctor. On Windows, the hidden console does that.
    detached: process.platform !== "win32",
    windowsHide: true,
  };
  const args = [CHECK_COMMAND, JSON.stringify(request)];
  // What it prints could be anything, so none of it is shown.
  return fork(__filename, args, { ...options, stdio: ["ignore", "ignore", "ignore", "ipc"] });
}

async function supervise(child: ChildProcess, stop?: AbortSignal): Promise<Outcome> {
  let outcome: Outcome | undefined;
  let killer: NodeJS.Timeout | undefined;
  const dismiss = (): void => {
    if (child.connected) child.disconnect();
    killer ??= setTimeout(() => child.kill("SIGKILL"), GRACE_MS);
  };
  const limit = setTimeout(() => {
    outcome ??= { ok: false, text: `it did not finish in ${TIME_LIMIT_MS / 1000} s` };
    dismiss();
  }, TIME_LIMIT_MS);
  child.on("message", (message: Partial<Outcome> | null) => {
    // A module that NODE_OPTIONS preloads may send messages too.
    if (typeof message?.ok !== "boolean") return;
    outcome ??= message as Outcome;
    dismiss();
  });
  stop?.addEventListener("abort", dismiss);
  try {
    const [code, signal] = (await once(child, "exit")) as [number, null] | [null, string];
    if (outcome && (code === 0 || !outcome.ok)) return outcome;
    const end = child.killed ? "hung" : `died (${signal ?? showExitCode(code)})`;
    return { ok: false, text: `the process ${end}${outcome ? " after the check had passed" : ""}` };
  } finally {
    stop?.removeEventListener("abort", dismiss);
    clearTimeout(limit);
    clearTimeout(killer);
  }
}

/** Resolves once the process is gone. */
export async function runIsolated(request: Request, stop?: AbortSignal): Promise<Outcome> {
  try {
    return await supervise(start(request), stop);
  } catch (error) {
    // The message would have the runtime's path.
    return { ok: false, text: `no process could be started for it (${(error as CodedError).code})` };
  }
}
