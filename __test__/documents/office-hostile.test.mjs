import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { readDocument } from "agent-natives";
import { random } from "../support/fixtures.mjs";
import { docx, fixture, pagesOf, paragraph, pptx, root, run, worksheet, xlsx } from "./support/office.mjs";
import { zip } from "./support/zip.mjs";

// Each message is that of a check, and not of the caps on the reader's memory and time.
const isInvalid = (file, message) => assert.rejects(readDocument(file), { code: "ERR_INVALID_DOCUMENT", message });
const isTooLarge = (file, message) => assert.rejects(readDocument(file), { code: "ERR_LIMIT", message });

const DOCUMENT = root("w:document", `<w:body>${paragraph("text")}</w:body>`);
const withDocument = (part) => docx("", { parts: { "word/document.xml": part } });
const withSheet = (part) => xlsx("", { parts: { "xl/sheet1.xml": part } });
const utf16 = (text) => Buffer.from(text, "utf16le");

test("an archive of another kind is named", async () => {
  const openDocument = (kind) => ({ mimetype: `application/vnd.oasis.opendocument.${kind}` });
  for (const [parts, message] of [
    [openDocument("text"), /\.odt.*soffice --headless --convert-to docx/],
    [openDocument("spreadsheet"), /\.ods.*--convert-to xlsx/],
    [openDocument("presentation"), /\.odp.*--convert-to pptx/],
    [{ mimetype: "application/epub+zip" }, /EPUB/],
    [{ "xl/workbook.bin": "" }, /\.xlsb/],
    [{ "Index/Document.iwa": "" }, /Pages, Numbers or Keynote/],
    [{ "notes.txt": "" }, /a ZIP archive/],
    [{}, /a ZIP archive/],
  ]) {
    await isInvalid(zip(parts), message);
  }
});

test("a compound file is named by its streams", async () => {
  await isInvalid(fixture("writer.doc"), /Word 97-2003 file \(\.doc\).*--convert-to docx/);
  for (const [stream, message] of [
    ["Workbook", /\.xls\)/],
    ["PowerPoint Document", /\.ppt\)/],
    ["__properties_version1.0", /\.msg\)/],
  ]) {
    // Names are sorted by their length, so each takes the place of a neighbour in that order.
    const file = readFileSync(fixture("writer.doc"));
    file.write("X", file.indexOf(utf16("WordDocument")), "utf16le");
    const replaced = { Workbook: "\x01CompObj", "PowerPoint Document": "\x05SummaryInformation" }[stream];
    const entry = file.indexOf(utf16(replaced ?? "\x05DocumentSummaryInformation"));
    file.fill(0, entry, entry + 64).write(stream, entry, "utf16le");
    file.writeUInt16LE(2 * stream.length + 2, entry + 64);
    await isInvalid(file, message);
  }
});

for (const [name, password, plain] of [
  ["agile.xlsx", "pässword", "openpyxl.xlsx"],
  ["standard.docx", "tide", "writer.docx"],
]) {
  test(`${name} opens with its password alone`, async () => {
    await assert.rejects(readDocument(fixture(name)), { code: "ERR_PASSWORD", message: /needs a password/ });
    await assert.rejects(readDocument(fixture(name), { password: "x" }), { code: "ERR_PASSWORD", message: /is wrong/ });
    assert.deepEqual(await pagesOf(fixture(name), { password }), await pagesOf(fixture(plain)));
  });
}

test("encryption that is unknown, or that would take too long, is refused", async () => {
  const changed = (from, to) => Buffer.from(readFileSync(fixture("agile.xlsx"), "latin1").replace(from, to), "latin1");
  await assert.rejects(readDocument(changed(/"AES"/g, '"DES"')), {
    code: "ERR_PASSWORD",
    message: /cannot be decrypted/,
  });
  await isTooLarge(changed('spinCount="100000" saltSize="16"', 'spinCount="999999999" saltSi="1"'), /hashed over/);
});

test("a cut-off archive or part is an error, and not a shorter text", async () => {
  const whole = readFileSync(fixture("python-docx.docx"));
  for (const length of [4, 500, whole.length - 30]) await isInvalid(whole.subarray(0, length), /cut off/);
  await isInvalid(readFileSync(fixture("agile.xlsx")).subarray(0, 3000), /damaged/);
  await isInvalid(
    withDocument(DOCUMENT.replace("</w:body></w:document>", "")),
    /document\.xml is damaged: it is cut off/,
  );
  await isInvalid(withSheet(worksheet("<row><c><v>1</v></c></row>").split("</sheetData>")[0]), /cut off/);
  await isInvalid(withDocument({ content: DOCUMENT, crc: 1 }), /checksum/);
  await isInvalid(withSheet(undefined), /sheet1\.xml is missing/);
});

