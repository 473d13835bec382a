// A pattern of code matches one form of a thing, so results say where its name stands in others.
import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { unixOnly } from "../support/files.mjs";
import { toolsFor } from "../support/tools.mjs";

const FILES = {
  "a.ts": 'function old(a) {}\nold("old");\nold<string>(1);\nold(2); old?.(6);\nconst all = { old };\n// old\n',
  "b.rb": "old(1)\nold 1, 2\n",
  "c.rs": 'fn main() {\n    println!("{}", old(1));\n}\n',
};
const rename = { pattern: "old($$$A)", replacement: "fresh($$$A)", structural: true };
const notesOf = (text) => text.match(/^\[(\w+ (is|would) |The definition).*/gm) ?? [];

test("replace says where the name is still used and defined, also in a dry run", async (t) => {
  const { ok } = await toolsFor(t, {
    "a.ts": FILES["a.ts"].replace("old<string>(1)", "use(old)"),
    "b.rb": FILES["b.rb"],
  });
  const input = { ...rename, pattern: "old($A)", replacement: "fresh($A)", glob: "*.ts" };
  const notes = (still, changed) => [
    `[old ${still} used on 3 lines: a.ts:3, a.ts:4, a.ts:5]`,
    `[The definition of old ${changed} changed: a.ts:1]`,
  ];
  assert.deepEqual(notesOf(await ok("replace", { ...input, dry_run: true })), notes("would still be", "would not be"));
  assert.deepEqual(notesOf(await ok("replace", input)), notes("is still", "was not"));
});

test("each place in another language or a macro is named once", async (t) => {
  const { ok } = await toolsFor(t, { ...FILES, "d.c": "#define TWICE old(2)\n" });
  const text = await ok("replace", { ...rename, glob: "!a.ts" });
  for (const place of ["b.rb:2", "c.rs:2"]) assert.equal(text.split(place).length, 2, text);
});

test("nothing is said of a name that stays in the replacement, or is gone from the files", async (t) => {
  const { ok } = await toolsFor(t, {
    "a.js": "function old() {}\nconsole.log(\n  1,\n);\nconsole.error(2);\nkeep(1);\nkeep(1, 2);",
    "b.py": "use(log)\n",
  });
  for (const [pattern, replacement] of [
    ["console.log($$$A)", "say($$$A)"],
    ["console.log($$$A)", "say()"],
    ["keep($A)", "keep($A, 0)"],
    ["function old() {}", "function fresh() {}"],
  ])
    assert.deepEqual(notesOf(await ok("replace", { ...rename, pattern, replacement, type: "js", dry_run: true })), []);
});

test("lines are those of the new text", async (t) => {
  const { ok } = await toolsFor(t, { "a.js": "old(1);\nuse(old);\n" });
  const text = await ok("replace", { ...rename, replacement: "fresh(\n  $$$A\n)" });
  assert.deepEqual(notesOf(text), ["[old is still used on 1 line: a.js:4]"]);
});

test("a pattern with no match says where its most specific name is used", async (t) => {
  const { ok, fails } = await toolsFor(t, { "a.js": `api.send(1);\n${"send();\n".repeat(6)}api.other();\n` });
  const input = { pattern: "api.send($A, $$$REST)", structural: true };
  const note =
    "[send is used in another form than the pattern's, on 7 lines: a.js:1, a.js:2, a.js:3, a.js:4, a.js:5 and 2 more]";
  assert.deepEqual(notesOf(await ok("grep", input)), [note]);
  assert.deepEqual(notesOf(await fails("replace", { ...input, replacement: "x" })), [note]);
  for (const more of [{ pattern: "unknown($A)" }, { pattern: "$A + $B" }, { type: "py" }])
    assert.deepEqual(notesOf(await ok("grep", { ...input, ...more })), []);
});

test("no place outside the call's path is named", unixOnly, async (t) => {
  const { call, root } = await toolsFor(
    t,
    { "one/a.js": "old(1);\n", "two/secret.js": "use(old);\n" },
    { approve: () => true },
  );
  symlinkSync("../two", join(root, "one/link"));
  for (const glob of [undefined, "*/*.js,*.js", "link/*,*.js"]) {
    const { content } = await call("replace", { ...rename, path: "one", glob, dry_run: true });
    assert.doesNotMatch(content[0].text, /secret/);
  }
});

test("symbols shows the first use of a name without a definition", async (t) => {
  const { ok } = await toolsFor(t, { "a.h": "int parse(int);\n" });
  assert.match(
    await ok("symbols", { name: "parse" }),
    /No definition.*\n\[parse is first used at a\.h:1: int parse\(int\);?]/,
  );
});
