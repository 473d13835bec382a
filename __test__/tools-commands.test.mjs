import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { test } from "node:test";
import { write } from "./support/fixtures.mjs";
import { eventually, isAlive, pidsIn, SLEEPER } from "./support/processes.mjs";
import { unusedPort } from "./support/servers.mjs";
import { toolsFor } from "./support/tools.mjs";

test("bash keeps its state, but not set -e, and says where it is", async (t) => {
  const { ok, fails } = await toolsFor(t, { "sub/a": "x" });
  assert.equal(await ok("bash", { command: "cd sub; V=1; set -e" }), "[The shell is in sub]\n[exit 0]");
  assert.equal(await ok("bash", { command: "false; cd ..; printf '\\033[31m%s\\n' $V" }), "1\n[exit 0]");
  assert.equal(await ok("bash", { command: "ls", workdir: "sub" }), "a\n[exit 0]");
  assert.match(await fails("bash", { command: "ls", cwd: "nowhere" }), /nowhere/);
  assert.match(await fails("bash", { command: "sleep 600", timeout_ms: "50" }), /timed out. Raise timeout_ms/);
});

test("long output keeps its ends, and the rest can be read and searched until close", async (t) => {
  const { ok, close } = await toolsFor(t, {}, { maxOutputChars: 500 });
  const text = await ok("bash", { command: "seq 5000" });
  const [, last, path, offset] =
    /^1\n[^]*?(\d+)\n\[\d+ characters cut.* read (.+) with offset=(\d+)][^]*\n5000\n\[exit 0]$/.exec(text);
  assert.ok(text.length <= 500);
  assert.match(await ok("read", { path, offset }), RegExp(`^${+last + 1}\t${+last + 1}\n`));
  assert.equal(await ok("grep", { path, pattern: "^2500$" }), `${path}:2500:2500`);
  await close();
  assert.ok(!existsSync(path));
});

test("a long command becomes a job, and its timeout still holds", async (t) => {
  const { ok, root } = await toolsFor(t, {}, { maxWaitMs: 700 });
  let output = await ok("bash", { command: "echo first; until [ -e go ]; do sleep 0.02; done; echo second" });
  assert.match(output, /Job 1 is running[^]*moved to the background/);
  write(root, { go: "" });
  await eventually(async () => /Job 1 has ended: exit 0/.test((output += await ok("job", { action: "wait" }))));
  assert.deepEqual(output.match(/first|second/g), ["first", "second"]);
  await ok("bash", { command: "sleep 600", timeout_ms: 2500 });
  await eventually(async () => /Job 2 has ended: timed out/.test(await ok("job", { action: "list" })));
});

test("a job says that it waits for input, takes it, and can be killed", async (t) => {
  const { ok, fails } = await toolsFor(t);
  assert.match(await fails("job", { action: "read" }), /no job. Start one/);
  await ok("bash", { command: `read name; echo "hi $name"; ${SLEEPER}`, background: true });
  assert.match(await ok("job", { action: "wait" }), /Job 1 is waiting for input/);
  let output = await ok("job", { action: "write", text: "you" });
  output += await ok("job", { action: "wait", pattern: "pid=\\d+" });
  assert.match(output, /hi you/);
  assert.match(await fails("job", { action: "wait", pattern: "(.*)*x$", timeout_ms: 20 }), /did not come/);
  assert.match(await fails("job", { action: "wait", text: "never", timeout_ms: 20 }), /did not come/);
  assert.match(await fails("job", { action: "kill", id: 7 }), /Give the id of a job: 1 /);
  assert.match(await ok("job", { action: "kill", id: "1" }), /Job 1 has ended/);
  assert.equal(isAlive(pidsIn(output)[0]), false);
});

test("a terminal has the shell's state, and takes text and keys", async (t) => {
  const { ok, fails, close } = await toolsFor(t);
  await ok("bash", { command: "greeting=hello" });
  await ok("terminal", { action: "start", command: `read -p "Name: " name; echo "$greeting $name"; sleep 600` });
  assert.match(await ok("terminal", { action: "wait" }), /^Name:\n\[Terminal 1 is waiting for input/);
  await ok("terminal", { action: "type", text: "you" });
  await fails("terminal", { action: "press", keys: "NoSuchKey" });
  await ok("terminal", { action: "press", keys: "Enter" });
  assert.match(await ok("terminal", { action: "wait", text: "hello" }), /^Name: you\nhello you\n/);
  assert.match(await ok("terminal", { action: "close" }), /Terminal 1 has ended/);
  assert.match(await fails("terminal", { action: "type", text: "x" }), /has ended/);
  await ok("terminal", { action: "start", command: `seq 100; ${SLEEPER}` });
  const screen = await ok("terminal", { action: "wait", pattern: "pid=\\d+" });
  assert.match(await ok("terminal", { action: "screen", scrollback: true }), /^1\n2\n/);
  await close();
  assert.equal(isAlive(pidsIn(screen)[0]), false);
});

test("a call reports a command's latest line, and end_input closes a job's input", async (t) => {
  const { ok, root } = await toolsFor(t);
  const onProgress = ({ message }) => message === "waiting" && write(root, { go: "" });
  const command = "echo waiting; until [ -e go ]; do sleep 0.02; done";
  assert.equal(await ok("bash", { command }, { onProgress }), "waiting\n[exit 0]\n[step 1: added go]");
  await ok("bash", { command: "sort", background: true });
  let output = await ok("job", { action: "write", text: "b\na", end_input: true });
  await eventually(async () => /has ended: exit 0/.test((output += await ok("job", { action: "read" }))));
  assert.match(output, /a\nb\n/);
});

test("of several terminals, id chooses one, which takes a line and opens a port", async (t) => {
  const serve = 'require("net").createServer().listen(process.argv[2], "127.0.0.1");';
  const [{ ok, fails }, port] = [await toolsFor(t, { "serve.js": serve }), await unusedPort()];
  await ok("terminal", {
    action: "start",
    command: `read -r port; ${JSON.stringify(process.execPath)} serve.js $port`,
  });
  await ok("terminal", { action: "start", command: "sleep 600" });
  assert.match(await fails("terminal", { action: "screen" }), /Give the id of a terminal/);
  await ok("terminal", { action: "type", id: 1, text: port, enter: true });
  assert.match(await ok("terminal", { action: "wait", id: 1, port }), RegExp(`^${port}\\n\\[Terminal 1 is running`));
});
