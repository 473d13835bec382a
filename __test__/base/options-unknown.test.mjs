// An unknown option is an error that names the one that was meant, and nothing is done.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import * as natives from "agent-natives";
import { serveQueue } from "agent-natives/bullmq";
import { createTools, defineTool } from "agent-natives/tools";
import { BUSY_CALLS } from "./support/busy-calls.mjs";
import { bun, host, tree } from "../support/fixtures.mjs";
import { errand, poolFor } from "../support/pools.mjs";
import { shellFor } from "../support/processes.mjs";
import { publicApi } from "./support/public-api.mjs";
import { buildScene, DOMAIN_NEEDS } from "./support/scene.mjs";
import { CLI, toolsFor } from "../support/tools.mjs";

const { applyPatch, Checkpoints, editFile, executeShell, ProcessPool, PtySession, search, writeText } = natives;

let scene, remove;
before(async () => ({ scene, remove } = await buildScene()));
after(() => remove());

const refused = (message) => ({ code: "ERR_INVALID_ARG_VALUE", message });
const suggests = (meant) => refused(new RegExp(`^Unknown option "\\w+"( in \\S+)?\\. Did you mean "${meant}"\\?$`));

/** The calls that take options and are not busy calls: the option meant, and a call with a slip in it. */
const OTHER_CALLS = {
  search: ["ignoreCase", () => search("a", { pattern: "a", ignore_case: true })],
  hasMatch: ["fixedStrings", () => natives.hasMatch("a", "a", { literal: true })],
  createTools: ["readOnly", () => createTools({ readonly: true })],
  defineTool: ["inputSchema", () => defineTool({ name: "a", description: "", input_schema: {}, run() {} })],
  serveQueue: [
    "runTimeoutMs",
    (t) => serveQueue(poolFor(t), { queue: "none", connection: scene.connection, kinds: {}, runTimeout: 1 }).close(),
  ],
  "new Checkpoints": ["exclude", () => new Checkpoints(scene.root, { ignore: "*" })],
  "new ProcessPool": ["size", () => new ProcessPool({ concurrency: 1 })],
  "new Shell": ["sessionEnv", (t) => shellFor(t, { env: {} }).run({ command: "true" })],
  "Shell#allow": ["writable", (t) => shellFor(t).allow({ writeable: [] })],
  "PtySession#screen": ["scrollback", () => new PtySession().screen({ scrollBack: true })],
  "ProcessPool#addTask": ["retryCount", (t) => poolFor(t).addTask({ ...errand(), retries: 0 })],
  "ProcessPool#addAgent": ["keepAlive", (t) => poolFor(t).addAgent("a", { ...errand(), keepalive: false })],
};

/** Their optional arguments go by position, so that an object there is refused whatever it holds. */
const BY_POSITION = {
  visibleWidth: (options) => natives.visibleWidth("a", options),
  truncateToWidth: (options) => natives.truncateToWidth("a", 1, options),
  wrapTextWithAnsi: (options) => natives.wrapTextWithAnsi("a", 1, options),
  sliceWithWidth: (options) => natives.sliceWithWidth("a", 0, 1, options),
  extractSegments: (options) => natives.extractSegments("a", 0, 0, 1, options),
  invalidateFsScanCache: (options) => natives.invalidateFsScanCache(options),
  async killTree(options, t) {
    natives.killTree(shellFor(t).start({ command: "read" }).pid, options);
  },
  async "PtySession#kill"(options, t) {
    const pty = new PtySession();
    t.after(() => pty.close());
    void pty.start({ command: "read" });
    pty.kill(options);
  },
};

const WITHOUT_OPTIONS = `
  escapeGlob listDescendants parseCommand sandboxSupport sanitizeText
  Shell#background Job#read Job#write Job#end PhotonImage#close
  PtySession#write PtySession#press PtySession#resize PtySession#pause PtySession#resume
  ProcessPool#stop ProcessPool#start ProcessPool#stats ProcessPool#broadcast ProcessPool#sendToAgent
  Worker#before Worker#after Worker#sendToWorker Worker#sendToAgent Worker#reportProgress`
  .match(/\S+/g)
  .concat("new PhotonImage", "new Worker");

