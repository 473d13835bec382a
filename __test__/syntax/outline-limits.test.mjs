import assert from "node:assert/strict";
import { test } from "node:test";
import { assertOutline, listing, outlineOf } from "./support/outlines.mjs";

/** Far above what linear work takes, and far below quadratic. */
const IN_TIME = { timeoutMs: 60_000 };
const numbered = (count, make) => Array.from({ length: count }, (_, number) => make(number)).join("");

test("a byte-order mark, CRLF and names in other scripts", async (t) => {
  const text = "\uFEFFclass Größe:\r\n    def 计算(self,\r\n            ы):\r\n        pass\r\n\r\nπ = 3\r\n";
  const expected = "class Größe 1-4 | class Größe\n  method 计算 2-4 | def 计算(self, ы)\nvariable π 6-6 | π = 3";
  await assertOutline(t, "a.py", text, expected);
  await assertOutline(t, "a.md", "\uFEFF# Größe\r\n\r\n计算\r\n", "heading Größe 1-3 | # Größe");
});

test("an empty file has no symbols", async (t) => {
  for (const extension of "ts tsx js py rs go java cs rb php sh md".split(" ")) {
    await assertOutline(t, `a.${extension}`, "", "");
  }
});

test("a long signature is cut", async (t) => {
  const { symbols } = await outlineOf(t, "a.js", `function f(${numbered(1000, (n) => `é${n}, `)}) {}`);
  assert.match(symbols[0].signature, /^function f\(é0, .{184}…$/u);
});

test("100,000 nested brackets, closed or not", async (t) => {
  const [open, close] = ["(".repeat(100_000), ")".repeat(100_000)];
  for (const value of [`${open}1${close}`, open]) {
    const { symbols } = await outlineOf(t, "a.js", `function a() {\n  ${value}\n}\nfunction b() {}\n`, IN_TIME);
    assert.deepEqual(listing(symbols), ["function a 1-3 | function a()", "function b 4-4 | function b()"]);
  }
});

test("20,000 nested functions", async (t) => {
  let { symbols } = await outlineOf(t, "a.rs", "fn f() {".repeat(20_000) + "}".repeat(20_000), IN_TIME);
  let depth = 0;
  for (; symbols.length > 0; symbols = symbols[0].children) depth++;
  assert.equal(depth, 20_000);
});

test("200,000 members, on one line or in one statement", async (t) => {
  const methods = await outlineOf(t, "a.js", `class A{${numbered(200_000, (n) => `m${n}(){}`)}}`, IN_TIME);
  assert.equal(methods.symbols[0].children.length, 200_000);
  const fields = await outlineOf(t, "A.java", `class A{int a${numbered(199_999, (n) => `,a${n}`)};}`, IN_TIME);
  assert.equal(fields.symbols[0].children.length, 200_000);
});

test("a file with an error in each of 5,000 functions keeps them all", async (t) => {
  const text = numbered(5000, (n) => `function f${n}() {\n  call(1, 2;\n}\n`);
  const { symbols, mayBeIncomplete } = await outlineOf(t, "a.js", text, IN_TIME);
  assert.deepEqual([symbols.length, mayBeIncomplete], [5000, true]);
});
