// What the file systems of a Mac refuse, and NFS and SMB on Linux. The refusals are injected into a host on Linux.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { constants } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { editFile } from "agent-natives";
import { contents } from "../support/files.mjs";
import { host, needsPrograms, packageRoot, tree } from "../support/fixtures.mjs";

const options = process.platform === "linux" ? needsPrograms("cc") : { skip: "for Linux: it preloads a library" };

/** `run(source)` starts a host, with `root` and `store`, in which the calls in `refused` fail. It gives what that prints. */
function diskThatRefuses(t, refused, files) {
  const [root, aside] = [tree(t, files), tree(t, { log: "" })];
  const [library, log] = [join(aside, "refusals.so"), join(aside, "log")];
  execFileSync("cc", ["-shared", "-fPIC", "-o", library, join(packageRoot, "__test__/fs/support/refusals.c")]);
  const REFUSE = Object.entries(refused).reduce((all, [call, code]) => `${all} ${call}=${constants.errno[code]}`, "");
  async function run(source) {
    const { stdout, stderr } = await host(
      `const [root, store] = ${JSON.stringify([root, join(aside, "store")])};
      const outcome = (call) => call.then(() => "done", (error) => error.code);
      ${source}`,
      { env: { LD_PRELOAD: library, REFUSE, REFUSALS: log } },
    );
    assert.equal(stderr, "");
    return stdout.trim();
  }
  return { root, run, met: () => new Set(fs.readFileSync(log, "utf8").split("\n").slice(0, -1)) };
}

const FILES = { edited: "a\n", linked: "a\n", moved: "m\n", deleted: "d\n" };
const CHANGED = { edited: "b\n", linked: "b\n", twin: "b\n", "new/file": "n\n", "to/here": "m\n" };
const CHANGE_ALL = `await natives.writeText(root + "/new/file", "n\\n");
  for (const name of ["edited", "linked"]) await natives.editFile(root + "/" + name, { oldText: "a", newText: "b" });
  const patch = "*** Update File: moved\\n*** Move to: to/here\\n*** Delete File: deleted\\n";
  await natives.applyPatch("*** Begin Patch\\n" + patch + "*** End Patch", { cwd: root });`;

for (const [disk, refused] of Object.entries({
  "an SMB share without F_FULLFSYNC": { fullsync: "ENOTSUP" },
  "a FUSE volume, which has another code for that": { fullsync: "EINVAL" },
  "a volume without RENAME_EXCL": { "exclusive-rename": "ENOTSUP" },
  "exFAT, without that and hard links": { "exclusive-rename": "ENOTSUP", link: "ENOTSUP" },
  "NFS, where a lock needs a writer": { "exclusive-rename": "EINVAL", "readers-lock": "EBADF" },
  "Linux's SMB client, whose locks bar reads": { smb: "EACCES" },
})) {
  test(`files are written, patched and restored on ${disk}`, options, async (t) => {
    const { root, run, met } = diskThatRefuses(t, refused, FILES);
    fs.linkSync(join(root, "linked"), join(root, "twin"));
    const [before, reader] = [contents(root), fs.openSync(join(root, "edited"))];
    t.after(() => fs.closeSync(reader));
    const history = "new natives.Checkpoints(root, { store })";
    const id = await run(`console.log((await ${history}.save()).id); ${CHANGE_ALL}`);
    assert.deepEqual(contents(root), CHANGED);
    assert.equal(fs.readFileSync(reader, "utf8"), "a\n", "the file was replaced, and not written in place");
    assert.equal(await run(`console.log((await ${history}.restore("${id}")).leftOut)`), "[]");
    assert.deepEqual(contents(root), before);
    assert.deepEqual(met(), new Set(Object.keys(refused).filter((call) => call !== "exclusive-rename")));
  });
}

test(
  "where F_FULLFSYNC is refused the file is still flushed, and a failed flush changes nothing",
  options,
  async (t) => {
    for (const refused of [{ fullsync: "ENOTSUP", fsync: "EIO" }, { fullsync: "EIO" }]) {
      const { root, run } = diskThatRefuses(t, refused, { file: "old" });
      assert.equal(await run('console.log(await outcome(natives.writeText(root + "/file", "new")))'), "EIO");
      assert.deepEqual(contents(root), { file: "old" });
    }
  },
);

