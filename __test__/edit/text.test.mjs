// readText, writeText and editFile.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { editFile, grep, readText, warmFsScanCache, writeText } from "agent-natives";
import { contents, unixOnly } from "../support/files.mjs";
import { random, tree } from "../support/fixtures.mjs";
import { noise } from "../support/pictures.mjs";

const fileWith = (t, content) => join(tree(t, { file: content }), "file");
const latin1 = (text) => Buffer.from(text, "latin1");
const utf16 = (text) => Buffer.from(text, "utf16le");
const pick = (object, names) => Object.fromEntries(Object.keys(names).map((name) => [name, object[name]]));
const assertHas = (actual, expected) => assert.deepEqual(pick(actual, expected), expected);

test("readText tells a file's encoding and endings", async (t) => {
  const plain = { encoding: "utf-8", bom: false, lineEnding: "lf", lossy: false };
  for (const [content, expected, options] of [
    ["", { lines: [], totalLines: 0 }],
    ["\n", { lines: [""], totalLines: 1 }],
    ["a\nb", { lines: ["a", "b"], totalLines: 2 }],
    ["a\r\nb\r\n", { lines: ["a", "b"], lineEnding: "crlf" }],
    ["a\rb\r", { lines: ["a", "b"], lineEnding: "cr", totalLines: 2 }],
    ["a\r\nb\nc\rd", { lines: ["a", "b", "c\rd"], lineEnding: "mixed" }],
    ["\ufeffé\n", { lines: ["é"], bom: true }, { encoding: "latin1" }],
    [utf16("\ufeffé\r\n😀"), { lines: ["é", "😀"], bom: true, encoding: "utf-16le", lineEnding: "crlf" }],
    [utf16("\ufeffé\n").swap16(), { lines: ["é"], bom: true, encoding: "utf-16be" }],
    [utf16("é\n"), { lines: ["é"], encoding: "utf-16le" }, { encoding: "UTF-16LE" }],
    [latin1("café"), { lines: ["caf\ufffd"], lossy: true }],
    [latin1("café"), { lines: ["café"], encoding: "windows-1252" }, { encoding: "latin1" }],
  ]) {
    assertHas(await readText(pathToFileURL(fileWith(t, content)), options), { ...plain, ...expected });
  }
});

test("readText pages, and says what it left out", async (t) => {
  const path = fileWith(t, "one\ntwo\nthr😀ee\nfour\n");
  const { version } = await readText(path);
  for (const [options, lines, limitReached, cutLines = []] of [
    [{ offset: 1, limit: 1 }, ["two"], true],
    [{ offset: 3, limit: 1 }, ["four"], false],
    [{ offset: 9 }, [], false],
    [{ limit: 0 }, [], true],
    [{ offset: 1, maxColumns: 4 }, ["two", "thr", "four"], false, [3]],
    [{ maxBytes: 7 }, ["one", "two"], true],
    [{ offset: 2, maxBytes: 5 }, ["thr"], true, [3]],
  ]) {
    const expected = { lines, limitReached, cutLines, totalLines: 4, version, offset: options.offset ?? 0 };
    assertHas(await readText(path, options), expected);
  }
});

test("readText numbers lines as grep does, wherever its reads end", async (t) => {
  for (let seed = 0; seed < 12; seed++) {
    const { below, pick } = random(seed);
    const line = (_, n) => `${n}:${pick(["é😀", "x\ry", "\u2028", "-"]).repeat(below(seed % 3 ? 9 : 400))}.`;
    const lines = Array.from({ length: seed % 3 ? 20_000 : 600 }, line);
    const text = "\ufeff" + lines.map((line) => line + (seed % 4 ? "\r\n" : pick(["\n", "\r\n"]))).join("");
    const path = fileWith(t, seed % 2 ? text : utf16(text));
    assertHas(await readText(path), { lines, lineEnding: seed % 4 ? "crlf" : "mixed", lossy: false });
    const [match] = (await grep({ path, pattern: `^${below(lines.length)}:` })).matches;
    assert.deepEqual((await readText(path, { offset: match.lineNumber - 1, limit: 1 })).lines, [match.line]);
  }
});

