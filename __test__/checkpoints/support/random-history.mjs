// Seeded changes, saves and restores. Odd seeds also change the ignore rules, and make files too large.
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { Checkpoints, glob } from "agent-natives";
import { age, shown } from "../../support/checkpoints.mjs";
import { contents } from "../../support/files.mjs";
import { random, write } from "../../support/fixtures.mjs";

const MAX_FILE_SIZE = 200;
/** Few, so that files, links and folders keep taking each other's places. */
const NAMES = ["a", "b", "a.log", "c d"];
const RULES = ["a", "b/", "*.log", "/c d", "!a", "a/b", "!*.log"];

const isWithin = (path, folder) => path === folder || path.startsWith(`${folder}/`);
const randomPath = (rng) => [...rng.some(2, () => rng.pick(NAMES)), rng.pick(NAMES)].join("/");

function change(rng, outer, root, leavesOut) {
  const file = () => join(root, rng.pick(Object.keys(contents(root))) ?? "none");
  /** A free path, for which whatever is in the way has been removed. */
  const cleared = (path = randomPath(rng)) => {
    let at = root;
    for (const name of path.split("/")) {
      fs.mkdirSync(at, { recursive: true });
      at = join(at, name);
      const found = fs.lstatSync(at, { throwIfNoEntry: false });
      if (found?.isDirectory() === false) fs.unlinkSync(at);
    }
    fs.rmSync(at, { recursive: true, force: true });
    return at;
  };
  const ofFile =
    (edit) =>
    (path = file()) =>
      fs.lstatSync(path).isFile() && edit(path, fs.statSync(path));
  const create = () => fs.writeFileSync(cleared(), `text ${rng.below(20)}\n`);
  const rules = () => rng.some(3, () => rng.pick(RULES)).join("\n");
  const operation = rng.pick([
    ...[create, create, create, cleared],
    ofFile((path, { size, atime, mtime }) => {
      fs.writeFileSync(path, Buffer.alloc(size, `${rng.below(10)}`));
      fs.utimesSync(path, atime, mtime);
    }),
    ofFile((path, { mode }) => fs.chmodSync(path, mode ^ 0o100)),
    () => fs.renameSync(file(), cleared()),
    () => fs.renameSync(join(root, rng.pick(NAMES)), cleared(rng.pick(NAMES))),
    () => fs.linkSync(file(), cleared()),
    () => fs.mkdirSync(cleared()),
    () => fs.symlinkSync(rng.pick([...NAMES, join(outer, "outside"), join(outer, "outside/a")]), cleared()),
    ...(leavesOut
      ? [
          () => fs.writeFileSync(cleared(), `${rng.below(10)}`.repeat(MAX_FILE_SIZE + 1)),
          () => fs.writeFileSync(cleared(rng.pick([".gitignore", ".ignore", "a/.gitignore"])), rules()),
          () => write(outer, { ".git/info/exclude": rules() }),
        ]
      : []),
  ]);
  try {
    operation();
  } catch (error) {
    // It may not apply, such as a move of what was just removed.
    if (!error.syscall) throw error;
  }
}

/** All that is in the tree, and what of it a search covers. */
async function copyOf(root) {
  const [files, all] = [contents(root), contents(root, { folders: true })];
  const found = new Set((await glob({ path: root, pattern: "**", hidden: true })).matches.map(({ path }) => path));
  const paths = Object.keys(all).map((path) => path.replace(/\/$/, ""));
  const leftOut = paths.filter((path) => !found.has(path) || files[path]?.length > MAX_FILE_SIZE);
  return { files, all, leftOut, holds: (path) => path in files && !leftOut.includes(path) };
}

function checkRestore(before, saved, after, { changes, leftOut }, paths) {
  const expected = [];
  for (const path of new Set([before, saved, after].flatMap(({ files }) => Object.keys(files)))) {
    const [was, is] = [before.files[path], after.files[path]];
    if (was !== is) expected.push(`${was === undefined ? "added" : is === undefined ? "deleted" : "modified"} ${path}`);
    const isSelected = !paths || paths.some((folder) => isWithin(path, folder));
    if (leftOut.includes(path)) {
      const isNear = (other) => isWithin(path, other) || isWithin(other, path);
      assert.ok(paths || [...before.leftOut, ...saved.leftOut].some(isNear), `${path} has no reason to be left out`);
      assert.equal(is, was, path);
    } else if (!isSelected) {
      assert.equal(is, was, path);
    } else if (saved.holds(path) || (before.holds(path) && !saved.isUndo)) {
      assert.equal(is, saved.files[path], path);
    }
    // An undo may also take back what its restore wrote.
    const isProtected = before.leftOut.includes(path) || saved.leftOut.includes(path);
    if (was !== undefined && isProtected && !saved.isUndo) assert.equal(is, was, `${path} was left out`);
  }
  assert.deepEqual(shown({ changes }).sort(), expected.sort());
}

export async function checkRandomHistory(outer, seed, cache) {
  const [rng, root, leavesOut] = [random(seed), join(outer, "root"), seed % 2 === 1];
  write(outer, { ".git/": "", "root/": "", "outside/a": "outside" });
  const open = () => new Checkpoints(root, { store: join(outer, "store"), cache, maxFileSize: MAX_FILE_SIZE });
  const [histories, copies] = [[open(), open()], new Map()];
  for (let step = 0; step < 60; step++) {
    rng.some(step === 0 ? 30 : 5, () => change(rng, outer, root, leavesOut));
    if (rng.chance(0.3)) await age();
    const [history, before, id] = [rng.pick(histories), await copyOf(root), rng.pick([...copies.keys()])];
    try {
      if (!id || rng.chance(0.35)) {
        copies.set((await history.save()).id, before);
      } else if (rng.chance(0.15)) {
        await history.remove(id);
        copies.delete(id);
      } else {
        const paths = rng.chance(0.3) ? rng.some(3, () => randomPath(rng)) : undefined;
        const { changes } = await history.changes(id);
        const restored = await history.restore(id, { paths });
        const after = await copyOf(root);
        checkRestore(before, copies.get(id), after, restored, paths);
        copies.set(restored.undo, { ...before, isUndo: true });
        if (!leavesOut && !paths) {
          assert.deepEqual(after.all, copies.get(id).all);
          assert.deepEqual(changes, (await history.changes(id, { to: restored.undo })).changes);
          assert.equal(changes.length, restored.changes.length);
        }
        if (rng.chance(0.5)) {
          copies.set((await history.restore(restored.undo)).undo, { ...after, isUndo: true });
          assert.deepEqual(contents(root), before.files);
        }
      }
    } catch (cause) {
      throw new Error(`Seed ${seed}, step ${step}: ${cause.message}`, { cause });
    }
  }
  assert.deepEqual(contents(join(outer, "outside")), { a: "outside" });
  await Promise.all(histories.map((history) => history.close()));
}
