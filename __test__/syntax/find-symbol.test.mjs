import assert from "node:assert/strict";
import { test } from "node:test";
import { findSymbol } from "agent-natives";
import { tree } from "../support/fixtures.mjs";

const PROJECT = {
  "c/api.h": "int start(int port);\n#define STARTED start(0)\n",
  "c/main.c": '#include "start.h"\nstatic int __init start(int port)\n{\n\treturn start(port); /* start */\n}\n',
  "cpp/server.cc": "namespace net {\nvoid Server::start() {}\n}\n",
  "go/http/server.go": "package http\n\nfunc (s *Server) start() {}\n",
  "kt/Main.kt": "fun start() {}\n",
  "py/jobs.py":
    'class Job:\n    @retry\n    def start(self):\n        return f"{start()} start"\n\ndef restart(): pass\n',
  "rs/lib.rs": "struct Server;\nimpl Server {\n    fn start() {}\n}\n",
  "ts/server.ts": "export class Server {\n  #port = 1;\n  start() {\n    return this.#port; // start\n  }\n}\n",
  "README.md": "# start\n",
};

const places = async (options) =>
  (await findSymbol(options)).matches.map(({ path, startLine, kind, scope }) =>
    [`${path}:${startLine}`, kind, scope].filter(Boolean).join(" "),
  );

test("it finds the definitions in every language, and neither uses nor prototypes", async (t) => {
  const path = tree(t, PROJECT);
  assert.deepEqual(await places({ path, name: "start" }), [
    "c/main.c:2 function",
    "cpp/server.cc:2 method net.Server",
    "go/http/server.go:3 method Server",
    "py/jobs.py:2 method Job",
    "rs/lib.rs:3 method Server",
    "ts/server.ts:3 method Server",
  ]);
  const { matches, skipped } = await findSymbol({ path, name: "Job.start" });
  assert.deepEqual(skipped.otherLanguages, ["kt/Main.kt"]);
  assert.deepEqual(matches, [
    {
      ...{ path: "py/jobs.py", name: "start", kind: "method", container: "Job", scope: "Job" },
      ...{ signature: "def start(self)", startLine: 2, endLine: 4 },
    },
  ]);
});

test("a name may come with its class, its namespace or its module", async (t) => {
  const path = tree(t, PROJECT);
  const files = async (name) => (await findSymbol({ path, name })).matches.map(({ path }) => path.split("/")[0]);
  for (const name of ["Server.start", "Server::start", "Server#start"])
    assert.deepEqual(await files(name), ["cpp", "go", "rs", "ts"]);
  assert.deepEqual(await files("net::Server::start"), ["cpp"]);
  assert.deepEqual(await files("http.Server.start"), ["go"]);
  assert.deepEqual(await files("jobs.restart"), ["py"]);
  assert.deepEqual(await files("Server.#port"), ["ts"]);
  for (const name of ["Client.start", "Start", "star", "Server.restart"]) assert.deepEqual(await files(name), []);
});

test("`kind` and `language` narrow it, and an impl is no definition unless it is asked for", async (t) => {
  const path = tree(t, PROJECT);
  assert.deepEqual(await places({ path, name: "start", kind: "function" }), ["c/main.c:2 function"]);
  assert.deepEqual(await places({ path, name: "Server", language: "rust" }), ["rs/lib.rs:1 struct"]);
  assert.deepEqual(await places({ path, name: "Server", kind: ["impl", "class"] }), [
    "rs/lib.rs:2 impl",
    "ts/server.ts:1 class",
  ]);
});

test("references are the uses outside comments and strings, each with the symbol around it", async (t) => {
  const path = tree(t, PROJECT);
  assert.deepEqual(await places({ path, name: "start", references: true }), [
    "c/api.h:1 reference",
    "c/api.h:2 reference STARTED",
    "c/main.c:4 reference start",
    "py/jobs.py:4 reference Job.start",
  ]);
  assert.deepEqual((await findSymbol({ path, name: "#port", references: true })).matches, [
    {
      ...{ path: "ts/server.ts", name: "#port", kind: "reference", container: "start", scope: "Server.start" },
      ...{ signature: "return this.#port; // start", startLine: 4, endLine: 4, column: 17 },
    },
  ]);
});

test("a reference in a long line is shown with what is around it", async (t) => {
  const path = tree(t, { "a.js": `${"a();".repeat(1000)}wanted(1);${"b();".repeat(1000)}` });
  const [{ signature, column }] = (await findSymbol({ path, name: "wanted", references: true })).matches;
  assert.match(signature, /^….*a\(\);wanted\(1\);b\(\);.*…$/);
  assert.deepEqual([signature.length, column], [200, 4001]);
});

