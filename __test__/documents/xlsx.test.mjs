import assert from "node:assert/strict";
import { test } from "node:test";
import { readDocument } from "agent-natives";
import { random } from "../support/fixtures.mjs";
import { fixture, lines, pagesOf, relationships, root, worksheet, xlsx } from "./support/office.mjs";

const blocksOf = async (rows, options) => (await pagesOf(xlsx(rows, options)))[0];
const cellsOf = (line) => line.slice(2, -2).split(" | ");
const firstRow = async (cells, options) => cellsOf((await blocksOf(`<row>${cells}</row>`, options))[0].split("\n")[0]);
const at = (address, value) => `<row r="${address.replace(/\D+/, "")}"><c r="${address}"><v>${value}</v></c></row>`;
const numberedRows = (count) => Array.from({ length: count }, (_, index) => at(`A${index + 1}`, index + 1)).join("");

for (const [name, formula, error] of [
  ["openpyxl.xlsx", "=B4\\*2", "=1/0"],
  ["calc.xlsx", "0.51", "#DIV/0!"],
]) {
  test(`${name} has its values as they are shown, its comment, and its hidden and empty sheets`, async () => {
    const values = {
      date: "29 Feb 2024",
      time: "1:05 PM",
      percent: "25.6%",
      money: "($1,234.50)",
      sum: "0.3",
      truth: "TRUE",
      formula,
      error,
    };
    const rows = Object.entries(values).map(([kind, value]) => `| ${kind} | ${value} |`);
    assert.deepEqual(await pagesOf(fixture(name)), [
      [lines("| Kind | Value |", "| --- | --- |", ...rows), "<!-- Comments -->", "- B4: Of all ships"],
      ["<!-- From cell C3 -->", "| one<br>two |\n| --- |"],
      ["<!-- This sheet has no text -->"],
    ]);
    const { format, markdown, pageCount, pagesWithoutText } = await readDocument(fixture(name), { pages: [2, 3] });
    assert.deepEqual([format, pageCount, pagesWithoutText], ["xlsx", 3, [3]]);
    assert.match(markdown, /^<!-- Sheet 2: Secret \(hidden\) -->/);
  });
}

test("a file of XlsxWriter has its formula in place of a false 0, its links, chart and picture", async () => {
  const table = (...rows) => lines(rows[0], "| --- | --- |", "| Oslo | 3 |", "| Riga | 4 |", ...rows.slice(1));
  assert.deepEqual(await pagesOf(fixture("xlsxwriter.xlsx")), [
    [
      table("| Port name | Ships |", "| All | =SUM(B2:B3) |"),
      "<!-- Hidden rows, given above: 3 -->",
      "Counted in May",
      "<!-- Links -->",
      "- [A4](https://example.com/ports)",
    ],
    ["<!-- This sheet is a chart, and has no cells -->", "<!-- Chart: bar -->", "Traffic", table("|  | Ships |")],
    ["<!-- This sheet has only pictures -->", "![A scan](xl/media/image1.png)"],
  ]);
  assert.deepEqual(
    (await readDocument(fixture("xlsxwriter.xlsx"))).images.map(({ page }) => page),
    [3],
  );
});

test("numbers are rounded as Excel does, and one that its format cannot show is plain", async () => {
  const cases = [
    [0, "1234567890123", "1234567890123"],
    [0, "1.1000000000000001", "1.1"],
    [0, "1.5E+21", "1.5E+21"],
    [0, "012.50", "12.5"],
    [0, "-99.999999999999986", "-100"],
    [0, "2E-12", "2E-12"],
    [14, "45000", "2023-03-15"],
    [14, "-1", "-1"],
    [46, "1.5", "36:00:00"],
    ["yyyy-mm-dd hh:mm:ss", "45000.9999999", "2023-03-16 00:00:00"],
    ["mm:ss.0", "0.000719907", "01:02.2"],
    ["0.00", "1.005", "1.01"],
    ["0.00", "-0.001", "0.00"],
    ["0.00", "1E+25", "1E+25"],
    ["0.000000000", "1999999", "1999999.000000000"],
    ["0.0000000000000", "0.1234567890123", "0.1234567890123"],
    ['#,##0,"k"', "1999", "2k"],
    ['[>=1000]0.0,"k";0', "-5", "-5"],
    ["#,##0.00\\ [$€-407]", "1234.5", "1,234.50 €"],
    ["00000", "501", "00501"],
    ['"open', "7", "7"],
  ];
  const cells = cases.map(([, value], index) => `<c s="${index + 1}"><v>${value}</v></c>`).join("");
  const formats = cases.map(([format]) => format);
  assert.deepEqual(
    await firstRow(cells, { formats }),
    cases.map(([, , shown]) => shown),
  );
});

