// Checkpoints on a healthy machine: what they hold, and what a restore may and may not touch.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { Checkpoints, glob } from "agent-natives";
import { age, historyFor, idsOf, noise, shown, sizeOf } from "../support/checkpoints.mjs";
import { contents, git, unixOnly } from "../support/files.mjs";
import { bun, host, needsPrograms, tree, write } from "../support/fixtures.mjs";

const everything = (root) => contents(root, { skip: () => false, folders: true });

test("it shows, restores and undoes what changed", async (t) => {
  const { root, history, at } = historyFor(t, {
    same: "1",
    edited: "1",
    "gone/file": "1",
    ".hidden": "",
    "empty/": "",
  });
  const before = everything(root);
  const { id, skipped, evicted } = await history.save({ label: "start" });
  assert.deepEqual([skipped, evicted], [{ tooLarge: [], ignored: 0, special: 0, errors: [] }, []]);
  assert.deepEqual(await history.changes(id), { changes: [], leftOut: [] });

  write(root, { edited: "2", "new/deep/file": "2", "new.txt": "2" });
  for (const path of ["gone", ".hidden", "empty"]) fs.rmSync(at(path), { recursive: true });
  const [after, { mtimeMs }] = [everything(root), fs.statSync(at("same"))];
  const expected = ["deleted .hidden", "modified edited", "deleted gone/file", "added new/deep/file", "added new.txt"];
  assert.deepEqual(shown(await history.changes(id)), expected);

  const restored = await history.restore(id);
  assert.deepEqual(everything(root), before);
  assert.equal(fs.statSync(at("same")).mtimeMs, mtimeMs);
  assert.deepEqual(shown(await history.changes(id, { to: restored.undo })), expected);
  assert.deepEqual(restored.changes, (await history.changes(restored.undo, { to: id })).changes);
  assert.deepEqual(shown(await history.restore(restored.undo)), expected);
  assert.deepEqual(everything(root), after);
});

test("checkpoints are listed, outlast the object, and can be removed", async (t) => {
  const { root, store, history, open } = historyFor(t, { file: "1" });
  assert.deepEqual(await history.list(), []);
  const began = Date.now();
  const first = await history.save({ label: "'); DROP TABLE checkpoints; -- \0 é" });
  write(root, { large: noise(1 << 20) });
  const second = await history.save();
  fs.rmSync(join(root, "large"));
  const [third] = await Promise.all([history.save({ label: "" }), history.close()]);
  await assert.rejects(history.save(), { code: "ERR_CLOSED" });
  await assert.rejects(history.restore(first.id), { code: "ERR_CLOSED" });

  const again = open();
  const listed = await again.list();
  assert.deepEqual(
    listed.map(({ id, label }) => [id, label]),
    [first.id, second.id, third.id].map((id, n) => [id, ["'); DROP TABLE checkpoints; -- \0 é", undefined, ""][n]]),
  );
  assert.ok(listed.every(({ time }) => time >= began && time <= Date.now()));
  await again.remove(second.id);
  assert.deepEqual(await idsOf(again), [first.id, third.id]);
  assert.ok(sizeOf(store) < 100_000);
  for (const method of ["changes", "diff", "restore", "remove"]) {
    await assert.rejects(again[method](second.id), { code: "ERR_UNKNOWN_CHECKPOINT" });
    await assert.rejects(again[method](), { code: "ERR_INVALID_ARG_TYPE", message: /id: expected a string/ });
  }
  await assert.rejects(again.changes(first.id, { to: "" }), { code: "ERR_UNKNOWN_CHECKPOINT" });
  assert.equal((await again.list()).length, 2);
});

test("changes come in the order of a search", async (t) => {
  const { root, history } = historyFor(t);
  const { id } = await history.save();
  write(root, Object.fromEntries(["a b", "a.b", "a/b", "a-/b", "a0", "Z", "é", "a/!"].map((path) => [path, ""])));
  const { matches } = await glob({ path: root, pattern: "**", fileType: 1 });
  assert.deepEqual(
    shown(await history.changes(id)),
    matches.map(({ path }) => `added ${path}`),
  );
});

