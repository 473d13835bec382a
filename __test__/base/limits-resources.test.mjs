// Running out of descriptors, threads and processes, and giving memory back.
import assert from "node:assert/strict";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { capped, CAPPED } from "./support/capped.mjs";
import { needsPrograms, tree } from "../support/fixtures.mjs";
import { noise } from "../support/pictures.mjs";
import { errand } from "../support/pools.mjs";

/** Source text. Each call checks its result, so that a failure cannot pass for an empty one. */
const callsIn = (root) => `{
  executeShell: async () => assert.equal((await natives.executeShell({ command: "echo hi" })).output, "hi\\n"),
  run: async () => assert.equal((await (globalThis.shell ??= new natives.Shell()).run({ command: "echo hi" })).output, "hi\\n"),
  terminal: async () => assert.equal((await new natives.PtySession().start({ command: "exit 3" })).exitCode, 3),
  grep: async () => {
    const { matches, skipped } = await natives.grep({ path: ${JSON.stringify(root)}, pattern: "hit" });
    if (skipped.errors.length > 0) throw skipped.errors[0];
    assert.equal(matches.length, 1);
  },
  html: () => Promise.all([1, 2, 3, 4].map(async () => assert.equal((await natives.htmlToMarkdown("<p>a")).trim(), "a"))),
}`;

/** Source text that gives each call's codes, as `squeeze(room)` leaves it more and more room, and then after `release()`. */
const withLittleRoom = (calls, rooms) => `
  const codes = {};
  for (const [name, call] of Object.entries(${calls})) {
    codes[name] = [];
    for (let room = 0; room < ${rooms}; room++) {
      squeeze(room);
      codes[name].push(await codeOf(call));
      release();
    }
    codes[name].push(await codeOf(call));
  }
  await globalThis.shell?.close();
  return codes;`;

function assertRecovers(codes, code) {
  for (const [name, seen] of Object.entries(codes)) {
    assert.ok(seen.every((each) => each === code || each === "ok") && seen.at(-1) === "ok", `${name}: ${seen}`);
  }
}

const DESCRIPTORS = `
  const held = [];
  function squeeze(room) {
    try {
      for (;;) held.push(fs.openSync("/dev/null"));
    } catch {
      held.splice(0, room).forEach((descriptor) => fs.closeSync(descriptor));
    }
  }
  const release = () => held.splice(0).forEach((descriptor) => fs.closeSync(descriptor));`;

test("with too few descriptors a call gives EMFILE, and works once there is room", CAPPED, async (t) => {
  const calls = callsIn(tree(t, { "a/b": "hit" }));
  const codes = await capped(DESCRIPTORS + withLittleRoom(calls, 30), { limits: ["--nofile=200"] });
  assertRecovers(codes, "EMFILE");
  assert.equal(codes.executeShell[0], "EMFILE");
});

test("so does a pool's task", CAPPED, async () => {
  const body = `
    await new natives.ProcessPool(1).close();
    const calls = { async pool(pool = new natives.ProcessPool(1)) {
      await pool.run(${JSON.stringify(errand())}).finally(() => pool.close());
    } };`;
  const codes = await capped(DESCRIPTORS + body + withLittleRoom("calls", 10), { limits: ["--nofile=200"] });
  assertRecovers(codes, "EMFILE");
  assert.equal(codes.pool[0], "EMFILE");
});

test("a command is stopped although no descriptor is free", CAPPED, async () => {
  const body = `
    const stop = new AbortController();
    let pid;
    const result = await natives.executeShell({ command: "sleep 600 & echo $!; wait", signal: stop.signal }, (chunk) => {
      pid ??= Number(chunk);
      squeeze(0);
      stop.abort();
    });
    release();
    while (fs.existsSync("/proc/" + pid)) await new Promise((resolve) => setTimeout(resolve, 10));
    return result.cancelled;`;
  assert.equal(await capped(DESCRIPTORS + body, { limits: ["--nofile=200"] }), true);
});

/** The limit counts all of a user's threads and does not bind root, so the host becomes a user that has no others. */
const AS_ROOT = process.getuid?.() === 0 ? {} : { skip: "it takes root to become an unused user" };

