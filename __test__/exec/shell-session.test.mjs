import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { executeShell } from "agent-natives";
import { packageRoot, tree } from "../support/fixtures.mjs";
import { bashMajor, isAlive, pidsIn, runAndAbort, shellFor, SLEEPER } from "../support/processes.mjs";

const outputOf = (shell) => async (command, options) => (await shell.run({ command, ...options })).output;

const SET_STATE = `cd sub; v=$'a\\n"b" \\xff'; export e=1 BASH_MINE=2; unset HOME; list=(1 "2 3"); declare -ir n=4; f() { echo "f $1"; }
  alias hi='echo "it'\\''s"'; set -o pipefail; shopt -s nullglob; umask 027; set -- one 't w o'; trap 'echo usr' USR1`;
const SHOW_STATE = `pwd; printf %q "$v"; declare -p e BASH_MINE list n; echo "\${HOME-none}" "$2" none*; f x; hi; false | true; echo $?; umask; kill -USR1 $$`;

test("state outlives every way of ending a command", async (t) => {
  const cwd = tree(t, { "sub/": "" });
  const reference = outputOf(shellFor(t, { cwd }));
  await reference(SET_STATE);
  const expected = await reference(SHOW_STATE);
  assert.match(expected, /sub\n.*377.*"2 3".*none t w o\nf x\nit's\n1\n0027\nusr\n$/s);
  for (const [ending, sessionReset] of [
    ["exit 3", true],
    ["exec ls", true],
    ["command exec ls", true],
    ["echo set a trap; exit", true],
    [`echo "trap 'echo bye' EXIT" >../lib; . ../lib; exit`, true],
    ["trap 'echo bye' EXIT; exit", true],
    ["echo pid=; while :; do :; done", true],
    ["g() { local e=inner; exit; }; set -- one 't w o'; g", true],
    [`${SLEEPER}; echo not reached`, false],
    [`h() { local e=inner only=local; ${SLEEPER}; }; h x`, true],
  ]) {
    const shell = shellFor(t, { cwd });
    // Arguments cannot be seen from inside a function, so they come from the run before.
    await shell.run({ command: "set -- one 't w o'" });
    const result = await runAndAbort(shell, { command: `${SET_STATE}\n${ending}` });
    assert.deepEqual(
      [result.sessionReset, result.cwd, await outputOf(shell)(SHOW_STATE)],
      [sessionReset, join(cwd, "sub"), expected],
      ending,
    );
  }
  for (const [ending, sessionReset] of [
    [`${SLEEPER}; echo not reached`, false],
    ["kill -9 $$", true],
  ]) {
    const shell = shellFor(t, { cwd });
    await shell.run({ command: SET_STATE });
    const result = await runAndAbort(shell, { command: ending });
    assert.match(result.output, /^(pid=\d+\n)?$/);
    assert.deepEqual([result.sessionReset, await outputOf(shell)(SHOW_STATE)], [sessionReset, expected], ending);
  }
});

test("$?, set -e and background jobs carry over", async (t) => {
  const shell = shellFor(t);
  const run = outputOf(shell);
  const [pid] = pidsIn(await run("sleep 600 & echo pid=$!; (exit 7)"));
  assert.equal(await run("echo $?"), "7\n");
  const failed = await shell.run({ command: "set -e; x=kept; false" });
  assert.deepEqual([failed.exitCode, failed.sessionReset, await run("echo $? $x $-")], [1, true, "1 kept ehBc\n"]);
  assert.ok(isAlive(pid));
  await shell.close();
  assert.ok(!isAlive(pid));
});

test("cwd and env apply to one run, and stay text", async (t) => {
  const odd = `it's "$(touch made)"\n;`;
  const cwd = tree(t, { [`${odd}/`]: "", "other/": "" });
  const shell = shellFor(t, { cwd, sessionEnv: { A: "session", GIT_EDITOR: "vi" } });
  const run = outputOf(shell);
  const once = { cwd: odd, env: { A: odd, B: "b" } };
  for (const ending of ["", "exit"]) {
    assert.equal(await run(`pwd; printenv A B; ls; ${ending}`, once), `${cwd}/${odd}\n${odd}\nb\n`);
    assert.equal(await run("pwd; printenv A B GIT_EDITOR GIT_TERMINAL_PROMPT"), `${cwd}\nsession\nvi\n0\n`);
  }
  await run("cd ../other; A=changed", once);
  assert.equal(await run("pwd; echo $A $B"), `${cwd}/other\nchanged\n`);
});

test("env is not bent by a variable's attributes", async (t) => {
  const run = outputOf(shellFor(t, { cwd: tree(t) }));
  await run("declare -i N=1; declare -u U=a; list=(a b)");
  const env = { N: "a[$(touch ran)]", OPTIND: "a[$(touch ran)]", U: "b", list: "z" };
  assert.equal(await run("printenv N U list; ls", { env }), `${env.N}\nb\nz\n`);
  assert.equal(await run("echo $N $U ${list[@]}"), bashMajor > 3 ? "1 A a b\n" : "1 a b\n");
});

test("TMOUT does not disturb an idle session", async (t) => {
  const shell = shellFor(t);
  await shell.run({ command: `readonly TMOUT=${bashMajor > 3 ? 0.001 : 1}` });
  for (let round = 0; round < 300; round++) {
    await sleep(round === 0 ? 1100 : 1);
    const { exitCode, sessionReset } = await shell.run({ command: ":", timeoutMs: 20_000 });
    assert.deepEqual([exitCode, sessionReset], [0, false]);
  }
});

test("a snapshot with a syntax error is refused each time", async (t) => {
  const shell = shellFor(t, { snapshotPath: join(tree(t, { broken: "x=1\nif" }), "broken") });
  for (const command of ["echo $x", "true"])
    await assert.rejects(shell.run({ command }), { code: "ERR_SHELL_START", message: /syntax error/ });
});

test("a deleted working directory does not end the session", async (t) => {
  const cwd = tree(t, { "a/b/": "" });
  const run = outputOf(shellFor(t, { cwd }));
  await run("cd a/b; x=1");
  rmSync(join(cwd, "a/b"), { recursive: true });
  assert.equal(await run("echo $x; exit"), "1\n");
  assert.equal(await run("pwd; echo $x"), `${cwd}/a\n1\n`);
  rmSync(join(cwd, "a"), { recursive: true });
  assert.match(await run("cd / 2>&-; pwd; echo $x"), /^\/\n1\n$/);
});

test("a snapshot is sourced once, however it was saved", async (t) => {
  const text = "echo noise; echo x >>count\ngreet() {\n  echo hello\n}\n";
  const cwd = tree(t, { clean: text, windows: `\ufeff${text.replaceAll("\n", "\r\n")}`, fatal: "exit 1" });
  for (const name of ["clean", "windows"]) {
    const run = outputOf(shellFor(t, { cwd, snapshotPath: join(cwd, name) }));
    assert.deepEqual([await run("greet; exit"), await run("greet; cat count; rm count")], ["hello\n", "hello\nx\n"]);
  }
  assert.equal((await executeShell({ command: "greet", cwd, snapshotPath: join(cwd, "clean") })).output, "hello\n");
  await assert.rejects(executeShell({ command: "", snapshotPath: join(cwd, "fatal") }), { code: "ERR_SHELL_START" });
});

test("runs queue in order, and one may time out while it waits", async (t) => {
  const shell = shellFor(t);
  const results = [{ command: "sleep 0.1; x=1" }, { command: "x=wrong", timeoutMs: 1 }, { command: "echo $x" }].map(
    (run) => shell.run(run),
  );
  const [, skipped, last] = await Promise.all(results);
  assert.deepEqual([skipped.timedOut, "exitCode" in skipped, last.output], [true, false, "1\n"]);
});

test("late background output reaches no run, and does not hurt its writer", async (t) => {
  const run = outputOf(shellFor(t, { cwd: tree(t) }));
  assert.equal(await run("mkfifo go; (read <go; seq 100000 && echo >done) & echo first"), "first\n");
  assert.equal(await run("echo >go; wait; ls"), "done\ngo\n");
});

test("stdin, splitStderr, plain and characters split across writes", async (t) => {
  const shell = shellFor(t);
  const run = outputOf(shell);
  assert.deepEqual(
    [await run("cat", { stdin: "é\n" }), await run("wc -c", { stdin: Buffer.alloc(1e6) }), await run("cat")].map(
      (text) => text.trim(),
    ),
    ["é", "1000000", ""],
  );
  const split = await shell.run({ command: "echo a; echo b >/dev/stderr", splitStderr: true });
  assert.deepEqual([split.output, split.stderr], ["a\n", "b\n"]);
  const command = String.raw`printf '\e[31mred\e[0m \e]8;;u\e\\link\e]8;;\a\r\n10%%\r100%%\r\n1\n2\n\e[2A\e[Kone\ntwo\n'`;
  assert.equal(await run(command, { plain: true }), "red link\n100%\none\ntwo\n");
  const chunks = [];
  await shell.run({ command: String.raw`printf '\xf0\x9f'; sleep 0.05; printf '\x98\x80'` }, (chunk) =>
    chunks.push(chunk),
  );
  assert.deepEqual(chunks, ["😀"]);
});

test("long output keeps its head and tail; onChunk and spill get all of it", async (t) => {
  const whole = Array.from({ length: 500_000 }, (_, index) => `${index + 1}\n`).join("");
  let streamed = "";
  const result = await shellFor(t).run(
    { command: "seq -f %.0f 500000", maxOutputBytes: 20, spill: true },
    async (chunk) => {
      streamed += await new Promise((resolve) => setImmediate(resolve, chunk));
    },
  );
  t.after(() => rmSync(result.outputFile));
  assert.deepEqual(
    [result.output, result.omittedAt, result.omittedBytes],
    [whole.slice(0, 10) + whole.slice(-10), 10, whole.length - 20],
  );
  assert.ok(streamed === whole && readFileSync(result.outputFile, "utf8") === whole);
  assert.equal(statSync(result.outputFile).mode & 0o777, 0o600);
});

const linux = { skip: process.platform !== "linux" && "it needs Linux's limits and /proc" };

/** The result of `executeShell` in a host that bash starts after `setUp`, with the host's own status. */
function executeAfter(setUp, options) {
  const script = `require(${JSON.stringify(packageRoot)}).executeShell(${JSON.stringify(options)}).then((result) =>
    console.log(JSON.stringify({ ...result, hostStatus: fs.readFileSync("/proc/self/status", "utf8") })))`;
  return JSON.parse(execFileSync("bash", ["-c", `${setUp}; exec "$0" -e "$1"`, process.execPath, script]));
}

test("a spill that fails midway says why, and the output is still returned", linux, () => {
  const options = { command: "yes | head -c 2000000", maxOutputBytes: 4, spill: true };
  const { exitCode, output, outputFile, spillError } = executeAfter("ulimit -f 1000", options);
  assert.deepEqual([exitCode, output, outputFile, spillError], [0, "y\ny\n", undefined, "EFBIG"]);
});

test("a command does not inherit a real-time signal that the host ignores", linux, () => {
  const { hostStatus, output } = executeAfter("trap '' 40", { command: "cat /proc/self/status" });
  const ignores = (status) => (BigInt(`0x${/SigIgn:\s(\w+)/.exec(status)[1]}`) >> 39n) & 1n;
  assert.deepEqual([hostStatus, output].map(ignores), [1n, 0n]);
});

test("bad input rejects with a code, and the session stays usable", async (t) => {
  const shell = shellFor(t);
  await shell.run({ command: "readonly R=1" });
  for (const [code, options] of [
    ["ENOENT", { cwd: "/no/such/folder" }],
    ["ENOTDIR", { cwd: process.execPath }],
    ["ERR_INVALID_ARG_VALUE", { command: "a\0b" }],
    ["ERR_INVALID_ARG_VALUE", { env: { "a;b": "" } }],
    ["ERR_INVALID_ARG_VALUE", { env: { R: "2" }, cwd: "/" }],
    ["ERR_INVALID_ARG_VALUE", { killGraceMs: -1 }],
    ["ERR_INVALID_ARG_TYPE", { command: undefined }],
  ]) {
    await assert.rejects(shell.run({ command: "true", ...options }), { code });
    assert.equal((await shell.run({ command: "echo $R $PWD" })).output, `1 ${process.cwd()}\n`);
  }
  await assert.rejects(shellFor(t, { shell: "/no/bash" }).run({ command: "" }), {
    code: "ENOENT",
    message: /`shell` option/,
  });
  await assert.rejects(shellFor(t, { shell: "false" }).run({ command: "" }), { code: "ERR_SHELL_START" });
  await assert.rejects(shellFor(t, { snapshotPath: "/no/file" }).run({ command: "" }), { code: "ENOENT" });
  await assert.rejects(executeShell({ command: "", cwd: "/no/such/folder" }), { code: "ENOENT" });
  assert.equal((await executeShell({ command: "cd /" })).cwd, "/");
  await shell.close();
  await assert.rejects(shell.run({ command: "" }), { code: "ERR_CLOSED" });
});
