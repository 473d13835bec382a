// What the tools keep in the checkpoint store, for how long, and what they do when it fails.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Checkpoints } from "agent-natives";
import { createTools } from "agent-natives/tools";
import { databaseOf, noise, query, releasedStore, shown } from "../support/checkpoints.mjs";
import { contents, inNamespace, needsNamespaces, unixOnly } from "../support/files.mjs";
import { host, needsPrograms, tree, write } from "../support/fixtures.mjs";
import { CLI, toolsFor } from "../support/tools.mjs";

const edit = (path) => ({ path, old_text: "1", new_text: "2" });
const DAY_MS = 24 * 3600 * 1000;

const OPEN = `const tree = root + "/tree";
  const { createTools } = await import("agent-natives/tools");
  const { tools } = createTools({ cwd: tree, checkpoints: root + "/store", userEnvironment: false });
  const call = async (tool, input) => (await tools.find(({ name }) => name === tool).call(input)).content[0].text;
  const edit = (path) => call("edit", { path, old_text: "1", new_text: "2" });`;

test("a call that finds the store's disk full says so, and the next one saves again", needsNamespaces, (t) => {
  inNamespace(
    tree(t, { "tree/a": "1", "tree/b": "1", "tree/c": "1", "store/": "" }),
    "mount -t tmpfs -o size=1m none store",
    `${OPEN}
    await edit("a");
    assert.throws(() => fs.writeFileSync(root + "/store/filler", Buffer.alloc(2 << 20)), { code: "ENOSPC" });
    assert.match(await edit("b"), /\\[step 2: not held, as it ran without a checkpoint: the disk .* is full]$/);
    assert.match(await call("bash", { command: "touch d" }), /\\[step 3: not held/);
    assert.match(await call("undo", { step: 1 }), /disk is full/);
    fs.rmSync(root + "/store/filler");
    assert.match(await call("bash", { command: "echo 2 > c" }), /\\[step 4: modified c]$/);
    assert.match(await call("undo"), /^Undid step 4/);
    assert.match(await call("undo"), /^Nothing was undone. Step 3 .* ran without a checkpoint[^]*undo step=1/);
    assert.match(await call("undo", { step: 1 }), /^Undid step 1/);
    assert.deepEqual(contents(tree), { a: "1", b: "2", c: "1", d: "" });`,
  );
});

test("an undo that fails midway changes nothing, and works once the cause is gone", needsNamespaces, (t) => {
  inNamespace(
    tree(t, { "tree/a": "1", "tree/gone/b": "1", "tree/closed/c": "1" }),
    "true",
    `${OPEN}
    const everything = () => contents(tree, { folders: true });
    const before = everything();
    await call("bash", { command: "echo 2 | tee a closed/c; rm -r gone; mkdir new; touch new/d" });
    const after = everything();
    fs.chmodSync(tree + "/closed", 0o555);
    assert.match(await call("undo"), /^Nothing was undone. Failed to write closed\\/c[^]*call undo again.$/);
    assert.deepEqual(everything(), after);
    fs.chmodSync(tree + "/closed", 0o755);
    assert.match(await call("undo"), /^Undid step 1/);
    assert.deepEqual(everything(), before);

    await call("bash", { command: "echo 2 > closed/c; mkdir new; touch new/d; chmod -R a-w ." });
    assert.match(await call("undo"), /^Undid/);
    assert.deepEqual([everything(), fs.statSync(tree + "/closed").mode & 0o200], [before, 0o200]);`,
  );
});

test("an undo that cannot be rolled back either goes on from where it stopped", needsNamespaces, (t) => {
  inNamespace(
    tree(t, { "tree/": "" }),
    "mount -t tmpfs -o size=1m none tree",
    `${OPEN}
    const put = (path, size) => fs.writeFileSync(tree + "/" + path, Buffer.alloc(size, path));
    put("a", 1);
    put("b", 600_000);
    const before = contents(tree);
    await call("bash", { command: "rm b; head -c 300000 /dev/zero | tee a > c" });
    // The blocks of a file that is open stay in use, so there is room neither for b nor to put a and c back.
    const open = ["a", "c"].map((path) => fs.openSync(tree + "/" + path));
    put("filler", 300_000);
    assert.match(await call("undo"), /^The undo stopped midway[^]*goes on[^]*\\[step 2: modified a; deleted c]$/);
    open.forEach((file) => fs.closeSync(file));
    fs.rmSync(tree + "/filler");
    assert.match(await call("undo"), /^Undid step 1.*\\nrestored b\\n/);
    assert.deepEqual(contents(tree), before);`,
  );
});

