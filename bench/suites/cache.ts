import assert from "node:assert/strict";
import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { FileFinder } from "@ff-labs/fff-node";
import { fuzzyFind, glob, grep, invalidateFsScanCache, warmFsScanCache } from "agent-natives";
import { createTools } from "agent-natives/tools";
import {
  compare,
  limit,
  median,
  medianRatio,
  memoryGrowth,
  milliseconds,
  reportRatio,
  scratchFolder,
  takeTurns,
  time,
} from "../measure.js";
import { OTHER_SEARCHES } from "../other-searches.js";
import { digest, digestOfAny, linuxTree, plainRipgrep, ripgrep, type Hit } from "../peers.js";
import { compareMix, readQueries } from "../search-mix.js";
import { limitWatches } from "../watches.js";

const DESKTOP_WATCHES = 65_536;
const ALL_WATCHES = 1 << 20;
const path = linuxTree();
const literal = "pm_poweroff_noirq";
const RARE_NAMES = [literal, "PCI_IRQ_AFFINITY"];
const scratch = scratchFolder();
const cached = async (pattern: string, cache: true | "fast" = "fast"): Promise<number[]> =>
  digest((await grep({ path, pattern, cache })).matches);
const uncached = async (pattern: string): Promise<number[]> => digest(await ripgrep(path, pattern));

function valueOf<T>(result: { ok: true; value: T } | { ok: false; error: string }): T {
  if (!result.ok) throw new Error(result.error);
  return result.value;
}

await limitWatches(DESKTOP_WATCHES);
const growth = memoryGrowth(`await natives.warmFsScanCache(${JSON.stringify(path)});`);
limit("memory growth of `warmFsScanCache`", growth, 200, "MB");
await compare(
  "`warmFsScanCache`, against one search",
  async () => {
    invalidateFsScanCache();
    assert.ok((await warmFsScanCache(path, { cache: "fast" })).watching);
    return cached(literal);
  },
  { ripgrep: { run: () => uncached(literal), target: 10 } },
  { rounds: 3 },
);

const mixTargets = { mean: 0.04, slowest: 0.3 };
await compareMix('the mix, `"fast"`', readQueries(), { path, cache: "fast" }, mixTargets);
await compareMix('other searches, `"fast"`', OTHER_SEARCHES, { path, cache: "fast" }, mixTargets);

const fff = valueOf(FileFinder.create({ basePath: path }));
assert.ok(valueOf(await fff.waitForIndexReady(120_000)));
const fffGrep = (pattern: string): Hit[] => {
  const { items } = valueOf(fff.grep(pattern, { mode: "plain", smartCase: false, pageSize: 1000 }));
  return items.map((item) => ({ path: item.relativePath, lineNumber: item.lineNumber }));
};
async function compareRareNames(mode: string, cache: true | "fast"): Promise<void> {
  for (const pattern of RARE_NAMES) {
    await compare(
      `\`${pattern}\`, ${mode}`,
      async () => (await grep({ path, pattern, cache })).matches,
      {
        ripgrep: { run: () => plainRipgrep(path, pattern), target: 0.02 },
        fff: { run: () => fffGrep(pattern), target: 0.5 },
      },
      { digest: digestOfAny },
    );
  }
}
await compareRareNames('`"fast"`', "fast");
const regex = "[a-z]+_poweroff_noirq\\(";
await compare(
  'a regex with a rare literal part, `"fast"`',
  () => cached(regex),
  { ripgrep: { run: () => uncached(regex), target: 0.05 } },
  { rounds: 5 },
);
for (const query of ["tcp_input.c", "net/core/dev.c"]) {
  await compare(
    `\`fuzzyFind\` of \`${query}\``,
    async () => (await fuzzyFind({ path, query, cache: "fast" })).matches[0]?.path,
    {
      fff: { run: () => valueOf(fff.fileSearch(query, { pageSize: 100 })).items[0]?.relativePath, target: 1 },
    },
  );
}

