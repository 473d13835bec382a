// Names, globs and types as people write them.
import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { escapeGlob, FileType, fuzzyFind, glob, globStream, grep, grepStream } from "agent-natives";
import { paths, tree } from "../support/fixtures.mjs";

const filesOf = (t, names) => tree(t, Object.fromEntries(names.map((name) => [name, "text\n"])));

/** What `glob` finds, having checked that `grep` and the index find the same. */
async function found(path, pattern) {
  const names = paths(await glob({ path, pattern, fileType: FileType.File }));
  assert.deepEqual(paths(await glob({ path, pattern, fileType: FileType.File, cache: true })), names, pattern);
  assert.deepEqual(paths(await grep({ path, pattern: "text", glob: pattern })), names, pattern);
  return names;
}

test("a name is found in its composed and its decomposed form", async (t) => {
  for (const [stored, typed] of [
    ["NFD", "NFC"],
    ["NFC", "NFD"],
  ]) {
    const names = ["café.md", "résumé/a.txt", "회의록.md"].map((name) => name.normalize(stored));
    const path = filesOf(t, names);
    for (const [pattern, index] of [
      ["café.md", 0],
      ["caf?.md", 0],
      ["**/*fé*", 0],
      ["résumé/*.txt", 1],
      ["회의*", 2],
      ["{회의록,x}.md", 2],
    ]) {
      assert.deepEqual(await found(path, pattern.normalize(typed)), [names[index]], pattern);
    }
    assert.equal(paths(await fuzzyFind({ path, query: "회의록".normalize(typed) }))[0], names[2]);
    assert.equal(paths(await fuzzyFind({ path, query: "café".normalize(typed) }))[0], names[0]);
    const exclude = ["café.md", "résumé"].map((name) => name.normalize(typed));
    assert.deepEqual(paths(await grep({ path, pattern: "text", exclude })), [names[2]]);
  }
});

test("extended globs and ranges match, or are refused with the remedy", async (t) => {
  const path = filesOf(t, ["a", "b", "c", "v01", "v1", "v3", "v4", "x.e2e.ts", "x.ts", "x.unit.ts"]);
  for (const [pattern, expected] of [
    ["@(a|b)", ["a", "b"]],
    ["*.(unit|e2e).ts", ["x.e2e.ts", "x.unit.ts"]],
    ["x?(.unit).ts", ["x.ts", "x.unit.ts"]],
    ["v{1..3}", ["v1", "v3"]],
    ["v{00..02}", ["v01"]],
    ["{b..d}", ["b", "c"]],
    ["v[[:digit:]]", ["v1", "v3", "v4"]],
    ["v[![:alpha:]4]", ["v1", "v3"]],
    ["*.{unit, e2e}.ts", ["x.e2e.ts", "x.unit.ts"]],
    ["*.e2e.ts,*3", ["v3", "x.e2e.ts"]],
    ["*.e2e.ts|*3", ["v3", "x.e2e.ts"]],
  ]) {
    assert.deepEqual(await found(path, pattern), expected, pattern);
  }
  for (const pattern of ["*.+(unit|e2e).ts", "x.!(unit).ts", "*(a|b)"]) {
    await assert.rejects(glob({ path, pattern }), { code: "ERR_INVALID_PATTERN", message: /\{a,b\}/ }, pattern);
  }
});

test("a glob that can match nothing is refused", async (t) => {
  for (const pattern of ["*/../a", "[[:number:]]"]) {
    await assert.rejects(glob({ path: tree(t), pattern }), { code: "ERR_INVALID_PATTERN" }, pattern);
  }
});

test("a folder as grep's glob stands for its files", async (t) => {
  const path = filesOf(t, ["a.ts", "src/deep/b.ts"]);
  for (const glob of ["src", "src/deep"])
    assert.deepEqual(paths(await grep({ path, pattern: "text", glob })), ["src/deep/b.ts"]);
});

test("a fuzzy query may be a whole path, or have stars", async (t) => {
  const path = filesOf(t, ["a.md", "src/b.tsx"]);
  for (const query of [join(path, "src", "b.tsx"), join("src", "b.tsx"), "*.tsx"]) {
    assert.deepEqual(paths(await fuzzyFind({ path, query })), ["src/b.tsx"], query);
  }
});

