// PDFs that no producer would write, or that are too large to keep.
import { fileURLToPath } from "node:url";
import { deflateSync } from "node:zlib";

export const fixture = (name) => fileURLToPath(new URL(`../fixtures/${name}`, import.meta.url));

const bytesOf = (...parts) =>
  Buffer.concat(parts.map((part) => (typeof part === "string" ? Buffer.from(part, "latin1") : part)));

export const stream = (content, entries = "") =>
  bytesOf(`<< /Length ${content.length} ${entries} >>\nstream\n`, content, "\nendstream");

export const packed = (content, entries = "") =>
  stream(deflateSync(bytesOf(content)), `/Filter /FlateDecode ${entries}`);

/** The objects are numbered from 1, and the first is the catalog. */
export function pdfOf(objects) {
  const parts = [
    bytesOf("%PDF-1.7\n"),
    ...objects.map((object, index) => bytesOf(`${index + 1} 0 obj\n`, object, "\nendobj\n")),
  ];
  let end = 0;
  const starts = parts.map(({ length }) => (end += length)).slice(0, -1);
  const table = starts.map((start) => `${String(start).padStart(10, "0")} 00000 n \n`).join("");
  const size = objects.length + 1;
  return bytesOf(
    ...parts,
    `xref\n0 ${size}\n0000000000 65535 f \n${table}trailer\n<< /Size ${size} /Root 1 0 R >>\nstartxref\n${end}\n%%EOF\n`,
  );
}

const FONTS = ["Helvetica", "Helvetica-Bold", "Courier"].map(
  (name, index) => `/F${index + 1} << /Type /Font /Subtype /Type1 /BaseFont /${name} /Encoding /WinAnsiEncoding >>`,
);

/** Each content is operators, or a whole stream object as bytes. The objects in `more` are numbered from 3. */
export function pagesOf(
  contents,
  { more = [], resources = "", fonts = "", page = "", catalog = "", size = "612 792" } = {},
) {
  const first = 3 + more.length;
  const kids = contents.map((_, index) => `${first + 2 * index} 0 R`).join(" ");
  return pdfOf([
    `<< /Type /Catalog /Pages 2 0 R ${catalog} >>`,
    `<< /Type /Pages /Kids [${kids}] /Count ${contents.length} /MediaBox [0 0 ${size}] /Resources << /Font << ${FONTS.join(" ")} ${fonts} >> ${resources} >> >>`,
    ...more,
    ...contents.flatMap((content, index) => [
      `<< /Type /Page /Parent 2 0 R /Contents ${first + 2 * index + 1} 0 R ${page} >>`,
      typeof content === "string" ? stream(content) : content,
    ]),
  ]);
}

export const at = (x, y, text, font = "F1 10") =>
  `BT /${font} Tf ${x} ${y} Td (${text.replace(/[\\()]/g, "\\$&")}) Tj ET\n`;

/** Each form draws the next ten times, and the last draws `leaf`. */
export function nestedForms(depth, leaf, times = 10) {
  const form = (_, level) =>
    stream(
      level === depth ? leaf : "/X Do ".repeat(times),
      `/Subtype /Form /BBox [0 0 612 792] /Resources << /XObject << /X ${level + 4} 0 R >> /Font << ${FONTS[0]} >> >>`,
    );
  return pagesOf(["/X Do"], { more: Array.from({ length: depth + 1 }, form), resources: "/XObject << /X 3 0 R >>" });
}

/** Pages of large triangles, which are slow to parse and slower to draw. */
export const trianglesOn = (pages, count) =>
  pagesOf(Array(pages).fill(packed("0 0 m 612 792 l 0 792 l 612 0 l B\n".repeat(count))));
