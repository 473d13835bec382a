// Tasks, kinds and the life of worker processes.
import assert from "node:assert/strict";
import cluster from "node:cluster";
import { getEventListeners, once } from "node:events";
import { readFileSync, symlinkSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join, relative } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { ProcessPool } from "agent-natives";
import { packageRoot, tree } from "../support/fixtures.mjs";
import Errand from "../support/pool/errand.mjs";
import { ERRAND, errand, next, other, poolFor, record } from "../support/pools.mjs";
import { eventually, isAlive } from "../support/processes.mjs";

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

test("a new pool has the defaults and no process", (t) => {
  const pool = poolFor(t);
  const { size, workers } = pool.stats();
  assert.deepEqual([size, workers, pool.retryCount, pool.errorTaskList], [availableParallelism(), [], 3, []]);
});

test("before runs once for each process, and after once at the close", async (t) => {
  const pool = poolFor(t, 3, 60_000, 0);
  const [befores, afters] = [record(pool, "before"), record(pool, "after")];
  const results = await Promise.all(times(100, (index) => pool.run(errand("echo", index))));
  assert.deepEqual(results.flat(), times(100, Number));
  await pool.close();
  const pids = (messages) => messages.map((message) => message.pid).sort();
  assert.ok(new Set(pids(befores)).size === befores.length && befores.length <= 3);
  assert.deepEqual(pids(afters), pids(befores));
  assert.deepEqual([afters.reduce((sum, { runs }) => sum + runs, 0), pool.stats().completed], [100, 100]);
  assert.deepEqual(pids(befores).filter(isAlive), []);
});

test("CommonJS, ES modules and compiled TypeScript load, with or without an extension", async (t) => {
  const base = `require(${JSON.stringify(packageRoot)}).Worker`;
  const root = tree(t, {
    "common.js": `module.exports = class extends ${base} { run() { return "common"; } }`,
    "compiled.js": `Object.defineProperty(exports, "__esModule", { value: true });
      exports.default = class extends ${base} { run() { return "compiled"; } }`,
    "ü #1 %/index.mjs": `\uFEFFawait 0;\r\nexport default class { run() { return "module"; } }`,
    "hooked.ts": "typed",
    "hook.cjs": `require.extensions[".ts"] = (module) => { module.exports = class { run = () => "hooked" }; };`,
  });
  const pool = poolFor(t, { size: 1, execArgv: ["--require", join(root, "hook.cjs")] });
  const run = (name) => pool.run({ executableFilePath: join(root, name) });
  const results = await Promise.all(["common", "compiled.js", "ü #1 %"].map(run));
  assert.deepEqual(results, ["common", "compiled", "module"]);
  if (!process.features.typescript) assert.equal(await run("hooked"), "hooked");
});

test("every spelling of a file is one kind", async (t) => {
  const link = join(tree(t), "link.mjs");
  symlinkSync(ERRAND, link);
  const pool = poolFor(t, 1, 60_000);
  const befores = record(pool, "before");
  const url = pathToFileURL(ERRAND);
  for (const executableFilePath of [ERRAND, ERRAND.slice(0, -4), relative(".", ERRAND), link, url, url.href]) {
    await pool.run({ executableFilePath });
  }
  assert.deepEqual([befores.length, pool.stats().workers[0].kind], [1, ERRAND]);
});

test("values survive the trip, as they were at the call", async (t) => {
  const make = () => [
    Buffer.from("é"),
    new Map([[1n, new Set([new Date(5)])]]),
    2n ** 70n,
    undefined,
    NaN,
    -0,
    "\ud800",
  ];
  const [pool, values] = [poolFor(t, 1), make()];
  const result = pool.run(errand("echo", ...values));
  values[1].clear();
  assert.deepEqual(await result, make());
  const large = Buffer.alloc(20e6, 7);
  assert.ok(large.equals((await pool.run(errand("echo", large)))[0]));
});

test("a worker takes its own kind first, and degrades in the same process", async (t) => {
  const pool = poolFor(t, 1);
  const steps = [];
  for (const type of ["before", "after"]) pool.messageEvent.on(type, ({ kind }) => steps.push(`${type} ${kind}`));
  const pids = await Promise.all([errand, other, errand, other].map((kind) => pool.run(kind("pid"))));
  await eventually(() => steps.length === 4);
  assert.deepEqual(steps, ["before Errand", "after Errand", "before Other", "after Other"]);
  assert.equal(new Set([...pids, pool.stats().workers[0].pid]).size, 1);
});

