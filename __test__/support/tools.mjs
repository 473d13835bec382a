// The tools, through `createTools` and through the MCP server.
import assert from "node:assert/strict";
import { existsSync, mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { packageRoot, write } from "./fixtures.mjs";
import { eventually, isAlive, pidsIn } from "./processes.mjs";
import { unusedPort } from "./servers.mjs";

export const CLI = join(packageRoot, "dist/cli.js");

/** A working folder and a home beside it, which are removed once `close` has ended what uses them. */
function folders(t, files, close) {
  const base = realpathSync(mkdtempSync(join(tmpdir(), "agent-natives-")));
  t.after(async () => {
    await close();
    rmSync(base, { recursive: true, force: true });
  });
  write(base, { "work/": "", "home/": "" });
  write(join(base, "work"), files);
  return { root: join(base, "work"), home: join(base, "home") };
}

/** `ok` and `fails` check `isError`, and give the text. */
function helpers(root, call) {
  const expecting = (isError) => async (name, input, options) => {
    const result = await call(name, input, options);
    assert.equal(result.isError, isError, result.content[0].text);
    return result.content[0].text;
  };
  const file = (name) => (existsSync(join(root, name)) ? readFileSync(join(root, name), "utf8") : undefined);
  return { root, call, ok: expecting(false), fails: expecting(true), file };
}

export async function toolsFor(t, files = {}, options = {}) {
  const { createTools } = await import("agent-natives/tools");
  const { root, home } = folders(t, files, () => set.close());
  const set = createTools({ cwd: root, userEnvironment: false, checkpoints: join(home, "store"), ...options });
  const call = (name, ...rest) => set.tools.find((tool) => tool.name === name).call(...rest);
  return { ...set, ...helpers(root, call), home };
}

export async function connect(t, files = {}, { command = [process.execPath, CLI], flags = [], profile = "" } = {}) {
  const client = new Client({ name: "test", version: "1.0.0" });
  const { root, home } = folders(t, files, () => client.close());
  write(home, { ".bash_profile": profile });
  const env = { ...process.env, HOME: home, XDG_STATE_HOME: home, XDG_CACHE_HOME: home, SHELL: "/bin/bash" };
  delete env.NODE_TEST_CONTEXT;
  const errors = [];
  client.onerror = (error) => errors.push(error);
  const [program, ...args] = [...command, "mcp", root, ...flags];
  await client.connect(new StdioClientTransport({ command: program, args, env }));
  const call = (name, input, options) => client.callTool({ name, arguments: input }, undefined, options);
  return { client, errors, ...helpers(root, call) };
}

export const PROJECT = {
  "src/sum.js": "exports.sum = (a, b) => a - b;\n",
  "check.js": 'require("assert").equal(require("./src/sum.js").sum(2, 3), 5);\nconsole.log("passed");\n',
  "serve.js": `require("http").createServer((_, response) => response.end("up"))
    .listen(process.argv[2], "127.0.0.1", () => console.log("pid=" + process.pid));`,
};

/** On `PROJECT`: find the bug, read, edit, run the tests, start a server and wait for it, undo, leave. */
export async function doWholeJob({ client, errors, ok, fails, file }) {
  const node = JSON.stringify(process.execPath);
  assert.match(await fails("bash", { command: `${node} check.js` }), /AssertionError[^]*\[exit 1]$/);
  const [path] = (await ok("grep", { pattern: "sum = (", glob: "*.js,*.ts", context: null })).split(":");
  assert.equal(await ok("read", { path }), "1\texports.sum = (a, b) => a - b;");
  assert.match(await ok("edit", { path, old_text: "a - b", new_text: "a + b" }), /^\+.*a \+ b;$/m);
  assert.equal(await ok("bash", { command: `${node} check.js | tee log.txt` }), "passed\n[exit 0]");

  const port = await unusedPort();
  let output = await ok("bash", { command: `${node} serve.js ${port}`, background: "true" });
  output += await ok("job", { action: "wait", id: 1, port: String(port) });
  assert.equal(await (await fetch(`http://127.0.0.1:${port}`)).text(), "up");
  await eventually(async () => pidsIn((output += await ok("job", { action: "read" }))).length > 0);

  assert.match(await ok("changes", { steps: 2 }), /modified src\/sum.js[^]*added log.txt/);
  await ok("undo", { steps: "2" });
  assert.deepEqual([file("src/sum.js"), file("log.txt")], [PROJECT["src/sum.js"], undefined]);

  const pids = [client.transport.pid, ...pidsIn(output)];
  await client.close();
  await eventually(() => !pids.some(isAlive));
  assert.deepEqual(errors, []);
}
