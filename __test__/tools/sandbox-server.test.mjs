// The server's `--sandbox`, and the flags that widen it.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { chmodSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { hasLinuxDesign, tree } from "../support/fixtures.mjs";
import { environmentWith } from "../support/mcp-clients.mjs";
import { connectTo, SANDBOXED, serverFor } from "../support/sandboxed-tools.mjs";
import { CLI, connect } from "../support/tools.mjs";

function commandLine(t, files = {}) {
  const base = tree(t, { "home/": "", "project/": "", "other/": "", ...files });
  const env = environmentWith(join(base, "home"));
  const run = (...args) => spawnSync(process.execPath, [CLI, ...args], { cwd: base, env, encoding: "utf8", input: "" });
  return { base, env, run };
}

test("wrong flags, and a sandbox that cannot be had, end the server and config with the reason", (t) => {
  const { run } = commandLine(t);
  for (const command of ["mcp", "config"]) {
    for (const [flags, reason] of [
      [["--allow-host", "a.test"], /--allow-host needs --sandbox/],
      [["--allow-port", "1"], /--allow-port needs --sandbox/],
      [["--allow-write", "other"], /--allow-write needs --sandbox/],
      [["--sandbox", "--allow-port", "http"], /whole number/],
      [["--sandbox", "--allow-write", ""], /empty/],
      [["--sandbox", "--allow-address", "127.0.0.1"], /in place of --allow-address/],
      hasLinuxDesign ? [["--sandbox", "--allow-write", "~"], /cannot be writable/] : [["--sandbox"], /sandbox/],
    ]) {
      const { status, stdout, stderr } = run(command, "project", ...flags);
      assert.deepEqual([status, stdout], [2, ""], stderr);
      assert.match(stderr, reason);
    }
  }
});

describe("--sandbox", SANDBOXED, () => {
  test("a refusal names the flags that lift it", async (t) => {
    const [outside, { port, url }] = [tree(t), await serverFor(t)];
    const command = `touch ${outside}/a; ${connectTo(port)}`;
    const first = await connect(t, {}, { flags: ["--sandbox"] });
    const [, flags] = /start the server with (.*)]$/.exec(await first.fails("bash", { command }));
    assert.equal(flags, `--allow-write ${outside} --allow-port ${port}`);
    assert.match(
      await first.fails("bash", { command, allow: { hosts: "a.test" } }),
      /Nothing was run.* --allow-host a\.test\.$/,
    );
    assert.match(await first.fails("fetch", { url }), /--allow-port \d+\.$/);
    assert.deepEqual(readdirSync(outside), []);

    const second = await connect(t, {}, { flags: ["--sandbox", ...flags.split(" ")] });
    await second.ok("bash", { command });
    assert.deepEqual(readdirSync(outside), ["a"]);
    const third = await connect(t, {}, { flags: ["--sandbox", "--allow-host", `127.0.0.1:${port}`] });
    assert.equal(await third.ok("fetch", { url }), "hello");
  });

  test("config keeps the flags, with absolute paths, and names no bash that a command could replace", (t) => {
    const { base, env, run } = commandLine(t, { "project/bin/bash": "" });
    chmodSync(join(base, "project/bin/bash"), 0o755);
    env.PATH = `${base}/project/bin:${env.PATH}`;
    const argsFor = (...flags) =>
      JSON.parse(run("config", "project", ...flags).stdout).mcpServers["agent-natives"].args;
    const flags = (to) => [
      "--sandbox",
      "--allow-host",
      "*.a.test",
      "--allow-port",
      "80",
      "--allow-write",
      to("other"),
      "--allow-write",
      to("new/"),
    ];
    const args = argsFor(...flags((name) => name));
    assert.deepEqual(args.slice(3, -1), [...flags((name) => join(base, name)), "--shell"]);
    assert.deepEqual([args.at(-1).startsWith(base), argsFor().at(-1).startsWith(base)], [false, true]);
  });
});
