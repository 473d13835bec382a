// A stop ends the computing itself. Each call runs once to its end, which gives its cost in processor time, and is then
// stopped early, midway and late. What it spends after a stop must be far less than what it had left to do.
// scripts/drop-heartbeats.mjs shows that this fails without a `heartbeat()`.
import assert from "node:assert/strict";
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { BUSY_CALLS } from "./support/busy-calls.mjs";
import { tree } from "../support/fixtures.mjs";
import { HEAVY_CALLS, MAX_SIZE } from "./support/heavy-calls.mjs";
import { allWorkEnded, processorMs } from "./support/native-work.mjs";

/** Far above a tick of the system's accounting, and above the longest step between two heartbeats. */
const WANTED_COST_MS = 300;
/** With many cores, work of that cost would be over before it could be stopped. */
const WANTED_DURATION_MS = 100;
/** Some systems count processor time in steps of nearly this. */
const TICK_MS = 20;
/** As shares of the cost. */
const STOPS = [0.1, 0.35, 0.6];
/** The collector's threads and a late timer spoil an attempt now and then. Work that goes on spoils every one. */
const ATTEMPTS = 4;

/** No input of a sensible size keeps these computing for long. */
const BRIEF = ["Checkpoints#list", "Checkpoints#remove", "Checkpoints#close", "PhotonImage#crop"];

async function runToEnd(start) {
  await start.reset?.();
  await allWorkEnded();
  const running = start({});
  const [spent, began] = [processorMs(), performance.now()];
  await running;
  return { cost: processorMs() - spent, duration: performance.now() - began };
}

/** Grows the input until it is heavy enough for this machine and this build. */
async function calibrate(folder, prepare) {
  for (let size = 1; ;) {
    const start = await prepare(mkdtempSync(join(folder, "size-")), size);
    const { cost, duration } = await runToEnd(start);
    const shortfall = Math.max(WANTED_COST_MS / cost, WANTED_DURATION_MS / duration);
    if (shortfall <= 1 || size === MAX_SIZE) return { start, cost };
    size = Math.min(MAX_SIZE, Math.ceil(size * shortfall * 1.2));
  }
}

/** Stops the call once it has spent `ms`. `after` is absent if it had ended by then. */
async function runAndStop(start, ms) {
  await start.reset?.();
  await allWorkEnded();
  const controller = new AbortController();
  let hasSettled = false;
  const outcome = Promise.allSettled([start({ signal: controller.signal })]).finally(() => (hasSettled = true));
  const began = processorMs();
  while (!hasSettled && processorMs() - began < ms) await sleep(4);
  const stopped = processorMs();
  controller.abort();
  const [{ reason }] = await outcome;
  await allWorkEnded();
  if (reason && reason.code !== "ABORT_ERR") throw reason;
  return { before: stopped - began, after: reason && processorMs() - stopped };
}

test("every call that computes is a heavy call", () => {
  const computing = BUSY_CALLS.filter(({ domain }) =>
    ["search", "files", "syntax", "checkpoints", "content"].includes(domain),
  );
  const heavy = new Set(Object.keys(HEAVY_CALLS).map((name) => name.split(" ")[0]));
  assert.deepEqual([...heavy, ...BRIEF].sort(), computing.map(({ name }) => name).sort());
});

for (const [name, prepare] of Object.entries(HEAVY_CALLS)) {
  test(name, async (t) => {
    let { start, cost } = await calibrate(tree(t), prepare);
    for (const share of STOPS) {
      for (let attempt = 1; ; attempt++) {
        const { before, after } = await runAndStop(start, share * cost);
        if (after < Math.max(Math.min(cost / 4, (cost - before) / 2), TICK_MS)) break;
        const spent = `of ${cost.toFixed()} ms, it spent ${before.toFixed()} before the stop`;
        const fault =
          after === undefined
            ? `It ended too soon: ${spent}`
            : `The work went on: ${spent} and ${after.toFixed()} after`;
        assert.ok(attempt < ATTEMPTS, fault);
        // The cost may have been taken with a cold cache.
        ({ cost } = await runToEnd(start));
      }
    }
  });
}
