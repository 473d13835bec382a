// Searching and reading, with the slips that models make.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readdirSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { fitImage, ImageFormat } from "agent-natives";
import { unixOnly } from "../support/files.mjs";
import { needsLinux, tree } from "../support/fixtures.mjs";
import { animatedWebp, exif, gif, jpeg, noise, pixelsOf, png, segment } from "../support/pictures.mjs";
import { patchOf, toolsFor } from "../support/tools.mjs";

const numbered = (count, make) => Array.from({ length: count }, (_, index) => make(index + 1));
const withoutNotes = (text) => text.split("\n").filter((line) => !line.startsWith("["));
const filled = (names, content) => Object.fromEntries(names.map((name) => [name, content]));

test("a glob may repeat the path", async (t) => {
  const [a, b, c, top] = ["src/u/a.ts", "src/u/deep/b.ts", "src/v/c.ts", "src/top.ts"];
  const { ok, root } = await toolsFor(t, filled([a, b, c, top, "lib/u/d.ts", "app/[id]/e.ts"], "hit\n"));
  for (const [path, glob, expected] of [
    ["src", "src/u/*.ts", [a]],
    ["./src/", "./src/u/*.ts", [a]],
    [join(root, "src"), "src/u/*.ts", [a]],
    ["src", "src/*.ts", [top]],
    ["src", "src/**/*.ts", [top, a, b, c]],
    ["src", "src/u/*.ts,v/*.ts", [a, c]],
    ["src", "{src/u,src/v,lib/u}/*.ts", [a, c]],
    ["src", "**/src/u/*.ts", [a]],
    ["src", "src/**/*.ts,!src/u/**", [top, c]],
    ["src", "*.ts,!src/u/**", [top, c]],
    ["src/u", "src/u/*.ts", [a]],
    ["src/u", "u/*.ts", [a]],
    ["src/u", "src/*/*.ts", [a]],
    ["src/u", "src/**/*.ts", [a, b]],
    ["src/v", "src/v", [c]],
    ["src/v", "*.ts,!**/v/**", [c]],
    ["app/[id]", "app/[id]/*.ts", ["app/[id]/e.ts"]],
  ]) {
    const listed = await ok("grep", { pattern: "hit", path, glob, mode: "files_with_matches" });
    assert.deepEqual(listed.split("\n"), expected, `grep ${glob} in ${path}`);
    assert.deepEqual((await ok("glob", { path, pattern: glob })).split("\n"), expected, `glob ${glob} in ${path}`);
  }
  assert.match(await ok("glob", { path: "src", pattern: "src/**/*.ts", offset: 1, limit: 1 }), /^src\/u\/a.ts\n.*=2]$/);
  assert.equal(await ok("find", { path: "src", query: "src/v/c" }), c);
});

test("a glob that selects a file as it stands is not read another way", async (t) => {
  const { ok } = await toolsFor(t, { "src/a.ts": "hit\n", "src/src/b.ts": "other\n" });
  assert.equal(await ok("glob", { path: "src", pattern: "src/*.ts" }), "src/src/b.ts");
  assert.equal(await ok("grep", { pattern: "hit", path: "src", glob: "src/*.ts" }), "[No matches]");
});

