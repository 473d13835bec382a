// Every file in examples/, run as its first line says.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { PhotonImage } from "agent-natives";
import { bun, needsPrograms, packageRoot, tree } from "./support/fixtures.mjs";
import { noise } from "./support/pictures.mjs";
import { eventually, isAlive, pidsIn, SLEEPER } from "./support/processes.mjs";

const folder = join(packageRoot, "examples");
const RUNTIMES = { Node: process.execPath, Bun: bun };

/** Throws unless it exits with 0. */
const outputOf = (runtime, ...args) => execFileSync(runtime, args, { encoding: "utf8", stdio: "pipe" });

/** By file, what declares its tests. */
const EXAMPLES = {
  "search.mjs"(file, runtime) {
    test("prints the matches", (t) => {
      assert.equal(outputOf(runtime, file, "needle", tree(t, { "a.txt": "hay\nNeedle\n" })), "a.txt:2:Needle\n");
    });
  },
  "drive-repl.mjs"(file, runtime) {
    test("converses unattended", needsPrograms("python3"), () => {
      assert.match(outputOf(runtime, file), /^42\n[^]*^Password:\n9\n[^]*^KeyboardInterrupt$/m);
    });
  },
  "pool.mjs"(file, runtime) {
    test("counts the primes", () => assert.match(outputOf(runtime, file), /78498 primes below 1000000/));
  },
  "mcp-server.mjs": testMcpServer,
};

function testMcpServer(file, runtime) {
  async function connect(t, files) {
    const client = new Client({ name: "test", version: "1.0.0" });
    t.after(() => client.close());
    const root = tree(t, files);
    await client.connect(new StdioClientTransport({ command: runtime, args: [file, root], env: process.env }));
    const call = (name, input, options) => client.callTool({ name, arguments: input }, undefined, options);
    const text = async (...args) => (await call(...args)).content[0].text;
    const startSleeper = async (options) => {
      const ended = call("bash", { command: `${SLEEPER} > started`, timeoutMs: 600_000 }, options).catch((e) => e);
      const started = join(root, "started");
      const pid = () => existsSync(started) && pidsIn(readFileSync(started, "utf8"))[0];
      await eventually(pid);
      return { pid: pid(), ended };
    };
    return { client, call, text, startSleeper };
  }

  test("serves its tools, and says what failed or was left out", async (t) => {
    const files = {
      "src/a.ts": "hay\nneedle\n",
      ".gitignore": "gen\n",
      "gen/b.ts": "needle\n",
      "wide.png": noise(3136, 4),
    };
    const { client, call, text } = await connect(t, { ...files, many: "x\n".repeat(201) });
    assert.deepEqual(
      (await client.listTools()).tools.map(({ name }) => name),
      ["grep", "glob", "bash", "view_image"],
    );
    assert.equal(await text("grep", { pattern: "needle", glob: "*.ts" }), "src/a.ts:2:needle\n[skipped, ignored: 1]");
    assert.match(await text("grep", { pattern: "x", path: "many" }), /many:200:x\n\[only the first 200 are shown]$/);
    assert.equal(await text("glob", { pattern: "*.ts", path: "src" }), "a.ts");
    assert.equal((await call("grep", { pattern: "a(" })).isError, true);
    assert.equal((await call("bash", { command: "cd src; false" })).isError, true);
    assert.equal(await text("bash", { command: "ls" }), "a.ts\n[exit 0]");
    assert.match(await text("bash", { command: "sleep 600", timeoutMs: 20 }), /\[timed out]$/);
    const [{ data }] = (await call("view_image", { path: "wide.png" })).content;
    assert.equal((await PhotonImage.parse(Buffer.from(data, "base64"))).width, 1568);
  });

  test("a cancelled request ends its command, and the session goes on", async (t) => {
    const { text, startSleeper } = await connect(t);
    await text("bash", { command: "kept=yes" });
    const controller = new AbortController();
    const { pid, ended } = await startSleeper({ signal: controller.signal });
    controller.abort("no longer wanted");
    assert.match(String(await ended), /no longer wanted/);
    assert.deepEqual([await text("bash", { command: "echo $kept" }), isAlive(pid)], ["yes\n[exit 0]", false]);
  });

  test("a client that leaves mid-command leaves no process", async (t) => {
    const { client, startSleeper } = await connect(t);
    const pids = [client.transport.pid, (await startSleeper()).pid];
    await client.close();
    await eventually(() => !pids.some(isAlive));
  });
}

/** Files that another example runs. */
const PARTS = ["pool-worker.mjs"];

test("every example is covered", () =>
  assert.deepEqual(readdirSync(folder).sort(), [...Object.keys(EXAMPLES), ...PARTS].sort()));

for (const [name, declare] of Object.entries(EXAMPLES)) {
  for (const [runtimeName, runtime] of Object.entries(RUNTIMES)) {
    describe(`${name} (${runtimeName})`, () => declare(join(folder, name), runtime));
  }
}
