import assert from "node:assert/strict";
import { chmodSync, linkSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { applyPatch, astEdit } from "agent-natives";
import { contents, unixOnly } from "../support/files.mjs";
import { tree } from "../support/fixtures.mjs";
import { LANGUAGES, programs } from "./support/programs.mjs";

async function rewritten(t, name, source, pattern, replacement, encoding = "utf8") {
  const path = tree(t, { [name]: source });
  const { untouched, replacements } = await astEdit({ path, pattern, replacement });
  return { text: readFileSync(join(path, name), encoding), untouched, replacements };
}

test("it gives the files as applyPatch does, and a dry run writes nothing", async (t) => {
  const files = { "a.ts": "old(1, 2);\n// old(3, 4)\n", "lib/b.py": "old(x, y)\n", "c.ts": "old(1);\n" };
  const [path, copy] = [tree(t, files), tree(t, files)];
  const rule = { path, pattern: "old($A, $B)", replacement: "fresh($B, $A)" };
  const dry = await astEdit({ ...rule, dryRun: true });
  assert.deepEqual(contents(path), contents(copy));

  const real = await astEdit({ ...rule, expectVersions: dry.versions });
  const patched = await applyPatch(dry.files.map(({ patch }) => patch).join(""), { cwd: copy });
  assert.deepEqual(contents(path), { ...files, "a.ts": "fresh(2, 1);\n// old(3, 4)\n", "lib/b.py": "fresh(y, x)\n" });
  assert.deepEqual([real.files, real.versions, real.replacements], [patched.files, patched.versions, 2]);
  assert.deepEqual(dry.files, real.files);
  assert.deepEqual((await astEdit(rule)).files, []);
});

test("every other byte stays, and new lines end as their neighbours do", async (t) => {
  const rewrite = async (bytes) =>
    (await rewritten(t, "a.js", Buffer.from(bytes, "latin1"), "f($A)", "g(\n  $A)", "latin1")).text;
  assert.equal(await rewrite("\xef\xbb\xbfa;\r\nf(1) ;\t\r\nb"), "\xef\xbb\xbfa;\r\ng(\r\n  1) ;\t\r\nb");
  assert.equal(await rewrite("a;\nf(1);\r\nf(2);\n"), "a;\ng(\r\n  1);\r\ng(\n  2);\n");
  assert.equal(await rewrite("// \xe4\nf('\xfc');\n"), "// \xe4\ng(\n  '\xfc');\n");
  const wide = (text) => Buffer.from(`\ufeff${text}`, "utf16le").toString("latin1");
  assert.equal(await rewrite(wide("f('ü');\n")), wide("g(\n  'ü');\n"));
});

const REWRITES = [
  [
    "a branch stays with its statement",
    "a.sh",
    "if a; then b; else c; fi",
    "if $A; then $$$B; fi",
    "if ! $A; then $$$B; fi",
    "if ! a; then b; else c; fi",
  ],
  ["a block stays with its call", "a.rb", "a.f(1) { b }", "$R.f($A)", "$R.g($A)", "a.g(1) { b }"],
  ["a match in a capture is replaced too", "a.js", "f(f(1), f(2));", "f($$$A)", "g($$$A)", "g(g(1), g(2));"],
  ["also in a capture that moves", "a.js", "f(f(1, 2), 3);", "f($A, $B)", "g($B, $A)", "g(3, g(2, 1));"],
  ["a match in what is dropped goes with it", "a.js", "f(1, f(2, 3));", "f($A, $B)", "g($A)", "g(1);"],
  ["matches that share their start", "a.js", "a.x().x();", "$A.x()", "y($A)", "y(y(a));"],
  ["the new text is not matched again", "a.js", "f(1);", "f($A)", "f(f($A))", "f(f(1));"],
  [
    "what follows the pattern stays",
    "a.js",
    "if (a) b(); else c();",
    "if ($A) $B",
    "if (!$A) $B",
    "if (!a) b(); else c();",
  ],
  ["the semicolon stays", "a.js", "var a = 1;", "var $A = $B", "let $A = $B", "let a = 1;"],
  [
    "a list is whole whether a separator ends it or not",
    "a.js",
    "f(1, 2); f(3, 4,);",
    "f($$$A,)",
    "g($$$A, 0)",
    "g(1, 2, 0); g(3, 4, 0);",
  ],
  ["an empty list", "a.js", "f();", "f($$$A)", "g($$$A)", "g();"],
  ["a variable that stands twice", "a.js", "x.y && x.y(-1);", "$A && $A($B)", "$A?.($B)", "x.y?.(-1);"],
  ["a dollar sign", "a.js", "f(1);", "f($A)", "$(`${$A} \\$B $b $_c`)", "$(`${1} $B $b $_c`);"],
  ["a capture is text", "a.js", "f($B, '$A');", "f($A, $B)", "g($B, $A)", "g('$A', $B);"],
  [
    "a comment beside a capture goes with it",
    "a.js",
    "f(/* a */ 1, 2 /* b */);",
    "f($A, $B)",
    "g($B, $A)",
    "g(2 /* b */, /* a */ 1);",
  ],
  [
    "a comment with no place goes to the end of the line",
    "a.js",
    "x = f(\n  a // why\n) + 1;\ny;",
    "f($$$A)",
    "$$$A",
    "x = a + 1; // why\ny;",
  ],
  [
    "also one before a capture",
    "a.js",
    "function g() { return id(\n  // why\n  5); }\n",
    "id($A)",
    "$A",
    "function g() { return 5; } // why\n",
  ],
  [
    "a call keeps its layout",
    "a.js",
    "f(\n  // a\n  1,\n  2, // b\n);",
    "f($$$A)",
    "g($$$A)",
    "g(\n  // a\n  1,\n  2, // b\n);",
  ],
  [
    "also with single captures",
    "a.go",
    "package a\nvar _ = f(\n\t1, // a\n\t2,\n)\n",
    "f($A, $B)",
    "g($A, $B)",
    "package a\nvar _ = g(\n\t1, // a\n\t2,\n)\n",
  ],
  [
    "a block keeps its layout",
    "a.c",
    "void f() {\n\tif (a) {\n#ifdef B\n\t\tb(); // c\n#endif\n\t}\n}\n",
    "if ($A) { $$$B }",
    "if (!$A) { $$$B }",
    "void f() {\n\tif (!a) {\n#ifdef B\n\t\tb(); // c\n#endif\n\t}\n}\n",
  ],
  [
    "also in bash",
    "a.sh",
    "if a; then\n  b & # c\nfi\n",
    "if $A; then $$$B; fi",
    "if ! $A; then $$$B; fi",
    "if ! a; then\n  b & # c\nfi\n",
  ],
  [
    "a block of Python stays one",
    "a.py",
    "if a:  # c\n    x()\n    y()\nelse:\n    z()\n",
    "if $A: $$$B",
    "if not $A: $$$B",
    "if not a:  # c\n    x()\n    y()\nelse:\n    z()\n",
  ],
  [
    "a body does not take in the else",
    "a.py",
    "if a:  # c\n    x()\nelse:\n    z()\n",
    "if $A:\n    $$$B",
    "if $A:\n    $$$B\n    log()",
    "if a:\n    # c\n    x()\n    log()\nelse:\n    z()\n",
  ],
  ["commas fit the list", "a.js", "f(); f(1,); f(1, 2);", "f($$$A)", "g($$$A, x)", "g(x); g(1, x); g(1, 2, x);"],
  ["also before it", "a.js", "f(); f(\n  1,\n  2,\n);", "f($$$A)", "g(x, $$$A)", "g(x); g(x, 1,\n  2,\n);"],
  ["a comma makes no tuple", "a.py", "x = f(a,)\n", "f($A)", "($A)", "x = (a)\n"],
  [
    "expressions get the brackets that they need",
    "a.js",
    "d(a + 1); !d(b); d(c) + 1;",
    "d($A)",
    "$A * 2",
    "(a + 1) * 2; !(b * 2); c * 2 + 1;",
  ],
  [
    "and no others",
    "a.js",
    "x = a - b + c; x = a - b - c;",
    "x = $A + $B",
    "x = $B + $A",
    "x = c + a - b; x = a - b - c;",
  ],
  ["a capture may go into a string or a name", "a.js", "f(a);", "f($A)", "get_$A('is $A')", "get_a('is a');"],
  [
    "a string of the replacement keeps its lines",
    "a.js",
    "{\n  f(1);\n}",
    "f($A)",
    "g(`a\nb`,\n  $A)",
    "{\n  g(`a\nb`,\n    1);\n}",
  ],
  [
    "more of a list stays after its last item",
    "a.js",
    "var a = 1, b = 2;",
    "var $A = $B",
    "let $A = $B",
    "let a = 1, b = 2;",
  ],
  [
    "PHP's own variables are themselves",
    "a.php",
    "<?php f($_GET['a'], $row['b']);",
    "$_GET[$K]",
    "$_POST[$K]",
    "<?php f($_POST['a'], $row['b']);",
  ],
  ["so is a variable after a backslash", "a.sh", "cd $HOME\ncd /tmp\n", "cd \\$HOME", "cd ~", "cd ~\ncd /tmp\n"],
  ["a replacement that is no code is the caller's", "a.js", "f(1);", "f($A)", "g($A", "g(1;"],
  ["an empty replacement removes", "a.js", "a();log(/* b */);", "log($$$);", "", "a();"],
  [
    "new lines and captures take the indentation of their place",
    "a.py",
    "def f():\n    if a:\n        b()\n\n        c('''x\n        y''')\n    d()\n",
    "if $A:\n    $$$BODY",
    "with lock:\n\n    if $A:\n        $$$BODY",
    "def f():\n    with lock:\n\n        if a:\n            b()\n\n            c('''x\n        y''')\n    d()\n",
  ],
  [
    "a here-document keeps its column",
    "a.sh",
    "if a; then\n  cat <<END\n  x\nEND\n  b\nfi\n",
    "if $A; then $$$B; fi",
    "{\n  if $A; then\n    $$$B\n  fi\n}",
    "{\n  if a; then\n    cat <<END\n  x\nEND\n    b\n  fi\n}\n",
  ],
];

for (const [title, name, source, pattern, replacement, expected] of REWRITES) {
  test(title, async (t) => {
    const { text, untouched } = await rewritten(t, name, source, pattern, replacement);
    assert.deepEqual([text, untouched], [expected, []]);
  });
}

const REFUSALS = [
  [
    "a.sh",
    "if a; then b; else c; fi",
    "if $A; then $$$B; fi",
    "if $A; then $$$B; d; fi",
    "its body is captured with an `else`",
  ],
  ["a.js", "async function b() { 2; }", "function $F() { $$$B }", "const $F = () => { $$$B }", 'it would lose "async"'],
  ["a.js", "f(() => { if (a) b(); else c(); });", "f(() => { if ($A) $B })", "g($A)", 'it would lose "else"'],
  ["a.py", "from m import x, y", "from m import x", "from n import x", 'it goes on with ", y"'],
  ["a.py", "assert a, 'why'", "assert $A", "check($A)", `it goes on with ", 'why'"`],
  ["a.sh", "rm -f a b", "rm -f $A", "trash $A --now", 'it goes on with "b"'],
  ["a.js", "if (x) log(1);\nsave();", "log($$$);", "", "the next statement would take its place"],
  ["a.js", "if (x) log(1);\nsave();", "log($A);", "a($A); b();", "the new code would be grouped differently there"],
  ["a.py", "if x: a()\n", "a()", "a()\nb()", /^the new code would/],
  ["a.py", "if DEBUG:\n    a()\nelse:\n    b()\n", "if DEBUG:\n    $$$B", "pass", /^the new code would/],
  ["a.js", "if (a) { x() } else { y() }", "if ($A) { $$$B }", "$A && run(() => { $$$B })", /^the new code would/],
  ["a.js", "x = f(1);", "f($A)", "return $A;", /^the new code would/],
  ["a.js", "f(1); g();", "f($A);", "// f($A);", "the new code would be grouped differently there"],
];

for (const [name, source, pattern, replacement, reason] of REFUSALS) {
  test(`${JSON.stringify(source)} stays, and is named, for ${JSON.stringify(replacement)}`, async (t) => {
    const { text, replacements, untouched } = await rewritten(t, name, source, pattern, replacement);
    assert.deepEqual([text, replacements, untouched.map(({ path, line }) => [path, line])], [source, 0, [[name, 1]]]);
    (typeof reason === "string" ? assert.equal : assert.match)(untouched[0].reason, reason);
  });
}

test("the other matches beside one that stays are replaced", async (t) => {
  const source = "function a() {}\nasync function b() {}\n";
  assert.deepEqual(await rewritten(t, "a.js", source, "function $F() {}", "const $F = () => {};"), {
    text: "const a = () => {};\nasync function b() {}\n",
    untouched: [{ path: "a.js", line: 2, reason: 'it would lose "async"' }],
    replacements: 1,
  });
  const kept = await rewritten(t, "a.js", source, "function $F() {}", "async function $F() {}");
  assert.equal(kept.text, "async function a() {}\nasync function b() {}\n");
});

test("a capture that is also a variable of the script is refused", async (t) => {
  const path = tree(t, { "a.sh": "cd $HOME\ncd /tmp\n" });
  await assert.rejects(astEdit({ path, pattern: "cd $HOME", replacement: "cd ~" }), {
    code: "ERR_INVALID_PATTERN",
    message: /write \\\$HOME/,
  });
});

for (const [language, { statement, when, isShell, extension }] of Object.entries(LANGUAGES)) {
  test(`a rewrite and its opposite give back every byte in ${language}`, async (t) => {
    const path = tree(t, programs(language, 3, 40));
    const before = contents(path);
    const call = (name) => (isShell ? `${name} $$$A` : `${name}($$$A)`);
    const branch = (name) => when(call(name), "$$$B\n").replace(/\s+/g, " ").replace(" fi", "; fi");
    for (const form of [call, ...(extension === "rb" ? [] : [branch]), (name) => statement(call(name))]) {
      const there = await astEdit({ path, pattern: form("other"), replacement: form("another") });
      const back = await astEdit({ path, pattern: form("another"), replacement: form("other") });
      assert.ok(there.replacements > 0, form("other"));
      assert.deepEqual([there.untouched, back.replacements], [[], there.replacements]);
      assert.deepEqual(contents(path), before, form("other"));
    }
  });
}

test("a replacement with an unknown capture is an error, even if nothing matches", async (t) => {
  const path = tree(t, { "a.js": "f(1);" });
  for (const pattern of ["f($A)", "absent($A)"]) {
    for (const replacement of ["g($B)", "g($$$B)", "g($AB)", "g($$$)", "g($_)"])
      await assert.rejects(astEdit({ path, pattern, replacement }), { code: "ERR_INVALID_PATTERN" }, replacement);
  }
  await assert.rejects(astEdit({ path, pattern: "f($A)", replacement: "$B" }), /no capture \$B; it has \$A\./);
  await assert.rejects(astEdit({ path, pattern: "$A", replacement: "b" }), /matches all code/);
  assert.deepEqual(contents(path), { "a.js": "f(1);" });
});

test("if one file cannot change, none does", async (t) => {
  const files = { "a.js": "f(1, 2);", "z.js": Buffer.from("f('\xe4', '\xfc');", "latin1") };
  const path = tree(t, files);
  const before = contents(path);
  const rule = { path, pattern: "f($A, $B)", replacement: "g($B, $A)" };
  await assert.rejects(astEdit(rule), { code: "ERR_ENCODING", path: "z.js" });

  writeFileSync(join(path, "z.js"), "f(3, 4);");
  const { versions } = await astEdit({ ...rule, dryRun: true });
  writeFileSync(join(path, "z.js"), "f(5, 6);");
  await assert.rejects(astEdit({ ...rule, expectVersions: versions }), { code: "ERR_STALE", path: "z.js" });

  writeFileSync(join(path, "z.js"), `${"//\n".repeat(6e6)}f(3, 4);`);
  await assert.rejects(astEdit(rule), { code: "ERR_LIMIT", path: "z.js" });
  assert.equal(contents(path)["a.js"], before["a.js"]);
  assert.equal((await astEdit({ ...rule, glob: "!z.js" })).replacements, 1);
});

test("a replacement that doubles nested matches is refused", async (t) => {
  const path = tree(t, { "a.js": `${"f(".repeat(60)}'${"a".repeat(1e5)}'${")".repeat(60)}` });
  await assert.rejects(astEdit({ path, pattern: "f($A)", replacement: "g($A, $A)" }), { code: "ERR_LIMIT" });
});

test("a file is changed once under all its names, keeps its mode, and no link leads out", unixOnly, async (t) => {
  const [path, outside] = [tree(t, { "a.js": "f(1);" }), tree(t, { "b.js": "f(1);" })];
  chmodSync(join(path, "a.js"), 0o755);
  linkSync(join(path, "a.js"), join(path, "hard.js"));
  symlinkSync("a.js", join(path, "soft.js"));
  const rule = { path, pattern: "f($A)", replacement: "f($A + 1)", followSymlinks: true };
  assert.equal((await astEdit(rule)).replacements, 1);
  assert.deepEqual(contents(path), { "a.js": "*f(1 + 1);", "hard.js": "*f(1 + 1);", "soft.js": "-> a.js" });

  symlinkSync(outside, join(path, "out"));
  await assert.rejects(astEdit(rule), { code: "ERR_OUTSIDE_ROOT" });
  assert.deepEqual(contents(outside), { "b.js": "f(1);" });
});

test("`path` may be one file, and `relativeTo` names it", async (t) => {
  const root = tree(t, { "lib/a.js": "f(1);", "lib/b.js": "f(1);" });
  const rule = { path: join(root, "lib/a.js"), pattern: "f($A)", replacement: "g($A)" };
  assert.equal((await astEdit({ ...rule, dryRun: true })).files[0].path, "a.js");
  assert.equal((await astEdit({ ...rule, relativeTo: root })).files[0].path, "lib/a.js");
  assert.deepEqual(contents(root), { "lib/a.js": "g(1);", "lib/b.js": "f(1);" });
});
