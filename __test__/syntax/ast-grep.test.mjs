import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { astGrep } from "agent-natives";
import { paths, tree } from "../support/fixtures.mjs";

const texts = async (options) => (await astGrep(options)).matches.map(({ text }) => text);

test("a match has its place, its text and its captures, and comes before those inside it", async (t) => {
  const path = tree(t, { "a.ts": "const é = '😀'; log(1,\n  log(2), 3);\n// log(4)\n'log(5)';\nlog(6);\n" });
  const { matches, ...totals } = await astGrep({ path, pattern: "log($FIRST, $$$REST)" });
  assert.deepEqual(matches[0], {
    ...{ path: "a.ts", startLine: 1, endLine: 2, column: 17, text: "log(1,\n  log(2), 3)" },
    captures: { FIRST: "1", REST: "log(2), 3" },
  });
  const skipped = {
    ignored: 0,
    hidden: 0,
    binary: 0,
    special: 0,
    tooLarge: 0,
    errors: [],
    otherLanguages: [],
    inMacros: [],
  };
  assert.deepEqual(totals, { filesSearched: 1, filesParsed: 1, limitReached: false, skipped });
  assert.deepEqual(await texts({ path, pattern: "log($$$)" }), ["log(1,\n  log(2), 3)", "log(2)", "log(6)"]);
  assert.deepEqual((await astGrep({ path, pattern: "log($_)" })).matches[0].captures, {});
});

test("line endings and marks make no difference", async (t) => {
  const text = "größe(1)\n\ndef f():\n    größe('ä',\n      2)\n";
  const path = tree(t, {
    "clean.py": text,
    "cr.py": text.replaceAll("\n", "\r"),
    "crlf.PY": `\ufeff${text.replaceAll("\n", "\r\n")}`,
    "wide.py": Buffer.from(`\ufeff${text}`, "utf16le"),
  });
  const found = Object.values(
    (await astGrep({ path, pattern: "größe($$$A)" })).matches.reduce(
      (byFile, { path, ...match }) => ({ ...byFile, [path]: [...(byFile[path] ?? []), match] }),
      {},
    ),
  );
  assert.equal(found[0].length, 2);
  assert.deepEqual(found, Array(4).fill(found[0]));
});

