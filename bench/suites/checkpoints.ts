import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { Checkpoints, glob } from "agent-natives";
import { copyOfLinuxTree } from "../git-snapshots.js";
import { compare, figure, limit, memoryGrowth, milliseconds, reportRatio, scratchFolder, time } from "../measure.js";

const scratch = scratchFolder();
const { root, gitDir, git, gitSave } = copyOfLinuxTree(scratch);
const store = join(scratch, "store");
const megabytesIn = (folder: string): number => (parseInt(String(execFileSync("du", ["-sk", folder]))) * 1024) / 1e6;

function reportAgainstGit(work: string, [ours, peer]: [number, number], target: number, show: typeof figure): void {
  reportRatio(work, show(ours), `git ${show(peer)}`, ours / peer, target);
}

// git takes too long over this for more than one round.
const history = new Checkpoints(root, { store, cache: "fast" });
let files = 0;
const [first, { skipped }] = await time(() => history.save({ onProgress: (progress) => (files = progress.files) }));
await git("init", "-q");
const [gitFirst] = await time(gitSave);
assert.equal(
  files + skipped.tooLarge.length,
  Number(/\d+/.exec(await git("diff", "--cached", "--shortstat", "--no-renames"))),
);
reportAgainstGit("the first save", [first, gitFirst], 0.2, milliseconds);
reportAgainstGit("its size on disk", [megabytesIn(store), megabytesIn(gitDir)], 0.7, (size) => `${figure(size)} MB`);
const fresh = `new natives.Checkpoints(${JSON.stringify(root)}, { store: ${JSON.stringify(join(scratch, "other"))} })`;
limit("its memory growth", memoryGrowth(`await ${fresh}.save({ onProgress() {} });`), 300, "MB");
execFileSync("sync");

const sources = (await glob({ path: root, pattern: "*.c" })).matches.map(({ path }) => path);
let edits = 0;
/** Changes `count` files from all over the tree. */
function edit(count: number): string[] {
  const paths = Array.from({ length: count }, () => sources[(++edits * 7919) % sources.length]!);
  for (const path of paths) fs.appendFileSync(join(root, path), `/* edit ${edits} */\n`);
  return paths;
}

for (const [work, cache, target] of [
  ['a save after 100 files were written, `cache: "fast"`', "fast", 0.25],
  ["the same with no cache, and so no watches", false, 1],
] as const) {
  const saver = new Checkpoints(root, { store, cache });
  const [ids, trees] = [[(await saver.save()).id], [await gitSave()]];
  await compare(
    work,
    async () => void ids.push((await saver.save()).id),
    { git: { run: async () => void trees.push(await gitSave()), target } },
    { before: (contender) => contender === 0 && edit(100) },
  );
  const { changes } = await saver.changes(ids[0]!, { to: ids.at(-1)! });
  const expected = await git("diff-tree", "-r", "--name-only", trees[0]!, trees.at(-1)!);
  assert.deepEqual(changes.map(({ path }) => path).sort(), expected.split("\n").sort());
}

const [{ id }, tree] = [await history.save(), await gitSave()];
let edited: string[] = [];
const isRestored = (): boolean =>
  edited.every((path) => !fs.readFileSync(join(root, path), "utf8").endsWith(`/* edit ${edits} */\n`));
await compare(
  'restoring 100 files, `cache: "fast"`',
  () => history.restore(id).then(isRestored),
  { "`git read-tree`": { run: () => git("read-tree", "-u", "--reset", tree).then(isRestored), target: 0.5 } },
  {
    async before(contender) {
      // Each starts with no news of the other's turn.
      await (contender === 0 ? history.save() : gitSave());
      edited = edit(100);
    },
  },
);
assert.deepEqual([isRestored(), (await history.changes(id)).changes], [true, []]);

await history.save();
const sizeBefore = megabytesIn(store);
for (let round = 0; round < 1000; round++) {
  edit(1);
  await history.save();
}
limit("growth of the store over 1,000 saves of one changed file each", megabytesIn(store) - sizeBefore, 20, "MB");
const young = new Checkpoints(root, { store: join(scratch, "other"), cache: "fast" });
await compare(
  "one more such save",
  async () => (await history.save()).skipped,
  { "with a new store": { run: async () => (await young.save()).skipped, target: 1.1 } },
  { rounds: 41, before: (contender) => contender === 0 && edit(1) },
);
