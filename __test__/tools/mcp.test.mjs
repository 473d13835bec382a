import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { bun, host, packageRoot, tree } from "../support/fixtures.mjs";
import { CLIENTS } from "../support/mcp-clients.mjs";
import { eventually, isAlive, pidsIn, SLEEPER } from "../support/processes.mjs";
import { CLI, connect, doWholeJob, PROJECT } from "../support/tools.mjs";

/** Starts a command that goes on, and learns its pid from the progress. */
function startSleeper(call, options) {
  return new Promise((resolve) => {
    const onprogress = ({ message }) => pidsIn(message).length > 0 && resolve({ pid: pidsIn(message)[0], ended });
    const ended = call("bash", { command: SLEEPER }, { ...options, onprogress }).catch((error) => error);
  });
}

const pairs = Object.entries({ Node: process.execPath, Bun: bun }).flatMap(([name, runtime]) =>
  Object.keys(CLIENTS).map((client) => [`${name}, with ${client}`, { command: [runtime, CLI], client }]),
);

for (const [name, pair] of pairs) {
  describe(name, () => {
    test("a whole job", async (t) => doWholeJob(await connect(t, PROJECT, pair)));

    test("progress and cancellation are passed on, and the user's environment is there", async (t) => {
      const profile = "echo noise; export FROM_PROFILE=yes";
      const { call, ok, errors } = await connect(t, {}, { ...pair, profile });
      const controller = new AbortController();
      const { pid, ended } = await startSleeper(call, { signal: controller.signal });
      controller.abort("no longer wanted");
      assert.match(String(await ended), /no longer wanted/);
      assert.match(await ok("bash", { command: "echo $FROM_PROFILE" }), /^yes\n/);
      assert.deepEqual([isAlive(pid), errors], [false, []]);
    });

    for (const how of ["close", "SIGTERM", "SIGKILL"]) {
      test(`no process is left after ${how} in mid-command`, async (t) => {
        const { client, call } = await connect(t, {}, pair);
        const pids = [client.transport.pid, (await startSleeper(call)).pid];
        if (how === "close") await client.close();
        else process.kill(pids[0], how);
        await eventually(() => !pids.some(isAlive));
      });
    }
  });
}

test("the new client takes the new revision if it may choose, and is served in an old one too", async (t) => {
  for (const [mode, revision] of Object.entries({ auto: "2026-07-28", legacy: "2025-11-25" })) {
    const { client, ok, root } = await connect(t, { a: "text" }, { client: "the new client", mode });
    assert.equal(client.getNegotiatedProtocolVersion(), revision);
    assert.ok(client.getInstructions().includes(root));
    assert.ok((await client.listTools()).tools.some(({ name }) => name === "read"));
    assert.match(await ok("read", { path: "a" }), /text/);
  }
});

test("tools are annotated, and --read-only offers none that can write", async (t) => {
  const { tools } = await (await connect(t)).client.listTools();
  const reading = ["read", "grep", "glob", "find", "symbols"];
  const having = (hint) => tools.filter(({ annotations }) => annotations[hint]).map(({ name }) => name);
  assert.deepEqual(having("readOnlyHint"), [...reading, "fetch", "changes"]);
  assert.deepEqual(having("destructiveHint"), [
    "write",
    "edit",
    "apply_patch",
    "replace",
    "bash",
    "job",
    "terminal",
    "undo",
  ]);
  assert.deepEqual(having("openWorldHint"), ["fetch", "bash", "job", "terminal"]);
  const { client, call } = await connect(t, {}, { flags: ["--read-only"] });
  assert.deepEqual(
    (await client.listTools()).tools.map(({ name }) => name),
    reading,
  );
  await assert.rejects(call("bash", { command: "true" }), /no tool "bash"/);
});

test("--allow-folder, --max-output-chars and --no-checkpoints reach the tools", async (t) => {
  const other = tree(t, { long: "line\n".repeat(1000) });
  const flags = ["--allow-folder", other, "--max-output-chars", "300", "--no-checkpoints"];
  const { ok, fails } = await connect(t, {}, { flags });
  const text = await ok("read", { path: join(other, "long") });
  assert.ok(text.startsWith("1\tline\n") && text.length <= 300, text);
  assert.match(await fails("changes"), /the host has turned checkpoints off/);
});

test("--only and --checkpoints reach the tools", async (t) => {
  const store = tree(t);
  const { client, ok } = await connect(
    t,
    {},
    { flags: ["--only", "write, fetch", "--only", "undo", "--checkpoints", store] },
  );
  assert.deepEqual(
    (await client.listTools()).tools.map(({ name }) => name),
    ["fetch", "write", "undo"],
  );
  await ok("write", { path: "a", content: "" });
  assert.ok(existsSync(join(store, "checkpoints.sqlite")));
});

test("the command line", () => {
  const run = (...args) => spawnSync(process.execPath, [CLI, ...args], { encoding: "utf8", input: "" });
  assert.match(run("--help").stdout, /^Usage: agent-natives mcp[^]*Without --sandbox, bash can do whatever/);
  assert.equal(run("--version").stdout.trim(), JSON.parse(readFileSync(join(packageRoot, "package.json"))).version);
  for (const [args, message] of [
    [[], /command is missing/],
    [["prune", "docs"], /takes only --checkpoints/],
    [["prune", "--checkpoints", "docs"], /no checkpoint store in docs/],
  ]) {
    const { status, stdout, stderr } = run(...args);
    assert.deepEqual([status, stdout], [2, ""]);
    assert.match(stderr, message);
  }
});

test("the core loads neither the tools nor the SDK, and tools that are not closed do not hold the host", async () => {
  const { code, stdout } = await host(`
    const { cache } = (await import("node:module")).createRequire(process.cwd() + "/");
    console.log(Object.keys(cache).filter((path) => /(tools|mcp)\\.js$/.test(path)).length);
    const { createTools } = await import("agent-natives/tools");
    const { tools } = createTools({ cwd: "docs", checkpoints: false, userEnvironment: false });
    console.log((await tools.find(({ name }) => name === "bash").call({ command: "true" })).isError);`);
  assert.deepEqual([code, stdout], [0, "0\nfalse\n"]);
});
