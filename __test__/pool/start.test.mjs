// What a worker process finds when it starts, and one that never does.
import assert from "node:assert/strict";
import { once } from "node:events";
import { join } from "node:path";
import { test } from "node:test";
import { ProcessPool } from "agent-natives";
import { bun, host, needsLinux, tree } from "../support/fixtures.mjs";
import { errand, poolFor } from "../support/pools.mjs";
import { eventually, isAlive } from "../support/processes.mjs";

const RUNTIMES = Object.entries({ Node: process.execPath, Bun: bun });

/** Flags with which a process runs `first` and then sticks, before the pool's script. */
function sticking(t, first) {
  const source = `${first}; Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 100_000);`;
  return ["--require", join(tree(t, { "stick.cjs": source }), "stick.cjs")];
}

test("a worker that sticks in start-up is killed, and its tasks fail", async (t) => {
  const pool = poolFor(t, { size: 1, startTimeoutMs: 300, execArgv: sticking(t, "") });
  const tasks = [pool.run(errand()), pool.run(errand())];
  const { pid } = pool.stats().workers[0];
  await Promise.all(tasks.map((task) => assert.rejects(task, { code: "ERR_WORKER_START", message: /startTimeoutMs/ })));
  assert.equal(isAlive(pid), false);
  assert.throws(() => new ProcessPool({ startTimeoutMs: -1 }), { code: "ERR_INVALID_ARG_VALUE" });
});

for (const [name, runtime] of RUNTIMES) {
  for (const ending of ["process.exit()", `process.kill(process.pid, "SIGKILL")`]) {
    const options = ending.includes("SIGKILL") ? needsLinux("only Linux can do it") : {};
    test(`${name}: a stuck worker does not outlive ${ending}`, options, async (t) => {
      const execArgv = sticking(t, `require("fs").writeSync(1, String(process.pid))`);
      const running = host(
        `new natives.ProcessPool(${JSON.stringify({ execArgv })}).addTask(${JSON.stringify(errand())});
         process.stdin.once("data", () => ${ending});`,
        { runtime },
      );
      const pid = Number((await once(running.child.stdout, "data"))[0]);
      running.child.stdin.write("end\n");
      await eventually(() => !isAlive(pid));
    });
  }

  test(`${name}: tasks that listen on port 0 get a port each`, async (t) => {
    const source = `
      import { once } from "node:events";
      import { createSocket } from "node:dgram";
      import * as http from "node:http";
      import * as net from "node:net";
      export default class {
        async run() {
          const servers = [net, http].map((module) => module.createServer().listen(0, "127.0.0.1"));
          // On Windows, node:cluster cannot pass a UDP socket to a worker.
          const exclusive = process.platform === "win32";
          servers.push(createSocket("udp4").bind({ port: 0, address: "127.0.0.1", exclusive }));
          await Promise.all(servers.map((server) => once(server, "listening")));
          process.send({ type: "ports", ports: servers.map((server) => server.address().port) });
          await new Promise(() => {});
        }
      }`;
    const executableFilePath = join(tree(t, { "listen.mjs": source }), "listen.mjs");
    const { stdout, stderr } = await host(
      `const [pool, all] = [new natives.ProcessPool(2), []];
       pool.messageEvent.on("ports", ({ ports }) => all.push(ports) === 2 && (console.log(JSON.stringify(all)), pool.close({ force: true })));
       for (const _ of [1, 2]) pool.run(${JSON.stringify({ executableFilePath })}).catch((error) => all.length === 2 || console.error(error));`,
      { runtime },
    );
    assert.equal(stderr, "");
    const [first, second] = JSON.parse(stdout);
    first.forEach((port, index) => assert.notEqual(port, second[index]));
  });
}

test("a worker file that needs a loader says where to give one", async (t) => {
  const file = join(tree(t, { "work.ts": "enum A { B }\nexport default class { run() {} }" }), "work.ts");
  await assert.rejects(poolFor(t, { execArgv: [] }).run({ executableFilePath: file }), { message: /execArgv/ });
});
