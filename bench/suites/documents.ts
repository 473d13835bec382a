// PDFS is a folder of at least 40 PDFs. It needs Poppler's programs, groff with its PDF device, and zip.
import assert from "node:assert/strict";
import { execFile, execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { readDocument, renderPage } from "agent-natives";
import { compare, figure, limit, longestStall, report, scratchFolder } from "../measure.js";
import { wordF1 } from "../words.js";

const folder = process.env["PDFS"];
assert.ok(folder, "Set PDFS to a folder of PDFs");
const files = readdirSync(folder).map((name) => join(folder, name));
assert.ok(files.length >= 40, "PDFS has fewer than 40 files");
const scratch = scratchFolder();

const run = async (program: string, ...args: string[]): Promise<Buffer> =>
  (await promisify(execFile)(program, args, { encoding: "buffer", maxBuffer: 2 ** 30 })).stdout;
const pdftotext = async (file: string): Promise<string> => String(await run("pdftotext", "-q", file, "-"));

async function ofEach<T>(work: (file: string, index: number) => Promise<T>): Promise<T[]> {
  const results = [];
  for (const [index, file] of files.entries()) results.push(await work(file, index));
  return results;
}

const scores = await ofEach(async (file) => {
  const [{ markdown }, expected] = [await readDocument(file), await pdftotext(file)];
  return /[\p{L}\p{N}]/u.test(expected) ? [wordF1(markdown.replace(/^<!-- .* -->$/gm, ""), expected)] : [];
});
const meanF1 = scores.flat().reduce((sum, score) => sum + score) / scores.flat().length;
report({
  work: `\`readDocument\`, word F1 on ${scores.flat().length} PDFs`,
  ours: "",
  peer: "`pdftotext`",
  result: figure(meanF1),
  target: "≥ 0.95",
  met: meanF1 >= 0.95,
});

const pageCounts = await ofEach(async (file) => (await readDocument(file, { pages: [1, 1] })).pageCount);
await compare(
  `the text of all ${pageCounts.reduce((sum, count) => sum + count)} pages`,
  () => ofEach(async (file) => (await readDocument(file)).pageCount),
  { "`pdftotext`": { run: () => ofEach(async (file) => (await pdftotext(file)).split("\f").length - 1), target: 1 } },
  { rounds: 3 },
);

const middleOf = (index: number): number => Math.ceil((pageCounts[index] ?? 1) / 2);
const pdftoppm = (file: string, page: number): Promise<Buffer> =>
  run("pdftoppm", "-q", "-png", "-cropbox", "-r", "150", "-f", `${page}`, "-l", `${page}`, file);
/** The two round a page's size differently, and so agree on which way up it is. */
const isWide = (png: Buffer): boolean => png.readUInt32BE(16) > png.readUInt32BE(20) + 2;
await compare(
  "`renderPage`, a page of each",
  () => ofEach(async (file, index) => isWide((await renderPage(file, middleOf(index))).data)),
  {
    "`pdftoppm`": {
      run: () => ofEach(async (file, index) => isWide(await pdftoppm(file, middleOf(index)))),
      target: 1.5,
    },
  },
  { rounds: 3, per: files.length },
);

const book = join(scratch, "book.pdf");
const sentences = (page: number): string =>
  `Page ${page} tells of the orchard, where difficult work is done in every season.\n`.repeat(55);
const source = Array.from({ length: 1000 }, (_, index) => sentences(index + 1)).join(".bp\n");
writeFileSync(book, execFileSync("groff", ["-Tpdf"], { input: source, maxBuffer: 2 ** 30 }));
const FIVE = [498, 502] as const;
const cutFive = (markdown: string): string =>
  markdown.slice(markdown.indexOf("<!-- Page 498 ")).split("<!-- Page 503 ")[0] ?? "";
const fivePages = async (): Promise<string> => (await readDocument(book, { pages: FIVE })).markdown;
const allPages = async (): Promise<string> => cutFive((await readDocument(book)).markdown);
assert.equal((await readDocument(book)).pageCount, 1000);
await compare("five pages from the middle of 1,000", fivePages, { "all pages": { run: allPages, target: 0.1 } });

const inNewReader = { rounds: 5, before: () => sleep(1200) };
await compare("the same, in a new reader", fivePages, { "all pages": { run: allPages } }, inNewReader);
await compare(
  "`renderPage` of one of them, in a new reader",
  async () => isWide((await renderPage(book, 500)).data),
  { "`pdftoppm`": { run: async () => isWide(await pdftoppm(book, 500)), target: 1.5 } },
  inNewReader,
);

/** A number, a word and an amount in each row. */
function workbook(rows: number): string {
  const spreadsheet = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"';
  const related = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
  const relationship = (type: string, target: string): string =>
    `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"><Relationship Id="a" Type="${related}/${type}" Target="${target}"/></Relationships>`;
  const row = (_: unknown, index: number): string => {
    const [n, word] = [index + 1, (index * 7919).toString(36).slice(-4)];
    return `<row r="${n}"><c r="A${n}"><v>${n}</v></c><c r="B${n}" t="inlineStr"><is><t>${word}</t></is></c><c r="C${n}"><v>${(index % 997) / 4}</v></c></row>`;
  };
  const parts = {
    "[Content_Types].xml": '<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types"/>',
    "_rels/.rels": relationship("officeDocument", "xl/workbook.xml"),
    "xl/workbook.xml": `<workbook ${spreadsheet} xmlns:r="${related}"><sheets><sheet name="Rows" sheetId="1" r:id="a"/></sheets></workbook>`,
    "xl/_rels/workbook.xml.rels": relationship("worksheet", "sheet.xml"),
    "xl/sheet.xml": `<worksheet ${spreadsheet}><sheetData>${Array.from({ length: rows }, row).join("")}</sheetData></worksheet>`,
  };
  const cwd = join(scratch, `${rows}`);
  for (const [name, xml] of Object.entries(parts)) {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    writeFileSync(join(cwd, name), xml);
  }
  execFileSync("zip", ["-qr", `${cwd}.xlsx`, "."], { cwd });
  return `${cwd}.xlsx`;
}

const [small, large] = [workbook(100_000), workbook(1_000_000)];
async function readRows(path: string, rows: number): Promise<void> {
  assert.ok((await readDocument(path)).markdown.slice(-100).includes(`| ${rows} |`));
}
await compare(
  "a sheet of a million rows",
  () => readRows(large, 1_000_000),
  { "100,000 rows": { run: () => readRows(small, 100_000), target: 12 } },
  { rounds: 5 },
);
limit("longest stall during a million rows", await longestStall(() => readRows(large, 1_000_000)), 100, "ms");

const root = fileURLToPath(new URL("../../..", import.meta.url));
const addon = readdirSync(root).find((name) => name.endsWith(".node")) ?? "";
limit("the binary, with the grammars", statSync(join(root, addon)).size / 1e6, 50, "MB");
