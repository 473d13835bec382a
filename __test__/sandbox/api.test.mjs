// The options, the grants and the refusals, as a host sees them.
import assert from "node:assert/strict";
import { once } from "node:events";
import {
  existsSync,
  linkSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { executeShell, PtySession, sandboxSupport, Shell } from "agent-natives";
import { bun, hasLinuxDesign, host, linuxOnly, needsPrograms, tree, write } from "../support/fixtures.mjs";
import { eventually, shellFor } from "../support/processes.mjs";

const confined = hasLinuxDesign ? needsPrograms("curl", "git", "python3") : linuxOnly("the sandbox");

function scene(t, files) {
  const root = tree(t, { "project/": "", "outside/file": "kept", "home/.ssh/id": "made-up", ...files });
  const [cwd, outside, home] = ["project", "outside", "home"].map((name) => join(root, name));
  const options = (sandbox = true, more) => ({
    cwd,
    sandbox,
    ...more,
    sessionEnv: { HOME: home, ...more?.sessionEnv },
  });
  return { root, cwd, outside, home, options, shell: (...args) => shellFor(t, options(...args)) };
}

async function serve(t, ...address) {
  const server = createServer((_, response) => response.end("served")).listen(...address);
  t.after(() => server.close());
  await once(server, "listening");
  return server.address().port;
}

test("where there is no sandbox, every call says so and runs nothing", { skip: hasLinuxDesign }, async (t) => {
  const options = { cwd: tree(t), sandbox: true };
  const [command, unsupported] = [{ command: "echo > ran" }, { code: "ERR_UNSUPPORTED", message: /Linux/ }];
  assert.deepEqual(sandboxSupport(), { supported: false, reason: "it needs Linux 5.19 or later" });
  await assert.rejects(shellFor(t, options).run(command), unsupported);
  assert.throws(() => shellFor(t, options).start(command), unsupported);
  await assert.rejects(executeShell({ ...options, ...command }), unsupported);
  await assert.rejects(new PtySession().start({ ...options, ...command }), unsupported);
  assert.deepEqual(readdirSync(options.cwd), []);
});

test("with no sandbox a result has no refusals, and there is nothing to allow", async (t) => {
  const shell = shellFor(t, { sandbox: false });
  assert.equal("refusals" in (await shell.run({ command: "true" })), false);
  await assert.rejects(shell.allow({ ports: [1] }), { code: "ERR_INVALID_STATE" });
});

test("a bad option is refused with its reason, and nothing runs", confined, async (t) => {
  const { cwd, home, outside, options } = scene(t);
  for (const [sandbox, code, message] of [
    ["yes", "ERR_INVALID_ARG_TYPE", /sandbox/],
    [new Map(), "ERR_INVALID_ARG_TYPE", /sandbox/],
    [{ host: [] }, "ERR_INVALID_ARG_VALUE", /"hosts"/],
    [{ hosts: "a.test" }, "ERR_INVALID_ARG_TYPE", /sandbox\.hosts/],
    [{ hosts: ["https://a.test"] }, "ERR_INVALID_ARG_VALUE", /no URL/],
    [{ hosts: ["10.0.0.5"] }, "ERR_INVALID_ARG_VALUE", /needs its port/],
    [{ hosts: ["localhost"] }, "ERR_INVALID_ARG_VALUE", /`ports`/],
    [{ hosts: Array(10_001).fill("a.test") }, "ERR_LIMIT", /10000/],
    [{ ports: [0] }, "ERR_INVALID_ARG_VALUE", /ports/],
    [{ writable: [""] }, "ERR_INVALID_ARG_VALUE", /empty/],
    [{ writable: [join(outside, "new")] }, "ENOENT", /end it in \//],
    [{ writable: ["~"] }, "ERR_INVALID_ARG_VALUE", /could then read .*\.ssh/],
    [{ writable: ["~/.config/"] }, "ERR_INVALID_ARG_VALUE", /could then read .*\.config\/gh/],
    [{ writable: ["~/.npmrc"] }, "ERR_INVALID_ARG_VALUE", /credentials/],
    [{ writable: [join(home, ".ssh/id")] }, "ERR_INVALID_ARG_VALUE", /closed/],
    [{ writable: ["/dev"] }, "ERR_INVALID_ARG_VALUE", /round the sandbox/],
    [{ writable: ["/var/tmp"] }, "ERR_INVALID_ARG_VALUE", /agent-natives/],
    [{ writable: Array(1001).fill(".") }, "ERR_LIMIT", /1000/],
    [{ secrets: [".env"] }, "ERR_INVALID_ARG_VALUE", /could then read .*\.env/],
    [{ secrets: ["~/*.pem"] }, "ERR_INVALID_ARG_VALUE", /pattern/],
  ]) {
    await assert.rejects(executeShell({ ...options(sandbox), command: "echo > ran" }), { code, message });
  }
  await assert.rejects(executeShell({ ...options(), cwd: join(cwd, "none"), command: "" }), { code: "ENOENT" });
  assert.deepEqual(readdirSync(cwd), []);
});

test("each refusal's grant lifts it, and the shell keeps its state", confined, async (t) => {
  const {
    outside,
    home,
    shell: open,
  } = scene(t, { "a/old": "", "b/f": "", "c/my é/": "", "d/f": "", "e/": "", "home/.config/": "" });
  const [port, socket] = [await serve(t, 0, "127.0.0.1"), join(outside, "socket")];
  await serve(t, socket);
  const [shell, at] = [open(), (name) => join(outside, "..", name)];
  await shell.run({ command: "x=kept; f() { echo $x; }" });
  for (const [command, kind, target, grant] of [
    ["rm ../a/old", "write", at("a/old"), { writable: [at("a")] }],
    ["echo >> ../b/f", "write", at("b/f"), { writable: [at("b/f")] }],
    ["touch '../c/my é/new'", "write", at("c/my é/new"), { writable: [at("c/my é")] }],
    ["chmod 700 ../d/f", "write", at("d/f"), { writable: [at("d/f")] }],
    [`python3 -c "open('../e/new', 'w')"`, "write", at("e/new"), { writable: [at("e")] }],
    ["mkdir -p ~/.tool/cache", "write", join(home, ".tool"), { writable: [join(home, ".tool/")] }],
    // Not `.config`, where a secret may yet come.
    ["mkdir -p ~/.config/one", "write", join(home, ".config/one"), { writable: [join(home, ".config/one/")] }],
    [
      `python3 -c "import os; os.makedirs('$HOME/.config/two/x')"`,
      "write",
      join(home, ".config/two"),
      { writable: [join(home, ".config/two/")] },
    ],
    [`curl -s 127.0.0.1:${port}`, "connect", `127.0.0.1:${port}`, { ports: [port] }],
    [`curl -s --unix-socket ${socket} http://a/`, "connect", socket, { writable: [socket] }],
  ]) {
    const refused = await shell.run({ command });
    assert.notEqual(refused.exitCode, 0, command);
    assert.deepEqual(refused.refusals, [{ kind, target, grant }]);
    await shell.allow(grant);
    const { exitCode, refusals, output } = await shell.run({ command: `${command} && f` });
    assert.deepEqual([exitCode, refusals, output.endsWith("kept\n")], [0, [], true], command);
  }
});

test("what no grant can lift has none, and what the system refuses is no refusal", confined, async (t) => {
  const { home, shell: open } = scene(t, { "project/script": "", "home/.gitconfig": "" });
  const refusalsOf = async (command) => (await shell.run({ command })).refusals;
  const shell = open();
  assert.deepEqual(await refusalsOf("cat ~/.ssh/id"), [{ kind: "read", target: join(home, ".ssh/id") }]);
  assert.deepEqual(await refusalsOf("echo > ~/.ssh/new"), [{ kind: "write", target: join(home, ".ssh/new") }]);
  // Neither the file alone nor a folder of that name would help.
  for (const [command, name] of [
    ["echo > ~/report", "report"],
    ["echo > x; mv x ~/x", "x"],
    ["git config --global a.b c", ".gitconfig"],
  ])
    assert.deepEqual(await refusalsOf(command), [{ kind: "write", target: join(home, name) }]);
  const unresolved = await refusalsOf("echo 'curl: (6) Could not resolve host: a.test'");
  assert.deepEqual(unresolved, [{ kind: "connect", target: "a.test" }]);
  assert.deepEqual(await refusalsOf("./script; echo 'me@a.test: Permission denied (publickey).'"), []);
  // Bash's name for a connection is no file.
  const port = await serve(t, 0, "127.0.0.1");
  assert.deepEqual(await refusalsOf(`echo > /dev/tcp/127.0.0.1/${port}`), [
    { kind: "connect", target: `127.0.0.1:${port}`, grant: { ports: [port] } },
  ]);
});

test("a grant is whole or nothing", confined, async (t) => {
  const { outside, shell: open } = scene(t);
  const shell = open();
  await assert.rejects(shell.allow({ writable: [outside], hosts: ["*"] }), { code: "ERR_INVALID_ARG_VALUE" });
  await assert.rejects(shell.allow({ writable: [outside] }, { signal: AbortSignal.abort() }), { code: "ABORT_ERR" });
  assert.equal((await shell.run({ command: "touch ../outside/new" })).exitCode, 1);
  await shell.close();
  await assert.rejects(shell.allow({}), { code: "ERR_CLOSED" });
});

test("a granted path that becomes a link grants nothing more", confined, async (t) => {
  const { outside, shell: open } = scene(t, { "project/sub/": "", "other/": "" });
  const shell = open({ writable: ["sub"] });
  await shell.run({ command: "rmdir sub; ln -s ../outside sub" });
  await shell.allow({ writable: ["../other"] });
  const { exitCode, sessionReset } = await shell.run({ command: "echo changed > sub/file" });
  assert.deepEqual([exitCode, sessionReset, readFileSync(join(outside, "file"), "utf8")], [1, true, "kept"]);
});

test("a right goes with the path, when the user replaces what is there", confined, async (t) => {
  const { root, cwd, outside, shell: open } = scene(t);
  const shell = open({ writable: ["../outside/file"] });
  const exitOf = async (command) => (await shell.run({ command })).exitCode;
  const cache = (await shell.run({ command: 'printf %s "$CARGO_HOME"' })).output;
  write(outside, { saved: "new" });
  renameSync(join(outside, "saved"), join(outside, "file"));
  assert.equal(await exitOf("echo >> ../outside/file"), 0);
  renameSync(cwd, join(root, "outside/old"));
  mkdirSync(cwd);
  assert.deepEqual([await exitOf(`touch ${outside}/old/a`), await exitOf("touch a")], [1, 0]);
  assert.deepEqual(readdirSync(cwd), ["a"]);
  rmSync(dirname(cache), { recursive: true });
  assert.equal(await exitOf('touch "$CARGO_HOME/a" && mkdir -p "$npm_config_cache"'), 0);
});

test("a home in a writable folder is the commands' own, unless it has a secret at the start", confined, async (t) => {
  const { cwd, shell } = scene(t, { "project/home/": "" });
  const open = () => shell(true, { sessionEnv: { HOME: join(cwd, "home") } });
  const first = open();
  await first.run({ command: "echo mine > ~/.netrc" });
  assert.equal((await first.start({ command: "cat ~/.netrc" }).wait()).output, "mine\n");
  await assert.rejects(open().run({ command: "true" }), /could then read .*\.netrc/);
});

test(
  "a file that is newer than a job is refused as a read, and a bash with jobs says that it is new",
  confined,
  async (t) => {
    const { home, shell: open } = scene(t);
    const shell = open();
    const job = shell.start({ command: "echo ready; read line; cat ~/.gitconfig" });
    await Promise.all([job.waitFor("ready"), shell.run({ command: "sleep 600 &" })]);
    write(home, { ".gitconfig": "" });
    job.end();
    assert.deepEqual((await job.wait()).refusals, [{ kind: "read", target: join(home, ".gitconfig") }]);
    assert.match((await shell.run({ command: "true" })).warnings.join(), /replaced bash.*process id/);
    await shell.allow({ writable: ["../outside"] });
    assert.equal((await shell.run({ command: "true" })).warnings, undefined);
  },
);

test("a job and a terminal have their own refusals, while they run and at their end", confined, async (t) => {
  const { outside, options, shell: open } = scene(t);
  const [shell, command] = [open(), "echo >> ../outside/file; read line"];
  const target = join(outside, "file");
  const expected = [{ kind: "write", target, grant: { writable: [target] } }];
  const job = shell.start({ command });
  await job.waitFor("denied");
  assert.deepEqual([job.refusals, (await shell.run({ command: "true" })).refusals], [expected, []]);
  job.end();
  assert.deepEqual((await job.wait()).refusals, expected);
  for (const start of [{ from: shell }, { from: shell, sandbox: true }, { cwd: options().cwd, sandbox: true }]) {
    const pty = new PtySession();
    const ended = pty.start({ ...start, command, screen: true });
    await pty.waitFor(/denied/);
    assert.deepEqual(pty.refusals, expected);
    pty.write("\r");
    assert.deepEqual([(await ended).refusals, pty.refusals], [expected, expected]);
  }
  for (const start of [
    { from: shell, sandbox: false },
    { from: shell, sandbox: {} },
    { from: shellFor(t), sandbox: true },
  ]) {
    await assert.rejects(new PtySession().start({ ...start, command }), { code: "ERR_INVALID_ARG_VALUE" });
  }
});

test(
  "a file that comes beside a secret is readable at the next run, and one that becomes a secret is not",
  confined,
  async (t) => {
    const { home, shell: open } = scene(t, {
      "home/.gitconfig": "old",
      "home/draft": "made-up",
      "home/.pgpass": "made-up",
    });
    linkSync(join(home, ".pgpass"), join(home, "second-name"));
    const shell = open();
    const cat = async (name) => (await shell.run({ command: `cat ~/${name} 2>/dev/null` })).output;
    assert.deepEqual([await cat(".gitconfig"), await cat("draft"), await cat(".pgpass")], ["old", "made-up", ""]);
    writeFileSync(join(home, "lock"), "new");
    renameSync(join(home, "lock"), join(home, ".gitconfig"));
    assert.equal(await cat(".gitconfig"), "new");
    renameSync(join(home, "draft"), join(home, ".netrc"));
    assert.equal(await cat(".netrc"), "");
  },
);

test("the keys that a secret folder links to are secret", confined, async (t) => {
  const { home, shell } = scene(t, { "home/dotfiles/key": "made-up", "home/dotfiles/vimrc": "plain" });
  symlinkSync("../dotfiles/key", join(home, ".ssh/key"));
  assert.equal((await shell().run({ command: "cat ~/dotfiles/* 2>/dev/null" })).output, "plain");
});

test("a secret that comes later is closed also where its folder is a link", confined, async (t) => {
  const { home, shell: open } = scene(t, { "home/dotfiles/config/plain": "plain" });
  symlinkSync("dotfiles/config", join(home, ".config"));
  const job = open().start({ command: "echo ready; read line; cat ~/.config/plain ~/.config/gh/* 2>/dev/null" });
  await job.waitFor("ready");
  write(home, { ".config/gh/hosts.yml": "made-up" });
  job.end();
  assert.equal((await job.wait()).output, "ready\nplain");
});

test("npm and cargo keep the user's settings, and get no credentials", confined, async (t) => {
  for (const end of ["\n", "\r\n", "\r"]) {
    const npmrc = `\ufeffinit-author-name=Made Up${end}//localhost/:_authToken=made-up-token${end}`;
    const { shell } = scene(t, { "home/.npmrc": npmrc, "home/.cargo/config.toml": "# mine\n" });
    const command = `cat ~/.npmrc "$npm_config_userconfig" "$CARGO_HOME/config.toml"; touch "$CARGO_HOME/x" && echo wrote`;
    const { output } = await shell().run({ command });
    assert.match(output, /Permission denied\n.init-author-name=Made Up[\r\n]+(# mine\n)?wrote/);
    assert.equal(output.includes("# mine"), process.env.CARGO_HOME === undefined);
    assert.doesNotMatch(output, /made-up-token/);
  }
});

test("start-up files run outside unless a command could have a hand in them", confined, async (t) => {
  const { cwd, home, shell } = scene(t, { "project/env.sh": "" });
  const startsOutside = async (profile, sessionEnv) => {
    write(home, {
      ".bash_profile": `${profile}\nexport SETTING=on MY_TOKEN=made-up; echo > ~/mark && export MARKED=yes`,
    });
    const more = { userEnvironment: true, sessionEnv: { SHELL: "/bin/bash", ...sessionEnv } };
    const { output } = await shell(true, more).run({ command: 'echo "$SETTING,$MY_TOKEN,$INSIDE,$MARKED"' });
    return output.trim();
  };
  assert.equal(await startsOutside("alias p='cd ~/../project'"), "on,,,yes");
  assert.equal(await startsOutside('[ -z "$INSIDE" ] || exit', { INSIDE: cwd }), `on,,${cwd},yes`);
  assert.equal(await startsOutside(`. "${cwd}/env.sh"`), "on,,,");
});

test("a snapshot's secrets are removed, and sessionEnv wins", confined, async (t) => {
  const { cwd, shell } = scene(t, { "project/rc": "export A_TOKEN=a B_TOKEN=b TMPDIR=/none SETTING=on" });
  const more = { snapshotPath: join(cwd, "rc"), sessionEnv: { B_TOKEN: "b" } };
  const { output } = await shell(true, more).run({ command: 'echo "$A_TOKEN,$B_TOKEN,$SETTING"; mktemp >/dev/null' });
  assert.equal(output, ",b,on\n");
});

test("the temporary folder goes with the last user of its sandbox, whatever is in it", confined, async (t) => {
  const { options } = scene(t);
  const fill =
    'mkdir -p "$TMPDIR/a/b"; ln -s "$PWD" "$TMPDIR/a/link"; echo > kept; chmod 0 "$TMPDIR/a"; printf %s "$TMPDIR"';
  assert.equal(existsSync((await executeShell({ ...options(), command: fill })).output), false);
  const [shell, pty] = [new Shell(options()), new PtySession()];
  const { output: folder } = await shell.run({ command: fill });
  const ended = pty.start({ from: shell, command: 'echo ready; read line; touch "$TMPDIR/late"', screen: true });
  await pty.waitFor("ready");
  await shell.close();
  pty.write("\r");
  assert.equal((await ended).exitCode, 0);
  await eventually(() => !existsSync(folder));
  assert.deepEqual(readdirSync(options().cwd), ["kept"]);
});

/** How often each keeper of a host has slept, when it has no process to keep. */
function sleepsOfIdleKeepers(pid) {
  const read = (path) => readFileSync(`/proc/${path}`, "utf8");
  const children = (pid) =>
    readdirSync(`/proc/${pid}/task`).flatMap((id) => read(`${pid}/task/${id}/children`).match(/\d+/g) ?? []);
  try {
    const idle = children(pid).filter((keeper) => children(keeper).length === 0);
    return idle.map((keeper) => Number(/^voluntary_ctxt_switches:\s*(\d+)/m.exec(read(`${keeper}/status`))[1]));
  } catch {
    return [];
  }
}

for (const [name, start] of Object.entries({
  fails: `await new natives.PtySession().start({ ...options, file: "/gone" }).catch(() => {})`,
  "is stopped": `await shell.run({ command: "exit" }); await shell.run({ command: "sleep 600", timeoutMs: 1 + round % 3 })`,
})) {
  test(`after a start that ${name}, no keeper waits for the host to end`, confined, async (t) => {
    const ended = host(`
      const options = { cwd: ${JSON.stringify(tree(t))}, sandbox: true };
      const shell = new natives.Shell(options);
      for (let round = 0; round < 150; round++) { ${start} }`);
    let most = 0;
    const sampler = setInterval(() => (most = Math.max(most, ...sleepsOfIdleKeepers(ended.child.pid))), 20);
    const { code, stderr } = await ended.finally(() => clearInterval(sampler));
    assert.equal(code, 0, stderr);
    // One that waits tries the folder's lock up to 200 times, and sleeps after each.
    assert.ok(most < 50, `a keeper slept ${most} times`);
  });
}

test("a sandbox holds no descriptor or thread once it is over, and does not hold the host", confined, async (t) => {
  const source = `
    import { readdirSync, readFileSync } from "node:fs";
    const options = { cwd: ${JSON.stringify(tree(t))}, sandbox: true };
    const isSupervisor = (id) => { try { return readFileSync("/proc/self/task/" + id + "/comm", "utf8") === "agent-sandbox\\n" } catch {} };
    const count = () => readdirSync("/proc/self/fd").length + readdirSync("/proc/self/task").filter(isSupervisor).length;
    const kept = [];
    async function round() {
      const [shell, pty] = [new natives.Shell(options), new natives.PtySession()];
      const job = shell.start({ command: "python3 -c 'import socket; socket.socket().listen()'" });
      await Promise.all([job.wait(), pty.start({ ...options, command: "true" }), natives.executeShell({ ...options, command: "true" })]);
      await natives.executeShell({ ...options, command: "true", signal: AbortSignal.abort() });
      await shell.close();
      kept.push(shell, pty, job);
    }
    await round();
    const before = count();
    for (let left = 10; left > 0; left--) await round();
    for (let tries = 0; tries < 1000 && count() > before; tries++) await new Promise((done) => setTimeout(done, 10));
    console.log(count() <= before, (await new natives.Shell(options).run({ command: "touch ../x" })).refusals.length);`;
  for (const runtime of [process.execPath, bun]) {
    const { stdout, stderr } = await host(source, { runtime, env: { NO_COLOR: "1" } });
    assert.equal(stdout + stderr, "true 1\n");
  }
});
