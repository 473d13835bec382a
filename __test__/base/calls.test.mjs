// Callbacks, streams, signals and the host, shown on searches.
import assert from "node:assert/strict";
import { getEventListeners, once } from "node:events";
import { createRequire } from "node:module";
import { test } from "node:test";
import { glob, grep, grepStream } from "agent-natives";
import { bun, host, tree } from "../support/fixtures.mjs";

/** More matches than any buffer holds, so a search of it cannot end while its consumer waits. */
const flood = (t) => tree(t, { big: "hit\n".repeat(1e6) });

test("require and named import work in Node and Bun", async () => {
  assert.equal(createRequire(import.meta.url)("../..").grep, grep);
  const script = `import { grep } from "agent-natives"; console.log((await grep({ path: "LICENSE", pattern: "^MIT" })).matches[0].line)`;
  assert.equal((await host(script, { runtime: bun })).stdout, "MIT License\n");
});

test("callbacks fire in order, one at a time, before the promise settles", async (t) => {
  const seen = [];
  const { matches } = await grep(
    { path: tree(t, { a: "x\n".repeat(3000), b: "x" }), pattern: "x" },
    async (...args) => {
      const before = seen.length;
      await new Promise(setImmediate);
      assert.equal(seen.push(...args), before + 1);
    },
  );
  assert.deepEqual([seen, seen.length], [matches, 3001]);
});

test("a callback's throw rejects the call with that error", async (t) => {
  const [path, error] = [flood(t), new Error("mine")];
  await assert.rejects(
    grep({ path, pattern: "hit" }, () => Promise.reject(error)),
    (thrown) => thrown === error,
  );
  await assert.rejects(
    glob({ path, pattern: "*" }, () => assert.fail(error)),
    (thrown) => thrown === error,
  );
});

test("a stop does not wait for a stuck callback, and carries the partial result", async (t) => {
  const controller = new AbortController();
  let calls = 0;
  const error = await grep({ path: flood(t), pattern: "hit", signal: controller.signal }, () => {
    calls++;
    setImmediate(() => controller.abort("why"));
    return new Promise(() => {});
  }).catch((error) => error);
  assert.deepEqual(
    [error.name, error.code, error.message, error.cause],
    ["AbortError", "ABORT_ERR", "Aborted: Signal", "why"],
  );
  const { matches, totalMatches } = error.partial;
  assert.ok(matches.length > 0 && matches.length < 1e6);
  assert.deepEqual([calls, totalMatches, matches.at(-1).lineNumber], [1, matches.length, matches.length]);
});

test("timeoutMs at its edges", async (t) => {
  const find = (timeoutMs) => glob({ path, pattern: "*", timeoutMs });
  const path = tree(t, { a: "" });
  await assert.rejects(find(0), { name: "TimeoutError", code: "ETIMEDOUT", message: "Aborted: Timeout" });
  for (const long of [Infinity, 2 ** 31, 2 ** 32 + 1, 1e300]) assert.equal((await find(long)).totalMatches, 1);
  for (const nonsense of [-1, NaN, -Infinity]) await assert.rejects(find(nonsense), { code: "ERR_INVALID_ARG_VALUE" });
  await assert.rejects(find("5"), { code: "ERR_INVALID_ARG_TYPE" });
});

test("one signal serves 1,000 calls with one listener, and keeps its onabort", async (t) => {
  const [path, { signal }, onabort] = [tree(t, { a: "" }), new AbortController(), () => {}];
  signal.onabort = onabort;
  const calls = Array.from({ length: 1000 }, () => glob({ path, pattern: "*", signal }));
  assert.equal(getEventListeners(signal, "abort").length, 2);
  await Promise.all(calls);
  assert.deepEqual([signal.onabort, getEventListeners(signal, "abort").length], [onabort, 1]);
});

test("NODE_DEBUG logs each task, and an aborted signal starts none", async () => {
  const { stderr } = await host(
    `await natives.glob({ pattern: "LICENSE", recursive: false });
     await natives.grep({ pattern: "x", signal: AbortSignal.abort() }).catch(() => {});`,
    { env: { NODE_DEBUG: "agent-natives" } },
  );
  assert.match(stderr, /^AGENT-NATIVES \d+: glob queue=[\d.]+ms run=[\d.]+ms outcome=ok\n$/);
});

test("break ends a stream's work and removes its listener", async (t) => {
  const { signal } = new AbortController();
  const matches = grepStream({ path: flood(t), pattern: "hit", signal });
  for await (const match of matches) if (match.lineNumber === 2) break;
  assert.deepEqual([await matches.next(), getEventListeners(signal, "abort")], [{ value: undefined, done: true }, []]);
});

test("neither an abandoned stream nor process.exit() mid-call holds the host", async (t) => {
  const options = `{ path: ${JSON.stringify(flood(t))}, pattern: "hit", timeoutMs: 1e6 }`;
  assert.equal((await host(`globalThis.kept = natives.grepStream(${options}); await kept.next();`)).code, 0);
  assert.equal((await host(`natives.grep(${options}); setImmediate(() => process.exit(7));`)).code, 7);
});

test("cancelOnCtrlC takes SIGINT for one call, and then gives it back", async (t) => {
  const running = host(`
    const options = { path: ${JSON.stringify(flood(t))}, pattern: "hit", cancelOnCtrlC: true };
    setInterval(() => {}, 1e6);
    await natives.grep(options, () => new Promise(() => console.log("ready"))).catch((error) => console.log(error.message));`);
  for (let line = 0; line < 2; line++) {
    await once(running.child.stdout, "data");
    running.child.kill("SIGINT");
  }
  assert.deepEqual(await running, { code: null, signal: "SIGINT", stdout: "ready\nAborted: User\n", stderr: "" });
});
