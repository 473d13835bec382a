// Files, patches, checkpoints and the file tools where Windows has rules of its own.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { applyPatch, Checkpoints, editFile, grep, readText, writeText } from "agent-natives";
import { historyFor, releasedStore, shown } from "../support/checkpoints.mjs";
import { contents } from "../support/files.mjs";
import { bun, packageRoot, paths, tree, write } from "../support/fixtures.mjs";
import { patchOf, toolsFor } from "../support/tools.mjs";

const windows = { skip: process.platform !== "win32" && "for Windows", timeout: 120_000 };
const WIN32 = join(packageRoot, "__test__/fs/support/win32.mjs");
/** What a program that has a file open lets others do. C's `fopen` allows reading and writing, and Office only reading. */
const SHARE = { nothing: 0, reading: 1, writing: 3, everything: 7 };
const [READ_ONLY, HIDDEN] = [1, 2];

const win32 = (...args) => /^=(.*)/m.exec(execFileSync(bun, [WIN32, ...args], { encoding: "utf8", stdio: "pipe" }))[1];
const apply = (cwd, body, options) => applyPatch(patchOf(body).patch, { cwd, ...options });
const idOf = (path) => fs.statSync(path, { bigint: true }).ino;

/** A path below `root` that ends in `name`, and has `length` characters together with it. */
function longPath(root, length, name) {
  const spare = length - root.length - "/".length - "d/".length - name.length;
  return `${"d".repeat(49)}/`.repeat(Math.floor(spare / 50)) + `d${"d".repeat(spare % 50)}/${name}`;
}

/** Runs `work` while another process has `path` open. `work` may end that early. */
async function whileHeld(path, sharing, work) {
  const holder = spawn(bun, [WIN32, "hold", path, sharing], { stdio: ["ignore", "pipe", "ignore"] });
  const exited = once(holder, "exit");
  const release = () => (holder.kill(), exited);
  try {
    assert.match(String(await Promise.race([once(holder.stdout, "data"), exited])), /=held/);
    return await work(release);
  } finally {
    await release();
  }
}

test("a write, an edit and a patch replace the file, and do not write in place", windows, async (t) => {
  const cwd = tree(t, { file: "0\n" });
  const path = join(cwd, "file");
  for (const change of [
    () => writeText(path, "1\n"),
    () => editFile(path, { oldText: "1", newText: "2" }),
    () => apply(cwd, "*** Update File: file\n-2\n+3"),
  ]) {
    const before = idOf(path);
    await change();
    assert.notEqual(idOf(path), before);
  }
  assert.deepEqual(contents(cwd), { file: "3\n" });
});

test("a reader that allows it keeps the old file whole", windows, async (t) => {
  const path = join(tree(t, { file: "old" }), "file");
  const reader = fs.openSync(path);
  await writeText(path, "new");
  const seen = fs.readFileSync(reader, "utf8");
  fs.closeSync(reader);
  assert.deepEqual([seen, fs.readFileSync(path, "utf8")], ["old", "new"]);
});

test("a write waits for a program that lets go, and can be stopped meanwhile", windows, async (t) => {
  for (const sharing of [SHARE.nothing, SHARE.reading, SHARE.writing]) {
    const root = tree(t, { file: "old" });
    const [path, before] = [join(root, "file"), idOf(join(root, "file"))];
    await whileHeld(path, sharing, async (release) => {
      const stopped = writeText(path, "stopped", { timeoutMs: 200 });
      const written = writeText(path, "new");
      await assert.rejects(stopped, { code: "ETIMEDOUT" });
      await Promise.all([release(), written]);
    });
    assert.deepEqual(contents(root), { file: "new" });
    assert.notEqual(idOf(path), before);
  }
});

