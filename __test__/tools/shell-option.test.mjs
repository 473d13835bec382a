// Naming the bash of the tools and of the server.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join, relative } from "node:path";
import { test } from "node:test";
import { createTools } from "agent-natives/tools";
import { unixOnly } from "../support/files.mjs";
import { tree } from "../support/fixtures.mjs";
import { CLI, connect, toolsFor } from "../support/tools.mjs";

const UNIX = { skip: process.platform === "win32" && "on Windows, bash is also found outside PATH" };
const HOW_TO_NAME_ONE = /--shell <path> for the MCP server, or shell for createTools/;

/** `$BASH` tells it from the first. */
function secondBash(t) {
  const path = join(tree(t), "second bash");
  symlinkSync(execFileSync("bash", ["-c", "echo $BASH"], { encoding: "utf8" }).trim(), path);
  return path;
}

const serverWithoutBash = (t, flags) =>
  connect(t, {}, { command: ["env", `PATH=${tree(t)}`, process.execPath, CLI], flags });

/** Each way to start a command. */
const startsOf = (command) => [
  ["bash", { command }],
  ["bash", { command, background: true }],
  ["terminal", { action: "start", command }],
];

async function assertAllUse(shell, { ok }) {
  const command = `[[ $BASH -ef '${shell}' && $BASH == *'second bash' ]] && echo "is $((1 + 1))nd"`;
  const [run, job, terminal] = startsOf(command);
  assert.match(await ok(...run), /is 2nd/);
  assert.match((await ok(...job)) + (await ok("job", { action: "wait" })), /is 2nd/);
  await ok(...terminal);
  assert.match(await ok("terminal", { action: "wait" }), /is 2nd/);
}

test("commands, jobs and terminals use shell, whose path starts at the host's folder", unixOnly, async (t) => {
  const shell = secondBash(t);
  await assertAllUse(shell, await toolsFor(t, {}, { shell: relative(".", shell) }));
});

test("--shell gives the server a bash that is not on PATH", UNIX, async (t) => {
  const shell = secondBash(t);
  await assertAllUse(shell, await serverWithoutBash(t, ["--shell", shell]));
});

test("with no bash, each tool says how to name one", UNIX, async (t) => {
  const { fails } = await serverWithoutBash(t, []);
  for (const start of startsOf("true")) {
    const text = await fails(...start);
    assert.match(text, /bash was not found/);
    assert.match(text, HOW_TO_NAME_ONE);
    assert.doesNotMatch(text, /glob/);
  }
});

test("so it does if shell is no bash", async (t) => {
  const others = process.platform === "win32" ? [] : ["false", join(tree(t, { text: "" }), "text")];
  for (const shell of ["no-such-bash", ...others]) {
    const { fails } = await toolsFor(t, {}, { shell });
    for (const start of startsOf("true")) assert.match(await fails(...start), HOW_TO_NAME_ONE);
  }
});

test("a path that is not a file is refused at the start", (t) => {
  const folder = tree(t, { file: "" });
  for (const shell of [join(folder, "missing"), join(folder, "file/bash"), folder, ""]) {
    const message = `Invalid shell: expected the path of a bash, but "${shell}" is not a file`;
    assert.throws(() => createTools({ shell }), { code: "ERR_INVALID_ARG_VALUE", message });
    const { status, stderr } = spawnSync(process.execPath, [CLI, "mcp", "--shell", shell], { encoding: "utf8" });
    assert.deepEqual([status, stderr.split("\n")[0]], [2, `agent-natives: ${message}`]);
  }
});
