// Searches that would otherwise work on after a stop, fill the memory or hold threads.
import assert from "node:assert/strict";
import { test } from "node:test";
import { CAPPED, capped } from "./support/capped.mjs";
import { random, tree } from "../support/fixtures.mjs";

test("a pattern, a glob or an ignore file past its limit is refused in little memory", CAPPED, async (t) => {
  const path = tree(t, { "a.txt": "text\n" });
  const rules = tree(t, { ".gitignore": Array.from({ length: 200_000 }, (_, index) => `*a${index}*b\n`).join("") });
  const { codes, peak } = await capped(`
    const path = ${JSON.stringify(path)};
    const patterns = ["\\\\w".repeat(500_000), "(?i)" + "\\\\p{Any}".repeat(1000), "a".repeat(2 ** 21), "(a|b)".repeat(150_000)];
    const calls = [
      ...patterns.flatMap((pattern) => [() => natives.grep({ path, pattern }), () => natives.search("a", { pattern })]),
      () => natives.grep({ path: ${JSON.stringify(rules)}, pattern: "a" }),
      () => natives.grep({ path, pattern: "a", exclude: new Array(2 ** 32 - 1) }),
      () => natives.glob({ path, pattern: "{1..999999999}" }),
      () => natives.glob({ path, pattern: "{a,".repeat(20) + "}".repeat(20) }),
    ];
    const codes = [];
    for (const call of calls) codes.push(await codeOf(call));
    return { codes, peak: peakMegabytes() };`);
  assert.deepEqual(codes, Array(12).fill("ERR_LIMIT"));
  assert.ok(peak < 700, `${peak} MB`);
});

test("no work goes on after a stop, whatever the pattern", CAPPED, async (t) => {
  const rng = random(1);
  const path = tree(t, { line: Array.from({ length: 900_000 }, () => rng.pick(["a", "b"])).join("") + "é" });
  const cpuAfterStop = await capped(`
    const spent = [];
    for (const options of [
      { pattern: "a[ab]{2000}[cd]" },
      { pattern: "a[ab]{2000}[cd]", multiline: true },
      { pattern: "a\\\\w{300}\\\\d\\\\b", word: true },
      { pattern: "(?=a)([ab]+)[ab]*\\\\1\\\\d|(?=c)" },
    ]) {
      await codeOf(() => natives.grep({ path: ${JSON.stringify(path)}, ...options, timeoutMs: 100 }));
      const before = process.cpuUsage();
      await new Promise((resolve) => setTimeout(resolve, 1500));
      spent.push(process.cpuUsage(before).user / 1000);
    }
    return spent;`);
  // Unbounded work would fill the whole span.
  for (const ms of cpuAfterStop) assert.ok(ms < 500, `${cpuAfterStop}`);
});

test("paused consumers hold no threads, and lose no match", CAPPED, async (t) => {
  const path = tree(t, { a: "match\n".repeat(12_000), b: "match\n" });
  const { threads, other, counts } = await capped(`
    const options = { path: ${JSON.stringify(path)}, pattern: "match" };
    const streams = Array.from({ length: 512 }, () => natives.grepStream(options));
    await Promise.all(streams.map((stream) => stream.next()));
    let release, begun = 0, allBegun;
    const gate = new Promise((resolve) => (release = resolve));
    const waiting = new Promise((resolve) => (allBegun = resolve));
    const hold = () => (++begun === 1000 && allBegun(), gate);
    const calls = Array.from({ length: 1000 }, () => natives.grep({ ...options, glob: "b" }, hold));
    await waiting;
    const other = (await natives.grep({ ...options, mode: "count" })).totalMatches;
    const threads = status("Threads");
    release();
    await Promise.all(calls);
    const counts = [];
    for (const stream of streams.splice(0, 2)) {
      let count = 1;
      for await (const match of stream) assert.equal(match.lineNumber, match.path === "a" ? ++count : (count++, 1));
      counts.push(count);
    }
    await Promise.all(streams.map((stream) => stream.return()));
    return { threads, other, counts };`);
  assert.deepEqual([other, counts], [12_001, [12_001, 12_001]]);
  assert.ok(threads < 200, `${threads} threads`);
});
