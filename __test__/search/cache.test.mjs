import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fuzzyFind, glob, grep, grepStream, invalidateFsScanCache, warmFsScanCache } from "agent-natives";
import { bytesReadBy, needsWatchLimit, withWatches } from "../support/files.mjs";
import { host, linuxOnly, needsPrograms, packageRoot, paths, random, tree, write } from "../support/fixtures.mjs";
import { eventually } from "../support/processes.mjs";
import { change, randomRepository } from "./support/random-edits.mjs";
import { randomSearch } from "./support/random-trees.mjs";

const linux = linuxOnly("only Linux has a watcher");
const hits = async (path, pattern) => paths(await grep({ path, pattern, cache: true }));
const bulk = (count) =>
  Object.fromEntries(Array.from({ length: count }, (_, i) => [`d${i % 5}/f${i}`, `file ${i}\n`.repeat(5000)]));

test("after any change, a cached search returns what an uncached one does", async (t) => {
  for (let seed = 0; seed < 8; seed++) {
    const rng = random(seed);
    const { outer, root } = randomRepository(t, rng);
    for (let step = 0; step < 120; step++) {
      if (step % 8 === 0) await warmFsScanCache(root);
      change(rng, outer, root);
      const path = rng.chance(0.2) && fs.existsSync(join(root, "top")) ? join(root, "top") : root;
      const scan = { path, hidden: rng.chance(0.7), gitignore: rng.chance(0.85), followSymlinks: rng.chance(0.2) };
      const filters = [
        {},
        {},
        {},
        { glob: "a/**" },
        { binary: true },
        { maxFileSize: 30 },
        { maxCount: 3 },
        { encoding: "latin1" },
        { multiline: true },
      ];
      for (const [search, options] of [
        [grep, { ...randomSearch(rng), ...rng.pick(filters) }],
        [grep, { pattern: rng.pick(["foobar", "(?i)kelvin", "été été|bar foo"]) }],
        [glob, { pattern: rng.pick(["**", "*.log", "a/*"]), stat: rng.chance(0.3) }],
        [fuzzyFind, { query: rng.pick(["ab", "log", "f1"]) }],
      ]) {
        const cached = await search({ ...scan, ...options, cache: true });
        assert.deepEqual(cached, await search({ ...scan, ...options }), `seed ${seed}, step ${step}`);
      }
    }
  }
});

test("fuzzyFind, asked about one scope again and again, sees every change", async (t) => {
  for (let seed = 0; seed < 12; seed++) {
    const rng = random(seed);
    const { outer, root } = randomRepository(t, rng);
    const filter = rng.pick([{}, {}, { exclude: "*.log" }, { maxDepth: 2 }]);
    const scope = { path: root, hidden: rng.chance(0.5), gitignore: rng.chance(0.85), ...filter };
    for (let step = 0; step < 100; step++) {
      if (rng.chance(0.8)) change(rng, outer, root);
      const options = { ...scope, query: rng.pick(["", "ab", "log", "a f1"]), maxResults: rng.pick([3, 1000]) };
      const cached = await fuzzyFind({ ...options, cache: true });
      assert.deepEqual(cached, await fuzzyFind(options), `seed ${seed}, step ${step}`);
    }
  }
});

test("fuzzyFind sees a change to the settings of a repository, which no watch covers", async (t) => {
  for (const repository of ["", "inner/"]) {
    const path = tree(t, {
      [`${repository}.git/info/exclude`]: "",
      [`${repository}.git/config`]: "",
      "inner/src/.gitignore": "ONE.TXT",
      "inner/src/one.txt": "",
      "inner/src/two.txt": "",
    });
    const found = async () => paths(await fuzzyFind({ path, query: "txt", cache: true }));
    assert.equal((await found()).length, 2);
    fs.writeFileSync(join(path, repository, ".git/config"), "[core]\nignorecase = true");
    assert.deepEqual(await found(), ["inner/src/two.txt"]);
    fs.writeFileSync(join(path, repository, ".git/info/exclude"), "two.txt");
    assert.deepEqual(await found(), []);
  }
});

