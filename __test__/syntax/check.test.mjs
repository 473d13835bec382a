// checkSyntax: valid code passes, and an error is named at its cause.
import assert from "node:assert/strict";
import { test } from "node:test";
import { checkSyntax } from "agent-natives";
import { random } from "../support/fixtures.mjs";
import { FENCED, LOOKS_BROKEN, PARSES_BUT_BROKEN } from "./support/checks.mjs";

async function problems(text, path) {
  const { errors } = await checkSyntax(text, { path });
  return errors.map(({ line, column, message }) => `${line}:${column} ${message}`);
}

/** Each hides brackets and quotes in all the places that its language has for them. */
const VALID = {
  "a.ts": 'const a = /[/(]\\//.test(`(${b({ c: "}" })}\'`) ? d! / 2 : <T>e; // (\nlet f = g++ / 2; /* " */\n',
  "a.tsx": 'const A = <T,>(p: T) => (\n  <B<T> c="(\\" {...p}>\n    it\'s :) {d && <></>}\n  </B>\n);\n',
  "a.js": "#!/usr/bin/env node\nconst a = 1 <<b, c = <i>(it's)</i>;\nfunction f() {\n  return /'/;\n}\n",
  "a.py":
    'def f(a,\n  b):  # (\n    """It\'s (\n"""\n    x = f"{a["k"]:\'>{b}} {{" \\\n  r"\\"("\n    if a: pass\n    else:\n\n# c\n        pass\n',
  "a.rs": "/* /* ( */ \" */\nfn f<'a>(a: &'a str) -> char {\n    g(r#\"\"(\"#, b'\"', \"(\n\", '\\'');\n    '('\n}\n",
  "a.go": "package a\n\nvar b = `(\\` + string('\"')\n\nconst ( c = 1; d )\n\ntype E int",
  "A.java": 'class A {\n  String b = """\n    "(\\"""\n    """ + \'(\';\n}\n',
  "a.c": "#define OPEN { /* (\n */\n#if 0\nint a;\n#endif\nint f(void) { // \\\n (\n  return '\"' + L'(';\n}\n",
  "a.cpp": 'auto a = R"x()" ()x";\nint b = 1\'000;\n',
  "a.cs": '#region it\'s\nclass A {\n  string b = @"(""\\" + $"{c("(")} {{ {d:0\'}" + """ "( """;\n}\n#endregion\n',
  "a.rb": 'def a(b) = b\nwhile c do d end\ne if f\nclass G\n  def end\n    "#{h { 1 }} ("\n  end\nend\n',
  "a.php": 'it\'s (<?php # (\n#[A]\nfunction f() {\n  return "{$a["("]}" . <<<X\n  it\'s (\n  X;\n} // ?> )\n',
  "a.sh": "case $a in\n  *[\\(]*) b <<E ;;\nit's (\nE\nesac\nfor c in; do echo done; done\n",
  "a.json": '{ "a": ["(", 1e5, null] }',
};

