// `read` with `symbol` and `outline`.
import assert from "node:assert/strict";
import { test } from "node:test";
import { toolsFor } from "../support/tools.mjs";

const SHOP = `import { a } from "a"; /* not its comment */
/**
 * Sells src/*.ts.
 */
export class Shop {
  // Not this one.

  // At nine.
  open(): void {
    a();
  }
  close(): void {}
}
function open() {}
`;
const FILES = {
  "a.ts": SHOP,
  "b.md": "# Title\n\n## Set up\ntext\n### Deeper\nmore\n## Use\nlast\n",
  "c.txt": "text\n",
};

const numbered = (text, first, last) =>
  text
    .split("\n")
    .map((line, index) => `${index + 1}\t${line}`)
    .slice(first - 1, last)
    .join("\n");
const shop = (first, last) => numbered(SHOP, first, last);

/** Classes of ten methods, in 32 lines each. */
const classes = (count) =>
  Array.from({ length: count }, (_, number) => {
    const methods = Array.from(
      { length: 10 },
      (_, index) => `  m${index}(argument) {\n    return argument + ${"1".repeat(60)};\n  }\n`,
    );
    return `class C${number} {\n${methods.join("")}}\n`;
  }).join("");

test("symbol reads a definition with the comment right above it", async (t) => {
  const { ok, call } = await toolsFor(t, { ...FILES, "d.py": "x = 1  # no\n# Yes.\n@cached\ndef f():\n    pass\n" });
  assert.equal(await ok("read", { path: "a.ts", symbol: "Shop" }), shop(2, 13));
  for (const symbol of ["Shop.open", "Shop::open", "Shop#open", "Shop.open()"])
    assert.equal(await ok("read", { path: "a.ts", symbol }), shop(8, 11));
  assert.equal(await ok("read", { path: "a.ts", symbol: "open" }), `${shop(8, 11)}\n\n${shop(14, 14)}`);
  assert.equal(await ok("read", { path: "d.py", symbol: "f" }), "2\t# Yes.\n3\t@cached\n4\tdef f():\n5\t    pass");
  for (const symbol of ["Set up", "## set up", "Title.Set up"])
    assert.equal(await ok("read", { path: "b.md", symbol }), numbered(FILES["b.md"], 3, 6));
  const { details } = await call("read", { path: "a.ts", symbol: "close" });
  assert.deepEqual(details, { path: "a.ts", startLine: 12, endLine: 12, totalLines: 14 });
});

test("offset, limit and a range narrow a symbol, or are refused", async (t) => {
  const { ok, fails } = await toolsFor(t, FILES);
  const read = (input) => ok("read", { path: "a.ts", symbol: "Shop", ...input });
  assert.equal(await read({ limit: 4 }), `${shop(2, 5)}\n[Shop goes on to line 13. For more, pass offset=5]`);
  assert.equal(await read({ offset: 5 }), shop(6, 13));
  assert.equal(await read({ path: "a.ts:9-11" }), shop(9, 11));
  assert.equal(await read({ path: "a.ts:13", symbol: "open" }), shop(14, 14));
  assert.equal(
    await read({ symbol: "open", limit: 2 }),
    "9-11 open(): void\n14 function open()\n[open has 2 definitions, which do not fit together. Read one by its lines, as in path=a.ts:9-11]",
  );
  assert.match(
    await fails("read", { path: "a.ts", symbol: "Shop", offset: 13 }),
    /^Shop is at 5-13, outside the lines/,
  );
  assert.match(await fails("read", { path: "a.ts:1-5", outline: true }), /no range of lines/);
});

test("an unknown name, a folder and another language say what to try", async (t) => {
  const { fails } = await toolsFor(t, FILES);
  const read = (symbol) => fails("read", { path: "a.ts", symbol });
  assert.match(await read("clse"), /^a\.ts does not define clse\. Similar names: Shop\.close\. outline=true/);
  assert.match(await read("Store.open"), /Similar names: Shop\.open, open\./);
  assert.match(await read("zzzzzz"), /It has Shop, open\./);
  for (const input of [{ symbol: "a" }, { outline: true }]) {
    assert.match(
      await fails("read", { path: "c.txt", ...input }),
      /^c\.txt is not in a language that has outlines.*grep/,
    );
    assert.match(await fails("read", { path: ".", ...input }), /is a folder/);
  }
});

