// The index with all, some or no watches, in both modes, and from a store.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { grep, invalidateFsScanCache, warmFsScanCache } from "agent-natives";
import { bytesReadBy, needsWatchLimit, withWatches } from "../support/files.mjs";
import { host, linuxOnly, packageRoot, paths, random, tree, write } from "../support/fixtures.mjs";

const run = promisify(execFile);
const linux = linuxOnly("only Linux has a watcher");

for (const [mode, watches] of [
  ["exact"],
  ["fast"],
  ["stored"],
  ["stored fast"],
  ["exact", 0],
  ["exact", 120],
  ["fast", 40],
]) {
  const options = watches === undefined ? {} : needsWatchLimit;
  test(`random edits, ${mode}, with ${watches ?? "all"} watches`, options, async (t) => {
    const args = [join(packageRoot, "__test__/search/support/index-host.mjs"), mode, tree(t), "1", "2"];
    await (watches === undefined ? run(process.execPath, args) : withWatches(watches, args));
  });
}

/** Text in which every word is rare, so that a filter fills after a few kilobytes. */
function prose(rng, lines, ending) {
  const word = () => rng.below(36 ** 5).toString(36);
  return Array.from({ length: lines }, () => rng.some(9, word).join(" ") + ending);
}

test("the parts of large files give the lines and numbers of the whole", async (t) => {
  const [rng, files] = [random(7), {}];
  const planted = ["OOM", "due 2024-05-17", "due ٢٠٢٤-٠٥-١٧", "def\t run", "def\u00a0run", "first\nsecond", "Ünïque"];
  for (const [name, ending] of Object.entries({ lf: "\n", crlf: "\r\n", bom: "\n", unended: "\n", long: " " })) {
    const lines = prose(rng, 6000, ending);
    for (const text of planted)
      for (const at of [rng.below(6000), rng.pick([0, 5999])]) lines[at] = `${text} ${lines[at]}`;
    files[name] = (name === "bom" ? "\ufeff" : "") + lines.join("").slice(0, name === "unended" ? -1 : undefined);
  }
  const path = tree(t, files);
  await warmFsScanCache(path, { cache: "fast" });
  const patterns = ["OOM", "\\b\\d{4}-\\d\\d-\\d\\d\\b", "def\\s+run", "(?i)ünÏque", "^OOM|^due", "^$"];
  const variants = [{}, { context: 2 }, { mode: "count" }, { maxCountPerFile: 1 }, { word: true }, { multiline: true }];
  const searches = patterns.flatMap((pattern) => variants.map((variant) => ({ pattern, ...variant })));
  for (const options of [...searches, { pattern: "first\\s+second", multiline: true }]) {
    const search = { path, maxColumns: 80, ...options };
    const expected = await grep(search);
    assert.ok(expected.totalMatches > 0, options.pattern);
    assert.deepEqual(await grep({ ...search, cache: "fast" }), expected, JSON.stringify(options));
  }
});

test("a rare word of three letters reads a small part of a large file", linux, async (t) => {
  const lines = prose(random(1), 60_000, "\n");
  const path = tree(t, { large: lines.with(30_000, "a Q_Q b\n").join("") });
  const { bytes } = await warmFsScanCache(path, { cache: "fast" });
  const read = await bytesReadBy(async () => {
    assert.equal((await grep({ path, pattern: "Q_Q", cache: "fast" })).matches[0].lineNumber, 30_001);
  });
  assert.ok(read < bytes / 3);
});

test("a store serves the next host, and only its user can read it", async (t) => {
  const [path, home] = [tree(t, { a: "first", b: "second", "c/d": "third" }), tree(t)];
  const env = { XDG_CACHE_HOME: home, LOCALAPPDATA: home };
  const warm = async () => {
    const { stdout, stderr } = await host(
      `const path = ${JSON.stringify(path)};
      const { files, reusedFiles } = await natives.warmFsScanCache(path, { store: true });
      console.log(files, reusedFiles, (await natives.grep({ path, pattern: "other", cache: true })).totalMatches);`,
      { env },
    );
    return stderr + stdout.trim();
  };
  assert.match((await Promise.all([warm(), warm(), warm()])).join(), /^(3 [03] 0,?){3}$/);
  assert.equal(await warm(), "3 3 0");
  write(path, { a: "other" });
  assert.deepEqual([await warm(), await warm()], ["3 2 1", "3 3 1"]);
  const store = join(home, "agent-natives/index");
  const [file, ...others] = fs.readdirSync(store);
  assert.deepEqual(others, []);
  if (process.platform === "win32") return;
  assert.deepEqual(
    [store, join(store, file)].map((each) => fs.statSync(each).mode & 0o777),
    [0o700, 0o600],
  );
});

