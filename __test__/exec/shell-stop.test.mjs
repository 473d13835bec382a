import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { test } from "node:test";
import { executeShell, killTree, listDescendants } from "agent-natives";
import { bun, hasLinuxDesign, host, linuxOnly, needsPrograms, random, tree } from "../support/fixtures.mjs";
import { eventually, isAlive, pidsIn, runAndAbort, shellFor, SLEEPER } from "../support/processes.mjs";

const ESCAPEES = `${SLEEPER} | cat & setsid ${SLEEPER} & (env -i setsid /bin/${SLEEPER} &); (trap '' TERM; ${SLEEPER}) &`;
const setsid = { ...needsPrograms("setsid"), ...linuxOnly("elsewhere a daemon can escape") };

test("a stop ends all that the run started, however it hid", setsid, async (t) => {
  for (const ending of ["wait", "x=$(sleep 600)"]) {
    const shell = shellFor(t);
    const result = await runAndAbort(shell, { command: `${ESCAPEES} ${ending}`, killGraceMs: 50 }, /pid=/g, 4);
    assert.deepEqual([result.cancelled, result.timedOut, "exitCode" in result], [true, false, false]);
    assert.match(result.output, /^(pid=\d+\n){4}$/);
    assert.deepEqual(pidsIn(result.output).filter(isAlive), []);
    assert.equal((await shell.run({ command: "sleep 0; echo next" })).output, "next\n");
  }
});

test("a stop spares an earlier server, and a daemon that it forks meanwhile", setsid, async (t) => {
  const shell = shellFor(t, { cwd: tree(t) });
  const server = await shell.run({
    command: `mkfifo go back; (read <go; (setsid ${SLEEPER} >back &); sleep 600) & echo pid=$!`,
  });
  const stopped = await runAndAbort(shell, { command: "echo >go; head -1 back; sleep 600" });
  const pids = pidsIn(server.output + stopped.output);
  assert.deepEqual(pids.map(isAlive), [true, true]);
  await shell.close();
  assert.deepEqual(pids.map(isAlive), [false, false]);
});

test("TERM handlers get their grace, and nothing after the stopped command runs", async (t) => {
  const shell = shellFor(t, { cwd: tree(t) });
  const handler = `sh -c 'trap "sleep 0.1 && echo cleaned; exit" TERM; echo pid=$$; while :; do sleep 0.01; done 2>&-'`;
  assert.match(
    (await runAndAbort(shell, { command: `${handler}; touch after`, killGraceMs: 60_000 })).output,
    /cleaned\n$/,
  );
  await runAndAbort(shell, { command: `touch "made$(${SLEEPER} >&2)"` });
  for (const stopped of [
    `(${SLEEPER})`,
    `${SLEEPER} | cat`,
    `true | while ${SLEEPER}; do :; done`,
    `true | { ${SLEEPER}; }`,
    `{ ${SLEEPER}; } >&2`,
    `${SLEEPER} & wait`,
    `if ${SLEEPER}; then :; else touch inside; fi`,
  ]) {
    for (const joint of [";", "||"]) await runAndAbort(shell, { command: `${stopped} ${joint} touch after` });
  }
  await runAndAbort(shell, { command: `f() { ${SLEEPER}; touch inside; }; f; touch after` });
  await runAndAbort(shell, { command: `trap '' TERM; x=kept; ${SLEEPER}; touch after`, killGraceMs: 20 });
  assert.equal((await shell.run({ command: "ls; echo $x" })).output, "kept\n");
});

test("a timeout, abort() and a throwing callback", async (t) => {
  const shell = shellFor(t);
  const timed = await shell.run({ command: "sleep 600 & wait", timeoutMs: 50 });
  assert.deepEqual([timed.timedOut, timed.cancelled], [true, false]);
  const runs = [shell.run({ command: `${SLEEPER}` }, () => void shell.abort()), shell.run({ command: "echo queued" })];
  assert.deepEqual(
    (await Promise.all(runs)).map((result) => [result.cancelled, result.output.length > 0]),
    [
      [true, true],
      [true, false],
    ],
  );
  const error = await shell.run({ command: SLEEPER }, (chunk) => assert.fail(new Error(chunk))).catch((error) => error);
  assert.deepEqual(pidsIn(error.message).map(isAlive), [false]);
  assert.equal((await shell.run({ command: "yes", timeoutMs: 100 }, () => new Promise(() => {}))).timedOut, true);
});

test("stops at random moments lose no state and leave nothing", async (t) => {
  const [shell, rng] = [shellFor(t), random(1)];
  for (let round = 0; round < 150; round++) {
    await shell.run({ command: `n=${round}` });
    const command = rng.pick(["sleep 600", "echo $(sleep 600)", "m=1", "true", "sleep 600 | cat", "exit"]);
    await shell.run({
      command,
      timeoutMs: rng.below(4000) / 1000,
      killGraceMs: 200,
      env: rng.pick([{}, { n: "once" }]),
    });
    assert.equal((await shell.run({ command: "echo $n" })).output, `${round}\n`, command);
  }
  await shell.close();
  assert.deepEqual(listDescendants(process.pid), []);
});

