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

test("a restore waits for a patch of this host that is to create its file", options, async (t) => {
  // The patch holds all its paths while it waits for these, two seconds for each.
  const busy = Array.from({ length: 20 }, (_, index) => `z${index}`);
  const files = Object.fromEntries(["first", "missing", ...busy].map((name) => [name, "a\n"]));
  const { root, history, at } = historyFor(t, files);
  const { id } = await history.save();
  fs.rmSync(at("missing"));
  const release = await hold(t, ...busy.map(at));
  const updates = ["first", ...busy].map((name) => `*** Update File: ${name}\n-a\n+b\n`).join("");
  const patched = applyPatch(patchOf(`${updates}*** Add File: missing\n+b`).patch, { cwd: root });
  await eventually(() => spawnSync("flock", ["--nonblock", at("first"), "true"]).status !== 0);
  await assert.rejects(history.restore(id, { paths: ["missing"], timeoutMs: 200 }), { code: "ETIMEDOUT" });
  await release();
  await patched;
  assert.equal(fs.readFileSync(at("missing"), "utf8"), "b\n");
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
