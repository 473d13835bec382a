import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fitImage, htmlToMarkdown } from "agent-natives";
import sharp from "sharp";
import TurndownService from "turndown";
import {
  compare,
  figure,
  limit,
  longestStall,
  memoryGrowth,
  report,
  reportRatio,
  scratchFolder,
  time,
} from "../measure.js";
import { piNatives } from "../peers.js";
import { fidelity, photo, screenshot } from "../pictures.js";

const pi = piNatives<{ htmlToMarkdown(html: string): Promise<string> }>();
const toolchain = execFileSync("rustc", ["--print", "sysroot"], { encoding: "utf8" }).trim();
const page = readFileSync(join(toolchain, "share/doc/rust/html/std/string/struct.String.html"), "utf8");

/** Converters spell Markdown differently, so they are compared by sentences from all over the page. */
const landmarks = (markdown: string): boolean[] =>
  ["encoded, growable string", "Shortens this", "Returns the argument unchanged"].map((text) =>
    markdown.includes(text),
  );
assert.deepEqual(landmarks(page), [true, true, true]);

const convert = (html: string) => async () => landmarks(await htmlToMarkdown(html));
const turndown = new TurndownService({ codeBlockStyle: "fenced" });
const work = `\`htmlToMarkdown\`, ${figure(Buffer.byteLength(page) / 1e6)} MB`;
await compare(work, convert(page), {
  "pi-natives": { run: async () => landmarks(await pi.htmlToMarkdown(page)), target: 0.3 },
});
await compare(work, convert(page), { turndown: { run: () => landmarks(turndown.turndown(page)) } }, { rounds: 3 });
const tenTimes = page.replace(/<body[^]*<\/body>/, (body) => body.repeat(10));
await compare("the same, ten times the size", convert(tenTimes), {
  "the page once": { run: convert(page), target: 12 },
});
const [refusal] = await time(() => assert.rejects(htmlToMarkdown("<div>".repeat(100_000)), { code: "ERR_LIMIT" }));
limit("refusing 100,000 nested elements", refusal, 1000, "ms");

// Without this, sharp would answer repeated work from its cache.
sharp.cache(false);

async function compareFit(work: string, source: Buffer, side: number, target: number): Promise<void> {
  const ours = () => fitImage(source, { maxWidth: side, maxHeight: side, quality: 80 });
  const theirs = async () => {
    const resized = sharp(source).autoOrient().resize(side, side, { fit: "inside" });
    const { data, info } = await resized.toBuffer({ resolveWithObject: true });
    return { data, mimeType: `image/${info.format}`, width: info.width, height: info.height };
  };
  const shape = (fit: typeof ours | typeof theirs) => async () => {
    const { mimeType, width, height } = await fit();
    return { mimeType, width, height };
  };
  await compare(work, shape(ours), { sharp: { run: shape(theirs), target } }, { rounds: 21 });

  const [our, their] = [(await ours()).data, (await theirs()).data];
  const [ratio, kB] = [our.length / their.length, (file: Buffer) => `${figure(file.length / 1000)} kB`];
  reportRatio("its size", kB(our), `sharp ${kB(their)}`, ratio, 1.05);
  const [ourDb, theirDb] = [await fidelity(source, our), await fidelity(source, their)];
  // sharp's own kernel is the reference, so a lossless result of sharp's has no error to compare with.
  const least = Number.isFinite(theirDb) ? theirDb - 0.25 : 40;
  const peer = Number.isFinite(theirDb) ? `sharp ${figure(theirDb)} dB` : "sharp is the reference";
  report({
    work: "its PSNR",
    ours: "",
    peer,
    result: `${figure(ourDb)} dB`,
    target: `≥ ${figure(least)} dB`,
    met: ourDb >= least,
  });
}

const jpeg = await photo();
await compareFit(`\`fitImage\`, a 12 MP JPEG of ${figure(jpeg.length / 1e6)} MB to 1024 px`, jpeg, 1024, 0.85);
const scratch = scratchFolder();
writeFileSync(join(scratch, "photo"), jpeg);
const load = `const photo = fs.readFileSync(${JSON.stringify(join(scratch, "photo"))});`;
limit("its memory growth", memoryGrowth("await natives.fitImage(photo, { maxWidth: 1024 });", load), 100, "MB");
limit("its longest stall", await longestStall(() => fitImage(jpeg, { maxWidth: 1024 })), 100, "ms");

const png = await screenshot(readFileSync(new URL("../../measure.ts", import.meta.url), "utf8"));
await compareFit("`fitImage`, a 4K PNG screenshot to 1568 px", png, 1568, 1);