await limitWatches(ALL_WATCHES);
assert.ok((await warmFsScanCache(path)).watching, "This needs fs.inotify.max_user_watches of 200,000 or more");
await compareRareNames("`cache: true`, all watched", true);
fff.destroy();
await limitWatches(DESKTOP_WATCHES);

// Each file is written back as it is, so the tree keeps its content.
const sources = (await glob({ path, pattern: "*.c" })).matches.map((match) => join(path, match.path));
const [before, after]: [number[], number[]] = [[], []];
for (let round = 0; round < 9; round++) {
  await warmFsScanCache(path, { cache: "fast" });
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
reportRatio(
  "`grep` right after editing 100 files",
  milliseconds(median(after)),
  `before ${milliseconds(median(before))}`,
  medianRatio(after, before),
  2,
);

const tools = createTools({ cwd: path, checkpoints: false, userEnvironment: false });
for (const hasMarks of [true, false]) {
  await limitWatches(DESKTOP_WATCHES, { hasMarks });
  await warmFsScanCache(path);
  for (const pattern of RARE_NAMES) {
    await compare(
      `\`${pattern}\` through the \`grep\` tool${hasMarks ? "" : ", without fanotify"}`,
      async () => (await tools.tool("grep").call({ pattern })).details.matches,
      { ripgrep: { run: () => plainRipgrep(path, pattern), target: 0.08 } },
      { digest: digestOfAny },
    );
  }
}
await tools.close();

await limitWatches(0);
const store = join(scratch, "store");
await warmFsScanCache(path, { store });
await compare("a rare literal, `cache: true`, no watches", () => cached(literal, true), {
  ripgrep: { run: () => uncached(literal), target: 0.25 },
});

await limitWatches(DESKTOP_WATCHES);
const newHost = `
  import { grep, warmFsScanCache } from "agent-natives";
  process.once("message", async ({ path, store, pattern }) => {
    await warmFsScanCache(path, { store, cache: "fast" });
    process.send((await grep({ path, pattern, cache: "fast" })).matches, () => process.exit());
  });
  process.send("ready");`;
let host: ChildProcess;
let exited: Promise<unknown> | undefined;
async function startHost(contender: number): Promise<void> {
  await exited;
  if (contender > 0) return;
  host = spawn(process.execPath, ["--input-type=module", "-e", newHost], { stdio: ["ignore", 1, 2, "ipc"] });
  exited = once(host, "exit");
  await once(host, "message");
}
await compare(
  "a new host: load the store, check it, search once",
  async () => {
    host.send({ path, store, pattern: literal });
    return digest(((await once(host, "message")) as [Hit[]])[0]);
  },
  { ripgrep: { run: () => uncached(literal), target: 0.5 } },
  { before: startHost },
);

const large = join(scratch, "large");
for (let folder = 0; folder < 20_000; folder++) {
  const place = join(large, `package${folder % 200}`, `module${folder}`);
  mkdirSync(place, { recursive: true });
  for (let file = 0; file < 25; file++) {
    const lines = Array.from(
      { length: 8 },
      (_, line) => `export const value${folder * line} = compute(${file}, ${line});\n`,
    );
    writeFileSync(join(place, `file${file}.ts`), folder % 5000 === 7 && file === 0 ? literal : lines.join(""));
  }
}
const warming = `await natives.warmFsScanCache(${JSON.stringify(large)}, { cache: "fast" });`;
// As much for each file as the Linux tree may take.
limit("500,000 generated files: memory growth", memoryGrowth(warming), Math.round((200 * 500) / 78), "MB");
await warmFsScanCache(large, { cache: "fast" });
const searchLarge = async (): Promise<void> =>
  assert.equal((await grep({ path: large, pattern: literal, cache: "fast" })).totalMatches, 4);
const [times = []] = await takeTurns("500,000 files", [searchLarge]);
limit('a rare literal in them, `"fast"`', median(times), 50, "ms");
invalidateFsScanCache();
