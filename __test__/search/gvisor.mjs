// Cached searches around edits and an `rm`, for `scripts/test-gvisor.sh`. A one-shot watch would freeze the sandbox.
import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { grep, warmFsScanCache } from "agent-natives";
import { paths, tree, write } from "../support/fixtures.mjs";

for (const cache of [true, "fast"]) {
  test(`cache: ${cache} sees an rm and an edit`, async (t) => {
    const path = tree(t, { a: "old", "sub/b": "old" });
    const hits = async (pattern) => paths(await grep({ path, pattern, cache }));
    await warmFsScanCache(path, { cache });
    assert.deepEqual(await hits("old"), ["a", "sub/b"]);
    rmSync(join(path, "a"));
    assert.deepEqual(await hits("old"), ["sub/b"]);
    write(path, { "sub/b": "new" });
    assert.deepEqual([await hits("old"), await hits("new")], [[], ["sub/b"]]);
  });
}
