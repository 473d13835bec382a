// Random changes, saves and restores, against plain copies of the tree.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { needsNamespaces, unixOnly } from "./support/files.mjs";
import { linuxOnly, packageRoot, tree } from "./support/fixtures.mjs";
import { checkRandomHistory } from "./support/random-history.mjs";

const SEEDS = Number(process.env.TEST_SEEDS ?? 2);

for (const [index, cache] of [false, true, "fast"].entries()) {
  test(`restores agree with plain copies, with cache: ${cache}`, unixOnly, async (t) => {
    for (let seed = 0; seed < SEEDS; seed++) await checkRandomHistory(tree(t), index * 1000 + seed, cache);
  });
}

test("they also do when the watches run out", { ...needsNamespaces, ...linuxOnly("it has watches") }, (t) => {
  for (const watches of [0, 3]) {
    const script = `
      import { checkRandomHistory } from "./__test__/support/random-history.mjs";
      await checkRandomHistory(${JSON.stringify(tree(t))}, ${5001 + watches}, "fast");`;
    const limited = `echo ${watches} > /proc/sys/user/max_inotify_watches && exec "$0" --input-type=module -e "$1"`;
    assert.equal(
      String(execFileSync("unshare", ["-Ur", "sh", "-c", limited, process.execPath, script], { cwd: packageRoot })),
      "",
    );
  }
});
