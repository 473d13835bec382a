// The pool in hosts of every sort, and at their end.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { bun, host, needsPrograms, packageRoot, tree, write } from "../support/fixtures.mjs";
import { ERRAND } from "../support/pools.mjs";
import { eventually, isAlive } from "../support/processes.mjs";

const prelude = `const errand = (...args) => ({ executableFilePath: ${JSON.stringify(ERRAND)}, args });`;
const inHost = (source, options) => host(`${prelude}\n${source}`, options);
const allDie = (pids) => eventually(() => !pids.some(isAlive));
const SPIN = `
  const pool = new natives.ProcessPool(1);
  pool.addTask(errand("spin"));
  const { pid, helper } = await new Promise((resolve) => pool.messageEvent.on("started", resolve));`;

for (const [name, runtime] of Object.entries({ Node: process.execPath, Bun: bun })) {
  test(`${name}: a primary can tell an end that the pool asked for from a crash`, async () => {
    const { stdout, stderr } = await inHost(
      `import cluster from "node:cluster";
       import { once } from "node:events";
       const keepAlive = setInterval(() => {}, 60_000);
       const seen = new Set();
       cluster.on("disconnect", (worker) => seen.add(worker.exitedAfterDisconnect));
       const started = (pool) => once(pool.messageEvent, "started");
       const ends = {
         idle: (pool) => pool.run(errand()),
         close: (pool) => pool.run(errand()).then(() => pool.close()),
         force: (pool) => (pool.addTask(errand("spin")), started(pool).then(() => pool.close({ force: true }))),
         timeout: (pool) => pool.run({ ...errand("spin"), runTimeoutMs: 50 }),
         abort(pool) {
           const controller = new AbortController();
           started(pool).then(() => controller.abort());
           return pool.run({ ...errand("spin"), signal: controller.signal });
         },
         agent: async (pool) => (pool.addAgent("one", errand()), pool.removeAgent("one")),
         crash: (pool) => pool.run(errand("evaluate", "process.exit(3)")),
       };
       for (const [name, end] of Object.entries(ends)) {
         const pool = new natives.ProcessPool({ size: 1, idleLifeMs: name === "idle" ? 1 : 0, retryCount: 0, killGraceMs: 0 });
         const exited = new Promise((resolve) => cluster.once("exit", (worker) => resolve(worker.exitedAfterDisconnect)));
         await end(pool).catch(() => {});
         console.log(name, String(await exited));
         await pool.close({ force: true });
       }
       console.log([...seen].join());
       clearInterval(keepAlive);`,
      { runtime },
    );
    const ends = ["idle", "close", "force", "timeout", "abort", "agent"];
    assert.deepEqual([stdout, stderr], [`${ends.map((end) => `${end} true\n`).join("")}crash false\ntrue,false\n`, ""]);
  });

  test(`${name}: tasks keep the host alive, idle workers do not, and the main script runs once`, async () => {
    const { code, stdout, stderr } = await inHost(
      `console.log("main");
       const pool = new natives.ProcessPool(2, 600_000, 0);
       pool.addAgent("quiet", { ...errand(), keepAlive: false });
       pool.addTask(errand("evaluate", \`
         await new Promise((resolve) => setTimeout(resolve, 100));
         console.log("task");
         this.after = () => console.log("after");\`));`,
      { runtime },
    );
    assert.deepEqual({ code, stdout, stderr }, { code: 0, stdout: "main\ntask\nafter\n", stderr: "" });
  });

  test(`${name}: values, errors, retries, stops, agents and quick tasks`, async () => {
    const { code, stdout, stderr } = await inHost(
      `import assert from "node:assert/strict";
       const pool = new natives.ProcessPool({ size: 2, retryCount: 1, killGraceMs: 10 });
       const values = [Buffer.from("a"), new Map([[1n, new Date(2)]])];
       assert.deepEqual(await pool.run(errand("echo", ...values)), values);
       const thrower = 'throw Object.assign(new TypeError("mine", { cause: 1 }), { code: "EMINE", f() {} })';
       await assert.rejects(pool.run(errand("evaluate", thrower)), { name: "TypeError", code: "EMINE", cause: 1 });
       await assert.rejects(pool.run(errand("evaluate", 'Promise.reject(new Error("loose"))')), { message: "loose" });
       await assert.rejects(pool.run(errand("evaluate", "process.exit(3)")), { exitCode: 3 });
       await assert.rejects(pool.run(errand("echo", () => {})), { code: "ERR_NOT_SENDABLE" });
       await assert.rejects(pool.run({ ...errand("spin"), timeoutMs: 300 }), { code: "ETIMEDOUT" });
       const numbers = Array.from({ length: 3000 }, (_, index) => index);
       assert.deepEqual((await Promise.all(numbers.map((n) => pool.run(errand("echo", n))))).flat(), numbers);
       pool.addAgent("clerk", errand());
       pool.sendToAgent("clerk", { type: "ping", values });
       assert.deepEqual((await new Promise((resolve) => pool.messageEvent.on("pong", resolve))).message.values, values);
       await pool.close();
       console.log("done");`,
      { runtime },
    );
    assert.deepEqual({ code, stdout, stderr }, { code: 0, stdout: "done\n", stderr: "" });
  });

  for (const ending of ["process.exit()", `process.kill(process.pid, "SIGKILL")`]) {
    test(`${name}: a worker in a loop dies with the host, on ${ending}`, async () => {
      const { stdout } = await inHost(`${SPIN} console.log(JSON.stringify([pid, helper])); ${ending}`, { runtime });
      await allDie(JSON.parse(stdout));
    });
  }

  test(`${name}: a pool works in a Worker thread, and dies with it`, async (t) => {
    const thread = join(
      tree(t, {
        "thread.cjs": `const natives = require(${JSON.stringify(packageRoot)}); ${prelude}
          (async () => { ${SPIN} require("node:worker_threads").parentPort.postMessage([pid, helper]); })();`,
      }),
      "thread.cjs",
    );
    const running = host(
      `import { Worker } from "node:worker_threads";
       const thread = new Worker(${JSON.stringify(thread)}, { execArgv: [] });
       const pids = await new Promise((resolve) => thread.on("message", resolve));
       await thread.terminate();
       console.log(JSON.stringify(pids));
       process.stdin.resume();`,
      { runtime },
    );
    await allDie(JSON.parse((await once(running.child.stdout, "data"))[0]));
    running.child.stdin.end();
    assert.equal((await running).code, 0);
  });
}