test("paths are literal, and name files or folders", async (t) => {
  const files = { "a/one": "1", "a/two": "1", ab: "1", "[b]": "1", b: "1" };
  const { root, history, at } = historyFor(t, files);
  const { id } = await history.save();
  write(root, { ...Object.fromEntries(Object.keys(files).map((path) => [path, "2"])), "new/deep/file": "2" });
  for (const [paths, expected] of [
    [[], []],
    [["missing"], []],
    ["a", ["modified a/one", "modified a/two"]],
    [
      ["./a/", "a/one"],
      ["modified a/one", "modified a/two"],
    ],
    [
      [at("a/two"), "a/../[b]"],
      ["modified [b]", "modified a/two"],
    ],
  ]) {
    assert.deepEqual(shown(await history.changes(id, { paths })), expected);
    const restored = await history.restore(id, { paths });
    assert.deepEqual(shown(restored), expected);
    assert.deepEqual(shown(await history.restore(restored.undo)), expected);
  }
  for (const path of ["../other", join(root, "..")])
    await assert.rejects(history.restore(id, { paths: [path] }), { code: "ERR_OUTSIDE_ROOT" });
  await assert.rejects(history.restore(id, { paths: [""] }), { code: "ERR_INVALID_ARG_VALUE" });
  await history.restore(id, { paths: ["new/deep/file"] });
  assert.ok(!fs.existsSync(at("new")));
  await history.restore(id, { paths: ["."] });
  assert.deepEqual(contents(root), files);
});

test("git applies the diff", { ...unixOnly, ...needsPrograms("git") }, async (t) => {
  const files = { edit: "a\nb\n", crlf: "a\r\n", gone: "x", swap: "x\n", 'odd "\n name': "1\n", mode: "\0", "d/f": "" };
  const { root, history, at } = historyFor(t, files);
  const { id } = await history.save();
  for (const path of ["gone", "swap", "d"]) fs.rmSync(at(path), { recursive: true });
  write(root, { edit: "a\nc", crlf: "\ufeffb\r\n", "swap/in": "é\n", 'odd "\n name': "2\n", empty: "" });
  fs.symlinkSync("edit", at("d"));
  fs.chmodSync(at("mode"), 0o755);
  const result = await history.diff(id);
  assert.deepEqual(await history.diff(id, { to: (await history.save()).id }), result);
  assert.deepEqual([result.added, result.removed], [5, 5]);
  const copy = tree(t, files);
  git(copy, ["apply"], result.patch);
  assert.deepEqual(contents(copy), contents(root));

  write(root, { mode: "\0\0", latin: Buffer.from([0xe9]) });
  const { patch } = await history.diff(id, { paths: ["mode", "latin", "edit"], context: 0 });
  assert.match(patch, /@@ -2 \+2 @@\n-b\n[^]*Binary files .*latin differ\n[^]*Binary files .*mode differ\n$/);
  assert.equal((await history.diff(id, { to: id })).patch, "");
});

test("what was left out, then or now, is never touched", async (t) => {
  const large = "x".repeat(101);
  const { root, history, at } = historyFor(
    t,
    {
      ".gitignore": ".env\nbuild/\n*.log\n",
      ...{ ".env": "1", "build/out": "1", "logs/only.log": "1", shrinks: large, excluded: "1" },
      ...{ "node_modules/a/b": "1", notes: "1", grows: "1", "docs/page": "1", "docs/same": "1" },
    },
    { maxFileSize: 100, exclude: "excluded" },
  );
  const { id, skipped } = await history.save();
  assert.deepEqual(skipped, { tooLarge: ["shrinks"], ignored: 4, special: 0, errors: [] });
  write(root, { ".gitignore": "notes\ndocs/\n", ".env": "2", "build/new": "2", shrinks: "2", excluded: "2" });
  write(root, { "node_modules/a/b": "2", notes: "2", grows: large, "docs/page": "2", "docs/new": "2", huge: large });
  const before = everything(root);
  const changes = await history.changes(id);
  const leftOut = [".env", "build/new", "build/out", "docs/page", "grows", "logs/only.log", "notes", "shrinks"];
  assert.deepEqual([shown(changes), changes.leftOut], [["modified .gitignore"], leftOut.toSpliced(4, 0, "docs/same")]);

  const restored = await history.restore(id);
  assert.deepEqual([shown(restored), restored.leftOut], [["modified .gitignore"], leftOut]);
  assert.deepEqual(everything(root), { ...before, ".gitignore": ".env\nbuild/\n*.log\n" });
  await history.restore(restored.undo);
  assert.deepEqual(everything(root), before);
  assert.ok(fs.existsSync(at("docs/new")));
});