const PARTS_OF_FILES = [
  ["c", "void f(void) { g(); kfree(p->q); }", "kfree($A)", "kfree(p->q)"],
  ["c", "void f(void) { x = name(1, 2); }", "name($$$)", "name(1, 2)"],
  ["c", "struct s { int a; };", "struct $S { $$$ }", "struct s { int a; }"],
  ["cpp", "void f() { g(std::move(a)); }", "std::move($A)", "std::move(a)"],
  ["cpp", "class A { int f() const { return 1; } };", "int $F() const { $$$ }", "int f() const { return 1; }"],
  ["go", "package a\nfunc f() { fmt.Println(1) }\n", "fmt.Println($A)", "fmt.Println(1)"],
  ["ts", "class A { run(a) { go(); } }", "run($$$) { $$$ }", "run(a) { go(); }"],
  ["ts", "f({ retries: 3 });", "retries: $N", "retries: 3"],
  ["ts", "f({ a: 1, b: 2 });", "{ a: $A, $$$ }", "{ a: 1, b: 2 }"],
  ["ts", "let a: Map<string, B>;", "Map<$K, $V>", "Map<string, B>"],
  ["js", "try {} catch (e) { log(e); }", "catch ($E) { $$$ }", "catch (e) { log(e); }"],
  ["py", "try: a()\nexcept E: pass\n", "except $E: $$$", "except E: pass"],
  ["rs", "fn f() { match a { Some(b) => 1 } }", "Some($A) => $B", "Some(b) => 1"],
  ["rs", "fn f(a: Vec<u8>) {}", "Vec<$T>", "Vec<u8>"],
  ["java", "class A { void f() { try {} catch (E e) { g(); } } }", "catch ($T $E) { $$$ }", "catch (E e) { g(); }"],
  ["cs", "class A { public void F() { G(); } }", "public void $F() { $$$ }", "public void F() { G(); }"],
  ["rb", "class A\n  def f; end\nend\n", "class $C\n  $$$\nend", "class A\n  def f; end\nend"],
  ["php", "<p><?= strlen($a) ?></p> strlen($b)", "strlen($A)", "strlen($a)"],
  ["php", "<?php class A { public function f() {} }", "public function $F() { $$$ }", "public function f() {}"],
  ["php", "<?php $a = 1;", "$A = $B", "$a = 1"],
  ["js", 'import a from "b";', "import $A from $B", 'import a from "b";'],
  ["js", 'import { a, c } from "b";', "import { $$$A } from $MODULE", 'import { a, c } from "b";'],
  ["js", "switch (a) { case 1: b(); }", "case $A: $$$B", "case 1: b();"],
  ["ts", "function f(a: any) {}", "any", "any"],
  ["ts", "function f(a: any) {}", "$A: any", "a: any"],
  ["ts", "let a: string | undefined;", "string | undefined", "string | undefined"],
  ["ts", "interface A { readonly a: B }", "readonly $A: $T", "readonly a: B"],
  ["tsx", "<a onClick={b} />;", "onClick={$A}", "onClick={b}"],
  ["py", "run(a, shell=True)", "shell=True", "shell=True"],
  ["py", "def f(a: int): pass", "$A: int", "a: int"],
  ["go", "package a\nfunc f(c context.Context) {}\n", "context.Context", "context.Context"],
  ["go", "package a\nvar _ = A{Name: 1}\n", "Name: $V", "Name: 1"],
  ["go", 'package a\nimport "b"\n', "import $A", 'import "b"'],
  ["rs", "fn f(a: usize) {}", "$A: usize", "a: usize"],
  ["java", "class A { private int a; }", "private $T $N;", "private int a;"],
  ["java", "class A { String a; }", "String", "String"],
  ["cs", "class A { private int a; }", "private $T $N;", "private int a;"],
  ["cs", "class A { void F() { if (a) { b(); } } }", "if ($A) { $$$B }", "if (a) { b(); }"],
  ["cs", "class A { void F() { if (a) b(); } }", "if ($A) $B", "if (a) b();"],
  ["php", "<?php f([1 => 2]);", "$K => $V", "1 => 2"],
  ["rb", "begin\n  a\nrescue E\nend\n", "rescue E", "rescue E"],
  ["sh", "f() { local a=1; }\n", "local $A=$B", "local a=1"],
  ["sh", "f() { a; }\n", "$F() { $$$ }", "f() { a; }"],
  ["sh", "for a in b c; do d; done\n", "for $A in $$$B; do $$$; done", "for a in b c; do d; done"],
  ["sh", "if true; then ls; fi\n", "if $C; then $$$; fi", "if true; then ls; fi"],
];

for (const [extension, source, pattern, expected] of PARTS_OF_FILES) {
  test(`${JSON.stringify(pattern)} is read as the part of a .${extension} file that it looks like`, async (t) => {
    assert.deepEqual(await texts({ path: tree(t, { [`a.${extension}`]: source }), pattern }), [expected]);
  });
}

test("a pattern that does not parse is an error with a hint, even where no file holds its words", async (t) => {
  const path = tree(t, { "a.ts": "foo(1);\n" });
  for (const pattern of ["foo($A", "absent($A", "if (x", "foo(); bar();", "", " ", "$$$", "function $F", "foo(...)"]) {
    for (const language of ["ts", undefined]) {
      await assert.rejects(astGrep({ path, pattern, language }), {
        code: "ERR_INVALID_PATTERN",
        message: /^Invalid pattern.*Write one whole expression, statement or declaration/,
      });
    }
  }
  await assert.rejects(astGrep({ path, pattern: "struct $A { $$$ };", language: "c" }), /last semicolon/);
  await assert.rejects(astGrep({ path, pattern: `${"f(".repeat(500)}${")".repeat(500)}` }), { code: "ERR_LIMIT" });
  await assert.rejects(astGrep({ path, pattern: "a".repeat(20_000) }), { code: "ERR_LIMIT" });
});

test("`language` takes grep's names, and picks the files", async (t) => {
  const names = ["a.ts", "b.tsx", "c.js", "d.c", "e.h", "f.cpp", "g.py", "h.mts"];
  const path = tree(t, {
    ...Object.fromEntries(names.map((name) => [name, /\.(c|h|cpp)$/.test(name) ? "int a = f(1, 2);" : "f(1, 2);"])),
    script: "#!/usr/bin/env python3\nf(1, 2)\n",
  });
  const found = async (language) => paths(await astGrep({ path, pattern: "f(1, $A)", language }));
  assert.deepEqual(await found(undefined), [...names, "script"]);
  for (const name of ["ts", "typescript", "TypeScript"])
    assert.deepEqual(await found(name), ["a.ts", "b.tsx", "h.mts"]);
  assert.deepEqual(await found("tsx"), ["b.tsx"]);
  assert.deepEqual(await found("c"), ["d.c", "e.h"]);
  assert.deepEqual(await found("c++"), ["e.h", "f.cpp"]);
  assert.deepEqual(await found("py"), ["g.py", "script"]);
  for (const name of ["kotlin", "json", "markdown", ""]) await assert.rejects(found(name), { code: "ERR_UNSUPPORTED" });
});

