// Stores that earlier releases wrote. `checkpoints-1` is from `Checkpoints`, and `tools-1` from the tools.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Checkpoints } from "agent-natives";
import { databaseOf, releasedStore } from "../support/checkpoints.mjs";
import { contents, firstChange, unixOnly } from "../support/files.mjs";
import { host, packageRoot, write } from "../support/fixtures.mjs";

const fixture = (name) => JSON.parse(fs.readFileSync(join(packageRoot, "__test__/fixtures", name), "utf8"));

/** Where SQLite keeps `user_version`. */
const formatOf = (store) => fs.readFileSync(databaseOf(store)).readUInt32BE(60);

const RELEASED = {
  "checkpoints-1": Object.entries(fixture("checkpoints-1/trees.json")).map(([id, tree]) => ({ id, tree })),
  "tools-1": fixture("tools-1/checkpoints.json"),
};

const IS_WINDOWS = process.platform === "win32";
const withoutLinksAndModes = (tree) =>
  Object.fromEntries(
    Object.entries(tree).flatMap(([path, text]) =>
      text.startsWith("-> ") ? [] : [[path, text.replace(/^\*(?!\.log)/, "")]],
    ),
  );

async function assertWhole(name, { root, store }) {
  const history = new Checkpoints(root, { store });
  const listed = await history.list();
  write(root, { "left-out.log": "mine" });
  for (const [index, { tree, ...checkpoint }] of RELEASED[name].entries()) {
    assert.deepEqual(listed[index], { ...listed[index], ...checkpoint });
    const expected = { ...(IS_WINDOWS ? withoutLinksAndModes(tree) : tree), "left-out.log": "mine" };
    const paths = Object.keys({ ...contents(root, { folders: true }), ...expected });
    await history.restore(checkpoint.id, IS_WINDOWS ? { paths } : {});
    assert.deepEqual(contents(root, { folders: true }), expected);
  }
}

for (const name in RELEASED) {
  test(`${name} is listed and restored whole`, (t) => assertWhole(name, releasedStore(t, name)));

  test(`${name} is migrated only by a call that writes`, async (t) => {
    const { root, store } = releasedStore(t, name);
    const [history, before] = [new Checkpoints(root, { store }), fs.readFileSync(databaseOf(store))];
    await history.diff((await history.list())[0].id);
    assert.deepEqual(fs.readFileSync(databaseOf(store)), before);
    await history.save();
    assert.equal(formatOf(store), 2);
  });

  test(`${name} outlasts a kill during its migration`, unixOnly, async (t) => {
    let interrupted = 0;
    for (const delayMs of [0, 3, 20, 100]) {
      const { root, store } = releasedStore(t, name);
      // The migration is committed with the save, which these keep busy.
      for (let n = 0; n < 8; n++) write(root, { [n]: randomBytes(4 << 20) });
      write(store, { "checkpoints.lock": "" });
      const journalBegun = firstChange(store);
      const saver = host(
        `await new natives.Checkpoints(${JSON.stringify(root)}, ${JSON.stringify({ store })}).save();`,
      );
      await journalBegun;
      setTimeout(() => saver.child.kill("SIGKILL"), delayMs);
      await saver;
      interrupted += fs.existsSync(`${databaseOf(store)}-journal`);
      for (let n = 0; n < 8; n++) fs.rmSync(join(root, `${n}`));
      await assertWhole(name, { root, store });
      assert.equal(formatOf(store), 2);
    }
    assert.ok(interrupted > 0);
  });
}
