import assert from "node:assert/strict";
import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { contents } from "../support/files.mjs";
import { random } from "../support/fixtures.mjs";
import { eventually } from "../support/processes.mjs";
import { projectFor, toolsFor } from "../support/tools.mjs";

test("rewind takes back all the steps since a mark, and leaves the user's work and the jobs", async (t) => {
  let asked = 0;
  const { ok, mark, rewind, root, file, call } = await toolsFor(
    t,
    { a: "1\n", b: "b\n" },
    { approve: () => ++asked > 0 },
  );
  await ok("edit", { path: "a", old_text: "1", new_text: "2" });
  await ok("bash", { command: "sleep 600", background: true });
  const before = mark();
  assert.deepEqual(await rewind(before), { changes: [], left: [] });
  await ok("edit", { path: "a", old_text: "2", new_text: "3" });
  await ok("bash", { command: "rm b" });
  writeFileSync(join(root, "mine"), "mine");
  const after = mark();
  const changes = [
    { path: "a", type: "modified", isHeld: true },
    { path: "b", type: "added", isHeld: true },
  ];
  assert.deepEqual([await rewind(before), asked], [{ step: 4, changes, left: [] }, 4]);
  assert.deepEqual(contents(root), { a: "2\n", b: "b\n", mine: "mine" });
  assert.equal((await call("job", { id: 1 })).details.running, true);
  await rewind(after);
  assert.deepEqual(contents(root), { a: "3\n", mine: "mine" });
  await rewind(before);
  await ok("edit", { path: "a", old_text: "2", new_text: "4" });
  for (const step of [7, 1]) await ok("undo", { step });
  assert.equal(file("a"), "1\n");
});

test("it lists every file, however many", async (t) => {
  const { ok, mark, rewind } = await toolsFor(t);
  const start = mark();
  await ok("bash", { command: "touch f{1..1200}" });
  assert.equal(new Set((await rewind(start, { force: true })).changes.map(({ path }) => path)).size, 1200);
});

test("a rewind with nothing to do leaves the steps as they are", async (t) => {
  const { ok, mark, rewind } = await toolsFor(t);
  const start = mark();
  await ok("write", { path: "a", content: "a" });
  const end = mark();
  for (const moment of [start, start, end]) await rewind(moment);
  assert.match(await ok("undo", {}), /^Undid step 1/);
});

test("a later change by someone else is a conflict, which force discards", async (t) => {
  const { ok, mark, rewind, root } = await toolsFor(t, { a: "1\n" });
  const start = mark();
  await ok("bash", { command: "echo 2 > a; echo new > b" });
  appendFileSync(join(root, "a"), "mine\n");
  await assert.rejects(rewind(start), { code: "ERR_CONFLICT", paths: ["a"], message: /has since changed a/ });
  assert.deepEqual(contents(root), { a: "2\nmine\n", b: "new\n" });
  assert.deepEqual((await rewind(start, { force: true })).left, []);
  assert.deepEqual(contents(root), { a: "1\n" });
});

test("it refuses what undo refuses, and with force says what is left", async (t) => {
  for (const [command, paths, isLeft] of [
    ["echo 2 > a; sleep 1.1", ["a"], false],
    ["echo 2 > a; rm -r app/data", ["app/data/"], true],
    ["echo 2 > a; git commit -qam second", [], true],
  ]) {
    const { ok, mark, rewind, file } = await projectFor(t);
    const start = mark();
    await ok("bash", { command });
    const error = await rewind(start).catch((error) => error);
    assert.deepEqual([error.code, file("a")], ["ERR_CONFLICT", "2\n"], command);
    assert.ok(
      paths.every((path) => error.paths.includes(path)),
      `${command}: ${error.paths}`,
    );
    assert.deepEqual([(await rewind(start, { force: true })).left.length > 0, file("a")], [isLeft, "1\n"]);
  }
});

test("what a job since the mark has written between calls is not passed over", async (t) => {
  const { ok, mark, rewind, gate, file } = await toolsFor(t);
  const start = mark();
  await ok("bash", { command: `${gate.command}; echo late > late`, background: true });
  const later = mark();
  await gate.pass();
  await eventually(() => file("late"));
  await assert.rejects(rewind(start), { code: "ERR_CONFLICT", paths: ["late"] });
  assert.match((await rewind(start, { force: true })).left[0], /job 1.*late/);
  assert.deepEqual(await rewind(later), { changes: [], left: [] });
});

test("it waits for the calls before it, and refuses what it cannot do", async (t) => {
  const { ok, mark, rewind, fork, close, file } = await toolsFor(t);
  const start = mark();
  await Promise.all([ok("bash", { command: "sleep 0.1; touch a" }), rewind(start)]);
  assert.equal(file("a"), undefined);
  await ok("write", { path: "b", content: "b" });
  for (const [given, options, code] of [
    [fork().mark(), {}, "ERR_INVALID_ARG_VALUE"],
    [0, {}, "ERR_INVALID_ARG_TYPE"],
    [start, { forced: true }, "ERR_INVALID_ARG_VALUE"],
    [start, { signal: AbortSignal.abort() }, "ABORT_ERR"],
  ]) {
    await assert.rejects(rewind(given, options), { code });
  }
  await close();
  await assert.rejects(rewind(start), { code: "ERR_CLOSED" });
  assert.equal(file("b"), "b");
  const off = await toolsFor(t, {}, { checkpoints: false });
  await assert.rejects(off.rewind(off.mark()), { code: "ERR_UNSUPPORTED" });
});

test("whatever undos, redos and rewinds came since, a rewind gives the files of its mark", async (t) => {
  for (let seed = 1; seed <= Number(process.env.SEEDS ?? 15); seed++) {
    const [{ call, mark, rewind, root, close }, { below }] = [await toolsFor(t, { a: "0" }), random(seed)];
    const [moments, name] = [[], () => ["a", "b", "sub/c"][below(3)]];
    for (let turn = 1; turn <= 30; turn++) {
      moments.push([mark(), contents(root)]);
      const kind = below(10);
      if (kind < 3) await call("write", { path: name(), content: `${turn}`, overwrite: true });
      else if (kind < 5) await call("bash", { command: `mkdir -p sub; rm -f ${name()}; echo ${turn} > ${name()}` });
      else if (kind < 8)
        await call("undo", [{ steps: 1 + below(3) }, { step: 1 + below(turn) }, { paths: name() }][kind - 5]);
      else {
        const [moment, files] = moments[below(moments.length)];
        await rewind(moment).catch((error) => assert.fail(`seed ${seed}, turn ${turn}: ${error.message}`));
        assert.deepEqual(contents(root), files, `seed ${seed}, turn ${turn}`);
      }
    }
    await close();
  }
});
