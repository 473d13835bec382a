import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import * as natives from "agent-natives";
import { bun, host, needsLinux, needsPrograms, packageRoot, tree } from "../support/fixtures.mjs";
import { bmp, gif, jpeg, noise, pixelsOf, tiff } from "../support/pictures.mjs";
import { startCompositor, startDisplay } from "../support/servers.mjs";

const { copyImageToClipboard, copyToClipboard, readImageFromClipboard, readTextFromClipboard } = natives;
const TEXT = "naïve 日本語 😀\r\n\tsecond line\n";
const onLinux = needsLinux("the clipboard is tested on Linux only");

// No test may reach the clipboard of the person who runs it.
delete process.env.DISPLAY;
delete process.env.WAYLAND_DISPLAY;

const paste = (target = "UTF8_STRING") =>
  execFileSync("xclip", ["-selection", "clipboard", "-o", "-t", target], { maxBuffer: Infinity, stdio: "pipe" });

/** Resolves once xclip owns the clipboard. */
async function copyWithXclip(t, content, target = "UTF8_STRING") {
  await copyToClipboard("ours");
  const owner = spawn("xclip", ["-selection", "clipboard", "-quiet", "-t", target], {
    stdio: ["pipe", "ignore", "ignore"],
  });
  t.after(() => owner.kill("SIGKILL"));
  await new Promise((resolve) => owner.stdin.end(content, resolve));
  while ((await readTextFromClipboard()) === "ours");
  return owner;
}

describe("on X11", { ...onLinux, ...needsPrograms("Xvfb", "xclip") }, () => {
  let display;
  before(async () => (process.env.DISPLAY = (display = await startDisplay()).name));
  after(() => display.server.kill());

  test("an empty clipboard reads as null", async () => {
    assert.deepEqual([await readTextFromClipboard(), await readImageFromClipboard()], [null, null]);
  });

  test("text goes both ways", async (t) => {
    for (const text of [TEXT, TEXT.repeat(100_000)]) {
      await copyToClipboard(text);
      assert.ok(String(paste()) === text);
      await copyWithXclip(t, `${text}!`);
      assert.ok((await readTextFromClipboard()) === `${text}!`);
    }
    assert.equal(await readImageFromClipboard(), null);
    await copyWithXclip(t, Buffer.from("café", "latin1"), "STRING");
    assert.equal(await readTextFromClipboard(), "café");
  });

  test("images go both ways", async (t) => {
    for (const file of [noise(9, 7, 99), jpeg(16, 8, (x) => [x * 200])]) {
      await copyImageToClipboard(file);
      assert.deepEqual((await pixelsOf(paste("image/png"))).all(), (await pixelsOf(file)).all());
    }
    const data = noise(800, 700);
    await copyWithXclip(t, data, "image/png");
    assert.deepEqual(await readImageFromClipboard(), { data, mimeType: "image/png" });
    assert.equal(await readTextFromClipboard(), null);
  });

  test("an image in any format that we read comes as a PNG, and junk is an error", async (t) => {
    const files = {
      "image/bmp": bmp(5, 3, (x, y) => [x * 50, y * 80, 7]),
      "image/x-MS-bmp": bmp(2, 2, () => [1, 2, 3]),
      "image/tiff": tiff(2, 1, [[9, 200]], { 258: [8], 262: [1] }),
      "image/jpeg": jpeg(16, 8, (x) => [x * 200]),
      "image/gif": gif(1, 1, [0, 0, 1]),
      "image/webp": (await natives.fitImage(noise(4, 4), { format: natives.ImageFormat.WEBP })).data,
      "image/png": bmp(1, 1, () => [4, 5, 6]),
    };
    for (const [kind, file] of Object.entries(files)) {
      await copyWithXclip(t, file, kind);
      const { data, mimeType } = await readImageFromClipboard();
      assert.deepEqual([mimeType, data.toString("latin1", 1, 4)], ["image/png", "PNG"]);
      assert.deepEqual((await pixelsOf(data)).all(), (await pixelsOf(file)).all());
    }
    const junk = { "image/png": noise(30, 30).subarray(0, 999), "image/bmp": "junk", "image/svg+xml": "<svg/>" };
    for (const [kind, content] of Object.entries(junk)) {
      await copyWithXclip(t, content, kind);
      await assert.rejects(
        readImageFromClipboard(),
        (error) => error.code === "ERR_INVALID_IMAGE" && error.message.includes(kind),
      );
    }
  });

  test("a read that is stopped in mid-transfer leaves the owner able to serve", async (t) => {
    const text = "0123456789".repeat(3e6);
    await copyWithXclip(t, text);
    for (const timeoutMs of [2, 5, 10, 20, 40]) {
      await readTextFromClipboard({ timeoutMs }).catch((error) => assert.equal(error.code, "ETIMEDOUT"));
      assert.ok((await readTextFromClipboard()) === text);
    }
    assert.equal(paste().length, text.length);
  });

  async function assertX11LimitsHold(t, WAYLAND_DISPLAY) {
    (await copyWithXclip(t, "theirs")).kill("SIGSTOP");
    const source = `
      await natives.readTextFromClipboard({ timeoutMs: 50 }).catch((error) => console.log(error.code));
      await natives.copyToClipboard("c".repeat(2 ** 24)).catch((error) => console.log(error.code));
      await natives.copyToClipboard("next", { timeoutMs: 3000 });
      console.log(await natives.readTextFromClipboard());`;
    const { stdout } = await host(source, { env: { WAYLAND_DISPLAY } });
    assert.equal(stdout, "ETIMEDOUT\nERR_LIMIT\nnext\n");
  }

  test("with a WAYLAND_DISPLAY that nothing serves, X11's limits and stops hold", (t) =>
    assertX11LimitsHold(t, join(tree(t), "no-compositor")));

  test("so they do under a compositor without data control", needsPrograms("weston"), async (t) =>
    assertX11LimitsHold(t, await startCompositor(t, "weston")),
  );

  test("copies work again after the server has restarted", async () => {
    for (const text of ["second server", "third server"]) {
      await copyToClipboard("before");
      display.server.kill();
      await once(display.server, "exit");
      process.env.DISPLAY = (display = await startDisplay()).name;
      await copyToClipboard(text);
      assert.equal(String(paste()), text);
    }
  });

  test("calls take effect in order, and a refused or stopped one has none", async () => {
    const calls = [
      copyImageToClipboard(noise(300, 300)),
      copyToClipboard("a"),
      copyToClipboard("b"),
      readTextFromClipboard(),
    ];
    assert.equal((await Promise.all(calls)).at(-1), "b");
    await assert.rejects(copyToClipboard("c", { signal: AbortSignal.abort() }), { code: "ABORT_ERR" });
    await assert.rejects(copyToClipboard("c".repeat(2 ** 24)), { code: "ERR_LIMIT" });
    await assert.rejects(copyToClipboard(1), { code: "ERR_INVALID_ARG_TYPE" });
    await assert.rejects(copyImageToClipboard(Buffer.from("junk")), { code: "ERR_INVALID_IMAGE" });
    assert.equal(String(paste()), "b");
  });

  test("a frozen owner times out, and does not hold up the next call", async (t) => {
    (await copyWithXclip(t, "theirs")).kill("SIGSTOP");
    await assert.rejects(readTextFromClipboard({ timeoutMs: 50 }), { code: "ETIMEDOUT" });
    await copyToClipboard("next");
    assert.equal(await readTextFromClipboard(), "next");
  });

  test("a read with no timeout gives up on a frozen owner", async (t) => {
    (await copyWithXclip(t, "theirs")).kill("SIGSTOP");
    await assert.rejects(readTextFromClipboard(), { code: "ERR_CLIPBOARD" });
  });

  for (const [name, runtime] of Object.entries({ Node: process.execPath, Bun: bun })) {
    test(`a copy from a Worker is served while the host lives, and the host exits (${name})`, async () => {
      const source = `
        import { execFileSync } from "node:child_process";
        import { once } from "node:events";
        import { Worker } from "node:worker_threads";
        const code = 'import("agent-natives").then((natives) => natives.copyToClipboard("from ${name}"))';
        await once(new Worker(code, { eval: true, execArgv: [] }), "exit");
        console.log(String(execFileSync("xclip", ["-selection", "clipboard", "-o"])));`;
      assert.deepEqual(await host(source, { runtime }), {
        code: 0,
        signal: null,
        stdout: `from ${name}\n`,
        stderr: "",
      });
    });
  }

  test("a frozen display times out, and the host exits", async (t) => {
    display.server.kill("SIGSTOP");
    t.after(() => display.server.kill("SIGCONT"));
    const ended = await host(`await natives.copyToClipboard("a", { timeoutMs: 50 }).catch((e) => console.log(e.code))`);
    assert.deepEqual([ended.code, ended.stdout], [0, "ETIMEDOUT\n"]);
  });
});

