// The peer is the same work in a shell with no sandbox.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { Shell } from "agent-natives";
import { compare, figure, limit, median, milliseconds, report, scratchFolder, takeTurns } from "../measure.js";
import { linuxTree } from "../peers.js";

async function outputOf(shell: Shell, command: string): Promise<string> {
  const { exitCode, output } = await shell.run({ command });
  assert.equal(exitCode, 0, output);
  return output;
}

/** Compares `count` runs of `command` in a confined and a plain shell in `cwd`. */
async function compareRuns(
  work: string,
  { cwd, command, count = 1, target }: { cwd: string; command: string; count?: number; target?: number },
  method: Parameters<typeof compare>[3],
): Promise<void> {
  const [confined, plain] = [new Shell({ cwd, sandbox: true }), new Shell({ cwd })];
  const repeat = (shell: Shell) => async (): Promise<string> => {
    let output = "";
    for (let index = 0; index < count; index++) output += await outputOf(shell, command);
    return output;
  };
  await compare(work, repeat(confined), { "no sandbox": { run: repeat(plain), target } }, { per: count, ...method });
  await Promise.all([confined.close(), plain.close()]);
}

// In a repository, the sandbox also guards git's hooks and configuration.
const project = scratchFolder();
execFileSync("git", ["init", "-q", project]);
const trivial = { cwd: project, command: "/bin/true", count: 100, target: 1.05 };
await compareRuns("`shell.run` of `/bin/true`", trivial, { rounds: 31 });

let opened: Shell | undefined;
const firstResult = (sandbox: boolean) => () => outputOf((opened = new Shell({ cwd: project, sandbox })), "echo hi");
const start = "a new `Shell`, to its first result";
const [ours = [], theirs = []] = await takeTurns(start, [firstResult(true), firstResult(false)], {
  rounds: 51,
  before: () => opened?.close(),
});
await opened?.close();
const extra = median(ours.map((ms, round) => ms - (theirs[round] ?? NaN)));
report({
  work: start,
  ours: milliseconds(median(ours)),
  peer: `no sandbox ${milliseconds(median(theirs))}`,
  result: `${figure(extra)} ms more`,
  target: "≤ 5 ms more",
  met: extra <= 5,
});

const source = scratchFolder();
for (let folder = 0; folder < 100; folder++) {
  mkdirSync(join(source, `tree/${folder}`), { recursive: true });
  for (let file = 0; file < 100; file++) writeFileSync(join(source, `tree/${folder}/${file}`), `${file}\n`.repeat(500));
}
execFileSync("tar", ["cf", "archive.tar", "tree"], { cwd: source });
const listing = (cwd: string): string =>
  execFileSync("sh", ["-c", "find tree -printf '%p %m %U %s\n' | sort"], { cwd, encoding: "utf8" });
const packed = listing(source);
let isUnpacked = false;
function checkAndRemove(): void {
  if (isUnpacked) assert.equal(listing(project), packed);
  rmSync(join(project, "tree"), { recursive: true, force: true });
  isUnpacked = true;
}
for (const [flags, target] of [
  ["--no-same-owner", 1.25],
  ["-p --same-owner", undefined],
] as const) {
  const untar = { cwd: project, command: `tar xf ${source}/archive.tar ${flags}`, target };
  await compareRuns(`\`tar x ${flags}\` of 10,000 files`, untar, { before: checkAndRemove });
}
checkAndRemove();

// The index and the commit are in a repository of our own, so the tree stays as it is.
const repository = scratchFolder();
const git = `git --git-dir=.git --work-tree='${linuxTree()}' -c user.name=Bench -c user.email=bench@git.test`;
const commit = `git init -q && ${git} ls-files -oz --exclude-standard | ${git} update-index --add --info-only -z --stdin &&
  git update-ref HEAD $(${git} commit-tree -m all $(git write-tree --missing-ok))`;
execFileSync("sh", ["-c", commit], { cwd: repository });
const status = { cwd: repository, command: `${git} status`, target: 1.1 };
await compareRuns("`git status` on the Linux tree", status, { rounds: 15 });

const entries = (): string[] => readdirSync(project, { recursive: true, encoding: "utf8" });
const before = new Set(entries());
const script = `new (require("agent-natives").Shell)({ cwd: process.argv[1], sandbox: true })
  .run({ command: "echo; sleep 600" }, () => process.kill(process.pid, "SIGKILL"))`;
const host = spawn(process.execPath, ["-e", script, project], {
  cwd: fileURLToPath(new URL("../..", import.meta.url)),
});
const [errors, [, signal]] = await Promise.all([text(host.stderr), once(host, "exit")]);
assert.equal(signal, "SIGKILL", errors);
const left = entries().filter((entry) => !before.has(entry));
limit("entries left in the project after the host is killed", left.length, 1, "left");
