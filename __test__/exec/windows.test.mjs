// What is particular to Windows. The commands are builtins of bash, so that all of it runs under Wine too.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { test } from "node:test";
import { executeShell, glob, grep, killTree, listDescendants, PtySession } from "agent-natives";
import { host, packageRoot, paths, tree, write } from "../support/fixtures.mjs";
import { eventually, isAlive, pidsIn, runAndAbort, shellFor, whyNoSubshells } from "../support/processes.mjs";
import { CANCELLED, exited, terminal, TIMED_OUT } from "../support/terminals.mjs";

const windows = { skip: process.platform !== "win32" && "for Windows", timeout: 120_000 };
/** Bash starts one to carry a status other than 0 into the next run, or past its exit. */
const subshells = { ...windows, skip: windows.skip || whyNoSubshells() };
const SPIN = "while :; do :; done";

/** A Node program on a terminal, with `say` and `keys`. Under Wine its standard streams are not the console. */
function nodeProgram(source) {
  const prelude = String.raw`const fs = require("fs"), screen = fs.openSync("\\\\.\\CONOUT$", "r+");
    const say = (text) => fs.writeSync(screen, text + "\r\n"), keys = fs.openSync("\\\\.\\CONIN$", "r+");`;
  return { file: process.execPath, args: ["-e", prelude + source] };
}

test("a session keeps its state, also past an exit", windows, async (t) => {
  const cwd = tree(t, { "a b/é/": "" });
  const shell = shellFor(t, { cwd });
  const first = await shell.run({ command: "cd 'a b/é'; x=kept; f() { echo \"f $1\"; }" });
  assert.deepEqual([first.exitCode, first.cwd], [0, join(cwd, "a b", "é")]);
  for (const sessionReset of [false, true, false]) {
    const result = await shell.run({ command: `f $x; ${sessionReset ? "exit" : ""}` });
    assert.deepEqual([result.output, result.cwd, result.sessionReset], ["f kept\n", first.cwd, sessionReset]);
  }
  assert.equal((await shell.run({ command: "echo *", cwd: "..\\.." })).output, "a b\n");
  assert.equal((await shell.run({ command: "[ -z 2>&-" })).exitCode, 2);
  await shell.close();
});

test("a long command with backslashes arrives as it is", windows, async () => {
  const text = String.raw`a\\b "c" \ %PATH% 語 `.repeat(5000);
  assert.equal((await executeShell({ command: `printf %s '${text}'` })).output, text);
});

test("stdin, and stderr on its own", windows, async (t) => {
  const command = 'while read -r line; do echo "<$line>"; done; echo err >&2';
  const { output, stderr } = await shellFor(t).run({ command, stdin: "a\né\n", splitStderr: true });
  assert.deepEqual([output, stderr], ["<a>\n<é>\n", "err\n"]);
});

test("a job has the session's state, takes input and can be killed", windows, async (t) => {
  const shell = shellFor(t);
  await shell.run({ command: "x=hello" });
  const job = shell.start({ command: 'while read -r name; do echo "$x $name"; done' });
  job.write("you\n");
  await job.waitFor("hello you");
  job.write("all\n");
  job.end();
  const { exitCode, output } = await job.wait();
  assert.deepEqual([exitCode, output], [0, "hello you\nhello all\n"]);
  const busy = shell.start({ command: SPIN });
  await busy.kill();
  assert.deepEqual([(await busy.wait()).cancelled, isAlive(busy.pid)], [true, false]);
});

test("a stop ends bash at once, and says so", windows, async (t) => {
  const stopped = await runAndAbort(shellFor(t), { command: `echo pid=$$; ${SPIN}`, killGraceMs: Infinity });
  assert.deepEqual([stopped.cancelled, stopped.sessionReset, stopped.stateLost], [true, true, true]);
  assert.deepEqual(pidsIn(stopped.output).map(isAlive), [false]);
  assert.equal((await executeShell({ command: SPIN, timeoutMs: 3000 })).timedOut, true);
});

test("a stop ends what the run started, and the session goes on from the run before", subshells, async (t) => {
  const shell = shellFor(t);
  await shell.run({ command: "x=before" });
  const stopped = await runAndAbort(shell, { command: `x=during; (echo pid=$BASHPID; ${SPIN}) & ${SPIN}` });
  assert.deepEqual([stopped.cancelled, stopped.sessionReset, stopped.stateLost], [true, true, true]);
  assert.deepEqual(pidsIn(stopped.output).map(isAlive), [false]);
  assert.equal((await shell.run({ command: SPIN, timeoutMs: 200 })).timedOut, true);
  assert.equal((await shell.run({ command: "echo $x" })).output, "before\n");
});

