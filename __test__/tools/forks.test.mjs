import assert from "node:assert/strict";
import { test } from "node:test";
import { contents } from "../support/files.mjs";
import { eventually, isAlive, pidsIn, SLEEPER } from "../support/processes.mjs";
import { toolsFor } from "../support/tools.mjs";

const textOf = async (set, name, input = {}) => (await set.tool(name).call(input)).content[0].text;
const namesOf = ({ tools }) => tools.map(({ name }) => name);

test("a fork has its own shell, jobs, steps and reads, and undoes only its own work", async (t) => {
  const parent = await toolsFor(t, { a: "1\n", "sub/": "" });
  const start = parent.mark();
  await parent.ok("bash", { command: "export WHO=parent; echo p > p; cd sub" });
  await parent.ok("read", { path: "a" });
  const fork = parent.fork();
  assert.match(await textOf(fork, "undo"), /nothing to undo/);
  assert.match(await textOf(fork, "write", { path: "a", content: "" }), /not read/);
  assert.equal(
    await textOf(fork, "bash", { command: "echo ${WHO-nobody}; echo f > f" }),
    "nobody\n[exit 0]\n[step 1: added f]",
  );
  await textOf(fork, "edit", { path: "a", old_text: "1", new_text: "2" });
  assert.match(await parent.fails("edit", { path: "a", old_text: "2", new_text: "3" }), /has changed since/);
  await parent.rewind(start);
  assert.deepEqual(contents(parent.root), { a: "2\n", f: "f\n" });
  await textOf(fork, "undo", { steps: 2 });
  assert.deepEqual(contents(parent.root), { a: "1\n" });
  await parent.ok("bash", { command: "sleep 600", background: true });
  assert.equal(await textOf(fork, "job"), "There are no jobs.");
});

test("their commands run at the same time, and neither takes back the other's files unasked", async (t) => {
  const parent = await toolsFor(t);
  const [fork, start] = [parent.fork(), parent.mark()];
  const running = parent.ok("bash", { command: `echo p > p; ${parent.gate.command}` });
  await parent.gate.pass(async () => {
    await textOf(fork, "write", { path: "written", content: "w" });
    await textOf(fork, "bash", { command: "echo f > f" });
  });
  assert.doesNotMatch(await running, /written/);
  assert.match(await parent.fails("undo", {}), /Nothing was undone/);
  await assert.rejects(parent.rewind(start), { code: "ERR_CONFLICT" });
  assert.deepEqual(contents(parent.root), { f: "f\n", p: "p\n", written: "w" });
});

test("a fork can do no more than its parent", async (t) => {
  const asked = [];
  const rule = (name, refused) => (plan) => asked.push([name, plan.fork]) && !plan.writes.includes(refused);
  const parent = await toolsFor(t, {}, { only: ["read", "write", "fetch"], approve: rule("parent", "p") });
  assert.deepEqual(namesOf(parent.fork({ readOnly: true })), ["read"]);
  assert.throws(() => parent.fork({ only: ["bash"] }), { code: "ERR_INVALID_ARG_VALUE" });
  assert.throws(() => parent.fork({ cwd: ".." }), { code: "ERR_INVALID_ARG_VALUE" });
  const fork = parent.fork({ approve: rule("fork", "f") }).fork({ only: ["write"] });
  assert.throws(() => fork.tool("read"), { code: "ERR_INVALID_ARG_VALUE" });
  for (const path of ["p", "f", "other"]) await textOf(fork, "write", { path, content: "" });
  assert.deepEqual(contents(parent.root), { other: "" });
  assert.deepEqual(asked.slice(-2), [
    ["fork", 3],
    ["parent", 3],
  ]);
});

test("closing a fork leaves the parent, and closing the parent ends every fork's processes", async (t) => {
  const events = [];
  const parent = await toolsFor(t, {}, { onEvent: (event) => events.push(event) });
  const [first, second] = [parent.fork(), parent.fork().fork()];
  for (const fork of [first, second]) await textOf(fork, "bash", { command: SLEEPER, background: true });
  const pidOf = (number) => pidsIn(events.map(({ fork, text }) => (fork === number && text) || "").join(""))[0];
  await eventually(() => pidOf(1) && pidOf(3));
  await first.close();
  assert.deepEqual([isAlive(pidOf(1)), isAlive(pidOf(3))], [false, true]);
  await parent.ok("bash", { command: "true" });
  await parent.close();
  assert.equal(isAlive(pidOf(3)), false);
  assert.equal(await textOf(second, "read", { path: "." }), "The tools have been closed.");
  assert.throws(() => parent.fork(), { code: "ERR_CLOSED" });
});

test("a fork goes on from its state, and may have its own onEvent", async (t) => {
  const events = [];
  const parent = await toolsFor(t, {}, { onEvent: () => events.push("parent") });
  const first = parent.fork();
  await textOf(first, "write", { path: "a", content: "a" });
  const second = parent.fork({ state: await first.save(), onEvent: ({ type }) => events.push(type) });
  assert.match(await textOf(second, "undo"), /removed a/);
  await textOf(second, "bash", { command: "true", background: true });
  await second.close();
  assert.deepEqual(events, ["exit"]);
});