test("brackets, braces and parentheses in a name stand for themselves too", async (t) => {
  const names = ["(shop)/cart.tsx", "[...all]/x.ts", "[[...any]]/x.ts", "[slug]/page.tsx", "[user-id]/x.ts", "{{a}}/x"];
  const path = filesOf(
    t,
    [...names, "s/page.tsx"].map((name) => `app/${name}`),
  );
  assert.deepEqual(await found(path, "app/[slug]/page.tsx"), ["app/[slug]/page.tsx", "app/s/page.tsx"]);
  for (const name of names.map((name) => `app/${name}`)) {
    assert.ok((await found(path, name)).includes(name), name);
    assert.ok((await found(path, `**/${name.split("/")[1]}/*`)).includes(name), name);
    assert.deepEqual(await found(path, escapeGlob(name)), [name]);
  }
});

test("a dot that is spelled out needs no hidden", async (t) => {
  const path = filesOf(t, [".env", ".github/ci.yml", "a/.env.local", "a/b.yml"]);
  assert.deepEqual(await found(path, ".*"), [".env", "a/.env.local"]);
  assert.deepEqual(await found(path, ".git*/*.yml"), [".github/ci.yml"]);
  assert.equal(paths(await fuzzyFind({ path, query: ".github/ci" }))[0], ".github/ci.yml");
  const plain = await glob({ path, pattern: "**/*.yml" });
  assert.deepEqual([paths(plain), plain.skipped.hidden], [["a/b.yml"], 1]);
});

test("a link that is not followed is counted", async (t) => {
  const outer = filesOf(t, ["real/a.md", "root/b.txt"]);
  const path = join(outer, "root");
  symlinkSync(join(outer, "real"), join(path, "docs"), "dir");
  symlinkSync(join(outer, "real/a.md"), join(path, "linked.rst"));
  for (const cache of [false, true]) {
    const special = async (result) => [paths(await result), (await result).skipped.special];
    assert.deepEqual(await special(glob({ path, pattern: "**/*.md", cache })), [[], 1]);
    assert.deepEqual(await special(glob({ path, pattern: "*.rst", maxDepth: 1, fileType: FileType.File, cache })), [
      [],
      1,
    ]);
    assert.deepEqual(await special(grep({ path, pattern: "text", cache })), [["b.txt"], 2]);
    assert.deepEqual(await special(glob({ path, pattern: "**/*.md", followSymlinks: true, cache })), [
      ["docs/a.md"],
      0,
    ]);
  }
});

test("a type may be an extension or a language's usual name", async (t) => {
  const path = filesOf(t, ["a.js", "a.jsx", "a.rs", "a.sh", "a.ts", "a.tsx", "a.yml"]);
  const typed = async (type) => paths(await grep({ path, pattern: "text", type })).join(" ");
  for (const [type, expected] of [
    ["tsx", "a.tsx"],
    ["jsx", "a.jsx"],
    ["rs", "a.rs"],
    ["yml", "a.yml"],
    ["JavaScript", "a.js a.jsx"],
    ["bash", "a.sh"],
    [[".tsx", "rust"], "a.rs a.tsx"],
    ["", "a.js a.jsx a.rs a.sh a.ts a.tsx a.yml"],
  ]) {
    assert.equal(await typed(type), expected);
  }
  await assert.rejects(typed("pyhton"), { code: "ERR_INVALID_ARG_VALUE", message: /nearest are python/ });
});

test("relativeTo applies to every result path", async (t) => {
  const root = filesOf(t, ["other/x", "src/deep/a.ts"]);
  const path = join(root, "src");
  for (const [relativeTo, expected] of [
    [root, "src/deep/a.ts"],
    [join(root, "other"), "../src/deep/a.ts"],
    [join(path, "deep"), "a.ts"],
  ]) {
    for (const cache of [false, true]) {
      const options = { path, relativeTo, cache };
      assert.deepEqual(paths(await grep({ ...options, pattern: "text" })), [expected]);
      assert.deepEqual(paths(await grep({ ...options, path: join(path, "deep/a.ts"), pattern: "text" })), [expected]);
      assert.deepEqual(paths(await glob({ ...options, pattern: "deep/*.ts" })), [expected]);
      const [best] = (await fuzzyFind({ ...options, query: "a.ts" })).matches;
      assert.deepEqual([best.path, best.positions.map((at) => best.path[at]).join("")], [expected, "a.ts"]);
      for (const stream of [grepStream({ ...options, pattern: "text" }), globStream({ ...options, pattern: "*.ts" })]) {
        assert.equal((await stream.next()).value.path, expected);
        await stream.return();
      }
    }
  }
});
