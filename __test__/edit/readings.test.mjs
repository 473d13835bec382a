// Edits and patches with a slip: each gives what was meant, or a refusal that says what to correct.
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { applyPatch, editFile, readText, writeText } from "agent-natives";
import { contents, git } from "../support/files.mjs";
import { needsLinux, needsPrograms, tree } from "../support/fixtures.mjs";
import { eventually } from "../support/processes.mjs";
import { patchOf, toolsFor } from "../support/tools.mjs";

const unified = (body) => `--- a/f\n+++ b/f\n${body}`;
const update = (body) => `*** Begin Patch\n*** Update File: f\n${body}*** End Patch\n`;
const numbered = (count) => Array.from({ length: count }, (_, index) => `line ${index + 1}\n`).join("");

/** Each case has a file, a patch or the two texts of an edit, and the new file or a pattern for the refusal. */
async function check(t, cases) {
  for (const [before, input, expected] of cases) {
    const cwd = tree(t, { f: before });
    const call = Array.isArray(input)
      ? editFile(join(cwd, "f"), { oldText: input[0], newText: input[1] })
      : applyPatch(input, { cwd });
    const message = await call.then(
      () => "",
      (error) => `${error.code}: ${error.message}`,
    );
    if (expected instanceof RegExp) assert.match(message, expected, `${input}\ngave: ${message}`);
    else assert.equal(message, "", input);
    assert.deepEqual(contents(cwd), { f: expected instanceof RegExp ? before : expected }, input);
  }
}

const YAML = "a:\n  x: 1\n  debug: true\nb:\n  y: 2\n";
const PYTHON = "def f(a):\n    if a:\n        one()\n    two()\n\nthree()\n";
const IN_DOUBT = /ERR_NO_MATCH.*indentation of the new text is in doubt/;

test("old text that lacks its indentation never moves a line out of its block", (t) =>
  check(t, [
    [YAML, ["debug: true\n", ""], "a:\n  x: 1\nb:\n  y: 2\n"],
    [YAML, ["x: 1\n  debug: true\n", ""], "a:\nb:\n  y: 2\n"],
    [YAML, ["debug: true\n", "\n"], "a:\n  x: 1\n\nb:\n  y: 2\n"],
    [YAML, ["x: 1", "x: 1\nz: 3"], /in doubt.*Line 2 is " {2}x: 1", not "x: 1"[^]*line 2:\n {2}x: 1$/],
    [YAML, ["x: 1", "x:\n  z: 3"], IN_DOUBT],
    [YAML, ["x: 1", "  x: 2"], IN_DOUBT],
    [YAML, ["x: 1", "x: 1\n  z: 3"], "a:\n  x: 1\n  z: 3\n  debug: true\nb:\n  y: 2\n"],
    [YAML, ["x: 1", "x:\n    z: 3"], "a:\n  x:\n    z: 3\n  debug: true\nb:\n  y: 2\n"],
    [PYTHON, ["two()", "if a:\n    two()"], IN_DOUBT],
    [PYTHON, ["if a:", "if a:\n    zero()"], IN_DOUBT],
    [PYTHON, ["if a:\n        one()", "    if b:\n        one()"], IN_DOUBT],
    [PYTHON, ["two()", "if a:\n        two()"], PYTHON.replace("two()", "if a:\n        two()")],
    [YAML, ["debug: true\nb:", "b:"], IN_DOUBT],
    [YAML, ["x: 1\n  debug: true", "x: 1\nz: 3\ndebug: true"], IN_DOUBT],
    [YAML, ["debug:", "z: 3\ndebug:"], IN_DOUBT],
    ...["|-", "&name", "# comment"].map((end) => [YAML, ["x: 1", `x: ${end}\n  z`], IN_DOUBT]),
    [YAML, ["x: 1", "when: 1\n  z: 3"], "a:\n  when: 1\n  z: 3\n  debug: true\nb:\n  y: 2\n"],
    [YAML, ["  x: 1\n", "  x: 2"], /line 3 would join it/],
    [PYTHON, ["if a:\n        one()", "one()"], PYTHON.replace("if a:\n        ", "")],
    [PYTHON, ["two()", "two()\n\ndef g():\n    pass"], PYTHON.replace("two()", "two()\n\ndef g():\n    pass")],
    ["class A:\n    x = 1\n", ["x = 1", "x = 1\n\ndef g(self):\n    pass"], IN_DOUBT],
    ["f() {\n  a;\n}\n", ["a;", "a;\n#ifdef B\n  b;\n#endif"], "f() {\n  a;\n#ifdef B\n  b;\n#endif\n}\n"],
    ["f() {\n  a;\n}\n", ["a;", "a;\n}\ng() {\n  b;"], "f() {\n  a;\n}\ng() {\n  b;\n}\n"],
    ["  f(a, b)\n", ["a, b", "\n    a,\n  "], "  f(\n    a,\n  )\n"],
  ]));