test("a deleted file comes back though it is ignored now, and that can be undone", async (t) => {
  for (const paths of [undefined, ["file", "folder"]]) {
    const { root, history, at } = historyFor(t, { file: "1", "folder/old": "1" });
    const { id } = await history.save();
    for (const path of ["file", "folder/old"]) fs.rmSync(at(path));
    write(root, { ".gitignore": "file\nfolder\n", "folder/new": "2" });
    const before = everything(root);
    const { undo, changes } = await history.restore(id, { paths });
    assert.deepEqual(shown({ changes }).slice(-2), ["added file", "added folder/old"]);
    const redo = await history.restore(undo);
    assert.deepEqual(everything(root), before);

    await history.restore(redo.undo);
    write(root, { "folder/old": "edited since" });
    await history.restore(undo);
    assert.equal(contents(root)["folder/old"], "edited since");
  }
});

test("a folder gives way to a file only if nothing in it is left out", async (t) => {
  const { root, history, at } = historyFor(t, { ".gitignore": "*.log\n", one: "1", two: "1", "three/file": "1" });
  const { id } = await history.save();
  for (const path of ["one", "two", "three"]) fs.rmSync(at(path), { recursive: true });
  write(root, { "one/a/b": "2", "one/empty/": "", "two/a.log": "2", three: "2" });
  const { leftOut } = await history.restore(id);
  assert.deepEqual(leftOut, ["two"]);
  assert.deepEqual(contents(root), { ".gitignore": "*.log\n", one: "1", "two/a.log": "2", "three/file": "1" });
});

test("the working files of nested repositories are covered, and no .git is", needsPrograms("git"), async (t) => {
  const files = {
    ".gitignore": "*.gen\n",
    "tracked.gen": "1",
    "inner/file": "1",
    "module/.git": "gitdir: 1",
    swap: "1",
  };
  const { root, history, at } = historyFor(t, files);
  for (const folder of [root, at("inner")]) git(folder, ["init", "-q"]);
  git(root, ["add", "-f", "tracked.gen"]);
  const { id } = await history.save();
  fs.rmSync(at("swap"));
  write(root, { "tracked.gen": "2", "inner/file": "2", "module/.git": "gitdir: 2", "swap/.git/HEAD": "2" });
  write(root, { "inner/.git/new": "2", ".git/description": "2", "clone/.git/HEAD": "2", "clone/file": "2" });
  const before = everything(root);
  delete before["clone/file"];
  const restored = await history.restore(id, { paths: [".", ".git", "inner/.git/new"] });
  assert.deepEqual(shown(restored), ["deleted clone/file", "modified inner/file", "modified tracked.gen"]);
  assert.deepEqual(restored.leftOut, ["swap"]);
  assert.deepEqual(everything(root), { ...before, "inner/file": "1", "tracked.gen": "1" });
});

test("nothing is written through a link", unixOnly, async (t) => {
  const { root, history, at } = historyFor(t, { file: "1", hard: "1", "folder/file": "1", "hidden/file": "1" });
  const outside = tree(t, { file: "outside", hard: "outside" });
  fs.symlinkSync("nowhere", at("dangling"));
  fs.symlinkSync(outside, at("away"));
  const { id, skipped } = await history.save();
  assert.equal(skipped.special, 0);
  const saved = contents(root, { skip: (path) => path === "hidden" });
  for (const path of fs.readdirSync(root)) fs.rmSync(at(path), { recursive: true });
  fs.symlinkSync(join(outside, "file"), at("file"));
  fs.linkSync(join(outside, "hard"), at("hard"));
  for (const path of ["folder", "hidden"]) fs.symlinkSync(outside, at(path));
  write(root, { ".gitignore": "hidden\n", dangling: "nowhere", "away/file": "2" });

  assert.deepEqual((await history.restore(id, { paths: ["folder/file"] })).leftOut, ["folder/file"]);
  assert.deepEqual((await history.restore(id)).leftOut, ["hidden/file"]);
  assert.deepEqual(contents(root), { ...saved, hidden: `-> ${outside}` });
  assert.deepEqual(contents(outside), { file: "outside", hard: "outside" });
});