test("what is no text file gets a coded error", unixOnly, async (t) => {
  const root = tree(t, {
    "folder/": "",
    late: "a".repeat(200_000) + "\0",
    picture: noise(2, 2),
    wide: latin1("\xff\xfe\0\0a\0\0\0"),
  });
  execFileSync("mkfifo", [join(root, "fifo")]);
  fs.symlinkSync("loop", join(root, "loop"));
  const before = contents(root);
  const calls = [readText, (path) => writeText(path, "a"), (path) => editFile(path, [{ oldText: "a", newText: "b" }])];
  for (const call of calls) {
    await assert.rejects(call(join(root, "folder")), { code: "EISDIR" });
    await assert.rejects(call(join(root, "fifo")), { code: "ERR_SPECIAL_FILE" });
    await assert.rejects(call(join(root, "loop")), { code: "ELOOP" });
    await assert.rejects(call(join(root, "late")), { code: "ERR_BINARY_FILE" });
    await assert.rejects(call(join(root, "picture")), { code: "ERR_BINARY_FILE", mimeType: "image/png" });
    await assert.rejects(call(join(root, "wide")), { code: "ERR_ENCODING", message: /UTF-32/ });
    await assert.rejects(call(join(root, "late/inner")), { code: "ENOTDIR" });
    await assert.rejects(call(7), { code: "ERR_INVALID_ARG_TYPE" });
  }
  await assert.rejects(readText("/dev/zero"), { code: "ERR_SPECIAL_FILE" });
  await assert.rejects(readText(join(root, "none")), { code: "ENOENT" });
  await assert.rejects(readText(join(root, "late"), { encoding: "klingon" }), { code: "ERR_INVALID_ARG_VALUE" });
  await assert.rejects(writeText(join(root, "new/"), ""), { code: "EISDIR" });
  assert.deepEqual(contents(root), before);
});

test("writeText keeps a file's encoding, mark and line endings", async (t) => {
  for (const [before, text, after, options] of [
    ["a\r\n", "é\ny\r\n", "é\r\ny\r\n"],
    ["a\n", "x\r\ny", "x\ny"],
    ["a\r", "x\ny\n", "x\ry\r"],
    ["a", "x\r\ny\n", "x\r\ny\n"],
    ["a\r\nb\nc\r\n", "a\nnew\nb\nC\n", "a\r\nnew\r\nb\nC\r\n"],
    ["\ufeffa", "b", "\ufeffb"],
    ["\ufeffa", "\ufeffb", "\ufeffb"],
    [utf16("\ufeffa\r\n").swap16(), "😀\n", utf16("\ufeff😀\r\n").swap16()],
    [latin1("é"), "è", latin1("è"), { encoding: "latin1" }],
    [latin1("é"), "è", "è", { encoding: "utf-8" }],
    ["", "a", utf16("\ufeffa"), { encoding: "utf-16le" }],
  ]) {
    const path = fileWith(t, before);
    const result = await writeText(path, text, options);
    assert.deepEqual(fs.readFileSync(path), Buffer.from(after));
    assert.deepEqual(result, { created: false, version: (await readText(path, options)).version });
  }
});

test("text that the file cannot hold is refused", async (t) => {
  for (const [content, text, encoding] of [
    [latin1("a é"), "è"],
    [latin1("a é"), "\ufffd", "utf-8"],
    [latin1("a é"), "日本", "latin1"],
    ["a", "¥", "shift_jis"],
  ]) {
    const path = fileWith(t, content);
    const refusal = { code: "ERR_ENCODING", message: /`encoding`/ };
    await assert.rejects(writeText(path, text, { encoding }), refusal);
    await assert.rejects(editFile(path, [{ oldText: "a", newText: text }], { encoding }), refusal);
    await assert.rejects(writeText(path, "a\ud83d"), { code: "ERR_ENCODING", message: /index 1/ });
    assert.deepEqual(fs.readFileSync(path), Buffer.from(content));
  }
});

test("expectVersion is about content", async (t) => {
  const path = join(tree(t), "new/folder/file");
  await assert.rejects(writeText(path, "a", { expectVersion: "0" }), { code: "ERR_STALE" });
  const { version, created } = await writeText(path, "a", { expectVersion: "absent" });
  assert.ok(created);
  await assert.rejects(writeText(path, "b", { expectVersion: "absent" }), { code: "ERR_STALE" });
  fs.writeFileSync(path, "a");
  const edit = [{ oldText: "a", newText: "b" }];
  assertHas(await editFile(path, edit, { expectVersion: version, dryRun: true }), { version, added: 1 });
  const edited = await editFile(path, edit, { expectVersion: version });
  const { mtime } = fs.statSync(path);
  fs.writeFileSync(path, "c");
  fs.utimesSync(path, mtime, mtime);
  await assert.rejects(writeText(path, "d", { expectVersion: edited.version }), { code: "ERR_STALE" });
  const stale = editFile(path, [{ oldText: "c", newText: "d" }], { expectVersion: edited.version });
  await assert.rejects(stale, { code: "ERR_STALE" });
  assert.equal(fs.readFileSync(path, "utf8"), "c");
});