test("fuzzyFind ranks thousands of cached paths as it does uncached ones", async (t) => {
  const names = Array.from({ length: 5000 }, (_, i) => `${["a", "a-b", "a/b"][i % 3]}/d${i % 7}/f${i}`);
  const path = tree(t, Object.fromEntries(names.map((name) => [name, ""])));
  for (const query of ["", "f", "b f12", "d3f4"]) {
    assert.deepEqual(await fuzzyFind({ path, query, cache: true }), await fuzzyFind({ path, query }));
  }
});

test("warming reports progress, and searches then read only the candidates", linux, async (t) => {
  const [path, progress] = [tree(t, { ...bulk(100), "d1/rare": "a Needle here" }), []];
  const before = fs.readdirSync(path, { recursive: true });
  const { files, bytes, memoryBytes, watching } = await warmFsScanCache(path, {
    onProgress: (value) => progress.push(value),
  });
  assert.deepEqual([files, watching, progress.at(-1), memoryBytes > 0], [101, true, { files, bytes }, true]);
  for (const pattern of ["Needle", "(?i)needle", "[a-z]+edle h|thread"]) {
    assert.ok(
      (await bytesReadBy(async () => assert.deepEqual(await hits(join(path, "d1"), pattern), ["rare"]))) < 40_000,
    );
  }
  for await (const match of grepStream({ path, pattern: "Needle", cache: true })) assert.equal(match.path, "d1/rare");
  assert.deepEqual(fs.readdirSync(path, { recursive: true }), before);
  invalidateFsScanCache(join(path, "d1"));
  assert.ok((await bytesReadBy(() => hits(path, "Needle"))) >= bytes);
});

test("the first cached search builds the index behind it, without holding the host", linux, async (t) => {
  const path = tree(t, bulk(50));
  const { stdout, code } = await host(`
    import fs from "node:fs";
    const read = () => Number(/rchar: (\\d+)/.exec(fs.readFileSync("/proc/self/io", "utf8"))[1]);
    for (let before = 0; read() - before > 40_000; await natives.grep({ path: ${JSON.stringify(path)}, pattern: "needle", cache: true })) before = read();
    console.log("fast");`);
  assert.deepEqual([stdout, code], ["fast\n", 0]);
});

test("edits that keep size and time, late hard links, and a replaced root", async (t) => {
  const outer = tree(t, { "root/a": "first", "next/b": "fourth" });
  const [path, file] = [join(outer, "root"), join(outer, "root/a")];
  fs.utimesSync(file, 1, 1);
  await warmFsScanCache(path);
  fs.writeFileSync(file, "other");
  fs.utimesSync(file, 1, 1);
  assert.deepEqual(await hits(path, "other"), ["a"]);
  await warmFsScanCache(path);
  fs.linkSync(file, join(outer, "link"));
  fs.writeFileSync(join(outer, "link"), "third");
  fs.rmSync(join(outer, "link"));
  assert.deepEqual(await hits(path, "third"), ["a"]);
  fs.renameSync(path, join(outer, "old"));
  await assert.rejects(hits(path, "third"), { code: "ENOENT" });
  fs.renameSync(join(outer, "next"), path);
  assert.deepEqual(await hits(path, "third|fourth"), ["b"]);
});

test("a branch switch", needsPrograms("git"), async (t) => {
  const path = tree(t, { "a/one": "on main" });
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.com", ...args], {
      cwd: path,
      stdio: "ignore",
    });
  git("init", "-b", "main");
  for (const branch of ["other", "last"]) {
    git("add", ".");
    git("commit", "-m", "commit");
    git("checkout", "-b", branch);
    if (branch === "other") write(path, { "a/one": "on other", "b/two": "on other" });
  }
  await warmFsScanCache(path);
  git("checkout", "main");
  assert.deepEqual([await hits(path, "on main"), await hits(path, "on other")], [["a/one"], []]);
});

