// The clipboard under a compositor that has data control.
import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { test } from "node:test";
import { copyImageToClipboard, copyToClipboard, readImageFromClipboard, readTextFromClipboard } from "agent-natives";
import { needsNamespaces } from "../support/files.mjs";
import { needsPrograms } from "../support/fixtures.mjs";
import { bmp, noise, pixelsOf } from "../support/pictures.mjs";
import { eventually } from "../support/processes.mjs";
import { startCompositor } from "../support/servers.mjs";

const TEXT = "naïve 日本語 😀\r\n\tsecond line\n";

// No test may reach the clipboard of the person who runs it.
delete process.env.DISPLAY;
delete process.env.WAYLAND_DISPLAY;

const paste = (...args) => execFileSync("wl-paste", ["--no-newline", ...args], { maxBuffer: Infinity });

/** Resolves to what `copy` gives, once the compositor offers the copy. That can be just after our call has resolved. */
async function offered(copy) {
  execFileSync("wl-copy", ["--clear"]);
  const result = await copy();
  await eventually(() => spawnSync("wl-paste", ["--list-types"]).status === 0);
  return result;
}

const copyWithWlCopy = (t, content, type = "text/plain") =>
  offered(() => {
    const owner = spawn("wl-copy", ["--foreground", "--type", type], { stdio: ["pipe", "ignore", "ignore"] });
    t.after(() => owner.kill("SIGKILL"));
    owner.stdin.end(content);
    return owner;
  });

test("on Wayland", { ...needsNamespaces, ...needsPrograms("sway", "wl-copy") }, async (t) => {
  process.env.WAYLAND_DISPLAY = await startCompositor(t, "sway");

  await t.test("an empty clipboard reads as null", async () => {
    assert.deepEqual([await readTextFromClipboard(), await readImageFromClipboard()], [null, null]);
  });

  await t.test("text goes both ways, also past X11's limit", async (t) => {
    for (const text of [TEXT, TEXT.repeat(500_000)]) {
      await offered(() => copyToClipboard(text));
      assert.ok(String(paste()) === text);
      await copyWithWlCopy(t, `${text}!`);
      assert.ok((await readTextFromClipboard()) === `${text}!`);
    }
    assert.equal(await readImageFromClipboard(), null);
  });

  await t.test("images go both ways, and a BMP comes as a PNG", async (t) => {
    const [ours, theirs] = [noise(9, 7), bmp(5, 3, (x, y) => [x * 50, y * 80, 7])];
    await offered(() => copyImageToClipboard(ours));
    assert.deepEqual((await pixelsOf(paste("--type", "image/png"))).all(), (await pixelsOf(ours)).all());
    await copyWithWlCopy(t, theirs, "image/bmp");
    const { data, mimeType } = await readImageFromClipboard();
    assert.deepEqual([mimeType, (await pixelsOf(data)).all()], ["image/png", (await pixelsOf(theirs)).all()]);
  });

  await t.test("a frozen owner times out, and does not hold up the next call", async (t) => {
    (await copyWithWlCopy(t, "theirs")).kill("SIGSTOP");
    await assert.rejects(readTextFromClipboard({ timeoutMs: 50 }), { code: "ETIMEDOUT" });
    await offered(() => copyToClipboard("next"));
    assert.equal(await readTextFromClipboard(), "next");
  });
});
