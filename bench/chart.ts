// Draws docs/speed.svg from the tables in docs/benchmarks.md, so that each figure is stored once.
import { readFileSync, writeFileSync } from "node:fs";

/** A label, and the suite, the start of the work and the start of the peer that pick its row. */
const HEADLINES = [
  ["a mix of searches, against ripgrep", "search", "`grep`, the mix: geometric", "ripgrep"],
  ["the same mix, with the index", "cache", 'the mix, `"fast"`: geometric', "ripgrep"],
  ["its slowest search, with the index", "cache", 'the mix, `"fast"`: the slowest', "ripgrep"],
  ["a rare name through the grep tool", "cache", "`pm_poweroff_noirq` through", "ripgrep"],
  ["a call's pattern, against ast-grep", "syntax", "`devm_kasprintf", "ast-grep"],
  ["glob, against pi-natives", "search", "`glob`", "pi-natives"],
  ["the first checkpoint, against git", "checkpoints", "the first save", "git"],
  ["an edit with undo, against git", "steps", "an `edit` call", "git"],
  ["shell.run, against spawn", "shell", "`shell.run` of `/bin/true`", "`spawn`"],
  ["10 MB through a PTY, against node-pty", "pty", "10 MB", "node-pty"],
  ["wrapping text, against pi-natives", "text", "`wrapTextWithAnsi`", "pi-natives"],
  ["HTML to Markdown, against turndown", "content", "`htmlToMarkdown`", "turndown"],
  ["the text of PDFs, against pdftotext", "documents", "the text of all", "`pdftotext`"],
  ["fitting a photo, against sharp", "content", "`fitImage`, a 12 MP", "sharp"],
  ["small pool tasks, against workerpool", "pool", "10,000 small tasks", "workerpool"],
] as const;
const [LEFT, FULL, TOP, ROW] = [290, 380, 44, 26];

const docs = new URL("../../docs/", import.meta.url);
const page = readFileSync(new URL("benchmarks.md", docs), "utf8");

function ratioOf(suite: string, work: string, peer: string): number {
  const table = page.split(`<!-- ${suite} -->`)[1]?.split("\n## ")[0] ?? "";
  const rows = table.split("\n").map((line) => line.split("|").map((cell) => cell.trim()));
  const ratio = parseFloat(rows.find((row) => row[1]?.startsWith(work) && row[3]?.startsWith(peer))?.[4] ?? "");
  if (Number.isNaN(ratio)) throw new Error(`No row for ${work} against ${peer} in the ${suite} table`);
  return ratio;
}

const bars = HEADLINES.map(([label, suite, work, peer], index) => {
  const [ratio, y] = [ratioOf(suite, work, peer), TOP + index * ROW];
  const width = Math.round(ratio * FULL);
  return `<text x="${LEFT - 10}" y="${y + 13}" text-anchor="end">${label}</text>
<rect x="${LEFT}" y="${y}" width="${FULL}" height="18" fill="#e4e7eb"/>
<rect x="${LEFT}" y="${y}" width="${width}" height="18" fill="#1f6feb"/>
<text x="${LEFT + Math.max(width, FULL) + 8}" y="${y + 13}">${ratio.toPrecision(2)} ×</text>`;
});
const height = TOP + HEADLINES.length * ROW + 8;
writeFileSync(
  new URL("speed.svg", docs),
  `<svg xmlns="http://www.w3.org/2000/svg" width="750" height="${height}" font-family="sans-serif" font-size="13" fill="#1f2328">
<rect width="100%" height="100%" fill="#fff"/>
<text x="${LEFT}" y="26" font-weight="bold">Our time (blue) as a share of the peer's (grey)</text>
${bars.join("\n")}
</svg>
`,
);
