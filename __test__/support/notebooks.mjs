// Notebooks, laid out as Jupyter saves them.
import { readFileSync } from "node:fs";

export const fixture = (name) => readFileSync(new URL(`../documents/fixtures/${name}`, import.meta.url), "utf8");

export const linesOf = (text) => text.match(/[^\n]*\n|[^\n]+/g) ?? [];

export const code = (source, outputs = []) => ({
  cell_type: "code",
  execution_count: null,
  metadata: {},
  outputs,
  source: linesOf(source),
});
export const markdown = (source) => ({ cell_type: "markdown", metadata: {}, source: linesOf(source) });
export const stream = (text, name = "stdout") => ({ name, output_type: "stream", text: linesOf(text) });
export const display = (data) => ({ data, metadata: {}, output_type: "display_data" });

export const notebookOf = (cells) => ({
  cells,
  metadata: { language_info: { name: "python", version: "3.11.4" } },
  nbformat: 4,
  nbformat_minor: 4,
});
export const notebook = (...cells) => `${JSON.stringify(notebookOf(cells), null, 1)}\n`;

export const sourcesOf = (text) => JSON.parse(text).cells.map(({ source }) => [source].flat().join(""));

/** The base64 of a small image. */
export const PNG = JSON.parse(fixture("analysis.ipynb")).cells[6].attachments["map.png"]["image/png"];
