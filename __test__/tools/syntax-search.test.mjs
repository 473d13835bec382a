// `symbols`, and `grep` with `structural`.
import assert from "node:assert/strict";
import { test } from "node:test";
import { toolsFor } from "../support/tools.mjs";

const FILES = {
  ".ignore": "built/\n",
  "a.ts": "class Shop {\n  open(): void {\n    log(1);\n  }\n}\n// log(2)\nconst x = log(log(3));\n",
  "b.py": "def open(door):\n    log(\n        door)\n",
  "built/c.js": "function hidden() { log(4); }\n",
  "d.kt": "fun elsewhere() {}\n",
};
const withoutSkipped = (text) => text.replace(/\n\[Skipped: .*/, "");

test("symbols gives definitions and uses under their files, in pages", async (t) => {
  const { ok, call } = await toolsFor(t, FILES);
  const symbols = async (input) => withoutSkipped(await ok("symbols", input));
  const [method, free] = ["a.ts\n2-4:open(): void [in Shop]", "b.py\n1-3:def open(door)"];
  assert.equal(await symbols({ name: "open" }), `${method}\n\n${free}`);
  for (const name of ["Shop.open", "Shop::open", "Shop#open", "Shop.open()"])
    assert.equal(await symbols({ name }), method);
  assert.equal(await symbols({ name: "open", limit: 1 }), `${method}\n[Results 1-1. For more, pass offset=1]`);
  assert.equal(await symbols({ name: "open", offset: 1 }), free);
  assert.equal(
    await symbols({ name: "log", references: true, path: "a.ts" }),
    "a.ts\n3:log(1); [in Shop.open]\n7:const x = log(log(3)); [in x]\n[Another use in line 7]",
  );
  assert.deepEqual((await call("symbols", { name: "Shop" })).details, {
    matches: [{ path: "a.ts", lineNumber: 1, endLine: 5, line: "class Shop", kind: "class" }],
    hasMore: false,
  });
});

test("symbols says what to try when nothing is defined", async (t) => {
  const { ok, fails } = await toolsFor(t, FILES);
  assert.match(await ok("symbols", { name: "log" }), /^\[No definition of log was found\. Try references=true.*grep/);
  assert.match(await ok("symbols", { name: "Store.open" }), /Try name=open alone/);
  assert.match(await ok("symbols", { name: "nobody", references: true }), /No code uses nobody/);
  assert.match(await ok("symbols", { name: "elsewhere" }), /in other languages, with the same words: d\.kt/);
  assert.match(await ok("symbols", { name: "hidden" }), /1 ignored \(include_ignored=true/);
  assert.match(await ok("symbols", { name: "hidden", include_ignored: true }), /^built\/c\.js\n1:function hidden\(\)$/);
  assert.match(await fails("symbols", { name: "elsewhere", path: "d.kt" }), /not supported.*Use grep/);
});

test("a structural grep takes grep's other input", async (t) => {
  const { ok } = await toolsFor(t, FILES);
  const grep = async (input) => withoutSkipped(await ok("grep", { pattern: "log($A)", structural: true, ...input }));
  const [ts, py] = [
    "a.ts\n3:    log(1);\n7:const x = log(log(3));\n[Another match in line 7]",
    "b.py\n2:    log(\n3:        door)",
  ];
  for (const [input, expected] of [
    [{}, `${ts}\n\n${py}`],
    [{ multiline: true, type: "py" }, py],
    [{ type: "ts,tsx" }, ts],
    [{ glob: "*.py" }, py],
    [{ offset: 3 }, py],
    [{ offset: 2, limit: 1 }, "a.ts\n7:const x = log(log(3));\n[Results 3-3. For more, pass offset=3]"],
    [{ mode: "count" }, "a.ts:3\nb.py:1"],
    [{ mode: "count", limit: 1 }, "a.ts:3\n[Results 1-1. For more, pass offset=1]"],
    [{ mode: "files_with_matches" }, "a.ts\nb.py"],
    [{ mode: "files_with_matches", offset: 1, include_ignored: true }, "b.py\nbuilt/c.js"],
    [{ path: "b.py", before: 5 }, "b.py\n1-def open(door):\n2:    log(\n3:        door)"],
    [
      { path: "a.ts", context: 1 },
      "a.ts\n2-  open(): void {\n3:    log(1);\n4-  }\n6-// log(2)\n7:const x = log(log(3));\n[Another match in line 7]",
    ],
  ])
    assert.equal(await grep(input), expected);
  assert.match(await grep({ glob: "*.rs" }), /The glob \*\.rs selects no file/);
  assert.match(await grep({ pattern: "log($A, $B)" }), /\$\$\$ for any number[^]*No matches/);
});

test("a structural grep refuses what it cannot honour", async (t) => {
  const { ok, fails } = await toolsFor(t, FILES);
  for (const [input, expected] of [
    [{ literal: true }, /^literal does not go with structural/],
    [{ ignore_case: true }, /^ignore_case does not go with structural/],
    [{ type: "ts,py" }, /type is one language/],
    [
      { type: "kotlin" },
      /"kotlin" is not supported\. The languages are .*bash\. For other files, leave out structural\.$/,
    ],
    [{ type: "json" }, /leave out structural/],
    [{ pattern: "log(($A" }, /^Invalid pattern/],
  ])
    assert.match(await fails("grep", { pattern: "log($A)", structural: true, ...input }), expected);
  assert.match(await ok("grep", { pattern: "log\\($A\\)" }), /pass structural=true/);
});

test("a long match, and one far along its line, are cut and say so", async (t) => {
  const long = `outer(\n${"  inner(1),\n".repeat(30)});\n`;
  const { ok } = await toolsFor(t, { "a.js": long, "b.js": `${"pad();".repeat(500)}last(1);pad();\n` });
  const grep = (pattern) => ok("grep", { pattern, structural: true });
  assert.match(await grep("outer($$$)"), /\n12: {2}inner\(1\),\n\[20 more lines of this match: read a\.js:13-32]$/);
  assert.equal(await grep("last($A)"), "b.js\n1:[…] last(1) […]\n[[…] marks a cut line; read shows all of it]");
});
