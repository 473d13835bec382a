// Edits, patches, restores and undos wait for each other.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { applyPatch, editFile, writeText } from "agent-natives";
import { historyFor } from "../support/checkpoints.mjs";
import { contents } from "../support/files.mjs";
import { needsPrograms, write } from "../support/fixtures.mjs";
import { eventually } from "../support/processes.mjs";
import { patchOf, toolsFor } from "../support/tools.mjs";

const options = needsPrograms("flock");

/** Locks files as another host does while it changes them. It resolves to what lets go. */
async function hold(t, ...paths) {
  const [program, ...args] = [...paths.flatMap((path) => ["flock", path]), "sh", "-c", "echo; read -r _"];
  const holder = spawn(program, args, { stdio: ["pipe", "pipe", "inherit"] });
  const exited = once(holder, "exit");
  const release = () => (holder.stdin.end(), exited);
  t.after(release);
  await once(holder.stdout, "data");
  return release;
}

test("a restore waits for another host's lock on a file, as an edit does", options, async (t) => {
  const { root, history, at } = historyFor(t, { changed: "a\n" });
  const { id } = await history.save();
  write(root, { changed: "b\n", added: "b\n" });
  const release = await hold(t, at("changed"), at("added"));
  for (const name of ["changed", "added"]) {
    const timedOut = { code: "ETIMEDOUT" };
    await assert.rejects(editFile(at(name), [{ oldText: "b", newText: "c" }], { timeoutMs: 200 }), timedOut);
    await assert.rejects(history.restore(id, { paths: [name], timeoutMs: 200 }), timedOut);
    assert.equal(fs.readFileSync(at(name), "utf8"), "b\n");
  }
  await release();
  await history.restore(id);
  assert.deepEqual([fs.readdirSync(root), fs.readFileSync(at("changed"), "utf8")], [["changed"], "a\n"]);
});

test("an undo waits for it too, also where it writes in place", options, async (t) => {
  const { root, home, ok, file } = await toolsFor(t, { alone: "a\n", linked: "a\n" });
  fs.linkSync(join(root, "linked"), join(home, "twin"));
  for (const path of ["alone", "linked"]) {
    await ok("edit", { path, old_text: "a", new_text: "b" });
    const release = await hold(t, join(root, path));
    const undone = ok("undo", {});
    assert.equal(await Promise.race([undone, sleep(200, "waiting")]), "waiting");
    assert.equal(file(path), "b\n");
    await release();
    await undone;
    assert.equal(file(path), "a\n");
  }
});

/** Starts a patch of `first`, `z` and `more`. It resolves once that has its paths and waits for `z`, until `release`. */
async function stalledPatch(t, root, more) {
  const release = await hold(t, join(root, "z"));
  const updates = ["first", "z"].map((name) => `*** Update File: ${name}\n-a\n+b\n`).join("");
  const outcome = applyPatch(patchOf(updates + more).patch, { cwd: root }).catch((error) => error);
  await eventually(() => spawnSync("flock", ["--nonblock", join(root, "first"), "true"]).status !== 0);
  return { release, outcome };
}

test("a restore waits for a patch of this host that is to create its file", options, async (t) => {
  const { root, history, at } = historyFor(t, { first: "a\n", missing: "a\n", z: "a\n" });
  const { id } = await history.save();
  fs.rmSync(at("missing"));
  const { release, outcome } = await stalledPatch(t, root, "*** Add File: missing\n+b");
  const restored = history.restore(id, { paths: ["missing"] });
  await Promise.race([restored, sleep(200)]);
  await release();
  assert.equal((await outcome).code, undefined);
  await restored;
});

test("a patch is confined again if a link appears while it waits", options, async (t) => {
  for (const [target, body] of [
    [".git", "*** Update File: zz/config\n-a\n+b"],
    ["../outside", "*** Add File: zz/new\n+b"],
  ]) {
    const files = { first: "a\n", z: "a\n", ".git/config": "a\n", "../outside/": "" };
    const { outer, root, at } = historyFor(t, files);
    const { release, outcome } = await stalledPatch(t, root, body);
    fs.symlinkSync(target, at("zz"));
    const before = contents(outer);
    await release();
    assert.equal((await outcome).code, "ERR_OUTSIDE_ROOT");
    assert.deepEqual(contents(outer), before);
  }
});

test("files that another program keeps locked cost a call one wait, and not one each", options, async (t) => {
  // Two seconds for each would outlast the timeouts.
  const names = Array.from({ length: 100 }, (_, index) => `file${index}`);
  const { root, history, at } = historyFor(t, Object.fromEntries(names.map((name) => [name, "a\n"])));
  const { id } = await history.save();
  const updates = names.map((name) => `*** Update File: ${name}\n-a\n+b`).join("\n");
  await hold(t, ...names.map(at));
  await applyPatch(patchOf(updates).patch, { cwd: root, timeoutMs: 20_000 });
  await hold(t, ...names.map(at));
  assert.equal((await history.restore(id, { timeoutMs: 20_000 })).changes.length, names.length);
});

test("a restore puts back many names of one file, which wait for each other", async (t) => {
  const { history, at } = historyFor(t, { original: "a\n".repeat(100_000) });
  const names = Array.from({ length: 64 }, (_, index) => `link${index}`);
  for (const name of names) fs.linkSync(at("original"), at(name));
  const { id } = await history.save();
  await writeText(at("original"), "b\n".repeat(100_000));
  const { changes, leftOut } = await history.restore(id);
  assert.deepEqual([changes.length, leftOut], [65, []]);
});
