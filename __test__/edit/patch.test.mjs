// diff and applyPatch, against each other and against git.
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { applyPatch, diff, readText, writeText } from "agent-natives";
import { contents, git, unixOnly } from "../support/files.mjs";
import { needsPrograms, random, tree, write } from "../support/fixtures.mjs";

const withGit = { ...unixOnly, ...needsPrograms("git") };
const NAMES = ["plain.c", "with space.txt", 'quo"te', "tab\there", "new\nline", "é/日本.md", "back\\slash", "a/b/c"];
const WORDS = [
  "",
  "}",
  "  x",
  "-- a/x",
  "++ b/x",
  "@@ -1 +1 @@",
  "\\ No newline",
  "é",
  "diff --git a b",
  "*** End Patch",
];

function randomTexts(seed) {
  const { below, chance, pick, some } = random(seed);
  const endings = pick([["\n"], ["\n"], ["\r\n"], ["\n", "\r\n"], ["\r"]]);
  const line = () => (chance(0.4) ? pick(WORDS) : `line ${below(40)}`) + pick(endings);
  const old = some(30, line);
  const changed = [...old];
  for (let count = 1 + below(4); count > 0; count--)
    changed.splice(below(changed.length + 1), below(4), ...some(3, line));
  const mark = chance(0.2) ? "\ufeff" : "";
  const finish = (lines) => (chance(0.05) ? "" : mark + lines.join("").slice(0, chance(0.3) ? -1 : undefined));
  return [finish(old), finish(changed)];
}

test("diff gives a patch and its hunks", async () => {
  assert.deepEqual(await diff("same", "same", { oldPath: "a", newPath: "b" }), {
    patch: "",
    hunks: [],
    added: 0,
    removed: 0,
  });
  const last = ["-e", "+e", "\\ No newline at end of file"];
  assert.deepEqual(await diff("a\nb\nc\nd\ne\n", "new\na\nb\nc\nd\ne", { context: 0, oldPath: "./src/x" }), {
    patch: `--- a/src/x\n+++ b/src/x\n@@ -0,0 +1 @@\n+new\n@@ -5 +6 @@\n${last.join("\n")}\n`,
    hunks: [
      { oldStart: 0, oldLines: 0, newStart: 1, newLines: 1, lines: ["+new"] },
      { oldStart: 5, oldLines: 1, newStart: 6, newLines: 1, lines: last },
    ],
    added: 2,
    removed: 1,
  });
  await assert.rejects(diff("a", 1), { code: "ERR_INVALID_ARG_TYPE" });
  await assert.rejects(diff("a", "b", { context: -1 }), { code: "ERR_INVALID_ARG_VALUE" });
  await assert.rejects(diff("\n".repeat(10_000_001), "b"), { code: "ERR_LIMIT" });
});

test("diff keeps a character whole wherever a long text is cut for copying", async () => {
  for (const start of ["", "a"]) {
    const line = start + "😀".repeat(2.5e6);
    const { hunks } = await diff(`${line}\n`, `${line}\nend\n`);
    assert.ok(hunks.length === 1 && hunks[0].lines.join("\n") === ` ${line}\n+end`);
  }
});

test("git and applyPatch take our patches", withGit, async (t) => {
  const [before, after, patches] = [{}, {}, []];
  for (let seed = 0; seed < 400; seed++) {
    const [old, changed] = randomTexts(seed);
    const oldPath = `${seed}/${NAMES[seed % NAMES.length]}`;
    const newPath = seed % 7 === 0 && old !== changed ? `${oldPath} moved` : oldPath;
    [before[oldPath], after[newPath]] = [old, changed];
    patches.push((await diff(old, changed, { oldPath, newPath, context: 1 + (seed % 4) })).patch);
  }
  after.created = "new\n";
  patches.push((await diff("", after.created, { oldPath: "/dev/null", newPath: "created" })).patch);
  const [theirs, ours, expected] = [tree(t, before), tree(t, before), contents(tree(t, after))];
  git(theirs, ["apply", "--whitespace=nowarn"], patches.join(""));
  assert.deepEqual(contents(theirs), expected);
  await applyPatch(patches.join(""), { cwd: ours });
  assert.deepEqual(contents(ours), expected);
});