test("a write keeps mode, owner and links", unixOnly, async (t) => {
  const root = tree(t, { program: "a", linked: "a long text" });
  const at = (name) => join(root, name);
  if (process.getuid() === 0) fs.chownSync(at("program"), 1234, 4321);
  fs.chmodSync(at("program"), 0o2750);
  fs.symlinkSync("program", at("link"));
  fs.symlinkSync("not/yet", at("dangling"));
  fs.linkSync(at("linked"), at("twin"));
  const { mode, uid, gid } = fs.statSync(at("program"));
  for (const name of ["link", "dangling", "linked"]) await writeText(at(name), "b");
  assertHas(fs.statSync(at("program")), { mode, uid, gid });
  const expected = {
    program: "*b",
    link: "-> program",
    dangling: "-> not/yet",
    "not/yet": "b",
    linked: "b",
    twin: "b",
  };
  assert.deepEqual(contents(root), expected);
  assert.equal(fs.statSync(at("not/yet")).mode, fs.statSync(at("twin")).mode);
});

test("a cached search sees a write", async (t) => {
  const root = tree(t, { file: "first words\n" });
  await warmFsScanCache(root);
  const count = async (pattern) => (await grep({ path: root, pattern, cache: true })).totalMatches;
  await editFile(join(root, "file"), [{ oldText: "first", newText: "other" }]);
  await writeText(join(root, "sub/new"), "other words");
  assert.deepEqual([await count("first words"), await count("other words")], [0, 2]);
});

test("editFile reports its patch and its replacements", async (t) => {
  const root = tree(t, { "src/a.js": "one\n  two \nthree\none\n" });
  const edits = [
    { oldText: "two\nthree", newText: "" },
    { oldText: "one", newText: "$& 1", replaceAll: true },
  ];
  await assert.rejects(editFile(join(root, "src/a.js"), edits), { code: "ERR_NO_MATCH", edit: 0 });
  edits[0] = { oldText: "two\n", newText: "2\n" };
  assertHas(await editFile(join(root, "src/a.js"), edits, { relativeTo: root }), {
    patch: "--- a/src/a.js\n+++ b/src/a.js\n@@ -1,4 +1,4 @@\n-one\n-  two \n+$& 1\n+  2\n three\n-one\n+$& 1\n",
    added: 3,
    removed: 3,
    replacements: [
      { line: 1, match: "exact" },
      { line: 2, match: "tolerant" },
      { line: 4, match: "exact" },
    ],
  });
});

test("matching overlooks endings, trailing space, indentation and typography", async (t) => {
  for (const [before, oldText, newText, after] of [
    ["a\r\nb\r\n", "a\nb", "x\ny\nz", "x\r\ny\r\nz\r\n"],
    ["a\nb\n", "a\r\nb\r\n", "x\r\n", "x\n"],
    ["a\nb\n", "a\rb", "x\ry", "x\ny\n"],
    ["a\rb\r", "a\nb", "x\ny", "x\ry\r"],
    ["a\nb\r\nc\n", "a\nb\nc", "a\nb\nnew\nC", "a\nb\r\nnew\nC\n"],
    ["\ufeffa\n", "\ufeffa", "\ufeffb", "\ufeffb\n"],
    ["\ufeffa\n", "a", "\ufeffb", "\ufeffb\n"],
    ["a  \nb\t\nc\n", "a\nb", "a\nB", "a  \nB\nc\n"],
    ["  if a:\n    b\n", "if a:\n  b", "if a:\n  b\n\n  c", "  if a:\n    b\n\n    c\n"],
    ["a\n  b\n", "    a\n      b\n", "    a\n    c\n", "a\nc\n"],
    ["\tif a {\n\t\tb\n", "    if a {\n        b\n", "    if a {\n            c\n", "\tif a {\n\t\t\tc\n"],
    ["  a\n    b\n", "\ta\n\t\tb", "\ta\n\t\t\tc", "  a\n      c\n"],
    ["say(“it’s—a\u00a0b”)\nx\n", 'say("it\'s-a b")\nx', 'say("it\'s-a b")\ny', "say(“it’s—a\u00a0b”)\ny\n"],
    ["a\nb", "b\n", "c\nd\n", "a\nc\nd"],
    ["a\nb", "b\n", "b\nc\n", "a\nb\nc"],
    ["a \n  a\n", "  a\n", "  b\n", "a \n  b\n"],
  ]) {
    const path = fileWith(t, before);
    await editFile(path, { oldText, newText });
    assert.equal(fs.readFileSync(path, "utf8"), after, JSON.stringify(before));
  }
});

