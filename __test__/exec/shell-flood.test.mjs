// Output that never runs dry holds up nothing. `bench/` has the times; here a call that is starved never ends.
import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { test } from "node:test";
import { PtySession } from "agent-natives";
import { tree } from "../support/fixtures.mjs";
import { shellFor } from "../support/processes.mjs";

const UNLESS_STARVED = { timeout: 60_000 };

async function echoOften(shell) {
  for (let round = 0; round < 30; round++) assert.equal((await shell.run({ command: "echo hi" })).output, "hi\n");
}

for (const [name, flood, onChunk] of [
  ["lines", { command: "yes" }],
  ["plain lines", { command: "yes", plain: true }],
  ["both streams", { command: "yes & yes >&2", plain: true, splitStderr: true }],
  ["one endless line", { command: "yes | tr -d '\\n'", plain: true }],
  ["escapes", { command: "yes $'\\e[31my\\e[0m\\r\\e[A\\e[K'", plain: true }],
  ["invalid text", { command: "cat /dev/urandom", encoding: "shift_jis" }],
  ["lines to a file", { command: "yes", plain: true, spill: true }],
  ["lines to a callback", { command: "yes", plain: true }, () => {}],
  ["lines to a callback that never returns", { command: "yes" }, () => new Promise(() => {})],
]) {
  test(`deadlines hold, and other commands run, in a flood of ${name}`, UNLESS_STARVED, async (t) => {
    const shell = shellFor(t);
    await shell.run({ command: ":" });
    const timed = await shell.run({ ...flood, timeoutMs: 50 }, onChunk);
    const stopped = await shell.run({ ...flood, signal: AbortSignal.timeout(50) }, onChunk);
    const { job } = await shell.run({ ...flood, backgroundAfterMs: 50 }, onChunk);
    await echoOften(shell);
    assert.equal(job.running, true);
    await job.kill();
    for (const { outputFile } of [timed, stopped, job.result]) if (outputFile) rmSync(outputFile);
    assert.deepEqual([timed.timedOut, stopped.cancelled, job.result.cancelled], [true, true, true]);
  });
}

test("commands run beside a flood on a screen, and one that is dropped", UNLESS_STARVED, async (t) => {
  const [shell, pty] = [shellFor(t), new PtySession()];
  t.after(() => pty.close());
  const done = pty.start({ command: `yes "$(printf '\\033[2J\\033#8')"`, screen: true });
  await shell.run({ command: "yes &", plain: true });
  await echoOften(shell);
  pty.kill();
  assert.equal((await done).cancelled, true);
});

test("a move in the middle of a flood loses and repeats nothing", async (t) => {
  const shell = shellFor(t);
  const lines = Array.from({ length: 300_000 }, (_, index) => `é${index + 1}\n`).join("");
  const options = { command: "seq 300000 | sed s/^/é/; sleep 600", plain: true, maxOutputBytes: 8 << 20 };
  let isMoved = false;
  const { output, job } = await shell.run(options, () => (isMoved ||= shell.background()));
  await job.waitFor("é300000\n");
  assert.ok(output + job.read() === lines);
});

test("floods that outrun their callbacks arrive whole, one chunk in a turn of the event loop", async (t) => {
  const text = Array.from({ length: 1e6 }, (_, index) => `${index}é`).join("");
  const cwd = tree(t, { text });
  const follow = async () => {
    let [received, isSameTurn] = ["", false];
    await shellFor(t).run({ command: "cat text", cwd }, (chunk) => {
      assert.ok(!isSameTurn);
      isSameTurn = true;
      // This runs once the queue of promises is empty.
      process.nextTick(() => (isSameTurn = false));
      received += chunk;
    });
    assert.ok(received === text);
  };
  // More than may have the widest pipes.
  await Promise.all(Array.from({ length: 6 }, follow));
});
