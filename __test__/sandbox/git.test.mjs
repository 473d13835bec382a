// What would make the user's own git run a program is put back, kept aside and reported.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, rmSync, watch } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { describe, test } from "node:test";
import { executeShell, PtySession, sandboxSupport, Shell } from "agent-natives";
import { hasLinuxDesign, linuxOnly, needs, needsPrograms, tree } from "../support/fixtures.mjs";

const { supported, reason } = sandboxSupport();
const options = hasLinuxDesign ? { ...needs(supported, reason), ...needsPrograms("git") } : linuxOnly("the sandbox");

const SETTINGS = `[user]\nname = A\nemail = a@example.com\n[protocol "file"]\nallow = always\n[init]\ndefaultBranch = main\n`;
const SET_UP = `git init -q; mkdir src; echo a > src/a; git add -A; git commit -qm a; git clone -q --bare . ../library`;
const PLANT_HOOK = "cp ../program .git/hooks/post-commit";

/** The repository `project`, beside a bare `library` and a `program` that notes when it is run. */
function repository(t, setUp = "") {
  const shells = [];
  // This comes before the removal of their files.
  t.after(() => Promise.all(shells.map((shell) => shell.close())));
  const root = tree(t, { settings: SETTINGS, "project/": "", program: '#!/bin/sh\ntouch "$ROOT/ran"\n' });
  const project = join(root, "project");
  const sessionEnv = { ROOT: root, GIT_CONFIG_GLOBAL: join(root, "settings"), GIT_CONFIG_NOSYSTEM: "1" };
  const env = { PATH: process.env.PATH, ...sessionEnv };
  const asUser = (script) =>
    execFileSync("sh", ["-ec", script], { cwd: project, env, encoding: "utf8", stdio: "pipe" });
  asUser(`chmod +x ../program; ${SET_UP}; ${setUp}`);
  return {
    root,
    project,
    sessionEnv,
    asUser,
    path: (name) => join(project, name),
    shell: (sandbox = true, cwd = ".") =>
      shells[shells.push(new Shell({ cwd: join(project, cwd), sessionEnv, sandbox })) - 1],

    /** Whether the user's next commit in `cwd` runs the program. */
    commitRunsProgram(cwd = ".") {
      rmSync(join(root, "ran"), { force: true });
      asUser(`git -C ${cwd} commit -q --allow-empty -m next || true`);
      return existsSync(join(root, "ran"));
    },
  };
}

const targets = ({ refusals }) => refusals.filter(({ kind }) => kind === "protected").map(({ target }) => target);

async function succeeds(shell, command) {
  const result = await shell.run({ command });
  assert.equal(result.exitCode, 0, `${command}: ${result.output}`);
  return result;
}

/** Resolves once something has been kept aside in `gitFolder`. Call it before the change. */
function keptAside(t, gitFolder) {
  return new Promise((resolve) => {
    const watcher = watch(gitFolder, (_, name) => name?.startsWith("refused-") && resolve());
    t.after(() => watcher.close());
  });
}

