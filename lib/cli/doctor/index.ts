// `agent-natives doctor`: runs the checks, and prints the report.
// This process never loads the addon, which may crash, and never touches the folder, whose share may hang.
import { randomBytes } from "node:crypto";
import { constants, machine, release, tmpdir, type } from "node:os";
import { basename, resolve } from "node:path";
import { runIsolated } from "./isolate.js";
import type { Outcome } from "./protocol.js";
import { CHECKS, type CheckName } from "./remedies.js";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"] as const;

function describeSystem(): string {
  const parts = [`${type()} ${release()} ${machine()}`];
  if (process.platform === "linux") {
    const { header } = process.report.getReport() as { header: { glibcVersionRuntime?: string } };
    parts.push(header.glibcVersionRuntime ? `glibc ${header.glibcVersionRuntime}` : "no glibc");
  }
  const { bun, node } = process.versions;
  return [...parts, `${bun ? `Bun ${bun}` : `Node ${node}`} for ${process.arch}`].join(", ");
}

const printRow = (mark: string, name: string, text: string): void =>
  console.log(`${mark.padEnd(6)}${name.padEnd(12)}${text}`);

export async function doctor(version: string, dir: string | undefined, shell: string | undefined): Promise<void> {
  // The checks run in other folders. A bare name is looked up on PATH.
  if (shell && basename(shell) !== shell) shell = resolve(shell);
  dir &&= resolve(dir);
  const rootName = `agent-natives-doctor-${randomBytes(4).toString("hex")}`;
  let root: string | undefined = resolve(dir || tmpdir(), rootName);
  const stop = new AbortController();
  for (const signal of SIGNALS) process.on(signal, () => stop.abort(signal));
  // A reader that leaves early, such as `head`, must not prevent the removal.
  process.stdout.on("error", () => {});

  const [passed, failed] = [new Set<string>(), new Array<string>()];
  const report = (name: string, { ok, isAbsent, text }: Outcome, remedy: string): void => {
    printRow(isAbsent ? "info" : ok ? "ok" : "FAIL", name, text);
    if (ok) return void passed.add(name);
    printRow("", "", `Remedy: ${remedy}`);
    failed.push(name);
  };

  console.log(`agent-natives ${version}\n${describeSystem()}\n`);
  for (const name of Object.keys(CHECKS) as CheckName[]) {
    const { needs, remedy } = CHECKS[name];
    const lacking = needs.find((other) => !passed.has(other));
    if (lacking) {
      printRow("skip", name, `needs ${lacking}`);
      continue;
    }
    const outcome = await runIsolated({ name, dir, root, shell }, stop.signal);
    if (stop.signal.aborted) break;
    report(name, outcome, remedy);
    if (name === "folder" && !outcome.ok) root = undefined;
  }

  if (root) {
    const outcome = await runIsolated({ name: "removal", dir, root, shell });
    if (!outcome.ok) report("removal", outcome, `Delete the folder ${rootName} yourself, once no program has it open.`);
  }
  const signal = stop.signal.reason as NodeJS.Signals | undefined;
  const verdict = failed.length > 0 ? `Failed: ${failed.join(", ")}.` : "All checks passed.";
  console.log(`\n${signal ? "Interrupted." : verdict}`);
  process.exitCode = signal ? 128 + constants.signals[signal] : Number(failed.length > 0);
}
