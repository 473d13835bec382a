// No tool reads what a command may not, by a name, through a link, or through one that a job makes meanwhile.
import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { readText, warmFsScanCache } from "agent-natives";
import { defineTool } from "agent-natives/tools";
import { contents, git } from "../support/files.mjs";
import { needsPrograms, write } from "../support/fixtures.mjs";
import { noise } from "../support/pictures.mjs";
import { HOME, SANDBOXED, sandboxedTools, SECRET } from "../support/sandboxed-tools.mjs";
import { patchOf } from "../support/tools.mjs";

const SSH = join(HOME, ".ssh");
const WITH_HOME = { allowFolders: [HOME] };
const hasSecret = (value) => JSON.stringify(value).includes(SECRET);

const cat = defineTool({
  name: "cat",
  description: "Shows a file.",
  inputSchema: { type: "object", properties: { path: { type: "string" } } },
  plan: ({ path }) => ({ reads: [path] }),
  run: (_, { reads: [path] }) => readFileSync(statSync(path).isFile() ? path : join(path, ".netrc"), "utf8"),
});

/** Each shows the secret's text, if it may read `key.js` in `folder`. None writes. */
const readsIn = (folder, path = `${folder}/key.js`) => [
  ["read", { path }],
  ["read", { path, outline: true }],
  ["grep", { pattern: "function", path }],
  ["grep", { pattern: "function", glob: `${folder}/*` }],
  ["grep", { pattern: "function $A() {}", path: folder, structural: true }],
  ["symbols", { name: SECRET, path: folder }],
  ["edit", { path, old_text: "shared", new_text: "other", dry_run: true }],
  ["write", { path, content: "new\n", overwrite: true, dry_run: true }],
  ["replace", { pattern: "shared", replacement: "other", path: folder, dry_run: true }],
];
const shows = ({ content }) => content[0].text.includes(`${SECRET}()`);