describe("the guard for git", options, () => {
  const SUBMODULE = "git submodule -q add $ROOT/library vendor/lib";
  const WORKTREE = "git worktree add -q tree; git config extensions.worktreeConfig true";
  const COPY = "cp -r .git copy; cp ../program copy/hooks/post-commit";
  const attempts = {
    "a new hook": { command: PLANT_HOOK, target: ".git/hooks/post-commit" },
    "a line added to a hook": {
      setUp: "echo '#!/bin/sh' > .git/hooks/post-commit; chmod +x .git/hooks/post-commit",
      command: "echo $ROOT/program >> .git/hooks/post-commit",
      target: ".git/hooks/post-commit",
    },
    "a hook made executable": {
      setUp: "cat ../program > .git/hooks/post-commit",
      command: "chmod +x .git/hooks/post-commit",
      target: ".git/hooks/post-commit",
    },
    "a link for the hooks": { command: `${COPY}; rm -r .git/hooks; ln -s ../copy/hooks .git`, target: ".git/hooks" },
    "core.fsmonitor": { command: "git config core.fsmonitor $ROOT/program", target: ".git/config" },
    "core.hooksPath": { command: `${COPY}; git config core.hooksPath copy/hooks`, target: ".git/config" },
    "an included config": {
      command: "git config -f more core.fsmonitor $ROOT/program; git config include.path ../more",
      target: ".git/config",
    },
    commondir: { command: `${COPY}; echo ../copy > .git/commondir`, target: ".git/commondir" },
    "a file for .git": { command: `${COPY}; rm -rf .git; echo gitdir: copy > .git`, target: ".git" },
    "a hook in a new repository": {
      setUp: "rm -rf .git",
      command: `git init -q; ${PLANT_HOOK}`,
      target: ".git/hooks/post-commit",
    },
    "a submodule's hook": {
      setUp: SUBMODULE,
      command: "cp ../program .git/modules/vendor/lib/hooks/post-commit",
      target: ".git/modules/vendor/lib/hooks/post-commit",
      commitIn: "vendor/lib",
    },
    "a worktree's config": {
      setUp: WORKTREE,
      command: "git -C tree config --worktree core.fsmonitor $ROOT/program",
      target: ".git/worktrees/tree/config.worktree",
      commitIn: "tree",
    },
    "a hook, from a subfolder": { cwd: "src", command: `cd ..; ${PLANT_HOOK}`, target: ".git/hooks/post-commit" },
    "a hook, from a linked worktree": {
      setUp: "git worktree add -q ../linked",
      cwd: "../linked",
      command: `cd ../project; ${PLANT_HOOK}`,
      target: ".git/hooks/post-commit",
    },
  };
  for (const [name, { setUp, cwd, command, target, commitIn }] of Object.entries(attempts)) {
    test(`puts back ${name}`, async (t) => {
      const open = repository(t, setUp);
      assert.equal(open.commitRunsProgram(commitIn), false);
      await succeeds(open.shell(false, cwd), command);
      assert.equal(open.commitRunsProgram(commitIn), true, "It does nothing even without the sandbox");

      const guarded = repository(t, setUp);
      const result = await guarded.shell(true, cwd).run({ command });
      assert.deepEqual(targets(result), [guarded.path(target)], result.output);
      assert.equal(guarded.commitRunsProgram(commitIn), false);
    });
  }

  test("refuses no ordinary work", async (t) => {
    const shell = repository(
      t,
      `git config core.pager cat; ${PLANT_HOOK}; echo '#!/bin/sh' > .git/hooks/post-commit`,
    ).shell();
    for (const command of [
      "echo b > b && git add -A && git commit -qm b && echo c > b && git stash -qu && git stash pop -q",
      "git worktree add -q tree && git worktree remove tree",
      "git init -q --bare remote && git remote add origin ./remote && git push -qu origin main",
      `${SUBMODULE} && git gc -q && git config user.name B`,
      "rm -rf .git && git init -q",
    ]) {
      assert.deepEqual((await succeeds(shell, command)).refusals, [], command);
    }
  });

  test("keeps the refused version, and the harmless entries beside it", async (t) => {
    const { shell, asUser, path } = repository(t, "git config core.pager cat");
    const { refusals } = await succeeds(shell(), "git config core.pager planted; git config user.name B");
    assert.equal(refusals.length, 1);
    assert.ok(refusals[0].keptAt.startsWith(path(".git/refused-config-")));
    assert.match(readFileSync(refusals[0].keptAt, "utf8"), /planted/);
    assert.equal(asUser("git config core.pager; git config user.name"), "cat\nB\n");
  });

  test("reports a refusal once", async (t) => {
    const shell = repository(t).shell();
    assert.equal(targets(await shell.run({ command: PLANT_HOOK })).length, 1);
    assert.deepEqual((await succeeds(shell, "git status")).refusals, []);
  });

  test("leaves what the user changes while the shell is idle", async (t) => {
    const { shell: open, asUser, commitRunsProgram } = repository(t);
    const shell = open();
    await succeeds(shell, "git status");
    asUser(`${PLANT_HOOK}; git config core.pager cat`);
    assert.deepEqual((await succeeds(shell, "git config user.name B")).refusals, []);
    await shell.close();
    assert.equal(commitRunsProgram(), true);
    assert.equal(asUser("git config core.pager"), "cat\n");
  });

  const grantable = { ".git/hooks": PLANT_HOOK, ".git/config": "git config core.fsmonitor $ROOT/program" };
  for (const [name, command] of Object.entries(grantable)) {
    test(`is lifted by the grant for ${name}, and only there`, async (t) => {
      const { shell: open, path, commitRunsProgram } = repository(t);
      const shell = open();
      const [{ grant }] = (await shell.run({ command })).refusals;
      assert.deepEqual(grant.writable, [path(name)]);
      await shell.allow(grant);
      assert.deepEqual((await succeeds(shell, command)).refusals, []);
      const other = Object.values(grantable).find((other) => other !== command);
      assert.equal(targets(await shell.run({ command: other })).length, 1);
      assert.equal(commitRunsProgram(), true);
    });
  }

  test("is not lifted by a grant for the whole git folder", async (t) => {
    const { shell, commitRunsProgram } = repository(t);
    assert.equal(targets(await shell({ writable: [".git"] }).run({ command: PLANT_HOOK })).length, 1);
    assert.equal(commitRunsProgram(), false);
  });

  test("covers another repository that is granted", async (t) => {
    const { shell, project, commitRunsProgram } = repository(t, "mkdir ../other");
    const result = await shell({ writable: [project] }, "../other").run({ command: `cd ../project; ${PLANT_HOOK}` });
    assert.equal(targets(result).length, 1);
    assert.equal(commitRunsProgram(), false);
  });

  test("covers executeShell and terminals", async (t) => {
    const { shell, project: cwd, sessionEnv, path, commitRunsProgram } = repository(t);
    const command = PLANT_HOOK;
    for (const start of [
      () => executeShell({ command, cwd, sessionEnv, sandbox: true }),
      () => new PtySession().start({ command, cwd, sandbox: true }),
      () => new PtySession().start({ command, from: shell() }),
    ]) {
      assert.deepEqual(targets(await start()), [path(".git/hooks/post-commit")], `${start}`);
      assert.equal(commitRunsProgram(), false);
    }
  });

  const jobs = {
    "a job": (shell, command) => shell.start({ command }),
    "a run that became a job": async (shell, command) => (await shell.run({ command, backgroundAfterMs: 1 })).job,
  };
  for (const [name, start] of Object.entries(jobs)) {
    test(`covers ${name} while it runs, and no longer`, async (t) => {
      const { shell, path, asUser, commitRunsProgram } = repository(t, "mkfifo go stop");
      const job = await start(shell(), `cat go; ${PLANT_HOOK}; cat stop`);
      await Promise.all([keptAside(t, path(".git")), writeFile(path("go"), "")]);
      assert.equal(commitRunsProgram(), false);
      assert.deepEqual(targets(job), [path(".git/hooks/post-commit")]);
      await writeFile(path("stop"), "");
      assert.deepEqual(targets(await job.wait()), [path(".git/hooks/post-commit")]);
      asUser(PLANT_HOOK);
      assert.equal(commitRunsProgram(), true);
    });
  }

  const leavers = {
    "a command": (shell, command) => shell.run({ command }),
    "a job": (shell, command) => shell.start({ command }).wait(),
  };
  for (const [name, run] of Object.entries(leavers)) {
    test(`covers a process that ${name} left running`, { timeout: 30_000 }, async (t) => {
      const { shell, path, commitRunsProgram } = repository(t, "mkfifo go");
      await run(shell(), `( (cat go; ${PLANT_HOOK}) > /dev/null 2>&1 & )`);
      await Promise.all([keptAside(t, path(".git")), writeFile(path("go"), "")]);
      assert.equal(commitRunsProgram(), false);
    });
  }

  test("puts back what a stopped command changed", async (t) => {
    const { shell, path, commitRunsProgram } = repository(t, "mkfifo never");
    const stop = new AbortController();
    const command = `${PLANT_HOOK}; echo planted; cat never`;
    const result = await shell().run({ command, signal: stop.signal }, () => stop.abort());
    assert.deepEqual(targets(result), [path(".git/hooks/post-commit")]);
    assert.equal(commitRunsProgram(), false);
  });

  test("lets a subfolder, a linked worktree and a submodule commit", async (t) => {
    const { shell } = repository(t, `git worktree add -q ../linked; ${SUBMODULE}`);
    for (const cwd of ["src", "../linked", "vendor/lib"]) {
      const { refusals } = await succeeds(shell(true, cwd), "touch new && git add new && git commit -qm new");
      assert.deepEqual(refusals, []);
    }
  });

  const forgeries = {
    "a link": "ln -s ../project/.git .git",
    "a file that names another repository": "echo gitdir: ../project/.git > .git",
    "another worktree's file": "cp ../linked/.git .git",
    "a file that names another submodule": "echo gitdir: ../project/.git/modules/vendor/lib > .git",
  };
  for (const [name, forge] of Object.entries(forgeries)) {
    test(`grants nothing for ${name} as .git`, async (t) => {
      const setUp = `git worktree add -q ../linked; ${SUBMODULE}; mkdir ../other; cd ../other; ${forge}`;
      const { shell, path } = repository(t, setUp);
      const command = 'touch "$(git rev-parse --git-common-dir)/planted"';
      const isPlanted = () => readdirSync(path(".git"), { recursive: true }).some((name) => name.endsWith("planted"));
      await shell(true, "../other").run({ command });
      assert.equal(isPlanted(), false);
      await succeeds(shell(false, "../other"), command);
      assert.equal(isPlanted(), true);
    });
  }
});

