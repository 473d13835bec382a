// The tools' check of a change, with the patches that editFile and applyPatch give.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import { applyPatch, diff, editFile } from "agent-natives";
import { unixOnly } from "../support/files.mjs";
import { tree } from "../support/fixtures.mjs";
import { FENCED, LOOKS_BROKEN, PARSES_BUT_BROKEN } from "./support/checks.mjs";

const require = createRequire(import.meta.url);
const native = require(Object.keys(require.cache).find((path) => /agent-natives.*\.node$/.test(path)));

async function addedToFiles(patch, cwd, isApplied, encoding) {
  const call = new native.Call();
  await native.addedSyntaxErrors(call, patch, cwd, isApplied, encoding);
  let sent = "";
  while (!call.isFinished()) sent += (await call.next()) ?? "";
  return JSON.parse(`[${sent.slice(0, -1)}]`);
}

async function added(patch, cwd, isApplied, encoding) {
  return (await addedToFiles(patch, cwd, isApplied, encoding)).flatMap(({ path, errors }) =>
    errors.map(({ line, column, message }) => `${path}:${line}:${column} ${message}`),
  );
}

/** What `change` adds, which must be the same after a dry run and after the real one. */
async function addedBy(cwd, change, encoding) {
  const foreseen = await added(await change(true), cwd, false, encoding);
  assert.deepEqual(await added(await change(false), cwd, true, encoding), foreseen);
  return foreseen;
}

function addedByEdit(t, name, content, oldText, newText, encoding) {
  const cwd = tree(t, { [name]: content });
  const edit = (dryRun) => editFile(join(cwd, name), { oldText, newText }, { relativeTo: cwd, dryRun, encoding });
  return addedBy(cwd, async (dryRun) => (await edit(dryRun)).patch, encoding);
}

function addedByPatch(t, files, patch) {
  const cwd = tree(t, files);
  const apply = (dryRun) => applyPatch(patch, { cwd, dryRun });
  return addedBy(cwd, async (dryRun) => (await apply(dryRun)).files.map((file) => file.patch).join(""));
}

const envelope = (...lines) => ["*** Begin Patch", ...lines, "*** End Patch\n"].join("\n");
const newFile = (name, text) => envelope(`*** Add File: ${name}`, text.replace(/^/gm, "+"));

test("an edit is judged in any encoding and with any line endings", async (t) => {
  const text = 'a("é");\nb("é", 1);';
  const contents = [
    [text],
    [`${text}\n`],
    [`\ufeff${text.replace("\n", "\r\n")}\r\n`],
    [text.replace("\n", "\r")],
    [Buffer.from(`\ufeff${text}`, "utf16le")],
    [Buffer.from(text, "latin1"), "latin1"],
  ];
  for (const [content, encoding] of contents) {
    assert.deepEqual(await addedByEdit(t, "a.js", content, "1)", "1])", encoding), ['a.js:2:9 unexpected "]"']);
    assert.deepEqual(await addedByEdit(t, "a.js", content, "1)", "2)", encoding), []);
  }
});

test("a name that the patch quotes is found", unixOnly, async (t) => {
  for (const name of ['a "b".py', "a b\t.py", "é/ü.py"]) {
    assert.deepEqual(await addedByEdit(t, name, "a(1)\n", ")", ""), [`${name}:1:2 "(" is never closed`]);
  }
});

test("an old error is not added, though it moves or is mended in part", async (t) => {
  for (const broken of ["let a = ;", "f(1;", 'let a = "b;', "}"]) {
    const text = `first();\n${broken}\nlast();\n`;
    assert.deepEqual(await addedByEdit(t, "a.ts", text, "first();", "one();\ntwo();"), [], broken);
    assert.deepEqual(await addedByEdit(t, "a.ts", text, "last();", "if (c) {\n  d();\n}"), [], broken);
  }
  assert.deepEqual(await addedByEdit(t, "a.ts", 'a("b);\nf(1;\ng(2;\n', '"b', '"b"'), []);
});

test("a new error is named beside an old one", async (t) => {
  const below = "\nfunction g() {\n  h(1);\n}\n";
  for (const broken of ["let a = ;", "f(1;", "}"]) {
    assert.deepEqual(await addedByEdit(t, "a.ts", broken + below, "h(1)", "h(1"), ['a.ts:3:4 "(" is never closed']);
  }
  assert.deepEqual(await addedByEdit(t, "a.ts", `let a = ;${below}`, "h(1)", "h(1 b)"), ['a.ts:3:7 unexpected "b"']);
  const unended = "#ifdef A\nvoid g() {\n  h(1);\n}\n";
  assert.deepEqual(await addedByEdit(t, "a.c", unended, "h(1)", "h(1"), ['a.c:3:4 "(" is never closed']);
  const template = '{\n  "a": {{ b }},\n  "c": [1]\n}\n';
  assert.deepEqual(await addedByEdit(t, "a.json", template, "[1]", "[1"), ['a.json:3:8 "[" is never closed']);
});

test("C is judged by its brackets alone, with one branch of each #if", async (t) => {
  const text = "#ifdef A\nint __init f(int a) {\n#else\nint f(void) {\n#endif\n\teach(a) {\n\t\tg(int, a);\n\t}\n}\n";
  assert.deepEqual(await addedByPatch(t, {}, newFile("a.c", `${text}#if 0\nit's {\n#endif`)), []);
  assert.deepEqual(await addedByEdit(t, "a.c", text, "\t}\n", ""), ['a.c:7:13 missing "}" for the "{" on line 6']);
});

