// `serveQueue`, against a Redis server of each test's own.
import assert from "node:assert/strict";
import { once } from "node:events";
import { join } from "node:path";
import { test } from "node:test";
import { ProcessPool } from "agent-natives";
import { serveQueue } from "agent-natives/bullmq";
import { Queue } from "bullmq";
import { bun, host, needsPrograms, packageRoot, tree } from "../support/fixtures.mjs";
import { next, record } from "../support/pools.mjs";
import { eventually, isAlive } from "../support/processes.mjs";
import { startRedisServer } from "../support/servers.mjs";

const redis = needsPrograms("redis-server");
const kinds = { job: join(packageRoot, "__test__/support/pool/job.mjs") };

async function startRedis(t) {
  const { connection, stop } = await startRedisServer(tree(t));
  const open = [stop];
  t.after(async () => {
    for (const close of open.reverse()) await close();
  });
  const queue = new Queue("jobs", { connection });
  open.push(() => queue.close());
  const serve = (options) => {
    const pool = new ProcessPool(2);
    open.push(() => pool.close({ force: true }));
    const served = serveQueue(pool, { queue: "jobs", connection, kinds, ...options });
    open.push(() => served.close({ force: true }));
    return { pool, served };
  };
  const outcome = async ({ id }) => {
    await eventually(async () => ["completed", "failed"].includes(await queue.getJobState(id)));
    return queue.getJob(id);
  };
  return { connection, queue, serve, outcome, open };
}

test("results and progress go back to the job", redis, async (t) => {
  const { queue, serve, outcome } = await startRedis(t);
  const { served } = serve();
  const { returnvalue, progress } = await outcome(await queue.add("job", { n: 21 }));
  assert.deepEqual([returnvalue, progress, served.worker.concurrency], [42, { of: 21 }, 2]);
  await served[Symbol.asyncDispose]();
  assert.equal(served.worker.isRunning(), false);
});

test("retries are BullMQ's alone", redis, async (t) => {
  const { queue, serve, outcome } = await startRedis(t);
  const { pool } = serve();
  const starts = record(pool, "started");
  const { failedReason, attemptsMade } = await outcome(await queue.add("job", { fail: "mine" }, { attempts: 2 }));
  assert.deepEqual([failedReason, attemptsMade, starts.length, pool.errorTaskList], ["mine", 2, 2, []]);
});

test("runTimeoutMs and cancelJob stop a job", redis, async (t) => {
  const { queue, serve, outcome } = await startRedis(t);
  const limited = serve({ runTimeoutMs: 50 });
  assert.equal((await outcome(await queue.add("job", { hold: true }))).failedReason, "Aborted: Timeout");
  await limited.served.close();
  const { pool, served } = serve();
  const [job] = await Promise.all([queue.add("job", { hold: true }), next(pool, "started")]);
  served.worker.cancelJob(job.id);
  assert.equal((await outcome(job)).failedReason, "Aborted: Signal");
});

test("a job names a kind, never a file", redis, async (t) => {
  const { queue, serve, outcome } = await startRedis(t);
  const { pool } = serve();
  for (const name of [kinds.job, "constructor"]) {
    const job = await outcome(await queue.add(name, { executableFilePath: kinds.job }, { attempts: 3 }));
    assert.deepEqual([/no kind is named/.test(job.failedReason), job.attemptsMade], [true, 1]);
  }
  assert.deepEqual(pool.stats().workers, []);
});

test("bad options are refused", redis, async (t) => {
  const { serve } = await startRedis(t);
  assert.throws(() => serve({ kinds: { job: "./no-such-worker" } }), { code: "ENOENT" });
  assert.throws(() => serve({ kinds: undefined }), { code: "ERR_INVALID_ARG_TYPE" });
  assert.throws(() => serve({ queue: undefined }), { code: "ERR_INVALID_ARG_TYPE" });
  assert.throws(() => serve({ runTimeoutMs: -1 }), { code: "ERR_INVALID_ARG_VALUE" });
  assert.throws(() => serve({ concurrency: 0 }), { code: "ERR_INVALID_ARG_VALUE" });
});

