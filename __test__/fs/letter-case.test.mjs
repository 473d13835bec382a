// Names that differ only in letter case. Each test holds on any disk, and `exfat.test.mjs` runs them on one that ignores it.
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { applyPatch } from "agent-natives";
import { historyFor } from "../support/checkpoints.mjs";
import { contents } from "../support/files.mjs";
import { random, tree } from "../support/fixtures.mjs";
import { patchOf, toolsFor } from "../support/tools.mjs";

/** A disk without modes shows every file as a program. */
const textsIn = (root) => Object.entries(contents(root)).map(([path, text]) => `${path}: ${text.replace(/^\*/, "")}`);
const ignoresCase = (root) => fs.existsSync(join(root, fs.readdirSync(root)[0].toUpperCase()));
const apply = (cwd, body, options) => applyPatch(patchOf(body).patch, { cwd, ...options });

const GIT_ADD = "diff --git a/É.TS b/É.TS\nnew file mode 100644\n--- /dev/null\n+++ b/É.TS\n@@ -0,0 +1 @@\n+new\n";
const GIT_DELETE =
  "diff --git a/é.ts b/é.ts\ndeleted file mode 100644\n--- a/é.ts\n+++ /dev/null\n@@ -1 +0,0 @@\n-old\n";

for (const [kind, patch, text] of [
  ["a rename", "diff --git a/é.ts b/É.TS\nrename from é.ts\nrename to É.TS\n", "old\n"],
  ["a move with an edit", patchOf("*** Update File: é.ts\n*** Move to: É.TS\n-old\n+new").patch, "new\n"],
  ["Delete with Add", patchOf("*** Delete File: é.ts\n*** Add File: É.TS\n+new").patch, "new\n"],
  ["Delete with Add of the same text", patchOf("*** Delete File: é.ts\n*** Add File: ./É.TS\n+old").patch, "old\n"],
  ["git's order, in which the new name comes first", GIT_ADD + GIT_DELETE, "new\n"],
]) {
  test(`${kind} changes a name's letter case, and an undo changes it back`, async (t) => {
    const cwd = tree(t, { "é.ts": "old\n" });
    const { versions: expectVersions } = await applyPatch(patch, { cwd, dryRun: true });
    assert.deepEqual([textsIn(cwd), expectVersions["É.TS"]], [["é.ts: old\n"], "absent"]);
    const { versions } = await applyPatch(patch, { cwd, expectVersions });
    assert.deepEqual([textsIn(cwd), versions["é.ts"]], [[`É.TS: ${text}`], "absent"]);

    const { root, ok } = await toolsFor(t, { "é.ts": "old\n" });
    await ok("read", { path: "é.ts" });
    assert.match(await ok("apply_patch", { patch }), /\[step 1: added É\.TS; deleted é\.ts]$/);
    assert.deepEqual(textsIn(root), [`É.TS: ${text}`]);
    await ok("undo", {});
    assert.deepEqual(textsIn(root), ["é.ts: old\n"]);
    await ok("undo", { step: 2 });
    assert.deepEqual(textsIn(root), [`É.TS: ${text}`]);
  });
}

test("a patch that fails after such a rename leaves the old name", async (t) => {
  const cwd = tree(t, { a: "1\n", file: "2\n" });
  await assert.rejects(apply(cwd, "*** Update File: a\n*** Move to: A\n*** Add File: file/below\n+3"), {
    code: "ENOTDIR",
  });
  assert.deepEqual(textsIn(cwd), ["a: 1\n", "file: 2\n"]);
});

test("two spellings of one file in a patch lose nothing", async (t) => {
  const cwd = tree(t, { a: "1\n2\n" });
  const edits = apply(cwd, "*** Update File: a\n-1\n+one\n*** Update File: A\n-2\n+two");
  if (!ignoresCase(cwd)) return assert.rejects(edits, { code: "ENOENT" });
  await edits;
  for (const body of ["*** Add File: A\n+3", "*** Add File: b\n+3\n*** Add File: B\n+4"]) {
    await assert.rejects(apply(cwd, body), { code: "EEXIST" });
  }
  assert.deepEqual(textsIn(cwd), ["a: one\ntwo\n"]);
});

