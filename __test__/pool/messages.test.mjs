// Messages, progress and agents.
import assert from "node:assert/strict";
import cluster from "node:cluster";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { packageRoot, tree } from "../support/fixtures.mjs";
import { errand, next, poolFor, record } from "../support/pools.mjs";
import { eventually, isAlive } from "../support/processes.mjs";

const evaluate = (source) => errand("evaluate", source);

function workerFile(t, body) {
  const source = `module.exports = class extends require(${JSON.stringify(packageRoot)}).Worker { ${body} }`;
  return { executableFilePath: join(tree(t, { "worker.js": source }), "worker.js") };
}

test("process.send, worker.send and cluster's events work as usual, with rich values", async (t) => {
  const pool = poolFor(t, 1, 60_000);
  const types = [];
  const overhear = (_, message) => types.push(message.type);
  cluster.on("message", overhear);
  t.after(() => cluster.off("message", overhear));
  const bound = once(pool.messageEvent, "before");
  await pool.run(errand());
  const [, worker] = await bound;
  assert.ok(worker instanceof cluster.Worker);
  const ping = { type: "ping", data: new Map([[Buffer.from("a"), [1n, new Date(2)]]]) };
  worker.send(ping);
  const [{ message, workerId }] = await next(pool, "pong");
  assert.deepEqual([message, workerId], [ping, worker.id]);
  assert.deepEqual(
    types.filter((type) => type !== "status"),
    ["before", "finish", "pong"],
  );
});

test("sendToWorker reaches the other workers of its own pool only", async (t) => {
  const [pool, stranger] = [poolFor(t, 3, 60_000), poolFor(t, 1, 60_000)];
  const [afters, strangers] = [record(pool, "after"), record(stranger, "after")];
  await stranger.run(errand());
  pool.addAgent("bystander", errand());
  for (let held = 0; held < 2; held++) pool.addTask(errand("hold"));
  await next(pool, "started", 2);
  const sender = await pool.run(evaluate(`this.sendToWorker({ type: "note", text: "hi" }); return process.pid`));
  const silent = [sender, pool.stats().agents[0].pid];
  pool.broadcast({ type: "release" });
  await Promise.all([pool.close(), stranger.close()]);
  assert.deepEqual([afters.length, strangers.map(({ heard }) => heard)], [4, [[]]]);
  for (const { pid, heard } of afters) assert.deepEqual(heard, silent.includes(pid) ? [] : ["hi"]);
});

test("a broadcast waits for a worker that is still starting", async (t) => {
  const pool = poolFor(t, 1);
  const notes = pool.run(errand("notes"));
  for (const text of [1, 2]) pool.broadcast({ type: "note", text });
  const later = pool.run(errand("notes"));
  await notes;
  assert.deepEqual(await later, [1, 2]);
});

test("reserved types are refused by the API, and harmless through process.send", async (t) => {
  const pool = poolFor(t, { size: 1, retryCount: 0 });
  for (const type of ["task", "end", "finish", "error", "check", "status"]) {
    const refusal = { code: "ERR_INVALID_ARG_VALUE", message: RegExp(`"${type}" is reserved`) };
    assert.throws(() => pool.broadcast({ type }), refusal);
    await assert.rejects(pool.run(evaluate(`this.sendToWorker({ type: "${type}" })`)), refusal);
    await assert.rejects(pool.run(evaluate(`this.sendToAgent("a", { type: "${type}" })`)), refusal);
    assert.equal(await pool.run(evaluate(`process.send({ type: "${type}" }); process.send(null); return 1`)), 1);
  }
  for (const untyped of [undefined, "note", {}]) {
    assert.throws(() => pool.broadcast(untyped), { code: "ERR_INVALID_ARG_TYPE" });
  }
  assert.throws(() => pool.broadcast({ type: "note", callback() {} }), { code: "ERR_NOT_SENDABLE" });
});

test("progress shows in stats(), on check() and at intervals", async (t) => {
  const pool = poolFor(t, 1);
  const result = pool.run({ id: 7, ...evaluate("this.reportProgress({ done: 2n }); await this.hold()") });
  await next(pool, "started");
  assert.deepEqual(pool.stats().workers[0].progress, { done: 2n });
  assert.ok((await pool.check()).workers[0].memoryBytes > 1e6);
  const [{ id, progress }] = await next(pool, "status");
  assert.deepEqual([id, progress], [7, { done: 2n }]);
  pool.broadcast({ type: "release" });
  await result;
  assert.equal(pool.stats().workers[0].progress, undefined);
});

test("onProgress is called in order and before the result, and a flood is thinned", async (t) => {
  const [pool, seen] = [poolFor(t, 1), []];
  const onProgress = async (progress) => {
    await new Promise(setImmediate);
    seen.push(progress);
  };
  await pool.run({ ...evaluate("for (let i = 1; i <= 1e5; i++) this.reportProgress(i)"), onProgress });
  assert.deepEqual([seen[0], seen.at(-1), seen], [1, 1e5, seen.toSorted((a, b) => a - b)]);
  assert.ok(seen.length < 1e4);
});