test("a doubtful edit is refused with what corrects it", async (t) => {
  const text = "function total(items) {\n  let sum = 0;\n  return sum;\n}\nif (a) {\n    return sum; \n}\nzzz\n";
  const path = fileWith(t, text);
  const edit = (oldText, newText = "x") => ({ oldText, newText });
  const noMatch = (line, text) => ({ code: "ERR_NO_MATCH", closest: { line, text } });
  for (const [edits, error] of [
    [[edit("return sum")], { code: "ERR_AMBIGUOUS", lines: [3, 6] }],
    [[edit("zz")], { code: "ERR_AMBIGUOUS", lines: [8, 8] }],
    [[edit("\t\treturn sum;")], { code: "ERR_AMBIGUOUS", lines: [3, 6] }],
    [[edit("zzz"), edit("let summ = 1;")], { ...noMatch(2, "  let sum = 0;"), edit: 1 }],
    [[edit("function total(list) {\n  let sum = 0;")], noMatch(1, "function total(items) {\n  let sum = 0;")],
    [[edit("if (a) {\nreturn sum;")], noMatch(5, "if (a) {\n    return sum; ")],
    [[edit("      let sum = 0;", "x")], noMatch(2, "  let sum = 0;")],
    [[edit("zzz", "yyy"), edit("yyy")], { code: "ERR_NO_MATCH", edit: 1 }],
    [[edit("let sum"), edit("sum = 0")], { code: "ERR_INVALID_ARG_VALUE", message: /overlap at line 2/ }],
    [[edit("")], { code: "ERR_INVALID_ARG_VALUE" }],
    [[], { code: "ERR_INVALID_ARG_VALUE" }],
    [[{ oldText: "zzz" }], { code: "ERR_INVALID_ARG_TYPE", message: /newText/ }],
  ]) {
    await assert.rejects(editFile(path, edits), error);
  }
  assert.equal(fs.readFileSync(path, "utf8"), text);
});

test("an edit leaves every other byte alone", async (t) => {
  const hex = (...all) => all.map((each) => Buffer.from(each, "hex"));
  const kinds = [
    { fillers: hex("c3a9", "f09f9880", "efbfbd"), added: "ü" },
    { mark: "\ufeff", fillers: hex("e9", "f09f98", "c3a9", "ff", "00") },
    { fillers: hex("e9", "e282", "80", "c3a9") },
    { encoding: "latin1", encode: latin1, fillers: hex("e9", "81", "ff"), added: "ü" },
    // 8790 and 81e0 are one character, so decoding and encoding again would change a byte.
    { encoding: "shift_jis", fillers: hex("8790", "81e0", "835c", "b1", "fd") },
    { encoding: "gb18030", fillers: hex("81308130", "d6d0", "ff") },
    { mark: "\ufeff", encode: utf16, fillers: hex("e900", "3dd800de", "0a0a"), added: "😀" },
    { mark: "\ufeff", encode: (text) => utf16(text).swap16(), fillers: hex("d83d", "00e9", "dc00") },
  ];
  const path = fileWith(t, "");
  for (let seed = 0; seed < 240; seed++) {
    const { chance, pick, some } = random(seed);
    const { mark = "", encoding, encode = Buffer.from, fillers, added = "" } = kinds[seed % kinds.length];
    const endings = pick([["\n"], ["\r\n"], ["\r"], ["\n", "\r\n"]]);
    const [before, after, edits] = [[encode(mark)], [encode(mark)], []];
    const both = (...parts) => [before, after].forEach((side) => side.push(...parts));
    for (let line = 0; line < 30; line++) {
      const ending = pick(endings);
      both(...some(line % 9 ? 3 : 3000, () => pick(fillers)));
      if (line === 29 || chance(0.2)) {
        const newText = pick(["", `new${added}`, "two\nlines"]);
        edits.unshift({ oldText: `<${line}>`, newText });
        before.push(encode(`<${line}>`));
        after.push(encode(newText.replace("\n", ending)));
        both(encode("."), ...some(2, () => pick(fillers)));
      }
      both(encode(ending));
    }
    fs.writeFileSync(path, Buffer.concat(before));
    await editFile(path, edits, { encoding });
    assert.ok(fs.readFileSync(path).equals(Buffer.concat(after)), `seed ${seed}`);
  }
});

test("readText returns up to 16 MiB unless maxBytes says otherwise", async (t) => {
  const path = join(tree(t, { file: `${"x".repeat(1023)}\n`.repeat(16_400) }), "file");
  const page = await readText(path);
  assert.deepEqual([page.lines.length, page.limitReached, page.totalLines], [16_384, true, 16_400]);
  assert.equal((await readText(path, { maxBytes: Infinity })).limitReached, false);
});
