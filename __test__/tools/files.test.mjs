import assert from "node:assert/strict";
import { readdirSync, rmSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { createTools } from "agent-natives/tools";
import { random, tree, write } from "../support/fixtures.mjs";
import { noise } from "../support/pictures.mjs";
import { toolsFor } from "../support/tools.mjs";

const numbered = (count, make) => Array.from({ length: count }, (_, index) => make(index + 1));
/** The part of `input` that a tool takes. */
const inputFor = ({ inputSchema }, input) =>
  Object.fromEntries(Object.entries(input).filter(([key]) => key in inputSchema.properties));
const named = (tools, ...names) => tools.filter(({ name }) => names.includes(name));
const withoutNotes = (text) => text.split("\n").filter((line) => !line.startsWith("["));

test("input is read as models type it", async (t) => {
  const files = { "a.ts": "x\nfoo(1)\ny\n", "b.tsx": "FOO(2)\n", "c.js": "foo(3)\n", ".ci/d.ts": "foo(4)\n" };
  const { ok, fails, root } = await toolsFor(t, { ...files, ".git/e.ts": "foo(5)\n" });
  const all = [".ci/d.ts", "1:foo(4)", "", "a.ts", "2:foo(1)", "", "b.tsx", "1:FOO(2)"];
  for (const glob of ["*.ts,*.tsx", "*.ts, *.tsx", "*.ts *.tsx", "*.{ts,tsx}", ["*.ts", "*.tsx"], '["*.ts","*.tsx"]']) {
    const input = { pattern: "foo(", glob, ignore_case: "True", context: "0", path: null, type: "", limit: "null" };
    assert.deepEqual(withoutNotes(await ok("grep", input)), all);
  }
  assert.match(await ok("grep", '{ "pattern": "foo(" }'), /searched as plain text/);
  assert.match(await ok("grep", { pattern: "x\\|y" }), /write a\|b[^]*No matches/);
  assert.equal(await ok("grep", { pattern: "foo", path: "a.ts", "-C": 1 }), "a.ts\n1-x\n2:foo(1)\n3-y");
  assert.equal(await ok("grep", { pattern: "[xy]", context: 2 }), "a.ts\n1:x\n2-foo(1)\n3:y");
  assert.equal(await ok("grep", { pattern: "x\nfoo" }), "a.ts\n1:x\n2:foo(1)");
  assert.equal(await ok("grep", { pattern: "FOO", outputMode: "filesWithMatches" }), "b.tsx");
  assert.equal(await ok("grep", { pattern: ".", path: "a.ts", mode: "count" }), "a.ts:3");
  assert.equal(await ok("glob", { pattern: "*.ts,*.js" }), ".ci/d.ts\na.ts\nc.js");
  assert.equal(await ok("glob", { pattern: join(root, ".ci/*") }), ".ci/d.ts");
  for (const path of ["a.ts", "./.ci/../a.ts", join(root, "a.ts"), pathToFileURL(join(root, "a.ts")).href]) {
    assert.match(await ok("read", { file_path: path, offset: "1", limit: "1" }), /^2\tfoo\(1\)\n.*offset=2]$/);
  }
  assert.match(await ok("read", { path: "c.js", limt: 1 }), /Ignored input: "limt" \(did you mean limit\?\)/);
  assert.match(await fails("read", { path: "a.ts", limit: "many" }), /limit must be a whole number.*"many"/);
  assert.match(await fails("read", { path: "src/b.ts" }), /does not exist. Similar paths: b.tsx/);
  assert.match(await fails("grep"), /pattern is missing/);
});

test("a path may have a line's number, and a wrong one gets advice from every tool", async (t) => {
  const { tools, ok, fails, file } = await toolsFor(t, { "src/app.ts": "a\nb\n" });
  for (const path of ["src/app.ts:2", "src/app.ts:2:", "src/app.ts:2:7"])
    assert.equal(await ok("read", { path }), "2\tb");
  for (const tool of named(tools, "read", "edit", "grep", "glob", "find", "symbols", "replace")) {
    const input = inputFor(tool, {
      path: "app.js",
      old_text: "a",
      new_text: "b",
      pattern: "a",
      query: "a",
      name: "a",
      replacement: "b",
    });
    assert.match(await fails(tool.name, input), /^app.js does not exist. Similar paths: src\/app.ts/);
  }
  assert.match(await fails("grep", { pattern: "a", path: "src/*.ts" }), /no wildcards/);
  assert.match(await fails("edit", { path: "src/app.ts", old_text: "z", new_text: "" }), /^old_text was not found/);
  assert.match(await fails("write", { path: "new/", content: "" }), /names a folder/);
  await ok("write", { path: "new/a.json", content: { a: 1 } });
  assert.equal(file("new/a.json"), '{\n  "a": 1\n}\n');
});

