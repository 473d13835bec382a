// How the index shares out inotify's watches and fanotify's marks, and what they see.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { test } from "node:test";
import { promisify } from "node:util";
import { needsMarks, needsWatchLimit, withWatches } from "../support/files.mjs";
import { linuxOnly, needsPrograms, packageRoot, tree } from "../support/fixtures.mjs";

const run = promisify(execFile);
const linux = linuxOnly("only Linux has a watcher");
const needsKillingFilter = linux.skip ? linux : needsPrograms("python3");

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
  assert.equal((await withWatches(400, ["-e", script], { cwd })).stdout, "ENOSPC true\n");
});

test("files leave the reserve of watches to folders", needsWatchLimit, async (t) => {
  const script = `require(${JSON.stringify(packageRoot)}).warmFsScanCache(".").then(async () => {
    console.log((await require(${JSON.stringify(packageRoot)}).warmFsScanCache(".", { cache: "fast" })).watching);
  })`;
  // Of 2,000 watches, 500 are kept for folders.
  const cwd = tree(t, Object.fromEntries(Array.from({ length: 3000 }, (_, i) => [`d${i % 600}/f${i}`, "text"])));
  assert.equal((await withWatches(4000, ["-e", script], { cwd })).stdout, "true\n");
});

test("marks see writes through links made later, and are given back", needsMarks, async (t) => {
  const script = `
    const { grep, invalidateFsScanCache, warmFsScanCache } = require(${JSON.stringify(packageRoot)});
    const count = async (pattern) => (await grep({ path: "root", pattern, cache: true })).totalMatches;
    const watching = async () => (await warmFsScanCache("root")).watching;
    const each = (change) => { for (let i = 0; i < 100; i++) change("root/d/f" + i, "link" + i); };
    (async () => {
      const seen = [await watching(), await count("linked")];
      each((file, link) => (fs.linkSync(file, link), fs.appendFileSync(link, " linked"), fs.rmSync(link)));
      seen.push(await count("linked"));
      // There are marks for 150 files, so those of replaced files must be free again.
      for (let round = 0; round < 3; round++) {
        each((file) => (fs.writeFileSync("next", "round" + round), fs.renameSync("next", file)));
        seen.push(await count("round" + round), await watching());
      }
      invalidateFsScanCache();
      const isOpen = (fd) => fs.existsSync("/proc/self/fdinfo/" + fd) && fs.readlinkSync("/proc/self/fd/" + fd).includes("fanotify");
      while (fs.readdirSync("/proc/self/fd").some(isOpen)) await timers.promises.setTimeout(5);
      console.log(...seen);
    })();`;
  const cwd = tree(t, Object.fromEntries(Array.from({ length: 100 }, (_, i) => [`root/d/f${i}`, "text"])));
  const { stdout } = await withWatches(40, ["-e", script], { cwd, marks: 300 });
  assert.equal(stdout, "true 0 100 100 true 100 true 100 true\n");
});

test("files take marks, and leave the watches to folders", needsMarks, async (t) => {
  const script = `require(${JSON.stringify(packageRoot)}).warmFsScanCache(".").then(({ watching }) => console.log(watching))`;
  const cwd = tree(t, Object.fromEntries(Array.from({ length: 900 }, (_, i) => [`d${i % 180}/f${i}`, "text"])));
  assert.equal((await withWatches(400, ["-e", script], { cwd, marks: 10_000 })).stdout, "true\n");
});

test("a host whose filter kills it for fanotify still has its files watched", needsKillingFilter, async (t) => {
  // As a systemd service has with `SystemCallFilter=@system-service`.
  const confine = `
import ctypes, os, platform, struct, sys
fanotify_init = {"x86_64": 300, "aarch64": 262}[platform.machine()]
steps = [(0x20, 0, 0, 0), (0x15, 0, 1, fanotify_init), (6, 0, 0, 0x80000000), (6, 0, 0, 0x7FFF0000)]
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
prctl = ctypes.CDLL(None).prctl
assert prctl(38, 1, 0, 0, 0) == 0 and prctl(22, 2, struct.pack("HP", len(steps), ctypes.addressof(code))) == 0
os.execv(sys.argv[1], sys.argv[1:])`;
  const script = `require(${JSON.stringify(packageRoot)}).warmFsScanCache(".").then(({ watching }) => console.log(watching))`;
  const { stdout } = await run("python3", ["-c", confine, process.execPath, "-e", script], {
    cwd: tree(t, { a: "text" }),
  });
  assert.equal(stdout, "true\n");
});

test("more changes than the queue of marks holds", needsMarks, async (t) => {
  const script = `
    const { grep, warmFsScanCache } = require(${JSON.stringify(packageRoot)});
    const files = Number(fs.readFileSync("/proc/sys/fs/fanotify/max_queued_events", "utf8")) + 100;
    child_process.execSync("mkdir all && mount -t tmpfs none all && mkdir all/root");
    for (let i = 0; i < files; i++) fs.writeFileSync("all/root/" + i, "text");
    warmFsScanCache("all/root").then(async ({ watching }) => {
      for (let i = 0; i < files; i++) fs.linkSync("all/root/" + i, "all/" + i), fs.writeFileSync("all/" + i, "linked");
      console.log(watching, files - (await grep({ path: "all/root", pattern: "linked", cache: true })).totalMatches);
    });`;
  assert.equal((await withWatches(40, ["-e", script], { cwd: tree(t), marks: 100_000 })).stdout, "true 0\n");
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
  assert.equal((await withWatches(1000, ["-e", script], { cwd: tree(t) })).stdout, "1\n1\n");
});
