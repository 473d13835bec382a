// What the tools tell a host's interface: details, live output and events.
import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import { test } from "node:test";
import { createTools } from "agent-natives/tools";
import { unixOnly } from "../support/files.mjs";
import { tree } from "../support/fixtures.mjs";
import { patchOf, toolsFor } from "../support/tools.mjs";

const linesUpTo = (count, from = 1) =>
  Array.from({ length: count + 1 - from }, (_, index) => `${from + index}\n`).join("");

test("details have what the text says, as data", async (t) => {
  const { call } = await toolsFor(t, { "a.ts": "one\ntwo\ntwo\n", "~/b": "two\n" });
  const details = async (name, input) => (await call(name, input)).details;
  assert.deepEqual(await details("read", { path: "./a.ts:2" }), {
    path: "a.ts",
    startLine: 2,
    endLine: 3,
    totalLines: 3,
  });
  assert.deepEqual(await details("grep", { pattern: "tw", limit: 1 }), {
    matches: [{ path: "a.ts", lineNumber: 2, line: "two" }],
    hasMore: true,
  });
  assert.deepEqual(await details("grep", { pattern: "tw", mode: "count" }), {
    matches: [
      { path: "a.ts", matchCount: 2 },
      { path: "~/b", matchCount: 1 },
    ],
    hasMore: false,
  });
  for (const [name, input] of [
    ["glob", { pattern: "*.ts" }],
    ["find", { query: "ats" }],
  ]) {
    assert.deepEqual(await details(name, input), { matches: [{ path: "a.ts" }], hasMore: false });
  }
  const change = (type, path) => ({ changes: [{ path, type, isHeld: true }], changeCount: 1 });
  const edit = { path: "a.ts", old_text: "one", new_text: "1" };
  const patch = "--- a/a.ts\n+++ b/a.ts\n@@ -1,3 +1,3 @@\n-one\n+1\n two\n two\n";
  assert.deepEqual(await details("edit", { ...edit, dry_run: true }), { patch });
  assert.deepEqual(await details("edit", edit), { patch, step: 1, ...change("modified", "a.ts") });
  assert.match((await details("apply_patch", patchOf("*** Add File: c\n+c"))).patch, /^diff --git a\/c b\/c\nnew file/);
  assert.deepEqual(await details("bash", { command: "rm c; exit 3" }), {
    exitCode: 3,
    timedOut: false,
    step: 3,
    ...change("deleted", "c"),
  });
  assert.deepEqual(await details("changes", { steps: 2 }), { steps: [2, 3] });
  assert.deepEqual(await details("undo", {}), { steps: [3], step: 4, ...change("added", "c") });
  assert.deepEqual(await details("bash", { command: "sleep 60", timeout_ms: 1 }), { timedOut: true });
  assert.deepEqual(await details("bash", { command: "read -r; exit 4", background: true }), {
    job: "1",
    running: true,
  });
  await call("job", { action: "write", text: "x" });
  assert.deepEqual(await details("job", { action: "wait" }), {
    job: "1",
    running: false,
    exitCode: 4,
    timedOut: false,
  });
  assert.deepEqual(await details("read", { path: "missing" }), {});
});

test("details list a step's first 1,000 changes, and count all", async (t) => {
  const { call } = await toolsFor(t);
  for (const [name, count] of [
    ["a", 50],
    ["b", 1200],
  ]) {
    const { changes, changeCount } = (await call("bash", { command: `touch ${name}{1..${count}}` })).details;
    assert.deepEqual([new Set(changes.map(({ path }) => path)).size, changeCount], [Math.min(count, 1000), count]);
  }
});

test("onOutput gets a line while the command runs, and all of a flood", async (t) => {
  const { ok, gate } = await toolsFor(t, {}, { maxOutputChars: 500 });
  let [output, passed] = [""];
  const onOutput = (text) => {
    output += text;
    passed ??= gate.pass();
  };
  await ok("bash", { command: `echo first; ${gate.command}; seq 1500000` }, { onOutput });
  assert.ok(output === `first\n${linesUpTo(1_500_000)}`);
});

test("a callback that throws or never settles does not disturb a call", async (t) => {
  for (const callback of [() => assert.fail(), () => Promise.reject(new Error()), () => new Promise(() => {})]) {
    const { ok } = await toolsFor(t, {}, { onEvent: callback });
    assert.equal(await ok("bash", { command: "echo a; sleep 0.01; echo b" }, { onOutput: callback }), "a\nb\n[exit 0]");
    assert.match(
      (await ok("bash", { command: "echo c", background: true })) + (await ok("job", { action: "wait" })),
      /^c\n/,
    );
  }
});