test("an agent keeps the host alive", async () => {
  const { stdout } = await inHost(`
    const pool = new natives.ProcessPool();
    pool.addAgent("cron", errand("evaluate", 'setTimeout(() => process.send({ type: "tick" }), 100)'));
    pool.messageEvent.on("tick", () => pool.close().then(() => console.log("closed")));`);
  assert.equal(stdout, "closed\n");
});

test("NODE_DEBUG logs each side", async () => {
  const { stderr } = await inHost("await new natives.ProcessPool(1).run(errand())", {
    env: { NODE_DEBUG: "master,worker" },
  });
  assert.match(stderr, /^MASTER \d+: to \d+: task/m);
  assert.match(stderr, /^WORKER \d+: sending finish/m);
});

test("quick tasks leave no temporary file, and do without where there can be none", async (t) => {
  const folder = tree(t);
  for (const TMPDIR of [folder, join(folder, "missing")]) {
    const { stdout } = await inHost(
      `const pool = new natives.ProcessPool(2);
       const results = await Promise.all(Array.from({ length: 3000 }, (_, n) => pool.run(errand("echo", n))));
       console.log(results.every(([n], index) => n === index));`,
      { env: { TMPDIR } },
    );
    assert.deepEqual([stdout, readdirSync(folder)], ["true\n", []]);
  }
});