test("a file that stays open is written if its program allows that, and else nothing changes", windows, async (t) => {
  for (const [allowed, sharing] of Object.entries(SHARE)) {
    const cwd = tree(t, { a: "1\n", held: "1\n" });
    const isWritable = sharing >= SHARE.writing;
    await whileHeld(join(cwd, "held"), sharing, async () => {
      const patched = apply(cwd, "*** Update File: a\n-1\n+2\n*** Update File: held\n-1\n+2");
      await (isWritable ? patched : assert.rejects(patched, { code: "EBUSY", message: /held/ }));
      if (sharing === SHARE.everything) return;
      await assert.rejects(apply(cwd, "*** Add File: new\n+3\n*** Delete File: held"), { code: "EBUSY" });
    });
    assert.deepEqual(contents(cwd), isWritable ? { a: "2\n", held: "2\n" } : { a: "1\n", held: "1\n" }, allowed);
  }
});

test("a restore goes on past a file that stays open, and names it if it could not be put back", windows, async (t) => {
  for (const [held, sharing, isLeftOut] of [
    ["changed", SHARE.everything, false],
    ["changed", SHARE.writing, false],
    ["changed", SHARE.reading, true],
    ["changed", SHARE.nothing, true],
    ["added", SHARE.writing, true],
  ]) {
    const saved = { a: "1", changed: "1", z: "1" };
    const { root, history, at } = historyFor(t, saved);
    const { id } = await history.save();
    write(root, { a: "2", added: "2", changed: "2", z: "2" });
    const { leftOut } = await whileHeld(at(held), sharing, () => history.restore(id));
    assert.deepEqual([leftOut, contents(root)], isLeftOut ? [[held], { ...saved, [held]: "2" }] : [[], saved]);
    await history.restore(id);
    assert.deepEqual(contents(root), saved);
  }
});

test("an undo that meets a file that stays open changes nothing, and works once that is closed", windows, async (t) => {
  const { root, ok, fails } = await toolsFor(t, { a: "1\n", held: "1\n" });
  await ok("apply_patch", patchOf("*** Update File: a\n-1\n+2\n*** Update File: held\n-1\n+2"));
  for (const sharing of [SHARE.reading, SHARE.nothing]) {
    const refusal = await whileHeld(join(root, "held"), sharing, () => fails("undo", { step: 1, force: true }));
    assert.match(refusal, /held: another program has it open/);
    assert.deepEqual(contents(root), { a: "2\n", held: "2\n" });
  }
  await ok("undo", {});
  assert.deepEqual(contents(root), { a: "1\n", held: "1\n" });
});

test("an undo says that a program works in a folder that has to go", windows, async (t) => {
  const { root, ok, fails } = await toolsFor(t);
  await ok("write", { path: "new/file", content: "1" });
  const worker = spawn(process.execPath, ["-e", "console.log(); process.stdin.resume()"], { cwd: join(root, "new") });
  await once(worker.stdout, "data");
  const refusal = await fails("undo", {}).finally(() => (worker.stdin.end(), once(worker, "exit")));
  assert.match(refusal, /folder new: another program .* works in it/);
  assert.deepEqual(contents(root), { "new/file": "1" });
  await ok("undo", {});
  assert.deepEqual(fs.readdirSync(root), []);
});

test("the tools take a path as Git Bash spells it", windows, async (t) => {
  const { root, ok } = await toolsFor(t);
  await ok("write", { path: `/${root[0].toLowerCase()}${root.slice(2).replaceAll("\\", "/")}/a`, content: "1" });
  assert.deepEqual(contents(root), { a: "1" });
});

test("a replaced file keeps its access list and its attributes", windows, async (t) => {
  const { history, at } = historyFor(t, { file: "1", plain: "1" });
  const list = win32("access", at("file"), "D:P(A;;FA;;;WD)");
  assert.notEqual(list, win32("access", at("plain")));
  win32("attributes", at("file"), HIDDEN);
  const { id } = await history.save();
  for (const change of [() => writeText(at("file"), "2"), () => history.restore(id)]) {
    const before = idOf(at("file"));
    await change();
    assert.notEqual(idOf(at("file")), before);
    assert.deepEqual([win32("access", at("file")), win32("attributes", at("file")) & HIDDEN], [list, HIDDEN]);
  }
});