test("long texts get a right and short diff", async () => {
  const { below } = random(1);
  for (const distinct of [2, 50, 5000, 1e9]) {
    const line = () => `${below(distinct)}`;
    const old = Array.from({ length: 30_000 }, line);
    const changed = [...old];
    for (let count = 0; count < 60; count++) changed.splice(below(changed.length), 2, line(), line(), line());
    const inserted = distinct > 50 ? 9000 : 200;
    changed.splice(12_000, 0, ...Array.from({ length: inserted }, (_, n) => `new ${n}`));
    for (const target of [changed, old.map(line)]) {
      const { hunks, added, removed } = await diff(old.join("\n") + "\n", target.join("\n") + "\n");
      let rebuilt = old;
      for (const { oldStart, oldLines, lines } of hunks.toReversed()) {
        const kept = lines.filter((line) => line[0] !== "-").map((line) => line.slice(1));
        rebuilt = [...rebuilt.slice(0, oldStart - 1), ...kept, ...rebuilt.slice(oldStart - 1 + oldLines)];
      }
      assert.ok(rebuilt.join() === target.join(), `${distinct} distinct lines`);
      if (target === changed) assert.ok(added + removed <= inserted + 330, `${added} + ${removed} for ${distinct}`);
    }
  }
});

test("applyPatch takes git's patches, and git takes the ones that it reports", withGit, async (t) => {
  const flavours = [[], ["--no-prefix", "-U1"], ["-U0"], ["-C", "--find-copies-harder"]];
  for (const [round, flags] of flavours.entries()) {
    const [before, after, programs] = [
      { swap: "file\n", "other/in": "folder\n" },
      { "swap/in": "a\n", other: "b\n" },
      [[], []],
    ];
    for (let seed = round * 150; seed < (round + 1) * 150; seed++) {
      const { below, chance } = random(seed + 7000);
      const [old, changed] = randomTexts(seed);
      const [path, fate] = [`${seed}/${NAMES[seed % NAMES.length]}`, below(10)];
      const newPath = fate === 0 ? `moved/${path}` : path;
      if (fate !== 1) before[path] = old;
      if (fate !== 2) after[newPath] = fate === 3 ? old : changed;
      if (fate === 4) after[`${path}.copy`] = old;
      if (fate !== 1 && chance(0.2)) programs[0].push(path);
      if (fate !== 2 && chance(0.2)) programs[1].push(newPath);
    }
    const build = (files, executable) => {
      const root = tree(t, files);
      for (const path of executable) fs.chmodSync(join(root, path), 0o755);
      return root;
    };
    const [ours, theirs, expected] = [
      build(before, programs[0]),
      build(before, programs[0]),
      build(after, programs[1]),
    ];
    const repository = tree(t);
    git(repository, ["init", "-q", "--bare"]);
    const [from, to] = [ours, expected].map((root) => {
      git(root, [`--git-dir=${repository}`, "--work-tree=.", "add", "-A"]);
      return git(repository, ["write-tree"]).trim();
    });
    const patch = git(repository, ["diff", "-M", ...flags, from, to]);
    const planned = await applyPatch(patch, { cwd: ours, dryRun: true });
    assert.deepEqual(contents(ours), contents(theirs));
    const applied = await applyPatch(patch, { cwd: ours, expectVersions: planned.versions });
    assert.deepEqual(applied.files, planned.files);
    assert.deepEqual(contents(ours), contents(expected), flags.join(" "));
    git(theirs, ["apply", "--whitespace=nowarn"], planned.files.map((file) => file.patch).join(""));
    assert.deepEqual(contents(theirs), contents(expected));
  }
});

const unified = (body) => `--- a/f\n+++ b/f\n${body}`;
const envelope = (body) => `*** Begin Patch\n${body}*** End Patch`;
const update = (body) => envelope(`*** Update File: f\n${body}`);
const TWICE = "def one():\n  x\n  y\n" + "\n".repeat(20) + "def two():\n  x\n  y\n";
const SECOND = TWICE.replace(/y\n$/, "z\n");

