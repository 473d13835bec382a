import { execFile } from "node:child_process";
import { needsLinux, needsPrograms, packageRoot } from "../../support/fixtures.mjs";

export const CAPPED = {
  ...needsLinux("hosts are capped with Linux's prlimit"),
  ...(process.platform === "linux" ? needsPrograms("prlimit") : {}),
};

const PRELUDE = `
  const natives = require("agent-natives");
  const assert = require("node:assert/strict");
  const fs = require("node:fs");
  const status = (field) => Number(new RegExp(field + ":\\\\s*(\\\\d+)").exec(fs.readFileSync("/proc/self/status", "utf8"))[1]);
  const megabytes = () => status("VmRSS") / 1e3;
  const peakMegabytes = () => status("VmHWM") / 1e3;
  const codeOf = (call) => Promise.resolve().then(call).then(() => "ok", (error) => error.code);`;

/**
 * Runs `body`, the text of an async function, in a host that may use 3 GB and a minute of processor time.
 * Resolves to what it returns, through JSON. The script is CommonJS, so that no thread pool has started before it.
 */
export function capped(body, { limits = [], wrapper = [], env } = {}) {
  const script = `${PRELUDE}\n(async () => { ${body} })().then((value) => fs.writeSync(1, JSON.stringify(value ?? null)));`;
  const command = [...wrapper, process.execPath, "--expose-gc", "-e", script];
  const args = ["--data=3000000000", "--cpu=60", "--core=0", ...limits, ...command];
  const options = { cwd: packageRoot, env: { ...process.env, ...env }, timeout: 120_000, killSignal: "SIGKILL" };
  return new Promise((resolve, reject) => {
    execFile("prlimit", args, options, (error, stdout, stderr) => {
      if (error || stderr) reject(new Error(`The host ended with ${error?.signal ?? error?.code ?? 0}: ${stderr}`));
      else resolve(JSON.parse(stdout));
    });
  });
}
