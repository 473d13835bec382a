// Files under real faults: kills, stops, full disks, closed folders and rivals.
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { applyPatch, diff, editFile, readText, writeText } from "agent-natives";
import { firstChange, inNamespace, needsNamespaces, unixOnly } from "../support/files.mjs";
import { host, random, tree } from "../support/fixtures.mjs";

test("a host that is killed while it writes leaves the file whole", async (t) => {
  const size = 20 << 20;
  for (const delayMs of [0, 3, 15, 60]) {
    const root = tree(t, { file: "a".repeat(size) });
    const path = join(root, "file");
    const began = firstChange(root);
    const writer = host(
      `for (let n = 1; ; n++) await natives.writeText(${JSON.stringify(path)}, "ab"[n % 2].repeat(${size}));`,
    );
    await began;
    setTimeout(() => writer.child.kill("SIGKILL"), delayMs);
    await writer;
    const left = fs.readFileSync(path);
    assert.ok(left.equals(Buffer.alloc(size, left[0])));
  }
});

test("a stopped call has either changed nothing or resolved", async (t) => {
  const text = "line\n".repeat(4 << 20);
  const root = tree(t);
  const outcomes = new Set();
  for (const delayMs of [0, 0, 2, 10, 40, 5000]) {
    const controller = new AbortController();
    let timer;
    const began = firstChange(root).then(() => (timer = setTimeout(() => controller.abort(), delayMs)));
    const writing = writeText(join(root, "new/file"), text, { signal: controller.signal });
    const outcome = await writing.then(
      () => "written",
      (error) => error.code,
    );
    assert.deepEqual(fs.readdirSync(root), { written: ["new"], ABORT_ERR: [] }[outcome]);
    await began;
    clearTimeout(timer);
    outcomes.add(outcome);
    fs.rmSync(join(root, "new"), { recursive: true, force: true });
  }
  assert.ok(outcomes.has("written"));
});

test("so has a stopped edit, or a patch to two files", async (t) => {
  const [old, edited] = ["old", "new"].map((word) => `${word}\n${"line\n".repeat(1 << 20)}`);
  const patchOf = (name) => `--- a/${name}\n+++ b/${name}\n@@ -1 +1 @@\n-old\n+new\n`;
  for (const [change, done] of [
    [(cwd, signal) => editFile(join(cwd, "a"), { oldText: "old", newText: "new" }, { signal }), [edited, old]],
    [(cwd, signal) => applyPatch(patchOf("a") + patchOf("b"), { cwd, signal }), [edited, edited]],
  ]) {
    const [cwd, controller] = [tree(t, { a: old, b: old }), new AbortController()];
    const stopped = firstChange(cwd).then(() => controller.abort());
    const expected = await change(cwd, controller.signal).then(
      () => done,
      (error) => (assert.equal(error.code, "ABORT_ERR"), [old, old]),
    );
    await stopped;
    assert.deepEqual(fs.readdirSync(cwd), ["a", "b"]);
    assert.ok(["a", "b"].every((name, index) => fs.readFileSync(join(cwd, name), "utf8") === expected[index]));
  }
});

test("diffs that are stopped while they copy, queue or compare reject with the stop", async () => {
  const [one, other] = ["a\nb\n".repeat(1e6), "a\na\nb\n".repeat(1e6)];
  const stopped = (_, index) => assert.rejects(diff(one, other, { timeoutMs: 1 + index ** 2 }), { code: "ETIMEDOUT" });
  await Promise.all(Array.from({ length: 16 }, stopped));
});

test("a stopped diff leaves the processor", async () => {
  const { below } = random(1);
  const [one, other] = [0, 1].map(() => Array.from({ length: 2e6 }, () => below(4)).join("\n"));
  await assert.rejects(diff(one, other, { timeoutMs: 300 }), { code: "ETIMEDOUT" });
  const before = process.cpuUsage();
  await new Promise((wake) => setTimeout(wake, 500));
  assert.ok(process.cpuUsage(before).user < 250_000);
});

const CHANGE = `const change = (name, text = "b") => "*** Update File: " + name + "\\n-a\\n+" + text + "\\n";
  const patch = (...parts) => natives.applyPatch("*** Begin Patch\\n" + parts.join("") + "*** End Patch", { cwd: root });`;

