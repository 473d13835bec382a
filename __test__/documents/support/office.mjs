// The least that makes an Office file, for what no producer at hand writes.
import { readDocument } from "agent-natives";
import { zip } from "./zip.mjs";

const SCHEMAS = "http://schemas.openxmlformats.org";
const NAMESPACES = Object.entries({
  w: "wordprocessingml/2006/main",
  p: "presentationml/2006/main",
  a: "drawingml/2006/main",
  m: "officeDocument/2006/math",
  r: "officeDocument/2006/relationships",
  mc: "markup-compatibility/2006",
})
  .map(([prefix, path]) => `xmlns:${prefix}="${SCHEMAS}/${path}"`)
  .join(" ");

export const fixture = (name) => new URL(`../fixtures/${name}`, import.meta.url);

export const root = (name, content) => `<${name} ${NAMESPACES}>${content}</${name}>`;

export const escapeXml = (text) => text.replace(/[<>&"]/g, (character) => `&#${character.charCodeAt(0)};`);

/** From `id: [kind, target]`. */
export function relationships(byId) {
  const lines = Object.entries(byId).map(([id, [kind, target]]) => {
    const type = `${SCHEMAS}/officeDocument/2006/relationships/${kind}`;
    const mode = target.includes("://") ? ' TargetMode="External"' : "";
    return `<Relationship Id="${id}" Type="${type}" Target="${escapeXml(target)}"${mode}/>`;
  });
  return `<Relationships xmlns="${SCHEMAS}/package/2006/relationships">${lines.join("")}</Relationships>`;
}

/** `related` has the content of parts by their kind, which is also their id and their name. */
function part(folder, name, content, related, links = {}) {
  const kinds = Object.keys(related);
  const byId = Object.fromEntries(kinds.map((kind) => [kind, [kind, `${kind}.xml`]]));
  return {
    [`${folder}/${name}`]: content,
    [`${folder}/_rels/${name}.rels`]: relationships({ ...byId, ...links }),
    ...Object.fromEntries(kinds.map((kind) => [`${folder}/${kind}.xml`, related[kind]])),
  };
}

const main = (target) => ({ "_rels/.rels": relationships({ main: ["officeDocument", target] }) });

/** `related` has what stands inside the root of each part. `parts` adds to the archive, or replaces. */
export function docx(body, { links, parts, ...related } = {}) {
  const wrapped = Object.fromEntries(Object.entries(related).map(([kind, xml]) => [kind, root(`w:${kind}`, xml)]));
  const document = root("w:document", `<w:body>${body}</w:body>`);
  return zip({ ...main("word/document.xml"), ...part("word", "document.xml", document, wrapped, links), ...parts });
}

export const run = (text, properties = "") =>
  `<w:r><w:rPr>${properties}</w:rPr><w:t xml:space="preserve">${escapeXml(text)}</w:t></w:r>`;

/** From XML, or from plain text. */
export const paragraph = (content, properties = "") =>
  `<w:p><w:pPr>${properties}</w:pPr>${content.startsWith("<") ? content : run(content)}</w:p>`;

export const worksheet = (rows) => root("worksheet", `<dimension ref="A1"/><sheetData>${rows}</sheetData>`);

/** From the rows of each sheet. The style of a cell counts `formats` from 1: codes, or the ids of built-in ones. */
export function xlsx(sheets, { strings = "", formats = [], settings = "", parts } = {}) {
  const all = [sheets].flat();
  const tabs = all.map((_, index) => `<sheet name="S${index + 1}" sheetId="9" r:id="s${index}"/>`);
  const links = Object.fromEntries(all.map((_, index) => [`s${index}`, ["worksheet", `sheet${index + 1}.xml`]]));
  const isCode = (format) => typeof format === "string";
  const codes = formats.map((it, index) =>
    isCode(it) ? `<numFmt numFmtId="${200 + index}" formatCode="${escapeXml(it)}"/>` : "",
  );
  const cellStyles = formats.map((it, index) => `<xf numFmtId="${isCode(it) ? 200 + index : it}"/>`);
  const related = {
    sharedStrings: root("sst", strings),
    styles: root("styleSheet", `<numFmts>${codes.join("")}</numFmts><cellXfs><xf/>${cellStyles.join("")}</cellXfs>`),
  };
  return zip({
    ...main("xl/workbook.xml"),
    ...part("xl", "workbook.xml", root("workbook", `${settings}<sheets>${tabs.join("")}</sheets>`), related, links),
    ...Object.fromEntries(all.map((rows, index) => [`xl/sheet${index + 1}.xml`, worksheet(rows)])),
    ...parts,
  });
}

/** From the shapes of one slide. `related` has whole parts. */
export function pptx(shapes, { links, parts, ...related } = {}) {
  const presentation = root("p:presentation", '<p:sldIdLst><p:sldId id="256" r:id="one"/></p:sldIdLst>');
  return zip({
    ...main("ppt/presentation.xml"),
    ...part("ppt", "presentation.xml", presentation, {}, { one: ["slide", "slide.xml"] }),
    ...part("ppt", "slide.xml", root("p:sld", `<p:cSld><p:spTree>${shapes}</p:spTree></p:cSld>`), related, links),
    ...parts,
  });
}

/** The blocks of each page, without its mark. */
export async function pagesOf(source, options) {
  const { markdown } = await readDocument(source, options);
  const pages = markdown.split(/^<!-- (?:Page|Sheet|Slide) \d+.*\n\n/m).slice(1);
  return pages.map((page) => page.trimEnd().split("\n\n"));
}

export const lines = (...all) => all.join("\n");