test("outline lists what a file defines, in pages", async (t) => {
  const { ok } = await toolsFor(t, { ...FILES, "broken.ts": "function a() {}\nclass {{{ (\n", "empty.ts": "" });
  const outline = (input) => ok("read", { path: "a.ts", outline: true, ...input });
  const ofShop = "5-13 export class Shop\n  9-11 open(): void\n  12 close(): void";
  assert.equal(await outline(), `${ofShop}\n14 function open()`);
  assert.equal(await outline({ symbol: "Shop" }), ofShop);
  assert.equal(
    await outline({ offset: 1, limit: 1 }),
    "  9-11 open(): void\n[4 symbols in all. For more, pass offset=2]",
  );
  assert.equal(await outline({ offset: 9 }), "[The outline has only 4 symbols]");
  assert.match(await outline({ path: "broken.ts" }), /^1 function a\(\)\n[^]*did not parse/);
  assert.match(await outline({ path: "empty.ts" }), /No symbols/);
});

test("a symbol's lines count as read, and an outline does not", async (t) => {
  const { ok, fails } = await toolsFor(t, { "a.js": "function a() {}\nfunction b() {}\n" });
  for (const input of [{ outline: true }, { symbol: "a" }]) {
    await ok("read", { path: "a.js", ...input });
    assert.match(await fails("write", { path: "a.js", content: "" }), /not read/);
  }
  await ok("read", { path: "a.js", symbol: "b" });
  await ok("write", { path: "a.js", content: "" });
});

test("a file that does not fit comes with the outline of its rest, as deep as fits", async (t) => {
  const files = { "2.js": classes(2), "8.js": classes(8), "200.js": classes(200), "8.txt": classes(8) };
  const { call, ok } = await toolsFor(t, files, { maxOutputChars: 2000 });
  for (const [path, title, lastRow] of [
    ["2.js", "Outline of the rest. symbol reads one", /^ {2}61-63 m9\(argument\)$/],
    [
      "8.js",
      "Outline of the rest, without deeper levels: outline=true has them. symbol reads one",
      /^225-256 class C7$/,
    ],
    [
      "200.js",
      "Outline of the rest, without deeper levels and signatures: outline=true has them. symbol reads one",
      /^\[And \d+ more]$/,
    ],
  ]) {
    const { content, details } = await call("read", { path });
    const [{ text }, { endLine, totalLines }] = [content[0], details];
    assert.ok(text.length <= 2000 && text.startsWith(`${numbered(files[path], 1, endLine)}\n[${title}]\n`), text);
    assert.match(text.split("\n").at(-2), lastRow);
    assert.equal(text.split("\n").at(-1), `[${totalLines} lines in all. For more, pass offset=${endLine}]`);
  }
  assert.match(await ok("read", { path: "8.js", limit: 2000 }), /Outline of the rest/);
  for (const input of [
    { path: "8.js", limit: 5 },
    { path: "8.js:3-9" },
    { path: "8.js", offset: 250 },
    { path: "8.txt" },
  ])
    assert.doesNotMatch(await ok("read", input), /Outline/);
});

test("the pages of a file with outlines give each line once, and add up to a whole read", async (t) => {
  for (const maxOutputChars of [200, 700, 3000]) {
    const { call, ok } = await toolsFor(t, { "a.js": classes(3).replace(/1{60}/g, "1") }, { maxOutputChars });
    const numbers = [];
    while (numbers.length < 96) {
      const { text } = (await call("read", { path: "a.js", offset: numbers.length })).content[0];
      assert.ok(text.length <= maxOutputChars);
      numbers.push(...text.match(/^\d+(?=\t)/gm).map(Number));
    }
    assert.deepEqual(
      numbers,
      Array.from({ length: 96 }, (_, index) => index + 1),
    );
    await ok("write", { path: "a.js", content: "" });
  }
});
