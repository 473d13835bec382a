// The rules of docs/cancellation.md, over every async export and method.
import assert from "node:assert/strict";
import { getEventListeners } from "node:events";
import { after, before, describe, test } from "node:test";
import { BUSY_CALLS } from "./support/busy-calls.mjs";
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

async function check(rule, call) {
  const { start, underWay, close } = await call.prepare(scene);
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
  } finally {
    await close?.();
  }
  if (!reason) await check(rule, call);
}

for (const call of BUSY_CALLS) {
  describe(call.name, { ...DOMAIN_NEEDS[call.domain] }, () => {
    for (const [name, rule] of Object.entries(RULES)) {
      test(name, { timeout: 5_000 }, async () => {
        const exitListeners = process.listenerCount("exit");
        await check(rule, call);
        assert.equal(process.listenerCount("exit"), exitListeners, "an exit listener is left");
      });
    }
  });
}