test("executeShell ends what its command left", setsid, async () => {
  const { output, exitCode } = await executeShell({ command: "setsid sleep 600 & echo pid=$!" });
  assert.deepEqual([exitCode, pidsIn(output).map(isAlive)], [0, [false]]);
});

test("nothing survives the host, however it ends", async () => {
  const ownGroups = `${SLEEPER} | cat & set -m; ${SLEEPER} & (${SLEEPER} & wait) & (trap '' TERM; ${SLEEPER}) &`;
  const started = hasLinuxDesign ? ESCAPEES : ownGroups;
  for (const [runtime, ending] of [
    [process.execPath, 'process.kill(process.pid, "SIGKILL")'],
    [process.execPath, "process.exit()"],
    [bun, 'process.kill(process.pid, "SIGKILL")'],
  ]) {
    const { stdout } = await host(
      `let seen = "";
       await new natives.Shell().run({ command: ${JSON.stringify(`echo "notes=$__natives_notes"; ${started} echo pid=$$; wait`)} }, (chunk) => {
         if ((seen += chunk).match(/pid=/g)?.length === 5) process.stdout.write(seen, () => ${ending});
       });`,
      { runtime },
    );
    assert.equal(pidsIn(stdout).length, 5);
    const scratch = dirname(/^notes=(.+)/m.exec(stdout)[1]);
    await eventually(() => !pidsIn(stdout).some(isAlive) && !existsSync(scratch));
  }
});

test("an idle shell or job does not hold the host, and collection ends a shell", async () => {
  const { code, stdout } = await host(
    `await new natives.Shell().run({ command: "sleep 600 &" });
     while (natives.listDescendants(process.pid).length > 0) await new Promise((resolve) => setTimeout(resolve, 5, gc()));
     globalThis.kept = new natives.Shell();
     console.log("pid=" + kept.start({ command: "sleep 600", timeoutMs: 1e6 }).pid);`,
    { flags: ["--expose-gc"] },
  );
  assert.deepEqual([code, pidsIn(stdout).length], [0, 1]);
  await eventually(() => !pidsIn(stdout).some(isAlive));
});

test("cancelOnCtrlC stops a command, and Ctrl-C then ends the host as before", async () => {
  const running = host(`
    setInterval(() => {}, 1e6);
    const result = await new natives.Shell().run({ command: "echo up; sleep 600", cancelOnCtrlC: true }, () => console.log("ready"));
    console.log(result.cancelled);`);
  for (let line = 0; line < 2; line++) {
    await once(running.child.stdout, "data");
    running.child.kill("SIGINT");
  }
  assert.deepEqual(await running, { code: null, signal: "SIGINT", stdout: "ready\ntrue\n", stderr: "" });
});

test("a job has the session's state, input, a bounded buffer and its own stop", async (t) => {
  const shell = shellFor(t);
  await shell.run({ command: 'greet() { echo "$prefix $1"; }; prefix=hello' });
  const job = shell.start({ command: 'echo $$; while read -r name; do greet "$name"; done; exit 4' });
  job.write("you\n");
  let read = "";
  await eventually(() => (read += job.read()) === `${job.pid}\nhello you\n`);
  await assert.rejects(job.wait({ timeoutMs: 5 }), { code: "ETIMEDOUT" });
  job.write(Buffer.from("all\n"));
  job.end();
  const { exitCode, output } = await job.wait();
  assert.deepEqual([exitCode, output, job.read(), job.read()], [4, `${read}hello all\n`, "hello all\n", ""]);

  const noisy = shell.start({ command: "printf 0123456789", maxOutputBytes: 4 });
  await noisy.wait();
  assert.deepEqual([noisy.read(), noisy.omittedBytes], ["0189", 6]);

  const [killed, signalled, closed] = [0, 1, 2].map(() => shell.start({ command: "sleep 600" }));
  await shell.run({ command: "sleep 600", timeoutMs: 20 });
  await killed.kill();
  await signalled.kill("SIGKILL");
  assert.deepEqual([(await killed.wait()).cancelled, isAlive(killed.pid), isAlive(closed.pid)], [true, false, true]);
  assert.equal((await signalled.wait()).signal, "SIGKILL");
  await shell.close();
  assert.deepEqual([(await closed.wait()).cancelled, isAlive(closed.pid)], [true, false]);
});

test("listDescendants and killTree", async () => {
  for (const signal of [undefined, "SIGKILL", 1]) {
    const child = spawn("sh", ["-c", `${SLEEPER} & wait`]);
    const pids = pidsIn(String(await once(child.stdout, "data")));
    assert.deepEqual(listDescendants(child.pid), pids);
    assert.throws(() => killTree(child.pid, "SIGNOPE"), { code: "ERR_INVALID_ARG_VALUE" });
    assert.equal(killTree(child.pid, signal), 2);
    await once(child, "close");
    await eventually(() => !pids.some(isAlive));
  }
  for (const pid of [0, -1, 1.5, NaN]) assert.throws(() => killTree(pid, 0), { code: "ERR_INVALID_ARG_VALUE" });
  assert.equal(killTree(2 ** 31 - 1, 0), 0);
});
