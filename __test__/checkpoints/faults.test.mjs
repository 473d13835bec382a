// Checkpoints under real faults: kills, stops, full disks, closed folders, rivals and damage.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import { test } from "node:test";
import { age, databaseOf, historyFor, idsOf, noise, shown, sizeOf } from "../support/checkpoints.mjs";
import { contents, firstChange, inNamespace, needsNamespaces, unixOnly } from "../support/files.mjs";
import { host, random, tree, write } from "../support/fixtures.mjs";

const many = (count, text) => Object.fromEntries(Array.from({ length: count }, (_, n) => [`file-${n}`, text(n)]));

/** Another host, with the same checkpoints as `history`. */
const rival = ({ root, store }, source, options) =>
  host(`
    import fs from "node:fs";
    const root = ${JSON.stringify(root)};
    const history = new natives.Checkpoints(root, ${JSON.stringify({ store, ...options })});
    ${source}`);

test("a kill during a save loses no checkpoint", async (t) => {
  const setting = historyFor(t, many(20, String));
  const { root, store, history } = setting;
  const [before, { id }] = [contents(root), await history.save()];
  for (const delayMs of [0, 5, 40, 150]) {
    const began = firstChange(store);
    const saver = rival(
      setting,
      `import { randomBytes } from "node:crypto";
      for (;;) {
        for (let n = 0; n < 20; n++) fs.writeFileSync(root + "/file-" + n, randomBytes(1 << 20));
        await history.save();
      }`,
    );
    await began;
    setTimeout(() => saver.child.kill("SIGKILL"), delayMs);
    await saver;
    for (const later of (await idsOf(history)).slice(1)) {
      await history.restore(later);
      await history.remove(later);
    }
    await history.restore(id);
    assert.deepEqual(contents(root), before);
    for (const later of (await idsOf(history)).slice(1)) await history.remove(later);
    assert.ok(sizeOf(store) < 100_000);
  }
});

test("a kill during a restore leaves whole files, and the undo", async (t) => {
  const setting = historyFor(
    t,
    many(600, (n) => `old ${n}`),
  );
  const { root, history } = setting;
  const [saved, { id }] = [contents(root), await history.save()];
  write(
    root,
    many(600, (n) => `new ${n}`),
  );
  const before = contents(root);
  for (const delayMs of [0, 10]) {
    const began = firstChange(root);
    const restorer = rival(setting, `await history.restore("${id}"); setInterval(() => {}, 1000);`);
    await began;
    setTimeout(() => restorer.child.kill("SIGKILL"), delayMs);
    await restorer;
    const left = contents(root);
    for (const path in saved) assert.ok([saved[path], before[path]].includes(left[path]));
    const undo = (await history.list()).at(-1);
    assert.equal(undo.label, `before restoring ${id}`);
    await history.restore(undo.id);
    assert.deepEqual(contents(root), before);
  }
});

test("a restore that is stopped midway says what it did, and carries its undo", async (t) => {
  const { root, history } = historyFor(t, many(1000, String));
  const { id } = await history.save();
  write(
    root,
    many(1000, () => "new"),
  );
  const [before, controller] = [contents(root), new AbortController()];
  void firstChange(root).then(() => controller.abort());
  const error = await history.restore(id, { signal: controller.signal }).then(assert.fail, (error) => error);
  assert.deepEqual([error.name, error.code], ["AbortError", "ABORT_ERR"]);
  assert.deepEqual(error.changes, (await history.changes(error.undo)).changes);
  await history.restore(error.undo);
  assert.deepEqual(contents(root), before);
});

test("what another program writes during a restore is not lost", async (t) => {
  const { root, history, at } = historyFor(t, many(1000, String));
  const { id } = await history.save();
  write(
    root,
    many(1000, () => "new"),
  );
  fs.rmSync(at("file-998"));
  void firstChange(root).then(() => write(root, { "file-998": "late", "file-999": "late" }));
  assert.deepEqual((await history.restore(id)).leftOut, ["file-998", "file-999"]);
  assert.deepEqual(contents(root), { ...many(1000, String), "file-998": "late", "file-999": "late" });
});

const OPEN = `import { randomBytes } from "node:crypto";
  const [tree, store] = [root + "/tree", root + "/store"];
  const history = new natives.Checkpoints(tree, { store });
  const put = (path, bytes) => fs.writeFileSync(tree + "/" + path, bytes);`;

test("with no room for the store, nothing changes, and a later call works", needsNamespaces, (t) => {
  inNamespace(
    tree(t, { "tree/file": "1", "store/": "" }),
    "mount -t tmpfs -o size=1m none store",
    `${OPEN}
    const { id } = await history.save();
    put("file", "2");
    put("large", randomBytes(2 << 20));
    const before = contents(tree);
    for (const call of [() => history.save(), () => history.restore(id)])
      await assert.rejects(call(), (error) => error.code === "ENOSPC" && !("undo" in error));
    assert.deepEqual([contents(tree), (await history.list()).length], [before, 1]);

    fs.rmSync(tree + "/large");
    assert.throws(() => fs.writeFileSync(store + "/filler", Buffer.alloc(2 << 20)), { code: "ENOSPC" });
    await assert.rejects(history.save(), { code: "ENOSPC" });
    assert.equal((await history.changes(id)).changes.length, 1);
    fs.rmSync(store + "/filler");
    await history.restore(id);
    assert.deepEqual(contents(tree), { file: "1" });`,
  );
});