test("a file comes back with its permissions, whether or not it is there", unixOnly, async (t) => {
  const { root, history, at } = historyFor(t, { key: "1", script: "1", hardened: "1", locked: "1", plain: "1" });
  const chmod = (modes) => Object.entries(modes).forEach(([path, mode]) => fs.chmodSync(at(path), mode));
  chmod({ key: 0o600, script: 0o750, hardened: 0o644, plain: 0o644 });
  const { id } = await history.save();
  fs.rmSync(at("key"));
  write(root, { hardened: "2", locked: "2" });
  chmod({ script: 0o640, hardened: 0o600, locked: 0o444, plain: 0o755 });
  assert.equal((await history.restore(id)).changes.length, 5);
  const modes = ["key", "script", "hardened", "locked", "plain"].map((path) => fs.statSync(at(path)).mode & 0o777);
  assert.deepEqual(modes, [0o600, 0o750, 0o644, 0o644, 0o644]);
});

for (const cache of [false, "fast"]) {
  test(`folders come back with their permissions, with cache: ${cache}`, unixOnly, async (t) => {
    const files = { "private/inner/key": "1", "shared/": "", secret: "1" };
    const { root, history, at } = historyFor(t, files, { cache });
    const modes = { ".": 0o750, private: 0o700, "private/inner": 0o710, shared: 0o2770, secret: 0o600 };
    const modesNow = () => Object.keys(modes).map((path) => fs.statSync(at(path)).mode & 0o7777);
    await history.save();
    for (const path in modes) fs.chmodSync(at(path), modes[path]);
    const { id } = await history.save();

    for (const path in modes) fs.chmodSync(at(path), path === "secret" ? 0o666 : 0o777);
    assert.deepEqual([shown(await history.changes(id)), (await history.diff(id)).patch], [["modified secret"], ""]);
    const { undo } = await history.restore(id);
    assert.deepEqual(modesNow(), Object.values(modes));
    await history.restore(undo);
    assert.deepEqual(modesNow(), [0o777, 0o777, 0o777, 0o777, 0o666]);

    fs.rmSync(at("private"), { recursive: true });
    await history.restore(id, { paths: "private/inner/key" });
    assert.deepEqual(modesNow(), [0o777, 0o700, 0o710, 0o777, 0o666]);
    fs.rmSync(root, { recursive: true });
    await history.restore(id);
    assert.deepEqual(modesNow(), Object.values(modes));
  });
}

test("any name and any bytes come back", unixOnly, async (t) => {
  const names = ["-rf", " ", "a\nb", "a\\b", "*", "é😀", "a:b", "n".repeat(255), "__proto__/x", ".gitx", "\ufffd"];
  const bytes = Buffer.from(Array.from({ length: 9 << 20 }, (_, n) => n % 251));
  const files = Object.fromEntries(names.map((name) => [name, `\ufeff${name}\r\n`]));
  const { root, history, at } = historyFor(t, { ...files, bytes, [`${"d/".repeat(200)}deep`]: "" });
  fs.symlinkSync(Buffer.from([0xff, 0x2f]), at("link"));
  const before = everything(root);
  const { id } = await history.save();
  fs.rmSync(root, { recursive: true });
  assert.equal((await history.changes(id)).changes.length, names.length + 3);
  await assert.rejects(history.save(), { code: "ENOENT" });
  await history.restore(id);
  assert.ok(JSON.stringify(everything(root)) === JSON.stringify(before));
  assert.deepEqual([...fs.readlinkSync(at("link"), "buffer")], [0xff, 0x2f]);
});

