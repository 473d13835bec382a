import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setImmediate as turn } from "node:timers/promises";
import { PtySession } from "agent-natives";
import { bun, host, linuxOnly, needsLinux, tree } from "../support/fixtures.mjs";
import { eventually, isAlive, pidsIn, SLEEPER } from "../support/processes.mjs";
import { CANCELLED, exited, terminal, TIMED_OUT } from "../support/terminals.mjs";

const linux = needsLinux("it reads /proc");
const daemons = linuxOnly("elsewhere a daemon can escape");
/** So long that a test would time out rather than pass by way of KILL. */
const NO_KILL = { killGraceMs: Infinity };

async function outputOf(t, options) {
  const run = terminal(t, options);
  assert.deepEqual(await run.done, exited(0));
  return run.output;
}

test("a command has a controlling terminal of the given size", async (t) => {
  const run = terminal(t, { command: "stty size </dev/tty; echo $$ >&2; exit 3", cols: 91, rows: 17 });
  const { pid } = run.pty;
  assert.deepEqual(await run.done, exited(3));
  assert.equal(run.output, `17 91\r\n${pid}\r\n`);
  assert.equal(run.pty.pid, undefined);
});

test("args, cwd and env stay text", async (t) => {
  const text = `a "b" $(c) 'd' *`;
  const cwd = join(tree(t, { [`${text}/`]: "" }), text);
  assert.equal(await outputOf(t, { file: "printf", args: ["%s|", text, ""] }), `${text}||`);
  assert.equal(await outputOf(t, { command: 'printf "%s|" "$PWD" "$X"', cwd, env: { X: text } }), `${cwd}|${text}|`);
});

test("the host's environment is inherited, except what describes its own terminal", async () => {
  const { stdout } = await host(
    `process.env.LATE = "late";
    const [pty, command] = [new natives.PtySession(), "echo $TERM $LATE $(printenv COLUMNS)"];
    for (const env of [{}, { TERM: "vt100" }]) await pty.start({ command, env }, (chunk) => void process.stdout.write(chunk));`,
    { env: { TERM: "dumb", COLUMNS: "7" } },
  );
  assert.equal(stdout, "xterm-256color late\r\nvt100 late\r\n");
});

test("30,000 characters printed just before the exit are never lost", async (t) => {
  const file = join(tree(t, { text: "x".repeat(29_999) + "." }), "text");
  const twentyFiveRuns = async () => {
    for (let round = 0; round < 25; round++) {
      assert.equal(await outputOf(t, { file: "cat", args: [file] }), readFileSync(file, "utf8"));
    }
  };
  await Promise.all(Array.from({ length: 4 }, twentyFiveRuns));
});

test("a character split across two writes arrives whole", async (t) => {
  const run = terminal(t, { command: String.raw`stty -echo; printf 'a\346\227'; read x; printf '\245\346'` });
  await run.printed(/a/);
  run.pty.write("\r");
  await run.done;
  assert.equal(run.output, "a日\ufffd");
});

test("a program may close its terminal and open it again", async (t) => {
  assert.equal(await outputOf(t, { command: "exec <&- >&- 2>&-; sleep 0.05; echo back >/dev/tty" }), "back\r\n");
});

test("input arrives whole and in order, far past what the terminal holds", async (t) => {
  const [cwd, bytes] = [tree(t), Buffer.from(Array.from({ length: 1 << 20 }, (_, index) => index % 251))];
  const run = terminal(t, { command: `stty raw -echo; echo ready; head -c ${bytes.length + 3} >got`, cwd });
  await run.printed(/ready/);
  run.pty.write(bytes);
  run.pty.write("日");
  await run.done;
  assert.ok(readFileSync(join(cwd, "got")).equals(Buffer.concat([bytes, Buffer.from("日")])));
});

