import assert from "node:assert/strict";
import { test } from "node:test";
import { readDocument } from "agent-natives";
import MarkdownIt from "markdown-it";
import { random } from "../support/fixtures.mjs";
import { docx, fixture, lines, pagesOf, paragraph, relationships, root, run } from "./support/office.mjs";
import { zip } from "./support/zip.mjs";

const blocksOf = async (body, related) => (await pagesOf(docx(body, related))).flat();
const TYPED = '<w:r><w:br w:type="page"/></w:r>';
const RENDERED = "<w:r><w:lastRenderedPageBreak/></w:r>";
const row = (...cells) => `<w:tr>${cells.map((cell) => `<w:tc>${paragraph(cell)}</w:tc>`).join("")}</w:tr>`;
const mark = (kind, inner = "") => `<w:r><w:fldChar w:fldCharType="${kind}">${inner}</w:fldChar></w:r>`;
const code = (text) => `<w:r><w:instrText>${text}</w:instrText></w:r>`;
const field = (instruction, result) => mark("begin") + instruction + mark("separate") + result + mark("end");

test("a file of python-docx has its headings, lists, tables, header and picture", async () => {
  const file = fixture("python-docx.docx");
  assert.deepEqual(await pagesOf(file), [
    [
      "# Report",
      "## Findings",
      "The wall is **sound**, and *dry*",
      "- Stone\n  - Granite\n- Sand",
      "<!-- Header -->",
      "Harbour works",
    ],
    [lines("| Wide |  |  |", "| --- | --- | --- |", "| a\\|b |  | Tall |", "| w; x<br>y; z |  |  |")],
    ["<!-- This page has only pictures -->", "![A teal square](word/media/image1.png)"],
  ]);
  const { format, pageCount, pagesWithoutText, images } = await readDocument(file, { pages: [2, 3] });
  assert.deepEqual([format, pageCount, pagesWithoutText], ["docx", 3, [3]]);
  assert.deepEqual(
    images.map(({ page, mimeType }) => [page, mimeType]),
    [[3, "image/png"]],
  );
});

test("a file of LibreOffice has each note on its page, real numbers, and its text box once", async () => {
  assert.deepEqual(await pagesOf(fixture("writer.docx")), [
    [
      "# Tides",
      "The sea rises[^1], say [the tables](https://example.com/tides).[^c1]",
      lines("3. Wait", "   - a) Watch", "   - b) Listen", "4. Sail"),
      "[^1]: Twice a day.",
      "[^c1]: Comment by Editor: Which ones?",
    ],
    ["Height[^2]", "In a box", "[^2]: In metres."],
  ]);
});

test("a heading is known by its style's name, its ancestors or its level, and not by its id", async () => {
  const style = (id, inner) => `<w:style w:styleId="${id}">${inner}</w:style>`;
  const styles = [
    style("berschrift2", '<w:name w:val="heading 2"/>'),
    style("Mine", '<w:basedOn w:val="berschrift2"/>'),
    style("Contents", '<w:basedOn w:val="berschrift2"/><w:pPr><w:outlineLvl w:val="9"/></w:pPr>'),
    style("Heading1", '<w:name w:val="Quote"/>'),
  ].join("");
  const styled = ["berschrift2", "Mine", "Contents", "Heading1"].map((id) =>
    paragraph(id, `<w:pStyle w:val="${id}"/>`),
  );
  const body = styled.join("") + paragraph(run("C #", "<w:b/>"), '<w:outlineLvl w:val="7"/>');
  assert.deepEqual(await blocksOf(body, { styles }), [
    "## berschrift2",
    "## Mine",
    "Contents",
    "Heading1",
    "###### C \\#",
  ]);
});