test("every export, method and constructor refuses an unknown option", async (t) => {
  await t.test("none is left out", DOMAIN_NEEDS.queue, async (t) => {
    const { calls, constructors } = await publicApi(t, scene);
    const busy = new Set(BUSY_CALLS.map(({ name }) => name.split(" ")[0]));
    const listed = [...busy, ...Object.keys({ ...OTHER_CALLS, ...BY_POSITION }), ...WITHOUT_OPTIONS];
    assert.deepEqual([...calls, ...constructors].sort(), [...listed, "new PtySession"].sort());
  });
  for (const { name, domain, prepare } of BUSY_CALLS) {
    await t.test(name, { ...DOMAIN_NEEDS[domain] }, async (t) => {
      const { start, close } = await prepare(scene);
      t.after(() => close?.());
      // The timeout ends a call that lets the slip through.
      await assert.rejects(async () => start({ abortSignal: 1, timeoutMs: 1000 }), suggests("signal"));
    });
  }
  for (const [name, [meant, call]] of Object.entries(OTHER_CALLS)) {
    await t.test(name, (t) => assert.rejects(async () => call(t), suggests(meant)));
  }
  await t.test("new PtySession", () => {
    assert.throws(() => new PtySession({ cwd: "." }), refused(/^Unknown option "cwd" .* Give options to start/));
  });
  for (const [name, call] of Object.entries(BY_POSITION)) {
    await t.test(name, (t) => assert.rejects(async () => call({ cols: 1 }, t), { code: /^ERR_INVALID_ARG_/ }));
  }
});

test("a slip in an option writes nothing and runs nothing", async (t) => {
  const cwd = tree(t, { a: "old\n" });
  const [file, edit] = [join(cwd, "a"), { oldText: "old", newText: "new" }];
  for (const slip of ["dryrun", "dry_run", "DryRun", "dry", "dryRn", "preview"]) {
    const options = { [slip]: true };
    await assert.rejects(editFile(file, edit, options), suggests("dryRun"));
    await assert.rejects(writeText(file, "new", options), suggests("dryRun"));
    await assert.rejects(
      applyPatch("--- a\n+++ a\n@@ -1 +1 @@\n-old\n+new\n", { cwd, ...options }),
      suggests("dryRun"),
    );
  }
  await assert.rejects(writeText(file, "new", Object.create({ dryrun: true })), suggests("dryRun"));
  await assert.rejects(writeText(file, "new", { version: "absent" }), suggests("expectVersion"));
  await assert.rejects(executeShell({ command: ": > b", cwd, timeout: 1 }), suggests("timeoutMs"));
  await assert.rejects(executeShell({ cmd: ": > b", cwd }), suggests("command"));
  for (const options of [new Map([["dryRun", true]]), Promise.resolve({ dryRun: true })]) {
    await assert.rejects(editFile(file, edit, options), { code: "ERR_INVALID_ARG_TYPE" });
  }
  assert.deepEqual([readdirSync(cwd), readFileSync(file, "utf8")], [["a"], "old\n"]);
});

test("inside an edit or a condition, the error says where", async (t) => {
  const file = join(tree(t, { a: "a b" }), "a");
  const [first, second] = ["a", "b"].map((oldText) => ({ oldText, newText: "c" }));
  await assert.rejects(
    editFile(file, [first, { ...second, replace_all: true }]),
    refused('Unknown option "replace_all" in edits[1]. Did you mean "replaceAll"?'),
  );
  await assert.rejects(
    editFile(file, { ...first, dryRun: true }),
    refused('Unknown option "dryRun" in edits[0]. Expected only oldText, newText, replaceAll.'),
  );
  assert.equal(readFileSync(file, "utf8"), "a b");
  const pty = new PtySession();
  t.after(() => pty.close());
  void pty.start({ command: "read" });
  for (const program of [pty, shellFor(t).start({ command: "read" })]) {
    await assert.rejects(
      program.waitFor({ idleMs: 1, timeoutMs: 1 }),
      refused('Unknown option "timeoutMs" in condition. Expected only idleMs, port, input.'),
    );
  }
});

