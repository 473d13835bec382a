// What the file tools refuse to write.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { contents, unixOnly } from "../support/files.mjs";
import { write } from "../support/fixtures.mjs";
import { eventually } from "../support/processes.mjs";
import { patchOf, toolsFor } from "../support/tools.mjs";

const REPLACEMENTS = [
  ["write", { path: "a", content: "new\n" }],
  ["apply_patch", patchOf("*** Delete File: a\n*** Add File: a\n+new")],
  ["apply_patch", patchOf("*** Delete File: a")],
];

for (const checkpoints of [undefined, false]) {
  const options = checkpoints === false ? { checkpoints } : {};
  const suffix = checkpoints === false ? ", without checkpoints" : "";

  test(`a file is replaced or deleted only once all of it has been read${suffix}`, async (t) => {
    for (const call of REPLACEMENTS) {
      const { ok, fails, file, root } = await toolsFor(t, { a: `one\ntwo\n${"x".repeat(2500)}\n` }, options);
      for (const part of [
        { limit: 1 },
        { offset: 2 },
        { offset: 1, limit: 1 },
        { offset: 2, column: 2200 },
        { offset: 2, column: 2000 },
      ]) {
        assert.match(await fails(...call), /^a has content that you have not read/);
        await ok("read", { path: "a", ...part });
      }
      await ok(call[0], { ...call[1], dry_run: true });
      write(root, { a: "user\nuser\n" });
      assert.match(await fails(...call), /^a has changed since you read it/);
      await ok("read", { path: "a", limit: 1 });
      await ok("edit", { path: "a", old_text: "user\nuser", new_text: "model\nuser" });
      assert.match(await fails(...call), /^a has content that you have not read/);
      await ok("read", { path: "a" });
      await ok("edit", { path: "a", old_text: "model", new_text: "again" });
      await ok(...call);
      assert.notEqual(file("a"), "again\nuser\n");
    }
  });

  test(
    `the model's own commands make nothing stale, and hide no change of the user's${suffix}`,
    unixOnly,
    async (t) => {
      const { ok, fails, file, root } = await toolsFor(t, { ".gitignore": "out/\n" }, options);
      for (const path of ["n", "out/n"]) {
        await ok("write", { path, content: "a" });
        await ok("bash", { command: `rm ${path}` });
        await ok("write", { path, content: "a" });
        await ok("bash", { command: `printf b > ${path}` });
        await ok("edit", { path, old_text: "b", new_text: "c" });
        write(root, { [path]: "c user" });
        await ok("bash", { command: `sed -i s/c/d/ ${path}` });
        assert.match(await fails("edit", { path, old_text: "d", new_text: "e" }), /changed since you read it/);
        assert.equal(file(path), "d user");
      }
    },
  );
}

test("nor do its undos and its jobs", unixOnly, async (t) => {
  const { ok, file, gate } = await toolsFor(t, { a: "1" });
  await ok("edit", { path: "a", old_text: "1", new_text: "2" });
  await ok("undo");
  await ok("edit", { path: "a", old_text: "1", new_text: "3" });
  await ok("write", { path: "b", content: "1" });
  await ok("bash", { command: "echo 2 > b" });
  await ok("undo", { step: 5 });
  await ok("write", { path: "b", content: "3" });
  await ok("bash", { command: `${gate.command}; printf 4 > a`, background: true });
  await gate.pass();
  await eventually(async () => /has ended/.test(await ok("job", { action: "wait" })));
  await ok("edit", { path: "a", old_text: "4", new_text: "5" });
  assert.equal(file("a"), "5");
});

test("nothing need be read for an empty file, a diff that lists all lines, or with overwrite", async (t) => {
  const { ok, root } = await toolsFor(t, { empty: "", listed: "1\n", unread: "1\n" });
  await ok("write", { path: "empty", content: "2" });
  await ok("apply_patch", { patch: "--- a/listed\n+++ /dev/null\n@@ -1 +0,0 @@\n-1\n" });
  await ok("write", { path: "unread", content: "2", overwrite: true });
  assert.deepEqual(contents(root), { empty: "2", unread: "2" });
});

test("a dry run shows the change, writes nothing and is no step", async (t) => {
  const { ok, root } = await toolsFor(t, { a: "1\n" });
  for (const [name, input] of [
    ["edit", { path: "a", old_text: "1", new_text: "2", dry_run: true }],
    ["write", { path: "a", content: "2\n", overwrite: true, dry_run: "true" }],
    ["apply_patch", { ...patchOf("*** Update File: a\n@@\n-1\n+2"), dryRun: true }],
  ]) {
    assert.match(await ok(name, input), /^Would \w+ a \(\+1 -1\)\n@@.*\n-1\n\+2\n\[A dry run: nothing was written]$/);
  }
  await ok("write", { path: "new/b", content: "", dry_run: true });
  assert.deepEqual(
    [contents(root, { folders: true }), await ok("changes")],
    [{ a: "1\n" }, "No call has changed any file."],
  );
});

test("every tool that can write refuses unknown input, apart from remarks", async (t) => {
  const { tools, ok, fails, root } = await toolsFor(t, { a: "1" });
  await ok("edit", { path: "a", old_text: "1", new_text: "2", description: "Count on", explanation: "To test" });
  for (const { name, inputSchema } of tools.filter(({ readOnly }) => !readOnly)) {
    const input = Object.fromEntries(
      inputSchema.required.map((key) => [key, inputSchema.properties[key].enum?.[0] ?? "a"]),
    );
    assert.match(await fails(name, { ...input, redo: true }), /^Nothing was done: unknown input "redo"/, name);
  }
  assert.deepEqual(contents(root), { a: "2" });
});

test("two sets that edit one file at once both succeed, and no step claims the other's change", async (t) => {
  const lines = Array.from({ length: 12 }, (_, n) => `line ${n}.\n`);
  const { root, home, file } = await toolsFor(t, { a: lines.join("") });
  for (let n = 0; n < lines.length; n += 2) {
    const edits = [n, n + 1].map(async (n) => {
      const { ok } = await toolsFor(t, {}, { cwd: root, checkpoints: join(home, "store") });
      await ok("edit", { path: "a", old_text: `line ${n}.`, new_text: `LINE ${n}.` });
      const text = await ok("changes");
      if (!text.includes("someone else wrote")) assert.deepEqual(text.match(/^\+LINE.*/gm), [`+LINE ${n}.`]);
    });
    await Promise.all(edits);
  }
  assert.equal(file("a"), lines.join("").toUpperCase());
});

test("a path is confined when its call's turn has come", unixOnly, async (t) => {
  const { ok, fails, home } = await toolsFor(t);
  await Promise.all([
    ok("bash", { command: "mkdir ../home/out; ln -s ../home/out out" }),
    fails("write", { path: "out/a", content: "" }),
    fails("apply_patch", patchOf("*** Add File: out/b\n+")),
  ]);
  assert.deepEqual(contents(join(home, "out")), {});
});
