// Helpers for the tests of checkpoints.
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Checkpoints } from "agent-natives";
import { bun, packageRoot, tree, write } from "./fixtures.mjs";

/** A tree with `files`, and its checkpoints in a new store. `open` gives another object over the two. */
export function historyFor(t, files = {}, options = {}) {
  const opened = [];
  t.after(() => Promise.all(opened.map((history) => history.close())));
  const outer = tree(t, { "root/": "" });
  const [root, store] = [join(outer, "root"), join(outer, "store")];
  write(root, files);
  const open = (more) => opened[opened.push(new Checkpoints(root, { store, ...options, ...more })) - 1];
  return { outer, root, store, open, history: open(), at: (path) => join(root, path) };
}

export const shown = ({ changes }) => changes.map(({ path, type }) => `${type} ${path}`);
export const idsOf = async (history) => (await history.list()).map(({ id }) => id);
export const databaseOf = (store) => join(store, "checkpoints.sqlite");
export const sizeOf = (store) =>
  fs.readdirSync(store).reduce((sum, name) => sum + fs.statSync(join(store, name)).size, 0);

/** Text that barely compresses. */
export const noise = (bytes) => randomBytes(bytes).toString("base64");

/** Waits until `stat` can tell the files just written from their next versions, so that a save trusts it. */
export const age = () => sleep(30);

/** Runs a statement on a store's database, and gives its rows. Node 20 has no SQLite, and Bun has. */
export function query(store, statement, ...values) {
  const source = `const [file, statement, ...values] = JSON.parse(process.env.QUERY);
    console.log(JSON.stringify(new (require("bun:sqlite").Database)(file).query(statement).all(...values)));`;
  const env = { ...process.env, QUERY: JSON.stringify([databaseOf(store), statement, ...values]) };
  return JSON.parse(execFileSync(bun, ["-e", source], { env }));
}

/** A copy of a store in `fixtures/`, as if it had been made for a new, empty tree. */
export function releasedStore(t, name) {
  const [root, store] = [tree(t), tree(t)];
  fs.copyFileSync(databaseOf(join(packageRoot, "__test__/fixtures", name)), databaseOf(store));
  query(store, "UPDATE checkpoints SET root = ?", root);
  return { root, store };
}
