// A notebook reads as numbered cells with their outputs.
import assert from "node:assert/strict";
import { test } from "node:test";
import { readDocument } from "agent-natives";
import { code, display, fixture, markdown, notebook, PNG, stream } from "../support/notebooks.mjs";

const ANALYSIS = fixture("analysis.ipynb");
const read = (text, options) => readDocument(Buffer.from(text), options);
const shown = async (...cells) => (await read(notebook(...cells))).markdown;
const outputOf = async (...outputs) => (await shown(code("x", outputs))).split("\nx\n```\n\n")[1].trimEnd();
const fenced = (text, language = "") => `\`\`\`${language}\n${text}\n\`\`\``;

test("a notebook that a kernel has run", async () => {
  const result = await read(ANALYSIS);
  assert.deepEqual([result.format, result.pageCount, result.pagesWithoutText], ["ipynb", 9, []]);
  const cells = result.markdown.split(/^(?=<!-- Cell )/m).map((cell) => cell.trimEnd());
  const sources = JSON.parse(ANALYSIS).cells.map(({ source }) => source.join(""));
  const codeCell = (number, ...rest) =>
    [`<!-- Cell ${number}: code -->`, fenced(sources[number - 1], "python"), ...rest].join("\n\n");

  assert.equal(cells[0], "<!-- Cell 1: markdown -->\n\n# Rainfall");
  assert.equal(
    cells[1],
    codeCell(2, "<!-- Output: stderr -->", fenced("100%"), "<!-- Output: stdout -->", fenced("loaded Zürich")),
  );
  assert.match(cells[2], /<!-- Output: result -->\n\n\| +\| city \| mm \|\n.*\n\| 0 \| Bern \| 1059 \|\n.*849 \|$/);
  assert.equal(cells[3], codeCell(4, "<!-- Output: display -->", "<!-- Image 1 of cell 4: image/png -->"));
  assert.match(cells[4], /<!-- Output: error -->[^]*\n----> 1 1 \/ 0\n\nZeroDivisionError: division by zero\n```$/);
  for (const part of ["\n**wet**\n", fenced("$\\alpha$", "latex"), fenced('{"mm": [1,2]}', "json"), "an SVG image"])
    assert.ok(cells[5].includes(part), part);
  assert.match(cells[6], /<!-- Attachment: map.png -->\n\n<!-- Image 1 of cell 7: image\/png -->$/);
  assert.deepEqual(cells.slice(7), [
    `<!-- Cell 8: raw -->\n\n${fenced("raw *text*")}`,
    "<!-- Cell 9: code -->\n\n<!-- Empty -->",
  ]);
  assert.deepEqual(
    result.images.map(({ page, mimeType }) => `${page} ${mimeType}`),
    ["4 image/png", "7 image/png"],
  );
  assert.equal(result.images[1].data.toString("base64"), PNG);
});

test("nbformat 3 reads as the same cells do in 4", async () => {
  const [old, current] = [await read(fixture("analysis-v3.ipynb")), await read(ANALYSIS, { pages: [1, 5] })];
  assert.equal(old.markdown, current.markdown.replace("Cell 1: markdown", "Cell 1: heading"));
  assert.deepEqual(old.images, current.images);
});

test("pages are cells, and come with their own images alone", async () => {
  const { markdown, pages, images } = await read(ANALYSIS, { pages: [7, 8] });
  assert.deepEqual(markdown.match(/Cell \d+/g), ["Cell 7", "Cell 8"]);
  assert.deepEqual([pages, images.map(({ page }) => page)], [[7, 8], [7]]);
  await assert.rejects(read(ANALYSIS, { pages: [10, 10] }), /There is no cell 10/);
  assert.equal((await read(notebook())).pageCount, 0);
});

test("the way in which it was saved makes no difference", async () => {
  const joined = JSON.stringify(JSON.parse(ANALYSIS), (key, value) => (key === "source" ? value.join("") : value));
  const { markdown } = await read(ANALYSIS);
  for (const saved of [
    `\ufeff${ANALYSIS.replaceAll("\n", "\r\n")}`,
    `\n\t ${ANALYSIS.replaceAll("ü", "\\u00FC")}`,
    ANALYSIS.replaceAll("\n", "\r"),
    Buffer.from(`\ufeff${ANALYSIS}`, "utf16le"),
    joined.replace('"mm":', '"mm": '),
  ])
    assert.equal((await read(saved)).markdown, markdown);
  assert.match((await read(Buffer.from(ANALYSIS, "latin1"))).markdown, /Cell 2: code -->\n\n<!-- .* not valid UTF-8/);
});

test("NaN and lone surrogates, as Python writes them", async () => {
  const text = notebook(code("a\ud83d NaN \udc00😀", [display({ "application/json": ["@"] })]));
  const { markdown } = await read(text.replace('"@"', "NaN, -Infinity").replace("😀", "\\ud83d\\ude00"));
  assert.match(markdown, /\na\ufffd NaN \ufffd😀\n[^]*\n\[NaN, -Infinity]\n/);
});

test("a source is verbatim, and fenced where it could swallow or forge a mark", async () => {
  for (const [source, expected] of [
    ["a *b* <b>c</b> | 1 < 2", "a *b* <b>c</b> | 1 < 2"],
    ["```js\nopen", "````markdown\n```js\nopen\n````"],
    ["~~~", fenced("~~~", "markdown")],
    ["a <!-- open", fenced("a <!-- open", "markdown")],
    ["<pre>", fenced("<pre>", "markdown")],
    ["<!-- Cell 9: code -->", fenced("<!-- Cell 9: code -->", "markdown")],
  ])
    assert.equal((await shown(markdown(source))).trimEnd(), `<!-- Cell 1: markdown -->\n\n${expected}`);
  assert.ok((await shown(code("\n\t'````'  \n\n"))).includes("`````python\n\n\t'````'  \n\n`````\n"));
  assert.match(await outputOf(display({ "text/markdown": "```" })), /````markdown\n```\n````$/);
});

test("a stream shows what the user has seen", async () => {
  for (const [written, seen] of [
    [["abcdef\r", "12\r\n"], "12cdef"],
    [["abcdef\r\x1b[K12"], "12"],
    [["1/3\b\b\b3/3 \x1b]8;;http://a\x07link\x1b]8;;\x07\x07"], "3/3 link"],
  ])
    assert.equal(await outputOf(...written.map((text) => stream(text))), `<!-- Output: stdout -->\n\n${fenced(seen)}`);
});

test("an error whose traceback lacks the message gets it", async () => {
  const error = { output_type: "error", ename: "Oops", evalue: "bad", traceback: ["at one", "at two"] };
  assert.equal(await outputOf(error), `<!-- Output: error -->\n\n${fenced("Oops: bad\nat one\nat two")}`);
});

test("a long output keeps its ends, and counts the rest", async () => {
  const text = await outputOf(stream(Array.from({ length: 50_000 }, (_, at) => `${100_000 + at}\n`).join("")));
  const [, chars, lines] = /<!-- Left out: (\d+) characters in (\d+) lines -->/.exec(text);
  const kept = text.match(/^\d+$/gm);
  assert.deepEqual([kept[0], kept.at(-1), kept.length + +lines, +chars], ["100000", "149999", 50_000, 7 * lines]);
  assert.ok(text.length < 8200);
  assert.match(await outputOf(stream("é".repeat(9000))), /Left out: 1000 characters in 1 line /);
});

test("of many outputs the first and the last are kept, and of many images the first", async () => {
  const text = await outputOf(...Array.from({ length: 100 }, (_, at) => display({ "text/plain": `n${at}` })));
  assert.match(text, /\nn19\n```\n\n<!-- Left out: 60 outputs -->\n\n.*\n\n```\nn80\n[^]*\nn99\n/);
  const result = await read(notebook(code("x", Array(30).fill(display({ "image/png": PNG })))));
  assert.deepEqual([result.images.length, result.markdown.match(/images after the first 20/g).length], [20, 1]);
});

test("embedded data becomes images, and leaves no base64", async () => {
  const uri = `data:image/png;base64,${PNG}`;
  const wrapped = uri.replace(PNG, PNG.replace(/.{76}/g, "$&\n"));
  const html = `<script>icon = "${uri}"</script><p>Plot</p><img alt="a" src="${wrapped}">`;
  const audio = `<audio src="data:audio/wav;base64,${"A".repeat(80)}"></audio>`;
  const outputs = [html, audio].map((text) => display({ "text/html": text }));
  const result = await read(notebook(markdown(`See ![a](${uri}) here`), code("x", outputs)));
  assert.deepEqual(
    result.images.map(({ page, data }) => [page, data.toString("base64")]),
    [1, 2].map((page) => [page, PNG]),
  );
  assert.match(result.markdown, /See !\[a]\(data:image\/png;base64,…\) here[^]*\nPlot\n[^]*Not shown: .*audio\/wav/);
  assert.doesNotMatch(result.markdown, /\w{16}/);
});

test("what cannot be shown is named", async () => {
  for (const [data, remark] of [
    [{ "application/vnd.jupyter.widget-view+json": {}, "text/plain": "Slider()" }, /Slider\(\)[^]*interactive widget/],
    [{ "application/vnd.plotly.v1+json": {}, "text/html": "<script>plot()</script>" }, /an interactive plot/],
    [{ "text/html": "<iframe></iframe>", "text/plain": "<folium.Map>" }, /Not shown: HTML/],
    [{ "image/png": "not base64!" }, /cannot be decoded \(image\/png\)/],
    [{ "application/pdf": "JVBERi0=" }, /Not shown: data \(application\/pdf\)/],
  ])
    assert.match(await outputOf(display(data)), remark);
  assert.match(await outputOf({ output_type: "new" }), /unknown type "new"/);
  assert.match(await shown(7, code("next")), /Cell 1 -->\n\n<!-- Not shown[^]*\nnext\n/);
});

test("a file that is no notebook says why", async () => {
  const conflict = ANALYSIS.replace(' "cells"', '<<<<<<< HEAD\n=======\n>>>>>>> other\n "cells"');
  for (const [text, message, code = "ERR_INVALID_DOCUMENT"] of [
    ['{"name": "x"}', /JSON, but no notebook/],
    ['{"cells": [1, 2]}', /JSON, but no notebook/],
    ["[1, 2]", /JSON, but no notebook/],
    ['{"nbformat": 2, "worksheets": []}', /nbformat 2/],
    [ANALYSIS.slice(0, 1000), /cut off/],
    [conflict, /merge conflict, at line 2$/],
    [`<<<<<<< HEAD\n${ANALYSIS}`, /merge conflict, at line 1$/],
    ['{\n"cells": [1,,]}', /not valid JSON .* at line 2$/],
    [`{"cells": ${"[".repeat(1e6)}`, /nested/, "ERR_LIMIT"],
  ])
    await assert.rejects(read(text), { code, message });
});
