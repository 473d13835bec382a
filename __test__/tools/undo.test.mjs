// What `undo` takes back, and what it refuses to. `.env`, `app/data/` and the caches are ignored.
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { contents, git, unixOnly } from "../support/files.mjs";
import { host, needsPrograms, tree, write } from "../support/fixtures.mjs";
import { eventually } from "../support/processes.mjs";
import { patchOf, projectFor, stepOf, toolsFor } from "../support/tools.mjs";

const withGit = { ...unixOnly, ...needsPrograms("git", "gzip", "tar") };
const EDIT = { path: "a", old_text: "1", new_text: "2" };

for (const [what, name, input] of [
  ["a move of an ignored file", "bash", { command: "mv .env .env.bak" }],
  ["its removal", "bash", { command: "rm .env" }],
  ["a new one", "bash", { command: "cp .env app/.env" }],
  [
    "a patch that moves it",
    "apply_patch",
    patchOf("*** Update File: .env\n*** Move to: settings\n@@\n-KEY=made-up\n+KEY="),
  ],
  ["a write inside an ignored folder", "write", { path: "app/data/db", content: "", overwrite: true }],
  ["a write over a large file", "write", { path: "large", content: "", overwrite: true }],
  ["a write that makes folders", "write", { path: "new/deep/file", content: "x" }],
  ["a formatter", "bash", { command: "sed -i s/e/E/ src/*.js" }],
  ["a generator", "bash", { command: "mkdir -p gen/empty; for n in $(seq 300); do echo $n > gen/$n.js; done" }],
  ["rm -r", "bash", { command: "rm -r src" }],
  ["a move and a change", "bash", { command: "mv src lib; echo more >> lib/one.js" }],
  ["a change to a log that the command names", "bash", { command: "echo more >> run.log" }],
  ["git mv", "bash", { command: "git mv src lib" }],
  ["an archive that is unpacked", "bash", { command: "mkdir x; tar c src | tar x -C x; mv x y" }],
  [
    "a file that becomes a folder, and a folder a link",
    "bash",
    { command: "rm -r a src; mkdir a; touch a/b; ln -s app src" },
  ],
  ["a removal of a private folder", "bash", { command: "rm -r private" }],
  ["chmod", "bash", { command: "chmod 666 private/key; chmod 777 . private app/data" }],
  [
    "a file that is changed and then ignored",
    "bash",
    { command: "echo src >> .gitignore; git rm -rq --cached src; echo 2 > src/one.js" },
  ],
]) {
  test(`${what} is taken back whole, and can be redone`, withGit, async (t) => {
    const { ok, everything, root } = await projectFor(t);
    if (input.path === "large") write(root, { large: "x".repeat(17 << 20) });
    await ok("edit", EDIT);
    const before = everything();
    assert.equal(stepOf(await ok(name, input)), 2);
    const after = everything();
    assert.notDeepEqual(after, before);
    assert.match(await ok("undo"), /^Undid step 2 [^]*\[To redo, call undo step=3]\n\[step 3: .*]$/);
    assert.deepEqual(everything(), before);
    assert.match(await ok("undo", { step: 3 }), /^Undid step 3 [^]*redo of step 2/);
    assert.deepEqual(everything(), after);
  });
}

