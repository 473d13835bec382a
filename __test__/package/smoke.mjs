// One call into each domain that needs no display. It imports nothing else, so it runs wherever the package is installed.
import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import {
  astGrep,
  executeShell,
  fitImage,
  grep,
  htmlToMarkdown,
  ImageFormat,
  PhotonImage,
  PtySession,
  readDocument,
  Shell,
  visibleWidth,
} from "agent-natives";

const path = mkdtempSync(join(tmpdir(), "smoke-"));
writeFileSync(join(path, "a.txt"), "hay\n".repeat(1000) + "needle\n");
for (const cache of [false, true])
  assert.equal((await grep({ path, pattern: "ne+dle", cache })).matches[0].lineNumber, 1001);
// The parser has to be unwound from the second, which depends on how the platform's C was compiled.
writeFileSync(join(path, "a.java"), "class A { int a = b(1); }");
writeFileSync(join(path, "b.java"), `class B { int b = ${"a<".repeat(20_000)}; }`);
const { matches, skipped } = await astGrep({ path, pattern: "b($A)" });
assert.deepEqual([matches[0].text, skipped.errors], ["b(1)", [{ path: "b.java", code: "ERR_LIMIT" }]]);
rmSync(path, { recursive: true });

assert.equal((await executeShell({ command: "echo $((6 * 7))" })).output, "42\n");
const shell = new Shell();
await shell.run({ command: "x=kept" });
assert.equal((await shell.run({ command: "sleep 600", timeoutMs: 100 })).timedOut, true);
assert.equal((await shell.run({ command: "echo $x" })).output, "kept\n");
await shell.close();
assert.equal((await new PtySession().start({ command: "exit 3" })).exitCode, 3);

assert.equal(visibleWidth("語a"), 3);
assert.equal((await htmlToMarkdown("<h1>Title</h1>")).trim(), "# Title");
const header = [...Buffer.from("GIF89a"), 1, 0, 1, 0, 0x80, 0, 0, 200, 30, 30, 0, 0, 0];
const pixel = await PhotonImage.parse(
  Uint8Array.of(...header, 0x2c, 0, 0, 0, 0, 1, 0, 1, 0, 0, 2, 2, 0x44, 1, 0, 0x3b),
);
const picture = await pixel.resize(300, 200);
for (const format of [ImageFormat.PNG, ImageFormat.JPEG, ImageFormat.WEBP]) {
  assert.equal((await fitImage(await picture.encode(format), { maxWidth: 90 })).height, 60);
}
const notebook = {
  cells: [{ cell_type: "raw", metadata: {}, source: "Words" }],
  metadata: {},
  nbformat: 4,
  nbformat_minor: 4,
};
assert.match((await readDocument(Buffer.from(JSON.stringify(notebook)))).markdown, /Words/);
console.log("ok");
