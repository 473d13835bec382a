// PAGES is a file of JSON lines, plain or .xz, each with `url`, `type`, `html` and the true `text`.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { Readability } from "@mozilla/readability";
import { extractContent, htmlToMarkdown } from "agent-natives";
import { parseHTML } from "linkedom";
import TurndownService from "turndown";
import { compare, figure, limit, median, milliseconds, report, time } from "../measure.js";
import { wordF1 } from "../words.js";

interface Page {
  url: string;
  type: string;
  html: string;
  text: string;
}

const path = process.env["PAGES"];
assert.ok(path, "Set PAGES to the file of pages with their true text");
const lines = execFileSync("xz", ["--decompress", "--stdout", "--force", path], {
  encoding: "utf8",
  maxBuffer: 2 ** 29,
});
// The model was fitted and tuned on the other pages.
const split = readFileSync(new URL("../../../crates/html/content-model/held-out.json", import.meta.url), "utf8");
const heldOut = JSON.parse(split) as { every: number; from: number };
const pages = lines
  .trimEnd()
  .split("\n")
  .filter((_, index) => index % heldOut.every === heldOut.from)
  .map((line) => JSON.parse(line) as Page);

// The true text has no addresses and no images, so neither side writes them.
const turndown = new TurndownService({ codeBlockStyle: "fenced" })
  .addRule("links", { filter: "a", replacement: (text) => text })
  .addRule("images", { filter: "img", replacement: () => "" });

function readability(html: string): string {
  const { document } = parseHTML(html) as { document: ConstructorParameters<typeof Readability>[0] };
  return turndown.turndown(new Readability(document).parse()?.content ?? "");
}

const ours = async (html: string): Promise<string> =>
  (await extractContent(html, { links: "text", skipImages: true })).markdown;

for (const { html } of pages.slice(0, 10)) {
  await ours(html);
  readability(html);
}
const results = [];
for (const { type, html, text } of pages) {
  const [ourMs, ourText] = await time(() => ours(html));
  const [theirMs, theirText] = await time(() => readability(html));
  results.push({ type, ourMs, theirMs, ourF1: wordF1(ourText, text), theirF1: wordF1(theirText, text) });
}

const mean = (values: number[]): number => values.reduce((sum, value) => sum + value) / values.length;
for (const [name, chosen, target] of [
  ["pages", results, 0.89],
  ["articles", results.filter(({ type }) => type === "article"), 0.96],
  ["other pages", results.filter(({ type }) => type !== "article"), undefined],
] as const) {
  const score = mean(chosen.map(({ ourF1 }) => ourF1));
  report({
    work: `\`extractContent\`, word F1 on ${chosen.length} ${name}`,
    ours: "",
    peer: `Readability ${mean(chosen.map(({ theirF1 }) => theirF1)).toFixed(3)}`,
    result: score.toFixed(3),
    target: target ? `≥ ${target}` : "",
    met: target === undefined ? undefined : score >= target,
  });
}

const ourMs = median(results.map((result) => result.ourMs));
const ratio = median(results.map((result) => result.ourMs / result.theirMs));
report({
  work: "time a page, median",
  ours: milliseconds(ourMs),
  peer: `Readability ${milliseconds(median(results.map((result) => result.theirMs)))}`,
  result: `${figure(ratio)} ×`,
  target: "≤ 5 ms, ≤ 0.1 ×",
  met: ourMs <= 5 && ratio <= 0.1,
});

const sections = (count: number) => {
  const html = "<section><h2>Title</h2><p>Some words of a sentence.</p><a href=/>Link</a></section>".repeat(count);
  return async () => (await ours(html)).includes("sentence");
};
await compare("40,000 sections", sections(40_000), { "4,000": { run: sections(4000), target: 12 } }, { rounds: 5 });

const distinctNames = Array.from({ length: 400_000 }, (_, index) => `<p attribute${index}>`).join("");
const [refusal] = await time(() => assert.rejects(htmlToMarkdown(distinctNames), { code: "ERR_LIMIT" }));
limit("refusing 8 MB in which every attribute has another name", refusal, 1000, "ms");