for (const [command, line, reason, stays] of [
  ["git mv app server", /deleted app\/data\/ \(not held\)/, /Not held.*app\/data\//, "server/data/db"],
  ["mv ../home/file .", /added file/, /only copy.*: file/, "file"],
  ["mv ../home/file src/one.js", /modified src\/one.js/, /only copy.*: src\/one.js/, "src/one.js"],
  ["mv app/data/db db", /deleted app\/data\/db \(not held\)/, /only copy.*: db/, "db"],
  ["gzip large", /added large.gz; deleted large \(not held\)/, /only copy.*: large.gz/, "large.gz"],
  ["tar cf all.tar app && rm -r app", /deleted app\/data\/ \(not held\)/, /only copy.*: all.tar/, "all.tar"],
  ["rm -r app", /deleted app\/data\/ \(not held\)/, /Not held.*app\/data\//],
  ["rm -r app/data; mkdir app/data; echo > app/data/db", /modified app\/data\/ \(not held\)/, /Not held/],
  ["rm app/data/db", /deleted app\/data\/db \(not held\)/, /Not held.*app\/data\/db/],
  ["echo oops > app/data/db", /modified app\/data\/db \(not held\)/, /Not held.*app\/data\/db/],
  ["sed -i s/e/E/ src/one.js app/data/*", /modified app\/data\/db \(not held\)/, /Not held.*app\/data\/db/],
  ["rm -r nested", /deleted nested\/.git\/ \(not held\)/, /nested\/.git\/.*git clone/],
  ["rm -r .git", /deleted .git\/ \(not held\)/, /git clone/],
  ["git init -q fresh", /added fresh\/.git\/ \(not held\)/, /Not held.*fresh\/.git\/\.$/m],
  ["echo >> large", /modified large \(not held\)/, /Not held.*large/],
  ["cp large src/one.js", /modified src\/one.js \(not held\)/, /Not held.*src\/one.js/],
  ["cp large new.log", /added new.log \(not held\)/, /Not held.*new.log/, "new.log"],
]) {
  test(`${command} is not passed over, and a forced undo loses nothing`, withGit, async (t) => {
    const { ok, fails, everything, file, root, home } = await projectFor(t);
    write(root, { large: Buffer.alloc(23 << 20) });
    write(home, { file: "the only one" });
    await ok("edit", EDIT);
    assert.match(await ok("bash", { command }), line);
    const after = everything();
    const refusal = await fails("undo");
    assert.match(refusal, reason);
    assert.match(refusal, /^Nothing was undone[^]*undo step=1 for edit a: modified a$/);
    assert.deepEqual(everything(), after);

    // It is named only where it takes something back.
    const isNamed = refusal.includes("call undo step=2 force=true");
    const forced = await (isNamed ? ok : fails)("undo", { step: 2, force: true });
    assert.match(forced, isNamed ? /^Took back part of step 2/ : /^Took back nothing of step 2/);
    assert.equal(file("a"), "2\n");
    if (stays) assert.equal(everything()[stays], after[stays]);
    if (!isNamed) return assert.deepEqual(everything(), after);
    await ok("undo", { step: stepOf(forced) });
    assert.deepEqual(everything(), after);
  });
}

test("a move from another file system is not taken for a new file", withGit, async (t) => {
  const { ok, fails, home } = await projectFor(t);
  write(home, { file: "the only one" });
  // What `mv` does there.
  await ok("bash", { command: 'mv() { cp -p "$@" && rm "$1"; }; mv ../home/file .' });
  assert.match(await fails("undo"), /only copy/);
});

test("once a file that was moved in is moved out again, what it replaced comes back", withGit, async (t) => {
  const { ok, file, home } = await projectFor(t);
  write(home, { file: "the only one" });
  await ok("bash", { command: "mv ../home/file a" });
  await ok("bash", { command: "mv a ../home/file" });
  await ok("undo", { step: 1, force: true });
  assert.equal(file("a"), "1\n");
});

const linux = process.platform === "linux" ? withGit : { skip: "it needs names that are not UTF-8" };

test("the loss of a file whose name is not UTF-8 is named", linux, async (t) => {
  const { ok, fails, root } = await projectFor(t);
  fs.writeFileSync(Buffer.concat([Buffer.from(join(root, "src/caf")), Buffer.from([0xe9])]), "");
  assert.match(await ok("bash", { command: "rm -r src" }), /deleted src\/caf\ufffd \(not held\)/);
  await fails("undo");
});

test("git commands that move nothing, and a test run that writes only caches, are no steps", withGit, async (t) => {
  const { ok, file, root } = await projectFor(t);
  write(root, { "app/data/new": "" });
  await ok("edit", EDIT);
  const caches = ".cache/$RANDOM src/__pycache__/one.pyc .eslintcache .pytest_cache/v/last build/out app/d*a/ne?";
  for (const command of [
    "git status; git log; git gc -q",
    `mkdir -p .cache src/__pycache__ .pytest_cache/v build; echo '*' > .pytest_cache/.gitignore; touch ${caches}`,
    `rm .cache/* build/out; date +%N | tee ${caches}; sleep 1.1`,
  ]) {
    assert.match(await ok("bash", { command }), /\[exit 0]$/);
  }
  assert.match(await ok("undo"), /^Undid step 1/);
  assert.equal(file("a"), "1\n");
});

test("a log that grows during a command is no part of its step, whatever its size", withGit, async (t) => {
  const { ok, file, root, gate } = await projectFor(t);
  write(root, { "large.log": "x".repeat(2 << 20), "app/data/server.log": "" });
  const logs = ["run.log", "large.log", "app/data/server.log"];
  const running = ok("bash", { command: `echo 2 > a; ls app/data/; ${gate.command}` });
  await gate.pass(() => logs.forEach((log) => fs.appendFileSync(join(root, log), "a request\n")));
  assert.match(await running, /\[step 1: modified a]$/);
  assert.match(await ok("undo", { step: 1 }), /^Undid/);
  for (const log of logs) assert.match(file(log), /a request\n$/);
  assert.match(await ok("bash", { command: "for log in r*.log; do echo > $log; done" }), /modified run.log]$/);
});

for (const command of ["rm -r src", "mv src lib"]) {
  test(`${command} is taken back although Python has run there`, withGit, async (t) => {
    const { ok, file, root } = await projectFor(t);
    write(root, { "src/__pycache__/one.pyc": "" });
    await ok("bash", { command });
    assert.match(await ok("undo"), /^Undid step 1/);
    assert.equal(file("src/one.js"), "one\n");
  });
}

test("a conflict with a later step names the way that discards nothing", async (t) => {
  const { ok, fails, file } = await toolsFor(t, { a: "1" });
  await ok("edit", EDIT);
  await ok("edit", { path: "a", old_text: "2", new_text: "3" });
  assert.match(await fails("undo", { step: 1 }), /first call undo step=2/);
  for (const step of [2, 1]) assert.match(await ok("undo", { step }), /^Undid/);
  assert.equal(file("a"), "1");
});

test("an undo that removes the shell's folder says so", unixOnly, async (t) => {
  const { ok } = await toolsFor(t);
  await ok("bash", { command: "mkdir new && cd new" });
  assert.match(await ok("undo"), /The shell's folder is gone/);
});

test("a command that ran long is taken back only by its number, or in part", withGit, async (t) => {
  const { ok, fails, file, root, gate } = await projectFor(t);
  await ok("edit", EDIT);
  const running = ok("bash", { command: `echo model > mine; ${gate.command}` });
  await gate.pass(() => (write(root, { "src/one.js": "user", theirs: "user" }), sleep(1100)));
  await running;
  for (const input of [{}, { force: true }, { steps: 2 }, { paths: "mine" }]) {
    assert.match(await fails("undo", input), /ran for .* modified src\/one.js; added mine, theirs[^]*undo step=2/);
  }
  assert.match(await fails("undo"), /undo step=1 for edit a/);
  assert.match(await ok("undo", { step: 2, paths: "mine" }), /^Took back part of step 2.*\nremoved mine\n/);
  await ok("undo", { step: 1 });
  assert.deepEqual(["a", "mine", "theirs", "src/one.js"].map(file), ["1\n", undefined, "user", "user"]);
});

test("the start of a slow profile is no part of a command's time", unixOnly, async (t) => {
  const home = tree(t, { ".bash_profile": "sleep 1.2; echo user > ~/work/theirs", "work/": "" });
  const source = `
    const { tools } = (await import("agent-natives/tools")).createTools({ cwd: process.env.HOME + "/work" });
    for (const [tool, input] of [["bash", { command: "echo > mine" }], ["undo"]])
      console.log((await tools.find(({ name }) => name === tool).call(input)).content[0].text);`;
  const { stdout } = await host(source, { env: { HOME: home, XDG_STATE_HOME: home, SHELL: "/bin/bash" } });
  assert.match(stdout, /\[step 1: added mine]\nUndid step 1/);
});

for (const where of ["on the same store", "on another store", "with no store", "in another host"]) {
  test(`what a tool set ${where} writes during a command is no part of its step`, withGit, async (t) => {
    const { ok, fails, file, root, home, gate } = await projectFor(t);
    const checkpoints =
      { "on another store": join(home, "other"), "with no store": false }[where] ?? join(home, "store");
    const calls = [
      ["write", { path: "new/theirs", content: "other" }],
      ["edit", EDIT],
    ];
    async function writeAsOther() {
      if (where === "in another host") {
        const source = `
          const { tools } = (await import("agent-natives/tools")).createTools(${JSON.stringify({ cwd: root, checkpoints })});
          for (const [tool, input] of ${JSON.stringify(calls)}) await tools.find(({ name }) => name === tool).call(input);`;
        return host(source);
      }
      const other = await toolsFor(t, {}, { cwd: root, checkpoints });
      for (const call of calls) await other.ok(...call);
    }
    const running = ok("bash", { command: `echo model > mine; ${gate.command}` });
    await gate.pass(writeAsOther);
    assert.match(await running, /\[step 1: added mine]$/);
    assert.match(await fails("undo"), /ran (beside|for)/);
    await ok("undo", { step: 1 });
    assert.deepEqual(["mine", "new/theirs", "a"].map(file), [undefined, "other", "2\n"]);
  });
}

test("a file that both a command and another set wrote is not reverted", withGit, async (t) => {
  const { ok, fails, file, root, home, gate } = await projectFor(t);
  const other = await toolsFor(t, {}, { cwd: root, checkpoints: join(home, "store") });
  const running = ok("bash", { command: `echo model >> a; ${gate.command}` });
  await gate.pass(() => other.ok("edit", EDIT));
  await running;
  assert.match(await fails("undo", { step: 1 }), /Someone else wrote.*: a/);
  await fails("undo", { step: 1, force: true });
  assert.equal(file("a"), "2\nmodel\n");
});

test("a command knows that another host's command runs all around it", withGit, async (t) => {
  const { ok, fails, root, home, gate } = await projectFor(t);
  const options = { cwd: root, checkpoints: join(home, "store"), userEnvironment: false };
  const other = host(`
    const { tools } = (await import("agent-natives/tools")).createTools(${JSON.stringify(options)});
    await tools.find(({ name }) => name === "bash").call(${JSON.stringify({ command: gate.command })});`);
  await gate.pass(() => ok("bash", { command: "touch mine" }));
  await other;
  assert.match(await fails("undo"), /ran beside/);
});

test("a command knows of another set's job, in this host or another, while that runs", withGit, async (t) => {
  const { ok, fails, root, home, gate } = await projectFor(t);
  const job = { command: gate.command, background: true };
  const other = await toolsFor(t, {}, { cwd: root, checkpoints: false });
  await other.ok("bash", job);
  await gate.pass(() => ok("bash", { command: "touch first" }));
  assert.match(await fails("undo"), /ran beside/);
  await other.ok("job", { action: "wait" });
  await ok("bash", { command: "touch second" });
  assert.match(await ok("undo"), /^Undid step 2/);

  const options = { cwd: root, checkpoints: join(home, "store"), userEnvironment: false };
  const elsewhere = host(`
    const { tools } = (await import("agent-natives/tools")).createTools(${JSON.stringify(options)});
    await tools.find(({ name }) => name === "bash").call({ command: "read", background: true });
    const { executeShell } = await import("agent-natives");
    await executeShell(${JSON.stringify({ command: gate.command })});`);
  await gate.pass(() => ok("bash", { command: "touch third" }));
  await elsewhere;
  assert.match(await fails("undo"), /ran beside.*third/);
});

test("a file of the user's in a folder that has to give way is a conflict", withGit, async (t) => {
  const { ok, fails, file, root, everything } = await projectFor(t);
  await ok("bash", { command: "rm a; mkdir a b; touch a/model b/model" });
  write(root, { "a/deep/user": "user", "b/user": "user" });
  const before = everything();
  assert.match(await fails("undo"), /has since changed .*a\/deep\/user[^]*force=true, which discards/);
  assert.deepEqual(everything(), before);
  assert.match(await ok("undo", { force: true }), /Discarded.*a\/deep\/user[^]*Kept for the other files in it: b\//);
  assert.deepEqual(["a", "b/user", "b/model"].map(file), ["1\n", "user", undefined]);
  await ok("undo", { step: 2 });
  assert.deepEqual(everything(), before);

  git(join(root, "a"), ["init", "-q"]);
  assert.match(await ok("undo", { force: true }), /^Took back part[^]*in the way.*: a\/.git/);
  assert.equal(file("a/deep/user"), "user");
});

test("a file that the user edits once it is ignored is a conflict", withGit, async (t) => {
  const { ok, fails, file, root } = await projectFor(t);
  await ok("write", { path: "local.cfg", content: "model" });
  await ok("bash", { command: "echo local.cfg >> .gitignore" });
  write(root, { "local.cfg": "user" });
  assert.match(await fails("undo", { steps: 2 }), /has since changed local.cfg/);
  assert.equal(file("local.cfg"), "user");
});

test("undo leaves the user's changes alone, or refuses", unixOnly, async (t) => {
  const { ok, fails, file, root } = await toolsFor(t, { a: "1\n", b: "1\n" });
  await ok("bash", { command: "echo 2 >> a" });
  write(root, { b: "user\n", c: "user\n" });
  await ok("bash", { command: "echo 3 >> a; echo model >> b" });
  await ok("undo", { steps: 2 });
  assert.deepEqual(["a", "b", "c"].map(file), ["1\n", "user\n", "user\n"]);

  await ok("bash", { command: "echo 2 >> a" });
  write(root, { a: "user\n" });
  assert.match(await fails("undo"), /Nothing was undone.* changed a\./);
  await ok("bash", { command: "echo 3 >> a" });
  assert.match(await fails("undo", { steps: 2 }), /Nothing was undone/);
  await ok("undo");
  assert.equal(file("a"), "user\n");
  assert.match(await ok("undo", { force: true }), /Discarded/);
  assert.equal(file("a"), "1\n");
});

test("what a job writes after its call is named, and never passed over", withGit, async (t) => {
  const { ok, fails, file, gate } = await projectFor(t, { maxWaitMs: 100 });
  const runToEnd = async (input) => {
    await ok("bash", input);
    await gate.pass();
    await eventually(async () => /has ended/.test(await ok("job", { action: "wait" })));
  };
  await ok("edit", EDIT);
  await runToEnd({ command: `echo 1 > early; ${gate.command}; echo 2 > late` });
  assert.match(await fails("undo", { step: 2 }), /went on in job 1.*: late[^]*step=2 force=true/);
  assert.match(await ok("undo", { step: 2, force: true }), /^Took back part[^]*went on in job 1.*: late/);

  await runToEnd({ command: `${gate.command}; rm late`, background: true });
  assert.match(await fails("undo"), /went on in job 2.*: late[^]*call undo step=1/);
  assert.match(await ok("changes"), /went on in job 2.*: late/);
  assert.deepEqual(["a", "early"].map(file), ["2\n", undefined]);
});

test("a server that runs does not keep later steps from being undone", withGit, async (t) => {
  const { ok, file, root } = await projectFor(t);
  await ok("bash", { command: "touch pid; sleep 600", background: true });
  assert.match(await ok("undo", { step: 1 }), /^Undid[^]*job 1 is still running/);
  write(root, { user: "user" });
  await ok("edit", EDIT);
  await ok("bash", { command: "rm -r src" });
  await ok("undo", { steps: 2 });
  assert.deepEqual(["a", "src/one.js", "user"].map(file), ["1\n", "one\n", "user"]);
});

test("what is typed into a job or a terminal is a step", withGit, async (t) => {
  const { ok, file } = await projectFor(t);
  await ok("bash", { command: "bash", background: true });
  await ok("terminal", { action: "start", command: "bash --norc" });
  assert.equal(stepOf(await ok("job", { action: "write", text: "echo job > a" })), 1);
  assert.equal(stepOf(await ok("terminal", { action: "type", text: "echo terminal > a", enter: true })), 2);
  for (const step of [2, 1]) await ok("undo", { step });
  assert.equal(file("a"), "1\n");
});

test("a command that is stopped is a step too", withGit, async (t) => {
  const { ok, fails, file, gate } = await projectFor(t);
  const controller = new AbortController();
  const running = fails("bash", { command: `rm a; ${gate.command}; sleep 600` }, { signal: controller.signal });
  await gate.pass(() => controller.abort());
  await running;
  await ok("undo", { step: 1 });
  assert.equal(file("a"), "1\n");
});

for (const rules of ["*", "/work/*", "work"]) {
  test(`a working folder that an outer repository ignores by ${rules} is held`, withGit, async (t) => {
    const { ok, root } = await toolsFor(t, { a: "1", "sub/b": "2", ".gitignore": "own/\n", "own/c": "3" });
    git(join(root, ".."), ["init", "-q"]);
    write(root, { "../.gitignore": rules });
    const before = contents(root);
    assert.match(await ok("bash", { command: "rm -r a sub" }), /\[step 1: deleted a, sub\/b]$/);
    assert.match(await ok("changes"), /^-2$/m);
    await ok("undo");
    assert.deepEqual(contents(root), before);
    assert.match(await ok("bash", { command: "rm -r own" }), /own\/ \(not held\)/);
  });
}

test("undos are passed over, and any step can be named", async (t) => {
  const { ok, fails, file } = await toolsFor(t, { a: "0", b: "0" });
  assert.match(await fails("undo"), /nothing to undo/);
  for (const [path, old_text, new_text] of ["a01", "a12", "b01"]) await ok("edit", { path, old_text, new_text });
  assert.match(await fails("undo", { step: 1 }), /Step 2 \(edit a\) or someone else has since changed a/);
  assert.equal(stepOf(await ok("undo", { step: 2, steps: 0, paths: "", force: false })), 4);
  assert.match(await fails("undo", { step: 2 }), /already.*undo step=4/);
  assert.match(await fails("undo", { step: 9 }), /no step 9: the last is step 4/);
  assert.match(await fails("undo", { step: 1, steps: 2 }), /not both/);
  assert.match(await ok("undo", { step: 0, steps: 0 }), /^Undid step 3/);
  assert.match(await ok("undo", { steps: 9 }), /^Undid step 1 \(edit a\)\n/);
  assert.match(await fails("undo"), /nothing to undo/);
  for (const step of [6, 4]) await ok("undo", { step });
  assert.deepEqual(["a", "b"].map(file), ["2", "0"]);
  assert.match(await ok("undo"), /^Undid step 2/);
});

test("paths takes back a part, and a later undo the rest", unixOnly, async (t) => {
  const { ok, fails, root } = await toolsFor(t, { "a,b": "1", c: "1", "d/e": "1", "d/f": "1", "[g]": "1" });
  const before = contents(root);
  await ok("bash", { command: "rm -r *; ln -s /nowhere link" });
  assert.match(await fails("undo", { paths: "c, typo" }), /no change to take back at typo/);
  assert.match(await fails("undo", { paths: "../home" }), /outside the allowed folders/);
  for (const paths of ["a,b", "c, d/e", [join(root, "link")]])
    assert.match(await ok("undo", { paths }), /^Took back part/);
  write(root, { c: "user" });
  assert.match(await ok("undo"), /^Undid step 1.*\nrestored \[g]\nrestored d\/f\n/);
  assert.deepEqual(contents(root), { ...before, c: "user" });
});

test("a write through a link, hard or symbolic, or in another folder, is taken back there", unixOnly, async (t) => {
  const other = tree(t, { file: "1" });
  const { ok, root } = await toolsFor(t, { real: "1" }, { allowFolders: [other] });
  fs.symlinkSync("real", join(root, "link"));
  fs.linkSync(join(other, "file"), join(root, "hard"));
  const before = [root, other].map((folder) => contents(folder, { folders: true }));
  for (const path of ["link", "hard"]) await ok("edit", { ...EDIT, path });
  await ok("write", { path: join(other, "new/file"), content: "" });
  await ok("bash", { command: "echo 3 >> hard" });
  await ok("apply_patch", patchOf("*** Delete File: link"));
  await ok("undo", { steps: 5 });
  assert.deepEqual(
    [root, other].map((folder) => contents(folder, { folders: true })),
    before,
  );
});

test("the working folder itself comes back", unixOnly, async (t) => {
  const { ok, root } = await toolsFor(t, { "d/a": "1" });
  fs.chmodSync(root, 0o710);
  await ok("bash", { command: 'rm -r "$PWD"' });
  await ok("undo");
  assert.deepEqual([contents(root), fs.statSync(root).mode & 0o777], [{ "d/a": "1" }, 0o710]);
});

test("past the bounds on ignored files, .env is still held, and the rest is named", unixOnly, async (t) => {
  const objects = Object.fromEntries(Array.from({ length: 2100 }, (_, n) => [`${n}.o`, ""]));
  const files = { ".gitignore": "*.o\n.env\n*.db\n", "z/.env": "1", "big.db": Buffer.alloc(2 << 20), ...objects };
  const { ok, file } = await toolsFor(t, files);
  assert.match(
    await ok("bash", { command: "rm z/.env big.db 999.o" }),
    /deleted z\/.env; deleted 999.o, big.db \(not held\)]$/,
  );
  await ok("undo", { step: 1, paths: "z" });
  assert.equal(file("z/.env"), "1");
});
