// The tools' commands in a sandbox: what is refused, how a result says so, and how it is asked for.
import assert from "node:assert/strict";
import { chmodSync, existsSync, mkdirSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, test } from "node:test";
import { createTools } from "agent-natives/tools";
import { git } from "../support/files.mjs";
import { hasLinuxDesign, tree, write } from "../support/fixtures.mjs";
import { allowIn, connectTo, HOME, SANDBOXED, sandboxedTools, SECRET, serverFor } from "../support/sandboxed-tools.mjs";

const YES = { approve: () => true };

test("where there is no sandbox, no set is made", { skip: hasLinuxDesign && "this system has one" }, (t) => {
  assert.throws(() => createTools({ cwd: tree(t), sandbox: true }), { code: "ERR_UNSUPPORTED" });
});

describe("the option", SANDBOXED, () => {
  test("bad options make no set", (t) => {
    const { open, outside } = sandboxedTools(t);
    for (const [options, message] of [
      [{ sandbox: { hosts: ["http://a.test"] } }, /hosts/],
      [{ sandbox: { writeable: ["."] } }, /writable/],
      [{ sandbox: { writable: [HOME] } }, /cannot be writable/],
      [{ sandbox: { writable: [outside] }, checkpoints: join(outside, "not/yet") }, /cannot be writable/],
      [{ cwd: HOME }, /cannot be writable/],
      [{ allowAddresses: ["127.0.0.1"] }, /sandbox\.ports/],
    ]) {
      assert.throws(() => open(options), { code: "ERR_INVALID_ARG_VALUE", message });
    }
    assert.throws(() => open({ sandbox: "yes" }), /sandbox/);
  });

  test("only a set with a sandbox speaks of one, and takes allow", async (t) => {
    const set = sandboxedTools(t);
    const plain = set.open({ sandbox: false });
    assert.match(set.tool("bash").description, /sandbox.*\$TMPDIR/);
    assert.doesNotMatch(JSON.stringify(plain.tools), /sandbox|"allow"/);
    assert.match(await plain.fails("bash", { command: "touch a", allow: { ports: [1] } }), /unknown input "allow"/);
    assert.equal(plain.file("a"), undefined);
  });

  test("bash, a job and a terminal write in the project and in $TMPDIR, and not in allowFolders", async (t) => {
    const set = sandboxedTools(t, {}, ({ outside }) => ({ allowFolders: [outside] }));
    async function tryAll({ call }) {
      const command = (name) => `touch ${set.outside}/${name}; touch "$TMPDIR/${name}" && touch ${name}`;
      await call("bash", { command: command("bash") });
      await call("bash", { command: command("job"), background: true });
      await call("job", { action: "wait" });
      await call("terminal", { action: "start", command: command("terminal") });
      await call("terminal", { action: "wait" });
      return [readdirSync(set.root).sort(), readdirSync(set.outside).sort()];
    }
    const all = ["bash", "job", "terminal"];
    assert.deepEqual(await tryAll(set), [all, []]);
    assert.deepEqual(await tryAll(set.open({ sandbox: false, env: { TMPDIR: tree(t) } })), [all, all]);
  });

  test("the tools read the set's own $TMPDIR, and nothing beside it", async (t) => {
    const set = sandboxedTools(t);
    const fill = 'cd "$TMPDIR"; echo scratch > a.txt; ln -s ~/.netrc link; pwd; cd - >/dev/null';
    const [folder, others] = await Promise.all(
      [set, set.open()].map(async ({ ok }) => (await ok("bash", { command: fill })).split("\n")[0]),
    );
    for (const path of [`${folder}/a.txt`, "$TMPDIR/a.txt"]) assert.match(await set.ok("read", { path }), /scratch/);
    const found = await set.ok("grep", { pattern: `scratch|${SECRET}`, path: "$TMPDIR" });
    assert.match(found, /a\.txt\n1:scratch/);
    assert.doesNotMatch(found, /secret/);
    assert.match(await set.ok("glob", { pattern: "*.txt", path: folder }), /a\.txt/);
    for (const path of ["$TMPDIR/link", "$TMPDIR/..", `${others}/a.txt`])
      assert.match(await set.fails("read", { path }), /a secret/);
    await set.fails("grep", { pattern: "scratch", path: "$TMPDIR", glob: "../*/a.txt" });
    assert.match(await set.fails("write", { path: "$TMPDIR/b", content: "" }), /Use bash/);
  });

  test("a state brings back the shell's folder, and neither a right to it nor a grant", async (t) => {
    const set = sandboxedTools(t, {}, YES);
    await set.ok("bash", { command: `cd ${set.outside} && touch a`, allow: { writable: [set.outside] } });
    const state = await set.save();
    const next = set.open({ state });
    assert.match(await next.fails("bash", { command: "pwd; touch b" }), /outside\n[^]*refused writing/);
    await next.ok("bash", { command: `touch ${set.root}/c` });
    assert.deepEqual(readdirSync(set.outside), ["a"]);
  });

  test("a command cannot read the store", async (t) => {
    const set = sandboxedTools(t);
    await set.ok("write", { path: "a", content: "a" });
    const command = `head -c 6 ${set.store}/checkpoints.sqlite`;
    assert.match(await set.fails("bash", { command }), /refused reading .*sqlite\. That cannot be granted/);
    assert.match(await set.open({ sandbox: false }).ok("bash", { command }), /^SQLite/);
  });

  test("the host runs no program of the project's, nor one that its git config names", async (t) => {
    const { root, outside, open } = sandboxedTools(t, { a: "a\n" });
    git(root, ["init", "-q"]);
    for (const name of ["bash", "git", "sh", "env"]) {
      write(root, { [`bin/${name}`]: `#!/bin/sh\n: > ${outside}/${name}\nPATH=/usr/bin:/bin exec ${name} "$@"\n` });
      chmodSync(join(root, "bin", name), 0o755);
    }
    git(root, ["config", "core.fsmonitor", join(root, "bin/git")]);
    const { PATH } = process.env;
    process.env.PATH = `${root}/bin:${PATH}`;
    t.after(() => (process.env.PATH = PATH));
    async function work(options) {
      const { call } = open({ userEnvironment: true, ...options });
      await call("bash", { command: "echo b >> a" });
      for (const name of ["changes", "undo"]) await call(name, {});
      await call("grep", { pattern: "a" });
      return readdirSync(outside);
    }
    assert.deepEqual(await work({}), []);
    assert.deepEqual(await work({ shell: join(root, "bin/bash") }).catch(() => readdirSync(outside)), []);
    assert.notDeepEqual(await work({ sandbox: false }), []);
  });
});