test("with too few threads a call gives EAGAIN, and works once there is room", { ...CAPPED, ...AS_ROOT }, async (t) => {
  const root = tree(t, { "a/b": "hit" });
  chmodSync(root, 0o755);
  const body = `
    const { spawn } = require("node:child_process");
    process.chdir(${JSON.stringify(root)});
    process.setuid(2_000_000_000 + process.pid);
    const held = [];
    const fill = () => {
      for (let child; (child = spawn("cat").on("error", () => {})).pid; ) held.push(child);
    };
    const free = (count) => Promise.all(held.splice(0, count).map((child) => new Promise((resolve) => child.on("close", resolve).kill())));
    const codes = {};
    for (const [name, call] of Object.entries(${callsIn(root)}).reverse()) {
      fill();
      codes[name] = [];
      for (let room = 0; room < 10; room++) {
        codes[name].push(await codeOf(call));
        await free(1);
      }
    }
    await Promise.all([free(Infinity), globalThis.shell?.close()]);
    return codes;`;
  const codes = await capped(body, { limits: ["--nproc=60"], env: { HOME: root } });
  assertRecovers(codes, "EAGAIN");
  assert.deepEqual([codes.html[0], codes.executeShell[0]], ["EAGAIN", "EAGAIN"]);
});

test(
  "a pool worker with too few threads to start is killed, and its task fails",
  { ...CAPPED, ...needsPrograms("setpriv"), ...AS_ROOT },
  async (t) => {
    const root = tree(t, { "work.mjs": "export default class { run() {} }" });
    // With room for some of its threads, Node waits for the others for ever.
    const body = `
    require("node:child_process").execSync("prlimit --pid " + process.pid + " --nproc=" + (status("Threads") + 3));
    process.chdir(${JSON.stringify(root)});
    const pool = new natives.ProcessPool({ size: 1, startTimeoutMs: 1000 });
    const task = pool.run(${JSON.stringify({ executableFilePath: join(root, "work.mjs") })});
    const { pid } = pool.stats().workers[0];
    await assert.rejects(task, { code: "ERR_WORKER_START", message: /ulimit -u/ });
    return fs.existsSync("/proc/" + pid);`;
    // The limit does not bind root. The capability lets another user start a Node that is in root's home.
    const user = [`--reuid=${2_000_000_000 + process.pid}`, "--inh-caps=+dac_override", "--ambient-caps=+dac_override"];
    assert.equal(await capped(body, { wrapper: ["setpriv", ...user] }), false);
  },
);

test("memory is given back after images and pages", CAPPED, async (t) => {
  const file = join(tree(t, { "noise.png": noise(200, 200) }), "noise.png");
  const kept = await capped(`
    const { ImageFormat, PhotonImage } = natives;
    const large = await (await PhotonImage.parse(fs.readFileSync(${JSON.stringify(file)}))).resize(2400, 2000);
    const [photo, page] = [await large.encode(ImageFormat.JPEG), "<p>a <b>b</b>".repeat(1e5)];
    large.close();
    const before = megabytes();
    const lane = async () => {
      for (let round = 0; round < 3; round++) {
        const image = await PhotonImage.parse(photo);
        const smaller = await image.resize(2000 - round, 1500);
        await smaller.encode(ImageFormat.JPEG);
        [image, smaller].forEach((each) => each.close());
      }
      await natives.htmlToMarkdown(page);
    };
    await Promise.all(Array.from({ length: 6 }, lane));
    for (let wait = 0; wait < 50 && megabytes() - before >= 50; wait++) {
      gc();
      await new Promise((resolve) => setTimeout(resolve, 100));
    }
    return megabytes() - before;`);
  assert.ok(kept < 50, `${kept} MB`);
});

test("memory is given back in a host whose own large blocks have taught glibc to keep it", CAPPED, async () => {
  const kept = await capped(`
    const pause = () => new Promise((resolve) => setTimeout(resolve, 100, gc()));
    const check = (lines) => natives.checkSyntax("f(a + 1);\\n".repeat(lines), { language: "js" });
    await check(1);
    Buffer.allocUnsafeSlow(30e6);
    await pause();
    const before = megabytes();
    for (let round = 0; round < 4; round++) await Promise.all([check(30_000), check(30_000)]);
    for (let wait = 0; wait < 50 && megabytes() - before >= 15; wait++) await pause();
    return megabytes() - before;`);
  assert.ok(kept < 15, `${kept} MB`);
});