test("a command does not outlive the host", windows, async () => {
  const { stdout } = await host(`const job = new natives.Shell().start({ command: "echo up; ${SPIN}" }, () => {
      process.stdout.write(String(job.pid), () => process.kill(process.pid, "SIGKILL"));
    }); await job.wait();`);
  assert.match(stdout, /^\d+$/);
  await eventually(() => !isAlive(stdout));
});

test("a signal is not taken for an exit code", windows, async () => {
  for (const [command, exitCode, signal] of [
    ...(subshells.skip
      ? []
      : [
          ["exit 255", 255, undefined],
          ["trap - EXIT; kill -TERM $$", undefined, "SIGTERM"],
        ]),
    ["kill -KILL $$", undefined, "SIGKILL"],
  ]) {
    const result = await executeShell({ command });
    assert.deepEqual([result.exitCode, result.signal], [exitCode, signal], command);
  }
  assert.deepEqual(await new PtySession().start(nodeProgram("process.exit(3840)")), exited(3840));
});

test("the name of a variable may be in any letter case", windows, async () => {
  const folder = join(packageRoot, "docs");
  const inBash = folder.replace(/^(.):/, (_, drive) => `/${drive.toLowerCase()}`).replaceAll("\\", "/");
  const { stdout, stderr } = await host(
    `const { PATH } = process.env, folder = ${JSON.stringify(folder)};
       delete process.env.PATH;
       process.env.Path = PATH;
       const command = 'echo "\${PATH##*:} \${Path-none} $Mixed \${MIXED-none}"';
       const changes = { Path: PATH, PATH: PATH + ";" + folder, MIXED: "new" };
       for (const options of [{ sessionEnv: changes }, { env: changes }]) {
         const shell = new natives.Shell({ sessionEnv: options.sessionEnv });
         process.stdout.write((await shell.run({ command, env: options.env })).output);
         await shell.close();
       }
       const args = ["-e", "process.exit(process.env.mixed.length)"];
       const env = { PATH: ${JSON.stringify(dirname(process.execPath))}, MIXED: "12345" };
       console.log((await new natives.PtySession().start({ file: "node", args, env })).exitCode);`,
    { env: { Mixed: "old" } },
  );
  assert.equal(stdout + stderr, `${inBash} none new none\n`.repeat(2) + "5\n");
});

/** A folder laid out as Git for Windows is. */
function gitFor(t) {
  const real = process.env.PATH.split(delimiter).find((folder) => existsSync(join(folder, "msys-2.0.dll")));
  // Neither of these is a program, so starting one would fail.
  const git = tree(t, { "cmd/git.exe": "", "bin/bash.exe": "", "mingw64/bin/": "", "tmp/": "" });
  cpSync(real, join(git, "usr/bin"), {
    recursive: true,
    filter: (path) => path === real || /(sh\.exe|dll)$/.test(path),
  });
  return git;
}

test("Git's bash is found beside git, without PATHEXT, and its launcher is passed over", windows, async (t) => {
  const git = gitFor(t);
  const { stdout, stderr } = await host(
    `for (const name of ["MSYSTEM", "PATHEXT", "ProgramFiles", "LOCALAPPDATA"]) delete process.env[name];
       process.env.HOME = ${JSON.stringify(join(git, "tmp"))};
       process.env.PATH = ${JSON.stringify(join(git, "cmd"))};
       for (const shell of [undefined, ${JSON.stringify(join(git, "bin/bash"))}]) {
         const { output } = await natives.executeShell({ shell, command: "echo $MSYSTEM $PATH; cd /; pwd -W" });
         process.stdout.write(output);
       }
       console.log((await new natives.PtySession().start({ command: "exit 7" })).exitCode);`,
  );
  assert.equal(
    stdout + stderr,
    `MINGW64 /mingw64/bin:/usr/bin:/tmp/bin:/cmd\n${git.replaceAll("\\", "/")}\n`.repeat(2) + "7\n",
  );
});

