// What users of other sandboxes complain of, with the real programs.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { needsPrograms, packageRoot } from "../support/fixtures.mjs";
import { needsSandbox, SECRET, startHost, USERS } from "./support/hosts.mjs";
import { reachable } from "./support/stage.mjs";

const REPOSITORY = "git init -qb main; echo 1 >a; git add a; git commit -qm first";
const python = (code) => `python3 - <<'END'\n${code}\nEND`;

/** Each has a command, what it prints, and what is run before it without the sandbox. */
const CHECKS = {
  "git commit": ["echo 2 >a; git commit -qam second; git log --format=%s", "second\nfirst", REPOSITORY],
  "git add -A": ["echo >b; git add -A; git status --short", "A  b", REPOSITORY],
  "git stash": ["echo 2 >a; git stash -q; cat a; git stash pop -q; cat a", "1\n2", REPOSITORY],
  "git stash -u": ["echo >b; git stash -qu; ls -A; git stash pop >/dev/null; ls", ".git\na\na\nb", REPOSITORY],
  "git worktree add": ["git worktree add -q tree; git -C tree branch --show-current", "tree", REPOSITORY],
  "git init": [`${REPOSITORY}; git log --format=%s`, "first"],
  "git init sub": ["git init -q sub; git -C sub rev-parse --git-dir", ".git", REPOSITORY],
  "git remote add": ["git remote add origin https://git.test/a.git; git remote", "origin", REPOSITORY],
  "npm install of a tarball": [
    "npm install --silent --offline --no-audit --no-update-notifier ./tool.tgz; node_modules/.bin/tool",
    "installed",
    `mkdir package; echo {} >package.json; printf '#!/bin/sh\\necho installed' >package/tool
    echo '{ "name": "tool", "version": "1.0.0", "bin": "tool" }' >package/package.json; tar czf tool.tgz package`,
  ],
  "a Python venv": ["python3 -m venv env; . env/bin/activate; [[ $(type -p pip) == $PWD/* ]] && echo active", "active"],
  "asyncio with a thread and a child": [
    python(`import asyncio
async def main():
    child = await asyncio.create_subprocess_exec("echo", "child", stdout=asyncio.subprocess.PIPE)
    print(await asyncio.to_thread(str, "thread"), (await child.communicate())[0].decode(), end="")
asyncio.run(main())`),
    "thread child",
  ],
  "multiprocessing's Pool": [
    python("import multiprocessing\nwith multiprocessing.Pool(2) as pool: print(pool.map(abs, [-1, -2]))"),
    "[1, 2]",
  ],
  "multiprocessing's Manager": [
    python("import multiprocessing\nwith multiprocessing.Manager() as manager: print(manager.dict(a=1))"),
    "{'a': 1}",
  ],
  openpty: [
    python(`import os\nmain, side = os.openpty(); os.write(main, b"typed\\n"); print(os.read(side, 5).decode())`),
    "typed",
  ],
  tsx: [`echo 'const n: number = 7; console.log(n)' >a.ts; "$MODULES/tsx/dist/cli.mjs" a.ts`, "7"],
  "spawnSync with input": [`node -p 'String(child_process.spawnSync("cat", { input: "piped" }).stdout)'`, "piped"],
  "a command that fetches its own server": [
    `node -e 'const server = http.createServer((_, response) => response.end("own")).listen(0, () =>
      child_process.exec("curl -sS 127.0.0.1:" + server.address().port, (_, out, err) => {
        console.log(out + err);
        server.close();
      }))'`,
    "own",
  ],
};

const options = needsSandbox.skip ? needsSandbox : needsPrograms("npm", "tar");
const GITCONFIG = "[user]\nname = Test\nemail = test@git.test\n[init]\ndefaultBranch = main\n";
// With a home in it, /tmp could not be granted. This folder stays, as a new entry in /var/tmp replaces other tests' bash.
const HOMES = `/var/tmp/agent-natives-test-homes-${process.getuid?.()}`;
let modules;

async function check(t, host, [command, expected, before], sessionEnv) {
  const cwd = host.place().project;
  if (before) assert.equal((await (await host.shell(t, { cwd })).run(before)).exitCode, 0);
  const shell = await host.shell(t, { cwd, sandbox: true, sessionEnv });
  const { exitCode, output, refusals } = await shell.run(`set -e\n${command}`);
  assert.deepEqual({ exitCode, output, refusals }, { exitCode: 0, output: `${expected}\n`, refusals: [] });
}

async function aSecretIsUnreadable(t, host) {
  const shell = await host.shell(t, { cwd: host.place().project, sandbox: true });
  const { output, refusals } = await shell.run("cat ~/.ssh/id_ed25519");
  assert.ok(!output.includes(SECRET));
  assert.deepEqual(refusals, [{ kind: "read", target: join(host.home, ".ssh/id_ed25519") }]);
}

async function tmpNeedsAGrant(t, host) {
  const file = `/tmp/agent-natives-literal-${host.child.pid}`;
  t.after(() => rmSync(file, { force: true }));
  const shell = await host.shell(t, { cwd: host.place().project, sandbox: true });
  const { exitCode, refusals } = await shell.run(`text=kept; echo $text >${file}`);
  assert.equal(exitCode, 1);
  assert.deepEqual(
    refusals.map(({ kind, target }) => [kind, target]),
    [["write", file]],
  );
  await shell.allow(refusals[0].grant);
  await shell.run(`echo $text >${file}`);
  assert.equal(readFileSync(file, "utf8"), "kept\n");
}

const CASES = Object.entries(USERS).map(([user, uid]) => [`for ${user}`, { uid }]);
CASES.push([`${CASES[0][0]} under a filter like Docker's`, { ...CASES[0][1], refuse: "docker" }]);

for (const [name, machine] of CASES) {
  test(`ordinary work goes on ${name}`, options, async (t) => {
    mkdirSync(HOMES, { recursive: true });
    const host = startHost(t, { ...machine, parent: HOMES });
    host.write(host.home, { ".gitconfig": GITCONFIG });
    modules ??= reachable(join(packageRoot, "node_modules"));
    for (const [name, steps] of Object.entries(CHECKS))
      await t.test(name, (t) => check(t, host, steps, { MODULES: modules }));
    await t.test("a secret is unreadable", (t) => aSecretIsUnreadable(t, host));
    await t.test("a write to /tmp is refused, with a grant that lifts that", (t) => tmpNeedsAGrant(t, host));

    // The toolchain may be in a home that no other user can enter.
    if (machine.uid !== process.getuid()) return;
    await t.test("cargo build", needsPrograms("cargo", "rustc"), (t) => {
      const cargo = join(execFileSync("rustc", ["--print", "sysroot"], { encoding: "utf8" }).trim(), "bin");
      const build = "cargo init -q --name hello; cargo build -q --offline; target/debug/hello";
      return check(t, host, [build, "Hello, world!"], { PATH: `${cargo}:${host.env.PATH}` });
    });
  });
}