test("no input makes a tool throw, or outgrow its limit", async (t) => {
  const { tools, call } = await toolsFor(t, { a: "text\n".repeat(500) }, { maxOutputChars: 200, checkpoints: false });
  const { pick, chance } = random(1);
  const values = [
    null,
    "",
    "a",
    ".",
    "\0",
    "[",
    "{",
    "\ud800",
    "x".repeat(9000),
    -1,
    1e15,
    NaN,
    true,
    {},
    [],
    [[]],
    1n,
  ];
  const local = tools.filter(({ annotations }) => !annotations.openWorldHint);
  for (let round = 0; round < 400; round++) {
    const { name, inputSchema } = pick(local);
    const keys = Object.keys(inputSchema.properties).filter((key) => inputSchema.required.includes(key) || chance(0.2));
    const input = chance(0.05) ? pick(values) : Object.fromEntries(keys.map((key) => [key, pick(values)]));
    const { content, isError } = await call(name, input);
    assert.equal(typeof isError, "boolean");
    assert.ok(content[0].text.length > 0 && content[0].text.length <= 200, `${name}: ${content[0].text}`);
    assert.doesNotMatch(content[0].text, /is not a function|Cannot read prop/);
  }
});

test("following each result's offset gives everything, once, within the limit", async (t) => {
  const names = numbered(60, (n) => `dir/file-${String(n).padStart(2, "0")}.txt`);
  const long = numbered(400, (n) => `é${n}😀`).join("");
  const files = {
    ...Object.fromEntries(names.map((name) => [name, "hit\n"])),
    big: numbered(300, String).join("\n"),
    long,
  };
  for (const maxOutputChars of [200, 1000]) {
    const { ok } = await toolsFor(t, files, { maxOutputChars });
    async function everything(name, input, key = "offset") {
      const text = await ok(name, input);
      assert.ok(text.length <= maxOutputChars && text.isWellFormed());
      const next = RegExp(`${key}=(\\d+)]$`).exec(text)?.[1];
      return [...withoutNotes(text), ...(next ? await everything(name, { ...input, [key]: next }, key) : [])];
    }
    assert.deepEqual(
      await everything("read", { path: "big" }),
      numbered(300, (n) => `${n}\t${n}`),
    );
    assert.deepEqual(await everything("read", { path: "dir" }), names);
    assert.deepEqual(await everything("glob", { pattern: "*.txt", limit: 25 }), names);
    assert.deepEqual(await everything("find", { query: "filetxt" }), names);
    assert.deepEqual(
      (await everything("grep", { pattern: "hit", path: "dir" })).filter(Boolean),
      names.flatMap((name) => [name, "1:hit"]),
    );
    // Each page names the file again.
    const pages = await everything("grep", { pattern: "\\d", path: "big" });
    assert.ok(pages.filter((line) => line === "big").length > 1);
    assert.deepEqual(
      pages.filter((line) => line !== "big"),
      numbered(300, (n) => `${n}:${n}`),
    );
    const parts = await everything("read", { path: "long", limit: 1 }, "column");
    assert.equal(parts.map((part) => part.replace(/^1\t|…$/g, "")).join(""), long);
  }
});

test("a search says what it skipped, and how to include it", async (t) => {
  const { ok } = await toolsFor(t, { ".gitignore": "gen\n", "gen/a": "hit\n", blob: "hit\0" });
  assert.match(await ok("grep", { pattern: "hit" }), /1 ignored \(include_ignored=true.*1 binary file]\n\[No matches]/);
  assert.match(await ok("grep", { pattern: "hit", include_ignored: true }), /^gen\/a\n1:hit/);
});

