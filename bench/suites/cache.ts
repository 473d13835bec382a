import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { FileFinder } from "@ff-labs/fff-node";
import { fuzzyFind, glob, grep, invalidateFsScanCache, warmFsScanCache } from "agent-natives";
import { compare, figure, limit, median, memoryGrowth, milliseconds, report, time } from "../measure.js";
import { digest, linuxTree, ripgrep } from "../peers.js";

const path = linuxTree();
const literal = "pm_poweroff_noirq";
const cached = async (pattern: string): Promise<number[]> =>
  digest((await grep({ path, pattern, cache: true })).matches);
const uncached = async (pattern: string): Promise<number[]> => digest(await ripgrep(path, pattern));

function valueOf<T>(result: { ok: true; value: T } | { ok: false; error: string }): T {
  if (!result.ok) throw new Error(result.error);
  return result.value;
}

const growth = memoryGrowth(`await natives.warmFsScanCache(${JSON.stringify(path)});`);
limit("memory growth of `warmFsScanCache`", growth, 200, "MB");
await compare(
  "`warmFsScanCache`, against one search",
  async () => {
    invalidateFsScanCache();
    assert.ok((await warmFsScanCache(path)).watching, "Raise fs.inotify.max_user_watches to 200000");
    return cached(literal);
  },
  { ripgrep: { run: () => uncached(literal), target: 10 } },
  { rounds: 3 },
);

const fff = valueOf(FileFinder.create({ basePath: path }));
assert.ok(valueOf(await fff.waitForIndexReady(120_000)));
const fffGrep = (): number[] => {
  const { items } = valueOf(fff.grep(literal, { mode: "plain", smartCase: false, pageSize: 1000 }));
  return digest(items.map((item) => ({ path: item.relativePath, lineNumber: item.lineNumber })));
};
await compare("`grep`, rare literal", () => cached(literal), {
  ripgrep: { run: () => uncached(literal), target: 0.02 },
  fff: { run: fffGrep, target: 0.5 },
});
const regex = "[a-z]+_poweroff_noirq\\(";
await compare(
  "`grep`, regex with a rare literal part",
  () => cached(regex),
  { ripgrep: { run: () => uncached(regex), target: 0.05 } },
  { rounds: 5 },
);
for (const query of ["tcp_input.c", "net/core/dev.c"]) {
  await compare(
    `\`fuzzyFind\` of \`${query}\``,
    async () => (await fuzzyFind({ path, query, cache: true })).matches[0]?.path,
    {
      fff: { run: () => valueOf(fff.fileSearch(query, { pageSize: 100 })).items[0]?.relativePath, target: 0.5 },
    },
  );
}
// Changing an option discards the catalog of paths, as creating or deleting a file does.
let hidden = false;
await compare(
  "the same, when the list of paths has to be made again",
  async () =>
    (await fuzzyFind({ path, query: "net/core/dev.c", cache: true, hidden: (hidden = !hidden) })).matches[0]?.path,
  { fff: { run: () => valueOf(fff.fileSearch("net/core/dev.c", { pageSize: 100 })).items[0]?.relativePath } },
);
fff.destroy();

// Each file is written back as it is, so the tree keeps its content.
const sources = (await glob({ path, pattern: "*.c" })).matches.map((match) => join(path, match.path));
const [before, after]: [number[], number[]] = [[], []];
for (let round = 0; round < 9; round++) {
  await warmFsScanCache(path);
  const [plain, expected] = await time(() => cached(literal));
  for (let index = 0; index < 100; index++) {
    const file = sources[index * 300 + round] ?? "";
    writeFileSync(file, readFileSync(file), { flag: "r+" });
  }
  const [edited, found] = await time(() => cached(literal));
  assert.deepEqual(found, expected);
  before.push(plain);
  after.push(edited);
}
const ratio = median(after.map((ms, round) => ms / (before[round] ?? NaN)));
report({
  work: "`grep` right after editing 100 files",
  ours: milliseconds(median(after)),
  peer: `before ${milliseconds(median(before))}`,
  result: `${figure(ratio)} ×`,
  target: "≤ 2 ×",
  met: ratio <= 2,
});
invalidateFsScanCache();