test("a full disk changes nothing", needsNamespaces, (t) => {
  inNamespace(
    tree(t),
    'mount -t tmpfs -o size=256k none "$PWD"',
    `${CHANGE}
    for (const name of ["one", "two", "three", "linked", "also"]) fs.writeFileSync(root + "/" + name, "a\\n");
    for (const name of ["linked", "also"]) fs.linkSync(root + "/" + name, root + "/" + name + "-twin");
    const [before, large] = [contents(root, { folders: true }), "x".repeat(1 << 20)];
    for (const call of [
      () => natives.writeText(root + "/one", large),
      () => natives.writeText(root + "/new/folder/file", large),
      () => natives.editFile(root + "/linked", [{ oldText: "a", newText: large }]),
      () => patch(change("one"), "*** Delete File: two\\n", change("three", large)),
      () => patch(change("one"), "*** Delete File: two\\n", change("also"), change("linked", large)),
    ]) {
      await assert.rejects(call(), { code: "ENOSPC" });
      assert.deepEqual(contents(root, { folders: true }), before);
    }`,
  );
});

test("a read-only file is refused, and one that cannot be replaced is written in place", needsNamespaces, (t) => {
  inNamespace(
    tree(
      t,
      Object.fromEntries(["one", "two", "locked", "closed/file", "mounted", "source"].map((name) => [name, "a\n"])),
    ),
    "chmod 444 locked && chmod 555 closed && mount --bind source mounted",
    `${CHANGE}
    const before = contents(root, { folders: true });
    for (const call of [
      () => natives.writeText(root + "/locked", "b"),
      () => natives.writeText(root + "/closed/new", "b"),
      () => patch(change("one"), change("two"), change("locked")),
      () => patch(change("one"), "*** Delete File: two\\n", "*** Update File: closed/file\\n*** Move to: out/file\\n"),
    ]) {
      await assert.rejects(call(), { code: "EACCES" });
      assert.deepEqual(contents(root, { folders: true }), before);
    }
    await patch(change("closed/file"), change("mounted"));
    assert.deepEqual(contents(root, { folders: true }), { ...before, "closed/file": "b\\n", mounted: "b\\n", source: "b\\n" });
    fs.chmodSync(root + "/closed", 0o755);`,
  );
});

test("calls on one path run in order", async (t) => {
  const path = join(tree(t), "file");
  const calls = [writeText(path, "0")];
  for (let n = 0; n < 30; n++) calls.push(editFile(path, [{ oldText: `${n}`, newText: `${n + 1}` }]));
  const [read] = await Promise.all([readText(path), ...calls]);
  assert.deepEqual(read.lines, ["30"]);
});

test("no edit is lost among links, patches and other hosts", unixOnly, async (t) => {
  const lines = Array.from({ length: 120 }, (_, n) => `todo ${n}.\n`).join("");
  const cwd = tree(t, { file: lines });
  fs.symlinkSync("file", join(cwd, "link"));
  const edits = (path, from) =>
    `await Promise.all(Array.from({ length: 30 }, (_, n) => natives.editFile(${JSON.stringify(join(cwd, path))},
      [{ oldText: "todo " + (${from} + n) + ".", newText: "done " + (${from} + n) + "." }])));`;
  const began = firstChange(cwd);
  const rivals = [host(edits("file", 60)), host(edits("link", 90))];
  await began;
  const mine = Array.from({ length: 60 }, (_, n) =>
    n % 3
      ? editFile(join(cwd, n % 2 ? "file" : "link"), [{ oldText: `todo ${n}.`, newText: `done ${n}.` }])
      : applyPatch(`--- a/file\n+++ b/file\n@@\n-todo ${n}.\n+done ${n}.\n`, { cwd }),
  );
  await Promise.all(mine);
  for (const { stderr } of await Promise.all(rivals)) assert.equal(stderr, "");
  assert.equal(fs.readFileSync(join(cwd, "file"), "utf8"), lines.replaceAll("todo", "done"));
  assert.deepEqual(fs.readdirSync(cwd).sort(), ["file", "link"]);
});

test("of many calls that expect no file, one wins", async (t) => {
  const path = join(tree(t), "file");
  const source = `console.log(await natives.writeText(${JSON.stringify(path)}, "x", { expectVersion: "absent" }).then(() => "won", (error) => error.code));`;
  const outcomes = await Promise.all([host(source), host(source), host(source)]);
  assert.deepEqual(outcomes.map(({ stdout }) => stdout.trim()).sort(), ["ERR_STALE", "ERR_STALE", "won"]);
});
