import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { PhotonImage } from "agent-natives";
import { at, fixture, pagesOf } from "../documents/support/pdf.mjs";
import "../support/no-proxy.mjs";
import { noise } from "../support/pictures.mjs";
import { toolsFor } from "../support/tools.mjs";

const bytesOf = (name) => readFileSync(fixture(name));
const lines = (page) =>
  Array.from({ length: 40 }, (_, line) => at(50, 750 - 18 * line, `Page ${page} has line ${line}.`));
const LONG = pagesOf(Array.from({ length: 30 }, (_, index) => lines(index + 1).join("")));
const SCANS = pagesOf(Array(12).fill("0 0 9 9 re f"), { size: "1000 10" });
const imagesOf = ({ content }) => content.filter(({ type }) => type === "image");

/** Every result, from following what each says. */
async function readOn(call, tool, input) {
  const results = [];
  for (let more = {}; more;) {
    results.push(await call(tool, { ...input, ...more }));
    assert.equal(results.at(-1).isError, false, results.at(-1).content[0].text);
    const [, pages, offset] =
      /For more, pass pages="(.*?)"(?: offset=(\d+))?/.exec(results.at(-1).content[0].text) ?? [];
    more = pages && { pages, offset };
  }
  return results;
}

test("read shows a PDF's text, and its pages without text as images", async (t) => {
  const { call } = await toolsFor(t, { "a.pdf": bytesOf("mixed.pdf") });
  const result = await call("read", { path: "a.pdf" });
  assert.match(result.content[0].text, /^<!-- Page 1 -->\n\nFirst page\n.*Turned page.*\n\[Images: page 2, 4]$/s);
  assert.deepEqual(result.details, {
    path: "a.pdf",
    format: "pdf",
    pages: [1, 4],
    pageCount: 4,
    pagesWithoutText: [2, 4],
  });
  const images = await Promise.all(imagesOf(result).map(({ data }) => PhotonImage.parse(Buffer.from(data, "base64"))));
  assert.deepEqual(
    images.map(({ width }) => width),
    [1568, 1568],
  );
});

test("a document is told by its content", async (t) => {
  const files = {
    paper: pagesOf([at(50, 400, "Words")]),
    "paper.bin": bytesOf("mixed.pdf"),
    "error.pdf": "<p>No %PDF-1 here",
    "code.py": "head = '%PDF-1.4'",
  };
  const { ok } = await toolsFor(t, files);
  assert.equal(await ok("read", { path: "paper" }), "<!-- Page 1 -->\n\nWords");
  assert.match(await ok("read", { path: "paper.bin" }), /First page/);
  for (const path of ["error.pdf", "code.py"]) assert.equal(await ok("read", { path }), `1\t${files[path]}`);
});

test("pages, in the ways that a model writes them", async (t) => {
  const { call, fails } = await toolsFor(t, { "a.pdf": LONG });
  for (const [input, pages] of [
    [{ pages: "3" }, [3, 3]],
    [{ pages: " 3 – 5" }, [3, 5]],
    [{ page: 7 }, [7, 7]],
    [{ pages: [2, 4] }, [2, 4]],
    [{ pages: "29-" }, [29, 30]],
    [{ pages: "28-99", as_image: false, offset: 0, limit: 2000 }, [28, 30]],
  ])
    assert.deepEqual((await call("read", { path: "a.pdf", ...input })).details.pages, pages);
  for (const pages of ["1,3,5", "1,3", [1, 3, 5], "5-3", "iv"])
    assert.match(await fails("read", { path: "a.pdf", pages }), /one page or one range/);
  const textAt = async (offset) => (await call("read", { path: "a.pdf", offset })).content[0].text;
  assert.match(await textAt(1), /^<!-- Page 1 -->/);
  assert.match(await textAt(5), /^Page 1 -->.*offset counts characters/s);
  assert.match(await fails("read", { path: "a.pdf", pages: "31" }), /has 30 pages/);
  assert.match(await fails("read", { path: "a.pdf", start_line: 4 }), /pages, not lines/);
});

test("a result that is cut says how to go on, and nothing is lost on the way", async (t) => {
  for (const [maxOutputChars, limit] of [[700], [5000], [30_000, 100]]) {
    const { call } = await toolsFor(t, { "a.pdf": LONG }, { maxOutputChars });
    const texts = (await readOn(call, "read", { path: "a.pdf", limit })).map(({ content }) => content[0].text);
    assert.ok(
      texts.every((text) => text.length <= maxOutputChars && text.split("\n").length <= (limit ?? Infinity) + 1),
    );
    const all = Array.from(
      { length: 1200 },
      (_, index) => `Page ${1 + Math.floor(index / 40)} has line ${index % 40}.`,
    );
    assert.deepEqual(texts.join("\n").match(/Page \d+ has.*/g), all);
  }
});

test("images come a few at a time", async (t) => {
  const { call } = await toolsFor(t, { "a.pdf": SCANS });
  for (const as_image of [false, true]) {
    const results = await readOn(call, "read", { path: "a.pdf", as_image });
    assert.deepEqual(
      results.map((result) => [imagesOf(result).length, ...result.details.pages]),
      [
        [5, 1, 5],
        [5, 6, 10],
        [2, 11, 12],
      ],
    );
  }
});

