// What `replace` leaves alone or refuses, and what it says of that.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { contents } from "../support/files.mjs";
import { toolsFor } from "../support/tools.mjs";

const rename = { pattern: "log", replacement: "say" };

test("an operator of code has two readings, even if the text is in no file", async (t) => {
  const { ok, fails, file } = await toolsFor(t, {
    "a.ts": "let y: string = null;\naab; a  b; a.b; c = d; a: b; int p;\n",
  });
  const doubtful = ["string | null", "(string || null);", "a + b", "a * b", "a ? b", "a+b", "a*b", "a?.b", "c *= d"];
  for (const pattern of [...doubtful, "a?: b", "int *p", "\\bstring | null"]) {
    const input = { pattern, replacement: "Maybe", dry_run: true };
    assert.match(await fails("replace", input), /does not match itself\. .*literal=true.*\(\?:…\)/, pattern);
    await ok("replace", { ...input, pattern: `(?:${pattern})` });
  }
  for (const pattern of ["string|null", "a +b", "a[ | ]+b", "a \\| b|null", "nul?l", "\\ba+b"])
    await ok("replace", { pattern, replacement: "Maybe", dry_run: true });
  assert.match(file("a.ts"), /string = null/);
});

test("a large rename is short, and write cannot revert what it has not shown", async (t) => {
  const text = `log(1);\n${"const other = 'a line that stays as it is';\n".repeat(8)}`.repeat(3);
  const files = Object.fromEntries(Array.from({ length: 23 }, (_, index) => [`f${index + 10}.js`, text]));
  const long = `${"log(1);".repeat(100)}\n`;
  const { ok, fails } = await toolsFor(t, { ...files, "a.js": long });
  for (const path of ["a.js", "f10.js", "f31.js", "f32.js"]) await ok("read", { path });
  const [dry, real] = [await ok("replace", { ...rename, dry_run: true }), await ok("replace", rename)];
  assert.ok(real.length < 4000 && dry.length > 7000 && dry.length < 9000, `${real.length} ${dry.length}`);
  assert.equal(real.match(/^f\d+\.js \(/gm).length, 23);

  await ok("write", { path: "f10.js", content: text });
  for (const path of ["a.js", "f31.js", "f32.js"])
    assert.match(await fails("write", { path, content: text }), /has changed since you read it.*Read it again/);
  await ok("edit", { path: "f31.js", old_text: "say(1)", new_text: "say(2)", replace_all: true });
  await fails("write", { path: "f31.js", content: text });
  await ok("read", { path: "f32.js" });
  await ok("write", { path: "f32.js", content: text });
});

test("installed dependencies change only if they are named", async (t) => {
  const installed = ["node_modules/x/i.js", "src/node_modules/y/i.js", "venv/lib/site-packages/z.py"];
  const { ok, fails, tool } = await toolsFor(
    t,
    Object.fromEntries(["src/a.js", ...installed].map((f) => [f, "log(1)\n"])),
  );
  for (const rule of [rename, { pattern: "log($A)", replacement: "say($A)", structural: true }]) {
    for (const [scope, writes] of [
      [{}, ["src/a.js"]],
      [{ glob: "**/*" }, ["src/a.js"]],
      [{ glob: "!node_modules/y" }, ["src/a.js"]],
      [{ path: "node_modules" }, [installed[0]]],
      [{ path: "node_modules/x" }, [installed[0]]],
      [{ path: installed[0] }, [installed[0]]],
      [{ glob: "**/node_modules/**" }, installed.slice(0, 2)],
    ])
      assert.deepEqual((await tool("replace").plan({ ...rule, ...scope })).writes, writes);
  }
  const note = /\[Left out as installed dependencies: node_modules, src\/node_modules, venv\/lib\/site-packages\. /;
  assert.match(await ok("replace", rename), note);
  assert.match(await fails("replace", rename), note);
  assert.doesNotMatch(await ok("replace", { ...rename, path: "node_modules" }), /Left out/);
});

test("a glob or a type has to agree with a single file", async (t) => {
  const { ok, fails, root } = await toolsFor(t, { "src/[a].ts": "log\n", "a.ts": "log\n" });
  const input = { ...rename, path: "src/[a].ts", dry_run: true };
  for (const glob of ["!*.ts", "*.js", "!src/**", "!src", "*.ts,!src/*", "lib/*.ts"])
    assert.match(await fails("replace", { ...input, glob }), /which the glob .* leaves out/, glob);
  for (const glob of ["*.ts", "**/*", "src/*.ts", "./src/**", "!*.js", "*.js,*.ts", "[a].ts", join(root, "src/*")])
    await ok("replace", { ...input, glob });
  assert.match(await fails("replace", { ...rename, path: "a.ts", glob: "!a.ts" }), /leaves out/);
  assert.match(await fails("replace", { ...input, type: "py" }), /which the type py leaves out/);
  await ok("replace", { ...input, type: "py,ts" });
});

test("a refusal advises only what works", async (t) => {
  const files = { "a.js": "f(1);\r\n", "b.txt": Buffer.from("log \xe9\n", "latin1") };
  const { fails, root } = await toolsFor(t, files);
  const before = contents(root);
  for (const [input, expected] of [
    [{ pattern: "\\r\\n", replacement: "\n" }, /keeps each file's line endings.*write with line_ending/],
    [{ pattern: "\r\n", replacement: "\n", literal: true }, /write with line_ending/],
    [{ pattern: "\\r$", replacement: "" }, /write with line_ending/],
    [{ pattern: "log", replacement: "é" }, /b\.txt is not valid utf-8\nNothing was changed\. Leave that file out/],
    [{ pattern: "log", replacement: "$cost" }, /For a dollar sign, write \\\$\. /],
    [{ pattern: "f($A)", replacement: "g($1)", structural: true }, /no groups.*To keep \$1, write \\\$1\./],
  ])
    assert.match(await fails("replace", input), expected);
  assert.deepEqual(contents(root), before);
});

test("$1 in a structural replacement stays in bash, and after a backslash", async (t) => {
  const { ok, file } = await toolsFor(t, { "a.js": "f(1);\n", "b.sh": "run x\n", c: "#!/bin/bash\nrun y\n" });
  await ok("replace", { pattern: "f($A)", replacement: 'f("\\$1")', structural: true });
  for (const path of ["b.sh", "c"])
    await ok("replace", { pattern: "run $A", replacement: 'run "$1"', structural: true, path });
  assert.deepEqual(["a.js", "b.sh", "c"].map(file), ['f("$1");\n', 'run "$1"\n', '#!/bin/bash\nrun "$1"\n']);
});

test("an edit waits for a chain of replacements that are before a person", async (t) => {
  const { ok, file } = await toolsFor(t, { a: "one\n" }, { approve: () => sleep(300, true) });
  await Promise.all([
    ok("replace", { pattern: "one", replacement: "two" }),
    ok("replace", { pattern: "two", replacement: "three" }),
    ok("edit", { path: "a", old_text: "three", new_text: "four" }),
  ]);
  assert.equal(file("a"), "four\n");
});
