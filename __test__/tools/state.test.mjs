import assert from "node:assert/strict";
import { appendFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { createTools } from "agent-natives/tools";
import { git } from "../support/files.mjs";
import { tree } from "../support/fixtures.mjs";
import { eventually } from "../support/processes.mjs";
import { projectFor, toolsFor } from "../support/tools.mjs";

/** A new set in the folder of `old`, with a state that has been through JSON. */
function resume(t, { root, home }, state) {
  const options = { cwd: root, checkpoints: join(home, "store"), userEnvironment: false };
  const set = createTools({ ...options, state: JSON.parse(JSON.stringify(state)) });
  t.after(() => set.close());
  return { ...set, text: async (name, input) => (await set.tool(name).call(input)).content[0].text };
}

test("a new set goes on with the steps, the marks, what was read and the shell's folder", async (t) => {
  const old = await toolsFor(t, {
    whole: "made-up text\n",
    part: "1\n2\n3\n",
    stale: "1\n",
    unread: "1\n",
    "sub/": "",
  });
  const start = old.mark();
  for (const input of [{ path: "whole" }, { path: "stale" }, { path: "part", limit: 2 }]) await old.ok("read", input);
  await old.ok("write", { path: "first", content: "made-up content" });
  await old.ok("bash", { command: "export KEY=made-up; echo made-up > second; cd sub" });
  await old.ok("bash", { command: "sleep 600 # made-up", background: true });
  await old.close();
  const state = await old.save();
  assert.doesNotMatch(JSON.stringify(state), /made-up|KEY/);
  appendFileSync(join(old.root, "stale"), "mine\n");

  const set = resume(t, old, state);
  assert.deepEqual(await set.save(), state);
  assert.match(await set.text("bash", { command: "echo ${KEY-unset}" }), /^unset\n\[The shell is in sub]/);
  assert.match(await set.text("bash", { command: "true", background: true }), /Job 2/);
  assert.match(await set.text("changes", {}), /added second[^]*\+made-up/);
  assert.match(await set.text("edit", { path: "stale", old_text: "1", new_text: "2" }), /has changed since/);
  for (const path of ["unread", "part"]) assert.match(await set.text("write", { path, content: "" }), /not read/);
  await set.text("read", { path: "part", offset: 2 });
  for (const path of ["part", "whole"])
    assert.match(await set.text("write", { path, content: "" }), /\[step [34]: modified/);
  assert.match(await set.text("undo", { step: 2 }), /^Undid step 2 \(bash\)/);
  await set.rewind(start);
  assert.deepEqual(["first", "second", "whole"].map(old.file), [undefined, undefined, "made-up text\n"]);
});

test("what stood in the way of an undo still does", async (t) => {
  const old = await projectFor(t);
  const start = old.mark();
  await old.ok("bash", { command: "echo 2 > a; git commit -qam second" });
  await old.ok("bash", { command: `${old.gate.command}; echo late > late`, background: true });
  await old.gate.pass();
  await eventually(() => old.file("late"));
  const set = resume(t, old, await old.save());
  assert.match(
    await set.text("undo", { step: 1 }),
    RegExp(`git reset --mixed ${git(old.root, ["rev-parse", "HEAD~"]).trim()}`),
  );
  await assert.rejects(set.rewind(start), { code: "ERR_CONFLICT", paths: ["late"] });
});

test("the step of a call that was stopped is in the state, and a folder that is gone is not entered", async (t) => {
  const old = await toolsFor(t, { "sub/": "" });
  await old.ok("bash", { command: "cd sub" });
  const controller = new AbortController();
  const options = { signal: controller.signal, onOutput: () => controller.abort() };
  await old.fails("bash", { command: "touch ../made; echo; sleep 600" }, options);
  const state = await old.save();
  rmSync(join(old.root, "sub"), { recursive: true });
  const set = resume(t, old, state);
  assert.match(await set.text("bash", { command: "rm *" }), /^Nothing was run: the shell's folder sub is gone/);
  assert.equal(await set.text("bash", { command: "ls" }), "made\n[exit 0]");
  assert.match(await set.text("undo", { step: 1 }), /removed made/);
});

test("a mark from after the state was saved names no moment of the new set", async (t) => {
  const old = await toolsFor(t);
  await old.ok("write", { path: "a", content: "a" });
  const [saved, state] = [old.mark(), await old.save()];
  await old.ok("write", { path: "b", content: "b" });
  const second = resume(t, old, state);
  for (const path of ["c", "d"]) await second.text("write", { path, content: path });
  const third = resume(t, old, await second.save());
  for (const set of [second, third]) await assert.rejects(set.rewind(old.mark()), { code: "ERR_INVALID_ARG_VALUE" });
  await third.rewind(saved);
  assert.deepEqual(["a", "b", "c", "d"].map(old.file), ["a", "b", undefined, undefined]);
});

test("a state of format 1 loads whole", async (t) => {
  const old = await toolsFor(t);
  const head = { branch: "main", commit: null, stash: [], operation: null, tables: null, lastMove: null };
  const moved = { ...head, commit: "c0ffee", lastMove: { from: "0", message: "commit" } };
  const files = { id: "gone", groups: [{ type: "added", isHeld: true, names: { first: ["a"], count: 1 } }] };
  const steps = [
    { number: 1, label: "write a", files, isPassed: true },
    {
      number: 2,
      label: "bash",
      isCommand: true,
      whyNotHeld: "failed",
      doubt: "ran for 2.0 s",
      gitCommand: "git stash pop",
    },
    {
      number: 3,
      label: "bash",
      isCommand: true,
      git: [{ worktree: old.root, before: head, after: moved, hasWrittenIndex: true }],
      hasWrittenIndex: true,
    },
    { number: 4, label: "undo of step 1", files, undoes: { steps: [1], hasRest: false } },
  ];
  const sequels = [
    { number: 1, program: "job 1", label: "bash", step: 2, position: 2, changed: { first: ["b"], count: 1 } },
  ];
  const state = {
    ...{ format: 1, cwd: old.root, shellCwd: old.root, jobs: 1, terminals: 2 },
    history: { eras: [{ id: "abc", steps: 4, sequels: 1 }], steps, sequels },
    files: [
      {
        path: "a",
        version: "1",
        whole: ["0"],
        seen: {
          version: "1",
          runs: [
            { line: 0, count: 2 },
            { line: 2, count: 1, column: 5 },
          ],
        },
      },
    ],
  };
  const set = resume(t, old, state);
  assert.deepEqual([await set.save(), set.mark()], [state, "abc-4-1"]);
});

test("a state that is damaged, newer or of another folder is refused", async (t) => {
  const old = await toolsFor(t);
  await old.ok("write", { path: "a", content: "a" });
  const state = await old.save();
  const huge = [{ ...state.files[0], seen: { version: "", runs: [{ line: 0, count: 2 ** 40 }] } }];
  for (const [bad, code, message] of [
    [{}, "ERR_INVALID_ARG_VALUE", /what save\(\) gave/],
    [{ ...state, format: 2 }, "ERR_INVALID_ARG_VALUE", /this release/],
    [{ ...state, history: { ...state.history, steps: [{ number: "1" }] } }, "ERR_INVALID_ARG_TYPE", /steps\[0].number/],
    [{ ...state, files: huge }, "ERR_LIMIT", /lines/],
    [JSON.stringify(state), "ERR_INVALID_ARG_TYPE", /state/],
  ]) {
    assert.throws(() => createTools({ cwd: old.root, state: bad }), { code, message });
  }
  assert.throws(() => createTools({ cwd: tree(t), state }), { code: "ERR_INVALID_ARG_VALUE", message: /was saved in/ });
});