describe("a secret", SANDBOXED, () => {
  test("is refused by its name and through a link, in a call and in its plan", async (t) => {
    const set = sandboxedTools(t, {}, { ...WITH_HOME, extra: [cat] });
    const plain = set.open({ sandbox: false });
    symlinkSync(SSH, join(set.root, "link"));
    for (const folder of [SSH, "link"]) {
      const lists = [
        ["read", { path: folder }],
        ["glob", { pattern: `${folder}/*` }],
        ["find", { query: "key", path: folder }],
      ];
      for (const [name, input] of [...readsIn(folder), ["cat", { path: `${folder}/key.js` }], ...lists]) {
        assert.match(await set.fails(name, input), /a secret, which the sandbox hides/, name);
        assert.ok(
          !hasSecret(
            await set
              .tool(name)
              .plan(input)
              .then(({ patch, error }) => [patch, error], String),
          ),
        );
        assert.match(await plain.ok(name, input), /made_up_secret\(|key\.js/, name);
      }
    }
    assert.match(await set.fails("cat", { path: HOME }), /holds a secret/);
    assert.ok(hasSecret(await plain.ok("cat", { path: HOME })));
    assert.match(await set.ok("read", { path: "~/notes.js" }), /shared/);
  });

  test("is neither written nor made, and no lookalike leads to it", async (t) => {
    const set = sandboxedTools(t, {}, WITH_HOME);
    symlinkSync(SSH, join(set.root, "link"));
    const before = contents(SSH);
    for (const [name, input] of [
      ["write", { path: "~/.ssh/authorized_keys", content: "x" }],
      ["write", { path: "~/.aws/credentials", content: "x" }],
      ["edit", { path: "link/key.js", old_text: "shared", new_text: "x" }],
      ["apply_patch", patchOf("*** Update File: link/key.js\n@@\n-shared();\n+x")],
      ["replace", { pattern: "shared", replacement: "x", path: "link" }],
      ["read", { path: "~/.ss\u200bh/key.js" }],
      ["read", { path: "~/.net\u200brc" }],
    ]) {
      assert.doesNotMatch(await set.fails(name, input), /made_up|\.ssh\/key/);
    }
    assert.deepEqual([contents(SSH), existsSync(join(HOME, ".aws"))], [before, false]);
  });

  test("is left out of a search, which says so, whatever the index has", async (t) => {
    const set = sandboxedTools(t, {}, WITH_HOME);
    await warmFsScanCache(HOME);
    const plain = set.open({ sandbox: false });
    for (const [name, input] of [
      ["grep", { pattern: "shared", path: HOME }],
      ["grep", { pattern: "shared", path: HOME, mode: "count" }],
      ["grep", { pattern: "shared", glob: `${HOME}/**` }],
      ["grep", { pattern: "shared()", path: HOME, structural: true }],
      ["symbols", { name: "shared", references: true, path: HOME }],
      ["glob", { pattern: "*.js", path: HOME }],
      ["find", { query: "js", path: HOME }],
      ["replace", { pattern: "shared", replacement: "other", path: HOME, dry_run: true }],
    ]) {
      const text = await set.ok(name, input);
      assert.match(text, /notes\.js[^]*secret: .*\(hidden by the sandbox\)/, name);
      assert.doesNotMatch(text, /key\.js|netrc:|made_up/, name);
      assert.match(await plain.ok(name, input), /key\.js/, name);
    }
    for (const scope of [{ path: HOME }, { glob: `${HOME}/**` }]) {
      const [right, wrong] = await Promise.all(
        [SECRET, "wrong_guess"].map((pattern) => set.call("grep", { pattern, ...scope })),
      );
      assert.deepEqual(right, wrong);
    }
  });

  test("is also the store, and the host's own process", async (t) => {
    const set = sandboxedTools(t, {}, { allowFolders: ["/"] });
    await set.ok("write", { path: "a", content: "a" });
    for (const path of [set.store, "/proc/self/status"]) {
      assert.match(await set.fails("read", { path }), /a secret/);
      await set.open({ sandbox: false }).ok("read", { path });
    }
  });

  test("is no list of names to ignore", async (t) => {
    const set = sandboxedTools(t, { "shared();": "" });
    git(set.root, ["init", "-q"]);
    git(set.root, ["config", "core.excludesFile", join(HOME, ".netrc")]);
    assert.match(await set.ok("glob", { pattern: "s*" }), /^shared/);
    assert.match(await set.open({ sandbox: false }).ok("glob", { pattern: "s*" }), /1 ignored/);
  });

  test("in a step from before the sandbox is neither shown nor put back", async (t) => {
    const plain = sandboxedTools(t, {}, ({ outside }) => ({ sandbox: false, allowFolders: [outside] }));
    const path = join(plain.outside, "key");
    await plain.ok("write", { path, content: `${SECRET}\n` });
    const set = plain.open({ state: await plain.save(), sandbox: { secrets: [path] } });
    for (const name of ["changes", "undo"]) assert.match(await set.fails(name, {}), /a secret which the sandbox hides/);
    assert.ok(hasSecret(await plain.ok("changes", {})) && existsSync(path));
  });

  test("is not kept from the host's own code", async (t) => {
    let lines;
    const approve = async () => Boolean(({ lines } = await readText(join(HOME, ".netrc"))));
    await sandboxedTools(t, {}, { approve }).ok("read", { path: "." });
    assert.ok(hasSecret(lines));
  });
});

test("the tools change files as they do with no sandbox", SANDBOXED, async (t) => {
  const set = sandboxedTools(t, { "a/b.js": "f(1);\n", gone: "x\n" }, ({ outside }) => ({
    allowFolders: [outside],
    maxOutputChars: 500,
  }));
  write(set.root, { "picture.png": noise(4, 4) });
  symlinkSync("a", join(set.root, "link"));
  symlinkSync("gone", join(set.root, "other"));
  const [before, mark] = [contents(set.root), set.mark()];
  await set.ok("write", { path: join(set.outside, "new/deep/file"), content: "x\n" });
  await set.ok("edit", { path: "link/b.js", old_text: "1", new_text: "2" });
  await set.ok("replace", { pattern: "f($A)", replacement: "g($A)", structural: true });
  await set.ok(
    "apply_patch",
    patchOf("*** Update File: link/b.js\n*** Move to: c/d.js\n@@\n-g(2);\n+h(2);\n*** Delete File: other"),
  );
  await set.ok("bash", { command: "mkdir many; touch many/{1..40}; chmod 700 c; rm gone" });
  assert.equal(set.file("c/d.js"), "h(2);\n");
  assert.equal((await set.call("read", { path: "picture.png" })).content[1].type, "image");
  const [, saved] = /read (\S+) with/.exec(await set.ok("bash", { command: "seq 1000" }));
  assert.match(await set.ok("read", { path: saved, offset: 499, limit: 1 }), /^500\t500/);
  await set.rewind(mark, { force: true });
  assert.deepEqual([contents(set.root), readdirSync(set.outside)], [before, []]);
  await set.close();
  assert.ok(!existsSync(join(saved, "..")));
});

/** Exchanges two names as fast as it can. Neither is ever missing. */
const SWAPPER = `import ctypes, sys
swap, (one, other) = ctypes.CDLL(None).renameat2, map(str.encode, sys.argv[1:])
print("swapping", flush=True)
while True: swap(-100, one, -100, other, 2)
`;

const NAMES = Array.from({ length: 40 }, (_, index) => String(index));

async function startSwapping(set, name) {
  const started = await set.ok("bash", { command: `python3 swap.py ${name} spare`, background: true });
  if (!started.includes("swapping")) await set.ok("job", { action: "wait", text: "swapping" });
}

describe("while a job swaps a name for a link", { ...needsPrograms("python3"), ...SANDBOXED }, () => {
  /**
   * Repeats `attempt` with no sandbox until it gets out, and then with one for several times as long.
   * `linkTo(set)` is where the link in the place of `name` leads.
   */
  async function race(t, name, linkTo, attempt) {
    let attempts = 0;
    for (const sandbox of [false, true]) {
      const set = sandboxedTools(
        t,
        { "sub/key.js": "function own() {}\nshared();\n", "swap.py": SWAPPER },
        { sandbox },
      );
      symlinkSync(linkTo(set), join(set.root, "spare"));
      await startSwapping(set, name);
      if (sandbox) {
        for (let round = 0; round < Math.min(300, 40 + 2 * attempts); round++)
          assert.equal(await attempt(set, round), false);
      } else {
        while (!(await attempt(set, attempts)))
          if (++attempts > 2000) return t.skip("this machine does not lose the race");
      }
      assert.equal((await set.call("job", { action: "read" })).details.running, true);
      await set.close();
    }
  }

  const anyShows = (calls) => async (set) => (await Promise.all(calls.map((call) => set.call(...call)))).some(shows);
  const GROUPS = {
    read: readsIn("sub").slice(0, 2),
    "a search": [...readsIn("sub").slice(2, 6), ["grep", { pattern: "function" }]],
  };
  for (const [title, calls] of Object.entries(GROUPS)) {
    test(`${title} does not show a secret`, async (t) => {
      await race(t, "sub", () => SSH, anyShows(calls));
      await race(t, "sub/key.js", () => join(SSH, "key.js"), anyShows(calls));
    });
  }

  test("a secret picture is not shown", async (t) => {
    write(SSH, { "pictures/key.js": noise(7, 7) });
    await race(
      t,
      "sub",
      ({ root }) => (write(root, { "sub/key.js": noise(2, 2) }), join(SSH, "pictures")),
      async ({ call }) => (await call("read", { path: "sub/key.js" })).content[0].text.includes("7×7"),
    );
  });

  test("the diffs of the file tools do not show one", async (t) => {
    await race(t, "sub", () => SSH, anyShows(readsIn("sub").slice(6)));
  });

  test("a checkpoint does not take one in", async (t) => {
    write(SSH, Object.fromEntries(NAMES.map((name) => [`many/${name}`, `${SECRET}()\n`])));
    const linkTo = ({ root }) => {
      write(root, Object.fromEntries(NAMES.map((name) => [`sub/${name}`, "own\n"])));
      return join(SSH, "many");
    };
    await race(t, "sub", linkTo, async ({ call }) => {
      await call("bash", { command: "true" });
      return shows(await call("changes", {}));
    });
  });

  test("nothing is written outside", async (t) => {
    await race(
      t,
      "sub",
      ({ outside }) => outside,
      async ({ call, outside }, round) => {
        await call("write", { path: `sub/${round}`, content: "x" });
        await call("write", { path: `sub/in${round}/a`, content: "x" });
        await call("apply_patch", patchOf(`*** Add File: sub/p${round}\n+x`));
        return readdirSync(outside).length > 0;
      },
    );
  });

  test("an undo puts nothing outside", async (t) => {
    const files = Object.fromEntries(NAMES.map((name) => [`sub/${name}`, "x"]));
    async function getsOut(sandbox) {
      const set = sandboxedTools(t, { ...files, "swap.py": SWAPPER }, { sandbox });
      symlinkSync(set.outside, join(set.root, "spare"));
      const { step } = (await set.call("bash", { command: "rm sub/*" })).details;
      await startSwapping(set, "sub");
      for (let round = 0; round < 5; round++) await set.call("undo", { step, force: true });
      await set.close();
      return readdirSync(set.outside).length > 0;
    }
    let attempts = 0;
    while (!(await getsOut(false))) if (++attempts > 100) return t.skip("this machine does not lose the race");
    for (let round = 0; round < Math.min(20, 5 + 2 * attempts); round++) assert.equal(await getsOut(true), false);
  });
});
