// The arguments of `mcp`, and `config`, which prints them for a client.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { dirname, join, parse } from "node:path";
import { test } from "node:test";
import { unixOnly } from "../support/files.mjs";
import { bun, tree, write } from "../support/fixtures.mjs";
import { environmentWith, startFromConfig } from "../support/mcp-clients.mjs";
import { CLI, connect } from "../support/tools.mjs";

/** A home with a project, and the command line in it. */
function homeFor(t) {
  const home = join(tree(t, { "home/project/": "", "home/other/": "", "home/bash": "" }), "home");
  const run = (cwd, ...args) =>
    spawnSync(process.execPath, [CLI, ...args], { cwd, env: environmentWith(home), encoding: "utf8", input: "" });
  const config = (cwd, ...args) => JSON.parse(run(cwd, "config", ...args).stdout).mcpServers["agent-natives"];
  return { home, project: join(home, "project"), run, config };
}

for (const [name, runtime] of Object.entries({ Node: process.execPath, Bun: bun })) {
  test(`${name}: a server starts from what config prints, in another folder and with nothing on PATH`, async (t) => {
    const start = startFromConfig(t, [runtime, CLI], ["--allow-folder", "home", "--checkpoints", "home/store"]);
    const { ok, file, home } = await connect(t, { a: "text" }, { start, profile: "export FROM_PROFILE=yes" });
    assert.match(await ok("read", { path: "a" }), /text/);
    assert.match(await ok("read", { path: join(home, ".bash_profile") }), /FROM_PROFILE/);
    await ok("bash", { command: "echo $FROM_PROFILE > b" });
    assert.equal(file("b"), "yes\n");
    assert.ok(existsSync(join(home, "store/checkpoints.sqlite")));
  });
}

test("config makes each path absolute, and keeps the other flags", (t) => {
  const { home, project, config } = homeFor(t);
  const others = ["--only", "read,bash", "--only", "fetch", "--allow-address", "127.0.0.1", "--max-wait-ms", "9"];
  const paths = (to) => [
    ...[to("project"), "--allow-folder", to("other"), "--allow-folder", to("project")],
    ...["--shell", to("bash"), "--checkpoints", to("store")],
  ];
  const expected = { command: process.execPath, args: [CLI, "mcp", ...paths((name) => join(home, name)), ...others] };
  for (const prefix of ["..", "~"]) {
    assert.deepEqual(config(project, ...paths((name) => `${prefix}/${name}`), ...others), expected);
  }
  assert.ok(!existsSync(join(home, "store")));
  assert.deepEqual(config(project, "--read-only").args, [CLI, "mcp", project, "--read-only"]);
});

test("config gives the path of a bash that is found on PATH", unixOnly, (t) => {
  const { project, run, config } = homeFor(t);
  const pathOf = (name) => spawnSync("sh", ["-c", `command -v ${name}`], { encoding: "utf8" }).stdout.trim();
  assert.deepEqual(config(project).args.slice(3), ["--shell", pathOf("bash")]);
  assert.deepEqual(config(project, "--shell", "sh").args.slice(3), ["--shell", pathOf("sh")]);
  assert.match(run(project, "config", "--shell", "no-such-bash").stderr, /no-such-bash is not on PATH/);
});

test("the server reads ~ as the home", async (t) => {
  const start = (_, home) => {
    write(home, { "project/a": "in the project", "other/b": "elsewhere" });
    const args = [CLI, "mcp", "~/project", "--allow-folder=~/other", "--checkpoints", "~/store"];
    return { command: process.execPath, args, cwd: tree(t), env: environmentWith(home) };
  };
  const { ok, home } = await connect(t, {}, { start });
  assert.match(await ok("read", { path: "a" }), /in the project/);
  assert.match(await ok("read", { path: join(home, "other/b") }), /elsewhere/);
  await ok("write", { path: "c", content: "" });
  assert.ok(existsSync(join(home, "store/checkpoints.sqlite")));
});

test("so does prune, and a name that only starts with ~ is left alone", (t) => {
  const { home, project, run, config } = homeFor(t);
  assert.ok(run(project, "prune", "--checkpoints", "~/other").stderr.includes(`no checkpoint store in ${home}`));
  write(project, { "~old/": "" });
  assert.equal(config(project, "~old").args[2], join(project, "~old"));
});

for (const command of ["mcp", "config"]) {
  test(`${command} refuses a home or a root, unless it is named`, (t) => {
    const { home, project, run } = homeFor(t);
    for (const cwd of [home, dirname(home), parse(home).root]) {
      const { status, stdout, stderr } = run(cwd, command);
      assert.deepEqual([status, stdout], [2, ""]);
      assert.match(stderr, new RegExp(`is a home or a root. Name the project: agent-natives ${command} `));
    }
    for (const [cwd, ...args] of [[project], [home, "."], [project, "~"]]) {
      assert.equal(run(cwd, command, ...args).status, 0);
    }
  });

  test(`${command} refuses bad arguments`, (t) => {
    const { project, run } = homeFor(t);
    for (const [args, message] of [
      [["--readonly"], /--readonly/],
      [["--only", "reed"], /only.*"reed"/],
      [["--checkpoints", "a", "--no-checkpoints"], /not both/],
      [["--checkpoints", "inside"], /expected a folder outside/],
      [["no-such-folder"], /no-such-folder/],
      [[".", "."], /give one folder/],
      [[""], /path is empty/],
      [["--allow-folder", ""], /path is empty/],
      [["--allow-folder", "missing"], /missing/],
      [["--shell", "./missing"], /is not a file/],
      [["--max-wait-ms", "soon"], /whole number/],
      [["--max-output-chars", "1"], /200 or more/],
      [["--allow-address", "localhost"], /IP address/],
    ]) {
      const { status, stdout, stderr } = run(project, command, ...args);
      assert.deepEqual([status, stdout], [2, ""]);
      assert.match(stderr, message);
    }
  });
}