test("new text is shifted only if it has the old text's margin and levels", (t) =>
  check(t, [
    [
      PYTHON,
      ["if a:\n    one()", "if b:\n    one()\n    more()"],
      PYTHON.replace("a:\n        one()", "b:\n        one()\n        more()"),
    ],
    [PYTHON, ["if a:\n    one()", "    if b:\n        one()"], IN_DOUBT],
    [PYTHON, ["if a:\n    one()", "if a:\n    one()\n        more()"], IN_DOUBT],
    [PYTHON, ["two() ", "two()\n    more()"], IN_DOUBT],
    [PYTHON, unified("@@\n if a:\n-    one()\n+        more()\n two()\n"), IN_DOUBT],
    ["f {\n\tg {\n\t\tx\n\t}\n}\n", ["    x", "    if a {\n        x\n    }"], IN_DOUBT],
    [
      "f {\n\tg {\n\t\tx\n\t}\n}\n",
      ["        x", "        if a {\n            x\n        }"],
      "f {\n\tg {\n\t\tif a {\n\t\t\tx\n\t\t}\n\t}\n}\n",
    ],
    ["f {\n\tx\n\ty\n}\n", ["x\ny", "x\nif a {\n    y\n}"], IN_DOUBT],
    [PYTHON, ["\tone()", "\tif b:\n\t\tone()"], IN_DOUBT],
    [PYTHON, ["  two() ", "  if b:\n    two()"], IN_DOUBT],
  ]));

const MARKDOWN = "Intro\n```\ncode\n```\nFrom here\nold\nend\n";

test("a line that has lost its sign is applied or refused, never dropped", (t) =>
  check(t, [
    [
      PYTHON,
      unified("@@ -3,2 +3,3 @@\n        one()\n+        more()\n    two()\n"),
      PYTHON.replace("one()", "one()\n        more()"),
    ],
    [
      PYTHON,
      update("@@\n        one()\n+        more()\n    two()\n"),
      PYTHON.replace("one()", "one()\n        more()"),
    ],
    [PYTHON, update("@@\n        one()\n+       more()\n    two()\n"), IN_DOUBT],
    [
      PYTHON,
      update("@@\n    if a:\n-        one()\n+        more()\n"),
      /Line 2 is " {4}if a:", not " {3}if a:".*a space for context/,
    ],
    [PYTHON, update("@@ def f(a):\n+    zero()\n    two()\n"), IN_DOUBT],
    [
      MARKDOWN,
      unified("@@ -3,4 +3,4 @@\n-code\n+new\n```\nFrom here\n-old\n+new\n"),
      MARKDOWN.replace(/code|old/g, "new"),
    ],
    [MARKDOWN, unified("@@\n-code\n+new\n```\n From here\n-old\n+new\n"), /line 6 .*Write " ```" to keep/],
    [
      MARKDOWN,
      "```diff\n" + unified("@@ -3,4 +3,4 @@\n-code\n+new\n```\n From here\n-old\n+new\n```\n"),
      /line 7 .*must start with/,
    ],
    [MARKDOWN, unified("@@\n-code\n+new\n ```\nFrom here\n-old\n+new\n"), /line 7 .*must start with/],
    [MARKDOWN, unified("@@ -7 +7,3 @@\n end\n+one\ntwo\n"), /line 6 .*"\+two" to add it/],
    [MARKDOWN, unified("@@\n end\n+one\n\ntwo\n"), /line 7 .*"\+two" to add it/],
    [
      MARKDOWN,
      unified("@@ -1 +1,3 @@\n Intro\n+one\n\n@@ -7 +9 @@\n-end\n+stop\n"),
      /empty line that is added must be `\+`/,
    ],
    [MARKDOWN, unified("@@ -5,3 +5,2 @@\n From here\n old\n end\n"), /may have lost that sign/],
    [MARKDOWN, update("@@\n old\n end\n"), /change nothing/],
    [MARKDOWN, "--- /dev/null\n+++ b/new\nfirst\nsecond\n", /line 3 .*"\+first" to add it/],
    [MARKDOWN, unified("@@ -6 +6 @@\n-old\n+new\n\nThat was:\n- one change\n"), MARKDOWN.replace("old", "new")],
    [MARKDOWN, `git apply <<'EOF'\n${unified("@@\n-old\n+new\n")}EOF\n`, MARKDOWN.replace("old", "new")],
  ]));