const linux = process.platform === "linux" ? {} : { skip: "it needs names that are not UTF-8" };

test("a FIFO and a name that is not UTF-8 are reported, and left alone", linux, async (t) => {
  const { root, history, at } = historyFor(t, { file: "1" });
  const { id } = await history.save();
  const misnamed = Buffer.concat([Buffer.from(at("caf")), Buffer.from([0xe9])]);
  fs.rmSync(at("file"));
  execFileSync("mkfifo", [at("file")]);
  fs.writeFileSync(misnamed, "2");
  write(root, { "caf\ufffd": "3" });
  const { special, errors } = (await history.save()).skipped;
  assert.deepEqual([special, errors], [1, [{ path: "caf\ufffd", code: "EILSEQ" }]]);
  const restored = await history.restore(id);
  assert.deepEqual([shown(restored), restored.leftOut], [["deleted caf\ufffd"], ["file"]]);
  assert.ok(fs.statSync(at("file")).isFIFO() && fs.existsSync(misnamed));
});

test("a write that the fast cache misses is not lost to a restore", unixOnly, async (t) => {
  const { outer, root, history, at } = historyFor(t, { file: "1" }, { cache: "fast" });
  const { id } = await history.save();
  write(root, { file: "2" });
  await age();
  await history.save();
  fs.linkSync(at("file"), join(outer, "twin"));
  fs.writeFileSync(join(outer, "twin"), "3");
  await history.restore((await history.restore(id)).undo);
  assert.deepEqual(contents(root), { file: "3" });
});

test("the oldest checkpoints make room, but never the one being restored", async (t) => {
  const maxBytes = 450_000;
  const { root, store, history } = historyFor(t, { shared: noise(100_000) }, { maxBytes });
  const [ids, texts, gone] = [[], [], []];
  for (let n = 0; n < 8; n++) {
    write(root, { file: (texts[n] = noise(100_000)) });
    const { id, evicted } = await history.save();
    ids.push(id);
    gone.push(...evicted);
    assert.ok(sizeOf(store) <= maxBytes);
  }
  assert.deepEqual([gone, await idsOf(history)], [ids.slice(0, 5), ids.slice(5)]);

  write(root, { file: noise(100_000) });
  const before = contents(root);
  const { undo, evicted } = await history.restore(ids[5]);
  assert.deepEqual([evicted, contents(root).file], [[ids[6]], texts[5]]);
  await history.restore(undo);
  assert.deepEqual(contents(root), before);

  // Each of these is too much in another way: alone, with what stays, and with the checkpoint to restore.
  const kept = await idsOf(history);
  for (const [bytes, call] of [
    [2_000_000, () => history.save()],
    [400_000, () => history.save()],
    [280_000, () => history.restore(kept[0])],
  ]) {
    const file = noise(bytes);
    write(root, { file });
    await assert.rejects(call(), (error) => error.code === "ERR_LIMIT" && !("undo" in error));
    assert.deepEqual([await idsOf(history), contents(root).file], [kept, file]);
    assert.ok(sizeOf(store) <= maxBytes);
  }
});

test("content is stored once, compressed", async (t) => {
  const text = noise(200_000);
  const { root, store, history } = historyFor(t, { one: text, two: text, zeros: Buffer.alloc(10 << 20) });
  await history.save();
  fs.renameSync(join(root, "one"), join(root, "three"));
  await history.save();
  assert.ok(sizeOf(store) < 250_000);
});

test("trees that share a store do not share checkpoints, and a moved tree can be restored by id", async (t) => {
  const { outer, root, store, history } = historyFor(t, { file: "1" });
  const { id } = await history.save();
  const moved = join(outer, "moved");
  const other = new Checkpoints(pathToFileURL(moved), { store });
  assert.deepEqual(await other.list(), []);
  await assert.rejects(other.restore(id), { code: "ERR_UNKNOWN_CHECKPOINT" });
  fs.renameSync(root, moved);
  write(moved, { file: "2" });
  await other.restore(id);
  assert.deepEqual(contents(moved), { file: "1" });
});

