import assert from "node:assert/strict";
import { execFile, execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { applyPatch, diff, editFile, readText, type Hunk } from "agent-natives";
import {
  compare,
  limit,
  longestStall,
  median,
  medianRatio,
  memoryGrowth,
  milliseconds,
  reportRatio,
  scratchFolder,
  takeTurns,
  time,
} from "../measure.js";
import { linuxTree, piNatives } from "../peers.js";

const pi = piNatives<{ structuredPatchHunks(oldText: string, newText: string, context: number): Hunk[] }>();
const scratch = scratchFolder();

const inTree = (path: string): string => join(linuxTree(), path);
const onePath = inTree("kernel/bpf/verifier.c");
const otherPath = inTree("drivers/infiniband/hw/hfi1/chip.c");
const [one, other] = [fs.readFileSync(onePath, "utf8"), fs.readFileSync(otherPath, "utf8")];

/** `git diff` exits with 1 when it finds a difference. */
const outputOf = (program: string, ...args: string[]): Promise<string> =>
  new Promise((resolve) => execFile(program, args, { maxBuffer: 1 << 28 }, (_, stdout) => resolve(stdout)));

/** Two right patches may differ, but not in how many lines the file gains. */
function growth(patch: string): number {
  const headers = [...patch.matchAll(/\n@@ -\d+,(\d+) \+\d+,(\d+)/g)];
  return headers.reduce((sum, [, oldLines, newLines]) => sum + Number(newLines) - Number(oldLines), 0);
}

/** One file with all the C of a folder. */
function joined(folder: string): string {
  const names = fs.readdirSync(join(linuxTree(), folder)).filter((name) => name.endsWith(".c"));
  const path = join(scratch, folder.replace("/", "-"));
  for (const name of names.sort()) fs.appendFileSync(path, fs.readFileSync(join(linuxTree(), folder, name)));
  return path;
}

/** One file with 50,000 lines of 1,000 kinds, in an order that depends on `seed`. */
function shuffled(seed: number): string {
  const path = join(scratch, `shuffled-${seed}`);
  const line = (): string => `line ${(seed = (seed * 48_271) % 2_147_483_647) % 1000}\n`;
  fs.writeFileSync(path, Array.from({ length: 50_000 }, line).join(""));
  return path;
}

const registers = (name: string): string => inTree(`drivers/gpu/drm/amd/include/asic_reg/${name}_sh_mask.h`);
for (const [work, oldPath, newPath] of [
  ["`diff` of two unrelated files", onePath, otherPath],
  ["the same for two others", inTree("drivers/scsi/lpfc/lpfc_sli.c"), inTree("net/wireless/nl80211.c")],
  ["the same for 4 MB of C", joined("fs/ext4"), joined("net/ipv4")],
  ["the same for 11 MB of generated headers", registers("gc/gc_10_1_0"), registers("dce/dce_12_0")],
  ["the same for 50,000 lines in two random orders", shuffled(1), shuffled(77_777)],
] as const) {
  const texts = [fs.readFileSync(oldPath, "utf8"), fs.readFileSync(newPath, "utf8")] as const;
  const withGit = async (): Promise<number> => growth(await outputOf("git", "diff", "--no-index", oldPath, newPath));
  await compare(
    work,
    async () => growth((await diff(...texts)).patch),
    { "`git diff`": { run: withGit, target: 0.7 } },
    { rounds: 21 },
  );
}

const edited = one
  .split("\n")
  .map((line, index) => (index % 52 === 7 && index < 52 * 300 ? `${line} /* edit ${index} */` : line))
  .join("\n");
const shape = (hunks: Hunk[]): number[] => [
  hunks.length,
  hunks.reduce((sum, hunk) => sum + hunk.newLines - hunk.oldLines, 0),
];
await compare(
  "`diff` after 300 small edits",
  async () => shape((await diff(one, edited)).hunks),
  { "pi-natives": { run: () => shape(pi.structuredPatchHunks(one, edited, 3)), target: 0.7 } },
  { rounds: 41 },
);

const git = (args: string[], input?: string): Buffer =>
  execFileSync("git", args, { cwd: new URL("../..", import.meta.url), input, maxBuffer: 1 << 30 });
const history = ["log", "--format=", "--no-renames", "--diff-filter=M", "--diff-algorithm=myers"];
const pairs = [...String(git([...history, "--raw", "--no-abbrev"])).matchAll(/^:\d+ \d+ (\w+) (\w+)/gm)];
const counts = [...String(git([...history, "--numstat"])).matchAll(/^(\S+)\t(\S+)\t/gm)];
const blobs = git(["cat-file", "--batch"], pairs.map(([, from, to]) => `${from}\n${to}\n`).join(""));
let [read, ourLines, gitLines] = [0, 0, 0];
function nextBlob(): string {
  const start = blobs.indexOf("\n", read) + 1;
  read = start + Number(blobs.toString("latin1", read, start).split(" ")[2]) + 1;
  return blobs.toString("utf8", start, read - 1);
}
for (const [, added, removed] of counts) {
  const ours = await diff(nextBlob(), nextBlob());
  if (added === "-") continue;
  assert.equal(ours.added - ours.removed, Number(added) - Number(removed));
  ourLines += ours.added + ours.removed;
  gitLines += Number(added) + Number(removed);
}
reportRatio(
  `lines added and removed over this project's ${counts.length} changes to a file`,
  String(ourLines),
  `git ${gitLines}`,
  ourLines / gitLines,
  1.05,
);

const [long, longOther] = [one.repeat(60), other.repeat(60)];
// The stall is the engine joining the parts that `repeat` has left.
limit("longest stall during a `diff` of a million lines", await longestStall(() => diff(long, longOther)), 100, "ms");

for (const [copies, most] of [
  [1, 20],
  [10, 200],
] as const) {
  const path = join(scratch, "edited.c");
  fs.writeFileSync(path, one.repeat(copies));
  const oldText =
    "static int check_stack_writing(struct bpf_verifier_env *env,\n\t\tint ptr_regno, int offset, int size,\n\t\tint value_reg, int insn_idx)";
  const attempt = (): Promise<void> =>
    assert.rejects(editFile(path, [{ oldText, newText: "" }]), { code: "ERR_NO_MATCH" });
  const times: number[] = [];
  for (let round = 0; round < 9; round++) times.push((await time(attempt))[0]);
  limit(
    `a failed \`editFile\`, with its \`closest\`${copies > 1 ? ", at ten times the size" : ""}`,
    median(times),
    most,
    "ms",
  );
}

/** Each gives a file, and a call that makes `count` changes all over it. */
type Job = (count: number) => [text: string, change: (path: string) => Promise<unknown>];
const repeated = (count: number, make: (index: number) => string): string =>
  Array.from({ length: count }, (_, index) => make(index)).join("");
const editing = (count: number, make: (index: number) => string) => (path: string) => {
  const edits = Array.from({ length: count }, (_, index) => ({
    oldText: make(index),
    newText: make(index).replace("old", "new"),
  }));
  return editFile(path, edits);
};
const patching = (count: number, make: (index: number) => string) => {
  const patch = `*** Begin Patch\n*** Update File: many\n${repeated(count, make)}*** End Patch`;
  return () => applyPatch(patch, { cwd: scratch });
};
const statement = (index: number): string => `  const value_${index} = old(${index});\n`;
const twin = (index: number): string => `def task_${index}(items):\n    total = 0\n    return old\n\n`;
const twinHunk = "     total = 0\n-    return old\n+    return new\n";
const JOBS: Record<string, Job> = {
  edits: (count) => [repeated(count, statement), editing(count, statement)],
  "edits that lack their indentation": (count) => [
    repeated(count, statement),
    editing(count, (index) => `\t${statement(index).trimStart()}`),
  ],
  "edits of one long line, with mixed endings": (count) => {
    const edits = Array.from({ length: count }, (_, index) => ({
      oldText: `old(${index});`,
      newText: `new(\n${index});`,
    }));
    return [`first\r\n${repeated(count, (index) => `old(${index});`.padEnd(200))}\n`, (path) => editFile(path, edits)];
  },
  "hunks with wrong numbers": (count) => [
    repeated(count, statement),
    patching(count, (index) => `@@ -1 +1 @@\n-${statement(index)}+${statement(index).replace("old", "new")}`),
  ],
  "equal hunks with partial anchors": (count) => [
    repeated(count, twin),
    patching(count, (index) => `@@ def task_${index}(\n${twinHunk}`),
  ],
  "equal hunks in order": (count) => [repeated(count, twin), patching(count, () => `@@\n${twinHunk}`)],
};
for (const [work, job] of Object.entries(JOBS)) {
  const [path, jobs] = [join(scratch, "many"), [job(10_000), job(1000)]];
  const contenders = jobs.map(([, change]) => async () => {
    await change(path);
    assert.ok(!fs.readFileSync(path).includes("old"));
  });
  const before = (index: number): void => fs.writeFileSync(path, jobs[index]![0]);
  const [large = [], small = []] = await takeTurns(work, contenders, { rounds: 21, before });
  reportRatio(
    `10,000 ${work}`,
    milliseconds(median(large)),
    `1,000 ${milliseconds(median(small))}`,
    medianRatio(large, small),
    12,
  );
}

const huge = join(scratch, "huge.c");
const copies = Math.ceil(1e9 / one.length);
for (let copy = 0; copy < copies; copy++) fs.appendFileSync(huge, one);
const window = { offset: (copies >> 1) * (one.split("\n").length - 1), limit: 200 };
assert.deepEqual((await readText(huge, window)).lines, one.split("\n").slice(0, 200));
await compare(
  "`readText` of 200 lines from the middle of 1 GB",
  async () => (await readText(huge, window)).totalLines,
  { "`wc -l`": { run: async () => parseInt(await outputOf("wc", "-l", huge)), target: 2 } },
  { rounds: 5 },
);
limit(
  "memory growth for that",
  memoryGrowth(`await natives.readText(${JSON.stringify(huge)}, ${JSON.stringify(window)});`),
  50,
  "MB",
);