test("degradeMs keeps interleaved kinds bound", async (t) => {
  const pool = poolFor(t, { size: 2, degradeMs: 60_000, idleLifeMs: 0 });
  const befores = record(pool, "before");
  for (let round = 0; round < 10; round++) for (const kind of [errand, other]) await pool.run(kind());
  assert.equal(befores.length, 2);
});

test("a kind that never runs out of tasks lets another have a turn", async (t) => {
  const pool = poolFor(t, 1);
  let done = false;
  const feed = async () => {
    while (!done) await pool.run(errand());
  };
  const feeders = times(8, feed);
  assert.deepEqual(await pool.run(other("echo", "served")), ["served"]);
  done = true;
  await Promise.all(feeders);
});

test("an idle worker exits, after after()", async (t) => {
  const pool = poolFor(t, 1, 60_000, 20);
  const afters = record(pool, "after");
  const pid = await pool.run(errand("pid"));
  await eventually(() => pool.stats().workers.length === 0);
  assert.deepEqual([afters.length, isAlive(pid)], [1, false]);
  assert.notEqual(await pool.run(errand("pid")), pid);
});

test("there are never more processes than size, also while they retire", async (t) => {
  const pool = poolFor(t, 3, 0, 1);
  let most = 0;
  const count = () => (most = Math.max(most, Object.values(cluster.workers).filter((w) => !w.isDead()).length));
  cluster.on("fork", count);
  t.after(() => cluster.off("fork", count));
  for (let round = 0; round < 3; round++) {
    times(1000, (id) => pool.addTask({ id, ...errand() }));
    const retiring = next(pool, "after");
    await pool.idle();
    await retiring;
  }
  assert.deepEqual([most, pool.stats().completed], [3, 3000]);
});

test("stop() lets the running task finish and holds the rest until start()", async (t) => {
  const pool = poolFor(t, 1);
  const held = pool.run({ id: "held", ...errand("hold") });
  const waiting = pool.run(errand("echo", 1));
  await next(pool, "started");
  assert.deepEqual([pool.stats().running, pool.stats().workers[0].taskId], [1, "held"]);
  pool.stop();
  pool.broadcast({ type: "release" });
  await Promise.all([held, next(pool, "after")]);
  const { stopped, queued, running, completed } = await pool.check();
  assert.deepEqual({ stopped, queued, running, completed }, { stopped: true, queued: 1, running: 0, completed: 1 });
  await assert.rejects(pool.idle({ timeoutMs: 5 }), { code: "ETIMEDOUT" });
  pool.start();
  assert.deepEqual(await waiting, [1]);
});

test("quick tasks neither wait behind a stuck one nor run twice", async (t) => {
  const [pool, log, controller] = [poolFor(t, 2), join(tree(t), "log"), new AbortController()];
  const quick = (from) => times(1500, (index) => pool.run(errand("mark", log, from + index)));
  const early = quick(0);
  const stuck = pool.run({ ...errand("evaluate", "for (;;);"), signal: controller.signal });
  await Promise.all([...early, ...quick(1500)]);
  controller.abort();
  await assert.rejects(stuck, { code: "ABORT_ERR" });
  const marks = readFileSync(log, "utf8").trim().split("\n").map(Number);
  assert.deepEqual(
    marks.sort((a, b) => a - b),
    times(3000, Number),
  );
});

test("one worker runs quick tasks in order, and none that was stopped behind a long one", async (t) => {
  const [pool, log, controller] = [poolFor(t, 1), join(tree(t), "log"), new AbortController()];
  times(1000, (index) => pool.addTask(errand("mark", log, index)));
  pool.addTask(errand("hold"));
  const stopped = times(50, () => pool.run({ ...errand("mark", log, -1), signal: controller.signal }).catch((e) => e));
  await next(pool, "started");
  controller.abort();
  pool.broadcast({ type: "release" });
  await pool.run(errand("mark", log, 1000));
  assert.deepEqual(readFileSync(log, "utf8").trim().split("\n").map(Number), times(1001, Number));
  assert.ok((await Promise.all(stopped)).every((error) => error.code === "ABORT_ERR"));
  assert.deepEqual([getEventListeners(controller.signal, "abort"), pool.stats().aborted], [[], 50]);
});