test("lists go on after other text, begin again where told, and number headings", async () => {
  const level = (index, system, pattern) =>
    `<w:lvl w:ilvl="${index}"><w:start w:val="1"/><w:numFmt w:val="${system}"/><w:lvlText w:val="${pattern}"/></w:lvl>`;
  const numbering = `<w:abstractNum w:abstractNumId="5">${level(0, "decimal", "%1.")}${level(1, "upperRoman", "%1.%2")}</w:abstractNum>
    <w:num w:numId="1"><w:abstractNumId w:val="5"/></w:num>
    <w:num w:numId="2"><w:abstractNumId w:val="5"/><w:lvlOverride w:ilvl="0"><w:startOverride w:val="9"/></w:lvlOverride></w:num>`;
  const item = (text, list, index, more = "") =>
    paragraph(text, `<w:numPr><w:ilvl w:val="${index}"/><w:numId w:val="${list}"/></w:numPr>${more}`);
  const body = [
    item("a", 1, 0),
    item("b", 1, 1),
    item("c", 1, 1),
    item("text", 0, 0),
    item("d", 1, 0),
    item("e", 1, 1),
  ];
  body.push(item("f", 2, 0), item("g", 2, 0), item("h", 2, 1, '<w:outlineLvl w:val="1"/>'));
  assert.deepEqual(await blocksOf(body.join(""), { numbering }), [
    lines("1. a", "   - 1.I b", "   - 1.II c"),
    "text",
    lines("2. d", "   - 2.I e", "9. f", "10. g"),
    "## 10.I h",
  ]);
});

test("a break that Word notes in several ways is one, and two typed ones leave a blank page", async () => {
  const body = [
    paragraph(run("one") + TYPED),
    paragraph(RENDERED + run("two"), "<w:pageBreakBefore/><w:sectPr/>"),
    paragraph(RENDERED + run("three"), "<w:sectPr/>"),
    paragraph(run("still three") + TYPED + TYPED + run("five") + TYPED),
    '<w:sectPr><w:type w:val="continuous"/></w:sectPr>',
  ].join("");
  assert.deepEqual(await pagesOf(docx(body)), [
    ["one"],
    ["two"],
    ["three", "still three"],
    ["<!-- This page has no text -->"],
    ["five"],
  ]);
});

test("a page ends after a sentence or a row, and a table's heading is repeated", async () => {
  const header = row("Key", "Value").replace("<w:tr>", "<w:tr><w:trPr><w:tblHeader/></w:trPr>");
  const split = run("in ") + RENDERED + run("two");
  const body = [
    paragraph(run("Ask Dr. ") + RENDERED + run("Lee.")),
    paragraph(run("It ended. ") + RENDERED + run("Next.")),
    `<w:tbl>${header}${row(split, split)}${row("a", "b")}${row(RENDERED + run("c"), RENDERED + run("d"))}</w:tbl>`,
  ].join("");
  const table = (last) => lines("| Key | Value |", "| --- | --- |", last);
  assert.deepEqual(await pagesOf(docx(body)), [
    ["Ask Dr. Lee."],
    ["It ended."],
    ["Next.", table("| in two | in two |")],
    [table("| a | b |")],
    [table("| c | d |")],
  ]);
});

test("a mark at the start of a later cell is that of the row's end, and not of its start", async () => {
  const table = `<w:tbl>${row(run("in ") + RENDERED + run("two"), RENDERED)}</w:tbl>`;
  assert.deepEqual(await pagesOf(docx(paragraph("first") + table + paragraph("last"))), [
    ["first", "| in two |  |\n| --- | --- |"],
    ["last"],
  ]);
});

test("a page that holds only the end of a paragraph is not said to lack text", async () => {
  const body = paragraph(run("over ") + RENDERED + run("the edge") + TYPED) + paragraph("last");
  const { pageCount, pagesWithoutText, markdown } = await readDocument(docx(body));
  assert.deepEqual([pageCount, pagesWithoutText], [3, []]);
  assert.match(markdown, /over the edge\n\n<!-- Page 2 -->\n\n<!-- This page has only the end of a paragraph/);
});

