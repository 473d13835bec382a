// The tools, through `createTools` and through the MCP server.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, lstatSync, mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { contents } from "./files.mjs";
import { packageRoot, write } from "./fixtures.mjs";
import { CLIENTS, environmentWith } from "./mcp-clients.mjs";
import { eventually, gateIn, isAlive, pidsIn } from "./processes.mjs";
import { unusedPort } from "./servers.mjs";

export const CLI = join(packageRoot, "dist/cli.js");

/** A working folder and a home beside it, which are removed once `close` has ended what uses them. */
function folders(t, files, close) {
  const base = realpathSync(mkdtempSync(join(tmpdir(), "agent-natives-")));
  t.after(async () => {
    await close();
    rmSync(base, { recursive: true, force: true, maxRetries: 3 });
  });
  write(base, { "work/": "", "home/": "" });
  write(join(base, "work"), files);
  return { root: join(base, "work"), home: join(base, "home") };
}

/** `ok` and `fails` check `isError`, and give the text. */
export function helpers(root, call) {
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
  return { ...set, ...helpers(root, call), home, gate: gateIn(home) };
}

export const patchOf = (body) => ({ patch: `*** Begin Patch\n${body}\n*** End Patch` });
export const stepOf = (text) => Number(/\[step (\d+): [^\n]*]$/.exec(text)?.[1]) || undefined;

/** Tools on a repository with one commit, ignored and private files, and a repository inside. */
export async function projectFor(t, options) {
  const set = await toolsFor(
    t,
    {
      ".gitignore": ".env\n*.log\napp/data/\nbuild/\n.cache/\n__pycache__/\n.eslintcache\n",
      ...{
        ".env": "KEY=made-up\n",
        "run.log": "token made-up\n",
        "app/data/db": "rows made-up\n",
        "app/main.js": "main\n",
      },
      ...{
        a: "1\n",
        "src/one.js": "one\n",
        "src/three.js": "three\n",
        "private/key": "key\n",
        "nested/file": "file\n",
      },
    },
    options,
  );
  const { root, home } = set;
  write(home, { gitconfig: "[user]\nname = Test\nemail = test@example.com\n" });
  const variables = { GIT_CONFIG_GLOBAL: join(home, "gitconfig"), GIT_CONFIG_NOSYSTEM: "1" };
  const shell = (command) =>
    spawnSync("sh", ["-c", command], { cwd: root, env: { ...process.env, ...variables }, encoding: "utf8" }).stdout;
  shell("chmod 700 private; chmod 600 private/key; git init -q; git add .; git commit -qm first; git init -q nested");
  await set.ok("bash", { command: `export GIT_CONFIG_GLOBAL='${variables.GIT_CONFIG_GLOBAL}' GIT_CONFIG_NOSYSTEM=1` });
  /** Each entry's permissions, and a hash of its content. */
  function everything() {
    const found = { ".": "", ...contents(root, { skip: (path) => /(^|\/)\.git$/.test(path), folders: true }) };
    const describe = (path) =>
      `${lstatSync(join(root, path)).mode.toString(8)} ${createHash("sha1").update(found[path]).digest("hex")}`;
    return Object.fromEntries(Object.keys(found).map((path) => [path, describe(path)]));
  }
  return { ...set, shell, everything };
}

/** `client` and `mode` are for `CLIENTS`. `start(root, home)` gives another way to start the server. */
export async function connect(t, files = {}, options = {}) {
  const {
    command = [process.execPath, CLI],
    flags = [],
    profile = "",
    start,
    client: kind = "the old client",
  } = options;
  const { client, Transport, callTool } = await CLIENTS[kind](options.mode);
  const { root, home } = folders(t, files, () => client.close());
  write(home, { ".bash_profile": profile });
  const errors = [];
  client.onerror = (error) => errors.push(error);
  const [program, ...args] = [...command, "mcp", root, ...flags];
  await client.connect(new Transport(start?.(root, home) ?? { command: program, args, env: environmentWith(home) }));
  const call = (name, input, options) => callTool({ name, arguments: input }, options);
  return { client, errors, home, ...helpers(root, call) };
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
  const [path] = (await ok("grep", { pattern: "sum = (", glob: "*.js,*.ts", context: null })).split("\n");
  assert.equal(await ok("read", { path }), "1\texports.sum = (a, b) => a - b;");
  assert.match(await ok("edit", { path, old_text: "a - b", new_text: "a + b" }), /^\+.*a \+ b;$/m);
  assert.equal(
    await ok("bash", { command: `${node} check.js | tee log.txt` }),
    "passed\n[exit 0]\n[step 2: added log.txt]",
  );

  const port = await unusedPort();
  let output = await ok("bash", { command: `${node} serve.js ${port}`, background: "true" });
  output += await ok("job", { action: "wait", id: 1, port: String(port) });
  assert.equal(await (await fetch(`http://127.0.0.1:${port}`)).text(), "up");
  await eventually(async () => pidsIn((output += await ok("job", { action: "read" }))).length > 0);

  assert.match(await ok("changes", { steps: 2 }), /modified src\/sum.js[^]*added log.txt/);
  for (const step of ["2", "1"]) await ok("undo", { step });
  assert.deepEqual([file("src/sum.js"), file("log.txt")], [PROJECT["src/sum.js"], undefined]);

  const pids = [client.transport.pid, ...pidsIn(output)];
  await client.close();
  await eventually(() => !pids.some(isAlive));
  assert.deepEqual(errors, []);
}
