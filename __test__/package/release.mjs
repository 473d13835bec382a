// The release from its binaries to a user's project, through a registry on loopback. `scripts/rehearse-release.sh` runs this.
import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, cpSync, existsSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync } from "node:fs";
import { basename, join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { binariesOf, PLATFORMS } from "../../scripts/platforms.mjs";
import { bun, needs, needsPrograms, packageRoot, tree, write } from "../support/fixtures.mjs";
import { connect, doWholeJob, PROJECT } from "../support/tools.mjs";
import { startRegistry } from "./support/registry.mjs";
import { buildStandIn } from "./support/stand-ins.mjs";

const tools = process.env.TEST_RELEASE_TOOLS;
const options = {
  ...needs(tools, "run scripts/rehearse-release.sh, which installs Verdaccio and pnpm"),
  ...needsPrograms("zig"),
  timeout: 900_000,
};

const HERE = `linux-${process.arch}-gnu`;
// Not the project's scope: a name that is spelled out anywhere else would not be found.
const SCOPE = "@rehearsal";
const packageOf = (id) => `${SCOPE}/agent-natives-${id}`;
const NAMES = [...PLATFORMS.map(({ id }) => packageOf(id)), "agent-natives"];
const WORKFLOW = { GITHUB_SERVER_URL: "https://example.com", GITHUB_REPOSITORY: "owner/project" };

/** A copy of the checkout without anything built, as the workflow has it. */
function checkoutFor(t) {
  const root = tree(t);
  const files = execFileSync("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"], {
    cwd: packageRoot,
    encoding: "utf8",
  });
  for (const file of files.split("\0").filter((file) => file && existsSync(join(packageRoot, file)))) {
    // A developer's own could name a registry, or hold a token.
    if (file === ".npmrc") continue;
    cpSync(join(packageRoot, file), join(root, file));
  }
  symlinkSync(join(packageRoot, "node_modules"), join(root, "node_modules"));
  function set(file, before, value) {
    const [text, old] = [readFileSync(join(root, file), "utf8"), new RegExp(`(?<=${before}")[^"]+`)];
    assert.match(text, old);
    write(root, { [file]: text.replace(old, value) });
  }
  set("scripts/platforms.mjs", "const SCOPE = ", SCOPE);
  return {
    root,
    setVersion: (version) => set("package.json", '"version": ', version),
    // Only this copy is changed, so that the real script needs no switch that lets them in.
    admitStandIns: () => set("scripts/release/binaries.mjs", "const OWN_EXPORT = ", "napi_register_module_v1"),
  };
}

/** The checkout's own binary and stand-ins for the others, without their modes, like the workflow's artifacts. */
function binariesFor(t) {
  const [folder, scratch] = [tree(t), tree(t)];
  for (const platform of PLATFORMS.filter(({ id }) => id !== HERE)) buildStandIn(platform, folder, scratch);
  for (const name of Object.values(binariesOf({ id: HERE, os: "linux" }))) {
    write(folder, { [name]: readFileSync(join(packageRoot, name)) });
  }
  return folder;
}