test("inside a cluster worker, the constructor says why it cannot fork", async () => {
  const source = `(await import("agent-natives")).ProcessPool`;
  const { stdout } = await inHost(`
    const nested = errand("evaluate", ${JSON.stringify(`new (${source})()`)});
    await new natives.ProcessPool(1).run(nested).catch((error) => console.log(error.code, error.message));`);
  assert.match(stdout, /^ERR_POOL_UNAVAILABLE .*cluster worker/);
});

test("inside a compiled Bun binary, the constructor says why it cannot fork", (t) => {
  const main = `try { new (require(${JSON.stringify(packageRoot)}).ProcessPool)(); } catch (e) { console.log(e.code, e.message); }`;
  const cwd = tree(t, { "main.cjs": main });
  execFileSync(bun, ["build", "--compile", "main.cjs", "--outfile", "app"], { cwd, stdio: "pipe" });
  assert.match(execFileSync(join(cwd, "app"), { encoding: "utf8" }), /^ERR_POOL_UNAVAILABLE .*single-file/);
});

test("the packed package finds its worker script, and needs no bullmq", needsPrograms("npm", "tar"), (t) => {
  const cwd = tree(t, {
    "main.mjs": `import { ProcessPool } from "agent-natives";
      console.log(await new ProcessPool(1).run({ executableFilePath: "./double", args: [21] }));`,
    "double.mjs": `import { Worker } from "agent-natives"; export default class extends Worker { run = (n) => 2 * n; }`,
  });
  // Packed from a copy without scripts, since npm would run `prepare` and rebuild under the other tests.
  const manifest = { ...JSON.parse(readFileSync(join(packageRoot, "package.json"), "utf8")), scripts: {} };
  for (const name of readdirSync(packageRoot).filter((name) => /^dist$|\.d\.ts$|\.node$/.test(name))) {
    cpSync(join(packageRoot, name), join(cwd, "bare", name), { recursive: true });
  }
  write(cwd, { "bare/package.json": JSON.stringify(manifest) });
  const tarball = execFileSync("npm", ["pack", "--silent", "./bare"], { cwd, encoding: "utf8" }).trim();
  const installed = join(cwd, "node_modules/agent-natives");
  mkdirSync(installed, { recursive: true });
  execFileSync("tar", ["-xzf", tarball, "-C", installed, "--strip-components=1"], { cwd });
  const run = () => spawnSync(process.execPath, ["main.mjs"], { cwd, encoding: "utf8" });
  assert.deepEqual([run().stdout, readdirSync(installed).includes("bullmq.d.ts")], ["42\n", true]);
  rmSync(join(installed, "dist/pool-worker.js"));
  assert.match(run().stderr, /Mark agent-natives as external[^]*ERR_POOL_UNAVAILABLE/);
});

test("inside Electron, the constructor refuses only if a worker would start the app again", async (t) => {
  // The sentinel lies across the edge of a megabyte, counted from the end.
  const binary = (fuse) =>
    `${"x".repeat(3e6)}dL7pKGdnNz796PbbjQWNKmHXBZaB9tsX\x01\x02${fuse}1${"x".repeat(2 ** 20 - 9)}`;
  const framework = "A.app/Contents/Frameworks/Electron Framework.framework/Electron Framework";
  const folder = tree(t, { off: binary(0), on: binary(1), [framework]: binary(0) });
  for (const [name, answer] of [
    ["off", /^ERR_POOL_UNAVAILABLE .*RunAsNode/],
    ["A.app/Contents/MacOS/A", /^ERR_POOL_UNAVAILABLE .*RunAsNode/],
    ["on", /^made/],
  ]) {
    const { stdout } = await inHost(`
      process.versions.electron = "38.0.0";
      process.execPath = ${JSON.stringify(`${folder}/${name}`)};
      try { new natives.ProcessPool(1); console.log("made"); } catch (error) { console.log(error.code, error.message); }
      process.exit();`);
    assert.match(stdout, answer);
  }
});