test("close, kill and abort end nothing", async (t) => {
  const [shell, pool] = [shellFor(t), poolFor(t, 1)];
  const job = shell.start({ command: "read line; echo $line" });
  const running = shell.run({ command: "echo ran" });
  const endings = [shell.abort({ timeout: 1 }), shell.close({ timeout: 1 }), job.kill({ timeout: 1 })];
  await Promise.all(endings.map((ending) => assert.rejects(ending, suggests("timeoutMs"))));
  await assert.rejects(pool.close({ forced: true }), suggests("force"));
  job.write("alive\n");
  const outcomes = [(await running).output, (await job.wait()).output, await pool.run(errand("echo", 1))];
  assert.deepEqual(outcomes, ["ran\n", "alive\n", [1]]);
});

test("a tool's call resolves with the error, and does nothing", async (t) => {
  const { fails, file } = await toolsFor(t);
  const text = await fails("write", { path: "a", content: "new" }, { abortSignal: AbortSignal.abort() });
  assert.match(text, /^Unknown option "abortSignal"\. Did you mean "signal"\?/);
  assert.equal(file("a"), undefined);
});

test("the command line names the flag that was meant", () => {
  for (const [flag, message] of [
    ["--readonly", "--readonly. Did you mean --read-only?"],
    ["-read-only", "-read-only. Did you mean --read-only?"],
    ["--allowFolders=.", "--allowFolders. Did you mean --allow-folder?"],
    ["--constructor", "--constructor"],
  ]) {
    const { status, stderr } = spawnSync(process.execPath, [CLI, "mcp", flag], { cwd: scene.root, encoding: "utf8" });
    assert.deepEqual([status, stderr.split("\n")[0]], [2, `agent-natives: there is no option ${message}`]);
  }
});

test("an item of errorTaskList can be queued again as it is", async (t) => {
  const pool = poolFor(t, { size: 1, retryCount: 0 });
  await assert.rejects(pool.run(errand("evaluate", "if (this.runs === 1) throw new Error('once'); return this.runs")));
  const [failed] = pool.errorTaskList;
  pool.addTask(failed);
  await pool.idle();
  assert.equal(await pool.run(failed), 3);
  await assert.rejects(pool.run({ ...failed, zzz: 1 }), ({ message }) => !/attempts|error|unlisted/.test(message));
});

test("serveQueue hands BullMQ's options on", DOMAIN_NEEDS.queue, async (t) => {
  const theirs = { lockDuration: 1234, prefix: "mine", name: "a", drainDelay: 1, maxStalledCount: 2 };
  const server = serveQueue(poolFor(t), { queue: "none", connection: scene.connection, kinds: {}, ...theirs });
  await server.worker.waitUntilReady();
  await server.close();
  assert.deepEqual({ ...server.worker.opts, ...theirs }, server.worker.opts);
});

test("any name is refused unless its value is null or undefined, in Node and Bun", async () => {
  const source = `
    console.log(natives.hasMatch("a", "a", { nothing: null, ignorecase: undefined }));
    for (const options of [{ toString: 1 }, JSON.parse('{ "__proto__": 1 }'), { ignorecase: false }]) {
      try { natives.hasMatch("a", "a", options) } catch ({ code }) { console.log(code) }
    }`;
  for (const runtime of [process.execPath, bun]) {
    const { stdout, stderr } = await host(source, { runtime });
    assert.deepEqual([stdout, stderr], [`true\n${"ERR_INVALID_ARG_VALUE\n".repeat(3)}`, ""]);
  }
});