test("a tool that is given another letter case keeps the file's own, and is undone", async (t) => {
  const { root, ok, fails } = await toolsFor(t, { "src/File": "1\n" });
  const edit = { path: "SRC/fILE", old_text: "1", new_text: "2" };
  if (!ignoresCase(root)) return assert.match(await fails("edit", edit), /does not exist/);
  assert.match(await ok("edit", edit), /\[step 1: modified src\/File]$/);
  assert.deepEqual(textsIn(root), ["src/File: 2\n"]);
  await ok("undo", {});
  assert.deepEqual(textsIn(root), ["src/File: 1\n"]);
});

test("a folder's letter case changes, or the patch says how to do that", async (t) => {
  for (const body of [
    "*** Update File: src/a\n*** Move to: Src/a",
    "*** Delete File: src/a\n*** Add File: Src/a\n+1",
  ]) {
    const cwd = tree(t, { "src/a": "1\n" });
    const isRefused = ignoresCase(cwd);
    if (isRefused) await assert.rejects(apply(cwd, body), { code: "EEXIST", message: /letter case.*git mv/ });
    else await apply(cwd, body);
    assert.deepEqual(textsIn(cwd), [`${isRefused ? "src" : "Src"}/a: 1\n`]);
  }
});

test("a restore puts back the letter case of files and folders", async (t) => {
  const { root, history, at } = historyFor(t, { file: "1", "folder/inner": "2" });
  const { id } = await history.save();
  for (const name of ["file", "folder"]) {
    fs.renameSync(at(name), at("between"));
    fs.renameSync(at("between"), at(name.toUpperCase()));
  }
  const { undo, leftOut } = await history.restore(id);
  assert.deepEqual([textsIn(root), leftOut], [["file: 1", "folder/inner: 2"], []]);
  await history.restore(undo);
  assert.deepEqual(textsIn(root), ["FILE: 1", "FOLDER/inner: 2"]);
});

test("a random call on twins changes nothing or is undone whole, and loses no line", async (t) => {
  // exfat-fuse crashes when a file takes the place of a folder that the kernel knows by another spelling.
  const NAMES = ["a", "A", "b", "d/a", "d/A", "D/a", "D/b", ...(process.env.TEST_EXFAT ? [] : ["d", "D"])];
  const stateOf = (root) => [textsIn(root), Object.keys(contents(root, { folders: true }))];
  for (let seed = 0; seed < Number(process.env.TEST_SEEDS ?? 2); seed++) {
    const [{ pick, some, chance }, { root, call, ok }] = [random(seed), await toolsFor(t, { a: "a\n", "d/a": "d\n" })];
    for (let step = 0; step < 40; step++) {
      const part = (_, index) =>
        pick([
          `*** Add File: ${pick(NAMES)}\n+${step}.${index}`,
          `*** Update File: ${pick(NAMES)}\n*** Move to: ${pick(NAMES)}`,
          `*** Update File: ${pick(NAMES)}\n*** Move to: ${pick(NAMES)}`,
          `*** Delete File: ${pick(NAMES)}`,
        ]);
      const body = [0, ...some(2, () => 0)].map(part).join("\n");
      const [before, what] = [stateOf(root), `seed ${seed}, step ${step}:\n${textsIn(root).join("")}${body}`];
      for (const path of Object.keys(contents(root))) await ok("read", { path });
      const { isError } = await call("apply_patch", patchOf(body));
      const after = stateOf(root);
      if (isError) assert.deepEqual(after, before, what);
      const countOf = (verb) => body.split(`*** ${verb} File`).length - 1;
      if (!isError) assert.equal(after[0].length, before[0].length + countOf("Add") - countOf("Delete"), what);
      if (String(after) === String(before) || chance(0.5)) continue;
      const { content } = await call("undo", {});
      assert.deepEqual(stateOf(root), before, `${what}\n${content[0].text}`);
    }
  }
});
