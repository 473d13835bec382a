// Steps that move git's `HEAD` or stash: the refusal names a git command, which must cost nobody's work.
import assert from "node:assert/strict";
import { test } from "node:test";
import { unixOnly } from "../support/files.mjs";
import { needsPrograms, write } from "../support/fixtures.mjs";
import { projectFor } from "../support/tools.mjs";

const withGit = { ...unixOnly, ...needsPrograms("git") };
const FORKED =
  "git checkout -qb other; echo theirs > src/one.js; git commit -qm 2 src; git checkout -q -; echo ours > src/one.js; git commit -qm 3 src";
const STATE_OF_GIT =
  "for d in . nested sha side; do git -C $d branch --show-current; git -C $d rev-parse HEAD; git -C $d ls-files -u; done; git stash list --format=%H";

for (const [setup, command, advice] of [
  ["", "git commit -qam second", /git reset --soft [\da-f]{40}$/],
  ["", "echo more >> src/one.js; git add a notes src; git commit -qm second", /git reset --mixed [\da-f]{40}$/],
  ["", "git checkout -qb feature && git commit -qam second", /git checkout \w+$/],
  ["git stash -q", "git stash pop -q", /git stash store [\da-f]{40}$/],
  ["", "git stash -q", /git stash pop$/],
  ['git branch -m "it\'s;\\$x"; git branch other', "git checkout -q other", /^git checkout 'it'\\''s;\$x'$/],
  [FORKED, "git checkout -q other", /^git checkout \w+$/],
  [FORKED, "git stash -q && git checkout -q other", /^git checkout \w+ && git stash pop$/],
  [FORKED, "git merge -q other || true", /^git merge --abort$/],
  [`${FORKED}; git commit -qam 4`, "git rebase -q other || true", /^git rebase --abort$/],
  ["", "git branch -m renamed", /^git branch -m \w+$/],
  [`${FORKED}; git pack-refs --all`, "git reset -q --hard HEAD~", /git reset --mixed [\da-f]{40}$/],
  ["", "git -C nested commit -q --allow-empty -m first", /git -C \S+\/nested update-ref -d HEAD$/],
  [
    "git init -q --object-format=sha256 sha; git -C sha commit -q --allow-empty -m 1",
    "git -C sha commit -q --allow-empty -m 2",
    /git -C \S+ reset --soft [\da-f]{64}$/,
  ],
  ["git worktree add -q --detach side", "git -C side checkout -q -b mine", /git -C \S+\/side checkout [\da-f]{40}$/],
]) {
  test(
    `after ${command}, what the refusal names takes the step back, and keeps the user's work`,
    withGit,
    async (t) => {
      const { ok, fails, everything, root, shell, file } = await projectFor(t);
      await ok("write", { path: "first", content: "" });
      write(root, { a: "the user's\n", notes: "the user's\n" });
      shell(setup);
      const before = [everything(), shell(STATE_OF_GIT)];
      assert.match(await ok("bash", { command }), /(moved HEAD|changed the stash|unfinished)]$/);
      const after = everything();
      const refusal = await fails("undo");
      assert.deepEqual(everything(), after);

      const [, named] = /only git can take back[^:]*: (git .*)$/m.exec(refusal);
      assert.match(named, advice);
      await ok("bash", { command: named });
      if (refusal.includes("Call undo step=2 again")) assert.match(await ok("undo"), /^Undid step 2/);
      assert.deepEqual([everything(), shell(STATE_OF_GIT)], before);
      assert.equal(file("notes"), "the user's\n");
      assert.match(await ok("undo"), /^Undid step 1/);
    },
  );
}

for (const [command, later] of [
  ["git commit -qam second", "git commit -q --allow-empty -m third"],
  ["git commit -qam second", "git checkout -qb other"],
  ["git stash -q", "echo 3 > a; git stash -q"],
]) {
  test(`after ${command} and the user's ${later}, no command is named that would hit theirs`, withGit, async (t) => {
    const { ok, fails, root, shell } = await projectFor(t);
    write(root, { a: "2\n" });
    await ok("bash", { command });
    shell(later);
    const refusal = await fails("undo");
    assert.match(refusal, /no command is sure.*git reflog$/m);
    assert.doesNotMatch(refusal, /git (reset|checkout|stash pop)/);
  });
}