test("a glob or a type that selects no file says so", async (t) => {
  const { ok } = await toolsFor(t, { "src/u/a.ts": "text\n", "src/blob.bin": "\0", "lib/b.ts": "hit\n" });
  const search = (input) => ok("grep", { pattern: "hit", path: "src", ...input });
  assert.match(await search({ glob: "lib/*.ts" }), /^\[The glob lib\/\*.ts selects no file in src\. .*\*\*\//);
  assert.match(await search({ type: "py" }), /^\[The type py selects no file in src]/);
  assert.match(await search({ glob: "*.ts", type: "py" }), /glob \*.ts with type py selects no file/);
  assert.match(await ok("glob", { pattern: "*.py" }), /^\[The glob \*.py selects no file]/);
  for (let round = 0; round < 2; round++) assert.equal(await search({ glob: "src/u/*.ts" }), "[No matches]");
  assert.doesNotMatch(await search({ glob: "*.bin" }), /selects no file/);
});

test("a shell's !(…) is refused with globs that work", async (t) => {
  const { ok, fails } = await toolsFor(t, filled(["a.ts", "a.test.ts", "a.spec.ts", "b.js", "(shop)/c.js"], "hit\n"));
  for (const [pattern, expected] of [
    ["!(*.test).ts", "a.spec.ts\na.ts"],
    ["**/!(*.test).ts", "a.spec.ts\na.ts"],
    ["!(*.test|*.spec).ts", "a.ts"],
    ["a.!(test).ts", "a.spec.ts"],
  ]) {
    const refusal = await fails("glob", { pattern });
    assert.equal(await fails("grep", { pattern: "hit", glob: pattern }), refusal);
    assert.equal(await ok("glob", { pattern: /write (.*)$/.exec(refusal)[1] }), expected);
  }
  assert.equal(await ok("glob", { pattern: "*.js,!(shop)/**" }), "b.js");
  assert.match(await fails("glob", { pattern: "+(a|b).ts" }), /leave files out with a leading `!`/);
});

test("grep says how to write a pattern that it may have misread, and when it shows less context", async (t) => {
  const { ok } = await toolsFor(t, { a: `BEGIN\nFoo\nEND\n${"x\n".repeat(200)}`, b: "<p></p>\n" });
  for (const pattern of ["BEGIN[\\s\\S]*END", "(?s)BEGIN.*END", "(?is:begin.*end)", "BEGIN[\\w\\W]+?END"]) {
    assert.match(await ok("grep", { pattern }), /^\[[^\n]*multiline=true]\n\[No matches]$/);
    assert.match(await ok("grep", { pattern, multiline: true }), /^a\n1:BEGIN\n2:Foo\n3:END$/);
  }
  assert.match(await ok("grep", { pattern: "<p>[\\s\\S]*</p>" }), /^b\n1:.*\n.*multiline=true/);
  assert.match(await ok("grep", { pattern: "BEGIN.*END", multiline: true }), /begin the pattern with \(\?s\)/);
  assert.match(await ok("grep", { pattern: "/foo/i" }), /slashes.*ignore_case=true/);
  assert.equal(await ok("grep", { pattern: "/foo/i", literal: true }), "[No matches]");
  assert.match(await ok("grep", { pattern: "END", after: 500 }), /\n103-x\n\[At most 100 lines/);
  assert.match(await ok("grep", { pattern: "END", after: 100 }), /\n103-x$/);
});

test("a match of many lines is shown whole, or says which lines are missing", async (t) => {
  for (const [width, ending, maxOutputChars, isWhole] of [
    [15, "\n", 30_000, true],
    [15, "\r\n", 30_000, true],
    [90, "\n", 30_000, false],
    [90, "\r\n", 30_000, false],
    [1, "\n", 2000, false],
  ]) {
    const lines = ["above", "BEGIN", ...numbered(298, (n) => `${n}`.padEnd(width, "x")), "END", "below"];
    const { ok } = await toolsFor(t, { a: lines.join(ending) + ending }, { maxOutputChars });
    for (const input of [{ pattern: "BEGIN[\\s\\S]*END", multiline: true }, { pattern: "BEGIN(.|\\r|\\n)*END" }]) {
      const rows = (await ok("grep", { ...input, context: 1 })).split("\n");
      assert.deepEqual([rows.shift(), rows.shift(), rows.pop()], ["a", "1-above", "302-below"]);
      if (!isWhole) {
        const [, count, range] = /^\[(\d+) more lines of this match: read (.*)]$/.exec(rows.pop());
        assert.deepEqual([rows.length + Number(count), range], [300, `a:${rows.length + 2}-301`]);
      }
      const expected = lines.slice(1, isWhole ? -1 : rows.length + 1);
      assert.deepEqual(
        rows,
        expected.map((line, index) => `${index + 2}:${line}`),
      );
    }
  }
});

test("of a match of several lines, only one that is cut is marked", async (t) => {
  const { ok } = await toolsFor(t, { a: `BEGIN\nmiddle\nEND${"x".repeat(9000)}\n` });
  const text = await ok("grep", { pattern: "BEGIN\nmiddle\nEND" });
  assert.match(text, /^a\n1:BEGIN\n2:middle\n3:ENDx+ \[…]\n\[\[…] marks a cut line/);
});

test("an input that is filled in with zero or nothing is not given", async (t) => {
  const calls = [
    ["grep", { pattern: "two", context: 1 }],
    ["grep", { pattern: "one\ntwo" }],
    ["grep", { query: "TWO", "-i": true, "-A": 1, include: "*.txt", dir: "sub" }],
    ["glob", { pattern: "*.txt" }],
    ["find", { query: "a" }],
    ["read", { path: "a.txt:3" }],
    ["read", { file_path: "a.txt", start_line: 2, end_line: 2 }],
    ["edit", { path: "a.txt", old_string: "one", new_string: "1" }],
    ["edit", { path: "a.txt", old_text: "two\n", new_text: "" }],
    ["write", { path: "b", file_text: "new\n" }],
    ["write", { path: "empty", content: "" }],
    ["apply_patch", { input: patchOf("*** Add File: c\n+c").patch, preview: true }],
    ["changes", {}],
    ["changes", { step: 1 }],
    ["undo", {}],
    ["undo", { steps: 2 }],
    ["bash", { cmd: "echo hi" }],
    ["job", { action: "list" }],
  ];
  const byType = ({ type }) => ({ integer: 0, boolean: false })[type] ?? "";
  async function results(filler) {
    const { tools, ok, file } = await toolsFor(t, filled(["a.txt", "sub/a.txt"], "one\ntwo\nthree\n"));
    const texts = [];
    for (const [name, input] of calls) {
      const { properties } = tools.find((tool) => tool.name === name).inputSchema;
      const fillers = Object.entries(filler ? properties : {}).filter(([key]) => !(key in input));
      const rest = Object.fromEntries(fillers.map(([key, schema]) => [key, filler(schema)]));
      texts.push(await ok(name, texts.length % 2 ? { ...rest, ...input } : { ...input, ...rest }), file("a.txt"));
    }
    return texts;
  }
  const expected = await results();
  const asText = (schema) => String(byType(schema));
  for (const filler of [byType, asText, ...[0, "", [], false, null].map((value) => () => value)]) {
    assert.deepEqual(await results(filler), expected);
  }
});

test("an empty value stays where it means something, and two values for one input are refused", async (t) => {
  const { ok, fails, file } = await toolsFor(t, { a: "x y z\n" });
  await ok("edit", { path: "a", old_text: "x ", new_text: null, new_string: "", new_str: "" });
  await ok("edit", { path: "a", old_text: "y", new_text: 0 });
  assert.equal(file("a"), "0 z\n");
  await ok("write", { path: "list.json", content: [] });
  assert.equal(file("list.json"), "[]\n");
  assert.match(await fails("bash", { command: false }), /exit 1/);
  assert.match(await fails("glob", { pattern: [""] }), /pattern is missing/);
  assert.match(await ok("grep", { pattern: "Z", case_sensitive: false }), /Ignored input: "case_sensitive"/);
  assert.match(await fails("write", { path: "b", file_path: "c", content: "" }), /"path" and "file_path" both give/);
  await ok("write", { path: "b", file_path: "b", content: "" });
  assert.deepEqual([file("b"), file("c")], ["", undefined]);
});

test("read takes a range of lines in any usual form", async (t) => {
  const { ok, fails, tools } = await toolsFor(t, { "a.ts": numbered(30, (n) => `line ${n}\n`).join("") });
  const lines = (first, last) => numbered(30, (n) => `${n}\tline ${n}`).slice(first - 1, last);
  const read = (input) => ({ path: "a.ts", ...(typeof input === "string" ? { path: `a.ts${input}` } : input) });
  for (const [first, last, ...inputs] of [
    [5, 9, ":5-9", ":5,9", ":5..9", ":5–9", ":L5-L9", "#L5-L9", "#L5-9", ":5:2-9:4", { path: "a.ts:5", end_line: 9 }],
    [5, 9, { start_line: 5, end_line: 9 }, { startLine: "5", endLine: "9" }, { from: 5, to: 9 }, { line: 5, limit: 5 }],
    [5, 9, { view_range: [5, 9] }, { view_range: "[5, 9]" }, { lines: "5-9" }, { offset: 4, end_line: 9 }],
    [5, 9, { path: "a.ts:5-9", offset: 0, limit: 2000, view_range: [0, 0] }, { path: "a.ts:1-9", offset: 4 }],
    [5, 30, ":5-", ":5-99", "#L5", "(5,3)", { view_range: [5, -1] }, { start_line: 5, end_line: -1 }],
    [1, 9, ":0-9", { end_line: 9 }, { start_line: 0, end_line: 9 }, { max_lines: 9 }],
    [7, 7, ":7-7", { view_range: [7, 7] }],
  ]) {
    for (const input of inputs) {
      const text = await ok("read", read(input));
      assert.deepEqual(withoutNotes(text), lines(first, last), JSON.stringify(input));
      assert.doesNotMatch(text, /Ignored/);
    }
  }
  assert.match(await ok("read", read(":5-9")), /30 lines in all. For more, drop the range and pass offset=9]$/);
  assert.match(await ok("read", read(":40-50")), /only 30 lines/);
  for (const [input, message] of [
    [":9-5", /ends at line 5, before it starts/],
    [{ path: "a.ts:5-9", start_line: 6 }, /both as 5 and as 6/],
    [{ path: "a.ts:5-9", offset: 9 }, /outside the range 5-9/],
    [{ start_line: 5, offset: 1 }, /outside the range/],
    [{ lines: 5 }, /the first and the last line/],
    [{ view_range: [1, 2, 3] }, /the first and the last line/],
    [{ start_line: -5 }, /whole number/],
  ]) {
    assert.match(await fails("read", read(input)), message);
  }
  assert.ok(!("start_line" in tools.find(({ name }) => name === "read").inputSchema.properties));
});

test("a name that ends like a range is a name", unixOnly, async (t) => {
  const { ok } = await toolsFor(t, { a: "1\n2\n", "a:1-2": "own\n" });
  assert.equal(await ok("read", { path: "a:1-2" }), "1\town");
});

const keepsNames = needsLinux("other file systems take some lookalikes for one name");
const LOOKALIKES = [
  ["Shot 9.41\u202fPM.txt", "Shot 9.41 PM.txt"],
  ["Bob’s “notes”.txt", 'Bob\'s "notes".txt'],
  ["cafe\u0301.txt", "caf\u00e9.txt"],
  ["caf\u00e9.txt", "cafe\u0301.txt"],
  ["a–b\u200b.txt", "a-b.txt"],
  ["it's.txt", "it’s.txt"],
  ["My\u00a0Files/Bob’s/a’.txt", "My Files/Bob's/a'.txt"],
];

test("the only lookalike is read and edited, and the result spells it out", keepsNames, async (t) => {
  for (const [real, path] of LOOKALIKES) {
    const { ok, file } = await toolsFor(t, { [real]: "one\ntwo\n" });
    const [, typed, used] = /^2\ttwo\n\[(".*") does not exist, so its lookalike (".*") was used]$/.exec(
      await ok("read", { path: `${path}:2` }),
    );
    assert.deepEqual([JSON.parse(typed), JSON.parse(used)], [path, real]);
    assert.match(typed + used, /^[ -~]+$/);
    assert.equal(await ok("read", { path: used }), "1\tone\n2\ttwo");
    assert.match(await ok("grep", { pattern: "one", path }), /\n1:one\n.*lookalike/);
    assert.match(await ok("edit", { path, old_text: "one", new_text: "1" }), /lookalike.*\n\[step 1/);
    assert.deepEqual([file(real), file(path)], ["1\ntwo\n", undefined]);
  }
});

test("no lookalike is made or replaced unasked", keepsNames, async (t) => {
  for (const [real, path] of LOOKALIKES) {
    const { ok, fails, file, root } = await toolsFor(t, { [real]: "one\n", other: "x\n" });
    for (const [name, input] of [
      ["write", { path, content: "new", overwrite: true }],
      ["apply_patch", patchOf(`*** Add File: ${path}\n+new`)],
      ["apply_patch", patchOf(`*** Update File: ${path}\n-one\n+new`)],
      ["apply_patch", patchOf(`*** Delete File: ${path}`)],
      ["apply_patch", patchOf(`*** Update File: other\n*** Move to: ${path}\n-x\n+y`)],
    ]) {
      assert.match(await fails(name, input), /^Nothing was written: .*only looks like.*Give "/);
    }
    assert.deepEqual([file(real), readdirSync(root).length], ["one\n", 2]);
    const [, meant] = /Give (".*"), or/.exec(await fails("write", { path, content: "new" }));
    await ok("write", { path: meant, content: "new", overwrite: true });
    assert.equal(file(real), "new");
  }
  const { ok, fails, file } = await toolsFor(t, { "Bob’s/a": "one\n", "it’s": "one\n", résumé: "" });
  assert.match(await fails("write", { path: "Bob's/new", content: "" }), /Give "Bob\\u2019s\/new"/);
  await ok("apply_patch", patchOf("*** Update File: it’s\n*** Move to: it's\n-one\n+two"));
  assert.deepEqual([file("it’s"), file("it's")], [undefined, "two\n"]);
  await ok("write", { path: "resume", content: "" });
});

test("where no lookalike can be used, the difference is shown", keepsNames, async (t) => {
  const { ok, fails, root } = await toolsFor(t, { "a\u00a0b": "", "a\u202fb": "", "sub/it’s": "x\n" });
  assert.match(await fails("read", { path: "a b" }), /several.*"a\\u00a0b", "a\\u202fb"$/);
  assert.match(await fails("read", { path: "it's" }), /Similar paths: "sub\/it\\u2019s"/);
  assert.match(await ok("glob", { pattern: "it's*" }), /selects no file. Similar paths: "sub\/it\\u2019s"/);
  assert.match(await ok("grep", { pattern: "x", glob: "a b" }), /Similar paths: "a\\u00a0b", "a\\u202fb"/);
  assert.equal(await ok("find", { query: "it's" }), "sub/it’s");
  await ok("bash", { command: "rm sub/*" });
  for (const name of ["changes", "undo"])
    assert.match(await fails(name, { paths: "sub/it's" }), /lookalike "sub\/it\\u2019s"/);
  await ok("undo", { paths: '"sub/it\\u2019s"' });

  symlinkSync(tree(t, { secret: "made-up" }), join(root, "out’"));
  for (const path of ["out'/secret", "out'/none"]) assert.match(await fails("read", { path }), /outside the allowed/);
  const outer = tree(t, { "Bob’s/a": "" });
  const inner = await toolsFor(t, {}, { cwd: join(outer, "Bob’s") });
  assert.match(await inner.fails("read", { path: join(outer, "Bob's/a") }), /its lookalike ".*Bob\\u2019s"/);
});

test("an image goes out as an upright PNG or JPEG without metadata, from read and from fetch", async (t) => {
  const place = "GPS 12.34N 56.78E";
  const app1 = (orientation) => segment(0xe1, "Exif\0\0", exif(orientation), place);
  const photo = (...segments) => jpeg(16, 8, (column) => [column ? 255 : 0], { segments });
  const { data: webp } = await fitImage(noise(8, 8), { format: ImageFormat.WEBP });
  const images = {
    "a.gif": [gif(2, 1, [0, 0, 0], [1, 0, 1]), "png"],
    "exif.jpg": [photo(app1(1)), "jpeg"],
    "turned.jpg": [photo(app1(6)), "jpeg"],
    "comment.jpg": [photo(segment(0xfe, place)), "jpeg"],
    "trailer.jpg": [Buffer.concat([photo(), Buffer.from(place)]), "jpeg"],
    "text.png": [png(2, 2, () => [1, 2, 3, 255], { chunks: { tEXt: Buffer.from(`Comment\0${place}`) } }), "png"],
    "a.webp": [animatedWebp(8, 8, [webp, webp]), "png"],
    "opaque.png": [noise(600, 600), "jpeg"],
    "clear.png": [noise(600, 600, 128), "png"],
  };
  const server = createServer(({ url }, response) => response.end(images[url.slice(1)][0]));
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  const files = Object.fromEntries(Object.entries(images).map(([name, [bytes]]) => [name, bytes]));
  const { call } = await toolsFor(t, files, { allowAddresses: ["127.0.0.1"] });
  for (const [path, [, format]] of Object.entries(images)) {
    const url = `http://127.0.0.1:${server.address().port}/${path}`;
    for (const { content } of [await call("read", { path }), await call("fetch", { url })]) {
      const data = Buffer.from(content[1].data, "base64");
      assert.equal(content[1].mimeType, `image/${format}`, path);
      assert.ok(data.length <= 750_000 && !data.includes(place) && !data.includes("Exif\0"), path);
      const { at } = await pixelsOf(data);
      if (path === "turned.jpg") assert.ok(at(4, 2)[0] < 20 && at(4, 13)[0] > 235);
      if (path === "a.gif") assert.deepEqual([...at(0, 0)], [255, 0, 0, 255]);
    }
  }
});
