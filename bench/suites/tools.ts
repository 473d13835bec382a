import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { warmFsScanCache } from "agent-natives";
import { createTools, type ToolResult, type ToolSet } from "agent-natives/tools";
import { compare, limit, median, memoryGrowth, report, reportRatio, scratchFolder } from "../measure.js";
import { linuxTree } from "../peers.js";
import { readQueries } from "../search-mix.js";

/** What the first release's `grep` tool gave for the mix, with a path on each line. */
const RELEASED_CHARS = 366_000;
const MAX_DEFINITION_CHARS = 11_000;
/** For all but `symbols` and `replace`. */
const MAX_CORE_DEFINITION_CHARS = 10_100;

const options = { cwd: linuxTree(), checkpoints: false, userEnvironment: false };
const set = createTools(options);
const textOf = ({ content }: ToolResult<unknown>): string => content[0].text;

let chars = 0;
for (const { pattern, word, ignoreCase } of readQueries()) {
  const result = await set.tool("grep").call({ pattern: word ? `\\b${pattern}\\b` : pattern, ignore_case: ignoreCase });
  const [text, matches = []] = [textOf(result), result.details.matches];
  const groups = text
    .replace(/^\[.*\n?/gm, "")
    .split("\n\n")
    .filter(Boolean);
  const shown = groups.flatMap((group) => {
    const [path = "", ...rows] = group.split("\n").filter(Boolean);
    const lines = readFileSync(join(options.cwd, path), "utf8").split("\n");
    return rows.map((row) => {
      const number = parseInt(row);
      assert.ok(row === `${number}:${lines[number - 1]}` || row.endsWith(" […]"), `${path}: ${row}`);
      return `${path}:${number}`;
    });
  });
  assert.deepEqual(
    shown,
    matches.map(({ path, lineNumber }) => `${path}:${lineNumber}`),
  );
  chars += text.length;
}
reportRatio(
  "characters of the `grep` tool's results",
  String(chars),
  `a path on each line ${RELEASED_CHARS}`,
  chars / RELEASED_CHARS,
  0.82,
);

const coreTools = set.tools.filter(({ name }) => name !== "symbols" && name !== "replace");
for (const [which, tools, most] of [
  [`the ${set.tools.length} tools`, set.tools, MAX_DEFINITION_CHARS],
  ["all but `symbols` and `replace`", coreTools, MAX_CORE_DEFINITION_CHARS],
] as const) {
  const { length } = JSON.stringify(
    tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema })),
  );
  report({
    ...{ work: `the definitions of ${which}, as JSON`, ours: "", peer: "" },
    ...{ result: `${length} characters`, target: `≤ ${most}`, met: length <= most },
  });
}

// An index that is still growing would pass for a second one.
await warmFsScanCache(options.cwd);
const search = async (tools: ToolSet): Promise<string> =>
  textOf(await tools.tool("grep").call({ pattern: "kthread_create_on_cpu" }));
await compare(
  "`fork()` to its first `grep` result",
  () => search(set.fork()),
  { "the parent's": { run: () => search(set), target: 1.2 } },
  { rounds: 41 },
);
await set.close();

const grepIn = (set: string): string => `await ${set}.tool("grep").call({ pattern: "kthread_create_on_cpu" });`;
const setup = `
  const set = (await import("agent-natives/tools")).createTools(${JSON.stringify(options)});
  await natives.warmFsScanCache(${JSON.stringify(options.cwd)});
  for (let count = 0; count < 5; count++) ${grepIn("set")}`;
limit("memory growth in ten forks that search", memoryGrowth(grepIn("set.fork()").repeat(10), setup), 30, "MB");

const scratch = scratchFolder();
const live = createTools({ cwd: scratchFolder(), checkpoints: join(scratch, "store"), userEnvironment: false });
const delays: number[] = [];
await live.tool("bash").call(
  { command: "for _ in {1..200}; do echo $EPOCHREALTIME; sleep 0.01; done" },
  {
    onOutput(text) {
      const now = performance.timeOrigin + performance.now();
      for (const line of text.trim().split("\n")) delays.push(now - Number(line) * 1000);
    },
  },
);
await live.close();
assert.equal(delays.length, 200);
limit("from a command's line to `onOutput`: median", median(delays), 20, "ms");
limit("from a command's line to `onOutput`: the slowest of 200", Math.max(...delays), 20, "ms");