test("a store that is damaged, foreign or of another version is rebuilt", async (t) => {
  const [path, other, store, otherStore] = [
    tree(t, { a: "needle", b: "hay" }),
    tree(t, { a: "hay" }),
    tree(t),
    tree(t),
  ];
  const storedBy = async (root, folder) => {
    await warmFsScanCache(root, { store: folder });
    return join(folder, fs.readdirSync(folder)[0]);
  };
  const [file, rng] = [await storedBy(path, store), random(3)];
  const good = fs.readFileSync(file);
  const flipped = (at) => Buffer.from(good).fill(good[at] ^ 2, at, at + 1);
  const places = [0, 8, 12, 16, 23, good.length - 1, ...rng.some(30, () => rng.below(good.length))];
  const foreign = fs.readFileSync(await storedBy(other, otherStore));
  for (const bytes of [...places.map(flipped), good.subarray(0, -1), good.subarray(0, 20), "", foreign]) {
    invalidateFsScanCache();
    fs.writeFileSync(file, bytes);
    assert.equal((await warmFsScanCache(path, { store })).reusedFiles, 0);
    assert.deepEqual(paths(await grep({ path, pattern: "needle", cache: true })), ["a"]);
    invalidateFsScanCache();
    assert.equal((await warmFsScanCache(path, { store })).reusedFiles, 2);
  }
  await assert.rejects(warmFsScanCache(path, { store: join(file, "below") }), { code: /^(ENOTDIR|ENOENT|EEXIST)$/ });
  await assert.rejects(warmFsScanCache(path, { cache: "quick" }), { code: "ERR_INVALID_ARG_VALUE" });
});

test(
  "a store drops its oldest indexes past 1 GiB, and no other file",
  { skip: process.platform === "win32" && "it needs sparse files" },
  async (t) => {
    const store = tree(t, {
      "old.search-index": "",
      "new.search-index": "",
      "notes.txt": "",
      "x.search-index-new": "",
    });
    for (const name of fs.readdirSync(store)) fs.truncateSync(join(store, name), 600 << 20);
    for (const name of ["old.search-index", "notes.txt", "x.search-index-new"]) fs.utimesSync(join(store, name), 1, 1);
    await warmFsScanCache(tree(t, { a: "text" }), { store });
    assert.deepEqual(
      fs.readdirSync(store).filter((name) => !/^[0-9a-f]{8}\./.test(name)),
      ["new.search-index", "notes.txt"],
    );
  },
);

test("a search during warming is right", async (t) => {
  const text = prose(random(2), 4000, "\n").join("");
  const path = tree(
    t,
    Object.fromEntries(Array.from({ length: 40 }, (_, i) => [`d${i % 4}/f${i}`, `${text}pin ${i}`])),
  );
  let isWarm = false;
  const warming = warmFsScanCache(path).then(() => (isWarm = true));
  while (!isWarm) assert.equal((await grep({ path, pattern: "^pin 1", cache: true })).totalMatches, 11);
  await warming;
});

test("three hosts together leave half of the watches free", needsWatchLimit, async (t) => {
  const warm = `require(${JSON.stringify(packageRoot)}).warmFsScanCache(".").then(() => { console.log(); process.stdin.resume(); })`;
  const script = `
    const hosts = [1, 2, 3].map(() => child_process.spawn(process.execPath, ["-e", ${JSON.stringify(warm)}]));
    Promise.all(hosts.map((each) => events.once(each.stdout, "data"))).then(() => {
      let free = 0;
      try {
        for (; ; free++) fs.watch("f" + free, { persistent: false });
      } catch (error) {
        console.log(error.code, free >= 200 && free < 300);
      }
      hosts.forEach((each) => each.stdin.end());
    });`;
  const cwd = tree(t, Object.fromEntries(Array.from({ length: 500 }, (_, i) => [`f${i}`, "text"])));
  assert.equal((await withWatches(400, ["-e", script], cwd)).stdout, "ENOSPC true\n");
});

test("on overlayfs, an edit to a lower file with several links is seen", needsWatchLimit, async (t) => {
  const script = `
    const { grep, warmFsScanCache } = require(${JSON.stringify(packageRoot)});
    child_process.execSync(\`mount -t tmpfs none . && cd "$PWD" && mkdir low up work all && echo old >low/a && ln low/a low/b &&
      mount -t overlay none -o lowerdir=low,upperdir=up,workdir=work all\`);
    const path = process.cwd() + "/all";
    warmFsScanCache(path).then(async () => {
      // Remounting evicts the file system's unused inodes.
      child_process.execFileSync("mount", ["-o", "remount", "none", path]);
      fs.writeFileSync(path + "/a", "new");
      for (const cache of [true, "fast"]) console.log((await grep({ path, pattern: "new", cache })).totalMatches);
    });`;
  assert.equal((await withWatches(1000, ["-e", script], tree(t))).stdout, "1\n1\n");
});
