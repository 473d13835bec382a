import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fuzzyFind, glob, grep, type GrepOptions } from "agent-natives";
import { compare, limit, longestStall, median, memoryGrowth, scratchFolder, time } from "../measure.js";
import { digest, linuxTree, piNatives, ripgrep, type Hit } from "../peers.js";
import { compareMix, readQueries } from "../search-mix.js";

const pi = piNatives<Record<"grep" | "glob" | "fuzzyFind", (options: object) => Promise<{ matches: Hit[] }>>>();
const path = linuxTree();

for (const [kind, pattern] of [
  ["rare literal", "pm_poweroff_noirq"],
  ["regex", "[a-z]+_poweroff_noirq\\("],
] as const) {
  await compare(`\`grep\`, ${kind}`, async () => digest((await grep({ path, pattern })).matches), {
    ripgrep: { run: async () => digest(await ripgrep(path, pattern)), target: 0.7 },
    "pi-natives": { run: async () => digest((await pi.grep({ path, pattern })).matches), target: 0.85 },
  });
}

for (const [kind, pattern, flags, target] of [
  ["Unicode classes", "\\b[A-Z]{2}\\d{6}\\b", [], 0.5],
  ["lookahead, against `-P`", "kmalloc\\((?!sizeof)", ["-P"], 1],
  ["a backreference, against `-P`", "\\b(\\w{4,}) \\1\\b", ["-P"], 1],
] as const) {
  await compare(
    `\`grep\`, ${kind}`,
    async () => digest((await grep({ path, pattern })).matches),
    { ripgrep: { run: async () => digest(await ripgrep(path, pattern, [...flags])), target } },
    { rounds: 3 },
  );
}
await compareMix("`grep`, the mix", readQueries(), { path });

const common = { path, pattern: "return" };
await compare(
  "`grep`, a million matches",
  async () => digest((await grep(common)).matches),
  { ripgrep: { run: async () => digest(await ripgrep(path, common.pattern)), target: 0.5 } },
  { rounds: 3 },
);
limit("longest stall during a million matches", await longestStall(() => grep(common)), 100, "ms");

const headers = { path, pattern: "**/*.h" };
const names = ({ matches }: { matches: { path: string }[] }): number[] =>
  digest(matches.map((match) => ({ path: match.path, lineNumber: 1 })));
await compare("`glob` of `**/*.h`", async () => names(await glob(headers)), {
  "pi-natives": { run: async () => names(await pi.glob(headers)), target: 0.6 },
});
const query = { path, query: "skbuff.c" };
await compare("`fuzzyFind`", async () => (await fuzzyFind(query)).matches[0]?.path, {
  "pi-natives": { run: async () => (await pi.fuzzyFind(query)).matches[0]?.path, target: 0.6 },
});

/** The time until settled, plus the processor time spent after that. */
async function stopCost(options: GrepOptions, afterMs: number): Promise<number> {
  const samples = [];
  for (let round = 0; round < 9; round++) {
    const controller = new AbortController();
    const stopped = assert.rejects(grep({ ...options, signal: controller.signal }), { code: "ABORT_ERR" });
    await sleep(afterMs);
    const [ms] = await time(() => (controller.abort(), stopped));
    const before = process.cpuUsage();
    await sleep(50);
    const { user, system } = process.cpuUsage(before);
    samples.push(ms + (user + system) / 1000);
  }
  return median(samples);
}

const scratch = scratchFolder();
writeFileSync(join(scratch, "huge"), "the quick brown fox jumps over the dog.\n".repeat(5e6));
const slow = { path: scratch, pattern: "\\w+\\s+\\w+\\s+\\d" };
limit("`abort()` to settled and idle", await stopCost({ path, pattern: "no such text" }, 100), 25, "ms");
limit("the same, inside one 200 MB file", await stopCost(slow, 50), 25, "ms");
limit("the same, with `multiline`", await stopCost({ ...slow, multiline: true }, 300), 25, "ms");

const searches = Promise.all(Array.from({ length: 8 }, () => grep({ path, pattern: "no such text" })));
let slowestRead = 0;
for (let read = 0; read < 10; read++) {
  await sleep(50);
  slowestRead = Math.max(slowestRead, (await time(() => readFile(join(path, "Makefile"))))[0]);
}
await searches;
limit("slowest `fs.readFile` beside eight searches", slowestRead, 100, "ms");

const growth = memoryGrowth(`
  let count = 0;
  for await (const match of natives.grepStream({ path: ${JSON.stringify(path)}, pattern: ";" })) {
    if (count++ % 1e6 === 0) await new Promise((resolve) => setTimeout(resolve, 300));
  }`);
limit("memory growth of `grepStream`, slow consumer, every line with a `;`", growth, 100, "MB");