test("no format loses a cell or fails the sheet", async () => {
  const pieces = [...'0#?.,%/;@*_\\"[]eEdmyhs -', "E+", "[h]", "[>1]", "[$-409]", "AM/PM", "General", "ss.000", "年"];
  const values = ["0", "-1", "0.5", "60", "2958466", "1e-300", "-1e300", "999999999999999", "1e999", "NaN"];
  const { some, pick } = random(1);
  const formats = Array.from({ length: 2000 }, () => some(8, () => pick(pieces)).join(""));
  const rows = formats.map(
    (_, index) => `<row>${values.map((value) => `<c s="${index + 1}"><v>${value}</v></c>`).join("")}</row>`,
  );
  const shown = (await blocksOf(rows.join(""), { formats })).join("\n").split("\n").toSpliced(1, 1);
  assert.equal(shown.length, formats.length);
  for (const [index, line] of shown.entries())
    assert.equal(cellsOf(line).filter(Boolean).length, values.length, formats[index]);
});

test("texts lose their phonetic guides and their escapes, and Strict dates get their format", async () => {
  const strings =
    "<si><r><t>東</t></r><r><t>京</t></r><rPh><t>トウキョウ</t></rPh></si><si/><si><t>a_x000D__x000A_b _x005F_x0041_</t></si>";
  const cells = [
    ...[0, 1, 2].map((index) => `<c t="s"><v>${index}</v></c>`),
    '<x:c t="inlineStr"><x:is><x:t>&lt;b&gt;<![CDATA[|]]></x:t></x:is></x:c>',
    '<c t="str"><f>""</f><v></v></c><c t="d" s="1"><v>2024-03-01T18:00:00Z</v></c>',
    '<c><f t="shared" si="0">A1</f></c><c><f t="shared" si="0"/></c><c><f>1-1</f><v>0</v></c>',
  ];
  assert.deepEqual(await firstRow(cells.join(""), { strings, formats: ["d mmm h AM/PM"] }), [
    "東京",
    "",
    "a<br>b \\_x0041\\_",
    "\\<b>\\|",
    "",
    "1 Mar 6 PM",
    "=A1",
    "=(filled from G1)",
    "0",
  ]);
});

test("cells read the same in the usual spelling as in any other", async () => {
  const { pick, some } = random(2);
  const numbers = [
    "0",
    "-0",
    "007",
    "1.50",
    "12.5",
    ".5",
    "3.",
    "123456789012345678",
    "0.30000000000000004",
    "1e3",
    "",
  ];
  const makeCell = () =>
    pick([
      `s="1"/>`,
      `s="${pick([0, 1])}" t="n"><v>${pick(numbers)}</v></c>`,
      `t="s"><v>0</v></c>`,
      `t="b"><v>1</v></c>`,
      `t="str"><f>A1</f><v>a"b</v></c>`,
      `t="inlineStr"><is><t>${some(3, () => pick(["é", "&amp;", " ", "|", ">", "_x000A_"])).join("")}</t></is></c>`,
    ]);
  const makeRow = (_, index) =>
    `<row>${[..."ABCD"].map((column) => `<c r="${column}${index + 1}" ${makeCell()}`).join("")}</row><row/>`;
  const [rows, options] = [
    Array.from({ length: 3000 }, makeRow).join(""),
    { strings: "<si><t>x</t></si>", formats: ["0.0"] },
  ];
  const usual = await blocksOf(rows, options);
  assert.deepEqual(usual, await blocksOf(rows.replaceAll("<c ", "<c\n"), options));
  assert.ok(usual.join("\n").split("\n").length > 2900);
});

