// npm run soak -- [seconds] [seed]
// Mixes every async call with random stops, and reports what the host holds after each of ten phases. Linux only.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as natives from "agent-natives";
import { BUSY_CALLS } from "./support/busy-calls.mjs";
import { random, write } from "../support/fixtures.mjs";
import { errand } from "../support/pools.mjs";
import { buildScene, DOMAIN_NEEDS } from "./support/scene.mjs";

const [seconds = 300, seed = 1] = process.argv.slice(2).map(Number);
const [PHASES, LANES, LATEST_STOP_MS] = [10, 4, 200];
/** A call that is this late has hung. */
const HUNG_MS = 30_000;
const MAX_MEGABYTES = 200;
/** Tokio ends a blocking thread after ten idle seconds. */
const SPARE_THREAD_MS = 11_000;
/** A reader of documents waits this long for another call, and only then is it ended. */
const IDLE_READER_MS = 1000;

const { below, chance, pick } = random(seed);
const { scene, remove } = await buildScene({ freezeDisplay: false });
const servers = natives.listDescendants(process.pid);
const path = join(scene.root, "tree");

/** Calls that end by themselves, on objects that last a whole phase. Each checks its result unless it was stopped. */
function everydayCalls(shell, pool) {
  const expect = (result, output) => result.cancelled || result.timedOut || assert.equal(result.output, output);
  return Object.entries({
    "a run that leaves a daemon": async (options) =>
      expect(await shell.run({ command: "x=1; (setsid sleep 600 &); echo $x", ...options }), "1\n"),
    "a run that exits": async (options) => expect(await shell.run({ command: "echo a; exit", ...options }), "a\n"),
    "a flood": (options) => natives.executeShell({ command: "yes | head -c 20000000", ...options }, () => {}),
    "a flood on a screen": (options) =>
      new natives.PtySession().start({ command: "seq 50000", screen: true, ...options }, () => {}),
    "a cached search after an edit": async (options) => {
      const [name, word] = [`folder-${below(100)}/edit-${below(1e9)}`, `word${below(1e9)}.`];
      write(path, { [name]: word });
      const { matches } = await natives.grep({ path, pattern: word, fixedStrings: true, cache: true, ...options });
      assert.equal(matches[0]?.path, name);
    },
    "a pool task": async (options) => assert.deepEqual(await pool.run({ ...errand("echo", 1), ...options }), [1]),
  }).map(([name, start]) => ({ name, endsByItself: true, prepare: () => ({ start }) }));
}

const counts = { calls: 0, stopped: 0 };

async function exercise({ name, prepare, endsByItself }, after = chance(0.5) ? below(5) : below(LATEST_STOP_MS)) {
  const watchdog = setTimeout(() => assert.fail(`${name} hangs`), HUNG_MS);
  const { start, close } = await prepare(scene);
  const stops = [{ timeoutMs: after }, { signal: AbortSignal.timeout(after) }];
  try {
    const result = await start(endsByItself && chance(0.25) ? {} : pick(stops));
    if (result?.cancelled || result?.timedOut) counts.stopped++;
  } catch (error) {
    if (!["ABORT_ERR", "ETIMEDOUT"].includes(error.code)) throw new Error(`${name} failed`, { cause: error });
    counts.stopped++;
  }
  await close?.();
  counts.calls++;
  clearTimeout(watchdog);
}

async function runPhase(isFirst) {
  const [shell, pool] = [new natives.Shell(), new natives.ProcessPool({ size: 1 })];
  const everyday = everydayCalls(shell, pool);
  const busy = BUSY_CALLS.filter(({ domain }) => !DOMAIN_NEEDS[domain]?.skip);
  // What starts on first use and stays, such as the clipboard's thread, belongs in the first row.
  if (isFirst) for (const call of [...everyday, ...busy]) await exercise(call, LATEST_STOP_MS);
  const end = performance.now() + (seconds * 1000) / PHASES;
  const lane = async () => {
    while (performance.now() < end) await exercise(pick(chance(0.3) ? everyday : busy));
  };
  await Promise.all(Array.from({ length: LANES }, lane));
  await Promise.all([shell.close(), pool.close()]);
  natives.invalidateFsScanCache();
}

const processes = () => natives.listDescendants(process.pid).filter((pid) => !servers.includes(pid));

function isReader(pid) {
  try {
    return readFileSync(`/proc/${pid}/cmdline`, "utf8").includes("serveDocuments");
  } catch {
    // It has just ended.
    return false;
  }
}

/** A codec step or the closing of a cache can outlast its call, hence the pause. */
async function holdings(pauseMs) {
  globalThis.gc();
  // The pause of a reader begins when its idle time is over. That of any other process begins now.
  const readers = processes().filter(isReader);
  await sleep(pauseMs);
  const others = processes().filter((pid) => !readers.includes(pid));
  if (processes().length > others.length) await sleep(IDLE_READER_MS);
  // After a plain collection, Node 26 keeps the pages that it has just emptied for some seconds, with or without the addon.
  globalThis.gc({ type: "major", execution: "sync", flavor: "last-resort" });
  return {
    ...counts,
    megabytes: Math.round(process.memoryUsage.rss() / 1e6),
    threads: readdirSync("/proc/self/task").length,
    descriptors: readdirSync("/proc/self/fd").length,
    processes: new Set([...others, ...processes()]).size,
  };
}

try {
  const rows = [];
  while (rows.length < PHASES) {
    await runPhase(rows.length === 0);
    rows.push(await holdings([0, PHASES - 1].includes(rows.length) ? SPARE_THREAD_MS : 1000));
  }
  console.table(rows);
  const [first, last] = [rows[0], rows.at(-1)];
  assert.equal(Math.max(...rows.map((row) => row.processes)), 0, "processes are left");
  assert.ok(last.megabytes <= MAX_MEGABYTES, "memory is kept");
  assert.ok(last.threads <= first.threads, "threads are left");
  assert.ok(last.descriptors <= first.descriptors, "descriptors are left");
} finally {
  await remove();
}