test("a read-only file is refused to a write, and put back by a restore", windows, async (t) => {
  const { root, history, at } = historyFor(t, { file: "1" });
  const { id } = await history.save();
  write(root, { file: "2" });
  fs.chmodSync(at("file"), 0o444);
  await assert.rejects(writeText(at("file"), "3"), { code: "EACCES", message: /read-only/ });
  await history.restore(id);
  assert.deepEqual([contents(root), win32("attributes", at("file")) & READ_ONLY], [{ file: "1" }, READ_ONLY]);
});

test("a write keeps a file's other streams", windows, async (t) => {
  const path = join(tree(t, { file: "old" }), "file");
  fs.writeFileSync(`${path}:Zone.Identifier`, "mark");
  await writeText(path, "new");
  assert.deepEqual(
    [fs.readFileSync(path, "utf8"), fs.readFileSync(`${path}:Zone.Identifier`, "utf8")],
    ["new", "mark"],
  );
});

for (const length of [261, 1000]) {
  test(`a path of ${length} characters is written, patched and undone`, windows, async (t) => {
    const { root, ok } = await toolsFor(t);
    const [a, b] = ["a", "b"].map((name) => longPath(root, length, name));
    await writeText(join(root, a), "1\n");
    await editFile(join(root, a), { oldText: "1", newText: "2" });
    await apply(root, `*** Update File: ${a}\n*** Move to: ${b}\n-2\n+3`);
    assert.deepEqual(contents(root), { [b]: "3\n" });
    await ok("write", { path: a, content: "1\n" });
    await ok("edit", { path: b, old_text: "3", new_text: "4" });
    assert.deepEqual(contents(root), { [a]: "1\n", [b]: "4\n" });
    await ok("undo", { steps: 2 });
    assert.deepEqual(contents(root), { [b]: "3\n" });
  });

  test(`a path of ${length} characters is searched and restored`, windows, async (t) => {
    const { root, history } = historyFor(t);
    const [added, changed, gone] = ["a", "c", "g"].map((name) => longPath(root, length, name));
    const saved = { [changed]: "1", [gone]: "1" };
    write(root, saved);
    const { id } = await history.save();
    write(root, { [added]: "2", [changed]: "2" });
    fs.rmSync(join(root, gone));
    assert.deepEqual(paths(await grep({ path: root, pattern: "2" })), [added, changed]);
    assert.deepEqual([(await history.restore(id)).leftOut, contents(root)], [[], saved]);
    for (const name of fs.readdirSync(root)) fs.rmSync(join(root, name), { recursive: true });
    assert.deepEqual([(await history.restore(id)).leftOut, contents(root)], [[], saved]);
  });
}

test("a junction is restored as one, and nothing is changed through it", windows, async (t) => {
  const { outer, root, history, at } = historyFor(t, { "inside/file": "1", "was-file": "2" });
  write(outer, { "one/file": "one", "two/file": "two" });
  const link = (name, target) => fs.symlinkSync(join(outer, target), at(name), "junction");
  for (const name of ["removed", "turned", "was-link"]) link(name, "one");
  link("inner", "root/inside");
  const [saved, { id }] = [contents(root), await history.save()];
  for (const name of ["removed", "turned", "was-link", "was-file", "inner", "inside"])
    fs.rmSync(at(name), { recursive: true });
  for (const name of ["added", "turned", "was-file"]) link(name, "two");
  write(root, { "was-link": "3" });
  assert.deepEqual((await history.restore(id)).leftOut, []);
  const trimmed = (found) => JSON.stringify(found).replaceAll('\\\\"', '"');
  assert.equal(trimmed(contents(root)), trimmed(saved));

  await assert.rejects(apply(root, "*** Add File: turned/new\n+4"), { code: "ERR_OUTSIDE_ROOT" });
  await apply(root, "*** Delete File: inner");
  assert.deepEqual(fs.readdirSync(root).sort(), ["inside", "removed", "turned", "was-file", "was-link"]);
  assert.deepEqual(contents(outer, { skip: (path) => /^(root|store)$/.test(path) }), {
    "one/file": "one",
    "two/file": "two",
  });
});

