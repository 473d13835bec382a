import assert from "node:assert/strict";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { host, needsLinux, random, tree } from "../support/fixtures.mjs";
import { eventually, isAlive, pidsIn, runAndAbort, shellFor, SLEEPER } from "../support/processes.mjs";

/** Runs a command, and moves it to the background once it has printed a pid. */
const runAndMove = (shell, options) => shell.run(options, (chunk) => void (/pid=/.test(chunk) && shell.background()));
const UNTIL_GO = "until [ -e go ]; do sleep 0.01; done";

test("a run goes on as a job, and the session is free with the state before it", async (t) => {
  const cwd = tree(t, { "sub/": "" });
  const shell = shellFor(t, { cwd });
  assert.equal(shell.background(), false);
  await shell.run({ command: "v=before; f() { echo f; }" });
  const controller = new AbortController();
  const command = `v=during; echo pid=$$; ${UNTIL_GO}; cd sub; echo $v; exit 7`;
  const moved = runAndMove(shell, { command, signal: controller.signal, spill: true });
  const queued = shell.run({ command: "echo $v; f" });
  const { job, output, ...rest } = await moved;
  assert.deepEqual(rest, { cancelled: false, timedOut: false, omittedBytes: 0, cwd, sessionReset: true });
  assert.deepEqual([output, job.running, job.result], [`pid=${job.pid}\n`, true, undefined]);
  assert.equal((await queued).output, "before\nf\n");

  controller.abort();
  await job.waitFor("pid=");
  writeFileSync(join(cwd, "go"), "");
  const result = await job.wait();
  t.after(() => rmSync(result.outputFile));
  assert.deepEqual([result.exitCode, result.cwd, job.read(), job.running], [7, join(cwd, "sub"), "during\n", false]);
  assert.deepEqual([result.output, readFileSync(result.outputFile, "utf8")], Array(2).fill(`${output}during\n`));
  assert.deepEqual([job.result, shell.cwd], [result, cwd]);
});

test("backgroundAfterMs leaves a quick run alone, and ends the timeout of a slow one", async (t) => {
  const shell = shellFor(t);
  const quick = await shell.run({ command: "echo hi", backgroundAfterMs: 600_000 });
  assert.deepEqual([quick.exitCode, "job" in quick], [0, false]);
  const { job } = await shell.run({ command: "sleep 1.2; echo late", backgroundAfterMs: 1, timeoutMs: 1000 });
  assert.deepEqual([(await job.wait()).exitCode, job.read()], [0, "late\n"]);
  const early = shell.run({ command: "sleep 600" });
  assert.equal(shell.background(), true);
  assert.equal((await early).job.running, true);
  await assert.rejects(shell.run({ command: "", backgroundAfterMs: -1 }), { code: "ERR_INVALID_ARG_VALUE" });
});

test("no byte is lost or repeated, wherever the move falls", async (t) => {
  const shell = shellFor(t);
  const whole = Array.from({ length: 40_000 }, (_, n) => `é${n + 1}😀\n`).join("");
  const { below } = random(17);
  for (let round = 0; round < 12; round++) {
    let streamed = "";
    const options = { command: "seq -f 'é%.0f😀' 40000; sleep 0.03", backgroundAfterMs: below(25) };
    const { output, job } = await shell.run(options, (chunk) => void (streamed += chunk));
    await job?.wait();
    assert.ok(streamed === output && output + (job?.read() ?? "") === whole, `round ${round}`);
  }
});

test("a later stop spares it, its kill spares earlier runs, and close ends all", async (t) => {
  const shell = shellFor(t);
  const [server] = pidsIn((await shell.run({ command: "sleep 600 & echo pid=$!" })).output);
  const first = await runAndMove(shell, { command: `sleep 600 & echo pid=$!; sleep 600; echo never` });
  const second = await runAndMove(shell, { command: SLEEPER });
  await runAndAbort(shell, { command: SLEEPER });
  await shell.abort();
  const pids = [server, ...pidsIn(first.output), ...pidsIn(second.output)];
  assert.deepEqual(pids.map(isAlive), [true, true, true]);
  await first.job.kill();
  assert.deepEqual([first.job.result.cancelled, first.job.read(), isAlive(first.job.pid)], [true, "", false]);
  assert.deepEqual(pids.map(isAlive), [true, false, true]);
  await shell.close();
  assert.deepEqual([...pids.map(isAlive), (await second.job.wait()).cancelled], [false, false, false, true]);
});