test("a file of C that only uses the name is not parsed", async (t) => {
  const users = Array.from({ length: 20 }, (_, n) => [`${n}.c`, `int f${n}(void)\n{\n\treturn put_user(1, p);\n}\n`]);
  const path = tree(t, { ...Object.fromEntries(users), "uaccess.h": "#define put_user(x, p) 0\n" });
  const { matches, filesSearched, filesParsed } = await findSymbol({ path, name: "put_user" });
  assert.deepEqual([matches.length, filesSearched, filesParsed], [1, 21, 1]);
});

test("what is no name, and a kind that there is not, are refused", async (t) => {
  const path = tree(t, PROJECT);
  const refused = (options, message) =>
    assert.rejects(findSymbol({ path, ...options }), { code: "ERR_INVALID_ARG_VALUE", message });
  for (const name of ["", ".", "start()", "def start", "sta*", "a|b", "a\nb", "a".repeat(2000)])
    await refused({ name }, /^Invalid name: expected a name such as/);
  await refused({ name: "start", kind: "func" }, /^Invalid kind: expected one of function, method/);
  await refused({ name: "start", kind: "function", references: true }, /references go by name alone/);
});

test("a name may be written as its language writes it", async (t) => {
  const path = tree(t, {
    "a.js": "Foo.prototype.p1 = function () {};\nconst $el = 1, el = 2, prop = 3;\n",
    "C.java": "/*\npackage of things\n*/\npackage com.x;\nclass C {}\n",
    "org/y/D.java": "class D {}\n",
    "a.go": "package pk // A comment.\ntype A int\n",
    "a.php": "<?php\nclass U {\n  static $prop;\n  function prop() {}\n}\n",
    "a.rs": "impl S { fn r#match() {} }\n",
  });
  const expected = {
    "Foo.prototype.p1": ["a.js:1 method Foo"],
    $el: ["a.js:2 constant"],
    "com.x.C": ["C.java:5 class"],
    "org.y.D": ["org/y/D.java:1 class"],
    "org.y.C": [],
    "pk.A": ["a.go:2 type"],
    "U::$prop": ["a.php:3 field U"],
    $prop: ["a.php:3 field U"],
    "r#match": ["a.rs:1 method S"],
    "S::r#match": ["a.rs:1 method S"],
  };
  for (const [name, found] of Object.entries(expected)) assert.deepEqual(await places({ path, name }), found, name);
});

const usesIn = async (t, files, name) => places({ path: tree(t, files), name, references: true });

test("the uses of PHP's `$prop` are those of the property, without its definition", async (t) => {
  const files = { "a.php": "<?php\nclass U { static $prop; }\nU::$prop;\nprop();\n", "b.php": "<?php\n$u->prop;\n" };
  assert.deepEqual(await usesIn(t, files, "$prop"), ["a.php:3 reference", "b.php:2 reference"]);
});

test("a promoted field belongs to its class, and what follows it to the constructor", async (t) => {
  const files = { "a.ts": "class A {\n  constructor(private svc: S) {\n    svc.run();\n  }\n}\n" };
  assert.deepEqual(await places({ path: tree(t, files), name: "A.svc" }), ["a.ts:2 field A"]);
  assert.deepEqual(await usesIn(t, files, "svc"), ["a.ts:3 reference A.constructor"]);
});

test("a name in the format of a Rust macro is a use", async (t) => {
  const uses = ['println!("{n}")', 'write!(f, r"{{{n:?}")', 'vec![format!("{0:n$}", 1)]', 'assert_eq!(a, b, "{n}")'];
  const others = ['println!("n {{n}} n$")', 'f("{n}")', 'vec!["{n}"]', 'assert_eq!(a, "{n}")'];
  const found = await usesIn(t, { "a.rs": `fn f() {\n${[...uses, ...others].join(";\n")}\n}\n` }, "n");
  assert.deepEqual(
    found,
    [2, 3, 4, 5].map((line) => `a.rs:${line} reference f`),
  );
});

test("a function of bash is used by its whole name", async (t) => {
  const files = { "a.sh": "a::c() { :; }\na.d() { :; }\na::c 1\na.d\ntrap a::c EXIT\ncat a.d; ./a.d\n" };
  assert.deepEqual(await usesIn(t, files, "a::c"), ["a.sh:3 reference", "a.sh:5 reference"]);
  assert.deepEqual(await usesIn(t, files, "a.d"), ["a.sh:4 reference"]);
});

test("what TypeScript only declares is found, but not the signature of an overload", async (t) => {
  const path = tree(t, { "a.ts": "declare function f(): void;\n", "b.ts": "function f(): void;\nfunction f() {}\n" });
  assert.deepEqual(await places({ path, name: "f" }), ["a.ts:1 function", "b.ts:2 function"]);
});