test("small gaps are kept, and a large one costs only a remark", async () => {
  const rows =
    '<row r="1"><c r="XFD1"><v>3</v></c><c r="A1"><v>1</v></c><c r="C1"><v>2</v></c></row>' +
    at("B3", 4) +
    at("XFD1048576", 5);
  const merge = '<mergeCells><mergeCell ref="A1:XFD1048576"/></mergeCells></worksheet>';
  assert.deepEqual(await blocksOf("", { parts: { "xl/sheet1.xml": worksheet(rows).replace("</worksheet>", merge) } }), [
    "<!-- From cell A1, in the columns A-C, XFD -->",
    lines("| 1 |  | 2 | 3 |", "| --- | --- | --- | --- |", "|  |  |  |  |", "|  | 4 |  |  |"),
    "<!-- From cell XFD1048576 -->",
    "| 5 |\n| --- |",
  ]);
});

test("a long sheet is one table, until a row is wider", async () => {
  const [first, ...rest] = await blocksOf(numberedRows(3000) + at("B3001", 7));
  assert.equal(first.split("\n").length, 3001);
  assert.deepEqual(rest, ["<!-- From cell A3001 -->", "|  | 7 |\n| --- | --- |"]);
});

test("only the sheets and the rows that are asked for are read", async () => {
  const file = xlsx(["<broken>", `${numberedRows(5000)}<broken>`]);
  const { markdown, next } = await readDocument(file, { pages: [2, 2], maxChars: 100 });
  assert.match(markdown, /^<!-- Sheet 2: S2 -->\n\n\| 1 \|\n/);
  assert.deepEqual(next, { page: 2, offset: markdown.length });
  await assert.rejects(readDocument(file, { pages: [2, 2] }), { code: "ERR_INVALID_DOCUMENT" });
});

test("a thread of comments is given without the note that repeats it, and hidden columns are named", async () => {
  const note = (cell, text) => `<comment ref="${cell}"><text><r><t>${text}</t></r></text></comment>`;
  const parts = {
    "xl/sheet1.xml": worksheet(at("A1", 1)).replace(
      "<sheetData>",
      '<cols><col min="1" max="1" hidden="1"/></cols><sheetData>',
    ),
    "xl/_rels/sheet1.xml.rels": relationships({ a: ["comments", "notes.xml"], b: ["threadedComment", "threads.xml"] }),
    "xl/notes.xml": root(
      "comments",
      `<commentList>${note("A1", "[Threaded comment]")}${note("B2", "Old")}</commentList>`,
    ),
    "xl/threads.xml": root("ThreadedComments", '<threadedComment ref="A1"><text>Why?</text></threadedComment>'),
  };
  assert.deepEqual((await blocksOf("", { parts })).slice(1), [
    "<!-- Hidden columns, given above: A -->",
    "<!-- Comments -->",
    "- B2: Old\n- A1: Why?",
  ]);
});

test("what only the look of a cell says is kept", async () => {
  const formats = ["#,##0.00;[Red]#,##0.00", "0;(0)", 44];
  const numbers = '<c s="1"><v>-1234.5</v></c><c s="2"><v>-3</v></c><c s="3"><v>5</v></c>';
  assert.deepEqual(await firstRow(numbers, { formats }), ["-1,234.50", "(3)", "$5.00"]);

  const rich = (first, look, second, third = "") =>
    `<c t="inlineStr"><is><r><t>${first}</t></r><r><rPr>${look}</rPr><t>${second}</t></r><r><t>${third}</t></r></is></c>`;
  const raised = '<vertAlign val="superscript"/>';
  const cells = [
    rich("10", raised, "3"),
    rich("1", raised, "st"),
    rich("", "<strike/>", "100", "80"),
    rich("10", '<rFont val="Symbol"/>', "m", "g"),
  ];
  assert.deepEqual(await firstRow(cells.join("")), ["10^3", "1st", "[struck out: 100] 80", "10μg"]);

  const styles = root(
    "styleSheet",
    '<fonts><font/><font><strike/></font></fonts><cellXfs><xf/><xf fontId="1"/></cellXfs>',
  );
  const parts = { "xl/styles.xml": styles };
  assert.deepEqual(await firstRow('<c s="1"><v>5</v></c><c><v>6</v></c>', { parts }), ["[struck out: 5]", "6"]);
});

test("an array formula that was never computed shows no zeros", async () => {
  const cells = '<c><f t="array" ref="A1:B1">_xlfn._xlws.SORT(D1:E1)</f><v>0</v></c><c><v>0</v></c><c><v>0</v></c>';
  const settings = '<calcPr fullCalcOnLoad="1"/>';
  assert.deepEqual(await firstRow(cells, { settings }), ["=SORT(D1:E1)", "=(filled from A1)", "0"]);
});