test("applyPatch reads patches as models and people write them", async (t) => {
  for (const [before, patch, after] of [
    ["a\nb\nc\n", unified("@@ -70,9 +70,1 @@\n a\n-b\n+B\n c\n\n"), "a\nB\nc\n"],
    ["a\nb\nc\n", unified("@@ -1 +1 @@\n-a\n+A\n b\n-c\n+C"), "A\nb\nC\n"],
    ["a\n\nb\n", "Here:\n```diff\n--- f\n+++ f\n@@ ... @@\n a\n\n-b\n+B\n```\n- Done\n", "a\n\nB\n"],
    ["a\n", "--- f.orig\t2020-01-01 10:00:00\n+++ f\t2020-01-02 10:00:00\n@@ -1 +1 @@\n-a\n+b\n", "b\n"],
    ["a\n", "diff -ru old/f new/f\n--- old/f\n+++ new/f\n@@ -1 +1 @@\n-a\n+b\n", "b\n"],
    [
      "a\n",
      `From 1\nSubject: x\n\n---\n f | 2\n\ndiff --git a/f b/f\n${unified("@@ -1 +1 @@\n-a\n+b\n-- \n2.47\n")}`,
      "b\n",
    ],
    ["a\nb\n", "\ufeff" + unified("@@ -1,2 +1,2 @@\n a\n-b\n+B\n").replaceAll("\n", "\r\n"), "a\nB\n"],
    ["\ufeffa\r\nb\r\n", unified("@@ -1,2 +1,2 @@\n-a\n+A\n b\n"), "\ufeffA\r\nb\r\n"],
    ["a\rb\r", unified("@@ -1,2 +1,2 @@\n-a\n+A\n b\n"), "A\rb\r"],
    ["a\nb\n", unified("@@ -1 +1 @@\n-a\n+A\n    "), "A\nb\n"],
    ["a\nb", unified("@@ -2 +2,2 @@\n b\n+c\n"), "a\nb\nc"],
    ["\t“a” \n\t\tb\n", unified('@@\n "a"\n-\tb\n+\tc\n'), "\t“a” \n\t\tc\n"],
    ["a\nb\nc\n", unified("@@ -3 +3 @@\n-c\n+C\n@@ -1 +1 @@\n-a\n+A\n"), "A\nb\nC\n"],
    ["a\n", unified("@@ -1,2 +1,2 @@\n-a\n+b\n") + unified("@@ -1 +1 @@\n-b\n+c\n"), "c\n"],
    [TWICE, unified("@@ -23,2 +23,2 @@\n   x\n-  y\n+  z\n"), SECOND],
    [TWICE, unified("@@ def two():\n   x\n-  y\n+  z\n"), SECOND],
    [TWICE, update("@@ def two\n   x\n-  y\n+  z\n"), SECOND],
    [TWICE, update("@@ def one():\n-  x\n+  w\n@@\n-  x\n+  v\n"), TWICE.replace("x", "w").replace("x", "v")],
    [TWICE, update("-  y\n+  z\n*** End of File\n"), SECOND],
    ["a\nb\n", update("@@ a\n+new\n@@\n+last\n"), "a\nnew\nb\nlast\n"],
    ["a\r\n", `apply_patch <<'EOF'\n${update("-a\n+b\n")}\nEOF`.replaceAll("\n", "\r\n"), "b\r\n"],
  ]) {
    const cwd = tree(t, { f: before });
    await applyPatch(patch, { cwd });
    assert.deepEqual(contents(cwd), { f: Buffer.from(after).toString("latin1") }, patch);
  }
});

test("applyPatch adds, moves and deletes", async (t) => {
  const cwd = tree(t, { old: "a\n", binary: "\0", legacy: Buffer.from("é\n", "latin1") });
  const body = `*** Add File: new/file\n+one\n+\n*** Update File: old\n*** Move to: in/moved\n@@\n-a\n+è\n*** Delete File: binary\n`;
  const { files } = await applyPatch(envelope(`${body}*** Update File: ${join(cwd, "legacy")}\n é\n+è\n`), {
    cwd,
    encoding: "latin1",
  });
  assert.deepEqual(
    files.map(({ type, from, path, added, removed }) => [type, from, path, added, removed].join()),
    ["added,,new/file,2,0", "renamed,old,in/moved,1,1", "deleted,,binary,0,0", "modified,,legacy,1,0"],
  );
  assert.deepEqual(contents(cwd), { "new/file": "one\n\n", "in/moved": "è\n", legacy: "é\nè\n" });
});