test("a cut-off file does not pass for the workbook that is embedded in it", async () => {
  const file = docx(paragraph("outer"), { parts: { "word/inner.xlsx": { content: xlsx(""), stored: true } } });
  await isInvalid(file.subarray(0, file.indexOf("PK\x05\x06") + 22), /cut off/);
});

test("a part that expands hugely is refused, whatever size it declares", async () => {
  const content = worksheet("<row/>".repeat(6 << 20));
  await isTooLarge(withSheet(content), /sheet1\.xml expands over 100 times/);
  await isInvalid(withSheet({ content, size: 1000 }), /larger than/);
  await isTooLarge(withSheet(worksheet(" ".repeat(17 << 20))), /a text or a tag of over 16 MiB/);
});

test("entries that share their bytes are refused", async () => {
  await isInvalid(docx("", { parts: { copy: { sameAs: "word/document.xml" } } }), /overlap/);
});

test("a part, a link or a text that is named very often is refused", async () => {
  const header = `${paragraph("a")}<!--${" ".repeat(8 << 20)}-->`;
  await isTooLarge(
    docx(`<w:sectPr>${'<w:headerReference r:id="header"/>'.repeat(1000)}</w:sectPr>`, { header }),
    /it expands/,
  );
  const links = { long: ["hyperlink", `https://example.com/${"a".repeat(1 << 20)}`] };
  await isTooLarge(
    docx(paragraph(`<w:hyperlink r:id="long">${run("a")}</w:hyperlink>`).repeat(2000), { links }),
    /it expands/,
  );
  const strings = `<si><t>${"a".repeat(1 << 20)}</t></si>`;
  await isTooLarge(xlsx(`<row>${'<c t="s"><v>0</v></c>'.repeat(16000)}</row>`, { strings }), /a row has over/);
});

test("no entity is defined, expanded or fetched", async () => {
  await isInvalid(
    withDocument(`<!DOCTYPE d [<!ENTITY a SYSTEM "secret.txt">]>${DOCUMENT.replace("text", "&a;")}`),
    /DOCTYPE/,
  );
  await isInvalid(withDocument(DOCUMENT.replace("text", "&a;")), /unknown entity/);
});

test("nesting is read up to its limit, and refused beyond", async () => {
  const nested = (open, inner, close, depth) => open.repeat(depth) + inner + close.repeat(depth);
  const tables = (depth) => docx(nested("<w:tbl><w:tr><w:tc>", paragraph("core"), "</w:tc></w:tr></w:tbl>", depth));
  assert.deepEqual(await pagesOf(tables(80)), [["| core |\n| --- |"]]);
  await isTooLarge(tables(100_000), /nests over 256/);
  await isTooLarge(pptx(nested("<p:grpSp>", "", "</p:grpSp>", 300)), /nests over 256/);
});

test("absurd spans and indices are refused", async () => {
  const cell = `<w:tc><w:tcPr><w:gridSpan w:val="2000000000"/></w:tcPr>${paragraph("a")}</w:tc>`;
  await isTooLarge(docx(`<w:tbl><w:tr>${cell}</w:tr></w:tbl>`), /over 1000 columns/);
  for (const address of ["XFE1", "ZZZZZZZZZZZZ1", "A0", "A99999999999"]) {
    await isInvalid(xlsx(`<row><c r="${address}"><v>1</v></c></row>`), /outside the grid/);
  }
  await isInvalid(xlsx('<row><c t="s"><v>4000000000</v></c></row>'), /a text that the workbook lacks/);
});

test("styles and notes that lead back to themselves are read once", async () => {
  const style = (id, base) => `<w:style w:styleId="${id}"><w:basedOn w:val="${base}"/></w:style>`;
  const reference = '<w:r><w:footnoteReference w:id="1"/></w:r>';
  const file = docx(paragraph(run("text") + reference, '<w:pStyle w:val="a"/>'), {
    styles: style("a", "b") + style("b", "a"),
    footnotes: `<w:footnote w:id="1">${paragraph(run("note") + reference)}</w:footnote>`,
  });
  assert.deepEqual(await pagesOf(file), [["text[^1]", "[^1]: note"]]);
});

test("a file with a changed byte gives its own text, or an error that says what is wrong", async () => {
  const { below } = random(1);
  for (const name of ["writer.docx", "calc.xlsx", "impress.pptx"]) {
    const whole = readFileSync(fixture(name));
    const { markdown } = await readDocument(whole);
    // The names of parts have no checksum, and a part that is not found may be one that can be missing.
    const firstName = whole.indexOf("PK\x01\x02");
    for (let round = 0; round < 60; round++) {
      const [file, index] = [Buffer.from(whole), 4 + below(firstName - 4)];
      file[index] ^= 1 + below(255);
      await readDocument(file).then(
        (result) => assert.equal(result.markdown, markdown, `${name} at ${index}`),
        (error) => assert.match(error.message, /is damaged: |or damaged|overlap/, `${name} at ${index}`),
      );
    }
  }
});