describe("with no display", { ...onLinux, ...needsPrograms("python3", "setsid") }, () => {
  const options = { cwd: packageRoot, env: { ...process.env }, encoding: "utf8" };
  const copy = `require("agent-natives").copyToClipboard(${JSON.stringify(TEXT)}, { osc52: true }).catch((e) => console.log(e.code))`;

  test("every call rejects", async () => {
    const source = `
      const image = Buffer.from("${noise(1, 1).toString("hex")}", "hex");
      const calls = [natives.copyToClipboard("a"), natives.readTextFromClipboard(), natives.copyImageToClipboard(image), natives.readImageFromClipboard()];
      console.log(...(await Promise.allSettled(calls)).map(({ reason }) => reason.code));`;
    const { stdout } = await host(source, { env: { DISPLAY: undefined } });
    assert.equal(stdout, `${Array(4).fill("ERR_NO_DISPLAY").join(" ")}\n`);
  });

  test("osc52 writes to the terminal, and rejects without one", () => {
    const inTerminal = spawnSync(
      "python3",
      ["-c", "import pty, sys; pty.spawn(sys.argv[1:])", process.execPath, "-e", copy],
      options,
    );
    assert.equal(inTerminal.stdout, `\x1b]52;c;${Buffer.from(TEXT).toString("base64")}\x07`);
    assert.equal(spawnSync("setsid", ["--wait", process.execPath, "-e", copy], options).stdout, "ERR_NO_DISPLAY\n");
  });
});
