import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { fitImage, htmlToMarkdown, ImageFormat, PhotonImage } from "agent-natives";
import { bun, host, tree } from "../support/fixtures.mjs";
import { noise, pixelsOf, png } from "../support/pictures.mjs";

const small = await PhotonImage.parse(noise(300, 300));
const large = await small.resize(3000, 3000);
const photo = await large.encode(ImageFormat.JPEG);

test("every call honours its signal and its timeout", async () => {
  for (const start of [
    (options) => htmlToMarkdown("<p>a <b>b</b>".repeat(500_000), options),
    (options) => fitImage(photo, { maxBytes: 1000, ...options }),
    (options) => PhotonImage.parse(photo, options),
    (options) => large.resize(6000, 6000, options),
    (options) => large.crop(0, 0, 3000, 3000, options),
    (options) => large.filter("lofi", options),
    ...[0, 1, 2, 3].map((format) => (options) => large.encode(format, 80, options)),
  ]) {
    const controller = new AbortController();
    const running = start({ signal: controller.signal });
    controller.abort("why");
    await assert.rejects(running, { code: "ABORT_ERR", cause: "why" });
    await assert.rejects(start({ timeoutMs: 0 }), { code: "ETIMEDOUT" });
  }
});

test("what is compressed in stoppable pieces comes back exactly", async () => {
  for (const [width, height] of [
    [1, 1],
    [3, 3],
    [33, 17],
    [64, 64],
    [301, 299],
  ]) {
    const source = png(width, height, (x, y) => [0, 0, 0, (x + 3 * y) % 255]);
    const file = await (await PhotonImage.parse(source)).encode(ImageFormat.WEBP);
    const alphaOf = async (bytes) => (await pixelsOf(bytes)).all().map((pixel) => pixel[3]);
    assert.deepEqual([await alphaOf(file), file.readUInt32LE(4)], [await alphaOf(source), file.length - 8]);
    if (width > 100) assert.ok(file.length < (width * height) / 2, "the transparency is not compressed");
  }
  for (const colours of [1, 2, 5, 129, 256]) {
    const image = await PhotonImage.parse(png(401, 399, (x, y) => [(x * x + 13 * x * y + y) % colours, 0, 0, 255]));
    const decoded = await PhotonImage.parse(await image.encode(ImageFormat.GIF));
    assert.deepEqual(await decoded.encode(ImageFormat.PNG), await image.encode(ImageFormat.PNG));
  }
});

for (const [name, runtime] of Object.entries({ Node: process.execPath, Bun: bun })) {
  test(`terminating Workers and exiting mid-call is clean (${name})`, async (t) => {
    const file = join(tree(t, { photo }), "photo");
    const busy = `(async () => {
      const natives = await import("agent-natives");
      const photo = (await import("node:fs")).readFileSync(${JSON.stringify(file)});
      const fitted = await natives.fitImage(photo, { maxWidth: 30 });
      const junk = await natives.fitImage(photo.subarray(0, 999)).catch((error) => error.code);
      const image = await natives.PhotonImage.parse(fitted.data);
      const result = [image.width, junk, await natives.htmlToMarkdown("<b>a</b>")].join();
      const calls = [natives.fitImage(photo, { maxBytes: 500, format: 2 }), image.resize(5000, 5000), image.encode(0)];
      Promise.allSettled([...calls, natives.htmlToMarkdown("<p>a".repeat(1e6))]);
      return result;
    })()`;
    const worker = `${busy}.then(async (result) => (await import("node:worker_threads")).parentPort.postMessage(result))`;
    const source = `
      import { once } from "node:events";
      import { Worker } from "node:worker_threads";
      for (let round = 0; round < 5; round++) {
        const worker = new Worker(${JSON.stringify(worker)}, { eval: true, execArgv: [] });
        console.log(...(await once(worker, "message")));
        await worker.terminate();
      }
      console.log(await ${busy});
      process.exit(0);`;
    const stdout = "30,ERR_INVALID_IMAGE,**a**\n".repeat(6);
    assert.deepEqual(await host(source, { runtime }), { code: 0, signal: null, stdout, stderr: "" });
  });
}