test("more changes than the event queue holds", linux, async (t) => {
  const count = Math.min(Number(fs.readFileSync("/proc/sys/fs/inotify/max_queued_events", "utf8")) / 2 + 100, 20_000);
  const files = (text) => Object.fromEntries(Array.from({ length: count }, (_, i) => [`f${i}`, text]));
  const path = tree(t, files("before"));
  await warmFsScanCache(path);
  write(path, files("after"));
  assert.equal((await hits(path, "after")).length, count);
});

test("maxMemoryBytes drops the oldest root, and then indexes fewer files", linux, async (t) => {
  t.after(() => warmFsScanCache(join(packageRoot, "docs")));
  invalidateFsScanCache();
  const [older, newer] = [tree(t, bulk(60)), tree(t, bulk(60))];
  const { memoryBytes, bytes } = await warmFsScanCache(older);
  await warmFsScanCache(newer, { maxMemoryBytes: Math.round(memoryBytes * 1.5) });
  assert.ok((await bytesReadBy(() => hits(newer, "needle"))) < bytes / 10);
  assert.ok((await bytesReadBy(() => hits(older, "needle"))) >= bytes);
  assert.ok((await warmFsScanCache(newer, { maxMemoryBytes: 8000 })).memoryBytes <= 8000);
  assert.deepEqual(await hits(newer, "file 59"), Array(5000).fill("d4/f59"));
});

test("a folder that leaves the tree gives its memory back", linux, async (t) => {
  const outer = tree(t, { "root/kept": "" });
  write(join(outer, "root/big"), bulk(100));
  const path = join(outer, "root");
  const { memoryBytes } = await warmFsScanCache(path);
  fs.renameSync(join(outer, "root/big"), join(outer, "big"));
  await hits(path, "needle");
  assert.ok((await warmFsScanCache(path)).memoryBytes < memoryBytes / 2);
});

test("past the watch limit, and under a new mount, answers stay right", needsWatchLimit, async (t) => {
  const script = `
    const { warmFsScanCache, fuzzyFind, grep } = require(${JSON.stringify(packageRoot)});
    const count = async (pattern) => (await grep({ pattern, cache: true })).totalMatches;
    (async () => {
      const { watching } = await warmFsScanCache(".");
      for (let i = 0; i < 20; i++) fs.writeFileSync("d" + (i % 5) + "/f" + i, "edited");
      const edited = await count("edited");
      const named = async () => (await fuzzyFind({ query: "new", cache: true })).totalMatches;
      await named();
      fs.writeFileSync("d4/new", "");
      const created = await named();
      child_process.execSync("mount -t tmpfs none d0 && echo mounted >d0/new");
      console.log(watching, edited, await count("edited"), await count("mounted"), created, await named());
    })();`;
  for (const [limit, watching] of [
    [8, false],
    [1000, true],
  ]) {
    const { stdout } = await withWatches(limit, ["-e", script], { cwd: tree(t, bulk(20)) });
    assert.equal(stdout, `${watching} 20 16 1 1 2\n`);
  }
});

test("a file system without events is not watched, and bad input rejects", linux, async () => {
  assert.equal((await warmFsScanCache("/proc/sys/fs/inotify")).watching, false);
  await assert.rejects(warmFsScanCache("/no/such/folder"), { code: "ENOENT" });
  await assert.rejects(warmFsScanCache(".", { maxMemoryBytes: -1 }), { code: "ERR_INVALID_ARG_VALUE" });
  await assert.rejects(warmFsScanCache(), { code: "ERR_INVALID_ARG_TYPE" });
  invalidateFsScanCache();
  const links = () =>
    fs
      .readdirSync("/proc/self/fd")
      .map((fd) => fs.existsSync(`/proc/self/fdinfo/${fd}`) && fs.readlinkSync(`/proc/self/fd/${fd}`));
  await eventually(() => !links().some((link) => /^anon_inode:.*notify/.test(link)));
});