test("close() drains even a stopped pool, and then refuses work", async (t) => {
  const pool = poolFor(t, 2);
  pool.stop();
  const results = times(20, (index) => pool.run(errand("echo", index)));
  const closed = pool[Symbol.asyncDispose]();
  await assert.rejects(pool.run(errand()), { code: "ERR_CLOSED" });
  assert.throws(() => pool.addTask(errand()), { code: "ERR_CLOSED" });
  assert.throws(() => pool.addAgent("late", errand()), { code: "ERR_CLOSED" });
  await Promise.all([closed, pool.close()]);
  assert.deepEqual([(await Promise.all(results)).flat(), pool.stats().workers], [times(20, Number), []]);
});

test("a forced close, or one that times out, aborts the tasks and leaves no process", async (t) => {
  for (const options of [{ force: true }, { timeoutMs: 20 }]) {
    const pool = poolFor(t, 1);
    const tasks = times(2, () => assert.rejects(pool.run(errand("spin")), { message: "Aborted: User" }));
    const [{ pid, helper }] = await next(pool, "started");
    await (options.force ? pool.close(options) : assert.rejects(pool.close(options), { code: "ETIMEDOUT" }));
    await Promise.all([...tasks, pool.close()]);
    assert.equal(isAlive(pid), false);
    await eventually(() => !isAlive(helper));
  }
});

test("env and execArgv reach the workers, and the host's cluster settings stay its own", async (t) => {
  const settings = cluster.settings;
  t.after(() => (cluster.settings = settings));
  const hosts = (cluster.settings = { exec: "missing.js", cwd: "/missing", silent: true });
  const pool = poolFor(t, { size: 1, env: { FLAVOUR: "a b\n$(c)" }, execArgv: ["--no-deprecation"] });
  const forked = once(cluster, "fork");
  const seen = await pool.run(errand("evaluate", "return [process.env.FLAVOUR, process.execArgv, process.pid]"));
  assert.deepEqual(seen, ["a b\n$(c)", ["--no-deprecation"], (await forked)[0].process.pid]);
  assert.equal(cluster.settings, hosts);
});

test("bad options are refused by name", async (t) => {
  for (const size of [0, -1, 1.5, NaN, 1025]) {
    assert.throws(() => new ProcessPool(size), { code: "ERR_INVALID_ARG_VALUE", message: /size/ });
  }
  for (const name of ["size", "degradeMs", "idleLifeMs", "killGraceMs", "afterTimeoutMs", "retryCount"]) {
    assert.throws(() => new ProcessPool({ [name]: -1 }), { code: "ERR_INVALID_ARG_VALUE", message: RegExp(name) });
    assert.throws(() => new ProcessPool({ [name]: "1" }), { code: "ERR_INVALID_ARG_TYPE", message: RegExp(name) });
  }
  for (const options of [{ execArgv: "--x" }, { env: "x" }, { env: { A: {} } }, "2"]) {
    assert.throws(() => new ProcessPool(options), { code: "ERR_INVALID_ARG_TYPE" });
  }
  const pool = poolFor(t, 1);
  assert.throws(() => (pool.retryCount = 0.5), { code: "ERR_INVALID_ARG_VALUE" });
  for (const wrong of [
    { id: {} },
    { args: "x" },
    { executableFilePath: 1 },
    { runTimeoutMs: "1" },
    { onProgress: 1 },
  ]) {
    await assert.rejects(pool.run({ ...errand(), ...wrong }), { code: "ERR_INVALID_ARG_TYPE" });
  }
  for (const wrong of [{ runTimeoutMs: NaN }, { retryCount: -1 }, { timeoutMs: -1 }, { executableFilePath: "" }]) {
    await assert.rejects(pool.run({ ...errand(), ...wrong }), { code: "ERR_INVALID_ARG_VALUE" });
  }
  await assert.rejects(pool.run(), { code: "ERR_INVALID_ARG_TYPE" });
  await assert.rejects(pool.close({ force: 1 }), { code: "ERR_INVALID_ARG_TYPE" });
  assert.throws(() => pool.addTask({ ...errand(), timeoutMs: 5 }), { message: /options of run/ });
  assert.deepEqual([pool.retryCount, pool.stats().queued, pool.stats().workers], [3, 0, []]);
});

test("a worker class can be called without a pool", () => {
  const worker = new Errand();
  worker.reportProgress(1);
  assert.deepEqual([worker.run("echo", 1), worker.signal.aborted], [[1], false]);
  assert.throws(() => worker.sendToWorker({ type: "note" }), { code: "ERR_POOL_UNAVAILABLE" });
});