test("a patch that is doubtful anywhere changes nothing", async (t) => {
  const cwd = tree(t, { f: TWICE, good: "a\n", "folder/x": "" });
  const before = contents(cwd, { folders: true });
  const good = "--- a/good\n+++ b/good\n@@ -1 +1 @@\n-a\n+b\n--- /dev/null\n+++ b/made/new\n@@ -0,0 +1 @@\n+a\n";
  const invalid = (message) => ({ code: "ERR_INVALID_PATCH", message });
  for (const [patch, error] of [
    [good + unified("@@ -13 +13 @@\n-  x\n+z\n"), { code: "ERR_AMBIGUOUS", lines: [2, 25], path: "f", hunk: 0 }],
    [update("-  x\n+z\n"), { code: "ERR_AMBIGUOUS", lines: [2, 25] }],
    [update("@@ def\n-  x\n+z\n"), { code: "ERR_AMBIGUOUS" }],
    [update("@@ def three():\n-def one():\n"), { code: "ERR_NO_MATCH", message: /anchor/ }],
    [update("@@ def two():\n-def one():\n"), { code: "ERR_NO_MATCH", message: /must follow/ }],
    [
      good + unified("@@ -1 +1 @@\n-def twu():\n+z\n"),
      { code: "ERR_NO_MATCH", closest: { line: 24, text: "def two():" } },
    ],
    [good + "--- a/f\n+++ /dev/null\n@@ -1 +0,0 @@\n-def one():\n", { code: "ERR_NO_MATCH", message: /deletes/ }],
    [good + "--- /dev/null\n+++ b/f\n@@ -0,0 +1 @@\n+a\n", { code: "EEXIST" }],
    [good + "--- /dev/null\n+++ b/folder\n@@ -0,0 +1 @@\n+a\n", { code: "EISDIR" }],
    [good + "--- /dev/null\n+++ b/f/inner\n@@ -0,0 +1 @@\n+a\n", { code: "ENOTDIR" }],
    [good + "--- a/none\n+++ b/none\n@@ -1 +1 @@\n-a\n+b\n", { code: "ENOENT" }],
    [envelope("*** Update File: f\n*** Move to: good\n"), { code: "EEXIST" }],
    [unified("@@ -1 +1 @@\n-def one():\n+a\n@@ -1 +1 @@\n-def one():\n+b\n"), invalid(/same lines/)],
    [unified("@@ -1 +1 @@\n-def one():\n+a\nlost its space\n-  y\n"), { ...invalid(/must start/), line: 6 }],
    [good + "diff --git a/x b/x\nindex 1..2 100644\nBinary files a/x and b/x differ\n", invalid(/binary/)],
    [good + "diff --git a/x b/x\nnew file mode 120000\n", invalid(/links/)],
    ["*** Begin Patch\n*** Delete File: f\n", invalid(/End Patch/)],
    [unified(""), invalid(/hunk/)],
    [good.replaceAll("\n", "\r"), invalid(/must end in LF/)],
    ["just words", invalid(/names no file/)],
  ]) {
    await assert.rejects(applyPatch(patch, { cwd }), error, patch);
    assert.deepEqual(contents(cwd, { folders: true }), before);
  }
});

test("a patch stays inside cwd and out of .git", unixOnly, async (t) => {
  const root = tree(t, { "outside/f": "a\n", "in/.git/config": "a\n", "in/real": "a\n" });
  const cwd = join(root, "in");
  const links = { out: "../outside", file: "../outside/f", dangling: "../outside/new", hidden: ".git", near: "real" };
  for (const [name, target] of Object.entries(links)) fs.symlinkSync(target, join(cwd, name));
  const before = contents(root);
  const escapes = ["../outside/f", "x/../../outside/f", join(root, "outside/f"), "out/f", "file", "dangling"];
  for (const path of [...escapes, ".git/config", "sub/.GIT/x", ".git", "hidden/config"]) {
    for (const body of [
      `Add File: ${path}\n+b`,
      `Update File: ${path}\n-a\n+b`,
      `Delete File: ${path}`,
      `Update File: real\n*** Move to: ${path}`,
    ]) {
      await assert.rejects(applyPatch(envelope(`*** ${body}\n`), { cwd }), { code: "ERR_OUTSIDE_ROOT" }, body);
    }
  }
  assert.deepEqual(contents(root), before);

  await applyPatch(envelope("*** Update File: near\n-a\n+b\n"), { cwd });
  assert.equal(contents(cwd).near, "-> real");
  write(cwd, { ".gitignore": "" });
  await applyPatch(envelope("*** Delete File: near\n*** Delete File: .gitignore\n"), { cwd });
  assert.deepEqual([contents(cwd).near, contents(cwd).real], [undefined, "b\n"]);
});

test("a patch expects and gives the versions of readText and writeText", async (t) => {
  const cwd = tree(t, { a: "1\n", b: "1\n", other: "1\n" });
  const { version } = await readText(join(cwd, "a"));
  const patch =
    "*** Begin Patch\n*** Delete File: a\n*** Update File: b\n@@\n-1\n+2\n*** Add File: c\n+2\n*** End Patch";
  const before = contents(cwd);
  for (const [path, expected] of Object.entries({ a: "absent", b: "0", c: version, other: "0" }))
    await assert.rejects(applyPatch(patch, { cwd, expectVersions: { [path]: expected } }), { code: "ERR_STALE", path });
  await assert.rejects(applyPatch(patch, { cwd, expectVersions: new Map([["b", "0"]]) }), {
    code: "ERR_INVALID_ARG_TYPE",
  });
  assert.deepEqual(await writeText(join(cwd, "b"), "2\n", { dryRun: true }), { version, created: false });
  assert.deepEqual(await writeText(join(cwd, "c"), "2\n", { dryRun: true }), { version: "absent", created: true });
  const planned = await applyPatch(patch, { cwd, dryRun: true });
  assert.deepEqual(planned.versions, { a: version, b: version, c: "absent" });
  assert.deepEqual(contents(cwd), before);
  const { versions } = await applyPatch(patch, {
    cwd,
    expectVersions: { a: version, [join(cwd, "b")]: version, c: "absent" },
  });
  const written = await readText(join(cwd, "c"));
  assert.deepEqual(versions, { a: "absent", b: written.version, c: written.version });
});