/** The name, the text and its errors. */
const BROKEN = [
  ["a.ts", "const a = ;\n", '1:11 unexpected ";"'],
  ["a.ts", "function f() {\n  a();\n  else {\n    b();\n  }\n}\n", '3:3 unexpected "else"'],
  ["a.ts", "class A {\n  f() {\n    a();\n\n  g() {\n    b();\n  }\n}\n", '3:9 missing "}" for the "{" on line 2'],
  ["a.ts", 'it("a", () => {\n  b();\n};\nc();\n', '3:2 missing ")" for the "(" on line 1'],
  ["a.ts", "const a = ;\nlet b;\nf(g(1);\n", '1:11 unexpected ";"', '3:2 "(" is never closed'],
  ["a.ts", "const a = `b;\nconst c = `d`;\n", "1:11 the string that starts with ` is never closed"],
  ["a.tsx", "const a = (\n  <b>\n    <i>c\n  </b>\n);\n", '3:5 "<i>" is never closed'],
  ["a.tsx", "const a = (\n  <b>\n    <i c={d />\n  </b>\n);\n", '3:10 "{" is never closed'],
  ["a.js", "const a = {\n  b: 1\n  c: 2,\n};\n", '3:3 unexpected "c"'],
  ["a.js", "function f() {\n  if (a) {\n    b();\n  }\n  }\n}\n", '5:3 unexpected "}"'],
  ["a.js", 'f("😀", é]);\n', '1:10 unexpected "]"'],
  ["a.js", "a();\n/* b\nc();\n", '2:1 "/*" is never closed'],
  ["a.py", "def f():\nreturn 1\n", '1:8 expected an indented block after ":"'],
  ["a.py", "if a:\n    # b\n", '1:5 expected an indented block after ":"'],
  ["a.py", "a = 1\n    b = 2\nc = 3\n", "2:5 unexpected indent"],
  ["a.py", "if a:\n    b\n  c\n", "3:3 the indentation matches no outer block"],
  ["a.py", "if a:\n        b\n\tc\n", "3:2 the indentation mixes tabs and spaces"],
  ["a.py", "def f()\n    return 1\n", '1:8 missing ":"'],
  ["a.py", "if a:\n    b\n    else:\n        c\n", '3:5 unexpected "else"'],
  ["a.py", "try:\n    a\nb\n", '1:1 "try" has no "except" or "finally"'],
  ["a.py", 'def f():\n    """A.\n\ndef g():\n    """B."""\n', '2:5 the string that starts with """ is never closed'],
  ["a.rs", "fn f() {\n    let a = 1\n    let b = 2;\n}\n", '2:14 missing ";"'],
  ["a.rs", 'fn f() {\n    g("a);\n    g("b");\n}\n', '2:7 the string that starts with " is never closed'],
  ["a.go", "package a\n\nfunc f() {\n\ta := 1 b := 2\n}\n", '4:9 unexpected "b"'],
  ["a.go", "package a\n\nfunc f() {\n\tif a\n\t\tb()\n\t}\n}\n", '4:6 missing "{" for the "}" on line 6'],
  ["A.java", "class A {\n  void f() {\n    int a = 1\n    g();\n  }\n}\n", '3:14 something is missing after "1"'],
  ["a.c", "int f(void)\n{\n\tif (a) {\n\t\tb();\nout:\n\treturn 0;\n}\n", '5:5 missing "}" for the "{" on line 3'],
  ["a.c", "#ifdef A\nint a;\n", '1:1 "#if" is never closed'],
  ["a.c", "int a = (b[1)];\n", '1:13 unexpected ")"'],
  ["a.cpp", "namespace a {\n\nvoid f() {\n  b();\n\nvoid g() {}\n\n}\n", '4:7 missing "}" for the "{" on line 3'],
  ["a.cs", 'class A {\n  string b = "c;\n}\n', '2:14 the string that starts with " is never closed'],
  ["a.rb", "def a\n  if b\n    c\nend\n", '3:6 missing "end" for the "if" on line 2'],
  ["a.rb", "def a\nend\nend\n", '3:1 unexpected "end"'],
  ["a.php", "<?php\nf([1, 2);\n", '2:3 "[" is never closed'],
  ["a.sh", "for a in b; do\n  if c; then\n    d\ndone\n", '3:6 missing "fi" for the "if" on line 2'],
  ["a.sh", 'echo "a\necho b\n', '1:6 the string that starts with " is never closed'],
  ["a.json", '{\n  "é": 1\n  "b": 2\n}', '3:3 expected "," or "}"'],
  ["a.json", '{ "é": 1, }', "1:9 JSON allows no trailing comma"],
  ["a.json", "// a\n{}", "1:1 JSON allows no comments"],
  ["a.json", '{\n  "a": [\n    1\n}\n', '3:6 missing "]" for the "[" on line 2'],
  ["a.json", "", "1:1 unexpected end of the text"],
  ["a.jsonc", '/* é\n*/ { "a": 1 "b": 2, }', '2:13 expected "," or "}"'],
];

test("valid code has no errors", async () => {
  for (const [path, text] of Object.entries(VALID)) assert.deepEqual(await problems(text, path), [], path);
});

test("a lost bracket is found below strings and comments that hold others", async () => {
  for (const [path, text] of Object.entries(VALID).filter(([path]) => !/\.(php|sh|json)$/.test(path))) {
    const line = text.split("\n").length + 1;
    assert.deepEqual(await problems(`${text}\nf(1\n`, path), [`${line}:2 "(" is never closed`], path);
  }
});