test("with no room in the tree, a restore carries its undo, and leaves no part of a file", needsNamespaces, (t) => {
  inNamespace(
    tree(t, { "tree/": "" }),
    "mount -t tmpfs -o size=1m none tree",
    `${OPEN}
    put("a", "1");
    put("b", randomBytes(600_000));
    put(".gitignore", "filler");
    const { id } = await history.save();
    put("a", "2");
    put("b", "2");
    put("c", "2");
    put("filler", Buffer.alloc(600_000));
    const before = contents(tree);
    const error = await history.restore(id).then(assert.fail, (error) => error);
    assert.equal(error.code, "ENOSPC");
    assert.deepEqual(error.changes, [{ path: "a", type: "modified" }, { path: "c", type: "deleted" }]);
    assert.deepEqual(Object.keys(contents(tree)), [".gitignore", "a", "b", "filler"]);
    await history.restore(error.undo);
    assert.deepEqual(contents(tree), before);`,
  );
});

test(
  "what cannot be read, then or now, is left alone, and a closed folder fails with the undo",
  needsNamespaces,
  (t) => {
    const paths = ["then", "now", "shut-then/file", "shut-now/file", "a", "readonly/file"];
    inNamespace(
      tree(t, Object.fromEntries(paths.map((path) => [`tree/${path}`, "1"]))),
      "true",
      `${OPEN}
    const chmod = (mode, ...paths) => paths.forEach((path) => fs.chmodSync(tree + "/" + path, mode));
    chmod(0, "then", "shut-then");
    const { id, skipped } = await history.save();
    assert.deepEqual(skipped.errors, ["shut-then", "then"].map((path) => ({ path, code: "EACCES" })));
    chmod(0o700, "then", "shut-then");
    for (const path of ${JSON.stringify(paths)}) put(path, "2");
    chmod(0, "now", "shut-now");
    chmod(0o500, "readonly");
    const error = await history.restore(id).then(assert.fail, (error) => error);
    assert.deepEqual([error.code, error.changes], ["EACCES", [{ path: "a", type: "modified" }]]);
    assert.match(error.message, new RegExp("readonly/file.*" + error.undo));
    await history.restore(error.undo);
    chmod(0o700, "readonly");
    const { changes, leftOut } = await history.restore(id);
    assert.deepEqual([changes.length, leftOut], [2, ["now", "shut-now/file", "shut-then/file", "then"]]);
    chmod(0o700, "now", "shut-now");
    for (const path of leftOut) assert.equal(fs.readFileSync(tree + "/" + path, "utf8"), "2");`,
    );
  },
);

test("a read-only folder comes back with its files, and that can be undone", needsNamespaces, (t) => {
  inNamespace(
    tree(t, { "tree/closed/file": "1" }),
    "true",
    `${OPEN}
    const folder = tree + "/closed";
    fs.chmodSync(folder, 0o555);
    const { id } = await history.save();
    for (const change of [() => put("closed/file", "2"), () => fs.rmSync(folder, { recursive: true })]) {
      fs.chmodSync(folder, 0o755);
      change();
      const before = contents(tree, { folders: true });
      const { undo } = await history.restore(id);
      assert.deepEqual([contents(tree), fs.statSync(folder).mode & 0o777], [{ "closed/file": "1" }, 0o555]);
      await history.restore(undo);
      assert.deepEqual(contents(tree, { folders: true }), before);
    }`,
  );
});

test("hosts that share a store take turns, also to create it and to evict", async (t) => {
  const setting = historyFor(t, { shared: noise(50_000) });
  const source = (name) => `
    import assert from "node:assert/strict";
    import { randomBytes } from "node:crypto";
    for (let n = 0; n < 15; n++) {
      const bytes = randomBytes(20_000);
      fs.writeFileSync(root + "/${name}", bytes);
      const { id, evicted } = await history.save();
      fs.rmSync(root + "/${name}");
      const restored = await history.restore(id, { paths: ["${name}"] }).catch((error) => assert.equal(error.code, "ERR_UNKNOWN_CHECKPOINT"));
      if (restored) assert.ok(fs.readFileSync(root + "/${name}").equals(bytes));
      console.log(JSON.stringify({ made: [id, restored?.undo ?? []].flat(), evicted: [...evicted, ...(restored?.evicted ?? [])] }));
    }`;
  const ended = await Promise.all(["a", "b", "c"].map((name) => rival(setting, source(name), { maxBytes: 300_000 })));
  for (const { stderr } of ended) assert.equal(stderr, "");
  const reports = ended.flatMap(({ stdout }) => stdout.trim().split("\n")).map((line) => JSON.parse(line));
  const kept = await idsOf(setting.history);
  assert.deepEqual(
    [...kept, ...reports.flatMap(({ evicted }) => evicted)].sort(),
    reports.flatMap(({ made }) => made).sort(),
  );
  assert.ok(sizeOf(setting.store) <= 300_000);
  for (const id of kept) await setting.history.restore(id);
});

