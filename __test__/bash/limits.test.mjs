import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { Worker } from "node:worker_threads";
import { parseCommand } from "agent-natives";
import { packageRoot } from "../support/fixtures.mjs";

const nest = ([open, close], depth) => `${open.repeat(depth)}1${close.repeat(depth)}`;
const NESTINGS = [
  [": $(", ")"],
  [': "$(', ')"'],
  [": <(", ")"],
  [": ${a:-", "}"],
  [": $((", "))"],
  [": ${a[", "]}"],
  ["( ", " )"],
  ["{ ", "; }"],
  ["if ", "; then a; fi"],
  ["case a in a) ", ";; esac"],
  ["f() { ", "; }"],
  ["a=($(", "))"],
  ["env ", ""],
];
/** Each makes the parser's tree as deep as the limit on tokens allows. */
const CHAINS = [
  `${"a && ".repeat(9_999)}a`,
  `${"! ".repeat(19_999)}a`,
  `[[ ${"! ".repeat(19_990)}a ]]`,
  `[[ ${nest(["( ", " )"], 9_990)} ]]`,
  `if a; then a; ${"elif a; then a; ".repeat(3_300)}fi`,
  `${"f() ".repeat(9_990)}{ a; }`,
];

test("a here-document of 1 MB is read whole", () => {
  const body = "if (a) { b(`${c}`, 'd\"); // $(((\n".repeat(30_000);
  const { commands, complete } = parseCommand(`cat >a.js <<'EOF'\n${body}EOF\nnode a.js`);
  assert.deepEqual([complete, commands.length, commands[0].redirects[1].target === body], [true, 2, true]);
});

test("past a limit, the call fails and names it", () => {
  const refuses = (text, message) => assert.throws(() => parseCommand(text), { code: "ERR_LIMIT", message });
  assert.equal(parseCommand("a".repeat(2 ** 20)).complete, true);
  refuses("a".repeat(2 ** 20 + 1), /1048576 characters/);
  refuses("é".repeat(2 ** 19 + 1), /1048576 bytes/);
  assert.equal(parseCommand("a ".repeat(20_000)).commands[0].argv.length, 20_000);
  refuses("a ".repeat(20_001), /20000 words/);
  refuses(`find ${"-exec ".repeat(1_000)}`, /20000 words/);
  refuses(`env env env ${"a".repeat(1_000_000)}`, /nested text/);
  for (const nesting of NESTINGS) {
    parseCommand(nest(nesting, 32));
    refuses(nest(nesting, 65), /64 levels/);
  }
});

test("the deepest texts need little of the caller's stack", async () => {
  const source = `const { parentPort, workerData } = require("node:worker_threads");
    const { parseCommand } = require(${JSON.stringify(packageRoot)});
    parentPort.postMessage(workerData.map((text) => parseCommand(text)));`;
  const texts = [...CHAINS, ...NESTINGS.map((nesting) => nest(nesting, 32))];
  const worker = new Worker(source, { eval: true, workerData: texts, resourceLimits: { stackSizeMb: 0.4 } });
  const [results] = await once(worker, "message");
  assert.equal(results[0].commands.length, 10_000);
  assert.deepEqual(
    results,
    texts.map((text) => parseCommand(text)),
  );
});
