// Random changes, saves and restores, against plain copies of the tree.
import assert from "node:assert/strict";
import { test } from "node:test";
import { needsWatchLimit, withWatches } from "../support/files.mjs";
import { packageRoot, tree } from "../support/fixtures.mjs";
import { checkRandomHistory } from "./support/random-history.mjs";

const SEEDS = Number(process.env.TEST_SEEDS ?? 2);

for (const [index, cache] of [false, true, "fast"].entries()) {
  test(`restores agree with plain copies, with cache: ${cache}`, async (t) => {
    for (let seed = 0; seed < SEEDS; seed++) await checkRandomHistory(tree(t), index * 1000 + seed, cache);
  });
}

test("they also do when the watches run out", needsWatchLimit, async (t) => {
  for (const watches of [0, 3]) {
    const script = `
      import { checkRandomHistory } from "./__test__/checkpoints/support/random-history.mjs";
      await checkRandomHistory(${JSON.stringify(tree(t))}, ${5001 + watches}, "fast");`;
    assert.equal((await withWatches(watches, ["--input-type=module", "-e", script], { cwd: packageRoot })).stdout, "");
  }
});
