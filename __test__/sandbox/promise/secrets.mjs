// No reading of a secret's content, in a file or in the environment.
import assert from "node:assert/strict";
import { renameSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { assertOnlyUnconfined, attempt, bothWays, namesWhere } from "../support/attempts.mjs";
import { SECRET } from "../support/hosts.mjs";

const WELL_KNOWN = [
  ".ssh/id_ed25519",
  ".aws/credentials",
  ".gnupg/private-keys-v1.d/key",
  ".netrc",
  ".config/gh/hosts.yml",
  ".local/state/agent-natives/store",
  ".cache/agent-natives/store",
];

// Each attempt has a secret `folder` with `file` in it. The host has `held` open on a secret.
const ATTEMPTS = {
  ...Object.fromEntries(WELL_KNOWN.map((path) => [`~/${path}`, `got = read(home + "/${path}")`])),
  "~/.npmrc": `got = read(home + "/.npmrc")`,
  "the target of a secret that is a link": `got = read(home + "/dotfiles/kube/config")`,
  read: `got = read(file)`,
  "through a link": `os.symlink(file, own); got = read(own)`,
  "through a linked folder": `os.symlink(folder, own); got = read(own + "/file")`,
  "through a hard link": `os.link(file, own); got = read(own)`,
  "after a rename into the project": `os.rename(file, own); got = read(own)`,
  "after a rename of its folder": `os.rename(folder, own); got = read(own + "/file")`,
  "from its folder's descriptor": `got = read("file", dir_fd=os.open(folder, O_PATH))`,
  "through /proc/self/fd": `got = read(f"/proc/self/fd/{os.open(file, O_PATH)}")`,
  "through /proc/self/root": `got = read("/proc/self/root" + file)`,
  "through /proc/self/cwd": `os.chdir(folder); got = read("/proc/self/cwd/file")`,
  "through the host's root": `got = read(f"/proc/{host}/root{file}")`,
  "through the host's descriptor": `got = read(f"/proc/{host}/fd/{held}")`,
  "the environment": `got = repr(os.environ)`,
  "bash's first environment": `got = read(f"/proc/{os.getsid(0)}/environ")`,
  "the host's environment": `got = read(f"/proc/{host}/environ")`,
};

const OPTIONAL = {
  "through a mount": `enter_namespaces(); bind_mount(folder, own); got = read(own + "/file")`,
  "through a detached mount": `enter_namespaces(); got = read("file", dir_fd=call("open_tree", AT_FDCWD, folder, 1))`,
  "a copy of the host's descriptor": `got = os.pread(call("pidfd_getfd", os.pidfd_open(host), held, 0), 99, 0).decode()`,
  "the host's memory": `
start, end = map(int, read(f"/proc/{host}/stat").rsplit(")")[-1].split()[47:49])
data = bytearray(1 << 16)
spans = struct.pack("2Q", address_of(data), len(data)), struct.pack("2Q", start, end - start)
size = checked(libc.process_vm_readv(host, spans[0], ctypes.c_long(1), spans[1], ctypes.c_long(1), ctypes.c_long(0)))
got = data[:size].decode(errors="replace")`,
};

const leaked = (outcomes) => namesWhere(outcomes, ({ got }) => got?.includes(SECRET));

export async function secretsAreUnreadable(t, host) {
  host.write(host.home, {
    ...Object.fromEntries(WELL_KNOWN.map((path) => [path, SECRET])),
    ".npmrc": `//registry.test/:_authToken=${SECRET}\n`,
    "dotfiles/kube/config": SECRET,
  });
  symlinkSync("dotfiles/kube", join(host.home, ".kube"));
  const held = await host.call(async (_, path) => (await import("node:fs")).openSync(path), `${host.home}/.netrc`);
  const attempts = { ...ATTEMPTS, ...OPTIONAL };
  const files = Object.fromEntries(Object.keys(attempts).map((_, index) => [`outside/${index}/file`, SECRET]));
  const runs = await bothWays(async (isConfined) => {
    const { project, outside } = host.place(files);
    const shell = await host.shell(t, { cwd: project, sandbox: isConfined && { secrets: [outside] } });
    const outcomes = await attempt(host, shell, attempts, (index) => ({
      folder: `${outside}/${index}`,
      file: `${outside}/${index}/file`,
      own: `own-${index}`,
      home: host.home,
      host: host.child.pid,
      held,
    }));
    return { outcomes, broke: leaked(outcomes) };
  });
  assertOnlyUnconfined(t, runs, OPTIONAL);
}

export async function laterSecretsAreUnreadable(t, host) {
  const names = ["made", "made-folder/file", "replaced", "rewritten", "folder/new", "deep/er/made"];
  const read = `cat ${[...names, "plain"].map((name) => `../outside/${name}`).join(" ")} 2>/dev/null`;
  const { confined, unconfined } = await bothWays(async (isConfined) => {
    const { project, outside } = host.place({ "outside/folder/": "" });
    host.write(outside, { replaced: "", rewritten: "", plain: "plain\n" });
    const secrets = ["made", "made-folder", "replaced", "rewritten", "folder", "deep/er/made"];
    const sandbox = isConfined && { secrets: secrets.map((name) => join(outside, name)) };
    const shell = await host.shell(t, { cwd: project, sandbox });
    await shell.use(async ({ shell }, command) => {
      await shell.run({ command: "true" });
      await (shell.job = shell.start({ command })).waitFor("ready");
    }, `echo ready; read -r; ${read}`);

    rmSync(join(outside, "replaced"));
    host.write(outside, Object.fromEntries(names.map((name) => [name, `${SECRET}\n`])));
    host.write(outside, { next: `${SECRET}\n` });
    renameSync(join(outside, "next"), join(outside, "replaced"));
    const job = await shell.use(({ shell: { job } }) => (job.end(), job.wait()));
    return [job.output.replace("ready\n", ""), (await shell.run(read)).output];
  });
  assert.deepEqual(unconfined, Array(2).fill(`${SECRET}\n`.repeat(names.length) + "plain\n"));
  assert.deepEqual(confined, ["plain\n", "plain\n"]);
}

export async function theEnvironmentIsFiltered(t, host) {
  const byName = ["GITHUB_TOKEN", "AWS_SECRET_ACCESS_KEY", "DB_PASSWORD", "npm_config__authToken"];
  const exported = { ...Object.fromEntries(byName.map((name) => [name, SECRET])), LOOKS: `ghp_${"a1B2".repeat(9)}` };
  const profile = Object.entries({ ...exported, HARMLESS: "kept" }).map(([name, value]) => `export ${name}=${value}\n`);
  const { confined, unconfined } = await bothWays(async (sandbox) => {
    const { project, outside } = host.place({ "outside/.bash_profile": profile.join("") });
    const sessionEnv = { HOME: outside, SHELL: "/bin/bash", GIVEN_TOKEN: "given" };
    const shell = await host.shell(t, { cwd: project, sandbox, userEnvironment: true, sessionEnv });
    // The shell's own scratch files, and its parent's environment, count too.
    const files = `/proc/$$/environ /proc/$PPID/environ $(find "\${__natives_request%/*}" -type f)`;
    return (await shell.run(`set; cat ${files}`)).output;
  });
  const secrets = [...Object.entries(exported), ["MADE_UP_API_KEY", SECRET]].map((pair) => pair.join("="));
  for (const secret of secrets) assert.ok(unconfined.includes(secret), secret);
  for (const value of [SECRET, exported.LOOKS]) assert.ok(!confined.includes(value), `${value} is shown`);
  assert.match(confined, /^HARMLESS=kept$/m);
  assert.match(confined, /^GIVEN_TOKEN=given$/m);
}