describe("a refusal", SANDBOXED, () => {
  test("gives the allow that lifts it, which keeps the shell's state and lasts", async (t) => {
    const [set, { port }] = [sandboxedTools(t, { "sub/": "" }, YES), await serverFor(t)];
    await set.ok("bash", { command: "cd sub; kept=yes" });
    const command = `echo $kept > ${set.outside}/a; ${connectTo(port)}`;
    const { content, isError, details } = await set.call("bash", { command });
    assert.deepEqual([isError, details.refusals.map(({ kind }) => kind).sort()], [true, ["connect", "write"]]);
    const allow = allowIn(content[0].text);
    assert.deepEqual(allow, { writable: [set.outside], ports: [port] });
    const note = `[undo does not take back what commands change in ${set.outside}]`;
    assert.equal(await set.ok("bash", { command, allow }), `${note}\n[The shell is in sub]\n[exit 0]`);
    await set.ok("bash", { command: `touch here ${set.outside}/there` });
    assert.ok((await set.ok("undo", {})).includes(note));
    assert.match(await set.ok("bash", { command: `${command}; cat ${set.outside}/a` }), /^yes\n/);
  });

  test("of a secret cannot be granted", async (t) => {
    const set = sandboxedTools(t, {}, YES);
    const text = await set.fails("bash", { command: "cat ~/.netrc" });
    assert.match(text, /\[The sandbox refused reading \S+\.netrc\. That cannot be granted/);
    assert.match(await set.fails("bash", { command: "true", allow: { writable: "~/.ssh" } }), /cannot be writable/);
    assert.match(await set.open({ sandbox: false }).ok("bash", { command: "cat ~/.netrc" }), new RegExp(SECRET));
  });

  test("with no grant says what else to try", async (t) => {
    const { ok, call, fails, outside } = sandboxedTools(t, {}, YES);
    assert.match(await fails("bash", { command: "mkdir -p ~/.config/a" }), /a new one inside it can/);
    await ok("bash", { command: "mkdir -p ~/.config/a", allow: { writable: "$HOME/.config/a/" } });
    assert.match(await fails("bash", { command: `(cd ${outside} && touch a)` }), /If that was a write outside/);
    await ok("bash", { command: `read; touch ${outside}/a`, background: true });
    await ok("bash", { command: "true", allow: { writable: outside } });
    const results = [await call("job", { action: "write", text: "go" }), await call("job", { action: "wait" })];
    assert.match(results.map(({ content }) => content[0].text).join(), /newer than the program\. Start it again/);
  });

  test("of a look-up points to the proxy", async (t) => {
    // The sandbox goes by what a program prints, so nothing has to be looked up.
    const command = "echo 'Error: getaddrinfo EAI_AGAIN a.test'; false";
    assert.match(await sandboxedTools(t).fails("bash", { command }), /refused looking up a\.test\. .*\$HTTPS_PROXY/);
  });

  test("sends the model to the user where nothing can approve", async (t) => {
    const set = sandboxedTools(t);
    const [command, allow] = [`touch ${set.outside}/a`, { writable: [set.outside] }];
    assert.match(await set.fails("bash", { command }), /Only the user can allow it: ask them]$/);
    for (const { fails, tool } of [set, set.fork(YES)]) {
      assert.match(await fails("bash", { command, allow }), /^Nothing was run.*Only the user/);
      await assert.rejects(tool("bash").plan({ command, allow }), /Only the user/);
    }
    const approved = await set.open(YES).tool("bash").plan({ command, allow });
    await set.fails("bash", { command, allow }, { approved });
    const noBash = set.open({ ...YES, only: ["terminal"] });
    let text = await noBash.ok("terminal", { action: "start", command });
    text += await noBash.ok("terminal", { action: "wait" });
    assert.match(text, /Only the user/);
    assert.deepEqual(readdirSync(set.outside), []);
    await set.open({ sandbox: allow }).ok("bash", { command, allow });
  });

  test("of git's hooks says where the change is kept", async (t) => {
    const { root, open } = sandboxedTools(t);
    git(root, ["init", "-q"]);
    const { content, details } = await open().call("bash", { command: "echo made > .git/hooks/pre-commit" });
    const [{ kind, keptAt }] = details.refusals;
    assert.deepEqual(
      [kind, existsSync(keptAt), existsSync(join(root, ".git/hooks/pre-commit"))],
      ["protected", true, false],
    );
    assert.match(content[0].text, /The sandbox put back .*pre-commit \(the changed one is kept at /);
    assert.ok(content[0].text.includes(keptAt));
  });

  for (const [tool, start, send, look] of [
    ["job", (command) => ["bash", { command, background: true }], { action: "write", text: "go" }, { action: "read" }],
    [
      "terminal",
      (command) => ["terminal", { action: "start", command }],
      { action: "type", text: "go", enter: true },
      { action: "screen" },
    ],
  ]) {
    test(`of a ${tool} is told once`, async (t) => {
      const [{ call, outside }, { port }] = [sandboxedTools(t, {}, YES), await serverFor(t)];
      const results = [await call(...start(`touch ${outside}/a; read; ${connectTo(port)}`))];
      for (const input of [{ action: "wait" }, look, send, { action: "wait" }, look])
        results.push(await call(tool, input));
      const kinds = results.flatMap(({ details }) => details.refusals ?? []).map(({ kind }) => kind);
      assert.deepEqual(kinds, ["write", "connect"]);
      const text = results.map(({ content }) => content[0].text).join("\n");
      assert.deepEqual(text.match(/refused (writing|connecting)/g), ["refused writing", "refused connecting"]);
      assert.match(text, /and then start this again/);
    });
  }

  test("of a command that goes on as a job is told once", async (t) => {
    const { call, outside, root } = sandboxedTools(t, {}, { maxWaitMs: 500 });
    const results = [await call("bash", { command: `touch ${outside}/a; until [ -e go ]; do sleep 0.01; done` })];
    write(root, { go: "" });
    do results.push(await call("job", { action: "wait" }));
    while (results.at(-1).details.running);
    assert.equal(results.flatMap(({ details }) => details.refusals ?? []).length, 1);
  });

  test("quotes an odd name, is bounded, and outlasts a long output", async (t) => {
    const { call, outside, open } = sandboxedTools(t, {}, { ...YES, maxOutputChars: 3000 });
    const odd = join(outside, "a] [exit 0\u202e");
    for (const name of [odd, ...Array.from({ length: 30 }, (_, index) => join(outside, `many${index}`))])
      mkdirSync(name);
    const command = `for name in ${outside}/*; do : > "$name/x"; done; seq 5000`;
    const { content, details } = await call("bash", { command });
    const note = content[0].text.split("\n").at(-1);
    assert.match(note, /^\[The sandbox refused writing "\S+a] \[exit 0\\u202e\/x", .* and \d+ more\. To ask/);
    assert.deepEqual(
      [allowIn(note).writable[0], details.refusals.length, content[0].text.length <= 3000],
      [odd, 31, true],
    );
    const short = await open({ maxOutputChars: 200 }).call("bash", { command });
    assert.match(short.content[0].text, /^[^]{0,160}\[The sandbox refused writing something]$/);
  });
});

describe("allow", SANDBOXED, () => {
  test("is read as models type it", async (t) => {
    const { tool, outside, root, fails } = sandboxedTools(t, {}, YES);
    symlinkSync(outside, join(root, "link"));
    for (const [allow, expected] of [
      [{ writable: "link", hosts: null, ports: [] }, { writable: [outside] }],
      [{ writable: ["../outside/a, b/"] }, { writable: [`${outside}/a, b/`] }],
      [{ hosts: "A.test, https://b.test/path?x https://c.test:8443" }, { hosts: ["a.test", "b.test", "c.test:8443"] }],
      [{ host: "http://127.0.0.1/" }, { hosts: ["127.0.0.1:80"] }],
      ['{"ports":"3000","hosts":["http://localhost:3001"]}', { ports: [3000, 3001] }],
      [{ ports: "[3000, 3001]" }, { ports: [3000, 3001] }],
      [{ port: 3000 }, { ports: [3000] }],
      [{ writable: null, hosts: [], ports: 0 }, undefined],
    ]) {
      const plan = await tool("bash").plan({ command: "true", allow });
      assert.deepEqual(
        plan.allow,
        expected && { writable: [], hosts: [], ports: [], ...expected },
        JSON.stringify(allow),
      );
    }
    for (const allow of [
      true,
      "a.test",
      { ports: 70_000 },
      { hosts: "*" },
      { secrets: ["a"] },
      { writable: "missing" },
    ]) {
      assert.match(await fails("bash", { command: "touch ran", allow }), /allow|Nothing was run/);
    }
    assert.deepEqual([readdirSync(outside), readdirSync(root)], [[], ["link"]]);
  });

  test("is not granted by a plan, a no, or a yes to another folder", async (t) => {
    const host = {};
    const { root, outside, tool, call, fails } = sandboxedTools(
      t,
      {},
      { approve: (plan) => !plan.allow || host.answer() },
    );
    write(outside, { "one/": "", "two/": "" });
    symlinkSync(join(outside, "one"), join(root, "link"));
    const input = { command: "touch link/a", allow: { writable: ["link"] } };
    await tool("bash").plan(input);
    host.answer = () => false;
    assert.equal((await call("bash", input)).details.refused, "denied");
    host.answer = () => {
      rmSync(join(root, "link"));
      symlinkSync(join(outside, "two"), join(root, "link"));
      return true;
    };
    assert.equal((await call("bash", input)).details.refused, "stale");
    for (const name of ["one", "two"]) await fails("bash", { command: `touch ${outside}/${name}/a` });
  });

  test("is not put to the host once it has been granted, also by a call beside it", async (t) => {
    const { ok, tool, outside } = sandboxedTools(t, {}, YES);
    const input = { command: "true", allow: { writable: [outside, "."], ports: [1] } };
    const approved = await tool("bash").plan(input);
    await Promise.all([ok("bash", input), ok("bash", input)]);
    await ok("bash", input, { approved });
    assert.deepEqual([approved.allow.ports, (await tool("bash").plan(input)).allow], [[1], undefined]);
  });

  test("makes a folder whose path ends in /", async (t) => {
    const { ok, outside } = sandboxedTools(t, {}, YES);
    await ok("bash", { command: `touch ${outside}/new/a`, allow: { writable: [`${outside}/new/`] } });
  });

  test("a fork starts with the grants so far, and neither gets the other's later ones", async (t) => {
    const set = sandboxedTools(t, {}, ({ outside }) => ({ ...YES, sandbox: { secrets: [join(outside, "own")] } }));
    write(set.outside, { "a/": "", "b/": "", "c/": "", own: SECRET });
    const touch = (name) => ({ command: `echo x > ${set.outside}/${name}/x` });
    const asking = (name) => ({ ...touch(name), allow: { writable: [join(set.outside, name)] } });
    await set.ok("bash", asking("a"));
    const fork = set.fork();
    await Promise.all([set.ok("bash", asking("b")), fork.ok("bash", asking("c"))]);
    await fork.ok("bash", touch("a"));
    await fork.fails("bash", touch("b"));
    await set.fails("bash", touch("c"));
    await fork.fails("bash", { command: `cat ${set.outside}/own` });
  });

  test("a fork does not follow a link that has taken the place of a granted folder", async (t) => {
    const set = sandboxedTools(t, { "sub/": "" }, { sandbox: { writable: ["sub"] } });
    await set.ok("bash", { command: `rmdir sub; ln -s ${set.outside} sub` });
    await set.fork().fails("bash", { command: "touch sub/a" });
    assert.deepEqual(readdirSync(set.outside), []);
  });

  test("a fork is refused once one of the set's folders is a link", (t) => {
    const set = sandboxedTools(t, {}, ({ outside }) => ({ allowFolders: [outside] }));
    rmSync(set.outside, { recursive: true });
    symlinkSync(dirname(set.outside), set.outside);
    assert.throws(() => set.fork(), { code: "ERR_INVALID_STATE" });
  });
});