test("the store is private, and outside the tree", unixOnly, async (t) => {
  const { outer, root, store, history, open } = historyFor(t, { file: "1" });
  fs.mkdirSync(store, { mode: 0o755 });
  await history.save();
  for (const name of [".", ...fs.readdirSync(store)]) assert.equal(fs.statSync(join(store, name)).mode & 0o77, 0);
  fs.symlinkSync(root, join(outer, "link"));
  for (const inside of [root, join(root, "a/b"), join(outer, "link/a")])
    await assert.rejects(open({ store: inside }).save(), { code: "ERR_INVALID_ARG_VALUE", message: /store/ });
  assert.deepEqual(everything(root), { file: "1" });
});

test("the default store is in the state folder, and never holds itself", unixOnly, async (t) => {
  for (const runtime of [process.execPath, bun]) {
    const home = tree(t, { file: "1", "[state]/": "" });
    const source = `
      const history = new natives.Checkpoints(${JSON.stringify(home)});
      const { id } = await history.save();
      await history.save();
      console.log(JSON.stringify([(await history.restore(id)).changes, (await history.list()).length]));`;
    const { stdout, stderr } = await host(source, { runtime, env: { XDG_STATE_HOME: join(home, "[state]") } });
    assert.deepEqual([stdout, stderr], ["[[],3]\n", ""]);
    assert.equal(fs.readdirSync(join(home, "[state]/agent-natives/checkpoints")).length, 1);
  }
});

test("progress ends with the totals, and a save that rejects leaves no checkpoint", async (t) => {
  const { history } = historyFor(t, { one: "12", "a/two": "345" });
  const [seen, controller, thrown] = [[], new AbortController(), new Error("from the callback")];
  const { id } = await history.save({ onProgress: (progress) => seen.push(progress) });
  assert.deepEqual(seen.at(-1), { files: 2, bytes: 5 });
  await assert.rejects(history.save({ onProgress: () => Promise.reject(thrown) }), thrown);
  const stopped = history.save({ signal: controller.signal, onProgress: () => controller.abort() });
  await assert.rejects(stopped, { code: "ABORT_ERR" });
  assert.deepEqual(await idsOf(history), [id]);
});

test("bad arguments are refused", async (t) => {
  const { history, open, at } = historyFor(t, { file: "" });
  assert.throws(() => new Checkpoints(), { code: "ERR_INVALID_ARG_TYPE", message: /root/ });
  for (const options of [{ maxBytes: -1 }, { maxFileSize: 0.5 }, { cache: "slow" }, { store: "\0" }])
    assert.throws(() => open(options), { code: "ERR_INVALID_ARG_VALUE", message: new RegExp(Object.keys(options)[0]) });
  await assert.rejects(open({ exclude: "[" }).save(), { code: "ERR_INVALID_PATTERN" });
  await assert.rejects(history.save({ label: 1 }), { code: "ERR_INVALID_ARG_TYPE" });
  await assert.rejects(history.save({ label: "x".repeat(1e5) }), { code: "ERR_LIMIT" });
  await assert.rejects(new Checkpoints(at("file"), { store: tree(t) }).save(), { code: "ENOTDIR" });
  await open({ maxBytes: Infinity, maxFileSize: null, exclude: null }).save(null);
});

test("a full store of many checkpoints does not evict at every save", async (t) => {
  const { root, store, history } = historyFor(t, {}, { maxBytes: 400_000 });
  const counts = [];
  for (let n = 0; n < 130; n++) {
    write(root, { file: noise(3000) });
    counts.push((await history.save()).evicted.length);
    assert.ok(sizeOf(store) <= 400_000);
  }
  const sinceFull = counts.slice(counts.findIndex(Boolean));
  assert.ok(sinceFull.length > 10 && sinceFull.filter(Boolean).length < sinceFull.length / 2, String(sinceFull));
  for (const id of await idsOf(history)) assert.match((await history.diff(id)).patch, /^$|^diff/);
});

test("a close that is already stopped still closes", async (t) => {
  const { history } = historyFor(t, { a: "a" });
  await assert.rejects(history.close({ signal: AbortSignal.abort() }), { code: "ABORT_ERR" });
  await assert.rejects(history.save(), { code: "ERR_CLOSED" });
});
