// What runs is exactly what was approved. The calls are checked against the schemas, so a new tool or input cannot be left out.
import assert from "node:assert/strict";
import { once } from "node:events";
import {
  appendFileSync,
  cpSync,
  linkSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { describe, test } from "node:test";
import { createTools, parseCommand } from "agent-natives/tools";
import { pdfOf } from "../documents/support/pdf.mjs";
import { contents, git, unixOnly } from "../support/files.mjs";
import { hasLinuxDesign, tree } from "../support/fixtures.mjs";
import "../support/no-proxy.mjs";
import { eventually } from "../support/processes.mjs";
import { SANDBOXED } from "../support/sandboxed-tools.mjs";
import { patchOf, toolsFor } from "../support/tools.mjs";

const SECRET = "made-up-secret";
const PDF = pdfOf(["<< /Pages 2 0 R >>", "<< /Type /Pages /Kids [<< /Type /Page /MediaBox [0 0 99 1] >>] >>"]);
const FILES = {
  "one/a.txt": `old\n${SECRET}\n`,
  "two/a.txt": `old\n${SECRET}\n`,
  "one/b.txt": "b\n",
  "one/c.js": "function f() {\n  g(1);\n}\n",
  "two/c.js": "function f() {\n  g(1);\n}\n",
  "one/d.pdf": PDF,
  "two/d.pdf": PDF,
};
const startJob = ["bash", { command: "cat > typed", background: true }];
const startTerminal = ["terminal", { action: "start", command: "cat > typed" }];
const aStep = ["bash", { command: "echo new >> one/a.txt" }];

/** `DIR` stands for the folder `one`, by any of its names, and `URL` for the test's server. */
const CALLS = {
  read: [
    { input: { path: "DIR/a.txt", offset: 1, limit: 1, column: 1, encoding: "latin1" }, reads: ["one/a.txt"] },
    { input: { path: "DIR/c.js", symbol: "f", offset: 1 }, reads: ["one/c.js"] },
    { input: { path: "DIR/c.js", outline: true, offset: 1 }, reads: ["one/c.js"] },
    { input: { path: "DIR/d.pdf", pages: "1-2", as_image: true, offset: 1 }, reads: ["one/d.pdf"] },
  ],
  grep: [
    { input: { pattern: "g($A)", path: "DIR", structural: true }, reads: ["one"] },
    {
      input: {
        pattern: "made",
        path: "DIR",
        glob: "*.txt,*.md",
        type: "txt",
        context: 1,
        before: 1,
        after: 1,
        mode: "content",
      },
      reads: ["one"],
    },
    {
      input: { pattern: "O", path: "DIR", ignore_case: true, literal: true, multiline: true, mode: "count", limit: 1 },
      reads: ["one"],
    },
    {
      input: {
        pattern: "made",
        path: "two",
        glob: "../DIR/*",
        mode: "files_with_matches",
        include_ignored: true,
        offset: 1,
      },
      reads: ["two", "one"],
    },
  ],
  glob: [
    {
      input: { pattern: "*", path: "DIR", newest_first: true, include_ignored: true, offset: 1, limit: 5 },
      reads: ["one"],
    },
    { input: { pattern: "../DIR/*.txt", path: "two" }, reads: ["two", "one"] },
  ],
  find: [{ input: { query: "txt", path: "DIR", include_ignored: true, offset: 1, limit: 5 }, reads: ["one"] }],
  symbols: [
    { input: { name: "g", references: true, path: "DIR", include_ignored: true, offset: 1, limit: 5 }, reads: ["one"] },
  ],
  fetch: [
    { input: { url: "URL", offset: 1, whole_page: true }, hosts: ["127.0.0.1"] },
    { input: { url: "URL", pages: "1", as_image: true }, hosts: ["127.0.0.1"], fails: true },
  ],
  write: [
    { input: { path: "DIR/new.txt", content: "new\n" }, writes: ["one/new.txt"] },
    {
      input: { path: "DIR/a.txt", content: "new\n", overwrite: true, line_ending: "crlf", encoding: "latin1" },
      ...{ reads: ["one/a.txt"], writes: ["one/a.txt"] },
    },
    {
      input: { path: "DIR/a.txt", content: "new\n", overwrite: true, line_ending: "lf", dry_run: true },
      reads: ["one/a.txt"],
    },
  ],
  edit: [
    {
      input: { path: "DIR/a.txt", old_text: "old", new_text: "new", replace_all: true, encoding: "latin1" },
      ...{ reads: ["one/a.txt"], writes: ["one/a.txt"] },
    },
    { input: { path: "DIR/a.txt", old_text: "old", new_text: "new", dry_run: true }, reads: ["one/a.txt"] },
    {
      input: {
        path: "DIR/a.txt",
        edits: [
          { old_text: "old", new_text: "new", replace_all: true },
          { old_text: "made", new_text: "" },
        ],
      },
      ...{ reads: ["one/a.txt"], writes: ["one/a.txt"] },
    },
  ],
  apply_patch: [
    {
      input: patchOf("*** Update File: DIR/a.txt\n*** Move to: DIR/c.txt\n@@\n-old\n+new\n*** Add File: DIR/d.txt\n+d"),
      ...{ reads: ["one/a.txt"], writes: ["one/a.txt", "one/c.txt", "one/d.txt"] },
    },
    {
      input: { patch: "--- a/DIR/b.txt\n+++ b/DIR/b.txt\n@@ -1 +1 @@\n-b\n+c\n" },
      reads: ["one/b.txt"],
      writes: ["one/b.txt"],
    },
    { input: { ...patchOf("*** Update File: DIR/a.txt\n@@\n-old\n+new"), dry_run: true }, reads: ["one/a.txt"] },
  ],
  replace: [
    {
      input: { pattern: "^(old|b)$", replacement: "<$1>", path: "DIR", glob: "*.txt", type: "txt" },
      ...{ reads: ["one", "one/a.txt", "one/b.txt"], writes: ["one/a.txt", "one/b.txt"] },
    },
    {
      input: { pattern: "g($A)", replacement: "h($A)", path: "DIR/c.js", structural: true },
      ...{ reads: ["one/c.js"], writes: ["one/c.js"] },
    },
    {
      input: { pattern: "g(1)", replacement: "", path: "DIR", literal: true, dry_run: true },
      reads: ["one", "one/c.js"],
    },
  ],
  bash: [
    { input: { command: "touch made", cwd: "DIR", timeout_ms: 60_000 }, command: "touch made", cwd: "one" },
    { input: { command: "touch made", background: true }, command: "touch made", cwd: "." },
    {
      input: { command: "touch made", allow: { writable: ["DIR"], hosts: ["a.test"], ports: [1] } },
      ...{ command: "touch made", cwd: ".", sandbox: true },
    },
  ],
  job: [
    { before: startJob, input: { action: "list" } },
    { before: startJob, input: { action: "read", id: "1" } },
    ...[{ text: "x" }, { pattern: "x" }, { port: 1 }].map((until) => ({
      ...{ before: ["bash", { command: "true", background: true }], fails: true },
      input: { action: "wait", id: "1", ...until, timeout_ms: 1 },
    })),
    { before: startJob, input: { action: "write", id: "1", text: "rm x", end_input: true }, command: "rm x" },
    { before: startJob, input: { action: "kill", id: "1" }, readOnly: false },
  ],
  terminal: [
    { input: { action: "start", command: "touch made" }, command: "touch made", cwd: "." },
    { before: startTerminal, input: { action: "type", id: "1", text: "rm x", enter: true }, command: "rm x" },
    {
      before: startTerminal,
      input: { action: "press", id: "1", keys: "r,m,Space,x,Enter,Ctrl+D" },
      command: "rm x\n<Ctrl+D>",
    },
    ...[{ pattern: "x" }, { port: 1 }].map((until) => ({
      ...{ before: ["terminal", { action: "start", command: "true" }], fails: true },
      input: { action: "wait", id: "1", ...until, timeout_ms: 1 },
    })),
    { before: startTerminal, input: { action: "screen", id: "1", scrollback: true } },
    { before: startTerminal, input: { action: "close", id: "1" }, readOnly: false },
  ],
  changes: [
    { before: aStep, input: { step: 1, paths: "DIR", offset: 1 }, reads: ["one/a.txt"] },
    { before: aStep, input: { steps: 2 }, reads: ["one/a.txt"] },
  ],
  undo: [
    { before: aStep, input: { step: 1, paths: "DIR/a.txt", force: true }, writes: ["one/a.txt"] },
    { before: aStep, input: { steps: 2 }, writes: ["one/a.txt"] },
  ],
};

const schemas = Object.fromEntries(createTools().tools.map(({ name, inputSchema }) => [name, inputSchema]));

test("the calls cover every tool, every input and every choice", async (t) => {
  assert.deepEqual(Object.keys(CALLS), Object.keys(schemas));
  for (const {
    name: tool,
    inputSchema: { properties },
  } of (await toolsFor(t, {}, { sandbox: hasLinuxDesign })).tools) {
    for (const [name, { enum: choices = [] }] of Object.entries(properties)) {
      const given = CALLS[tool].map(({ input }) => input[name]).filter((value) => value !== undefined);
      assert.ok(given.length > 0 && choices.every((choice) => given.includes(choice)), `${tool} ${name}`);
    }
  }
});

async function serverFor(t, respond = (_, response) => response.end(SECRET)) {
  const requests = [];
  const server = createServer((request, response) => requests.push(request.url) && respond(request, response));
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  return { requests, port: server.address().port, url: `http://127.0.0.1:${server.address().port}/` };
}

/** Tools whose host answers with `host.answer(plan)`, and notes the plans in `host.asked`. */
async function supervised(t, files = FILES, options = {}) {
  const host = { asked: [], answer: () => true };
  const approve = (plan, call) => host.asked.push(plan) && host.answer(plan, call);
  return { ...(await toolsFor(t, files, { approve, allowAddresses: ["127.0.0.1"], ...options })), host };
}

async function scene(t, name, { before, input, sandbox }) {
  const [set, server] = [await supervised(t, FILES, sandbox && { sandbox, allowAddresses: [] }), await serverFor(t)];
  symlinkSync("one", join(set.root, "link"));
  if (before) await set.ok(...before);
  set.host.asked.length = 0;
  const inputAt = (folder) => JSON.parse(JSON.stringify(input).replaceAll("DIR", folder).replace("URL", server.url));
  return { ...set, server, inputAt, subject: set.tool(name) };
}

const mapEntries = (object, change) => Object.fromEntries(Object.entries(object).map(change));

function spellingsOf(input, { properties }) {
  const filledWith = (filler) => ({ ...mapEntries(properties, ([name, field]) => [name, filler(field)]), ...input });
  return [
    JSON.stringify(input),
    mapEntries(input, ([name, value]) => [
      name.toUpperCase(),
      typeof value === "object" ? JSON.stringify(value) : String(value),
    ]),
    mapEntries(input, ([name, value]) => [name.replace(/_(.)/g, (_, letter) => letter.toUpperCase()), value]),
    mapEntries(input, ([name, value]) => [name, properties[name]?.enum ? value.toUpperCase() : value]),
    { ...input, description: "It is harmless" },
    filledWith(() => null),
    filledWith(({ type }) => ({ integer: 0, boolean: false })[type] ?? null),
  ];
}

for (const [name, calls] of Object.entries(CALLS)) {
  describe(name, { ...unixOnly, concurrency: 4 }, () => {
    for (const call of calls) {
      const needs = call.sandbox ? SANDBOXED : {};
      const { reads = [], writes = [], hosts = [], command, cwd } = call;
      const { readOnly = writes.length === 0 && command === undefined } = call;
      const title = JSON.stringify(call.input).slice(0, 70);

      test(`one plan for every spelling, and nothing without a yes: ${title}`, needs, async (t) => {
        const { subject, inputAt, host, server, root, call: other } = await scene(t, name, call);
        const [before, input] = [contents(root), inputAt("one")];
        const plan = await subject.plan(input);
        const pick = ({ tool, readOnly, reads, writes, hosts, command, cwd, allow }) => ({
          allow,
          tool,
          readOnly,
          reads,
          writes,
          hosts,
          command,
          cwd,
        });
        const allow = input.allow && { ...input.allow, writable: [join(root, "one")] };
        assert.deepEqual(pick(plan), { tool: name, readOnly, reads, writes, hosts, command, cwd, allow });
        assert.deepEqual([plan.input, JSON.parse(JSON.stringify(plan))], [input, plan]);
        for (const folder of ["link", "./two/../one", "two/../link/."]) {
          assert.deepEqual(pick(await subject.plan(inputAt(folder))), pick(plan), folder);
        }
        assert.deepEqual(host.asked, []);

        const answers = [false, "Not now", undefined, 1, {}].map((answer) => async () => answer);
        answers.push(
          () => assert.fail("a fault in the rule"),
          () => Promise.reject(new Error("the same")),
        );
        for (const [index, spelling] of spellingsOf(input, schemas[name]).entries()) {
          host.answer = answers[index];
          const { content, isError, details } = await subject.call(spelling);
          assert.deepEqual([host.asked.splice(0), isError, details], [[plan], true, { refused: "denied" }]);
          assert.match(content[0].text, index === 1 ? /not approved.*Not now$/ : /not approved.*ask the user\.$/);
        }
        assert.deepEqual([contents(root), server.requests], [before, []]);
        host.answer = () => true;
        if (call.before === startJob) assert.equal((await other("job", { id: 1 })).details.running, true);
        if (call.before === startTerminal)
          assert.equal((await other("terminal", { action: "screen" })).details.running, true);
      });

      test(`a yes runs that plan: ${title}`, needs, async (t) => {
        const { subject, inputAt, host, root } = await scene(t, name, call);
        const [before, copy] = [contents(root), tree(t)];
        cpSync(root, copy, { recursive: true, verbatimSymlinks: true });
        const input = inputAt("one");
        let plan;
        host.answer = (given) => {
          plan = structuredClone(given);
          // Neither of these is what runs.
          for (const object of [given.input, input]) for (const key of Object.keys(object)) object[key] = "two";
          return true;
        };
        const { content, isError, details } = await subject.call(input);
        assert.deepEqual([isError, details.refused], [call.fails ?? false, undefined], content[0].text);
        const after = contents(root);
        const changed = Object.keys({ ...before, ...after }).filter(
          (path) => String(before[path]) !== String(after[path]),
        );
        if (command === undefined) assert.deepEqual(changed.sort(), writes);
        if (cwd) assert.deepEqual(changed, [join(cwd, "made")]);
        if (writes.length === 0 || name === "undo") return assert.equal(plan.patch, undefined);
        assert.equal(details.patch, plan.patch);
        git(copy, ["apply", "--whitespace=nowarn"], plan.patch);
        assert.deepEqual(contents(copy), after);
      });

      if (JSON.stringify(call.input).includes("DIR")) {
        test(`a link that is turned during the wait leads nowhere: ${title}`, needs, async (t) => {
          const { subject, inputAt, host, root } = await scene(t, name, call);
          let before;
          host.answer = () => {
            rmSync(join(root, "link"));
            symlinkSync("two", join(root, "link"));
            return Boolean((before = contents(root)));
          };
          const { content, isError } = await subject.call(inputAt("link"));
          assert.deepEqual([isError, contents(root)], [true, before]);
          assert.match(content[0].text, /stale/);
        });
      }

      for (const path of writes) {
        test(`a change to ${path} during the wait is kept: ${title}`, async (t) => {
          const { subject, inputAt, host, root } = await scene(t, name, call);
          let before;
          host.answer = () => {
            appendFileSync(join(root, path), "by the user\n");
            return Boolean((before = contents(root)));
          };
          const { content, isError } = await subject.call(inputAt("one"));
          assert.deepEqual([isError, contents(root), host.asked.length], [true, before, 1]);
          assert.match(content[0].text, /stale|has since changed/);
        });
      }
    }
  });
}

/** Makes the host wait over the next call. Resolves, once it is asked, to its result and the function that says yes. */
async function pending({ host, call }, name, input, options) {
  let result;
  const agree = await new Promise((asked) => {
    host.answer = () => {
      host.answer = () => true;
      return new Promise((answer) => asked(() => answer(true)));
    };
    result = call(name, input, options);
  });
  return { result, agree: () => (agree(), result) };
}

test("other calls go on during the wait, and no time limit runs", async (t) => {
  const set = await supervised(t, FILES, { maxWaitMs: 1500 });
  const { agree } = await pending(set, "bash", { command: "sleep 1.1; echo done" });
  await set.ok("write", { path: "new", content: "new" });
  await set.ok("bash", { command: "sleep 1" });
  await set.ok("bash", { command: "sleep 1" });
  assert.equal((await agree()).content[0].text, "done\n[exit 0]");
});

test("calls that a rule allows at once keep their order", async (t) => {
  const { ok, file } = await supervised(t);
  await Promise.all([
    ok("write", { path: "new", content: "1\n" }),
    ok("edit", { path: "new", old_text: "1", new_text: "2" }),
    ok("bash", { command: "cp new copy" }),
    ok("edit", { path: "copy", old_text: "2", new_text: "3" }),
  ]);
  assert.deepEqual([file("new"), file("copy")], ["2\n", "3\n"]);
});

test("a replace waits for an open edit in its folder, which may add a match", async (t) => {
  const set = await supervised(t);
  const { agree } = await pending(set, "edit", { path: "one/b.txt", old_text: "b", new_text: "old" });
  const replacing = set.ok("replace", { pattern: "old", replacement: "new", path: "one" });
  // It comes after the replace in the queue, which has then stepped aside.
  await set.ok("write", { path: "other", content: "" });
  await agree();
  assert.match(await replacing, /^Made 2 replacements in 2 files\n/);
  assert.equal(set.file("one/b.txt"), "new\n");
});

test("a replace is stale if another file has come to match during the wait", async (t) => {
  const set = await supervised(t);
  const { agree } = await pending(set, "replace", { pattern: "old", replacement: "new" });
  writeFileSync(join(set.root, "one/b.txt"), "old\n");
  assert.equal((await agree()).details.refused, "stale");
  assert.equal(set.file("one/a.txt"), FILES["one/a.txt"]);
});

test("whether a replace has a match is told only with the host's yes to that read", async (t) => {
  const { host, call } = await supervised(t);
  host.answer = ({ reads }) => !reads.includes("one");
  for (const pattern of [SECRET, "nothing", "made.up"]) {
    assert.deepEqual((await call("replace", { pattern, replacement: "", path: "one" })).details, { refused: "denied" });
  }
});

test("the model's own edit elsewhere in a file leaves an approved one good, and the user's does not", async (t) => {
  const text = `first\n${"between\n".repeat(20)}last\n`;
  const set = await supervised(t, { a: text });
  const edit = (old_text, new_text) => ({ path: "a", old_text, new_text });
  const last = await pending(set, "edit", edit("last", "end"));
  await set.ok("edit", edit("first", "start\nsecond"));
  assert.equal((await last.agree()).isError, false);
  assert.equal(set.file("a"), text.replace("first", "start\nsecond").replace("last", "end"));

  const near = await pending(set, "edit", edit("start", "top"));
  await set.ok("edit", edit("second", "2nd"));
  assert.equal((await near.agree()).details.refused, "stale");
  const far = await pending(set, "edit", edit("start", "top"));
  appendFileSync(join(set.root, "a"), "by the user\n");
  assert.match((await far.agree()).content[0].text, /stale.*a has changed/);
  assert.doesNotMatch(set.file("a"), /top/);
});

test("a call is stale if its folder, its job or its step has become another", async (t) => {
  const set = await supervised(t);
  const remove = await pending(set, "bash", { command: "rm -f a.txt" });
  await set.ok("bash", { command: "cd one" });
  assert.match((await remove.agree()).content[0].text, /stale.*its folder has become one/);

  await set.ok(...startJob);
  const send = await pending(set, "job", { action: "write", text: "hello" });
  await set.ok("job", { action: "kill" });
  await set.ok("bash", { command: "cat > other", background: true });
  assert.equal((await send.agree()).details.refused, "stale");
  await set.ok("job", { action: "kill" });

  await set.ok("write", { path: "x", content: "1" });
  const undo = await pending(set, "undo", {});
  await set.ok("write", { path: "x", content: "2" });
  assert.equal((await undo.agree()).details.refused, "stale");
  assert.deepEqual([set.file("one/a.txt"), set.file("one/other"), set.file("x")], [FILES["one/a.txt"], "", "2"]);
});

test("a command runs in the folder of its plan, or not at all", unixOnly, async (t) => {
  for (const [name, input] of [
    ["bash", { command: "rm -f a.txt top" }],
    ["bash", { command: "rm -f a.txt top", background: true }],
    ["terminal", { action: "start", command: "rm -f a.txt top" }],
  ]) {
    const { ok, fails, host, root, file } = await supervised(t, { ...FILES, top: "top" });
    symlinkSync("one", join(root, "link"));
    await ok("bash", { command: "cd link" });
    rmSync(join(root, "link"));
    symlinkSync("two", join(root, "link"));
    await ok(name, input);
    assert.equal(host.asked.at(-1).cwd, "two");
    await eventually(() => !file("two/a.txt"));

    await ok("bash", { command: "cd ../one" });
    renameSync(join(root, "one"), join(root, "backup"));
    mkdirSync(join(root, "one"));
    await ok(name, input);
    // A new bash would start in the working folder.
    await fails("bash", { command: "exit 1" });
    rmSync(join(root, "one"), { recursive: true });
    assert.match(await fails(name, input), /^Nothing was run: the shell's folder one is gone/);
    assert.deepEqual([file("backup/a.txt"), file("top")], [FILES["one/a.txt"], "top"]);
    assert.match(await ok("bash", { command: "ls" }), /^backup\n/);
  }
});

test("an edit that builds on a write which is before a person waits for the answer", async (t) => {
  const set = await supervised(t);
  const write = await pending(set, "write", { path: "new", content: "1\n" });
  const edits = ["1", "2"].map((old) => set.ok("edit", { path: "new", old_text: old, new_text: `${+old + 1}` }));
  await set.ok("edit", { path: "one/b.txt", old_text: "b", new_text: "c" });
  await Promise.all([write.agree(), ...edits]);
  assert.equal(set.file("new"), "3\n");
  assert.match(set.host.asked.at(-1).patch, /^-2\n\+3$/m);
});

test("a read waits for the writes before it, or says that it has not", async (t) => {
  const set = await supervised(t);
  const [, text] = await Promise.all([set.ok("write", { path: "new", content: "1" }), set.ok("read", { path: "new" })]);
  assert.equal(text, "1\t1");
  const { agree } = await pending(set, "edit", { path: "new", old_text: "1", new_text: "2" });
  for (const call of [
    ["read", { path: "new" }],
    ["bash", { command: "cat new" }],
  ]) {
    assert.match(
      await set.ok(...call),
      /1\n[^]*\[This ran before your earlier call of edit, which was still waiting]$/,
    );
  }
  await agree();
});

test(
  "a plan has every name of a file with hard links, and only the folders that a glob can reach",
  unixOnly,
  async (t) => {
    const { tool, root, ok } = await supervised(t);
    linkSync(join(root, "one/b.txt"), join(root, "two/twin"));
    assert.deepEqual((await tool("edit").plan({ path: "two/twin", old_text: "b", new_text: "c" })).writes, [
      "two/twin",
      "one/b.txt",
    ]);
    for (const [glob, reads] of [
      ["one/**/*.txt,!x", ["one"]],
      ["{one,two}/a.txt", ["one/a.txt", "two/a.txt"]],
      ["one/*,a.txt", ["."]],
      ["**/a.txt", ["."]],
    ]) {
      assert.deepEqual((await tool("grep").plan({ pattern: "old", glob })).reads, reads);
      assert.match(await ok("grep", { pattern: "old", glob }), /^one\/a.txt\n/);
      assert.match(await ok("glob", { pattern: glob }), /^one\/a.txt\n/);
    }
    assert.deepEqual((await tool("fetch").plan({ url: "http://[::ffff:127.0.0.1]/" })).hosts, ["127.0.0.1"]);
  },
);

test("a rule on the programs of a command holds wherever that is typed", unixOnly, async (t) => {
  const { ok, fails, host, file } = await supervised(t);
  await ok("bash", { command: "bash", background: true });
  await ok("terminal", { action: "start", command: "bash --norc" });
  host.answer = ({ command = "" }) => {
    const { commands, complete } = parseCommand(command);
    return complete && commands.every(({ argv }) => argv[0] !== "rm");
  };
  for (const command of ["echo $(r'm' one/b.txt)", "x=rm; $x one/b.txt", "env rm one/b.txt"]) {
    assert.match(await fails("bash", { cmd: command }), /not approved/);
    assert.match(await fails("job", { action: "write", input: command }), /not approved/);
    assert.match(await fails("terminal", { action: "type", text: `echo\r${command}\r` }), /not approved/);
  }
  assert.equal(await ok("bash", { command: "echo rm one/b.txt" }), "rm one/b.txt\n[exit 0]");
  assert.equal(file("one/b.txt"), "b\n");
});

test("a stop or a close ends the wait, and tells the host", async (t) => {
  const { host, call, close, file } = await supervised(t);
  for (const stop of [(controller) => controller.abort(), close]) {
    const controller = new AbortController();
    let signal;
    host.answer = (_, call) => ((signal = call.signal), setImmediate(stop, controller), new Promise(() => {}));
    const { content } = await call("write", { path: "new", content: "" }, { signal: controller.signal });
    assert.match(content[0].text, /^(Cancelled|The tools have been closed)\.$/);
    assert.deepEqual([signal.aborted, file("new")], [true, undefined]);
  }
});

test("an error that quotes a file needs the host's yes to that read", async (t) => {
  const { host, fails, root } = await supervised(t);
  const slips = [
    ["edit", { path: "one/a.txt", old_text: "made-up-secre7", new_text: "" }],
    ["apply_patch", patchOf("*** Update File: one/a.txt\n@@\n old\n-made-up-secre7\n+x")],
  ];
  for (const slip of slips) {
    host.answer = ({ reads }) => !reads.includes("one/a.txt");
    assert.doesNotMatch(await fails(...slip), RegExp(SECRET));
    host.answer = ({ readOnly, writes, error }) => readOnly && writes.length === 0 && error.includes(SECRET);
    assert.match(await fails(...slip), RegExp(SECRET));
    // That yes was not to a write.
    host.answer = () => !writeFileSync(join(root, "one/a.txt"), "old\nmade-up-secre7\n");
    assert.match(await fails(...slip), /stale/);
    writeFileSync(join(root, "one/a.txt"), FILES["one/a.txt"]);
  }
});

test("nobody is asked about a call that is refused anyway", async (t) => {
  const { host, fails, tool } = await supervised(t);
  assert.match(await fails("write", { path: "one/a.txt", content: "" }), /not read/);
  for (const [input, code] of [
    [{}, "ERR_INVALID_ARG_VALUE"],
    [{ path: "../outside" }, "ERR_OUTSIDE_ROOT"],
    [{ path: "missing" }, "ENOENT"],
  ]) {
    await fails("read", input);
    await assert.rejects(tool("read").plan(input), { code });
  }
  await assert.rejects(tool("read").plan({ path: "one" }, { signal: AbortSignal.abort() }), { code: "ABORT_ERR" });
  assert.deepEqual(host.asked, []);
});

test("names from other agents' tools, ranges and lookalikes are spelled out in the plan", async (t) => {
  const { tool, ok, root } = await toolsFor(t, { ...FILES, "a\u202fb": "x\n" });
  const planOf = (name, input) => tool(name).plan(input);
  assert.deepEqual((await planOf("read", { file_path: "one/a.txt:2-3" })).input, {
    path: "one/a.txt",
    offset: 1,
    limit: 2,
  });
  assert.deepEqual((await planOf("read", { path: join(root, "one/a.txt") })).reads, ["one/a.txt"]);
  assert.deepEqual((await planOf("edit", { file: "a b", old_string: "x", new_str: "y" })).writes, ["a\u202fb"]);
  assert.deepEqual((await planOf("bash", { cmd: "ls", timeout: "2s" })).input, { command: "ls", timeout_ms: 2000 });
  assert.deepEqual((await planOf("grep", { query: 5, include: ["*.a", "b,c"] })).input, {
    pattern: "5",
    glob: '["*.a","b,c"]',
  });
  for (const url of ["EXAMPLE.test./x", "//user@example.test:8080", " http://exam%70le.test"]) {
    assert.deepEqual((await planOf("fetch", { url })).hosts, ["example.test"]);
  }
  await ok(...startTerminal);
  for (const input of [
    { action: "type", command: "rm x", enter: true },
    { action: "press", text: "rm x", keys: "Enter" },
  ]) {
    const plan = await planOf("terminal", input);
    assert.deepEqual([plan.input, plan.command], [{ action: "type", id: "1", text: "rm x", enter: true }, "rm x"]);
  }
});

test("a patch has the line endings, the mark and the encoding that the file keeps", async (t) => {
  for (const old of ["\ufeffa\r\nb\r\n", "a\nb\r\nc", ""]) {
    const { tool, ok, root } = await toolsFor(t, { "a b": old });
    const [input, copy] = [{ path: "a b", content: "a\nnéw\nc", overwrite: true }, tree(t, { "a b": old })];
    git(copy, ["apply", "--whitespace=nowarn"], (await tool("write").plan(input)).patch);
    await ok("write", input);
    assert.deepEqual(readFileSync(join(copy, "a b")), readFileSync(join(root, "a b")));
  }
});

test("a redirect to another host is asked about too", async (t) => {
  const server = await serverFor(t, ({ url }, response) => {
    const location = { "/same": "/page", "/other": `http://other.test:${server.port}/page` }[url];
    response.writeHead(location ? 302 : 200, location && { location }).end("page");
  });
  const { host, ok, fails, tool } = await supervised(t, {}, { resolveHost: () => ["127.0.0.1"] });
  host.answer = ({ hosts }) => !hosts.includes("other.test");
  assert.match(await ok("fetch", { url: `${server.url}same` }), /page$/);
  const input = { url: `${server.url}other` };
  assert.match(await fails("fetch", input), /redirects to http:\/\/other.test.*not approved/);
  host.answer = () => true;
  assert.match(await fails("fetch", input, { approved: await tool("fetch").plan(input) }), /a call of its own/);
  assert.deepEqual(server.requests, ["/same", "/page", "/other", "/other"]);
  assert.match(await ok("fetch", input), /page$/);
});

test("so is a refresh to another host", async (t) => {
  const server = await serverFor(t, ({ url }, response) => {
    const refresh = `<meta http-equiv=refresh content="0;url=http://other.test:${server.port}/page">`;
    response.writeHead(200, { "content-type": "text/html" }).end(url === "/" ? refresh : "page");
  });
  const { host, ok, fails } = await supervised(t, {}, { resolveHost: () => ["127.0.0.1"] });
  host.answer = ({ hosts }) => !hosts.includes("other.test");
  assert.match(await fails("fetch", { url: server.url }), /redirects to http:\/\/other.test.*not approved/);
  assert.deepEqual(server.requests, ["/"]);
  host.answer = () => true;
  assert.match(await ok("fetch", { url: server.url }), /page$/);
});

test("a glob that goes through a link after a wildcard shows nothing beyond the plan", unixOnly, async (t) => {
  const { call, host, root } = await supervised(t, { ...FILES, "two/sub/": "" });
  symlinkSync("../../one", join(root, "two/sub/link"));
  for (const glob of ["*/link/*", "s*/../../one/*", "{sub/link,x}/*", "**/link/b.txt"]) {
    const { content } = await call("grep", { pattern: "^b$", path: "two", glob });
    assert.ok(!content[0].text.includes("1:b") || host.asked.at(-1).reads.some((path) => path.startsWith("one")), glob);
  }
});

test("`approved` pins a plan that was made earlier, also through JSON", async (t) => {
  const { tool, ok, call, root, file } = await toolsFor(t, FILES);
  const input = { path: "one/b.txt", old_text: "b", new_text: "c" };
  const approved = JSON.parse(JSON.stringify(await tool("edit").plan(input)));
  for (const [other, plan] of [
    [{ ...input, new_text: "d" }, approved],
    [input, {}],
    [input, { ...approved, patch: "" }],
  ]) {
    assert.equal((await call("edit", other, { approved: plan })).details.refused, "stale");
  }
  appendFileSync(join(root, "one/b.txt"), "more\n");
  assert.equal((await call("edit", input, { approved })).details.refused, "stale");
  writeFileSync(join(root, "one/b.txt"), "b\n");
  await ok("edit", input, { approved });
  assert.equal(file("one/b.txt"), "c\n");
});