test("no input is lost just as the queue runs empty", { timeout: 120_000 }, async (t) => {
  const run = terminal(t, { command: "stty -echo; echo ready; wc -l" });
  await run.printed(/ready/);
  // The uneven gaps let the queue run empty, at every distance from the next write.
  for (let count = 0; count < 100_000; count++) {
    run.pty.write("\n");
    for (const end = performance.now() + (count % 32) / 1000; performance.now() < end;);
  }
  run.pty.write("\x04");
  await run.done;
  assert.match(run.output, /\b100000\s/);
});

test("a backspace erases a whole character", async (t) => {
  const run = terminal(t, { command: 'read x; echo "<$x>"' });
  run.pty.write("a日\x7fb\r");
  assert.equal((await run.printed(/<(.*)>/))[1], "ab");
});

test("a program that dies of a signal has no exit code", async (t) => {
  for (const [signal, send] of [
    ["SIGINT", (pty) => pty.write("\x03")],
    ["SIGUSR1", (pty) => pty.kill("SIGUSR1")],
    ["SIGKILL", (pty) => pty.kill(9)],
  ]) {
    const { pty, done } = terminal(t, { file: "sleep", args: ["600"] });
    send(pty);
    assert.deepEqual(await done, { signal, cancelled: false, timedOut: false });
  }
});

test("a stop takes the whole tree, with what ignores TERM or has left the session", daemons, async (t) => {
  const controller = new AbortController();
  const command = `(setsid ${SLEEPER} &); (trap '' TERM HUP; ${SLEEPER}) & ${SLEEPER}`;
  const run = terminal(t, { command, signal: controller.signal, killGraceMs: 50 });
  await run.printed(/(pid=\d+\s+){3}/);
  controller.abort();
  assert.deepEqual(await run.done, CANCELLED);
  assert.deepEqual(pidsIn(run.output).filter(isAlive), []);
});

test("what a program leaves behind is ended, and does not hold up the result", async (t) => {
  const run = terminal(t, { command: `trap '' HUP; ${SLEEPER} & read x`, ...NO_KILL });
  const [, pid] = await run.printed(/pid=(\d+)\s/);
  run.pty.write("\r");
  assert.deepEqual(await run.done, exited(0));
  assert.ok(!isAlive(pid));
});

test("an interactive shell is stopped without waiting for KILL", async (t) => {
  // As bash does now and then, on its way to a prompt.
  const missesFirstHangUp = `trap '' TERM TTOU; trap 'trap - HUP' HUP; read -r line; eval "$line"; while :; do read x; done`;
  for (const command of ["exec bash --norc -i", "exec sh -i", missesFirstHangUp]) {
    const run = terminal(t, { command, env: { HISTFILE: "" }, ...NO_KILL });
    run.pty.write("echo $((6 * 7))done\r");
    await run.printed(/42done/);
    run.pty.kill();
    assert.deepEqual(await run.done, CANCELLED);
  }
});

test("a TERM handler runs to its end and is heard, even in a pause", async (t) => {
  const command = "trap 'seq 50000; exit' TERM; echo ready; while :; do sleep 0.01; done";
  const run = terminal(t, { command, ...NO_KILL });
  await run.printed(/ready/);
  run.pty.pause();
  run.pty.kill();
  assert.deepEqual(await run.done, CANCELLED);
  assert.match(run.output, /\n50000\r\n$/);
});

test("a timeout fires past a blocked write, a pause, a stuck callback and a flood", async (t) => {
  const blocked = terminal(t, { command: "stty raw -echo; sleep 600", timeoutMs: 300 });
  blocked.pty.write("line\n".repeat(210_000));
  const paused = terminal(t, { file: "yes", timeoutMs: 100 });
  paused.pty.pause();
  const stuck = new PtySession().start({ file: "yes", timeoutMs: 100 }, () => new Promise(() => {}));
  const flood = new PtySession().start({ file: "yes", timeoutMs: 100, screen: true });
  assert.deepEqual(await Promise.all([blocked.done, paused.done, stuck, flood]), Array(4).fill(TIMED_OUT));
});

const exitsUnread = process.platform === "darwin" ? { skip: "macOS holds an exit until the output is read" } : {};

