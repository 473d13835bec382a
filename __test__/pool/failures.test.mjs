// Retries, crashes and stops.
import assert from "node:assert/strict";
import cluster from "node:cluster";
import { join } from "node:path";
import { test } from "node:test";
import { random, tree } from "../support/fixtures.mjs";
import { ERRAND, errand, next, poolFor, record } from "../support/pools.mjs";
import { eventually, isAlive } from "../support/processes.mjs";

const evaluate = (source) => errand("evaluate", source);
const failureOf = (promise) => promise.then(assert.fail, (error) => error);

function countForks(t) {
  const forks = [];
  const count = (worker) => forks.push(worker);
  cluster.on("fork", count);
  t.after(() => cluster.off("fork", count));
  return forks;
}

const KILLED = process.platform === "win32" ? { exitCode: 1 } : { signal: "SIGKILL" };
const WAYS_TO_FAIL = {
  "a throw": [`throw new RangeError("mine")`, { name: "RangeError", message: "mine" }],
  "a thrown string": [`throw "mine"`, { code: "ERR_WORKER_THREW", message: "mine" }],
  "an uncaught exception": [
    `setImmediate(() => { throw new Error("mine"); }); await new Promise(() => {})`,
    { message: "mine" },
  ],
  "an unhandled rejection": [`Promise.reject(new Error("mine")); return 1`, { message: "mine" }],
  "an exit": [`process.exit(0)`, { code: "ERR_WORKER_EXIT", exitCode: 0 }],
  "a kill": [`process.kill(process.pid, "SIGKILL")`, { code: "ERR_WORKER_EXIT", ...KILLED }],
  "a disconnect": [`process.disconnect(); await new Promise(() => {})`, { code: "ERR_WORKER_EXIT" }],
};

for (const [way, [source, expected]] of Object.entries(WAYS_TO_FAIL)) {
  test(`${way} fails the attempt, retryCount times more`, async (t) => {
    const pool = poolFor(t, 1);
    pool.retryCount = 1;
    const attempts = record(pool, "attempt");
    const task = {
      id: "doomed",
      ...evaluate(`await new Promise((r) => process.send({ type: "attempt" }, r)); ${source}`),
    };
    const result = pool.run(task);
    await assert.rejects(result, expected);
    assert.deepEqual(pool.errorTaskList, [{ ...task, attempts: 2, error: await failureOf(result) }]);
    assert.deepEqual([attempts.length, await pool.run({ id: "doomed", ...errand("echo", 1) })], [2, [1]]);
  });
}

test("a task has four attempts by default, and may succeed on any", async (t) => {
  const pool = poolFor(t, 1);
  assert.equal(await pool.run(evaluate("if (this.runs < 4) throw new Error(); return this.runs")), 4);
  pool.addTask({ id: 1, ...evaluate("throw new Error()") });
  pool.addTask({ id: 2, retryCount: 0, ...evaluate("throw new Error()") });
  await pool.idle();
  assert.deepEqual(pool.errorTaskList.map(({ id, attempts }) => `${id}: ${attempts}`).sort(), ["1: 4", "2: 1"]);
});

test("an error arrives with everything that can be sent", async (t) => {
  const error = await failureOf(
    poolFor(t, { size: 1, retryCount: 0 }).run(
      evaluate(`
        class DatabaseError extends TypeError { name = "DatabaseError"; }
        const cause = Object.assign(new AggregateError([new Error("inner")], "outer"), { code: "EINNER" });
        const error = new DatabaseError("mine", { cause });
        Object.defineProperty(error, "trap", { enumerable: true, get() { throw new Error(); } });
        const detail = { rows: new Map([[1n, Buffer.from("x")]]), at: new Date(1), retry() {}, error };
        throw Object.assign(error, { code: "EMINE", retry() {}, pending: Promise.resolve(), self: error, detail });`),
    ),
  );
  assert.ok(error instanceof TypeError && error.cause instanceof AggregateError);
  assert.deepEqual([error.name, error.message, error.code], ["DatabaseError", "mine", "EMINE"]);
  assert.deepEqual([error.cause.code, error.cause.errors[0].message], ["EINNER", "inner"]);
  assert.match(error.stack, /errand\.mjs/);
  assert.deepEqual(Object.keys(error), ["name", "code", "self", "detail"]);
  assert.equal(error.self, error);
  assert.deepEqual(error.detail, { rows: new Map([[1n, Buffer.from("x")]]), at: new Date(1), error });
});

