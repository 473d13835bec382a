// One rule for the root, for links and for `.git`, whichever call writes.
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { applyPatch, warmFsScanCache } from "agent-natives";
import { createTools } from "agent-natives/tools";
import { historyFor } from "../support/checkpoints.mjs";
import { contents } from "../support/files.mjs";
import { tree, write } from "../support/fixtures.mjs";
import { patchOf, toolsFor } from "../support/tools.mjs";

const unix = process.platform === "win32" ? { skip: "Windows has no such names, links or modes" } : {};
const SPELLINGS = [
  ".GIT",
  "git~1",
  "GIT~1",
  ".git.",
  ".git ",
  ".git::$INDEX_ALLOCATION",
  ".g\u200cit",
  "\ufeff.git",
  ".g\u200cit.",
];
/** Each has a parent of its own, as some systems take two spellings for one name. */
const IN_GIT = SPELLINGS.flatMap((name, index) => [
  `folder${index}/${name}/config`,
  ...(name.endsWith(" ") ? [] : [`file${index}/${name}`]),
]);
const NEAR_GIT = [".gitignore", ".github/ci", "git~2/config", "a.git/config", ".git.bak/config", "git/config"];
const filled = (paths, text) => Object.fromEntries(paths.map((path) => [path, text]));

test("no tool and no patch writes to a spelling of .git", unix, async (t) => {
  const { root, ok, fails } = await toolsFor(t, filled([...IN_GIT, ...NEAR_GIT], "a\n"));
  const before = contents(root);
  for (const path of IN_GIT) {
    const { patch } = patchOf(`*** Update File: ${path}\n-a\n+b`);
    await assert.rejects(applyPatch(patch, { cwd: root }), { code: "ERR_OUTSIDE_ROOT" }, path);
    assert.match(await fails("apply_patch", { patch }), /leads into \.git/);
    assert.match(await fails("edit", { path, old_text: "a", new_text: "b" }), /git's own data/);
    assert.match(await fails("write", { path, content: "b\n", overwrite: true }), /git's own data/);
  }
  assert.deepEqual(contents(root), before);
  for (const path of NEAR_GIT) await ok("edit", { path, old_text: "a", new_text: "b" });
});

test("a .git that is a link to a folder in the tree is still .git", unix, async (t) => {
  const { root, fails, file } = await toolsFor(t, { "data/config": "a\n" });
  fs.symlinkSync("data", join(root, ".git"));
  assert.match(await fails("edit", { path: ".git/config", old_text: "a", new_text: "b" }), /git's own data/);
  assert.equal(file("data/config"), "a\n");
});

for (const [what, saved, change] of [
  ["overwrites", true, (root, paths) => write(root, filled(paths, "b\n"))],
  ["creates", true, (root, paths) => paths.forEach((path) => fs.rmSync(join(root, path)))],
  ["removes", false, (root, paths) => write(root, filled(paths, "b\n"))],
]) {
  test(`a restore ${what} nothing at a spelling of .git, and says so`, unix, async (t) => {
    const paths = [...IN_GIT, ...NEAR_GIT];
    const { root, history, at } = historyFor(t, saved ? filled(paths, "a\n") : {});
    const read = (list) => list.map((path) => fs.existsSync(at(path)) && fs.readFileSync(at(path), "utf8"));
    const near = read(NEAR_GIT);
    const { id } = await history.save();
    change(root, paths);
    const changed = read(IN_GIT);
    const { leftOut } = await history.restore(id);
    assert.deepEqual(leftOut.toSorted(), IN_GIT.toSorted());
    assert.deepEqual([read(IN_GIT), read(NEAR_GIT)], [changed, near]);
  });
}

test("an undo names a spelling of .git as what it cannot take back", unix, async (t) => {
  const { ok, fails, file } = await toolsFor(t, { "git~1/config": "a\n", plain: "a\n" });
  await ok("bash", { command: "echo b | tee 'git~1/config' plain .git." });
  const refusal = await fails("undo", {});
  for (const name of ["git~1/config", ".git."]) assert.ok(refusal.includes(name), refusal);
  assert.equal(file("plain"), "b\n");
  await ok("undo", { force: true });
  assert.deepEqual(["plain", "git~1/config", ".git."].map(file), ["a\n", "b\n", "b\n"]);
});

test("a path may not leave the root on its way back in", async (t) => {
  const { root, history, at } = historyFor(t, { "sub/a": "a\n" });
  const { id } = await history.save();
  const update = (path) => applyPatch(patchOf(`*** Update File: ${path}\n-a\n+b`).patch, { cwd: root });
  await assert.rejects(update("../root/sub/a"), { code: "ERR_OUTSIDE_ROOT" });
  await update("sub/../sub/a");
  await assert.rejects(history.restore(id, { paths: ["../root/sub/a"] }), { code: "ERR_OUTSIDE_ROOT" });
  assert.equal(fs.readFileSync(at("sub/a"), "utf8"), "b\n");
  await history.restore(id, { paths: ["sub/../sub/a"] });
  assert.equal(fs.readFileSync(at("sub/a"), "utf8"), "a\n");
});

test("the tools follow `..` in a dangling link as the system does", unix, async (t) => {
  const { root, home, ok, fails, file } = await toolsFor(t, { "deep/er/": "" });
  write(home, { "folder/": "" });
  const links = { out: join(home, "folder"), leaves: "out/../new", in: "deep/er", stays: "in/../new" };
  for (const [name, target] of Object.entries(links)) fs.symlinkSync(target, join(root, name));
  assert.match(await fails("write", { path: "leaves", content: "a\n" }), /outside the allowed folders/);
  await ok("write", { path: "stays", content: "a\n" });
  assert.deepEqual(["stays", "deep/new", "new", "leaves"].map(file), ["a\n", "a\n", undefined, undefined]);
});

test("a link that leads nowhere is listed, and its refusal says where it ends", unix, async (t) => {
  const { root, ok, fails } = await toolsFor(t, { a: "a\n" });
  fs.symlinkSync("missing/../a", join(root, "link"));
  assert.match(await ok("glob", { pattern: "link" }), /^link/);
  assert.match(await fails("write", { path: "link", content: "b\n" }), /missing is no folder/);
  await createTools({ cwd: root, checkpoints: join(root, "link") }).close();
});

test("the tools refuse a store that a dangling link puts inside the working folder", unix, (t) => {
  const outer = tree(t, { "work/": "" });
  fs.symlinkSync("work/store", join(outer, "store"));
  const options = { cwd: join(outer, "work"), checkpoints: join(outer, "store") };
  assert.throws(() => createTools(options), { code: "ERR_INVALID_ARG_VALUE", message: /expected a folder outside/ });
});

test("an empty folder that becomes a store is made private, and one with other uses is not", unix, async (t) => {
  const { root, open } = historyFor(t, { a: "a\n" });
  for (const fill of [(store) => open({ store }).save(), (store) => warmFsScanCache(root, { store })]) {
    for (const [files, mode] of [
      [{}, 0o700],
      [{ other: "" }, 0o755],
    ]) {
      const store = tree(t, files);
      fs.chmodSync(store, 0o755);
      await fill(store);
      assert.equal(fs.statSync(store).mode & 0o777, mode);
    }
  }
});