test("a file that is named needs a language, from its name or from the option", async (t) => {
  const path = join(tree(t, { "a.vue": "f(1);" }), "a.vue");
  await assert.rejects(astGrep({ path, pattern: "f($A)" }), { code: "ERR_UNSUPPORTED" });
  assert.deepEqual(await texts({ path, pattern: "f($A)", language: "js" }), ["f(1)"]);
});

test("what may match and was not searched is reported", async (t) => {
  const path = tree(t, {
    ".git/HEAD": "",
    ".gitignore": "out\n",
    "a.ts": "wanted?.(1);",
    "b.vue": "wanted?.(1);",
    "c.py": "wanted(1)",
    "d.kt": "other(1)",
    "huge.ts": `${"//\n".repeat(6e6)}wanted?.(1);`,
    "huge-without.ts": "//\n".repeat(6e6),
    "nul.ts": "\0wanted?.(1);",
    "out/e.ts": "wanted?.(1);",
    "README.md": "wanted?.(1);",
  });
  const result = await astGrep({ path, pattern: "wanted?.($A)" });
  assert.deepEqual(paths(result), ["a.ts"]);
  assert.deepEqual(result.skipped, {
    ...{ ignored: 1, hidden: 0, binary: 1, special: 0, tooLarge: 1 },
    errors: [{ path: "huge.ts", code: "ERR_LIMIT" }],
    otherLanguages: ["b.vue", "c.py"],
    inMacros: [],
  });
});

test("the words of a pattern in a macro are reported, as its text is no tree", async (t) => {
  const path = tree(t, {
    "a.c": "#define A(x) \\\n  free(x)\n#define B freed(1)\n",
    "b.rs": 'fn f() {\n  free(1);\n  assert!(free(2));\n  println!("{}", 3);\n}\n',
  });
  const { matches, skipped } = await astGrep({ path, pattern: "free($A)", maxCountPerFile: 0 });
  assert.deepEqual(
    [matches, skipped.inMacros],
    [
      [],
      [
        { path: "a.c", line: 2 },
        { path: "b.rs", line: 3 },
      ],
    ],
  );
});

test("the many matches of one file come in order, and can be paged", async (t) => {
  const path = tree(t, { "a.js": Array.from({ length: 5000 }, (_, n) => `f(${n});\n`).join("") });
  const { matches, limitReached } = await astGrep({ path, pattern: "f($A)", offset: 1000, maxCount: 3000 });
  assert.deepEqual(
    [matches.map(({ captures }) => Number(captures.A)), limitReached],
    [Array.from({ length: 3000 }, (_, n) => 1000 + n), true],
  );
});

test("the walker's options and paging work as in grep", async (t) => {
  const path = tree(t, { "a.js": "f(1); f(2); f(3);", "lib/b.js": "f(4);", "lib/c.test.js": "f(5);" });
  const page = async (options) => {
    const { matches, limitReached } = await astGrep({ path, pattern: "f($A)", ...options });
    return [matches.map(({ captures }) => captures.A).join(""), limitReached];
  };
  assert.deepEqual(await page({ maxCount: 5 }), ["12345", false]);
  assert.deepEqual(await page({ maxCount: 2 }), ["12", true]);
  assert.deepEqual(await page({ maxCount: 0 }), ["", true]);
  assert.deepEqual(await page({ offset: 2, maxCount: 2 }), ["34", true]);
  assert.deepEqual(await page({ offset: 3 }), ["45", false]);
  assert.deepEqual(await page({ maxCountPerFile: 1 }), ["145", true]);
  assert.deepEqual(await page({ maxCountPerFile: 0 }), ["", true]);
  assert.deepEqual(await page({ glob: ["lib/**", "!*.test.js"] }), ["4", false]);
  assert.deepEqual(await page({ exclude: "lib" }), ["123", false]);
  assert.deepEqual(paths(await astGrep({ path: join(path, "lib"), relativeTo: path, pattern: "f(4)" })), ["lib/b.js"]);
});
