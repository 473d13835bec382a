// Every check of the addon, by its name. Those that need neither files nor bash are written here.
import { writeFileSync } from "node:fs";
import { resolve } from "node:path";
import {
  extractContent,
  fitImage,
  ImageFormat,
  PhotonImage,
  ProcessPool,
  readDocument,
  renderPage,
  visibleWidth,
} from "../../index.js";
import { verify, type Check } from "./check.js";
import { bash, programs, stop, terminal } from "./command-checks.js";
import { checkpoint, patch, search, watches, write } from "./file-checks.js";
import { verifyGone } from "./liveness.js";
import type { CheckName } from "./remedies.js";
import { sandbox } from "./sandbox-check.js";

const binary: Check = async () => {
  verify(visibleWidth("語a") === 3, "it loads, but measures a text wrongly");
  return "loads and answers";
};

const pages: Check = async () => {
  const text = "A sentence of the article, which is long enough to be taken for content. ".repeat(8);
  const html = `<title>Title</title><nav><a href="/">Menu</a></nav><article><p><b>Bold</b> ${text}</p></article>`;
  const { title, markdown } = await extractContent(html);
  verify(title === "Title" && markdown.includes("**Bold** A sentence"), "the page's content is missing");
  verify(!markdown.includes("Menu"), "the page's menu was taken for content");
  return "a page's content becomes Markdown";
};

const images: Check = async () => {
  // A GIF of one pixel.
  const header = [...Buffer.from("GIF89a"), 1, 0, 1, 0, 0x80, 0, 0, 200, 30, 30, 0, 0, 0];
  const pixel = Uint8Array.of(...header, 0x2c, 0, 0, 0, 0, 1, 0, 1, 0, 0, 2, 2, 0x44, 1, 0, 0x3b);
  const picture = await (await PhotonImage.parse(pixel)).resize(300, 200);
  for (const format of ["PNG", "JPEG", "WEBP"] as const) {
    const { data } = await fitImage(await picture.encode(ImageFormat[format]), { maxWidth: 90 });
    const { width, height } = await PhotonImage.parse(data);
    verify(width === 90 && height === 60, `a ${format} was scaled to ${width}x${height}, not to 90x60`);
  }
  return "PNG, JPEG and WebP are written, scaled and read";
};

const documents: Check = async () => {
  // A reader finds the objects of a PDF that has no table of them.
  const content = "BT /F 9 Tf 9 9 Td (Words) Tj ET";
  const objects = [
    "<< /Type /Catalog /Pages 2 0 R >>",
    "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
    "<< /Type /Page /MediaBox [0 0 90 60] /Contents 4 0 R /Resources << /Font << /F 5 0 R >> >> >>",
    `<< /Length ${content.length} >> stream\n${content}\nendstream`,
    "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
  ].map((object, index) => `${index + 1} 0 obj ${object} endobj\n`);
  const pdf = Buffer.from(`%PDF-1.4\n${objects.join("")}trailer << /Root 1 0 R >>\n%%EOF`);
  verify((await readDocument(pdf)).markdown.includes("Words"), "the PDF's text is missing");
  verify((await renderPage(pdf, 1, { maxWidth: 90 })).height === 60, "the page's image has the wrong size");
  return "a PDF is read and drawn, in a process of its own";
};

const pool: Check = async ({ atEnd }) => {
  const executableFilePath = resolve("worker.cjs");
  writeFileSync(executableFilePath, "module.exports = class { run(n) { return [n * 7, process.pid]; } };");
  const pool = new ProcessPool({ size: 1, retryCount: 0 });
  atEnd(() => pool.close({ force: true }));
  const [answer, pid] = (await pool.run({ executableFilePath, args: [6] })) as [number, number];
  verify(answer === 42 && pid !== process.pid, "the task's result is wrong");
  await pool.close();
  await verifyGone(pid, "the worker outlived its pool");
  return "a task runs in a worker, which ends with the pool";
};

export const checks: Record<Exclude<CheckName, "folder">, Check> = {
  binary,
  search,
  watches,
  write,
  patch,
  checkpoint,
  bash,
  stop,
  terminal,
  programs,
  sandbox,
  pages,
  images,
  documents,
  pool,
};