/** Takes the store's lock as another host would, and gives the function that lets go. */
async function lock(t, store) {
  const holder = spawn("flock", [join(store, "checkpoints.lock"), "sh", "-c", "echo; read _"]);
  t.after(() => holder.stdin.end());
  await once(holder.stdout, "data");
  return () => (holder.stdin.end(), once(holder, "exit"));
}

const withFlock = process.platform === "linux" ? needsPrograms("flock") : { skip: "it needs the program flock" };

test("a write waits for a busy store, reports that, and can be stopped", withFlock, async (t) => {
  const { ok, fails, file, home } = await toolsFor(t, { a: "1", b: "1" });
  await ok("edit", edit("a"));
  for (const call of [
    ["edit", edit("b")],
    ["bash", { command: "printf 2 > b" }],
  ]) {
    const [unlock, controller, seen] = [await lock(t, join(home, "store")), new AbortController(), []];
    assert.equal(
      await fails(...call, { signal: controller.signal, onProgress: () => controller.abort() }),
      "Cancelled.",
    );
    const text = await ok(...call, { onProgress: ({ message }) => seen.push([message, file("b")]) === 1 && unlock() });
    assert.deepEqual(seen[0], ["Waiting for a checkpoint", "1"]);
    assert.match(text, /: modified b]$/);
    await ok("undo");
  }
});

test("past its wait, it runs without a checkpoint, and the next call has one again", withFlock, async (t) => {
  const { ok, file, home } = await toolsFor(t, { a: "1", b: "1", c: "1" }, { maxWaitMs: 1000 });
  await ok("edit", edit("a"));
  const unlock = await lock(t, join(home, "store"));
  assert.match(await ok("edit", edit("b")), /without a checkpoint: Another program is using/);
  await unlock();
  await ok("edit", edit("c"));
  for (const input of [{}, { step: 1 }]) await ok("undo", input);
  assert.deepEqual(["a", "b", "c"].map(file), ["1", "2", "1"]);
});

test("what is written while a command's step waits for the store casts doubt on it", withFlock, async (t) => {
  const { ok, fails, root, home, gate } = await toolsFor(t);
  let [unlock, waits] = [undefined, 0];
  const onProgress = () => unlock && ++waits === 1 && setTimeout(() => (write(root, { user: "" }), unlock()), 1200);
  const running = ok("bash", { command: `touch mine; ${gate.command}; echo ended` }, { onProgress });
  await gate.pass(async () => (unlock = await lock(t, join(home, "store"))));
  await running;
  assert.match(await fails("undo"), /may have made some of its changes: added mine, user/);
  assert.match(await fails("undo", { step: 1 }), /Someone else wrote.*: user/);
});

test("a command whose save fails afterwards gets its step at the next call", unixOnly, async (t) => {
  const { ok, file, home, gate } = await toolsFor(t, { a: "1" });
  const lock = join(home, "store/checkpoints.lock");
  const running = ok("bash", { command: `rm a; ${gate.command}` });
  await gate.pass(() => (fs.rmSync(lock), fs.mkdirSync(lock)));
  assert.match(await running, /step 1: not held, as it could not be saved/);
  fs.rmdirSync(lock);
  assert.match(await ok("undo", { step: 1 }), /^Undid step 1/);
  assert.equal(file("a"), "1");
});

test("a store inside the working folder is refused at once, also through a link", unixOnly, (t) => {
  const [cwd, other] = [tree(t), tree(t)];
  fs.symlinkSync(cwd, join(other, "link"));
  for (const checkpoints of ["", cwd, join(cwd, "new/store"), join(other, "link/store")])
    assert.throws(() => createTools({ cwd, checkpoints }), { code: "ERR_INVALID_ARG_VALUE" });
});