test("a pause holds back output, even past the exit, and loses none", exitsUnread, async (t) => {
  const run = terminal(t, { command: "echo one; echo two" });
  run.pty.pause();
  await eventually(() => !isAlive(run.pty.pid));
  assert.equal(run.output, "");
  run.pty.resume();
  assert.deepEqual(await run.done, exited(0));
  assert.equal(run.output, "one\r\ntwo\r\n");
});

test("a pause or a slow callback makes the program wait", async (t) => {
  for (const pauses of [true, false]) {
    const [cwd, pty] = [tree(t), new PtySession()];
    let [length, isWaiting, finishedAt] = [0, false, Infinity];
    await pty.start({ command: "head -c 4000000 /dev/zero; : >finished", cwd }, (chunk) => {
      assert.ok(!isWaiting);
      length += chunk.length;
      if (existsSync(join(cwd, "finished"))) finishedAt = Math.min(finishedAt, length);
      isWaiting = true;
      if (pauses) pty.pause();
      const waited = turn().then(() => ((isWaiting = false), pty.resume()));
      return pauses ? undefined : waited;
    });
    assert.equal(length, 4_000_000);
    assert.ok(finishedAt > 3_000_000);
  }
});

test("a callback that throws stops the program and rejects the call", async () => {
  const [pty, error] = [new PtySession(), new Error("enough")];
  const done = pty.start({ file: "yes" }, () => Promise.reject(error));
  const { pid } = pty;
  await assert.rejects(done, (thrown) => thrown === error);
  assert.ok(!isAlive(pid));
});

test("a call that has already stopped starts nothing", async (t) => {
  const [cwd, pty] = [tree(t), new PtySession()];
  assert.deepEqual(await pty.start({ command: ": >ran", cwd, signal: AbortSignal.abort() }), CANCELLED);
  assert.deepEqual(await pty.start({ command: ": >ran", cwd, timeoutMs: 0 }), TIMED_OUT);
  assert.ok(!existsSync(join(cwd, "ran")));
});

test("a session runs one program at a time, until it is closed", async () => {
  const pty = new PtySession();
  assert.throws(() => pty.write("early"), { code: "ERR_INVALID_STATE" });
  const first = pty.start({ command: "read x; exit $x" });
  await assert.rejects(pty.start({ command: "true" }), { code: "ERR_INVALID_STATE" });
  pty.write("5\r");
  assert.deepEqual(await first, exited(5));

  pty.write("7\r");
  pty.resize(10, 10);
  pty.kill();
  pty.kill("SIGKILL");
  pty.pause();
  const second = pty.start({ command: "echo read; read x; exit $x" }, () => pty.write("6\r"));
  assert.deepEqual(await second, exited(6));

  const third = pty.start({ command: "sleep 600" });
  const { pid } = pty;
  await pty[Symbol.asyncDispose]();
  assert.ok(!isAlive(pid));
  assert.deepEqual(await third, CANCELLED);
  await assert.rejects(pty.start({ command: "true" }), { code: "ERR_CLOSED" });
});

