import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { chmodSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { grep, grepStream, hasMatch, search } from "agent-natives";
import { host, paths, tree } from "../support/fixtures.mjs";

const lines = (result) => result.matches.map((match) => match.line);

test("a match has its path, line, number and UTF-16 column", async (t) => {
  const path = tree(t, { "b/c.txt": "one\n  é😀 hit hit \n", "a.txt": "hit", "none.txt": "x" });
  assert.deepEqual(await grep({ path, pattern: "hit" }), {
    matches: [
      { path: "a.txt", lineNumber: 1, line: "hit", column: 1 },
      { path: "b/c.txt", lineNumber: 2, line: "  é😀 hit hit ", column: 7 },
    ],
    totalMatches: 2,
    filesWithMatches: 2,
    filesSearched: 3,
    limitReached: false,
    skipped: { ignored: 0, hidden: 0, binary: 0, special: 0, tooLarge: 0, errors: [] },
  });
  assert.deepEqual(paths(await grep({ path: join(path, "b/c.txt"), pattern: "hit" })), ["c.txt"]);
});

test("the pattern options", () => {
  const found = (options) => lines(search("Foo\nfoo bar\nfoobar\nf.o\nÉTÉ\n", options));
  assert.deepEqual(found({ pattern: "été", ignoreCase: true }), ["ÉTÉ"]);
  assert.deepEqual(found({ pattern: "foo", smartCase: true }), ["Foo", "foo bar", "foobar"]);
  assert.deepEqual(found({ pattern: "Foo", smartCase: true }), ["Foo"]);
  assert.deepEqual(found({ pattern: "f.o", fixedStrings: true }), ["f.o"]);
  assert.deepEqual(found({ pattern: "foo", word: true }), ["foo bar"]);
  assert.deepEqual(found({ pattern: "o", invert: true }), ["ÉTÉ"]);
  assert.equal(hasMatch(Buffer.from("a\nB"), "^b$", { ignoreCase: true }), true);
  assert.equal(hasMatch("a\nB", "^b$"), false);
  assert.deepEqual(search("a\na\na", { pattern: "a", offset: 1, maxCount: 1 }), {
    matches: [{ lineNumber: 2, line: "a", column: 1 }],
    matchCount: 1,
    limitReached: true,
  });
});

test("a multiline hit is one match, even next to another, and with CRLF", () => {
  for (const end of ["\n", "\r\n"]) {
    const { matches } = search(["x", " a", "b", "a", "b", ""].join(end), { pattern: "a\\nb$", multiline: true });
    assert.deepEqual(matches, [
      { lineNumber: 2, line: ` a${end}b`, column: 2 },
      { lineNumber: 4, line: `a${end}b`, column: 1 },
    ]);
  }
  assert.throws(() => search("", { pattern: "a\\nb" }), { code: "ERR_INVALID_PATTERN", message: /multiline/ });
});

test("a multiline search sees the end of the last line, and a late NUL", async (t) => {
  assert.deepEqual(lines(search("a\nb", { pattern: "$", multiline: true })), ["a", "b"]);
  const path = tree(t, { file: `hit\n${"x\n".repeat(1e5)}hit\n\0\nhit\n` });
  for (const options of [{ pattern: "hit" }, { pattern: "hit\\n", multiline: true }]) {
    const { matches, skipped } = await grep({ path, ...options });
    assert.deepEqual([matches.map((match) => match.lineNumber), skipped.binary], [[1, 100_002], 1]);
  }
});

test("each match carries its own context, also at the end of a page", () => {
  const [first, ...rest] = search("1\n2\nhit\nhit\n5\n6\n", {
    pattern: "hit",
    context: 2,
    contextBefore: 1,
    maxCount: 1,
  }).matches;
  assert.deepEqual(rest, []);
  assert.deepEqual(first.contextBefore, [{ lineNumber: 2, line: "2" }]);
  assert.deepEqual(first.contextAfter, [
    { lineNumber: 4, line: "hit" },
    { lineNumber: 5, line: "5" },
  ]);
  assert.deepEqual(search("hit", { pattern: "hit", contextAfter: 1 }).matches[0].contextAfter, []);
});

test("maxColumns cuts an excerpt around the hit", () => {
  for (const filler of ["x", "語", "😀"]) {
    const [match] = search(filler.repeat(4000) + "needle" + filler.repeat(4000), {
      pattern: "needle",
      maxColumns: 80,
    }).matches;
    assert.match(match.line, new RegExp(`^(${filler})+needle(${filler})+$`));
    assert.ok(match.line.length <= 80 && match.line.length > 76);
    assert.deepEqual([match.truncated, match.column], [true, 4000 * filler.length + 1]);
  }
  assert.deepEqual(search("語語語", { pattern: "語", maxColumns: 3 }).matches, [
    { lineNumber: 1, line: "語語語", column: 1 },
  ]);
});

test("a cut match that spans lines has the number of its last line", async (t) => {
  const text = `first\nbegin\n${"middle\n".repeat(50)}end\nlast\n`;
  const path = tree(t, { text });
  for (const [pattern, maxColumns, expected] of [
    ["(?s)begin.*end", 40, [2, true, 53]],
    ["(?s)begin.*end", 4000, [2, undefined, undefined]],
    ["begin", 3, [2, true, undefined]],
  ]) {
    const options = { pattern, maxColumns, multiline: true };
    for (const { matches } of [search(text, options), await grep({ path, ...options })]) {
      assert.deepEqual(
        matches.map((match) => [match.lineNumber, match.truncated, match.lastLineNumber]),
        [expected],
      );
    }
  }
});

test("files as people save them give clean lines", async (t) => {
  const text = "\ufeffcafé;\r\nnext\r\n";
  const path = tree(t, {
    crlf: text.slice(1),
    utf8: text,
    utf16le: Buffer.from(text, "utf16le"),
    utf16be: Buffer.from(text, "utf16le").swap16(),
  });
  assert.deepEqual(lines(await grep({ path, pattern: "^caf.;$" })), Array(4).fill("café;"));
  assert.deepEqual(lines(await grep({ path, pattern: "\\s$" })), []);
  assert.equal((await grep({ path, pattern: ";\\r" })).totalMatches, 4);
  const latin1 = tree(t, { file: Buffer.from("café;\n", "latin1") });
  assert.deepEqual(lines(await grep({ path: latin1, pattern: ";$" })), ["caf\ufffd;"]);
  assert.deepEqual(lines(await grep({ path: latin1, pattern: "é", encoding: "latin1" })), ["café;"]);
});

test("hits far into huge files and huge lines are found", async (t) => {
  const path = tree(t, { lines: "filler line\n".repeat(4_400_000) + "a needle", one: "z".repeat(5e6) + " needle z" });
  for (const options of [
    { pattern: "needle" },
    { pattern: "[m-n]e+dle\\s?", multiline: true },
    { pattern: "NEEDLE", ignoreCase: true, word: true },
  ]) {
    const { matches } = await grep({ path, maxColumns: 20, ...options });
    assert.deepEqual(
      matches.map((match) => [match.lineNumber, match.column]),
      [
        [4_400_001, 3],
        [1, 5e6 + 2],
      ],
    );
  }
});

test("binary and oversized files are counted, and searched on request", async (t) => {
  const path = tree(t, { "a.c": "hit\n\0", "b.c": "hit hit hit", "late.c": "x\n".repeat(1e6) + "\0\nhit" });
  const result = await grep({ path, pattern: "hit" });
  assert.deepEqual([paths(result), result.skipped.binary], [["b.c"], 2]);
  assert.deepEqual(paths(await grep({ path, pattern: "hit", binary: true })), ["a.c", "b.c", "late.c"]);
  const small = await grep({ path, pattern: "hit", binary: true, maxFileSize: 5 });
  assert.deepEqual([paths(small), small.skipped.tooLarge], [["a.c"], 2]);
});

test("modes, per-file limits and file filters", async (t) => {
  const path = tree(t, { "a.ts": "x\nx\nx", "b.rs": "x", "lib/c.ts": "x", "lib/c.test.ts": "x", ".env": "x" });
  const find = (options) => grep({ path, pattern: "x", ...options });
  const counts = await find({ mode: "count", type: "ts", maxDepth: 1 });
  assert.deepEqual([counts.matches.map((match) => match.matchCount), counts.totalMatches], [[3], 3]);
  assert.deepEqual(paths(await find({ mode: "filesWithMatches", maxCount: 3 })), [".env", "a.ts", "b.rs"]);
  const capped = await find({ glob: "a.ts", maxCountPerFile: 2 });
  assert.deepEqual([capped.totalMatches, capped.limitReached], [2, true]);
  assert.equal((await find({ glob: "a.ts", maxCountPerFile: 3, maxCount: 3 })).limitReached, false);
  assert.deepEqual(paths(await find({ glob: ["lib/", "*.rs", "!*.test.ts"] })), ["b.rs", "lib/c.ts"]);
  assert.deepEqual(paths(await find({ exclude: ["lib", "*.ts"], hidden: false })), ["b.rs"]);
});

test("pages add up to the whole, and a page ends the work early", async (t) => {
  const path = tree(
    t,
    Object.fromEntries(Array.from({ length: 400 }, (_, i) => [`d${i % 7}/f${i}`, "x\n".repeat(i % 4)])),
  );
  const whole = await grep({ path, pattern: "x", context: 1 });
  const paged = [];
  for (let page; !page || page.limitReached; paged.push(...page.matches)) {
    page = await grep({ path, pattern: "x", context: 1, offset: paged.length, maxCount: 37 });
    assert.equal(page.filesWithMatches, new Set(paths(page)).size);
  }
  assert.deepEqual(paged, whole.matches);
  assert.ok((await grep({ path, pattern: "x", maxCount: 2 })).filesSearched < 5);
  const streamed = [];
  for await (const match of grepStream({ path, pattern: "x", context: 1 })) streamed.push(match);
  assert.deepEqual(streamed, whole.matches);
});

test(
  "odd entries are accounted for, and the rest is returned",
  { skip: process.platform !== "linux" && "needs Linux file names" },
  async (t) => {
    const path = tree(t, { "dir/a": "hit", "locked/b": "hit" });
    execFileSync("mkfifo", [join(path, "fifo")]);
    symlinkSync("..", join(path, "dir/loop"));
    symlinkSync("nowhere", join(path, "broken"));
    writeFileSync(Buffer.from(`${path}/n\xff`, "latin1"), "hit");
    chmodSync(path, 0o755);
    chmodSync(join(path, "locked"), 0);
    const { stdout } = await host(`
    if (process.getuid() === 0) process.setuid(65534);
    const find = (followSymlinks) => natives.grep({ path: ${JSON.stringify(path)}, pattern: "hit", followSymlinks });
    console.log(JSON.stringify([await find(false), await find(true)]));`);
    chmodSync(join(path, "locked"), 0o755);
    const [plain, following] = JSON.parse(stdout);
    const errors = (result) => result.skipped.errors.map(({ path, code }) => `${code} ${path}`);
    assert.deepEqual(
      [paths(plain), plain.skipped.special, errors(plain)],
      [["dir/a"], 3, ["EACCES locked", "EILSEQ n\ufffd"]],
    );
    assert.deepEqual(errors(following), ["ENOENT broken", "ELOOP dir/loop", "EACCES locked", "EILSEQ n\ufffd"]);
  },
);

test("a file deleted mid-search is reported", async (t) => {
  const files = Array.from({ length: 100 }, (_, i) => [`f${100 + i}`, "hit\n".repeat(10_000)]);
  const path = tree(t, { ...Object.fromEntries(files), last: "hit" });
  let removed = false;
  const result = await grep({ path, pattern: "hit" }, () => {
    if (!removed) rmSync(join(path, "last"));
    removed = true;
  });
  assert.deepEqual([result.totalMatches, result.skipped.errors], [1e6, [{ path: "last", code: "ENOENT" }]]);
});

test("bad input rejects with a code", async (t) => {
  const path = tree(t);
  await assert.rejects(grep({ path, pattern: "a(" }), { code: "ERR_INVALID_PATTERN", message: / {4}a\(\n {5}\^/ });
  const cases = {
    ERR_INVALID_PATTERN: [{ pattern: "a)(b" }, { glob: "[a" }, { pattern: "(\\w{999}){999}" }],
    ENOENT: [{ path: join(path, "missing") }],
    ERR_INVALID_ARG_VALUE: [
      { maxCount: -1 },
      { context: 1.5 },
      { type: "nope" },
      { mode: "all" },
      { encoding: "x" },
      { path: "\0" },
    ],
    ERR_INVALID_ARG_TYPE: [{ pattern: undefined }, { pattern: /a/ }, { hidden: 1 }, { glob: [1] }, { maxCount: "1" }],
    ERR_LIMIT: [{ pattern: "a".repeat(2e6) }],
  };
  for (const [code, inputs] of Object.entries(cases)) {
    for (const input of inputs) await assert.rejects(grep({ path, pattern: "a", ...input }), { code });
  }
  await assert.rejects(grep(), { code: "ERR_INVALID_ARG_TYPE" });
  await assert.rejects(grep({ pattern: 1 }), { message: "Invalid pattern: expected a string, got 1" });
  await assert.rejects(grepStream({ path, pattern: "(" }).next(), { code: "ERR_INVALID_PATTERN" });
  assert.throws(() => search(1, { pattern: "a" }), { code: "ERR_INVALID_ARG_TYPE" });
});