test("a patch that may have been cut off is refused", (t) => {
  const [file, head] = [numbered(20), " line 2\n line 3\n line 4\n-line 5\n"];
  const changed = file.replace("line 5", "five");
  return check(t, [
    [file, unified(`@@ -2,9 +2,9 @@\n${head}-line 6\n-line 7\n+fi`), /cut off.*start it with `@@ -2,6 \+2,4 @@`/],
    [file, unified(`@@ -2,7 +2,7 @@\n${head}+fi`), /cut off/],
    [file, unified(`@@ -2,7 +2,7 @@\n${head}`), /cut off/],
    [file, unified(`@@ -2,7 +2,7 @@\n${head}+five\n line`), /cut off/],
    [file, unified(`@@ -2,11 +2,11 @@\n${head}+five\n line 6\n line 7\n line 8\n`), /cut off/],
    [file, "--- /dev/null\n+++ b/new\n@@ -0,0 +1,3 @@\n+one\n+two\n", /cut off/],
    [file, "```diff\n" + unified(`@@\n${head}+fi`), /cut off/],
    [file, unified("@@ -5 +5 @@\n-line 5\n+five\ndiff --g"), /cut off/],
    [file, "diff --git a/new b/new\nnew file mode 100644\nindex 0000000..1234567\n", /followed by a hunk/],
    [file, update(`@@\n${head}+five\n@@ line 10\n`), /line 9 .*has no lines/],
    // No change can hide in what these counts have too many.
    [file, unified(`@@ -2,8 +2,9 @@\n${head}+five\n line 6\n line 7\n line 8\n`), changed],
    [file, unified(`@@ -2,70 +2,70 @@\n${head}+five\n line 6\n`), changed],
    [file, "```diff\n" + unified(`@@ -2,11 +2,11 @@\n${head}+five\n` + "```"), changed],
  ]);
});

test("a mark in the wrong place loses no part of a patch", async (t) => {
  const [change, file] = ["@@\n-line 1\n+one\n", numbered(3)];
  await check(t, [
    [file, `${update(change)}@@\n-line 3\n+three\n`, /line 6 .*line 7 is part of the patch/],
    [file, `${update("@@\n-line 1\n")}+one\n`, /line 6 is part of the patch/],
    [file, `*** Update File: f\n${change}${update("@@\n-line 3\n+three\n")}`, /line 1 .*must come before/],
    [file, `${change}${unified("@@\n-line 3\n+three\n")}`, /line 1 .*header must come before/],
    [file, unified(change) + update("@@\n-line 3\n+three\n"), /cannot be both/],
    [file, update(change) + unified("@@\n-line 3\n+three\n"), /cannot be both/],
    [file, update(`@@\n+new\n${change}`), /Hunk 1 .*Give it lines of context/],
    [file, update(`--- a/f\n+++ b/f\n${change}`), /leave them out/],
    [file, patchOf("*** Add File: a\n+a\n+*** Add File: b\n+b").patch, /line 4 .*must not start with/],
    [file, update(`*** Move to:\n${change}`), /new path/],
    [file, update(`*** Move to: .\n${change}`), /folder/],
    [file, update(`*** Move to: sub/\n${change}`), /EISDIR/],
    [file, update(change).replace(": f", ": `f`"), file.replace("line 1", "one")],
    [file, `commit ${"a".repeat(40)}\n\n    *** Begin Patch\n\n${unified(change)}`, file.replace("line 1", "one")],
    [file, update("@@\n line 1\n@@\n+new\n"), /ERR_AMBIGUOUS.*lines 2, 4/],
    [file, unified(`${change}+++ b/g\n@@\n-line 3\n`), /line with `---`/],
  ]);
  const cwd = tree(t, { a: "1\n", b: "1\n" });
  const part = (name) => `*** Update File: ${name}\n-1\n+2\n*** End Patch\n`;
  await applyPatch(`*** Begin Patch\n${part("a")}${part("b")}\nDone:\n- both\n`, { cwd });
  assert.deepEqual(contents(cwd), { a: "2\n", b: "2\n" });
});