test("bad options reject with a code, and leave the session usable", async (t) => {
  const [root, pty, command] = [tree(t, { plain: "" }), new PtySession(), "true"];
  for (const [options, code, message] of [
    [{ file: "no-such-program" }, "ENOENT", /no-such-program/],
    [{ file: join(root, "plain") }, "EACCES", /plain/],
    [{ command, cwd: join(root, "gone") }, "ENOENT", /cwd/],
    [{ command, cwd: join(root, "plain") }, "ENOTDIR", /cwd/],
    [{ command, cols: 0 }, "ERR_INVALID_ARG_VALUE", /cols/],
    [{ command, rows: 65_537 }, "ERR_INVALID_ARG_VALUE", /rows/],
    [{ command, cols: 9000, rows: 9000, screen: true }, "ERR_LIMIT", /cells/],
    [{ command: "a\0b" }, "ERR_INVALID_ARG_VALUE", /command/],
    [{ command: "x".repeat(1 << 22) }, "E2BIG", /too long/],
    [{ command, env: { "A=B": "" } }, "ERR_INVALID_ARG_VALUE", /env/],
    [{ command, file: "true" }, "ERR_INVALID_ARG_VALUE", /either/],
    [{ command, args: [] }, "ERR_INVALID_ARG_VALUE", /either/],
    [{}, "ERR_INVALID_ARG_VALUE", /either/],
    [{ command, cols: "80" }, "ERR_INVALID_ARG_TYPE", /cols/],
    [undefined, "ERR_INVALID_ARG_TYPE", /options/],
  ]) {
    await assert.rejects(pty.start(options), { code, message });
  }
  const done = pty.start({ command: "read x" });
  assert.throws(() => pty.resize(0, 1), { code: "ERR_INVALID_ARG_VALUE" });
  assert.throws(() => pty.kill("SIGNOPE"), { code: "ERR_INVALID_ARG_VALUE" });
  assert.throws(() => pty.write(1), { code: "ERR_INVALID_ARG_TYPE" });
  assert.throws(() => pty.write(Buffer.alloc(65 << 20)), { code: "ERR_LIMIT" });
  pty.write("\r");
  assert.deepEqual(await done, exited(0));
});

test("no descriptor stays in the host or reaches a program", linux, async () => {
  const { stdout, stderr } = await host(`
    import { readdirSync } from "node:fs";
    const kept = [];
    const start = (options, onChunk) => kept[kept.push(new natives.PtySession()) - 1].start(options, onChunk);
    const round = () => Promise.allSettled([{ file: "true", screen: true }, { file: "yes", timeoutMs: 5 }, { file: "/gone" }].map((options) => start(options)));
    await round();
    const before = readdirSync("/proc/self/fd").length;
    for (let count = 0; count < 20; count++) await round();
    const added = () => readdirSync("/proc/self/fd").length - before;
    // A sandbox's proxy closes on another thread, so either count may have its socket.
    for (let tries = process.env.TEST_SANDBOX ? 1000 : 0; tries > 0 && added() > 0; tries--) await new Promise((done) => setTimeout(done, 10));
    let output = Math.max(added(), 0) + ":";
    await Promise.all([round(), start({ command: "ls /proc/$$/fd; :" }, (chunk) => (output += chunk))]);
    console.log(output.replace(/\\s+/g, ""));`);
  assert.equal(stdout, "0:012\n", stderr);
});

const STUBBORN = JSON.stringify({ command: `trap '' HUP; ${SLEEPER} & wait` });

for (const [name, runtime] of Object.entries({ Node: process.execPath, Bun: bun })) {
  test(`${name}: nothing outlives the host or a Worker thread`, async () => {
    const start = (then) =>
      `new natives.PtySession().start(${STUBBORN}, (chunk) => { fs.writeSync(1, chunk); ${then} });`;
    const inWorker = `const natives = require("agent-natives"), fs = require("node:fs");
      ${start('require("node:worker_threads").parentPort.postMessage(Number(/\\d+/.exec(chunk)))')}`;
    for (const [source, ending] of [
      [start('process.kill(process.pid, "SIGKILL")'), "SIGKILL"],
      [start("process.exit(4)"), 4],
      [
        `const worker = new Worker(${JSON.stringify(inWorker)}, { eval: true, execArgv: [] });
        worker.once("message", async (pid) => {
          await worker.terminate();
          const timer = setInterval(() => natives.killTree(pid, 0) || clearInterval(timer), 10);
        });`,
        0,
      ],
    ]) {
      const imports = 'import fs from "node:fs"; import { Worker } from "node:worker_threads";';
      const { code, signal, stdout, stderr } = await host(imports + source, { runtime });
      assert.equal(signal ?? code, ending, stderr);
      assert.equal(pidsIn(stdout).length, 1);
      await eventually(() => !pidsIn(stdout).some(isAlive));
    }
  });
}