test("a release", options, async (t) => {
  const { env, lookUp, stop } = await startRegistry(t, tools);
  const [{ root, setVersion, admitStandIns }, binaries] = [checkoutFor(t), binariesFor(t)];
  const inWorkflow = { cwd: root, env: { ...env, ...WORKFLOW }, encoding: "utf8", timeout: 300_000 };
  const release = (args, options) =>
    spawnSync(process.execPath, ["scripts/release.mjs", ...args], { ...inWorkflow, ...options });
  function succeeds(args, options) {
    const { status, stdout, stderr } = release(args, options);
    assert.equal(status, 0, stderr);
    return stdout;
  }
  function refuses(args, message, options) {
    const { status, stderr } = release(args, options);
    assert.match(stderr, message);
    assert.equal(status, 1);
  }
  function copyOf(folder) {
    const copy = tree(t);
    cpSync(folder, copy, { recursive: true });
    return copy;
  }
  async function published(version) {
    const found = await Promise.all(NAMES.map(lookUp));
    return found.flatMap((entry) => (entry?.versions[version] ? [entry.name] : []));
  }
  /** A command that starts the package's program as an MCP client does, with this registry's settings alone. */
  function npx(cwd, flag) {
    const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`);
    return ["env", "-i", "-C", cwd, ...variables, "npx", flag, "agent-natives"];
  }
  const [stable, prerelease] = [tree(t), tree(t)];

  await t.test("refuses each stand-in, and not the real binary", () => {
    const { status, stderr } = release(["pack", binaries, stable]);
    const standIns = PLATFORMS.filter(({ id }) => id !== HERE).map((platform) => binariesOf(platform).addon);
    assert.equal(stderr, standIns.map((name) => `${name} is not our addon: it lacks configureTasks\n`).join(""));
    assert.equal(status, 1);
  });
  admitStandIns();

  await t.test("refuses a missing or wrong binary, and packs nothing", () => {
    const bytes = (name) => readFileSync(join(binaries, `agent-natives.${name}`));
    const cut = (name, length) => [name, bytes(name).subarray(0, length), "is not a whole"];
    const misaligned = bytes("darwin-arm64.node");
    // LC_SYMTAB is command 2, of 24 bytes.
    misaligned[misaligned.indexOf(Buffer.from([2, 0, 0, 0, 24, 0, 0, 0])) + 16] |= 4;
    const plain = tree(t);
    buildStandIn({ id: "plain", os: "win32", cpu: "x64" }, plain, plain, "another_entry");

    for (const [name, content, fault] of [
      ["win32-arm64-msvc.node", undefined, "is missing"],
      ["linux-arm64-musl.keeper", undefined, "is missing"],
      ["darwin-x64.node", "<html>Not found</html>", "is not a whole binary"],
      ...[`${HERE}.node`, `${HERE}.keeper`, "darwin-arm64.node", "win32-x64-msvc.node"].flatMap((name) =>
        [0, 10, -1].map((length) => cut(name, length)),
      ),
      ["linux-x64-musl.node", bytes("linux-x64-gnu.node"), "is for linux x64 glibc"],
      ["linux-x64-gnu.node", bytes("linux-x64-musl.node"), "is for linux x64 musl"],
      ["linux-x64-gnu.node", bytes("linux-arm64-gnu.node"), "is for linux arm64 glibc"],
      ["darwin-x64.node", bytes("darwin-arm64.node"), "is for darwin arm64"],
      ["darwin-x64.node", bytes("win32-x64-msvc.node"), "is for win32 x64"],
      ["win32-x64-msvc.node", bytes("win32-arm64-msvc.node"), "is for win32 arm64"],
      ["win32-x64-msvc.node", readFileSync(join(plain, "agent-natives.plain.node")), "is not a Node addon"],
      ["darwin-arm64.node", misaligned, "has a misaligned string table"],
      [`${HERE}.keeper`, bytes(`${HERE}.node`), "is not a whole program"],
      [`${HERE}.keeper`, bytes(`linux-${process.arch}-musl.keeper`), "is not from the build"],
    ]) {
      const [file, good] = [`agent-natives.${name}`, bytes(name)];
      if (content === undefined) rmSync(join(binaries, file));
      else write(binaries, { [file]: content });
      refuses(["pack", binaries, stable], new RegExp(`^${file} ${fault}.*\n$`));
      write(binaries, { [file]: good });
    }
    assert.deepEqual(readdirSync(stable), []);
  });

  await t.test("publishes nothing unless it is asked to, and all is in order", async () => {
    refuses([], /^Usage/);
    refuses(["pack", binaries, stable, "--partial"], /^Usage/);
    refuses(["pack", binaries, stable], /GITHUB_REPOSITORY/, { env });
    setVersion("1.3.0-rc.1");
    succeeds(["pack", binaries, prerelease]);
    setVersion("1.2.3");
    succeeds(["pack", binaries, stable]);

    write(root, { "CHANGELOG.md": "## Unreleased\n\nFor 1.2.3.\n\n## 1.2.30\n" });
    refuses(["publish", stable, "v1.2.3"], /CHANGELOG.md has no heading/);
    write(root, { "CHANGELOG.md": "## 1.3.0-rc.1\n\n## 1.2.3 (2027-01-01)\n" });
    refuses(["publish", stable], /^Usage/);
    refuses(["publish", stable, "v1.2.4"], /The tag is v1.2.4/);
    refuses(["check", "v1.2.4"], /The tag is v1.2.4/);
    refuses(["publish", prerelease, "v1.3.0-rc.1"], /first version/);
    const damaged = copyOf(stable);
    appendFileSync(join(damaged, "agent-natives-1.2.3.tgz"), "\0");
    refuses(["publish", damaged, "v1.2.3"], /has changed since it was packed/);
    const anonymous = { env: { ...env, HOME: tree(t) } };
    refuses(["publish", stable, "v1.2.3"], /ENEEDAUTH[^]*npm did not publish/, anonymous);
    assert.deepEqual([await published("1.2.3"), await published("1.3.0-rc.1")], [[], []]);
  });

  await t.test("that is killed half-way goes on with the same tarballs, and with no others", async () => {
    const args = ["scripts/release.mjs", "publish", stable, "v1.2.3"];
    const run = spawn(process.execPath, args, { cwd: root, env, detached: true, stdio: ["ignore", "pipe", "ignore"] });
    const closed = once(run, "close");
    for await (const line of createInterface({ input: run.stdout })) {
      if (line === `+ ${NAMES[3]}@1.2.3`) process.kill(-run.pid, "SIGKILL");
    }
    assert.deepEqual(await closed, [null, "SIGKILL"]);
    const before = await published("1.2.3");
    assert.ok(before.length >= 4 && !before.includes("agent-natives"), String(before));

    const [rebuilt, repacked] = [copyOf(binaries), tree(t)];
    appendFileSync(join(rebuilt, binariesOf(PLATFORMS[3]).addon), "\0");
    succeeds(["pack", rebuilt, repacked]);
    refuses(["publish", repacked, "v1.2.3"], new RegExp(`^${NAMES[3]}@1.2.3 is published with other content`));
    assert.deepEqual(await published("1.2.3"), before);

    const added = succeeds(["publish", stable, "v1.2.3"]).match(/(?<=^\+ ).*(?=@1.2.3$)/gm);
    assert.deepEqual([...before, ...added], NAMES);
    assert.doesNotMatch(succeeds(["publish", stable, "v1.2.3"]), /^\+/m);
  });

  await t.test("of a prerelease leaves `latest` alone, and works with npm 12", async () => {
    const withNpm12 = { env: { ...inWorkflow.env, PATH: `${join(tools, ".bin")}:${env.PATH}` } };
    assert.match(execFileSync("npm", ["--version"], { ...inWorkflow, ...withNpm12 }), /^12\./);
    const folder = tree(t);
    setVersion("1.3.0-rc.1");
    succeeds(["pack", binaries, folder], withNpm12);
    for (const count of [NAMES.length, 0]) {
      const output = succeeds(["publish", folder, "v1.3.0-rc.1"], withNpm12);
      assert.equal(output.match(/^\+ /gm)?.length ?? 0, count);
    }
    for (const name of NAMES) {
      assert.deepEqual((await lookUp(name))["dist-tags"], { latest: "1.2.3", next: "1.3.0-rc.1" });
    }
  });

  await t.test("names its repository in each package, and has no script", async () => {
    for (const name of NAMES) {
      const { repository, scripts = {} } = (await lookUp(name)).versions["1.2.3"];
      assert.deepEqual([repository.url, scripts], ["git+https://example.com/owner/project.git", {}]);
    }
  });

  const [npm12, pnpm] = [join(tools, "npm/bin/npm-cli.js"), join(tools, "pnpm/bin/pnpm.mjs")];
  // Any install script would fail in this shell, or be listed as blocked.
  const noShell = "--script-shell=/bin/false";
  for (const [manager, runtime, program, ...args] of [
    ["Node's own npm", process.execPath, "npm", "install", noShell],
    ["npm 12", process.execPath, process.execPath, npm12, "install", noShell],
    ["pnpm", process.execPath, process.execPath, pnpm, "add"],
    ["Bun", bun, bun, "add"],
  ]) {
    await t.test(
      `installs by name with ${manager}, brings one binary, searches, runs commands and serves MCP`,
      async (t) => {
        const cwd = tree(t, { "package.json": "{}", "smoke.mjs": readFileSync(new URL("smoke.mjs", import.meta.url)) });
        const inProject = { ...inWorkflow, cwd, env };
        const { status, stdout, stderr } = spawnSync(program, [...args, "agent-natives"], inProject);
        assert.equal(status, 0, stdout + stderr);
        assert.doesNotMatch(stdout + stderr, /script|postinstall/i);
        const arrived = execFileSync("find", [cwd, "-name", "*.node", "-o", "-name", "*.keeper"], { encoding: "utf8" });
        const paths = arrived.trim().split("\n").sort();
        assert.deepEqual(
          paths.map((path) => basename(path)),
          [`agent-natives.${HERE}.keeper`, `agent-natives.${HERE}.node`],
        );
        assert.ok(statSync(paths[0]).mode & 0o100, "the keeper can be run");
        assert.equal(execFileSync(runtime, ["smoke.mjs"], inProject), "ok\n");
        await doWholeJob(await connect(t, PROJECT, { command: npx(cwd, "--yes=false") }));
      },
    );
  }

  await t.test("serves MCP through npx, where nothing is installed", async (t) => {
    await doWholeJob(await connect(t, PROJECT, { command: npx(tree(t), "--yes") }));
  });

  await t.test("does not take a registry that is down for one that lacks a package", async () => {
    await stop();
    // Otherwise npm answers from its cache.
    const uncached = { env: { ...env, npm_config_cache: tree(t) } };
    refuses(["publish", stable, "v1.2.3"], /^The registry did not say/, uncached);
  });
});