const BODY = "    x = 1\n    return x\n";
const twins = (first = BODY, second = BODY) =>
  `def first():\n${first}\ndef second():\n${second}\ndef last():\n    pass\n`;
const [HUNK, CHANGED] = ["     x = 1\n-    return x\n+    return 2\n", "    x = 1\n    return 2\n"];
const LAST = "@@ def last():\n-    pass\n+    pass\n";
const DISAGREE = /ERR_AMBIGUOUS.*lines 2, 6.*do not agree[^]*Up to line 6:\ndef second\(\):\n {4}x = 1/;

test("a heading, a line number and the order must agree on one of two equal places", (t) =>
  check(t, [
    [twins(), update(`${LAST}@@ def first():\n${HUNK}`), twins(CHANGED)],
    [twins(), update(`@@\n def second():\n@@ def first():\n${HUNK}`), twins(CHANGED)],
    [twins(), unified(`@@ -2,2 +2,2 @@ def second():\n${HUNK}`), DISAGREE],
    [twins(), unified(`@@ -6,2 +6,2 @@ def first():\n${HUNK}`), DISAGREE],
    [twins(), unified(`@@ -4,2 +4,2 @@ def second():\n${HUNK}`), twins(BODY, CHANGED)],
    [twins(), unified(`@@ def third():\n${HUNK}`), /ERR_AMBIGUOUS/],
    [`top\n${twins()}`, unified(`@@ -5 +5 @@\n-top\n+TOP\n@@ -7,2 +7,2 @@\n${HUNK}`), /ERR_AMBIGUOUS.*lines 3, 7/],
    [twins(), unified(`@@ -2,2 +2,2 @@\n${HUNK}@@ -6 +6 @@\n-    pass\n+    stop\n`), DISAGREE],
    [twins("    x = 11\n    return x\n"), update(`@@ def first():\n${HUNK}`), /Line 2 is " {4}x = 11"/],
    [twins("    x = 11\n    return x\n"), unified(`@@ -6,2 +6,2 @@ def first():\n${HUNK}`), /match at line 6 is meant/],
    [twins("    x = 1 \n    return x\n"), update(`@@ def first():\n${HUNK}`), twins("    x = 1 \n    return 2\n")],
    [twins("    x = 1 \n    return x\n"), unified(`@@ -2,2 +2,2 @@\n${HUNK}`), DISAGREE],
    ["test:\n  k: 2\n.base:\n  k: 1\n", update("@@ test:\n-  k: 1\n+  k: 3\n"), /must follow/],
    ["int a()\n{\n#if X\n  b;\n}\n__init int c()\n{\n  d;\n}\n", update("@@ int a()\n-  d;\n+  e;\n"), /must follow/],
    ["def f\n  a\nrescue E => e\n  b\nend\n", update("@@ def f\n-  b\n"), "def f\n  a\nrescue E => e\nend\n"],
    // As git heads a hunk with `diff=python`.
    ["\ndef f():\n  a\nif b:\n  c\n", unified("@@ -4 +3,0 @@ def f():\n-  c\n"), "\ndef f():\n  a\nif b:\n"],
    ["def f\n  a\nend\nit do\n  a\nend\n", unified("@@ -5 +4,0 @@ def f\n-  a\n"), "def f\n  a\nend\nit do\nend\n"],
    ["[a]\nk = 2\n[b]\nk = 1\n", update("@@ [a]\n-k = 1\n+k = 3\n"), /must follow "\[a]"/],
    [
      "class A:\n  a = 1\nclass B:\n  def run():\n    x\n",
      update("@@ class A:\n@@ def run():\n-    x\n+    y\n"),
      /must be under "class A:"/,
    ],
    [
      twins(),
      update(`@@\n-    pass\n+    stop\n@@\n-def first():\n+def one():\n`),
      /only at line 1, above the hunk before it/,
    ],
    [twins(), update(`@@\n${HUNK}@@\n${HUNK}`), twins(CHANGED, CHANGED)],
    [twins(), unified(`@@\n${HUNK}@@\n${HUNK}`), twins(CHANGED, CHANGED)],
    [twins(), unified(`@@ -1,2 +1,2 @@\n${HUNK}@@ -1,2 +1,2 @@\n${HUNK}`), twins(CHANGED, CHANGED)],
    [twins().repeat(2), update(`@@\n${HUNK}@@\n${HUNK}`), /ERR_AMBIGUOUS/],
  ]));