test("a call that waits for another host can be stopped", unixOnly, async (t) => {
  const setting = historyFor(t, { file: "1" });
  const { store, history } = setting;
  await history.save();
  const busy = rival(setting, "for (;;) await history.save();");
  t.after(() => (busy.child.kill("SIGKILL"), busy));
  // The rival may be frozen between two calls.
  for (let outcome; outcome !== "ETIMEDOUT";) {
    busy.child.kill("SIGCONT");
    await firstChange(store);
    busy.child.kill("SIGSTOP");
    outcome = await history.list({ timeoutMs: 200 }).catch((error) => error.code);
  }
  busy.child.kill("SIGKILL");
  await history.save();
});

/** Flips a bit of `bytes` in the store, which keeps what does not compress as it is. */
function damage(store, bytes) {
  const database = fs.readFileSync(databaseOf(store));
  database[database.indexOf(bytes)] ^= 1;
  fs.writeFileSync(databaseOf(store), database);
}

test("damage to either version of a file is an error before any change, and is mended from the tree", async (t) => {
  const [old, current] = [randomBytes(500), randomBytes(500)];
  const { root, store, history } = historyFor(t, { a: "1", z: old });
  const [saved, { id }] = [contents(root), await history.save()];
  write(root, { a: "2", z: current });
  await age();
  await history.save();
  const before = contents(root);
  const refuses = async (call) => {
    await assert.rejects(call, (error) => error.code === "ERR_STORE_DAMAGED" && !("undo" in error));
    assert.deepEqual(contents(root), before);
  };

  damage(store, current);
  await refuses(history.restore(id));
  const { undo } = await history.restore(id);
  assert.deepEqual(contents(root), saved);
  await history.restore(undo);

  damage(store, old);
  await refuses(history.restore(id));
  await refuses(history.diff(id));
  assert.deepEqual(shown(await history.restore(id, { paths: ["a"] })), ["modified a"]);
});

test("after any damage, a restore is right or changes nothing", async (t) => {
  const { root, store, history, open } = historyFor(
    t,
    many(40, (n) => `old ${n}\n`.repeat(n)),
  );
  const [saved, { id }] = [contents(root), await history.save()];
  const before = many(40, (n) => `new ${n}\n`.repeat(n));
  write(root, before);
  await history.save();
  const [database, rng, codes] = [fs.readFileSync(databaseOf(store)), random(1), new Set()];
  const used = [...database.keys()].filter((at) => database[at] !== 0);
  for (let round = 0; round < Number(process.env.TEST_SEEDS ?? 4) * 25; round++) {
    const [copy, at] = [Buffer.from(database), rng.pick(used)];
    if (round % 5 === 0) copy.fill(rng.below(256), at, Math.min(copy.length, at + rng.below(4096)));
    else copy[at] ^= 1 << rng.below(8);
    fs.writeFileSync(databaseOf(store), round % 20 === 1 ? database.subarray(0, at) : copy);
    write(root, before);
    const outcome = await open()
      .restore(id)
      .catch((error) => error);
    codes.add(outcome.code);
    assert.deepEqual(contents(root), outcome.code ? before : saved, `round ${round}`);
    if (outcome.code) continue;
    await history.restore(outcome.undo);
    assert.deepEqual(contents(root), before, `round ${round}`);
  }
  assert.ok(codes.delete(undefined) && codes.delete("ERR_STORE_DAMAGED"));
  codes.delete("ERR_UNKNOWN_CHECKPOINT");
  assert.deepEqual([...codes], []);
});

test("a store that is deleted starts again", async (t) => {
  const { root, store, history } = historyFor(t, { file: "1" });
  await age();
  const lost = await history.save();
  fs.rmSync(store, { recursive: true });
  const { id } = await history.save();
  write(root, { file: "2" });
  await assert.rejects(history.restore(lost.id), { code: "ERR_UNKNOWN_CHECKPOINT" });
  await history.restore(id);
  assert.deepEqual(contents(root), { file: "1" });
});

test("a store of a newer format is refused and left alone", async (t) => {
  const { store, history } = historyFor(t, { file: "1" });
  const { id } = await history.save();
  const database = fs.readFileSync(databaseOf(store));
  // Where SQLite keeps `user_version`.
  database.writeUInt32BE(3, 60);
  fs.writeFileSync(databaseOf(store), database);
  const before = contents(store);
  for (const call of [history.save(), history.list(), history.restore(id), history.remove(id), history.changes(id)].map(
    (call) => assert.rejects(call, { code: "ERR_STORE_VERSION", message: /format 3/ }),
  ))
    await call;
  assert.deepEqual(contents(store), before);
});
