import assert from "node:assert/strict";
import { statSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { escapeGlob, FileType, fuzzyFind, glob, globStream, grep } from "agent-natives";
import { paths, tree } from "../support/fixtures.mjs";

const empty = (...names) => Object.fromEntries(names.map((name) => [name, ""]));
const finder = (path) => async (pattern, options) => paths(await glob({ path, pattern, ...options }));

test("glob syntax", async (t) => {
  const find = finder(tree(t, empty("a.ts", "B.TS", "É.js", "src/b.ts", "src/deep/c.ts", "src.ts")));
  assert.deepEqual(await find("*.ts"), ["a.ts", "src/b.ts", "src/deep/c.ts", "src.ts"]);
  assert.deepEqual(await find("*.ts", { recursive: false }), ["a.ts", "src.ts"]);
  assert.deepEqual(await find("*.ts", { maxDepth: 2, exclude: "a.*" }), ["src/b.ts", "src.ts"]);
  assert.deepEqual(await find(["./src/*.ts", "?.js", "c.ts"]), ["src/b.ts", "src/deep/c.ts", "É.js"]);
  assert.deepEqual(await find(["*.{ts,js}", "!src/**"]), ["a.ts", "src.ts", "É.js"]);
  assert.deepEqual(await find(["é.*", "SRC/b.ts", "./b.ts"], { ignoreCase: true }), ["B.TS", "src/b.ts", "É.js"]);
  assert.deepEqual(await find("*/"), ["src", "src/deep"]);
});

test("types, times and limits", async (t) => {
  const path = tree(t, { a: "12345", b: "", "dir/c": "" });
  symlinkSync("dir", join(path, "link"));
  const find = finder(path);
  assert.deepEqual(await find("*", { fileType: FileType.Symlink }), ["link"]);
  assert.deepEqual(await find("*", { fileType: FileType.Dir, followSymlinks: true }), ["dir", "link"]);
  assert.deepEqual(await find("c"), ["dir/c"]);
  assert.deepEqual(await find("link/*"), ["link/c"]);
  const { matches } = await glob({ path, pattern: "a", stat: true });
  assert.deepEqual(matches, [{ path: "a", fileType: 1, size: 5, mtime: statSync(join(path, "a")).mtimeMs }]);
  ["b", "a", "dir/c"].forEach((name, index) => utimesSync(join(path, name), index, index));
  const newest = await glob({ path, pattern: "*", fileType: FileType.File, sortByMtime: true, maxResults: 2 });
  assert.deepEqual([paths(newest), newest.totalMatches, newest.limitReached], [["dir/c", "a"], 2, true]);
  assert.equal((await glob({ path, pattern: "*", maxResults: 5 })).limitReached, false);
  const streamed = [];
  for await (const match of globStream({ path, pattern: "*", maxResults: 3 })) streamed.push(match.path);
  assert.deepEqual(streamed, ["a", "b", "dir"]);
  await assert.rejects(find("*", { fileType: 4 }), { code: "ERR_INVALID_ARG_VALUE" });
  await assert.rejects(finder(join(path, "a"))("*"), { code: "ENOTDIR" });
});

test("names that look like globs", async (t) => {
  const odd = process.platform === "win32" ? "[id]/(shop)/{a,b}!" : "[id]/(shop)/{a,b}*!";
  const path = tree(t, empty(`${odd}/page.tsx`, "i/(shop)/a/page.tsx"));
  assert.deepEqual(await finder(join(path, odd))("*.tsx"), ["page.tsx"]);
  for (const pattern of [`${escapeGlob(odd)}/*`, `**/${escapeGlob(odd)}/*`, escapeGlob(join(path, odd, "page.tsx"))]) {
    assert.deepEqual(await finder(path)(pattern), [`${odd}/page.tsx`]);
  }
});

test("what a glob or path spells out is searched", async (t) => {
  const path = tree(t, {
    ...empty(
      ".github/w/ci.yml",
      ".github/.x.yml",
      "out/a.js",
      "out/a.log",
      "out/b.ts",
      "node_modules/m/i.ts",
      ".git/HEAD",
      "m.ts",
    ),
    ".gitignore": "out/\n*.log",
  });
  const find = finder(path);
  assert.deepEqual(await find(".github/**/*.yml"), [".github/w/ci.yml"]);
  assert.deepEqual(await find(["out/a.*", "*.ts"]), ["m.ts", "out/a.js"]);
  assert.deepEqual(await find("out/a.log"), ["out/a.log"]);
  assert.deepEqual(await finder(join(path, "out"))("a.*"), ["a.js"]);
  assert.deepEqual(await find("*.ts", { includeNodeModules: true, gitignore: false }), [
    "m.ts",
    "node_modules/m/i.ts",
    "out/b.ts",
  ]);
  assert.deepEqual(await find("**/node_modules/**/*.ts"), ["node_modules/m/i.ts"]);
  assert.deepEqual(await find("HEAD", { hidden: true, gitignore: false }), []);
  assert.deepEqual(await find(".git/*"), [".git/HEAD"]);
  const { skipped } = await glob({ path, pattern: "*.yml" });
  assert.deepEqual([skipped.hidden, skipped.ignored], [1, 2]);
});

test("the walk starts at the literal part of a glob", async (t) => {
  const path = tree(t, empty("small/a.png", "small/deep/.hidden.png", "huge/.hidden.png", "huge/b.png"));
  for (const pattern of ["small/*.png", `${escapeGlob(path)}/small/*.png`]) {
    const result = await glob({ path, pattern });
    // Reading either other folder would have counted its hidden file.
    assert.deepEqual([paths(result), result.skipped.hidden], [["small/a.png"], 0]);
  }
  const find = finder(join(path, "small"));
  assert.deepEqual(await find(`${escapeGlob(path)}/huge/*.png`), ["../huge/b.png"]);
  assert.deepEqual(await find(["../*/*.png", "/missing/*"]), ["../huge/b.png", "a.png"]);
});

test("ignore rules inside, between and outside repositories", async (t) => {
  const path = tree(t, {
    ".gitignore": "*.md",
    "plain/a.md": "hit",
    "plain/gen/b": "hit",
    "plain/.gitignore": "\ufeffgen/*\r\n",
    "outer/.git/": "",
    "outer/.gitignore": "*",
    "outer/inner/.git/info/exclude": "secret",
    "outer/inner/.ignore": "private",
    ...Object.fromEntries(["secret", "private", "c.md"].map((name) => [`outer/inner/src/${name}`, "hit"])),
  });
  const plain = await grep({ path: join(path, "plain"), pattern: "hit" });
  assert.deepEqual([paths(plain), plain.skipped.ignored], [["a.md"], 1]);
  assert.deepEqual(paths(await grep({ path: join(path, "outer/inner/src"), pattern: "hit" })), ["c.md"]);
});

test("git's configuration is read as git reads it", async (t) => {
  const config = '[core] # mine\r\n\texcludesFile = "my rules" ; why\r\n\tignoreCase\r\n[other]\r\nexcludesfile = no';
  const path = tree(t, { ".git/config": config, "my rules": "*.LOG", "a.log": "", "a.txt": "" });
  assert.deepEqual(await finder(path)("a.*"), ["a.txt"]);
});

test("fuzzyFind ranks names and whole segments first", async (t) => {
  const path = tree(
    t,
    empty(
      "net/core/dev.c",
      "net/core/dev.h",
      "net/core/devlink.c",
      "network/connector/recv_dev.c",
      "a/netcore/x/devel.c",
      "m/a/i/n.rs",
      "src/domain.rs",
      "src/main.rs",
      "main/other.rs",
      "docs/😀Résumé.md",
      ".hidden/main.rs",
    ),
  );
  const find = (query, options) => fuzzyFind({ path, query, ...options });
  assert.deepEqual(paths(await find("netcoredev")).slice(0, 3), [
    "net/core/dev.c",
    "net/core/dev.h",
    "net/core/devlink.c",
  ]);
  assert.deepEqual(paths(await find("main.rs")).slice(0, 1), ["src/main.rs"]);
  assert.deepEqual(paths(await find("rs MAIN src")), ["src/main.rs", "src/domain.rs"]);
  const main = await find("main", { maxResults: 2 });
  assert.deepEqual(
    main.matches.map(({ path, isDirectory, positions }) => [path, isDirectory, positions]),
    [
      ["main", true, [0, 1, 2, 3]],
      ["src/main.rs", false, [4, 5, 6, 7]],
    ],
  );
  const [byName, bySuffix] = (await find("main.rs")).matches;
  assert.ok(byName.score > bySuffix.score && bySuffix.score > 0);
  assert.deepEqual([main.totalMatches, main.limitReached, main.skipped.hidden], [5, true, 1]);
  assert.deepEqual((await find("resume")).matches[0].positions, [7, 8, 9, 10, 11, 12]);
  assert.deepEqual(paths(await find("", { maxResults: 2 })), ["a", "m"]);
});