test("lines without context go only where every number is right", (t) => {
  const [file, moved] = [numbered(12), "@@ -2 +2 @@\n-line 5\n+five\n"];
  return check(t, [
    [file, unified(`${moved}@@ -7,0 +8 @@\n+new\n`), /lines 8, 11.*Give it lines of context/],
    [file, unified(`@@ -1,0 +2 @@\n+new\n${moved}`), /lines 2, 5/],
    [file, unified("@@ -7,0 +7 @@\n+new\n"), /lines 7, 8/],
    [
      file,
      unified("@@ -5 +5,2 @@\n-line 5\n+5\n+5\n@@ -7,0 +9 @@\n+new\n"),
      file.replace("line 5", "5\n5").replace("7", "7\nnew"),
    ],
    [file, unified("@@ -1 +1,2 @@\n line 1\n+a\n") + unified("@@ -3,0 +4 @@\n+b\n"), /names f twice/],
    [file, unified("@@ -0,0 +1,2 @@\n+a\n+b\n"), /EEXIST.*has content/],
    ["", unified("@@ -0,0 +1,2 @@\n+a\n+b\n"), "a\nb\n"],
  ]);
});

test("a blank line of context may stand for the end of the file", (t) =>
  check(t, [
    ["a\nb\n", unified("@@ -1,3 +1,3 @@\n a\n-b\n+B\n \n"), "a\nB\n"],
    ["a\nb\n", update("@@\n a\n-b\n+B\n \n"), "a\nB\n"],
    ["a\nb", update("@@\n a\n-b\n+B\n \n*** End of File\n"), "a\nB"],
    ["a\nb\n\n", unified("@@ -1,3 +1,3 @@\n a\n-b\n+B\n"), "a\nB\n\n"],
    ["a\nb\nc\n", update("@@\n a\n-b\n+B\n \n"), /ERR_NO_MATCH/],
  ]));

test("a patch with two names changes the file that git changes", needsPrograms("git"), async (t) => {
  const hunk = "@@ -1,2 +1,2 @@\n a\n-b\n+B\n";
  const rename = (from, to) =>
    `diff --git a/${from} b/${to}\nsimilarity index 100%\nrename from ${from}\nrename to ${to}\n`;
  const [same, three] = ["a\nb\n", { f: "1\n", g: "2\n", h: "3\n" }];
  for (const [files, patch] of [
    [{ f: same, "f.new": same }, `--- a/f\n+++ b/f.new\n${hunk}`],
    [{ f: same, "f.orig": same }, `--- a/f.orig\n+++ b/f\n${hunk}`],
    [{ f: same, g: same }, `--- a/f\n+++ b/g\n${hunk}`],
    [{ f: same }, `diff --git a/f b/g\n--- a/f\n+++ b/g\n${hunk}`],
    [three, rename("f", "g") + rename("g", "f")],
    [three, rename("f", "g") + rename("g", "h") + rename("h", "f")],
    [three, rename("f", "g") + rename("g", "h") + rename("h", "i")],
    [three, rename("h", "i") + rename("g", "h")],
  ]) {
    const [ours, theirs] = [tree(t, files), tree(t, files)];
    git(theirs, ["apply"], patch);
    await applyPatch(patch, { cwd: ours });
    assert.deepEqual(contents(ours), contents(theirs), patch);
  }
  await check(t, [
    [same, `--- a/f\n+++ b/g\n${hunk}`, /ENOENT/],
    [same, `diff --git a/f b/f\n--- a/g\n+++ b/g\n${hunk}`, /names both f and a\/g/],
  ]);
});

test("a renamed file has its new name before it loses the old one", needsLinux("events come in order"), async (t) => {
  const cwd = tree(t, { a: "1\n", b: "2\n", c: "3\n" });
  const touched = new Set();
  const watcher = fs.watch(cwd, (_, name) => name.length === 1 && touched.add(name));
  t.after(() => watcher.close());
  const moves = ["c d", "b c", "a b"].map((move) => `*** Update File: ${move.replace(" ", "\n*** Move to: ")}`);
  await applyPatch(patchOf(moves.join("\n")).patch, { cwd });
  await eventually(() => touched.size === 4);
  assert.deepEqual([[...touched].join(""), contents(cwd)], ["dcba", { b: "1\n", c: "2\n", d: "3\n" }]);
});

