import assert from "node:assert/strict";
import { test } from "node:test";
import { readDocument } from "agent-natives";
import { fixture, lines, pagesOf, pptx, root } from "./support/office.mjs";

const PLAN = ["# Plan", "- Dredge\n  - North basin\n- Build", "<!-- Speaker notes -->", "Speak slowly."];

const blocksOf = async (shapes, related) => (await pagesOf(pptx(shapes, related)))[0];
const paragraph = (text, properties = "") => `<a:p>${properties}<a:r><a:t>${text}</a:t></a:r></a:p>`;
const shape = (paragraphs, identity = "") =>
  `<p:sp><p:nvSpPr>${identity}</p:nvSpPr><p:txBody>${paragraphs}</p:txBody></p:sp>`;
const frame = (graphic) =>
  `<p:graphicFrame><a:graphic><a:graphicData>${graphic}</a:graphicData></a:graphic></p:graphicFrame>`;

test("a file of python-pptx has its slides in order, and their shapes as they are laid out", async () => {
  assert.deepEqual(await pagesOf(fixture("python-pptx.pptx")), [
    ["# Harbour", "A proposal"],
    PLAN,
    ["# Choices", "Wood", "- Cheap", "Stone", "- Slow"],
    [
      "# Figures",
      lines("| Cost |  |", "| --- | --- |", "| Wall | 9 |"),
      "Left",
      "Right",
      "<!-- Chart: line -->",
      lines("|  | Full |", "| --- | --- |", "| May | 50% |", "| June | 75% |"),
    ],
    ["<!-- This slide has only pictures -->", "![image.png](ppt/media/image1.png)"],
  ]);
});

test("a hidden slide is flagged, and one without text gives its picture", async () => {
  const { format, markdown, pageCount, pagesWithoutText, images } = await readDocument(fixture("python-pptx.pptx"), {
    pages: [4, 9],
  });
  assert.deepEqual([format, pageCount, pagesWithoutText, images.map(({ page }) => page)], ["pptx", 5, [5], [5]]);
  assert.deepEqual(markdown.match(/<!-- Slide.*/g), ["<!-- Slide 4: hidden -->", "<!-- Slide 5 -->"]);
});

test("a file of LibreOffice has its bullets and notes", async () => {
  assert.deepEqual(await pagesOf(fixture("impress.pptx")), [PLAN]);
});

test("a template without slides has no pages", async () => {
  const { format, pageCount } = await readDocument(
    pptx("", { parts: { "ppt/presentation.xml": root("p:presentation", "") } }),
  );
  assert.deepEqual([format, pageCount], ["pptx", 0]);
});

test("numbers count within their level, and begin again under the next item", async () => {
  const outer = (text) => paragraph(text, '<a:pPr><a:buAutoNum type="arabicPeriod" startAt="4"/></a:pPr>');
  const inner = (text) => paragraph(text, '<a:pPr lvl="1"><a:buAutoNum type="romanLcParenBoth"/></a:pPr>');
  assert.deepEqual(await blocksOf(shape(outer("a") + inner("b") + inner("c") + outer("d") + inner("e"))), [
    lines("4. a", "   - (i) b", "   - (ii) c", "5. d", "   - (i) e"),
  ]);
});

test("links and line breaks are kept, and hidden shapes and the slide's number are not", async () => {
  const link =
    '<a:p><a:r><a:rPr b="1"><a:hlinkClick r:id="site"/></a:rPr><a:t>[here]</a:t></a:r><a:br/><a:r><a:t># 1_x000B_2</a:t></a:r></a:p>';
  const shapes =
    shape(link) +
    shape(paragraph("no"), '<p:cNvPr hidden="1"/>') +
    shape(paragraph("7"), '<p:nvPr><p:ph type="sldNum"/></p:nvPr>');
  assert.deepEqual(await blocksOf(shapes, { links: { site: ["hyperlink", "https://example.com"] } }), [
    "[**\\[here\\]**](https://example.com)  \n\\# 1  \n2",
  ]);
});

test("SmartArt is the list that was typed, even if its connections make a loop", async () => {
  const points = ["b", "c", "a", "x", "y"].map((id) => `<pt modelId="${id}"><t>${paragraph(id)}</t></pt>`);
  const links = [
    ["a", "c", 1],
    ["top", "a", 0],
    ["a", "b", 0],
    ["x", "y", 0],
    ["y", "x", 0],
  ].map(([from, to, order]) => `<cxn srcId="${from}" destId="${to}" srcOrd="${order}"/>`);
  const diagramData = root(
    "dataModel",
    `<ptLst>${points.join("")}<pt modelId="top"/></ptLst><cxnLst>${links.join("")}</cxnLst>`,
  );
  assert.deepEqual(await blocksOf(frame('<relIds r:dm="diagramData"/>'), { diagramData }), [
    lines("- a", "  - b", "  - c", "- x", "  - y"),
  ]);
});

test("a chart's points keep their places, however far apart", async () => {
  const data = (name, points) =>
    `<${name}><numLit>${Object.entries(points)
      .map(([index, value]) => `<pt idx="${index}"><v>${value}</v></pt>`)
      .join("")}</numLit></${name}>`;
  const series = `<ser><tx><v>Depth</v></tx>${data("xVal", { 0: 1, 4e9: 2 })}${data("yVal", { 4e9: 0.1 + 0.2 })}</ser>`;
  const chart = root("chartSpace", `<chart><plotArea><scatterChart>${series}</scatterChart></plotArea></chart>`);
  assert.deepEqual(await blocksOf(frame('<chart r:id="chart"/>'), { chart }), [
    "<!-- Chart: scatter -->",
    lines("|  | Depth |", "| --- | --- |", "| 1 |  |", "| 2 | 0.3 |"),
  ]);
});

test("comments come with their replies", async () => {
  const body = (text) => `<txBody>${paragraph(text)}</txBody>`;
  const comments = root(
    "cmLst",
    `<cm><replyLst><reply>${body("Yes")}</reply></replyLst>${body("Sure?")}</cm><cm><text>Old</text></cm>`,
  );
  assert.deepEqual(await blocksOf(shape(paragraph("Text")), { comments }), [
    "Text",
    "<!-- Comments -->",
    "- Sure?\n  - Yes\n- Old",
  ]);
});

test("a run in the font Symbol reads as it looks", async () => {
  const symbol = (font, text) => `<a:r><a:rPr><a:${font} typeface="Symbol"/></a:rPr><a:t>${text}</a:t></a:r>`;
  const runs = symbol("latin", "m") + symbol("sym", "\uf070") + symbol("sym", "m");
  assert.deepEqual(await blocksOf(shape(`<a:p>${runs}</a:p>`)), ["μπm"]);
});