test("a missing file, a duplicate id and arguments that cannot be sent are refused without a fork", async (t) => {
  const [pool, forks] = [poolFor(t, 1), countForks(t)];
  pool.stop();
  pool.addTask({ id: "taken", ...errand() });
  for (const [task, expected] of [
    [{ executableFilePath: "./no-such-worker" }, { code: "ENOENT", message: /no-such-worker/ }],
    [
      { id: "taken", ...errand() },
      { code: "ERR_DUPLICATE_ID", message: /"taken"/ },
    ],
    [errand("echo", { callback() {} }), { code: "ERR_NOT_SENDABLE", message: /args/ }],
    [errand("echo", Symbol()), { code: "ERR_NOT_SENDABLE" }],
  ]) {
    assert.throws(() => pool.addTask(task), expected);
    await assert.rejects(pool.run(task), expected);
  }
  assert.deepEqual([forks, pool.stats().queued], [[], 1]);
});

test("a file that does not load, or whose before throws, fails its tasks in one process", async (t) => {
  const root = tree(t, {
    "syntax.js": "class {",
    "empty.js": "",
    "before.js": `module.exports = class {
      before() { throw new Error("no database"); }  run() {}  after() { process.send({ type: "after" }); } }`,
  });
  const [pool, forks] = [poolFor(t, 1), countForks(t)];
  const afters = record(pool, "after");
  const run = (name) => pool.run({ executableFilePath: join(root, name) });
  await assert.rejects(run("syntax"), SyntaxError);
  await assert.rejects(run("empty"), { code: "ERR_INVALID_WORKER", message: /empty\.js/ });
  await assert.rejects(run("before"), { message: "no database" });
  await pool.close();
  assert.deepEqual([forks.length, afters], [1, []]);
});

test("a result that cannot be sent fails at once, unless nobody wants it", async (t) => {
  const pool = poolFor(t, 1);
  pool.addTask(evaluate("return () => {}"));
  await assert.rejects(pool.run(evaluate("return () => {}")), { code: "ERR_NOT_SENDABLE", message: /result/ });
  assert.deepEqual([pool.stats().completed, pool.errorTaskList.map((task) => task.attempts)], [1, [1]]);
});

test("deeply nested values arrive or are refused, at every depth", async (t) => {
  const pool = poolFor(t, { size: 1, retryCount: 0 });
  const outcomes = new Set();
  for (let depth = 500; depth < 20_000; depth = Math.ceil(depth * 1.2)) {
    const nested = Array.from({ length: depth }).reduce((inner) => ({ inner }), {});
    const made = evaluate(`return Array.from({ length: ${depth} }).reduce((inner) => ({ inner }), {})`);
    for (const task of [errand("echo", nested), made])
      outcomes.add(
        await pool.run(task).then(
          () => "ok",
          (e) => e.code,
        ),
      );
  }
  assert.deepEqual([...outcomes], ["ok", "ERR_NOT_SENDABLE"]);
});

test("processes that cannot start fail every task, with no loop of forks", async (t) => {
  const quit = join(tree(t, { "quit.cjs": "process.exit(9)" }), "quit.cjs");
  for (const options of [{ execArgv: ["--require", quit] }, { env: { BROKEN: "\0" } }]) {
    const [pool, forks] = [poolFor(t, { size: 2, ...options }), countForks(t)];
    const errors = await Promise.all(Array.from({ length: 200 }, () => failureOf(pool.run(errand()))));
    assert.deepEqual([...new Set(errors.map((error) => error.code))], ["ERR_WORKER_START"]);
    assert.ok(forks.length <= 2);
  }
});

test("an after() that throws is reported, and one that hangs is killed", async (t) => {
  const pool = poolFor(t, { size: 1, afterTimeoutMs: 1000 });
  const reported = next(pool, "error");
  await pool.run(evaluate(`this.after = () => { throw new Error("mine"); }`));
  assert.equal((await reported)[0].error.message, "mine");
  const pid = await pool.run(evaluate("this.after = () => { for (;;); }; return process.pid"));
  await pool.close();
  assert.equal(isAlive(pid), false);
});