const WAYS_TO_QUIT = {
  "a forced close": ({ served }) => served.close({ force: true }),
  "a close that times out": ({ served }) => assert.rejects(served.close({ timeoutMs: 50 }), { code: "ETIMEDOUT" }),
  "a closed pool": ({ pool }) => pool.close({ force: true }),
};
const QUICK_LOCKS = { lockDuration: 1000, stalledInterval: 200, maxStalledCount: 100 };

for (const [way, quit] of Object.entries(WAYS_TO_QUIT)) {
  test(`${way} leaves the job to another host`, redis, async (t) => {
    const { queue, serve, outcome } = await startRedis(t);
    const first = serve(QUICK_LOCKS);
    const [job] = await Promise.all([queue.add("job", { n: 1, hold: true }), next(first.pool, "started")]);
    await quit(first);
    serve(QUICK_LOCKS).pool.messageEvent.on("started", (_, worker) => worker.send({ type: "release" }));
    assert.equal((await outcome(job)).returnvalue, 2);
  });
}

for (const [name, runtime] of Object.entries({ Node: process.execPath, Bun: bun })) {
  test(`${name}: of two hosts one is killed mid-job, and every job completes`, redis, async (t) => {
    const { connection, queue, outcome, open } = await startRedis(t);
    const startHost = (onStarted) => {
      const running = host(
        `import { serveQueue } from "agent-natives/bullmq";
         const pool = new natives.ProcessPool(2);
         pool.messageEvent.on("started", (message, worker) => ${onStarted});
         serveQueue(pool, ${JSON.stringify({ queue: "jobs", connection, kinds, ...QUICK_LOCKS })});`,
        { runtime },
      );
      open.push(() => (running.child.kill("SIGKILL"), running));
      return running;
    };
    const jobs = await queue.addBulk(Array.from({ length: 30 }, (_, n) => ({ name: "job", data: { n, hold: true } })));
    const doomed = startHost("console.log(String(message.pid))");
    const pid = parseInt((await once(doomed.child.stdout, "data"))[0]);
    startHost(`worker.send({ type: "release" })`);
    await eventually(async () => (await queue.getCompletedCount()) > 0);
    doomed.child.kill("SIGKILL");
    for (const job of jobs) assert.equal((await outcome(job)).returnvalue, job.data.n * 2);
    await eventually(() => !isAlive(pid));
  });
}

const OUTAGES = {
  "is gone": ["", "SIGKILL"],
  "is gone in mid-job": [`await once(pool.messageEvent, "started");`, "SIGKILL"],
  "is frozen": ["", "SIGSTOP"],
  "is frozen in mid-job": [`await once(pool.messageEvent, "started");`, "SIGSTOP"],
  "never answered": [undefined, "SIGSTOP"],
};

for (const [outage, [wait, signal]] of Object.entries(OUTAGES)) {
  test(`the host can exit after a close although Redis ${outage}`, redis, async (t) => {
    const { connection, stop, pid } = await startRedisServer(tree(t));
    t.after(stop);
    if (wait) {
      const queue = new Queue("jobs", { connection });
      await queue.add("job", { hold: true });
      await queue.close();
    }
    const fail = `process.kill(${pid}, "${signal}");`;
    const { code, stdout } = await host(`
      import { once } from "node:events";
      import { serveQueue } from "agent-natives/bullmq";
      ${wait === undefined ? fail : ""}
      const pool = new natives.ProcessPool(1);
      const server = serveQueue(pool, ${JSON.stringify({ queue: "jobs", connection, kinds })});
      server.worker.on("error", () => {});
      ${wait === undefined ? "" : `${wait} await server.worker.waitUntilReady(); ${fail}`}
      await server.close({ timeoutMs: 100 }).catch((error) => error.code === "ETIMEDOUT" || Promise.reject(error));
      await server.close({ force: true });
      await server.close();
      await pool.close({ force: true });
      setTimeout(() => (console.log(process.getActiveResourcesInfo()), process.exit(1)), 15_000).unref();`);
    assert.deepEqual([code, stdout], [0, ""]);
  });
}