test("with checkpoints off there are no steps, and with a store that never works each call says so", async (t) => {
  const off = await toolsFor(t, {}, { checkpoints: false });
  assert.equal(await off.ok("bash", { command: "echo x > a" }), "[exit 0]");
  for (const name of ["changes", "undo"]) assert.match(await off.fails(name), /are off: /);
  const { ok, fails, file } = await toolsFor(t, {}, { checkpoints: join(process.execPath, "not-a-folder") });
  for (const step of [1, 2])
    assert.match(await ok("bash", { command: "echo x > a" }), RegExp(`step ${step}: not held.*not-a-folder`));
  assert.match(await fails("undo"), /ran without a checkpoint/);
  assert.match(await ok("changes"), /ran without a checkpoint/);
  assert.equal(file("a"), "x\n");
});

test("an undo whose contents are gone from the store changes nothing", async (t) => {
  const { ok, fails, file, home } = await toolsFor(t, { a: "1" });
  await ok("edit", edit("a"));
  assert.equal(spawnSync(process.execPath, [CLI, "prune", "--checkpoints", join(home, "store")]).status, 0);
  assert.match(await fails("undo"), /no longer held/);
  assert.equal(file("a"), "2");
});

/** Makes `calls` in a new host whose home is `home`, and gives their texts. */
async function inHome(home, options, calls) {
  const source = `
    const { tools, close } = (await import("agent-natives/tools")).createTools({ userEnvironment: false, ...${JSON.stringify(options)} });
    const texts = [];
    for (const [tool, input] of ${JSON.stringify(calls)})
      texts.push((await tools.find(({ name }) => name === tool).call(input)).content[0].text);
    await close();
    console.log(JSON.stringify(texts));`;
  return JSON.parse((await host(source, { env: { HOME: home, XDG_STATE_HOME: join(home, "state") } })).stdout);
}

const storesIn = (home) => {
  const stores = join(home, "state/agent-natives/checkpoints");
  return fs.readdirSync(stores).map((name) => join(stores, name));
};

/** Whether a store has `bytes`, which it keeps as they are if they do not compress. */
const holds = (store, bytes) => fs.readFileSync(databaseOf(store)).includes(bytes);

test("in a home, nothing is copied but what a file tool replaces, unless the host asks", unixOnly, async (t) => {
  const key = Buffer.from(noise(100), "base64");
  const home = tree(t, { ".ssh/key": key, notes: "1" });
  const reads = ["read", "grep", "glob", "find"].map((name) => [
    name,
    { path: name === "read" ? "notes" : ".", pattern: "1" },
  ]);
  await inHome(home, { cwd: home }, [...reads, ["changes"]]);
  assert.ok(!fs.existsSync(join(home, "state")));

  const calls = [["edit", edit("notes")], ["undo"], ["bash", { command: "touch new" }], ["undo"]];
  const texts = await inHome(home, { cwd: home }, calls);
  assert.match(texts.join("\n"), /Undid step 1[^]*step 3: not held.*a home or a root[^]*Nothing was undone/);
  assert.ok(!holds(storesIn(home)[0], key));
  assert.match((await inHome(home, { cwd: "/" }, [["bash", { command: "true" }]]))[0], /a home or a root/);

  for (const checkpoints of [true, join(home, "copies")]) {
    const asked = await inHome(home, { cwd: home, checkpoints }, [["bash", { command: "rm -r .ssh" }], ["undo"]]);
    assert.match(asked.join("\n"), /\[step 1: deleted .ssh\/key]\nUndid/);
  }
});

test("a file tool copies its own files alone, into a store that only the user can read", unixOnly, async (t) => {
  const other = Buffer.from(noise(100), "base64");
  const { ok, home } = await toolsFor(t, { a: "1", other });
  const store = join(home, "store");
  await ok("edit", edit("a"));
  assert.ok(!holds(store, other));
  await ok("bash", { command: "true" });
  assert.ok(holds(store, other));
  for (const name of [".", ...fs.readdirSync(store)]) assert.equal(fs.statSync(join(store, name)).mode & 0o77, 0);
});