test("what cannot be done says what to try", async (t) => {
  const absurd = pagesOf(["0 0 9 9 re f"], { size: "9999999 9999999" });
  const files = {
    "locked.pdf": bytesOf("locked.pdf"),
    "cut.pdf": LONG.subarray(0, 9999),
    "a.txt": "text",
    "a.png": noise(9, 9),
    "absurd.pdf": absurd,
  };
  const { ok, fails } = await toolsFor(t, files);
  assert.match(await fails("read", { path: "locked.pdf" }), /needs a password\n.*pass it as password/);
  assert.match(await ok("read", { path: "locked.pdf", password: "pêche" }), /First page.*Images: page 2, 4/s);
  assert.match(await fails("read", { path: "cut.pdf" }), /cut off/);
  assert.match(await fails("read", { path: "a.txt", pages: "2" }), /no pages/);
  assert.match(await ok("read", { path: "a.png", as_image: true }), /an image of 9×9/);
  assert.match(await ok("read", { path: "absurd.pdf" }), /has no text.*\n\[No image of page 1/);
  assert.match(await fails("read", { path: "absurd.pdf", as_image: true }), /No image of page 1/);
});

test("a notebook is cells and plots, and counts as read", async (t) => {
  const notebook = bytesOf("analysis.ipynb");
  const { call, ok, fails, root } = await toolsFor(t, {
    "a.ipynb": notebook,
    "conflict.ipynb": `{\n<<<<<<< ours\n${notebook}`,
  });
  assert.match(await fails("write", { path: "a.ipynb", content: `${notebook}\n` }), /not read/);
  const result = await call("read", { path: "a.ipynb" });
  assert.match(result.content[0].text, /^<!-- Cell 1: markdown -->/);
  assert.doesNotMatch(result.content[0].text, /iVBOR/);
  assert.ok(imagesOf(result).length > 0);
  await ok("write", { path: "a.ipynb", content: `${notebook}\n` });
  await ok("read", { path: "a.ipynb", pages: "1" });
  writeFileSync(join(root, "a.ipynb"), `${notebook}\n\n`);
  assert.match(await fails("write", { path: "a.ipynb", content: "{}" }), /has changed since you read it/);

  assert.match(await ok("read", { path: "a.ipynb:1-2" }), /^1\t{\n2\t "cells"/);
  assert.match(await ok("read", { path: "conflict.ipynb", limit: 2 }), /2\t<<<<<<< ours\n.*\[Shown as text/s);
});

test("fetch reads a document by pages, and downloads it once", async (t) => {
  const padded = pagesOf([at(50, 400, "Large")], { more: [`(${"x".repeat(11 * 2 ** 20)})`] });
  const served = {
    "/paper": ["application/pdf", LONG],
    "/mixed": ["text/html", bytesOf("mixed.pdf")],
    "/large": ["application/pdf", padded],
    "/a.ipynb": ["text/plain", bytesOf("analysis.ipynb")],
    "/b.ipynb": ["text/html", "<p>A page about a notebook"],
  };
  const requests = [];
  const server = createServer(({ url }, response) => {
    requests.push(url);
    response.writeHead(200, { "content-type": served[url][0] }).end(served[url][1]);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => (server.close(), server.closeAllConnections()));
  const origin = `127.0.0.1:${server.address().port}`;
  const { call, ok, fails } = await toolsFor(t, {}, { maxOutputChars: 9000, allowAddresses: ["127.0.0.1"] });

  const results = await readOn(call, "fetch", { url: `http://${origin}/paper` });
  assert.equal(results.flatMap(({ content }) => content[0].text.match(/has line/g)).length, 1200);
  assert.equal(imagesOf(await call("fetch", { url: `http://${origin}/paper`, pages: "9", as_image: true })).length, 1);
  assert.deepEqual(requests, ["/paper"]);
  await ok("fetch", { url: `http://${origin}/paper`, pages: "1" });
  assert.deepEqual(requests, ["/paper", "/paper"]);

  assert.equal(imagesOf(await call("fetch", { url: `http://${origin}/mixed` })).length, 2);
  assert.match(await ok("fetch", { url: `http://${origin}/large` }), /Large/);
  assert.match(await ok("fetch", { url: `http://${origin}/a.ipynb` }), /^<!-- Cell 1/);
  assert.match(await ok("fetch", { url: `http://${origin}/b.ipynb` }), /A page about a notebook/);
  assert.match(await fails("fetch", { url: `http://${origin}/b.ipynb`, pages: "2" }), /no pages/);
});

test("a sheet is chosen by its name, and a part of a workbook lists the sheets", async (t) => {
  const { ok, fails } = await toolsFor(t, { "a.xlsx": bytesOf("calc.xlsx") });
  assert.match(
    await ok("read", { path: "a.xlsx", sheet_name: "secret" }),
    /^<!-- Sheet 2: Secret.*\[Sheets: 1 \w+, 2 Secret, 3 /s,
  );
  assert.match(await ok("read", { path: "a.xlsx", sheet: 3 }), /^<!-- Sheet 3/);
  assert.match(await fails("read", { path: "a.xlsx", sheet: "Costs" }), /no such sheet. Sheets: 1/);
});

test("no text is written into a document, or under a document's name", async (t) => {
  const { fails, root, file } = await toolsFor(t, { "a.docx": bytesOf("writer.docx"), "a.pdf": LONG });
  for (const [tool, input] of [
    ["write", { path: "a.docx", content: "", overwrite: true, encoding: "utf-16le" }],
    ["write", { path: "new.xlsx", content: "# Report" }],
    ["edit", { path: "a.pdf", old_text: "Page 1 has line 0.", new_text: "x" }],
  ])
    assert.match(await fails(tool, input), /writes only text/);
  assert.deepEqual(
    [readFileSync(join(root, "a.docx")), readFileSync(join(root, "a.pdf")), file("new.xlsx")],
    [bytesOf("writer.docx"), LONG, undefined],
  );
});