test("a patch that changes one file under two names loses neither change", async (t) => {
  const cwd = tree(t, { a: "1\n2\n" });
  fs.linkSync(join(cwd, "a"), join(cwd, "b"));
  const { patch } = patchOf("*** Update File: a\n-1\n+one\n*** Update File: b\n-2\n+two");
  await assert.rejects(applyPatch(patch, { cwd }), { code: "ERR_INVALID_PATCH", message: /hard links/ });
  assert.deepEqual(contents(cwd), { a: "1\n2\n", b: "1\n2\n" });
});

test("a move to its own name does not free a file's name for another", async (t) => {
  const cwd = tree(t, { a: "1\n", b: "2\n" });
  const { patch } = patchOf("*** Update File: a\n*** Move to: b\n*** Update File: b\n*** Move to: b");
  await assert.rejects(applyPatch(patch, { cwd }), { code: "EEXIST" });
  assert.deepEqual(contents(cwd), { a: "1\n", b: "2\n" });
});

test("a NUL in a string does not make a file binary", async (t) => {
  const source = 'const separator = "\0";\nuse(separator);\n';
  const wide = Buffer.from("plain words in UTF-16\n", "utf16le").swap16();
  const { ok, fails, file } = await toolsFor(t, { wide, invalid: Buffer.from(`${source}\xff\n`, "latin1") });
  await ok("write", { path: "a.js", content: source });
  assert.equal(await ok("read", { path: "a.js" }), '1\tconst separator = "\0";\n2\tuse(separator);');
  await ok("edit", { path: "a.js", old_text: '"\0"', new_text: '"\0\0"' });
  assert.match(await ok("apply_patch", patchOf("*** Update File: a.js\n-use(separator);\n+use();")), /^\+use\(\);$/m);
  await ok("write", { path: "a.js", content: file("a.js").trimEnd() });
  assert.equal(file("a.js"), 'const separator = "\0\0";\nuse();');
  for (const path of ["wide", "invalid"]) {
    assert.match(await fails("read", { path }), /not text/);
    assert.match(await fails("edit", { path, old_text: "r", new_text: "" }), /not text/);
  }
});

test("line endings are named, and can be changed", async (t) => {
  const { ok, fails, file, root } = await toolsFor(t, { "run.sh": "a\r\nb\r\n" });
  const [path, content] = ["run.sh", "a\nb\n"];
  assert.equal(await ok("read", { path }), "1\ta\n2\tb\n[Line endings: CRLF]");
  assert.match(
    await ok("write", { path, content }),
    /keeps its CRLF line endings. To change them, pass line_ending=lf/,
  );
  assert.match(await fails("edit", { path, old_text: "a\r\n", new_text: "a\n" }), /use write with line_ending/);
  assert.match(await ok("write", { path, content, line_ending: "LF" }), /CRLF before, LF now]\n\[step 1/);
  assert.deepEqual([file(path), await ok("read", { path })], [content, "1\ta\n2\tb"]);

  const other = join(root, "other");
  for (const [text, lineEnding, after] of [
    ["a\nb\r\n", "crlf", "a\r\nb\r\n"],
    ["a\r\nb", "cr", "a\rb"],
    ["a\rb\r", "lf", "a\nb\n"],
  ]) {
    await writeText(other, text, { lineEnding });
    assert.deepEqual([file("other"), (await readText(other)).lineEnding], [after, lineEnding]);
  }
  await assert.rejects(writeText(other, "", { lineEnding: "mixed" }), { code: "ERR_INVALID_ARG_VALUE" });
});

test("a result shows the part that changed", async (t) => {
  const minified = `${"a();".repeat(20_000)}😀limit=1;${"b();".repeat(20_000)}\n`;
  const { ok } = await toolsFor(t, { long: numbered(1500), other: numbered(1500), "min.js": `${minified}short\n` });
  for (const path of ["long", "other"]) await ok("read", { path });
  assert.equal(
    await ok("apply_patch", patchOf("*** Delete File: long")),
    "Deleted long (+0 -1500)\n[step 1: deleted long]",
  );
  assert.match(
    await ok("write", { path: "other", content: "new\n" }),
    /^-line 40\n\[1460 more removed lines]\n\+new$/m,
  );
  const edited = await ok("edit", { path: "min.js", old_text: "limit=1", new_text: "limit=2" });
  assert.match(edited, /^-….{50,60}limit=1;.{50,60}…\n\+….{50,60}limit=2;.{50,60}…\n short$/m);
  assert.ok((await ok("edit", { path: "min.js", old_text: "short", new_text: "brief" })).length < 500);
});
