// A real disk that ignores letter case, and has no links, no modes and no exclusive rename, as a memory card on a Mac.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { truncateSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { needs, needsLinux, packageRoot, tree } from "../support/fixtures.mjs";

/** Only root can mount a disk. The namespace ends the mount, its loop device and its server with the test. */
const AS_ROOT = [...(process.getuid?.() !== 0 && process.env.CI ? ["sudo"] : []), "unshare", "-mpf", "--mount-proc"];
const asRoot = (script, ...args) =>
  spawnSync(AS_ROOT[0], [...AS_ROOT.slice(1), "sh", "-ec", `PATH=$PATH:/sbin:/usr/sbin; ${script}`, ...args], {
    cwd: packageRoot,
    encoding: "utf8",
    env: { ...process.env, NODE_TEST_CONTEXT: undefined },
  });
const options =
  process.platform === "linux"
    ? needs(
        asRoot("command -v mount.exfat-fuse && command -v mkfs.exfat && test -c /dev/fuse").status === 0,
        "it needs root, FUSE, exfat-fuse and exfatprogs",
      )
    : needsLinux("it mounts a disk");

/** Runs Node with its temporary folder on a new disk. */
function onExfat(t, ...args) {
  const folder = tree(t, { image: "", "disk/": "" });
  truncateSync(join(folder, "image"), 32 << 20);
  const script = `mkfs.exfat "$0/image" >/dev/null; mount -t exfat-fuse -o loop "$0/image" "$0/disk"
    TEST_EXFAT=1 TMPDIR=$0/disk "$@"`;
  const { status, stdout, stderr } = asRoot(script, folder, process.execPath, ...args);
  assert.equal(status, 0, stdout + stderr);
  return stdout;
}

test("the tests of letter case pass on exFAT", options, (t) => {
  assert.match(onExfat(t, "--test-reporter=tap", "__test__/fs/letter-case.test.mjs"), /^# pass [1-9]/m);
});

test("on exFAT files are made and replaced, and a restore goes on past a link", options, (t) => {
  const [linked, store] = [tree(t, { z: "last" }), tree(t)];
  const source = `const { applyPatch, Checkpoints, writeText } = require("agent-natives");
    (async (linked, store, cwd) => {
      await writeText(cwd + "/a", "1");
      await writeText(cwd + "/a", "2");
      await applyPatch("*** Begin Patch\\n*** Add File: b\\n+3\\n*** End Patch", { cwd });
      console.log(await writeText(cwd + "/what?", "4").catch((error) => error.code));
      const texts = () => fs.readdirSync(cwd).map((name) => name + " " + fs.readFileSync(cwd + "/" + name, "utf8").trim());
      console.log(texts().sort().join());
      const { id } = await new Checkpoints(linked, { store }).save();
      fs.rmSync(linked, { recursive: true });
      console.log((await new Checkpoints(cwd, { store }).restore(id)).leftOut.join(), texts().join());
    })(...${JSON.stringify([linked, store])}, os.tmpdir())`;
  execFileSync("ln", ["-s", "z", join(linked, "link")]);
  assert.match(onExfat(t, "-e", source), /^EINVAL\na 2,b 3\nlink z last\n$/m);
});
