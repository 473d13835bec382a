// Text that ends a program which parses it plainly. Each runs in a host of its own, under a cap on memory.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { test } from "node:test";
import { promisify } from "node:util";
import { CAPPED } from "../base/support/capped.mjs";
import { needsPrograms, packageRoot, tree } from "../support/fixtures.mjs";

const deepPython = Array.from({ length: 700 }, (_, depth) => `${" ".repeat(depth)}if a:\n`).join("");

// What lies behind the table differs from run to run, so one character of each 4 KiB of it is tried.
const WIDE_RANGES = Array.from({ length: 512 }, (_, n) => `echo {1${String.fromCodePoint(0x10000 + n * 2048)}}\n`).join(
  "",
);

/** The extension, the text, and whether it is past a limit of the parser. */
const HOSTILE = {
  "a long name of a here-document, which fails an assertion": ["rb", `a = <<${"A".repeat(300)}\nb\n`, true],
  "indentation that overruns a buffer": ["py", `${deepPython}${" ".repeat(700)}a = "b"\n`, true],
  "characters that are looked up outside a table of digits": ["sh", WIDE_RANGES, false],
  "ambiguity that is freed by recursion": ["c", `void f() { ${"(a)*".repeat(40_000)}b; }`, false],
  "ambiguity that takes gigabytes at the end of the text": [
    "java",
    `class A { int a = ${"a<".repeat(40_000)}; }`,
    true,
  ],
  "brackets that are closed": ["ts", `${"(".repeat(100_000)}a${")".repeat(100_000)}`, false],
  "brackets that are not": ["go", `package a\nvar a = ${"[(".repeat(20_000)}`, false],
  "a minified file": ["js", "a=[1,2,3];".repeat(100_000), false],
  "a huge file": ["js", "a=[1,2,3];".repeat(1_600_000), true],
};

const SCRIPT = `
  import { readFileSync } from "node:fs";
  import * as natives from "agent-natives";
  const path = process.argv[1];
  const calls = {
    astGrep: () => natives.astGrep({ path, pattern: "$A", maxCount: 0 }),
    outline: () => natives.outline(path),
    checkSyntax: () => natives.checkSyntax(readFileSync(path, "utf8"), { path }),
  };
  const outcomes = {};
  for (const [name, call] of Object.entries(calls)) outcomes[name] = await call().then(() => "ok", ({ code }) => code);
  outcomes.afterwards = (await natives.checkSyntax("f(", { language: "js" })).errors.length > 0;
  console.log(JSON.stringify(outcomes));`;

const run = promisify(execFile);

/** A cap on data counts what is mapped to write. Some versions of Node map half a gigabyte at their start, so it is on top of that. */
async function underCap(megabytes, script, ...args) {
  const { stdout: status } = await run(process.execPath, ["-p", 'fs.readFileSync("/proc/self/status", "utf8")']);
  const cap = Number(/VmData:\s*(\d+)/.exec(status)[1]) * 1024 + (megabytes << 20);
  const command = [`--data=${cap}`, process.execPath, "--input-type=module", "-e", script, ...args];
  return JSON.parse((await run("prlimit", command, { cwd: packageRoot })).stdout);
}

for (const [title, [extension, text, isPastLimit]] of Object.entries(HOSTILE)) {
  test(`the host survives ${title}`, needsPrograms("prlimit"), async (t) => {
    const path = `${tree(t, { [`a.${extension}`]: text })}/a.${extension}`;
    // The first leaves room for the parser's own limit, and the second does not.
    for (const megabytes of [1500, 300]) {
      const { afterwards, ...outcomes } = await underCap(megabytes, SCRIPT, path);
      assert.equal(afterwards, true);
      for (const outcome of Object.values(outcomes)) assert.match(outcome, /^(ok|ERR_LIMIT)$/);
      if (megabytes === 1500 || isPastLimit) assert.equal(outcomes.astGrep, isPastLimit ? "ERR_LIMIT" : "ok");
    }
  });
}

test("parses that are refused at a cap on memory leave the host room, also while they run", CAPPED, async (t) => {
  const [extension, text] = HOSTILE["ambiguity that takes gigabytes at the end of the text"];
  const path = `${tree(t, { [`a.${extension}`]: text })}/a.${extension}`;
  const script = `
    import { readdirSync, readFileSync } from "node:fs";
    import { setTimeout } from "node:timers/promises";
    import { outline } from "agent-natives";
    const number = (file, pattern) => Number(pattern.exec(readFileSync("/proc/self/" + file, "utf8"))[1]);
    const room = () => (number("limits", /data size\\s*(\\d+)/) - number("status", /VmData:\\s*(\\d+)/) * 1024) >> 20;
    let least = room();
    const watch = setInterval(() => (least = Math.min(least, room())), 1);
    const codes = [];
    for (let n = 0; n < 8; n++) codes.push(await outline(process.argv[1]).catch(({ code }) => code));
    // The thread that releases an idle host's memory must not take room either.
    const nameOf = (id) => { try { return readFileSync("/proc/self/task/" + id + "/comm", "utf8").trim(); } catch {} };
    do await setTimeout(20);
    while (readdirSync("/proc/self/task").map(nameOf).includes("agent-trim"));
    clearInterval(watch);
    console.log(JSON.stringify({ codes, least, afterwards: room() }));`;
  const { codes, least, afterwards } = await underCap(400, script, path);
  assert.deepEqual(codes, Array(8).fill("ERR_LIMIT"));
  assert.ok(least >= 32, `${least} MiB were left at the worst`);
  assert.ok(afterwards >= 160, `${afterwards} MiB are left`);
});

test("a search goes on past the files that it cannot parse or match", needsPrograms("prlimit"), async (t) => {
  const chain = `${"a + ".repeat(5000)}a`;
  const path = tree(t, {
    "compared.js": `${chain} == ${chain};`,
    "doc.rb": `a == <<${"A".repeat(300)}\nb\n`,
    "fine.js": "a == a;",
  });
  const script = `
    import { astGrep } from "agent-natives";
    const { matches, skipped } = await astGrep({ path: process.argv[1], pattern: "$A == $A" });
    console.log(JSON.stringify([matches.map(({ path }) => path), skipped.errors]));`;
  assert.deepEqual(await underCap(1500, script, path), [
    ["fine.js"],
    ["compared.js", "doc.rb"].map((path) => ({ path, code: "ERR_LIMIT" })),
  ]);
});

test("matches inside matches do not fill the host's memory", needsPrograms("prlimit"), async (t) => {
  const path = tree(t, { "chain.js": `${"a + ".repeat(100_000)}a;` });
  const script = `
    import { astEdit, astGrep } from "agent-natives";
    const rule = { path: process.argv[1], pattern: "$A + $B" };
    const edit = await astEdit({ ...rule, replacement: "add($A, $B)" }).catch(({ code }) => code);
    console.log(JSON.stringify([(await astGrep(rule)).skipped.tooLarge, edit]));`;
  assert.deepEqual(await underCap(1000, script, path), [1, "ERR_LIMIT"]);
});
