// Texts for both `checkSyntax` and the tools' check of a change.

const FENCE = "```";
const FENCE_ERROR = "a Markdown code fence is not code";

/** The name, the text and its first error. */
export const FENCED = Object.entries({
  ...{ ts: "let a;", tsx: "let a;", js: "a();", py: "a = 1", rs: "fn f() {}", go: "package a", java: "class A {}" },
  ...{ c: "int a;", cpp: "int a;", cs: "class A {}", rb: "a = 1", php: "<?php\na();", sh: "a", json: "{}" },
}).map(([extension, code]) => [`a.${extension}`, `${FENCE}${extension}\n${code}\n${FENCE}`, `1:1 ${FENCE_ERROR}`]);

/** The name, the text and its first error. */
export const PARSES_BUT_BROKEN = [
  ["a.ts", `// a.ts\n${FENCE}ts\nlet a;\n${FENCE}`, `2:1 ${FENCE_ERROR}`],
  ["a.c", `int a;\n${FENCE}`, `2:1 ${FENCE_ERROR}`],
  ["a.js", "f(,1);", '1:3 unexpected ","'],
  ["a.ts", "f(1, /* a */ ,2);", '1:14 unexpected ","'],
  ["a.ts", "x={a,,b};", '1:6 unexpected ","'],
  ["a.js", "let {,a} = b;", '1:6 unexpected ","'],
  ["a.ts", "try { a() }", '1:1 "try" has no "catch" or "finally"'],
  ["a.cs", "try { A(); }", '1:1 "try" has no "catch" or "finally"'],
  ["a.js", "const a;", '1:7 the constant "a" has no value'],
  ["a.ts", "const a = 1, b: B;", '1:14 the constant "b" has no value'],
  ["a.tsx", "x = <a></b>;", '1:8 missing "</a>" for the "<a>" on line 1'],
  ["a.jsx", "x = <a.b></>;", '1:10 missing "</a.b>" for the "<a.b>" on line 1'],
  ["a.go", "package a\nvar b = f(\n\t1,\n\t2 // c\n)", '4:3 missing "," before the line break'],
  ["a.go", "package a\nvar b = []int{\n\t1\n}", '3:3 missing "," before the line break'],
  ["a.go", "package a\nfunc f(\n\tb int\n) {}", '3:7 missing "," before the line break'],
  ["a.py", "x =\ny = 2", '1:4 something is missing after "="'],
  ["a.py", "x = 1 +\n2", '1:8 something is missing after "+"'],
  ["a.py", "x = a and  # b\n    c", '1:10 something is missing after "and"'],
  ["a.py", "x = a.\nb()", '1:7 something is missing after "."'],
  ["a.py", "f(a=1, 2)", "1:8 a positional argument follows a keyword argument"],
  ["a.py", "f(**a, b)", "1:8 a positional argument follows a keyword argument"],
  ["a.py", "def f(a=1, b: int): pass", "1:12 a parameter without a default follows one with a default"],
  ["a.py", "print 'a'", '1:1 "print" needs brackets in Python 3'],
  ["a.sh", "if a; then\nfi", '1:7 expected a command after "then"'],
  ["a.sh", "if a; then b; else\n  # c\nfi", '1:15 expected a command after "else"'],
  ["a.sh", "while a; do\ndone", '1:10 expected a command after "do"'],
  ["a.sh", "f() { }", '1:5 expected a command after "{"'],
];

/** The name and a valid text. */
export const LOOKS_BROKEN = [
  ["a.js", `/*\n${FENCE}js\n*/\nlet a = "${FENCE}", b = <i>\n${FENCE}\n</i>;`],
  ["a.py", `"""\n${FENCE}py\n"""`],
  ["a.php", `${FENCE}sh\n<?= $a ?>\n${FENCE}`],
  ["a.js", "f([,1,,2], {a,},); let [,b] = c;\ntry {} finally {}\nfor (const d of e); for (const d in e);"],
  ["a.ts", "declare const a: 1;\nexport declare const b;\ndeclare namespace C { const d: 1 }"],
  ["a.d.ts", "export const a: 1;"],
  ["a.tsx", "x = <a.b<C>><></><d:e></d:e ></a.b>;"],
  ["a.go", "package a\nvar b = f(\n\tc...\n)\nvar d = f(`\n`, func() {\n}, E{\n}, []int{\n\t1,\n})"],
  ["a.py", "from a import *\nfrom a import \\\n  *\nb = 1.\nc=...\nd = 1 + \\\n  2\ne = (1 +\n  2)\nf = begin"],
  ["a.py", "f(a=1, *b.c, d=2, **e)\ndef f(a=1, /, b=2, *c: int, d, **e): pass\nlambda a=1, *, b: 0"],
  ["a.py", "print ('a'), b\nprint >>f, 'a'\nprint -1\nprint if a else b"],
  ["a.py", "def f():\n    x = (a +\nb)\n    y"],
  ["a.py", "def f():\n    x = (a +  # é\n# c\n        b)\n    y"],
  ["a.ts", 'export type * from "a";\nexport type * as b from "b";'],
  ["a.ts", "class A<in out T> {}\ninterface B<\n  in T extends () => void,\n  out U = { [K in V]: 1 },\n  out,\n> {}"],
  ["a.ts", 'let a: import("x").Y<1>[];'],
  ["a.sh", "for i do echo $i; done"],
  ["a.sh", "cat <<A <<B\na\nA\nb\nB"],
];
