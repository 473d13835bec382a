// The rules of docs/cancellation.md, over every async export and method. A stop must also leave no task or process.
// That alone says little of a call that soon ends by itself: cancellation-work.test.mjs has those.
import assert from "node:assert/strict";
import { getEventListeners } from "node:events";
import { after, before, describe, test } from "node:test";
import { listDescendants } from "agent-natives";
import { BUSY_CALLS } from "./support/busy-calls.mjs";
import { unfinishedTasks } from "./support/native-work.mjs";
import { eventually, isAlive } from "../support/processes.mjs";
import { publicApi, SYNCHRONOUS } from "./support/public-api.mjs";
import { buildScene, DOMAIN_NEEDS } from "./support/scene.mjs";

let scene, remove;
before(async () => ({ scene, remove } = await buildScene()));
after(() => remove());

test("every export and method is a busy call or is listed as synchronous", DOMAIN_NEEDS.queue, async (t) => {
  const { calls } = await publicApi(t, scene);
  assert.deepEqual(calls.sort(), [...new Set(BUSY_CALLS.map(({ name }) => name.split(" ")[0])), ...SYNCHRONOUS].sort());
});

const WHY = new Error("the caller's reason");
const REJECTIONS = {
  Signal: { name: "AbortError", code: "ABORT_ERR", message: "Aborted: Signal", cause: WHY },
  Timeout: { name: "TimeoutError", code: "ETIMEDOUT", message: "Aborted: Timeout" },
  User: { name: "AbortError", code: "ABORT_ERR", message: "Aborted: User" },
};

/** Lets time pass with no turn of the event loop, so that the call cannot settle meanwhile. */
const block = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);

/** Each rule starts the call, stops it, and returns the reason that it must report. */
const RULES = {
  "already aborted"({ start, abort }) {
    abort();
    start({ timeoutMs: 0 });
    return "Signal";
  },
  "already timed out"({ start }) {
    start({ timeoutMs: 0 });
    return "Timeout";
  },
  async "aborted midway"({ start, abort, underWay }) {
    start({ timeoutMs: 600_000 });
    if (underWay) await underWay;
    abort();
    return "Signal";
  },
  "timed out"({ start }, { endsByItself }) {
    start({ timeoutMs: 10 });
    if (endsByItself) block(12);
    return "Timeout";
  },
  "Ctrl-C, and then the signal"({ start, abort }) {
    start();
    process.listeners("SIGINT").at(-1)();
    abort();
    return "User";
  },
  "the timeout, and then the signal"({ start, abort }) {
    start({ timeoutMs: 1 });
    block(3);
    abort();
    return "Timeout";
  },
  "the signal, and then the timeout"({ start, abort }) {
    const began = performance.now();
    start({ timeoutMs: 25 });
    abort();
    const wasFirst = performance.now() - began < 25;
    block(27);
    // On a loaded machine the order is not known, and the rule is tried again.
    return wasFirst ? "Signal" : undefined;
  },
};

/** A stop ends only their wait. Their work, which is to end a process, lasts until that has gone. */
const GOES_ON_ENDING = /^Job#(kill|close)$/;

async function check(rule, call) {
  const servers = listDescendants(process.pid);
  const { start, underWay, pids = () => [], close } = await call.prepare(scene);
  const otherTasks = unfinishedTasks();
  const controller = new AbortController();
  const { signal } = controller;
  const onabort = (signal.onabort = () => {});
  const listeners = () => [getEventListeners(signal, "abort").length, process.listenerCount("SIGINT"), signal.onabort];
  const [, sigintListeners] = listeners();
  let running, reason;
  try {
    const controls = {
      underWay,
      start: (options) => void (running = start({ signal, cancelOnCtrlC: true, ...options })).catch(() => {}),
      abort: () => controller.abort(WHY),
    };
    reason = await rule(controls, call);
    if (!reason) {
      await running.catch(() => {});
    } else if (call.isCommand) {
      const { cancelled, timedOut, exitCode } = await running;
      assert.deepEqual([cancelled, timedOut, exitCode], [reason !== "Timeout", reason === "Timeout", undefined]);
    } else {
      await assert.rejects(running, REJECTIONS[reason]);
    }
    assert.deepEqual(listeners(), [1, sigintListeners, onabort], "a listener is left");
    // Before `close`, which would end them too.
    if (call.isCommand) assert.deepEqual(pids().filter(isAlive), [], "a process is left");
    await eventually(() => !pids().some(isAlive));
    if (!GOES_ON_ENDING.test(call.name)) await eventually(() => unfinishedTasks() <= otherTasks);
  } finally {
    await close?.();
  }
  await eventually(() => unfinishedTasks() === 0);
  await eventually(() => listDescendants(process.pid).every((pid) => servers.includes(pid)));
  if (!reason) await check(rule, call);
}

for (const call of BUSY_CALLS) {
  describe(call.name, { ...DOMAIN_NEEDS[call.domain] }, () => {
    for (const [name, rule] of Object.entries(RULES)) {
      test(name, { timeout: 60_000 }, async () => {
        const exitListeners = process.listenerCount("exit");
        await check(rule, call);
        assert.equal(process.listenerCount("exit"), exitListeners, "an exit listener is left");
      });
    }
  });
}
