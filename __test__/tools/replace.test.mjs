import assert from "node:assert/strict";
import { appendFileSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { contents, unixOnly } from "../support/files.mjs";
import { tree } from "../support/fixtures.mjs";
import { toolsFor } from "../support/tools.mjs";

const FILES = { "a.js": "log(1);\nlog(2, 3);\n", "src/b.py": "log(4)\r\n", "c.txt": "nothing\n" };
const rename = { pattern: "log", replacement: "say" };

test("it changes every file in one step, which undo takes back", async (t) => {
  const { call, ok, root, file } = await toolsFor(t, FILES);
  const [before, input] = [contents(root), { pattern: "log\\((\\d)", replacement: "say(-$1" }];
  const diffs =
    "a.js (+2 -2)\n@@ -1,2 +1,2 @@\n-log(1);\n-log(2, 3);\n+say(-1);\n+say(-2, 3);\nsrc/b.py (+1 -1)\n@@ -1 +1 @@\n-log(4)\r\n+say(-4)\r";
  assert.equal(
    await ok("replace", { ...input, dry_run: true }),
    `Would make 3 replacements in 2 files\n${diffs}\n[A dry run: nothing was written]`,
  );
  assert.deepEqual(contents(root), before);
  const { content, details } = await call("replace", input);
  assert.equal(content[0].text, `Made 3 replacements in 2 files\n${diffs}\n[step 1: modified a.js, src/b.py]`);
  assert.deepEqual([details.replacements, details.changeCount, file("src/b.py")], [3, 2, "say(-4)\r\n"]);
  await ok("undo");
  assert.deepEqual(contents(root), before);
});

test("path, glob and type choose the files", async (t) => {
  const { tool, fails } = await toolsFor(t, FILES);
  for (const scope of [
    { path: "src" },
    { path: "src/b.py" },
    { glob: "!*.js" },
    { path: "src", glob: "src/*" },
    { type: "py" },
  ]) {
    for (const rule of [rename, { pattern: "log($A)", replacement: "say($A)", structural: true }])
      assert.deepEqual((await tool("replace").plan({ ...rule, ...scope })).writes, ["src/b.py"]);
  }
  assert.match(await fails("replace", { ...rename, glob: "*.rs" }), /The glob \*\.rs selects no file/);
});

test("each kind of pattern writes exactly what was meant", async (t) => {
  const { ok, file } = await toolsFor(t);
  for (const [old, input, expected] of [
    ["f(x) fx $a\n", { pattern: "f(x)", replacement: "$1 $$ \\d", literal: true }, "$1 $$ \\d fx $a\n"],
    ["a\r\nb\r\nc\r\n", { pattern: "a\nb", replacement: "x\ny", literal: true }, "x\r\ny\r\nc\r\n"],
    ["a\r\nb\r\nc\r\n", { pattern: "a\\nb\\n", replacement: "" }, "c\r\n"],
    ["a\r\nb\r\n", { pattern: "a$", replacement: "x" }, "x\r\nb\r\n"],
    ["<a\nb> c\n", { pattern: "<[\\s\\S]*?>", replacement: "x" }, "x c\n"],
    ["a \nb\n", { pattern: "\\s+$", replacement: "" }, "a\nb\n"],
    ["a\nb\n", { pattern: "^", replacement: "# " }, "# a\n# b\n"],
    ["a.b a.b\n", { pattern: "a.b", replacement: "[$&]" }, "[a.b] [a.b]\n"],
    ["a.b a_b\n", { pattern: "(?:a.b)", replacement: "$$$0" }, "$a.b $a_b\n"],
    ["Foo foo\n", { pattern: "(?i)foo", replacement: "x" }, "x x\n"],
    ["getA getB\n", { pattern: "get(A|B)", replacement: "x" }, "x x\n"],
    ["p(a)\n", { pattern: "p\\((\\w)\\)", replacement: 'p("\\n", ${1})' }, 'p("\\n", a)\n'],
    ['"a"\n', { pattern: "\\ba\\b", replacement: "a\\\\n" }, '"a\\n"\n'],
    ["a\\n\n", { pattern: "a\\n", replacement: "b\\n", literal: true }, "b\\n\n"],
    [
      "f(f(1), 2); // f(3)\n",
      { pattern: "f($$$A)", replacement: "g($$$A)", structural: true },
      "g(g(1), 2); // f(3)\n",
    ],
  ]) {
    await ok("write", { path: "a.js", content: old, overwrite: true, line_ending: old.includes("\r") ? "crlf" : "lf" });
    await ok("replace", input);
    assert.equal(file("a.js"), expected);
  }
});

test("a group may have a name", async (t) => {
  const { ok, file } = await toolsFor(t, { a: "x=1\n" });
  await ok("replace", { pattern: "(?<key>\\w)=(?<value>\\d)", replacement: "$value=${key}" });
  assert.equal(file("a"), "1=x\n");
});

test("what may have been meant as plain text is refused, and says what to try", async (t) => {
  const text = "foo(x); foox; bar(1);\na.b; a_b; c_d;\n$price; v0; p || q;\n";
  const { fails, root } = await toolsFor(t, { "a.js": text });
  const before = contents(root);
  for (const [pattern, replacement, expected, more] of [
    ["foo(x)", "baz(x)", /other text than itself, which is at a\.js:1\. For plain text, pass literal=true/],
    ["bar()", "baz()", /brackets match no brackets.*literal=true/],
    ["v[0]", "w[0]", /brackets match no brackets/],
    ["bar(.*)", "baz($1)", /opens a group, and is not the one at a\.js:1/],
    ["a.b", "z", /\. also matches another character, at a\.js:2/],
    ["c.d", "z", /\. also matches another character/],
    ["$price", "cost", /no match\. As plain text it is at a\.js:3: pass literal=true\.$/],
    ["price", "$cost", /no group \$cost.*literal=true/],
    ["price", "$$cost", /one dollar sign.*literal=true/],
    ["price", "echo $0", /the match.*literal=true/],
    ["foo(", "baz(", /pass literal=true/],
    ["p || q", "r", /empty text everywhere.*literal=true/],
    ["z*", "r", /empty text everywhere/],
    ["foox", "a\\nb", /For a line break, put a real one there/],
    ["foox", "a\\nb", /For a line break, put a real one there/, { literal: true }],
    ["foo($A)", "a;\\n\\tb", /For a line break, put a real one there/, { structural: true }],
    ["foo\\(x\\)", "baz\\(x\\)", /needs no escapes/],
    ["(foo)x", "\\1", /write \$1 for a group/],
    ["foo($A)", "baz($A)", /pass structural=true/],
    ["foo($A)", "baz($B)", /no capture \$B/, { structural: true }],
    ["foo($A)", "", /type is one language/, { structural: true, type: "js,py" }],
    ["foo($A)", "", /"txt" is not supported.*leave out structural/, { structural: true, type: "txt" }],
    ["foo", "", /literal does not go with structural/, { structural: true, literal: true }],
    ["bar(1);\\na.b", "", /for a line break, put a real one/, { literal: true }],
    ["missing", "", /no match/],
    ["foox", "foox", /each match is the same as its replacement/],
    ["", "x", /pattern is empty/],
    ["foox", undefined, /replacement is missing/],
  ]) {
    assert.match(await fails("replace", { pattern, replacement, ...more }), expected);
    assert.deepEqual(contents(root), before);
  }
});

test("it names what it has skipped, and the matches that it has left", async (t) => {
  const files = { ".ignore": "built/\n", "built/a.js": "log(1);\n", "b.bin": "log\0", "c.kt": "log(1)\n" };
  const { ok, fails, file } = await toolsFor(t, {
    ...files,
    "d.js": "function a() {}\nasync function b() {}\nlog(1);\n",
  });
  const structural = { pattern: "function $F() {}", replacement: "const $F = () => {};", structural: true };
  assert.match(
    await ok("replace", structural),
    /\n\[1 match left unchanged: d\.js:2 \(it would lose "async"\)\. Use edit there]\n/,
  );
  const text = await ok("replace", { pattern: "log($A)", replacement: "say($A)", structural: true });
  assert.match(text, /\n\[Skipped: 1 ignored \(give one as path\).*other languages.*: c\.kt /);
  assert.match(await fails("replace", structural), /^Nothing was changed\.\n\[1 match left unchanged/);
  assert.match(await ok("replace", rename), /\[Skipped: 1 ignored \(give one as path\), 1 binary file]/);
  await ok("replace", { ...rename, path: "built" });
  assert.deepEqual([file("built/a.js"), file("b.bin")], ["say(1);\n", "log\0"]);
});

test("a file that cannot take the replacement keeps all from changing", async (t) => {
  const { fails, ok, root, file } = await toolsFor(t, { a: "log\n", b: Buffer.from("log \xe9\n", "latin1") });
  assert.match(
    await fails("replace", { pattern: "log", replacement: "é" }),
    /\nNothing was changed\. Leave that file out/,
  );
  assert.equal(file("a"), "log\n");
  await ok("replace", { pattern: "log", replacement: "é", glob: "!b" });
  assert.equal(readFileSync(join(root, "b"), "latin1"), "log \xe9\n");
});

test("diffs are shown as far as they fit, and the other files are listed", async (t) => {
  const files = Object.fromEntries(Array.from({ length: 60 }, (_, index) => [`f${index + 10}`, "log\n"]));
  for (const maxOutputChars of [1000, 2000]) {
    const { ok } = await toolsFor(t, files, { maxOutputChars });
    const text = await ok("replace", rename);
    assert.match(
      text,
      /^Made 60 replacements in 60 files\nf10 \(\+1 -1\)\n@@[^]*\n\[Without their diffs, which changes shows]\n/,
    );
    const more = Number(/\[And (\d+) more files]/.exec(text)[1]);
    assert.equal(text.match(/^f\d+ \(/gm).length + more, 60);
    assert.ok(text.length <= maxOutputChars && !text.includes("characters cut"), text);
  }
});

test("of a diff that is too long, the start is shown", async (t) => {
  const { ok } = await toolsFor(t, { a: "log\nkept\n".repeat(1000) }, { maxOutputChars: 2000 });
  assert.match(
    await ok("replace", { ...rename, dry_run: true }),
    /^Would make 1000 replacements in 1 file\na \(\+1000 -1000\)\n@@.*\n-log\n\+say\n[^[]+\[The rest of this diff is not shown]\n\[A dry run/,
  );
});

test("it sees the calls just before it", async (t) => {
  const { ok, file } = await toolsFor(t, FILES);
  await ok("grep", { pattern: "log" });
  await Promise.all([
    ok("write", { path: "new", content: "fresh\n" }),
    ok("edit", { path: "c.txt", old_text: "nothing", new_text: "fresh" }),
    ok("replace", { pattern: "fresh", replacement: "done" }),
    ok("replace", { pattern: "done", replacement: "over" }),
  ]);
  assert.deepEqual([file("new"), file("c.txt")], ["over\n", "over\n"]);
});

test("the model knows no more of a file than before", async (t) => {
  const { ok, fails, root } = await toolsFor(t, { unread: "log\n", read: "log\n", changed: "log\n" });
  for (const path of ["read", "changed"]) await ok("read", { path });
  appendFileSync(join(root, "changed"), "by the user\n");
  await ok("replace", rename);
  assert.match(await fails("write", { path: "unread", content: "" }), /content that you have not read/);
  assert.match(await fails("edit", { path: "changed", old_text: "say", new_text: "" }), /changed since you read it/);
  await ok("write", { path: "read", content: "" });
});

test("it stays inside the allowed folders, and out of .git", unixOnly, async (t) => {
  const [outside, allowed] = [tree(t, { a: "log\n" }), tree(t, { "a.js": "log();\n" })];
  const files = { "one/a": "log\n", "two/a": "log\n", ".git/config": "log\n" };
  const { ok, fails, root, file } = await toolsFor(t, files, { allowFolders: [allowed] });
  symlinkSync(outside, join(root, "out"));
  symlinkSync("../two", join(root, "one/link"));
  for (const scope of [{ path: "out" }, { glob: "out/*" }, { glob: `${outside}/*` }])
    assert.match(await fails("replace", { ...rename, ...scope }), /outside the allowed folders/);
  for (const glob of ["../two/*", "link/*"])
    assert.match(await fails("replace", { ...rename, path: "one", glob }), /leads out of path/);
  assert.match(await fails("replace", { ...rename, path: ".git/config" }), /git's own data/);
  assert.match(await ok("replace", rename), /^Made 2 replacements in 2 files\n[^]*2 links or special files/);
  assert.deepEqual([readFileSync(join(outside, "a"), "utf8"), file(".git/config")], ["log\n", "log\n"]);

  await ok("replace", { ...rename, path: allowed });
  assert.equal(readFileSync(join(allowed, "a.js"), "utf8"), "say();\n");
  await ok("undo");
  assert.equal(readFileSync(join(allowed, "a.js"), "utf8"), "log();\n");
});

test("a search that runs out of time changes nothing", async (t) => {
  const files = { a: "log\n", b: "some words\n".repeat(1_000_000) };
  const { fails, file } = await toolsFor(t, files, { maxWaitMs: 1 });
  assert.match(await fails("replace", { pattern: "log|(\\w+) \\1x", replacement: "" }), /ran out of time/);
  assert.equal(file("a"), "log\n");
});