test("fields give their results, and tracked changes are accepted", async () => {
  const body = [
    paragraph(field(code("IF ") + field(code("PAGE"), run("7")) + code(" = 7"), run("yes"))),
    paragraph(field(code(' HYPERLINK "https://example.com/a b" ') + code('\\l "top"'), run("there"))),
    paragraph(
      mark("begin", "<w:ffData><w:checkBox><w:checked/></w:checkBox></w:ffData>") + mark("end") + run(" agreed"),
    ),
    paragraph(`<w:moveFrom>${run("old")}</w:moveFrom><w:ins>${run("joined ")}</w:ins>`, "<w:rPr><w:del/></w:rPr>"),
    paragraph(
      `<w:del><w:r><w:delText>no</w:delText><w:br/></w:r></w:del><w:moveTo>${run("up")}</w:moveTo>${run("!", "<w:vanish/>")}`,
    ),
    `<w:tbl>${row("kept")}${row("gone").replace("<w:tr>", "<w:tr><w:trPr><w:del/></w:trPr>")}</w:tbl>`,
  ].join("");
  assert.deepEqual(await blocksOf(body), [
    "yes",
    "[there](<https://example.com/a b#top>)",
    "☒ agreed",
    "joined up",
    "| kept |\n| --- |",
  ]);
});

test("text inside content controls, smart tags and alternatives is read once", async () => {
  const control = (inner) =>
    `<w:sdt><w:sdtPr><w:alias w:val="no"/></w:sdtPr><w:sdtContent>${inner}</w:sdtContent></w:sdt>`;
  const either = (choice, fallback) =>
    `<mc:AlternateContent><mc:Choice Requires="x">${choice}</mc:Choice><mc:Fallback>${fallback}</mc:Fallback></mc:AlternateContent>`;
  const inline = `<w:smartTag>${control(run("a"))}</w:smartTag>${either(run("b"), run("B"))}${either("<w:r><w:symEx/></w:r>", run("c"))}`;
  const body =
    control(paragraph(inline)) +
    `<w:tbl>${control(`<w:tr>${control(`<w:tc>${paragraph("d")}</w:tc>`)}</w:tr>`)}</w:tbl>`;
  assert.deepEqual(await blocksOf(body), ["abc", "| d |\n| --- |"]);
});

test("equations, scripts and symbols keep their meaning", async () => {
  const text = (name, words) => `<m:${name}><m:r><m:t>${words}</m:t></m:r></m:${name}>`;
  const power = `<m:sSup>${text("e", "b")}${text("sup", "2")}</m:sSup>`;
  const fraction = `<m:f><m:num>${power}<m:r><m:t>c</m:t></m:r></m:num><m:den><m:rad><m:deg/>${text("e", "a+1")}</m:rad></m:den></m:f>`;
  const scripts =
    run("10") + run("3", '<w:vertAlign w:val="superscript"/>') + '<w:r><w:sym w:font="Symbol" w:char="F06D"/></w:r>';
  assert.deepEqual(await blocksOf(paragraph(`<m:oMath>${fraction}</m:oMath>`) + paragraph(scripts)), [
    "(b^2 c)/(√(a+1))",
    "10<sup>3</sup>μ",
  ]);
});

test("a header that sections share is given once, and a bare page number never", async () => {
  const section = '<w:sectPr><w:headerReference r:id="header"/><w:footerReference r:id="footer"/></w:sectPr>';
  const file = docx(paragraph("one", section) + paragraph("two") + section, {
    header: paragraph("Draft"),
    footer: paragraph("- 1 -"),
  });
  assert.deepEqual(await pagesOf(file), [["one", "<!-- Header -->", "Draft"], ["two"]]);
});