test("a throw in onProgress stops the task with that error", async (t) => {
  const [pool, error] = [poolFor(t, { size: 1, killGraceMs: 60_000 }), new Error("mine")];
  const stopped = next(pool, "stopped");
  const task = evaluate("const stopped = this.untilStopped(); this.reportProgress(1); await stopped");
  await assert.rejects(pool.run({ ...task, onProgress: () => assert.fail(error) }), (thrown) => thrown === error);
  await stopped;
});

test("an agent is outside size, stays after run, and gets what was sent while it started", async (t) => {
  const pool = poolFor(t, 1, 0, 1);
  const afters = record(pool, "after");
  pool.addAgent("clerk", evaluate("this.reportProgress('up')"));
  pool.sendToAgent("clerk", { type: "note", text: 1 });
  pool.broadcast({ type: "note", text: 2 });
  await pool.run(evaluate(`this.sendToAgent("clerk", { type: "note", text: 3 })`));
  await eventually(() => pool.stats().workers.length === 0 && pool.stats().agents[0].progress === "up");
  const [{ name, state, restarts, pid }] = pool.stats().agents;
  assert.deepEqual([name, state, restarts], ["clerk", "running", 0]);
  assert.throws(() => pool.addAgent("clerk", errand()), { code: "ERR_DUPLICATE_ID" });
  await pool.removeAgent("clerk");
  assert.deepEqual([afters.find((after) => after.pid === pid).heard, isAlive(pid)], [[1, 2, 3], false]);
  assert.deepEqual(pool.stats().agents, []);
});

test("an agent may wait for a message in before, or listen late in run", async (t) => {
  const pool = poolFor(t, 1);
  const body = `
    async before() { [this.config] = await require("node:events").once(this.messageEvent, "config"); }
    async run() {
      await new Promise((resolve) => setTimeout(resolve, 20));
      this.messageEvent.on("job", (job) => process.send({ type: "did", sum: job.n + this.config.n }));
    }`;
  pool.addAgent("late", workerFile(t, body));
  pool.sendToAgent("late", { type: "job", n: 1 });
  pool.sendToAgent("late", { type: "config", n: 2 });
  assert.deepEqual(await next(pool, "did"), [{ type: "did", sum: 3 }]);
});

test("an agent that dies is restarted, and its messages outlive failed starts", async (t) => {
  const [pool, gate] = [poolFor(t, 1), join(tree(t), "gate")];
  const body = `
    before() { require("node:fs").statSync(${JSON.stringify(gate)}); }
    run(greeting) { process.on("message", (message) => message.type === "hi" && process.send({ type: "hi", greeting })); }`;
  pool.addAgent("cron", { ...workerFile(t, body), args: ["hello"] });
  pool.sendToAgent("cron", { type: "hi" });
  const errors = await next(pool, "error", 2);
  assert.deepEqual([errors[1].error.code, pool.stats().agents[0].state], ["ENOENT", "waiting"]);
  writeFileSync(gate, "");
  assert.equal((await next(pool, "hi"))[0].greeting, "hello");
  process.kill(pool.stats().agents[0].pid, "SIGKILL");
  await next(pool, "error");
  pool.sendToAgent("cron", { type: "hi" });
  await next(pool, "hi");
  const [{ restarts, error }] = pool.stats().agents;
  assert.deepEqual([restarts, error.signal], [3, process.platform === "win32" ? undefined : "SIGKILL"]);
});

test("close() fires an agent's signal, and ends it after the workers", async (t) => {
  const pool = poolFor(t, 1, 60_000);
  const [afters, stops] = [record(pool, "after"), record(pool, "stopped")];
  pool.addAgent("clerk", errand("untilStopped"));
  await next(pool, "started");
  await pool.run(evaluate(`this.after = () => this.sendToAgent("clerk", { type: "note", text: "bye" })`));
  await pool.close();
  assert.deepEqual([stops[0].reason, afters.map(({ heard }) => heard)], ["Aborted: User", [["bye"]]]);
});

test("a message for an unknown agent, or past the limit for a starting one, is an error", async (t) => {
  const pool = poolFor(t, 1);
  assert.throws(() => pool.sendToAgent("nobody", { type: "note" }), { code: "ERR_UNKNOWN_AGENT" });
  await assert.rejects(pool.removeAgent("nobody"), { code: "ERR_UNKNOWN_AGENT" });
  pool.addTask(evaluate(`this.sendToAgent("nobody", { type: "note" })`));
  assert.equal((await next(pool, "error"))[0].error.code, "ERR_UNKNOWN_AGENT");
  pool.addAgent("slow", errand());
  for (let sent = 0; sent < 10_000; sent++) pool.sendToAgent("slow", { type: "note" });
  assert.throws(() => pool.sendToAgent("slow", { type: "note" }), { code: "ERR_LIMIT" });
});
