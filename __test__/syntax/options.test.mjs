// The options that the calls share with `grep` and `readText`, through each call that takes them.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { astEdit, astGrep, findSymbol, invalidateFsScanCache, outline } from "agent-natives";
import { paths, tree } from "../support/fixtures.mjs";

const SEARCHES = {
  findSymbol: async (options) => paths(await findSymbol({ name: "run", ...options })),
  astGrep: async (options) => paths(await astGrep({ pattern: "go($A)", ...options })),
  astEdit: async (options) =>
    (await astEdit({ pattern: "go($A)", replacement: "went($A)", dryRun: true, ...options })).files.map(
      ({ path }) => path,
    ),
};

for (const [name, search] of Object.entries(SEARCHES)) {
  test(`${name} takes the walker's options`, async (t) => {
    const script = "function run() { go(1); }\n";
    const path = tree(t, {
      ...{ ".git/HEAD": "", ".gitignore": "out\n", "b.py": "def run(): go(1)\n" },
      ...Object.fromEntries([".hidden.js", "a.js", "lib/c.js", "out/d.js"].map((file) => [file, script])),
    });
    t.after(() => invalidateFsScanCache(path));
    const found = async (options) => (await search({ path, ...options })).join(" ");
    for (const cache of [false, true, "fast"]) assert.equal(await found({ cache }), ".hidden.js a.js b.py lib/c.js");
    assert.equal(await found({ hidden: false }), "a.js b.py lib/c.js");
    assert.equal(await found({ gitignore: false }), ".hidden.js a.js b.py lib/c.js out/d.js");
    assert.equal(await found({ maxDepth: 1 }), ".hidden.js a.js b.py");
    assert.equal(await found({ exclude: "*.js" }), "b.py");
    assert.equal(await found({ glob: "lib/*" }), "lib/c.js");
    assert.equal(await found({ language: "py" }), "b.py");
    assert.equal(await found({ path: join(path, "lib"), relativeTo: path }), "lib/c.js");
  });
}

test("findSymbol pages, and both searches give each match to their callback", async (t) => {
  const path = tree(t, { "a.py": "def run(): go(1)\ndef run(): go(2)\n", "b.py": "\n\ndef run(): go(3)\n" });
  const lines = async (options) => {
    const { matches, limitReached } = await findSymbol({ path, name: "run", ...options });
    return [matches.map(({ startLine }) => startLine), limitReached];
  };
  assert.deepEqual(await lines({ offset: 1, maxCount: 1 }), [[2], true]);
  assert.deepEqual(await lines({ maxCountPerFile: 1 }), [[1, 3], true]);
  for (const search of [
    findSymbol.bind(null, { path, name: "run" }),
    astGrep.bind(null, { path, pattern: "go($A)" }),
  ]) {
    const seen = [];
    await search(({ startLine }) => seen.push(startLine));
    assert.deepEqual(seen, [1, 2, 3]);
  }
});

test("outline takes a language and an encoding", async (t) => {
  const path = join(tree(t, { "a.txt": Buffer.from("def größe(): pass\n", "latin1") }), "a.txt");
  await assert.rejects(outline(path), { code: "ERR_UNSUPPORTED" });
  const { language, symbols } = await outline(path, { language: "py", encoding: "latin1" });
  assert.deepEqual([language, symbols.map(({ name }) => name)], ["python", ["größe"]]);
});