test("the tools' checkpoints go after 30 days, also those of a tree that is gone", unixOnly, async (t) => {
  const secret = Buffer.from(noise(100), "base64");
  const home = tree(t, {
    "gone/a": "1",
    "young/a": "1",
    "kept/a": "1",
    "kept/.env": secret,
    "kept/.gitignore": ".env",
    "next/a": "1",
  });
  const stores = {};
  for (const name of ["gone", "young", "kept"]) {
    await inHome(home, { cwd: join(home, name) }, [
      ["bash", { command: "rm -f .env" }],
      ["edit", edit("a")],
    ]);
    stores[name] = storesIn(home).find((store) => !Object.values(stores).includes(store));
    if (name === "kept")
      await new Checkpoints(join(home, name), { store: stores[name] }).save({ label: "tools: mine" });
  }
  for (const [name, days] of Object.entries({ gone: 31, young: 29, kept: 31 }))
    query(stores[name], "UPDATE checkpoints SET time = time - ?", days * DAY_MS);
  fs.rmSync(join(home, "gone"), { recursive: true });
  const labelsOf = (name) => query(stores[name], "SELECT label FROM checkpoints").map(({ label }) => label);
  const young = labelsOf("young");
  assert.ok(holds(stores.kept, secret));

  await inHome(home, { cwd: join(home, "next") }, [
    ["edit", edit("a")],
    ["bash", { command: "sleep 0.5" }],
  ]);
  assert.deepEqual([fs.existsSync(stores.gone), labelsOf("young"), labelsOf("kept")], [false, young, ["tools: mine"]]);
  assert.ok(!holds(stores.kept, secret));

  const env = { ...process.env, XDG_STATE_HOME: join(home, "state"), HOME: home };
  const { stdout, status } = spawnSync(process.execPath, [CLI, "prune"], { env, encoding: "utf8" });
  assert.match(stdout, /^Removed [1-9]/);
  assert.deepEqual([status, storesIn(home)], [0, [stores.kept]]);
  const history = new Checkpoints(join(home, "kept"), { store: stores.kept });
  write(home, { "kept/a": "3" });
  assert.deepEqual(shown(await history.restore((await history.list())[0].id)), ["modified a"]);
});

test("what an earlier release saved is neither aged out nor pruned", unixOnly, async (t) => {
  const { root, store } = releasedStore(t, "tools-1");
  query(store, "UPDATE checkpoints SET time = time - ?", 400 * DAY_MS);
  const [history, bytes] = [new Checkpoints(root, { store }), fs.readFileSync(databaseOf(store))];
  const prune = () => String(spawnSync(process.execPath, [CLI, "prune", "--checkpoints", store]).stdout);
  const released = await history.list();
  assert.deepEqual([prune(), fs.readFileSync(databaseOf(store))], ["Removed 0 of the tools' checkpoints.\n", bytes]);
  await inHome(tree(t), { cwd: root, checkpoints: store }, [["bash", { command: "touch a" }]]);
  assert.match(prune(), /^Removed [1-9]/);
  assert.deepEqual(await history.list(), released);
  for (const { id } of released) await history.restore(id);
});

test("after its host has gone, a step can be seen and restored through Checkpoints", unixOnly, async (t) => {
  const { ok, close, root, home } = await toolsFor(t, { a: "1", b: "1" });
  await ok("edit", edit("a"));
  await ok("bash", { command: "rm b; touch c" });
  await close();
  write(root, { user: "user" });
  const history = new Checkpoints(root, { store: join(home, "store") });
  const ids = Object.fromEntries((await history.list()).map(({ label, id }) => [label, id]));
  const [edited, before, after] = ["before edit a", "before bash rm b; touch c", "after bash rm b; touch c"].map(
    (label) => ids[`tools: ${label}`],
  );
  assert.deepEqual(shown(await history.changes(before, { to: after })), ["deleted b", "added c"]);
  assert.match((await history.diff(edited)).patch, /^-1$/m);
  for (const id of [before, edited]) await history.restore(id);
  assert.deepEqual(contents(root), { a: "1", b: "1", user: "user" });
});
