// The file tools name the syntax errors that they add.
import assert from "node:assert/strict";
import { readFileSync, watch } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { checkSyntax } from "agent-natives";
import { tree } from "../support/fixtures.mjs";
import { patchOf, toolsFor } from "../support/tools.mjs";

const [GOOD, BROKEN] = ["const a = f(1);\n", "const a = f(1;\n"];
const breakingEdit = { old_text: "1)", new_text: "1" };
const CALLS = {
  edit: { path: "a.js", ...breakingEdit },
  write: { path: "a.js", content: BROKEN, overwrite: true },
  apply_patch: patchOf(`*** Update File: a.js\n-${GOOD}+${BROKEN.trim()}`),
  replace: { pattern: "1)", replacement: "1", literal: true },
};

for (const [name, input] of Object.entries(CALLS)) {
  test(`${name} writes, and names the error, also in a dry run`, async (t) => {
    const { call, file } = await toolsFor(t, { "a.js": GOOD });
    const [error] = (await checkSyntax(BROKEN, { path: "a.js" })).errors;
    const named = `1 syntax error: a.js:1:${error.column} ${error.message}]`;
    for (const [dry_run, end] of [
      [true, `\n[This would add ${named}`],
      [false, `\n[This added ${named}\n[step 1: modified a.js]`],
    ]) {
      const { content, isError, details } = await call(name, { ...input, dry_run });
      assert.equal(content[0].text.slice(-end.length), end);
      assert.deepEqual([isError, details.syntaxErrors], [false, [{ path: "a.js", ...error }]]);
      assert.equal(file("a.js"), dry_run ? GOOD : BROKEN);
    }
  });
}

test("an error that was there before, and a file in another language, go unnamed", async (t) => {
  const { call } = await toolsFor(t, { "a.js": `function f() {\n  return 2;\n}\n${BROKEN}`, "a.txt": GOOD });
  for (const input of [
    { path: "a.js", old_text: "2", new_text: "3" },
    { path: "a.txt", ...breakingEdit },
  ]) {
    const { content, details } = await call("edit", input);
    assert.deepEqual([/syntax/.test(content[0].text), "syntaxErrors" in details], [false, false]);
  }
});

test("a long diff does not cut the errors off", async (t) => {
  for (const maxOutputChars of [200, 2000]) {
    const { ok } = await toolsFor(t, { "a.js": GOOD }, { maxOutputChars });
    const text = await ok("write", { ...CALLS.write, content: "g();\n".repeat(2000) + BROKEN });
    assert.match(text, /\n\[This added 1 syntax error: a\.js:2001:\d+ .+]\n\[step 1: modified a\.js]$/);
    assert.ok(text.length <= maxOutputChars);
  }
});

test("a few errors are named, and details has them all", async (t) => {
  const { call } = await toolsFor(t, Object.fromEntries([..."abcdefg"].map((name) => [`${name}.js`, GOOD])));
  const { content, details } = await call("replace", CALLS.replace);
  assert.match(content[0].text, /\[This added 7 syntax errors: a\.js:1:.*; e\.js:1:[^;]*; and 2 more]/);
  assert.equal(details.syntaxErrors.length, 7);
});

test("a file in another allowed folder is checked too", async (t) => {
  const folder = tree(t, { "a.js": GOOD });
  const { call } = await toolsFor(t, {}, { allowFolders: [folder] });
  const { details } = await call("edit", { path: join(folder, "a.js"), ...breakingEdit });
  assert.equal(readFileSync(details.syntaxErrors[0].path, "utf8"), BROKEN);
});

test("a stop during the check keeps the write and its step", async (t) => {
  const rest = "g(1 + 2, [3]);\n".repeat(50_000);
  const { call, ok, root, file } = await toolsFor(t, { "a.js": GOOD + rest, other: "" });
  const stop = new AbortController();
  const watcher = watch(root, () => file("a.js") === BROKEN + rest && stop.abort());
  t.after(() => watcher.close());
  const { isError, content } = await call("edit", CALLS.edit, { signal: stop.signal });
  assert.equal(isError, false, content[0].text);
  await ok("undo");
  assert.equal(file("a.js"), GOOD + rest);
});

test("a count that the check has cut short says so", async (t) => {
  const { ok } = await toolsFor(t, { "a.js": "let a = 1;\nf();\n".repeat(200) });
  const text = await ok("replace", { pattern: "= 1;", replacement: "= = 1;" });
  assert.match(text, /\[This added at least 50 syntax errors: /);
});