test("a signal reaches the moved command alone, and kill ends what it left behind", async (t) => {
  const cwd = tree(t);
  const shell = shellFor(t, { cwd });
  const [server] = pidsIn((await shell.run({ command: "sleep 600 & echo pid=$!" })).output);
  const signalled = await runAndMove(shell, { command: SLEEPER });
  await signalled.job.kill("SIGKILL");
  assert.deepEqual([(await signalled.job.wait()).signal, isAlive(server)], ["SIGKILL", true]);
  const { job, output } = await runAndMove(shell, { command: `sleep 600 & echo pid=$!; ${UNTIL_GO}` });
  writeFileSync(join(cwd, "go"), "");
  assert.deepEqual([(await job.wait()).exitCode, isAlive(pidsIn(output)[0])], [0, true]);
  await job.kill();
  assert.equal(isAlive(pidsIn(output)[0]), false);
});

test("a moved command neither holds the host nor outlives it", async () => {
  for (const ending of ["", `process.kill(process.pid, "SIGKILL")`]) {
    const { stdout } = await host(`
      const { job } = await new natives.Shell().run({ command: ${JSON.stringify(SLEEPER)}, backgroundAfterMs: 0 });
      await assert(job.waitFor("never", { timeoutMs: 1 }));
      console.log((await job.waitFor(/pid=\\d+\\n/))[0]);
      function assert(wait) { return wait.then(() => process.exit(1), () => {}); }
      ${ending}`);
    assert.match(stdout, /pid=/);
    await eventually(() => !isAlive(pidsIn(stdout)[0]));
  }
});

test("a job's onChunk gets everything before wait resolves, and its throw stops the job", async (t) => {
  const shell = shellFor(t);
  let streamed = "";
  const slow = async (chunk) => void (streamed += await new Promise((resolve) => setTimeout(resolve, 5, chunk)));
  const job = shell.start({ command: "seq 100000" }, slow);
  const { output } = await job.wait();
  assert.ok(output === streamed && output === job.read() && output.endsWith("\n100000\n"));
  const failing = shell.start({ command: SLEEPER }, (chunk) => Promise.reject(new Error(chunk)));
  await assert.rejects(failing.wait(), ({ message }) => /pid=\d+/.test(message) && !isAlive(pidsIn(message)[0]));
});

test("with jobKeepsTimeout, a run's timeout also ends its job", async (t) => {
  const options = { command: "sleep 600", backgroundAfterMs: 1, timeoutMs: 1000, jobKeepsTimeout: true };
  const { job } = await shellFor(t).run(options);
  assert.equal((await job.wait()).timedOut, true);
});

test("a job that has ended holds no descriptor", needsLinux("it lists descriptors"), async () => {
  const { stdout, stderr } = await host(`
    const [shell, kept] = [new natives.Shell(), []];
    const count = () => fs.readdirSync("/proc/self/fd").length;
    await natives.executeShell({ command: ":" });
    const before = count();
    for (let round = 0; round < 5; round++) {
      const [done, killed] = [shell.start({ command: ":" }), shell.start({ command: "sleep 600" })];
      const { job: moved } = await shell.run({ command: "sleep 0.1", backgroundAfterMs: 0 });
      await Promise.all([done.wait(), killed.close(), moved?.wait()]);
      kept.push(done, killed, moved);
    }
    for (let tries = 0; count() > before && tries < 500; tries++) await new Promise((done) => setTimeout(done, 10));
    console.log(Math.max(0, count() - before), kept.length);
    await shell.close();`);
  assert.equal(stdout, "0 15\n", stderr);
});