test("without PATHEXT a terminal finds its program, which is given the variable", windows, async () => {
  const { stdout, stderr } = await host(`delete process.env.PATHEXT;
    const args = ["-e", "process.exit(process.env.PATHEXT.includes('.EXE') ? 5 : 6)"];
    const env = { PATH: ${JSON.stringify(dirname(process.execPath))} };
    console.log((await new natives.PtySession().start({ file: "node", args, env })).exitCode);`);
  assert.equal(stdout + stderr, "5\n");
});

test("HOME and the order of PATH are those that Git's launcher gives", windows, async (t) => {
  const git = gitFor(t);
  write(git, { "roaming/": "", "profile/": "", "windows/": "" });
  const PATH = ["windows", "usr/bin", "mingw64/bin"].map((folder) => join(git, folder)).join(";");
  const system = join(process.env.SystemRoot, "System32");
  for (const [home, expected] of [
    [join(git, "roaming"), "/roaming"],
    [join(git, "gone"), "/profile"],
    [system, "/profile"],
  ]) {
    const [HOMEDRIVE, HOMEPATH] = [home.slice(0, 2), home.slice(2)];
    const sessionEnv = { HOME: null, HOMEDRIVE, HOMEPATH, USERPROFILE: join(git, "profile"), PATH };
    const shell = shellFor(t, { shell: join(git, "usr/bin/bash.exe"), sessionEnv });
    const { output } = await shell.run({ command: "echo $HOME $PATH" });
    await shell.close();
    assert.equal(output, `${expected} /mingw64/bin:/usr/bin:${expected}/bin:/windows\n`);
  }
});

test("a terminal shows output and takes keys", windows, async (t) => {
  const source = 'say("ready"); const line = Buffer.alloc(9); say("got " + line.subarray(0, fs.readSync(keys, line)))';
  const run = terminal(t, { ...nodeProgram(source), screen: true });
  await run.printed(/ready/);
  run.pty.write("abc\r");
  assert.deepEqual(await run.done, exited(0));
  assert.deepEqual(run.pty.screen().lines.slice(0, 3), ["ready", "abc", "got abc"]);
});

test("a terminal's stop ends a detached grandchild", windows, async (t) => {
  const source = `const wait = "setInterval(() => {}, 1e6)", options = { detached: true, stdio: "ignore" };
      say("child=" + child_process.spawn(process.execPath, ["-e", wait], options).pid + ";"); eval(wait)`;
  const run = terminal(t, nodeProgram(source));
  const [, pid] = await run.printed(/child=(\d+);/);
  assert.ok(isAlive(pid));
  run.pty.kill();
  assert.deepEqual([await run.done, isAlive(pid)], [CANCELLED, false]);
  assert.deepEqual(await terminal(t, { command: SPIN, timeoutMs: 200 }).done, TIMED_OUT);
});

test("a batch file gets its arguments as text, or is refused", windows, async (t) => {
  const cwd = tree(t, { "check.cmd": '@if "%~1"=="a & b" exit 6\r\n' });
  const start = (arg) => new PtySession().start({ file: join(cwd, "check.cmd"), args: [arg] });
  assert.deepEqual(await start("a & b"), exited(6));
  await assert.rejects(start("%PATH%"), { message: /percent sign/ });
});

test("listDescendants and killTree", windows, async () => {
  const wait = "setInterval(() => {}, 1e6)";
  const source = `console.log(child_process.spawn(process.execPath, ["-e", "${wait}"], { detached: true }).pid); ${wait}`;
  const child = spawn(process.execPath, ["-e", source]);
  const pid = Number(await once(child.stdout, "data"));
  assert.ok(listDescendants(child.pid).includes(pid));
  assert.ok(killTree(child.pid) >= 2);
  await eventually(() => !isAlive(pid) && !isAlive(child.pid));
});

test("paths and globs may have backslashes", windows, async (t) => {
  const path = tree(t, { "src/deep/a.ts": "needle", "src/b.ts": "needle", "c.ts": "needle" });
  assert.deepEqual(paths(await glob({ path, pattern: join("src", "*", "*.ts") })), ["src/deep/a.ts"]);
  assert.deepEqual(paths(await glob({ path, pattern: join(path, "src", "*.ts") })), ["src/b.ts"]);
  for (const cache of [false, true]) {
    const options = { path, pattern: "needle", glob: join("src", "**"), exclude: [join("src", "deep")], cache };
    assert.deepEqual(paths(await grep(options)), ["src/b.ts"]);
  }
});