test("valid code that a grammar does not know raises no alarm", async (t) => {
  const files = [
    ["a.ts", "export interface A<in B, out C> {}"],
    ["a.ts", 'export type * from "a";'],
    ["a.ts", "interface A {\n  <B>(b: B): void\n  <C>(c: C, d: C): void\n}"],
    ["a.ts", "const a = css<{ b: boolean }>`c`;"],
    ["a.d.ts", "export default function (): { a: 1 };"],
    ["a.tsx", 'const a = <b c="?d=1&e=2">Q&A</b>;'],
    ["a.js", "// @flow\nconst a = <T>(b: ?T): {| c: T |} => b;"],
    ["a.js", 'export * from "a" with { type: "json" };'],
    ["a.py", "type A[B = int] = list[B]"],
    ["a.py", "if a:\n    b = (1 +\n  2)"],
    ["a.rs", 'unsafe extern "C" {\n    pub safe fn a();\n}'],
    ["a.rs", "fn f() {\n    let A {\n        #[cfg(b)]\n        b,\n    } = c;\n}"],
    ["a.go", "package a\n\nvar b = new(1)"],
    ["A.java", "import module java.base;"],
    ["a.cs", "class A {\n  void F() {\n    b?.C = 1;\n  }\n}"],
    ["a.cpp", "class API A : B {\n  Q_OBJECT\n};"],
    ["a.sh", "for a in; do b; done"],
    ["a.json", '{ "a": {{ b }} }'],
  ];
  for (const [name, text] of files) assert.deepEqual(await addedByPatch(t, {}, newFile(name, text)), [], text);
});

test("errors that a grammar lets through are named, and their valid neighbours are not", async (t) => {
  for (const [name, text, error] of [...PARSES_BUT_BROKEN, ...FENCED]) {
    assert.equal((await addedByPatch(t, {}, newFile(name, text)))[0], `${name}:${error}`, text);
  }
  for (const [name, text] of LOOKS_BROKEN) assert.deepEqual(await addedByPatch(t, {}, newFile(name, text)), [], text);
});

test("such an error is not added if it was there", async (t) => {
  for (const [name, text] of [...PARSES_BUT_BROKEN, ...FENCED]) {
    assert.deepEqual(await addedByEdit(t, name, `${text}\nlast\n`, "last", "other"), [], text);
  }
  assert.deepEqual(await addedByEdit(t, "a.js", "f(,1);\n\ng(1);\n", "g(", "g(,"), ['a.js:3:3 unexpected ","']);
  assert.deepEqual(await addedByEdit(t, "a.js", "f(,1);\n\nlet a = ;\n", "= ", "= 1"), []);
});

test("a file of Python 2 may get another print", async (t) => {
  for (const above of ["print 'a'", "print >>f, 'a'", "#!/usr/bin/python2"]) {
    assert.deepEqual(await addedByEdit(t, "a.py", `${above}\nb()\n`, "b()", "print 'b'"), [], above);
  }
});

test("the added errors are cut at 50, and the result says so", async (t) => {
  const cwd = tree(t, { "a.js": "a();\n" });
  for (const line of ["f(1;\n", "let a = ;\nb();\n", "f(,1);\n"]) {
    for (const count of [50, 51, 200]) {
      const { patch } = await diff("a();\n", line.repeat(count), { oldPath: "a.js", newPath: "a.js" });
      const [{ errors, limitReached }] = await addedToFiles(patch, cwd, false);
      assert.deepEqual([errors.length, limitReached], [50, count > 50], line);
    }
  }
});

test("bash is judged beside code that its grammar refuses", async (t) => {
  const text = "for a in; do b; done\n\nif c; then\n  d\nfi\n";
  assert.deepEqual(await addedByEdit(t, "a.sh", text, "fi\n", ""), ['a.sh:4:4 missing "fi"']);
  const script = "for i do echo $i; done\ncat <<A <<B\na\nA\nb\nB\nf() { }";
  assert.deepEqual(await addedByPatch(t, {}, newFile("a.sh", script)), ['a.sh:7:5 expected a command after "{"']);
});

test("each file of a patch is judged by its first and its last text", async (t) => {
  const files = {
    "moved.py": "a(\nb = 1\n",
    "old.py": "a(1)\n",
    "twice.py": "a(1)\n",
    "gone.py": "a\n",
    "a.bin": "\0",
  };
  const patch = envelope(
    ...["*** Add File: new.py", "+if a:"],
    ...["*** Add File: notes.md", "+("],
    ...["*** Delete File: a.bin", "*** Delete File: gone.py"],
    ...["*** Update File: moved.py", "*** Move to: there.py", "@@", "-b = 1", "+b = 2"],
    ...["*** Update File: old.py", "*** Move to: renamed.py", "@@", "-a(1)", "+a(1"],
    ...["*** Update File: twice.py", "@@", "-a(1)", "+a(2"],
    ...["*** Update File: twice.py", "@@", "-a(2", "+a(3)]"],
  );
  assert.deepEqual(await addedByPatch(t, files, patch), [
    'new.py:1:5 expected an indented block after ":"',
    'renamed.py:1:2 "(" is never closed',
    'twice.py:1:5 unexpected "]"',
  ]);
});

test("a file that cannot be judged is left out", async (t) => {
  const cwd = tree(t);
  const { patch } = await diff("a(1)\n", "a(1\n", { oldPath: "a.py", newPath: "a.py" });
  assert.deepEqual(await added(patch, cwd, true), []);
  for (const content of ["b(1\n", "\0", `a(1\n${"\n".repeat(2 ** 20)}`]) {
    writeFileSync(join(cwd, "a.py"), content);
    assert.deepEqual(await added(patch, cwd, true), []);
  }
  assert.deepEqual(await added("", cwd, true), []);
});