test("an error is named at its cause, whatever the line endings and the byte-order mark", async () => {
  const wrong = [];
  for (const [path, text, ...expected] of BROKEN) {
    for (const variant of [text, `\ufeff${text.replaceAll("\n", "\r\n")}`]) {
      const found = await problems(variant, path);
      if (`${found}` !== `${expected}`) wrong.push({ variant, found, expected });
    }
  }
  assert.deepEqual(wrong, []);
});

test("errors that a grammar lets through are found", async () => {
  for (const [path, text, error] of [...PARSES_BUT_BROKEN, ...FENCED]) {
    assert.equal((await problems(`${text}\n`, path))[0], error, text);
  }
});

test("valid code that is near a rule, or in a gap of its grammar, has no errors", async () => {
  for (const [path, text] of LOOKS_BROKEN) assert.deepEqual(await problems(`${text}\n`, path), [], text);
  assert.deepEqual((await checkSyntax("export const a: 1;", { language: "ts" })).errors, []);
});

test("a gap hides no error beside it", async () => {
  assert.deepEqual(await problems("class A<in out T> { b = ; }", "a.ts"), ['1:25 unexpected ";"']);
  assert.deepEqual(await problems("def f():\n    x = (a +\nb)\n    y = = 1\n", "a.py"), ['4:9 unexpected "="']);
  const script = "for i do echo $i; done\ncat <<A <<B\na\nA\nb\nB\nf() { }\n";
  assert.deepEqual(await problems(script, "a.sh"), ['7:5 expected a command after "{"']);
  for (const text of ["f(a, out b, c);", "export type * from;", 'let a: import("x").[];']) {
    assert.notDeepEqual(await problems(text, "a.ts"), [], text);
  }
});

test("JSON has comments and trailing commas only where that is the custom", async () => {
  const text = '{\n  // a\n  "b": ["//", /* c */],\n}\n';
  const lenient = ["a.jsonc", "tsconfig.base.json", "jsconfig.json", "a/.vscode/b.json", ".eslintrc.json", "deno.json"];
  for (const path of lenient) assert.deepEqual(await problems(text, path), [], path);
  assert.deepEqual(await problems(text, "package.json"), ["2:3 JSON allows no comments"]);
});

test("the language comes from the option, the name or the first line", async () => {
  const clean = { errors: [], limitReached: false };
  assert.deepEqual(await checkSyntax("a = 1\n", { path: "a.rs", language: "py" }), { language: "python", ...clean });
  assert.deepEqual(await checkSyntax("#!/bin/sh\na\n", { path: "run" }), { language: "bash", ...clean });
  for (const path of ["a.md", "a.txt"]) await assert.rejects(checkSyntax("a", { path }), { code: "ERR_UNSUPPORTED" });
  await assert.rejects(checkSyntax("a", {}), { code: "ERR_INVALID_ARG_VALUE" });
});

test("the errors are cut at 50, and the result says so", async () => {
  for (const line of ["f(1;\n", "let a = ;\nb();\n", 'a = "b;\n']) {
    for (const count of [50, 51]) {
      const { errors, limitReached } = await checkSyntax(line.repeat(count), { language: "js" });
      assert.deepEqual([errors.length, limitReached], [50, count > 50], line);
    }
  }
});

test("deep nesting is no error", async () => {
  const [open, close] = ["[", "]"].map((bracket) => bracket.repeat(50_000));
  for (const path of ["a.json", "a.js"]) {
    assert.deepEqual(await problems(open + close, path), []);
    assert.deepEqual(await problems(`[${open}${close}`, path), ['1:1 "[" is never closed']);
  }
});

test("the errors of mangled code are in the text and in order", async () => {
  const { below, pick } = random(1);
  const pieces = [..."()[]{}<>\"'`\\/#$@:\n\t é😀", "/*", "</", "<<<", '"""', "#else", "end", "fi"];
  for (let round = 0; round < 4000; round++) {
    const [path, valid] = pick(Object.entries(VALID));
    const characters = [...valid].slice(0, below(2 * valid.length));
    for (let slips = below(6); slips > 0; slips--) characters.splice(below(characters.length), below(3), pick(pieces));
    const text = characters.join("");
    const { errors } = await checkSyntax(text, { path });
    const sorted = errors.toSorted((one, other) => one.line - other.line || one.column - other.column);
    assert.deepEqual(errors, sorted, text);
    for (const { line, column } of errors) assert.ok(column <= text.split("\n")[line - 1].length + 1, text);
  }
});