test("any prefix, the Strict namespace, odd targets and other encodings are read", async () => {
  const xml =
    '<document xmlns="http://purl.oclc.org/ooxml/wordprocessingml/main"><body><p><r><t>é &amp; ü</t></r></p></body></document>';
  const utf16 = () => Buffer.from(`\ufeff<?xml version="1.0" encoding="UTF-16"?>${xml}`, "utf16le");
  const latin = Buffer.from(`<?xml version="1.0" encoding="ISO-8859-1"?>${xml}`, "latin1");
  for (const content of [`\ufeff${xml}`, utf16(), utf16().swap16(), latin]) {
    const parts = {
      "_rels/.rels": relationships({ a: ["officeDocument", "/x/../Text/My%20Part.xml"] }),
      "text/my part.XML": content,
    };
    assert.deepEqual(await pagesOf(zip(parts)), [["é & ü"]]);
  }
});

test("an empty document, and one whose text is in a part of another kind, say so", async () => {
  assert.deepEqual((await readDocument(docx("<w:p/>"))).pagesWithoutText, [1]);
  const file = docx('<w:altChunk r:id="aFChunk"/>', {
    parts: { "word/aFChunk.xml": root("html", "") },
    links: { aFChunk: ["aFChunk", "aFChunk.xml"] },
  });
  assert.match((await readDocument(file)).markdown, /file word\/aFChunk.xml here\. It is not read/);
});

test("whatever the runs and their styles, the rendered Markdown has the same text and links", async () => {
  const markdownIt = new MarkdownIt({ html: true });
  const pieces = [
    ...'*_`[]()!#<>&\\|~-+=:."  ',
    "a",
    "word",
    "é",
    "字",
    "1",
    "1.",
    "amp;",
    "](x)",
    "[^1]",
    "<b>",
    "---",
    "“",
    "€",
  ];
  const styles = ["", "", "<w:b/>", "<w:i/>", "<w:b/><w:i/>", "<w:strike/>", '<w:vertAlign w:val="subscript"/>'];
  const squeeze = (text) => text.replace(/\s+/g, " ").trim();
  for (let seed = 0; seed < 20; seed++) {
    const { some, pick, chance } = random(seed);
    const makeRun = () => ({ text: some(3, () => pick(pieces)).join(""), style: pick(styles), isLink: chance(0.15) });
    const all = Array.from({ length: 200 }, () => some(6, makeRun)).filter((runs) =>
      runs.some(({ text }) => text.trim()),
    );
    const xmlOf = ({ text, style, isLink }) =>
      isLink ? `<w:hyperlink r:id="link">${run(text, style)}</w:hyperlink>` : run(text, style);
    const places = [
      (xml) => paragraph(xml),
      (xml) => paragraph(xml, '<w:outlineLvl w:val="0"/>'),
      (xml) => `<w:tbl>${row(xml)}</w:tbl>`,
    ];
    const body = all.map((runs) => pick(places)(runs.map(xmlOf).join(""))).join("");
    const blocks = await blocksOf(body, { links: { link: ["hyperlink", "https://example.com/(a|b)"] } });
    assert.equal(blocks.length, all.length, `seed ${seed}`);
    for (const [index, runs] of all.entries()) {
      const html = markdownIt.render(blocks[index]);
      const textOf = (html) =>
        markdownIt.utils.unescapeAll(
          html.replace(/<\/?(p|h1|table|thead|tr|th|a|em|strong|del|sub)\b[^>]*>/g, "").replaceAll("\\", "\\\\"),
        );
      const join = (runs) => runs.map(({ text }) => text).join("");
      assert.equal(squeeze(textOf(html)), squeeze(join(runs)), `seed ${seed}: ${blocks[index]}`);
      const linked = textOf(html.match(/<a href="https:\/\/example.com\/\(a%7Cb\)">.*?<\/a>/g)?.join("") ?? "");
      assert.equal(
        linked.replace(/\s/g, ""),
        join(runs.filter(({ isLink }) => isLink)).replace(/\s/g, ""),
        `seed ${seed}: ${blocks[index]}`,
      );
    }
  }
});

test("a run in the font Symbol reads as it looks", async () => {
  const body = paragraph(run("10 ") + run("m", '<w:rFonts w:ascii="Symbol"/>') + run("g"));
  assert.deepEqual(await pagesOf(docx(body)), [["10 μg"]]);
});
