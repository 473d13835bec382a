// Stores that earlier releases wrote. `checkpoints-1` is from `Checkpoints`, and `tools-1` from the tools.
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Checkpoints } from "agent-natives";
import { releasedStore } from "./support/checkpoints.mjs";
import { contents, unixOnly } from "./support/files.mjs";
import { packageRoot, write } from "./support/fixtures.mjs";

const fixture = (name) => JSON.parse(fs.readFileSync(join(packageRoot, "__test__/fixtures", name), "utf8"));

const RELEASED = {
  "checkpoints-1": Object.entries(fixture("checkpoints-1/trees.json")).map(([id, tree]) => ({ id, tree })),
  "tools-1": fixture("tools-1/checkpoints.json"),
};

async function assertWhole(name, { root, store }) {
  const history = new Checkpoints(root, { store });
  const listed = await history.list();
  write(root, { "left-out.log": "mine" });
  for (const [index, { tree, ...checkpoint }] of RELEASED[name].entries()) {
    assert.deepEqual(listed[index], { ...listed[index], ...checkpoint });
    await history.restore(checkpoint.id);
    assert.deepEqual(contents(root, { folders: true }), { ...tree, "left-out.log": "mine" });
  }
}

for (const name in RELEASED) {
  test(`${name} is listed and restored whole`, unixOnly, (t) => assertWhole(name, releasedStore(t, name)));
}