async function withEvents(t, options) {
  const [events, emitter] = [[], new EventEmitter()];
  const onEvent = (event) => events.push(event) && emitter.emit(event.type, event);
  const outputOf = (source, id) =>
    events.flatMap((event) => (event.source === source && event.id === id && event.text) || []).join("");
  return {
    ...(await toolsFor(t, {}, { onEvent, ...options })),
    events,
    outputOf,
    exit: async () => (await once(emitter, "exit"))[0],
  };
}

test("a job's output and end come as events between calls, and the model still gets that output", async (t) => {
  const { ok, fails, gate, events, outputOf, exit } = await withEvents(t);
  await ok("bash", { command: `echo one; ${gate.command}; echo two; exit 7`, background: true });
  const [end] = await Promise.all([exit(), gate.pass()]);
  assert.deepEqual(end, { type: "exit", source: "job", id: "1", exitCode: 7, timedOut: false });
  assert.deepEqual([outputOf("job", "1"), events.at(-1)], ["one\ntwo\n", end]);
  assert.match(await fails("job", { action: "wait" }), /^(one\n)?two\n\[Job 1 has ended: exit 7]/);
});

test("a command that goes on as a job loses no line, and repeats none", async (t) => {
  const { call, ok, gate, outputOf, exit } = await withEvents(t, { maxWaitMs: 100, maxOutputChars: 2 ** 24 });
  const command = `n=0; until [ -e ../stop ]; do echo $((++n)); (( n % 50 )) || sleep 0.001; done; ${gate.command}`;
  let live = "";
  const { content, details } = await call("bash", { command }, { onOutput: (text) => (live += text) });
  assert.deepEqual([details.job, details.running], ["1", true]);
  await ok("bash", { command: "touch ../stop" });
  await Promise.all([exit(), gate.pass()]);
  const all = live + outputOf("job", "1");
  assert.ok(live !== "" && all === linesUpTo(all.split("\n").length - 1));
  const shown = `${content[0].text}\n${await ok("job", { action: "read" })}`.replace(/^\[.*\n?/gm, "");
  assert.ok(shown.replace(/\s/g, "") === all.replace(/\s/g, ""));
});

test("a terminal has events too, and close ends with the last of them", unixOnly, async (t) => {
  const { ok, call, close, events, outputOf, exit } = await withEvents(t);
  await ok("terminal", { action: "start", command: "read -r name; echo hello $name; exit 2" });
  const [end] = await Promise.all([exit(), ok("terminal", { action: "type", text: "you", enter: true })]);
  assert.deepEqual(end, { type: "exit", source: "terminal", id: "1", exitCode: 2, timedOut: false });
  assert.match(outputOf("terminal", "1"), /hello you\r\n/);
  assert.deepEqual((await call("terminal", { action: "screen" })).details, {
    terminal: "1",
    running: false,
    exitCode: 2,
  });
  await ok("terminal", { action: "start", command: "sleep 600" });
  await ok("bash", { command: "sleep 600", background: true });
  events.length = 0;
  await close();
  assert.deepEqual(
    events
      .filter(({ type }) => type === "exit")
      .map(({ source, id }) => source + id)
      .sort(),
    ["job1", "terminal2"],
  );
});

test("env adds and removes variables, for commands, jobs, terminals and forks", unixOnly, async (t) => {
  process.env.MADE_UP_KEY = "made-up";
  const saved = { HOME: process.env.HOME, SHELL: process.env.SHELL };
  Object.assign(process.env, { HOME: tree(t, { ".bash_profile": "export MADE_UP_KEY=again\n" }), SHELL: "/bin/bash" });
  t.after(() => delete Object.assign(process.env, saved).MADE_UP_KEY);
  const command = 'echo "<${MADE_UP_KEY-unset} $ADDED>"';
  for (const userEnvironment of [false, true]) {
    const { ok, fork } = await toolsFor(t, {}, { env: { MADE_UP_KEY: null, ADDED: "yes" }, userEnvironment });
    for (const text of [
      await ok("bash", { command }),
      (await ok("bash", { command, background: true })) + (await ok("job", { action: "wait" })),
      (await ok("terminal", { action: "start", command })) + (await ok("terminal", { action: "wait" })),
      (await fork().tool("bash").call({ command })).content[0].text,
    ]) {
      assert.match(text, /<unset yes>/);
    }
  }
  assert.throws(() => createTools({ env: { "A=B": "c" } }), { code: "ERR_INVALID_ARG_VALUE" });
});