test("a stop fires this.signal, keeps a worker that heeds it, and is not retried", async (t) => {
  const [pool, controller] = [poolFor(t, { size: 1, killGraceMs: 60_000 }), new AbortController()];
  const starts = record(pool, "started");
  const result = pool.run({ ...errand("untilStopped"), signal: controller.signal });
  const [{ pid }] = await next(pool, "started");
  const stopped = next(pool, "stopped");
  controller.abort("why");
  await assert.rejects(result, { name: "AbortError", code: "ABORT_ERR", message: "Aborted: Signal", cause: "why" });
  assert.equal((await stopped)[0].reason, "Aborted: Signal");
  assert.deepEqual(await pool.run(evaluate("return [process.pid, this.signal.aborted]")), [pid, false]);
  assert.deepEqual([starts.length, pool.errorTaskList], [1, []]);
});

test("a call that has already stopped does no work, and timeoutMs counts the queue", async (t) => {
  const pool = poolFor(t, 1);
  await assert.rejects(pool.run({ ...errand(), signal: AbortSignal.abort() }), { code: "ABORT_ERR" });
  await assert.rejects(pool.run({ ...errand(), timeoutMs: 0 }), { code: "ETIMEDOUT" });
  assert.deepEqual(pool.stats().workers, []);
  pool.addTask(errand("hold"));
  await assert.rejects(pool.run({ ...errand(), timeoutMs: 20 }), { name: "TimeoutError", message: "Aborted: Timeout" });
  assert.equal(pool.stats().aborted, 1);
});

test("a worker stuck in a loop is replaced, and what it started goes with it", async (t) => {
  const [pool, controller] = [poolFor(t, { size: 1, killGraceMs: 10 }), new AbortController()];
  const result = pool.run({ ...errand("spin"), signal: controller.signal });
  const [{ pid, helper }] = await next(pool, "started");
  controller.abort();
  await assert.rejects(result, { code: "ABORT_ERR" });
  assert.notEqual(await pool.run(errand("pid")), pid);
  await eventually(() => !isAlive(pid) && !isAlive(helper));
});

test("runTimeoutMs fails one attempt, and leaves the queue out", async (t) => {
  const pool = poolFor(t, { size: 1, retryCount: 1, killGraceMs: 10 });
  const stuck = pool.run({ ...evaluate("for (;;);"), runTimeoutMs: 1100 });
  const behind = pool.run({ ...errand("echo", 1), runTimeoutMs: 2000, retryCount: 0 });
  await assert.rejects(stuck, { name: "TimeoutError", code: "ETIMEDOUT" });
  assert.deepEqual([await behind, pool.errorTaskList.map((task) => task.attempts)], [[1], [2]]);
});

test("when every worker is killed, the waiting tasks get new ones", async (t) => {
  const pool = poolFor(t, 2);
  const results = [errand("hold"), errand("hold"), errand("pid")].map((task) => pool.run(task));
  const killed = (await next(pool, "started", 2)).map(({ pid }) => pid);
  pool.messageEvent.on("started", (_, worker) => worker.send({ type: "release" }));
  for (const pid of killed) process.kill(pid, "SIGKILL");
  assert.deepEqual(
    (await Promise.all(results)).filter((pid) => killed.includes(pid)),
    [],
  );
});

test("under random kills and stops, each task settles once with its own result", async (t) => {
  const [pool, rng] = [poolFor(t, { size: 3, retryCount: 100 }), random(5)];
  const finishes = record(pool, "finish");
  const controllers = Array.from({ length: 4000 }, () => new AbortController());
  let kills = 0;
  pool.messageEvent.on("finish", () => {
    if (rng.chance(0.03)) rng.pick(controllers).abort();
    if (rng.chance(0.004)) kills += rng.pick(Object.values(cluster.workers))?.process.kill("SIGKILL") ?? 0;
  });
  const outcomes = await Promise.allSettled(
    controllers.map(({ signal }, id) => pool.run({ id, executableFilePath: ERRAND, args: ["echo", id], signal })),
  );
  for (const [id, { value, reason }] of outcomes.entries()) {
    if (reason) assert.ok(reason.code === "ABORT_ERR" && controllers[id].signal.aborted);
    else assert.deepEqual(value, [id]);
  }
  const done = finishes.filter((finish) => !finish.error).map((finish) => finish.id);
  const { completed, aborted, failed } = pool.stats();
  assert.deepEqual([completed + aborted, failed, done.length, new Set(done).size], [4000, 0, completed, completed]);
  assert.ok(kills > 3 && aborted > 3);
});
