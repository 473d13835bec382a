import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { PtySession } from "agent-natives";
import { tree } from "../support/fixtures.mjs";
import { isAlive, pidsIn, shellFor, SLEEPER } from "../support/processes.mjs";
import { CANCELLED, exited, terminal } from "../support/terminals.mjs";

async function shown(t, options) {
  const run = terminal(t, options);
  return [(await run.done).exitCode, run.output.replaceAll("\r", "")];
}

test("a terminal starts from a session's state, and gives nothing back", async (t) => {
  const cwd = tree(t, { "sub/deep/": "", snapshot: "v=snapshot" });
  const from = shellFor(t, { cwd, snapshotPath: join(cwd, "snapshot"), sessionEnv: { TERM: "dumb", VISUAL: "true" } });
  assert.deepEqual(await shown(t, { from, command: "echo $v" }), [0, "snapshot\n"]);
  await from.run({ command: "cd sub; v=(a b); export E=1; f() { echo f$1; }; alias a='f 2'" });
  assert.equal(from.cwd, join(cwd, "sub"));
  const busy = from.run({ command: "sleep 600" });
  const command =
    "pwd; echo ${v[1]} $E $TERM $VISUAL ${GIT_TERMINAL_PROMPT-no}; a; [[ -t 0 && -t 1 && -t 2 ]] && v=no; cd /; exit 4";
  const expected = `${from.cwd}\nb 1 xterm-256color true ${process.env.GIT_TERMINAL_PROMPT ?? "no"}\nf2\n`;
  assert.deepEqual(await shown(t, { from, command }), [4, expected]);
  const own = { from, cwd: "deep", env: { E: null, N: "$n" } };
  assert.deepEqual(await shown(t, { ...own, command: "echo ${PWD##*/} ${E-no} $N" }), [0, "deep no $n\n"]);
  assert.deepEqual(await shown(t, { from, file: "printf", args: ["%s|", "it's $E", "", "a\nb"] }), [
    0,
    "it's $E||a\nb|",
  ]);
  await from.abort();
  await busy;
  assert.equal((await from.run({ command: "echo $v ${PWD##*/}" })).output, "a sub\n");
});

test("it is a terminal like any other", async (t) => {
  const from = shellFor(t);
  const asking = terminal(t, { from, command: 'read -p "name? " name; echo "hi $name $$"', screen: true });
  const { pid } = asking.pty;
  await asking.pty.waitFor("name? ");
  asking.pty.write("you\r");
  assert.deepEqual([await asking.done, asking.output], [exited(0), `name? you\r\nhi you ${pid}\r\n`]);

  const interrupted = terminal(t, { from, command: `${SLEEPER}; echo never` });
  await interrupted.printed(/pid=\d+\s/);
  interrupted.pty.press("Ctrl+C");
  assert.deepEqual([(await interrupted.done).signal, /never/.test(interrupted.output)], ["SIGINT", false]);

  const stopped = terminal(t, { from, command: `${SLEEPER}; echo never` });
  await stopped.printed(/pid=\d+\s/);
  await from.close();
  assert.equal(isAlive(pidsIn(stopped.output)[0]), true);
  stopped.pty.kill();
  assert.deepEqual(await stopped.done, CANCELLED);
  assert.deepEqual([isAlive(pidsIn(stopped.output)[0]), /never/.test(stopped.output)], [false, false]);
});

test("a session that cannot be started from is an error", async (t) => {
  const start = (options) => new PtySession().start({ command: "true", ...options });
  const broken = shellFor(t, { snapshotPath: join(tree(t, { snapshot: "exit 1" }), "snapshot") });
  await assert.rejects(start({ from: broken }), { code: "ERR_SHELL_START" });
  await assert.rejects(start({ from: broken, cwd: "/no/such/folder" }), { code: "ENOENT" });
  await assert.rejects(start({ from: {} }), { code: "ERR_INVALID_ARG_TYPE" });
  await broken.close();
  await assert.rejects(start({ from: broken }), { code: "ERR_CLOSED" });
});

test("a stop does not sit out the grace period, however much state bash has", { timeout: 60_000 }, async (t) => {
  const shell = shellFor(t);
  await shell.run({ command: "printf -v large %0200000d 0" });
  const options = { from: shell, command: "echo up; sleep 600; echo after", killGraceMs: 600_000 };
  const run = terminal(t, options);
  await run.printed(/up/);
  run.pty.kill();
  assert.equal((await run.done).cancelled, true);
  assert.doesNotMatch(run.output, /after/);
});