test("a restore names a link that it may not make, and puts back the rest", windows, async (t) => {
  const { root, store } = releasedStore(t, "checkpoints-1");
  const history = new Checkpoints(root, { store });
  const { leftOut } = await history.restore((await history.list())[1].id);
  assert.deepEqual(leftOut, fs.readdirSync(root).includes("link") ? [] : ["link"]);
  assert.deepEqual([contents(root).many, contents(root)["é/text"]], ["now a file", "two\n"]);
});

test("a name that Windows takes for a device, a stream or another name is refused", windows, async (t) => {
  const { root, fails } = await toolsFor(t, { "a.txt": "1\n", "d/f": "1\n" });
  // `c:f` alone would be a file in the working folder of that drive.
  const before = process.cwd();
  process.chdir(join(root, "d"));
  for (const [name, cause] of [
    ...["NUL", "nul", "CON", "new/NUL", "NUL/below"].map((name) => [name, /device/]),
    ...["a.txt:stream", "a.txt::$DATA", "new.txt:stream", `new/${root[0]}:f`, `./${root[0]}:f`].map((name) => [
      name,
      /stream/,
    ]),
    ...["new.", "new./below", "new /below", "a.txt.", "d./f"].map((name) => [name, /dot or a space/]),
    ...["what?", "a*", "a|b"].map((name) => [name, /character/]),
  ]) {
    const refused = { code: "EINVAL", message: cause };
    await assert.rejects(writeText(join(root, name), "2\n"), refused, name);
    await assert.rejects(editFile(join(root, name), { oldText: "1", newText: "2" }), refused, name);
    await assert.rejects(apply(root, `*** Add File: ${name}\n+2`), refused, name);
    await assert.rejects(apply(root, `*** Update File: a.txt\n*** Move to: ${name}`), refused, name);
    assert.match(await fails("write", { path: name, content: "2\n", overwrite: true }), cause, name);
  }
  for (const path of ["NUL", "d./f"]) {
    await assert.rejects(readText(join(root, path)), { code: "EINVAL" });
    await assert.rejects(apply(root, `*** Delete File: ${path}`), { code: "EINVAL" });
    assert.match(await fails("read", { path }), /cannot be used[^]*bash/);
  }
  process.chdir(before);
  assert.deepEqual(contents(root, { folders: true }), { "a.txt": "1\n", "d/": "", "d/f": "1\n" });
});

test("a file that has such a name anyway, as bash makes with `> nul`, is searched and restored", windows, async (t) => {
  const { root, history } = historyFor(t, { a: "same" });
  const { id } = await history.save();
  for (const name of ["nul", "a."]) fs.writeFileSync(`\\\\?\\${root}\\${name}`, name === "nul" ? "needle" : "same");
  assert.deepEqual(paths(await grep({ path: root, pattern: "needle" })), ["nul"]);
  const restored = await history.restore(id);
  assert.deepEqual([shown(restored), fs.readdirSync(root)], [["deleted a.", "deleted nul"], ["a"]]);
  await history.restore(restored.undo);
  assert.deepEqual(fs.readdirSync(root).sort(), ["a", "a.", "nul"]);
});

test("no spelling of .git that Windows accepts leads into it", windows, async (t) => {
  const { root, fails } = await toolsFor(t, { ".git/config": "1\n" });
  for (const git of [
    ".GIT",
    ".git.",
    ".git ",
    ".git. .",
    "GIT~1",
    ".git::$INDEX_ALLOCATION",
    ".g\u200cit",
    "a\\..\\.git",
  ]) {
    for (const path of [`${git}/config`, `${git}\\hooks\\pre-commit`]) {
      await assert.rejects(apply(root, `*** Add File: ${path}\n+2`), { code: "ERR_OUTSIDE_ROOT" }, path);
      assert.match(
        await fails("write", { path, content: "2\n", overwrite: true }),
        /git's own data|dot or a space/,
        path,
      );
    }
  }
  assert.deepEqual(contents(root, { skip: () => false }), { ".git/config": "1\n" });
});