test("a file is written on a volume without any flush", options, async (t) => {
  const { root, run, met } = diskThatRefuses(t, { fullsync: "EINVAL", fsync: "ENOTSUP" }, { file: "old" });
  await run('await natives.writeText(root + "/file", "new")');
  assert.deepEqual([contents(root), met()], [{ file: "new" }, new Set(["fullsync", "fsync"])]);
});

test("without RENAME_EXCL, each new name still goes to one of many hosts", options, async (t) => {
  for (const refused of [{}, { link: "EPERM" }]) {
    const { root, run } = diskThatRefuses(t, { "exclusive-rename": "ENOTSUP", ...refused });
    const create = (text) => `for (let n = 0; n < 100; n++)
      console.log(await outcome(natives.writeText(root + "/" + n, "${text}", { expectVersion: "absent" })));`;
    const outcomes = await Promise.all(["a", "b", "c"].map(async (text) => (await run(create(text))).split("\n")));
    const winners = outcomes[0].map((_, n) => [..."abc"].filter((_, rival) => outcomes[rival][n] === "done").join());
    assert.deepEqual(contents(root), { ...winners });
  }
});

test("on NFS an edit waits for another host's lock, and no edit is lost", options, async (t) => {
  const lines = Array.from({ length: 120 }, (_, n) => `todo ${n}.\n`).join("");
  const { root, run } = diskThatRefuses(t, { "readers-lock": "EBADF" }, { file: lines });
  const edit = (
    timeoutMs,
  ) => `natives.editFile(root + "/file", { oldText: "todo " + n + ".", newText: "done " + n + "." },
    { timeoutMs: ${timeoutMs} })`;
  const whileLocked = `const { spawn } = await import("node:child_process"), n = 0;
    const holder = spawn("flock", [root + "/file", "sh", "-c", "echo; read -r _"], { env: { PATH: process.env.PATH } });
    await new Promise((locked) => holder.stdout.once("data", locked));
    console.log(await outcome(${edit(300)}));
    holder.stdin.end();`;
  assert.equal(await run(whileLocked), "ETIMEDOUT");
  await Promise.all(
    [0, 40, 80].map((from) => run(`for (let n = ${from}; n < ${from + 40}; n++) await ${edit(60_000)}`)),
  );
  assert.deepEqual(contents(root), { file: lines.replaceAll("todo", "done") });
});

test("without locks a file is written, and a store is refused with the remedy", options, async (t) => {
  for (const lock of ["ENOTSUP", "ENOLCK"]) {
    const { root, run } = diskThatRefuses(t, { lock }, { file: "old" });
    const printed = await run(`await natives.writeText(root + "/file", "new");
      await new natives.Checkpoints(root, { store }).save().catch((error) => console.log(error.code, error.message));`);
    assert.match(printed, /^ENOLCK .* without locks\. Give it a folder on a local disk$/);
    assert.deepEqual(contents(root), { file: "new" });
  }
});

test("a lock that fails for another reason fails the write", options, async (t) => {
  const { root, run } = diskThatRefuses(t, { lock: "EIO" }, { file: "old" });
  assert.equal(await run('console.log(await outcome(natives.writeText(root + "/file", "new")))'), "EIO");
  assert.deepEqual(contents(root), { file: "old" });
});

test("a replaced file keeps its access list", { skip: process.platform !== "darwin" && "for macOS" }, async (t) => {
  const path = join(tree(t, { file: "a" }), "file");
  execFileSync("/bin/chmod", ["+a", "nobody deny read", path]);
  const { ino } = fs.statSync(path);
  await editFile(path, { oldText: "a", newText: "b" });
  assert.match(execFileSync("/bin/ls", ["-le", path], { encoding: "utf8" }), /nobody deny read/);
  assert.notEqual(fs.statSync(path).ino, ino);
  execFileSync("/bin/chmod", ["+a", "everyone deny delete", path]);
  await editFile(path, { oldText: "b", newText: "c" }).finally(() => execFileSync("/bin/chmod", ["-N", path]));
  assert.deepEqual(contents(join(path, "..")), { file: "c" });
});