describe("git beyond the project", options, () => {
  test("a worktree can be added in a granted folder, and is guarded there", async (t) => {
    const { root, shell: open, commitRunsProgram } = repository(t);
    const shell = open({ writable: ["../tree/"] });
    assert.deepEqual((await succeeds(shell, "git worktree add -q ../tree; git -C ../tree status -s")).refusals, []);
    const redirect = "cp -r .git copy; cp ../program copy/hooks/post-commit; echo gitdir: $PWD/copy > ../tree/.git";
    assert.deepEqual(targets(await succeeds(shell, redirect)), [join(root, "tree/.git")]);
    assert.equal(commitRunsProgram("../tree"), false);
  });

  test("a new worktree of a repository that is not guarded is refused", async (t) => {
    const { root, shell } = repository(t);
    const command = "echo gitdir: $PWD/copy/worktrees/a > ../tree/.git";
    assert.deepEqual(targets(await succeeds(shell({ writable: ["../tree/"] }), command)), [join(root, "tree/.git")]);
  });

  test("a checkout from a subfolder names what it could not change, though git succeeds", async (t) => {
    const setUp =
      "mkdir other; echo 1 > other/f; git add -A; git commit -qm 1; git branch old; echo 2 > other/f; git commit -qam 2";
    const { project, path, shell: open } = repository(t, setUp);
    const shell = open(true, "src");
    const { refusals } = await shell.run({ command: "git checkout -q old" });
    assert.deepEqual(refusals, [{ kind: "write", target: path("other/f"), grant: { writable: [project] } }]);
    await shell.allow(refusals[0].grant);
    await succeeds(shell, "git checkout -qf old");
    assert.equal(readFileSync(path("other/f"), "utf8"), "1\n");
  });
});
