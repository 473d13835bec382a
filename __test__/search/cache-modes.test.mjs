// The index with all, some or no watches, in both modes, and from a store.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { grep, invalidateFsScanCache, warmFsScanCache } from "agent-natives";
import { bytesReadBy, needsMarks, needsWatchLimit, withWatches } from "../support/files.mjs";
import { host, linuxOnly, packageRoot, paths, random, tree, write } from "../support/fixtures.mjs";

const run = promisify(execFile);
const linux = linuxOnly("only Linux has a watcher");

for (const [mode, watches, marks = 0] of [
  ["exact"],
  ["fast"],
  ["stored"],
  ["stored fast"],
  ["exact", 0],
  ["exact", 120],
  ["exact", 120, 10_000],
  ["exact", 120, 30],
  ["fast", 40],
]) {
  const options = watches === undefined ? {} : marks ? needsMarks : needsWatchLimit;
  test(
    `random edits, ${mode}, with ${watches ?? "all"} watches${marks ? ` and ${marks} marks` : ""}`,
    options,
    async (t) => {
      const args = [join(packageRoot, "__test__/search/support/index-host.mjs"), mode, tree(t), "1", "2"];
      await (watches === undefined ? run(process.execPath, args) : withWatches(watches, args, { marks }));
    },
  );
}

/** Text in which every word is rare, so that a filter fills after a few kilobytes. */
function prose(rng, lines, ending) {
  const word = () => rng.below(36 ** 5).toString(36);
  return Array.from({ length: lines }, () => rng.some(9, word).join(" ") + ending);
}

test("the parts of large files give the lines and numbers of the whole", async (t) => {
  const [rng, files] = [random(7), {}];
  const planted = [
    "OOM",
    "due 2024-05-17",
    "due ٢٠٢٤-٠٥-١٧",
    "def\t run",
    "def\u00a0run",
    "first\nsecond",
    "Ünïque",
    "ABC12345",
    "10.0.12.1",
    "tls",
    "0f".repeat(20),
  ];
  for (const [name, ending] of Object.entries({ lf: "\n", crlf: "\r\n", bom: "\n", unended: "\n", long: " " })) {
    const lines = prose(rng, 6000, ending);
    for (const text of planted)
      for (const at of [rng.below(6000), rng.pick([0, 5999])]) lines[at] = `${text} ${lines[at]}`;
    files[name] = (name === "bom" ? "\ufeff" : "") + lines.join("").slice(0, name === "unended" ? -1 : undefined);
  }
  const path = tree(t, files);
  await warmFsScanCache(path, { cache: "fast" });
  const patterns = [
    "OOM",
    "\\b\\d{4}-\\d\\d-\\d\\d\\b",
    "def\\s+run",
    "(?i)ünÏque",
    "^OOM|^due",
    "^$",
    "(?i)oom",
    "\\b[A-Z]{3}\\d{5}\\b",
    "\\d+\\.\\d+\\.\\d+",
    "\\btls\\b",
    "[0-9a-f]{40}",
    "[^\\x00-\\x7f]+",
  ];
  const variants = [{}, { context: 2 }, { mode: "count" }, { maxCountPerFile: 1 }, { word: true }, { multiline: true }];
  const searches = patterns.flatMap((pattern) => variants.map((variant) => ({ pattern, ...variant })));
  for (const options of [...searches, { pattern: "first\\s+second", multiline: true }]) {
    const search = { path, maxColumns: 80, ...options };
    const expected = await grep(search);
    assert.ok(expected.totalMatches > 0, options.pattern);
    assert.deepEqual(await grep({ ...search, cache: "fast" }), expected, JSON.stringify(options));
  }
});

test("anchors match at the very start and end of a file, also after a byte-order mark", async (t) => {
  const path = tree(t, { plain: "first words", marked: "\ufefffirst words\r\n", lone: "one\rfirst words\rtwo" });
  await warmFsScanCache(path);
  for (const pattern of ["^first", "words$", "^\\s*first\\s+words\\s*$", "\\x{feff}first", "[^\\x00-\\x7f]"]) {
    assert.deepEqual(await grep({ path, pattern, cache: true }), await grep({ path, pattern }), pattern);
  }
  assert.deepEqual(paths(await grep({ path, pattern: "^first words$", cache: true })).slice(-2), ["marked", "plain"]);
});

test("a line of Latin-1 is found as results show it", async (t) => {
  const words = ["Müller", "naïve", "20°C", "für", "José García", "12é345678"];
  const path = tree(t, Object.fromEntries(words.map((word, i) => [`f${i}`, Buffer.from(`${word}\n`, "latin1")])));
  await warmFsScanCache(path);
  const { matches } = await grep({ path, pattern: "." });
  assert.equal(matches.length, words.length);
  for (const match of matches)
    assert.deepEqual((await grep({ path, pattern: match.line, cache: true })).matches, [match]);
});

test("a rare word of three letters reads a small part of a large file", linux, async (t) => {
  const lines = prose(random(1), 60_000, "\n");
  const path = tree(t, { large: lines.with(30_000, "a OOM b\n").join("") });
  const { bytes } = await warmFsScanCache(path, { cache: "fast" });
  const read = await bytesReadBy(async () => {
    assert.equal((await grep({ path, pattern: "OOM", cache: "fast" })).matches[0].lineNumber, 30_001);
  });
  assert.ok(read < bytes / 5);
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
  const older = Buffer.from(good).fill(1, 8, 9);
  for (const bytes of [older, ...places.map(flipped), good.subarray(0, -1), good.subarray(0, 20), "", foreign]) {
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

test("folders that are passed over count as if they were walked", async (t) => {
  const path = tree(t, {
    ".git/": "",
    ".gitignore": "*.log\n",
    "a/b/c/text": "hay",
    "a/b/c/binary": "needle\0",
    "a/b/.hidden/text": "hay",
    "a/b/.gitignore": "skipped\n",
    "a/b/skipped/text": "needle",
    "a/d/run.log": "needle",
    "a/d/large": "hay\n".repeat(100),
    "z/last": "needle",
  });
  if (process.platform !== "win32") fs.symlinkSync("../b", join(path, "a/d/link"));
  const variants = [
    {},
    { hidden: false },
    { hidden: true },
    { gitignore: false },
    { binary: true },
    { maxFileSize: 50 },
  ];
  const changes = [
    () => {},
    () => write(path, { "a/b/c/text": "needle" }),
    () => write(path, { "a/b/c/text": "hay", "a/b/c/e/new": "hay" }),
    () => write(path, { "a/b/.gitignore": "c\n" }),
    () => write(path, { ".gitignore": "large\n" }),
    () => write(path, { ".git/info/exclude": "text\n" }),
    () => fs.rmSync(join(path, "a/d/large")),
  ];
  for (const [step, change] of changes.entries()) {
    change();
    for (const cache of step % 2 ? ["fast", true] : [true, "fast"]) {
      // Before and after the index has caught up. Each step begins with the search that the last ended with.
      for (const isWarm of [false, true]) {
        if (isWarm) await warmFsScanCache(path, { cache });
        for (const variant of [...variants, {}]) {
          const search = { path, pattern: "needle", ...variant };
          assert.deepEqual(
            await grep({ ...search, cache }),
            await grep(search),
            JSON.stringify([step, cache, variant]),
          );
        }
      }
    }
  }
});