test("every path in a result can be read", async (t) => {
  const odd = process.platform === "win32" ? [] : ["line\nbreak", '"quoted"', "back\\slash", "end "];
  const names = ["~/a", "null", " start", "app/[slug]/page.tsx", "회의록.md", "-x", "..a", ...odd];
  const { ok } = await toolsFor(t, Object.fromEntries(names.map((name) => [name, "hit"])));
  const listed = (await ok("glob", { pattern: "**" })).split("\n").filter((path) => !/\/"?$/.test(path));
  assert.deepEqual(listed, (await ok("grep", { pattern: "hit", mode: "files_with_matches" })).split("\n"));
  assert.equal(await ok("grep", { pattern: "hit" }), listed.map((path) => `${path}\n1:hit`).join("\n\n"));
  assert.equal(listed.length, names.length);
  for (const path of listed) assert.equal(await ok("read", { path }), "1\thit");
  assert.equal(await ok("find", { query: "page", path: "app" }), "app/[slug]/page.tsx");
});

test("the file tools stay inside their folders, links included", async (t) => {
  const outside = tree(t, { secret: "hit\n" });
  const { tools, ok, fails, root, home } = await toolsFor(t, { "sub/a": "hit\n", ".git/config": "" });
  write(home, { secret: "hit\n" });
  const links = { dir: outside, file: join(outside, "secret"), dangling: join(outside, "new"), inner: "sub" };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(root, name));
  for (const path of [
    "../home/secret",
    join(outside, "secret"),
    "dir/secret",
    "file",
    "dangling",
    "dir/x/y",
    `${root}-2`,
  ]) {
    const input = {
      path,
      content: "x",
      old_text: "hit",
      new_text: "x",
      pattern: "hit",
      query: "s",
      name: "s",
      replacement: "x",
    };
    for (const tool of named(tools, "read", "write", "edit", "grep", "glob", "find", "symbols", "replace")) {
      assert.match(await fails(tool.name, inputFor(tool, input)), /outside the allowed folders/);
    }
  }
  for (const glob of ["../home/*", `${outside}/*`, "dir/*", "{sub,dir}/secret", "d\\ir/*", "file", "sub/../../**"]) {
    assert.match(await fails("grep", { pattern: "hit", glob }), /outside the allowed folders/);
    assert.match(await fails("glob", { pattern: glob }), /outside the allowed folders/);
  }
  assert.deepEqual(withoutNotes(await ok("grep", { pattern: "hit" })), ["sub/a", "1:hit"]);
  assert.match(await fails("apply_patch", { patch: "--- /dev/null\n+++ b/dir/new\n@@ -0,0 +1 @@\n+x\n" }), /inside/);
  assert.match(await fails("write", { path: ".git/config", content: "x" }), /git's own/);
  assert.deepEqual([readdirSync(outside), await ok("read", { path: "inner/a" })], [["secret"], "1\thit"]);

  const wider = await toolsFor(t, {}, { allowFolders: [outside] });
  const [path] = (await wider.ok("glob", { pattern: "*", path: outside })).split("\n");
  assert.match(await wider.ok("edit", { path, old_text: "hit", new_text: "x" }), RegExp(`step 1: modified ${path}]$`));
});

test("edit and write show the diff, and refuse a file that changed since it was read", async (t) => {
  const { ok, fails, file, root } = await toolsFor(t, { a: "one\r\ntwo\r\ntwo\r\n" });
  await ok("read", { path: "a" });
  assert.match(await fails("edit", { path: "a", old_text: "two", new_text: "2" }), /2.*3[^]*replace_all/);
  assert.match(await fails("edit", { path: "a", old_text: "onee", new_text: "1" }), /one[^]*Read the file again/);
  assert.match(
    await ok("edit", { path: "a", old_string: "one", new_string: 1 }),
    /^Edited a \(\+1 -1\)\n@@.*\n-one\r?\n\+1/,
  );
  assert.match(await ok("write", { path: "a", content: "1\ntwo\n" }), /^Wrote a \(\+0 -1\)/);
  await ok("apply_patch", { patch: "*** Begin Patch\n*** Update File: a\n@@\n-two\n+2\n*** End Patch" });
  await ok("edit", { path: "a", old_text: "1\n", new_text: "" });
  assert.equal(file("a"), "2\r\n");

  write(root, { a: "2\nmine\n" });
  assert.match(await fails("edit", { path: "a", old_text: "2", new_text: "3" }), /changed since you read it/);
  await ok("apply_patch", { patch: "--- a/a\n+++ b/a\n@@ -1,2 +1,2 @@\n-2\n+3\n mine\n" });
  assert.match(await fails("write", { path: "a", content: "" }), /changed since you read it/);
  rmSync(join(root, "a"));
  await fails("read", { path: "a" });
  assert.equal(await ok("write", { path: "a", content: "null" }), "Created a (1 line)\n[step 6: added a]");
});

test("calls that are made together all apply, in order", async (t) => {
  const { ok, file } = await toolsFor(t, { a: numbered(9, (n) => `line ${n}\n`).join("") });
  await Promise.all(numbered(9, (n) => ok("edit", { path: "a", old_text: `line ${n}`, new_text: n })));
  assert.equal(file("a"), numbered(9, (n) => `${n}\n`).join(""));
  const [, output] = await Promise.all([
    ok("write", { path: "b", content: "new" }),
    ok("bash", { command: "read -r <b; printf $REPLY" }),
  ]);
  assert.equal(output, "new\n[exit 0]");
});

test("read fits an image, and says why it cannot show other files as they are", async (t) => {
  const files = { "wide.png": noise(3136, 4), blob: "\0\0", empty: "", latin: Buffer.from("caf\xe9", "latin1") };
  const { call, ok, fails } = await toolsFor(t, files);
  const [{ text }, { type, mimeType }] = (await call("read", { path: "wide.png" })).content;
  assert.deepEqual([text, type, mimeType], ["wide.png: an image of 3136×4, shown at 1568×2", "image", "image/png"]);
  assert.match(await fails("read", { path: "blob" }), /not text/);
  assert.equal(await ok("read", { path: "empty" }), "[The file is empty]");
  assert.match(await ok("read", { path: "latin" }), /give encoding/);
  assert.equal(await ok("read", { path: "latin", encoding: "latin1" }), "1\tcafé");
});

test("bad options throw, and a stopped or closed call is an error result", async (t) => {
  assert.throws(() => createTools({ maxOutputChars: 5 }), { code: "ERR_INVALID_ARG_VALUE" });
  assert.throws(() => createTools({ cwd: "no-such-folder" }), { code: "ENOENT" });
  const { fails, close, file } = await toolsFor(t);
  assert.equal(await fails("write", { path: "a", content: "" }, { signal: AbortSignal.abort() }), "Cancelled.");
  await close();
  assert.match(await fails("write", { path: "a", content: "" }), /closed/);
  assert.equal(file("a"), undefined);
});

test("each option of grep, glob and edit has its effect", async (t) => {
  const { ok, root, file } = await toolsFor(t, { "a.ts": "x\na.c\ny\n", "b.py": "abc abc\n" });
  const found = async (input) => withoutNotes(await ok("grep", input));
  assert.deepEqual(await found({ pattern: "a.c", type: "py" }), ["b.py", "1:abc abc"]);
  assert.deepEqual(await found({ pattern: "a.c", literal: true, before: 1 }), ["a.ts", "1-x", "2:a.c"]);
  assert.deepEqual(await found({ pattern: "a.c", literal: true, after: 1 }), ["a.ts", "2:a.c", "3-y"]);
  assert.deepEqual(await found({ pattern: "x\\sa" }), []);
  assert.deepEqual(await found({ pattern: "x\\sa", multiline: true }), ["a.ts", "1:x", "2:a.c"]);
  utimesSync(join(root, "a.ts"), 1e9, 1e9);
  assert.equal(await ok("glob", { pattern: "*", newest_first: true }), "b.py\na.ts");
  await ok("edit", { path: "b.py", old_text: "abc", new_text: "z", replace_all: true });
  assert.equal(file("b.py"), "z z\n");
});

test("each tool describes itself, and says whether it only reads", async (t) => {
  for (const { name, description, readOnly, annotations } of (await toolsFor(t)).tools) {
    assert.match(description, /^[A-Z].+\.$/, name);
    assert.equal(readOnly, annotations.readOnlyHint, name);
  }
});

test("only chooses the tools, and readOnly leaves out fetch unless only names it", () => {
  const names = (options) => createTools(options).tools.map(({ name }) => name);
  assert.deepEqual(names({ readOnly: true }), ["read", "grep", "glob", "find", "symbols"]);
  assert.deepEqual(names({ readOnly: true, only: ["fetch", "read"] }), ["read", "fetch"]);
  assert.deepEqual(names({ only: ["undo", "edit"] }), ["edit", "undo"]);
  for (const options of [{ only: ["reed"] }, { readOnly: true, only: ["bash"] }])
    assert.throws(() => createTools(options), { code: "ERR_INVALID_ARG_VALUE", message: /only/ });
});
