// Compares cached searches with uncached ones over random edits. Arguments: the mode, a folder to work in, and seeds.
import assert from "node:assert/strict";
import { join } from "node:path";
import { fuzzyFind, glob, grep, invalidateFsScanCache, warmFsScanCache } from "agent-natives";
import { random, write } from "../../support/fixtures.mjs";
import { change } from "./random-edits.mjs";
import { randomFiles, randomSearch } from "./random-trees.mjs";

const [mode, folder, ...seeds] = process.argv.slice(2);
const cache = mode.endsWith("fast") ? "fast" : true;
let reused = 0;

for (const seed of seeds.map(Number)) {
  const [rng, outer] = [random(seed), join(folder, `${seed}`)];
  const path = join(outer, "root");
  write(outer, { ".git/": "", "root/top/": "" });
  write(path, randomFiles(rng, 60));
  const store = mode.startsWith("stored") ? join(folder, "store") : undefined;
  for (let step = 0; step < 80; step++) {
    if (step % 5 === 0) await warmFsScanCache(path, { cache, store });
    // With nothing in memory, this host is as good as another that starts after the edits.
    if (store) invalidateFsScanCache();
    const { matches } = await glob({ path, pattern: "**/", hidden: true });
    const searched = [path, ...matches.map((match) => join(path, match.path))];
    rng.some(2, () => change(rng, outer, path, cache === "fast" ? searched : undefined));
    if (store) reused += (await warmFsScanCache(path, { cache, store })).reusedFiles;
    for (const [search, options] of [
      [grep, randomSearch(rng)],
      [grep, { pattern: "foobar" }],
      [glob, { pattern: "**", hidden: true }],
      [fuzzyFind, { query: "f1" }],
    ]) {
      const expected = await search({ path, ...options });
      assert.deepEqual(await search({ path, ...options, cache }), expected, `${mode}, seed ${seed}, step ${step}`);
    }
  }
}
assert.equal(reused > 0, mode.startsWith("stored"));
