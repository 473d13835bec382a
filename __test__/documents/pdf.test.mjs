import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { readDocument, renderPage } from "agent-natives";
import MarkdownIt from "markdown-it";
import { random } from "../support/fixtures.mjs";
import { pixelsOf } from "../support/pictures.mjs";
import { at, fixture, pagesOf, stream } from "./support/pdf.mjs";

const STAGES = ["Sowing", "Weeding", "Watering", "Pruning", "Picking", "Sorting", "Packing", "Storing"];
const PARAGRAPHS = STAGES.map(
  (stage, index) =>
    `${stage} is the next task in the orchard, and the office finds it difficult to coordinate the considerable responsibilities of international cooperatives without comprehensive documentation of each finished field, so this paragraph ends with number ${index + 1}.`,
);
const TABLE = `| Fruit | Crates | Price |
| --- | --- | --- |
| Apple | 12 | 3.50 |
| Quince | 7 | 11.25 |
| Sour cherry | 140 | 0.80 |`;

const markdownOf = async (source, options) => (await readDocument(source, options)).markdown;
const bodyOf = async (content, options) =>
  (await markdownOf(pagesOf([content], options))).replace("<!-- Page 1 -->", "").trim();

for (const producer of ["chromium", "libreoffice"]) {
  test(`headings, lists, a table and code (${producer})`, async () => {
    const blocks = [
      ...[
        "<!-- Page 1 -->",
        "# Orchard report",
        PARAGRAPHS[0],
        "## Tools",
        "- Ladder\n  - Short ladder\n- Basket",
        "Then:",
        "1. Wash\n2. Dry",
        "## Harvest",
      ],
      `${TABLE}\n| A pear with a long name that wraps |  | a\\|b |`,
      String.raw`\# Not a heading, \*not stressed\*, \[no\](link) and \<b>no tag\</b> \[1\]`,
      "```\nif ripe:\n    pick(10)\n```",
    ];
    assert.deepEqual(await readDocument(fixture(`report-${producer}.pdf`)), {
      format: "pdf",
      markdown: `${blocks.join("\n\n")}\n\n`,
      pageCount: 1,
      pages: [1, 1],
      pagesWithoutText: [],
      images: [],
      truncated: false,
    });
  });

  test(`Chinese, Japanese, Korean, Hebrew and Arabic (${producer})`, async () => {
    const markdown = await markdownOf(fixture(`scripts-${producer}.pdf`));
    for (const sentence of [
      "果樹園では一年を通して多くの作業があり、長い時間がかかります。",
      "果园里有很多苹果树。",
      "과수원에 사과가 많다",
      "בפרדס יש 120 עצים (ועוד Apple אחד) בסך הכול.",
      "السلام على أشجار البستان في عام 2024",
      "The word שלום עולם is Hebrew.",
      ...(producer === "chromium" ? ["果樹園の作業は一年中続きます。"] : []),
    ])
      assert.ok(markdown.includes(sentence), `${sentence} is not in ${markdown}`);
  });
}

for (const [producer, brokenByPage] of [["chromium"], ["groff", 3], ["tex", 5]]) {
  test(`columns are read in turn, with whole words (${producer})`, async () => {
    const markdown = await markdownOf(fixture(`columns-${producer}.pdf`));
    assert.deepEqual(
      markdown.split("\n\n").filter((block) => PARAGRAPHS.includes(block)),
      PARAGRAPHS.filter((_, index) => index !== brokenByPage),
    );
    assert.match(markdown, /^<!-- Page 1 -->\n\n#+ Orchard work\n/);
    if (producer !== "chromium") assert.ok(markdown.includes(TABLE), markdown);
    if (producer === "tex") assert.match(markdown, /## 2 Harvest\n\nA naïve café sold 10\^3 crates\./);
  });
}

test("columns are found in whatever order their lines were drawn", async () => {
  for (let seed = 1; seed <= 30; seed++) {
    const { below } = random(seed);
    const [columns, rows] = [2 + below(2), 6 + below(30)];
    const lines = Array.from({ length: columns * rows }, (_, index) => {
      const [column, row] = [Math.floor(index / rows), index % rows];
      const text = `line ${1000 + index} has some words in its column`;
      return { text, row, operators: at(30 + 190 * column, 700 - 12 * row, text) };
    });
    const drawn = [lines, [...lines].reverse(), [...lines].sort((a, b) => a.row - b.row)][seed % 3];
    const head = at(30, 760, "Journal") + at(500, 760, "Issue");
    const body = await bodyOf(head + drawn.map(({ operators }) => operators).join(""));
    assert.equal(
      body.replace(/\s+/g, " "),
      ["Journal Issue", ...lines.map(({ text }) => text)].join(" "),
      `seed ${seed}`,
    );
  }
});

test("no word is lost or doubled, wherever the words and rules stand", async () => {
  for (let seed = 1; seed <= 150; seed++) {
    const { below } = random(seed);
    const places = new Map(
      Array.from({ length: 1 + below(150) }, () => [below(8), below(40)]).map((place) => [place.join(), place]),
    );
    const words = [...places.values()].map(([x, y], index) => ({ x, y, word: `w${index}x` }));
    const down = (x) => `${x} 50 m ${x} 750 l S\n`;
    const rule = () => (below(2) ? down(25 + 70 * below(8)) : `20 ${96 + 15 * below(40)} 570 0.5 re f\n`);
    const content = words.map(({ x, y, word }) =>
      at(30 + 70 * x, 100 + 15 * y, word, `F${1 + below(3)} ${[10, 10, 10, 7, 14][below(5)]}`),
    );
    const body = await bodyOf(content.join("") + Array.from({ length: below(3) * 8 }, rule).join(""));
    assert.deepEqual(body.match(/w\d+x/g).sort(), words.map(({ word }) => word).sort(), `seed ${seed}`);
  }
});

test("a page's text stays text in Markdown", async () => {
  const pieces = [
    "[a]",
    "(b)",
    "[c]: d",
    "*",
    "_",
    "`",
    "<b>",
    "<!--",
    "-->",
    "&amp;",
    "\\",
    "#",
    "~~",
    "|",
    "!",
    ">",
    "=",
    "x",
    " ",
  ];
  const renderer = new MarkdownIt({ html: true });
  for (let seed = 1; seed <= 200; seed++) {
    const { below } = random(seed);
    const text =
      Array.from({ length: 1 + below(8) }, () => pieces[below(pieces.length)])
        .join("")
        .replace(/ +/g, " ")
        .trim() || "x";
    const html = renderer.render(await bodyOf(at(50, 400, text)));
    assert.equal(html, `<p>${renderer.utils.escapeHtml(text)}</p>\n`, `seed ${seed}`);
  }
});

test("a hyphen at a line's end goes, unless it belongs to the word", async () => {
  const paragraph = (end, start) =>
    bodyOf(at(50, 400, `Trees need drip-feed and the usual ${end}`) + at(50, 388, `${start} care.`));
  for (const [end, start, joined] of [
    ["hydra-", "tion", "hydration"],
    ["well-", "known", "well-known"],
    ["drip-", "feed", "drip-feed"],
    ["state-of-", "the-art", "state-of-the-art"],
    ["Anglo-", "Saxon", "Anglo-Saxon"],
    ["1990-", "1995", "1990-1995"],
  ])
    assert.equal(await paragraph(end, start), `Trees need drip-feed and the usual ${joined} care.`);
});

test("text that is turned, spaced out, drawn twice or invisible", async () => {
  const lines = at(50, 100, "One.") + at(50, 70, "Two.");
  for (const turn of [90, 180, 270]) assert.equal(await bodyOf(lines, { page: `/Rotate ${turn}` }), "One.\n\nTwo.");
  assert.equal(
    await bodyOf(`${at(50, 400, "The main text")} 0 1 -1 0 300 0 cm ${at(300, 280, "margin")}`),
    "The main text\n\nmargin",
  );
  assert.equal(await bodyOf(`3 Tc ${at(50, 400, "WIDE APART")}`), "WIDE APART");
  assert.equal(await bodyOf(at(50, 400, "Shadow") + at(50.4, 400.3, "Shadow")), "Shadow");
  assert.equal(await bodyOf(`3 Tr ${at(50, 400, "Recognised")}`), "Recognised");
  assert.equal(await bodyOf(`/Span << /ActualText (fi) >> BDC ${at(50, 400, "X")} EMC`), "fi");
});

test("a layer that is switched off, and what lies outside the page, are not read", async () => {
  const layer = { more: ["<< /Type /OCG /Name (Draft) >>"], resources: "/Properties << /L 3 0 R >>" };
  const content = `${at(50, 400, "Seen")} /OC /L BDC ${at(50, 300, "Draft")} EMC ${at(900, 400, "Outside")}`;
  assert.equal(
    await bodyOf(content, { ...layer, catalog: "/OCProperties << /OCGs [3 0 R] /D << /OFF [3 0 R] >> >>" }),
    "Seen",
  );
  assert.equal(await bodyOf(content, layer), "Seen\n\nDraft");
});

test("a form's values stand beside their labels", async () => {
  assert.equal(
    await markdownOf(fixture("form.pdf")),
    "<!-- Page 1 -->\n\nName: Verger de l'été\n\nFruit: Quince\n\nOrganic: ☑\n\nFrozen: ☐\n\n> Comment: Check the price\n\n",
  );
  const widget = (entries) => `<< /Subtype /Widget /Rect [100 396 300 412] ${entries} >>`;
  const field = (entries) =>
    bodyOf(at(50, 400, "Town:"), { more: ["<< /FT /Tx /V <FEFF6771> >>"], page: `/Annots [${widget(entries)}]` });
  assert.equal(await field("/Parent 3 0 R"), "Town: 東");
  assert.equal(await field("/Parent 3 0 R /F 2"), "Town:");
  assert.equal(await field("/FT /Tx /V (secret) /Ff 8192"), "Town:");
});

test("every page without its text is named, with the reason", async () => {
  const mixed = await readDocument(fixture("mixed.pdf"));
  assert.deepEqual(mixed.pagesWithoutText, [2, 4]);
  assert.match(mixed.markdown, /First page\n\n<!-- Page 2 -->\n\n<!-- .*scan.*Turned page.*blank/s);

  const nameless =
    "/F9 << /Type /Font /Subtype /Type0 /BaseFont /X /Encoding /Identity-H /DescendantFonts [<< /Subtype /CIDFontType2 /BaseFont /X >>] >>";
  const scan = "q 612 0 0 792 0 0 cm BI /W 1 /H 1 /CS /G /BPC 8 ID x EI Q ";
  for (const [content, reason, kept] of [
    [`${at(50, 500, "Title")} BT /F9 10 Tf 50 400 Td <002100220023002400250026> Tj ET`, /cannot be decoded/, "Title"],
    [at(50, 400, '!"#$%&$()*+,&$#"!', "Missing 10"), /cannot be decoded/],
    [scan + at(50, 20, "Scanned by an app"), /is a picture/, "Scanned by an app"],
    [stream("x\x9c\xff\xff\xff\xff", "/Filter /FlateDecode"), /is damaged/],
    [`${at(50, 500, "Before")} ${"[".repeat(1e5)} ${at(50, 400, "After")}`, /is damaged/, "Before"],
  ]) {
    const { markdown, pagesWithoutText } = await readDocument(pagesOf([content], { fonts: nameless }));
    assert.deepEqual(pagesWithoutText, [1], markdown);
    assert.match(markdown, reason);
    assert.equal(markdown.replace(/<!--.*-->/g, "").trim(), kept ?? "");
  }
  assert.deepEqual((await readDocument(pagesOf([scan + at(50, 400, "Recognised text")]))).pagesWithoutText, []);
});

test("passwords", async () => {
  const expected = await markdownOf(fixture("mixed.pdf"));
  for (const password of ["pêche", "owner"])
    assert.equal(await markdownOf(fixture("locked.pdf"), { password }), expected);
  for (const password of [undefined, "needless"])
    assert.equal(await markdownOf(fixture("restricted.pdf"), { password }), expected);
  await assert.rejects(readDocument(fixture("locked.pdf")), { code: "ERR_PASSWORD", message: /needs a password/ });
  await assert.rejects(renderPage(fixture("locked.pdf"), 1, { password: "no" }), {
    code: "ERR_PASSWORD",
    message: /wrong/,
  });
  assert.equal((await renderPage(fixture("locked.pdf"), 1, { password: "owner", maxWidth: 50 })).width, 50);
});

test("only the pages that are asked for are worked on", async () => {
  const loop = { more: [stream("/X Do", "/Subtype /Form /BBox [0 0 9 9]")], resources: "/XObject << /X 3 0 R >>" };
  const file = pagesOf(["/X Do", at(50, 400, "Second"), at(50, 400, "Third"), "/X Do"], loop);
  const { markdown, pageCount, pages } = await readDocument(file, { pages: [2, 3] });
  assert.deepEqual(
    [markdown, pageCount, pages],
    ["<!-- Page 2 -->\n\nSecond\n\n<!-- Page 3 -->\n\nThird\n\n", 4, [2, 3]],
  );
  assert.deepEqual((await readDocument(file, { pages: [2, 9], maxChars: 30 })).next, { page: 3, offset: 0 });
  await assert.rejects(readDocument(file, { pages: [2, Infinity] }), {
    code: "ERR_INVALID_DOCUMENT",
    message: /on page 4/,
  });
});

test("the parts that maxChars gives make the whole", async () => {
  for (const name of ["columns-tex.pdf", "scripts-chromium.pdf", "mixed.pdf", "analysis.ipynb"]) {
    const whole = await readDocument(fixture(name));
    for (const maxChars of [37, 200, 1500, whole.markdown.length - 1, whole.markdown.length]) {
      const parts = [];
      for (let next = { page: 1, offset: 0 }; next; next = parts.at(-1).next)
        parts.push(await readDocument(fixture(name), { pages: [next.page, Infinity], offset: next.offset, maxChars }));
      assert.equal(parts.map(({ markdown }) => markdown).join(""), whole.markdown);
      assert.deepEqual(
        parts.flatMap(({ images }) => images),
        whole.images,
      );
      assert.deepEqual([...new Set(parts.flatMap((part) => part.pagesWithoutText))], whole.pagesWithoutText);
      for (const part of parts)
        assert.ok(part.markdown.length <= maxChars && part.truncated === (part !== parts.at(-1)));
    }
  }
});

test("a path, a URL and bytes are read alike, and bad arguments are refused", async () => {
  const [path, bytes] = [fixture("mixed.pdf"), readFileSync(fixture("mixed.pdf"))];
  for (const source of [pathToFileURL(path), bytes, Uint8Array.from(bytes).buffer])
    assert.deepEqual(await readDocument(source), await readDocument(path));
  for (const options of [
    { pages: [0, 1] },
    { pages: [3, 2] },
    { pages: [1] },
    { pages: [1.5, 2] },
    { maxChars: 0 },
    { offset: -1 },
    { offset: 1e6 },
  ])
    await assert.rejects(readDocument(path, options), { code: "ERR_INVALID_ARG_VALUE" });
  for (const call of [readDocument(path, { pages: [5, 6] }), renderPage(path, 5)].map((call) =>
    call.catch((error) => error),
  ))
    assert.match((await call).message, /no page 5: the document has 4 pages/);
  await assert.rejects(readDocument(7), { code: "ERR_INVALID_ARG_TYPE" });
  await assert.rejects(renderPage(path, "1"), { code: "ERR_INVALID_ARG_TYPE" });
  await assert.rejects(readDocument(`${path}.absent`), { code: "ENOENT" });
  await assert.rejects(readDocument(fixture("")), { code: "EISDIR" });
});

test("a file of another kind says what it is", async () => {
  for (const [content, message] of [
    ["", /empty/],
    ["{\\rtf1 a}", /RTF/],
    ["<!doctype html>", /HTML/],
    ["GIF89a", /an image/],
    ["Words", /plain text/],
  ])
    await assert.rejects(readDocument(Buffer.from(content)), { code: "ERR_INVALID_DOCUMENT", message });
  await assert.rejects(renderPage(fixture("analysis.ipynb"), 1), {
    code: "ERR_INVALID_DOCUMENT",
    message: /only .* PDF/,
  });
});

test("a page as an image is upright, and fills its box", async () => {
  const file = (page) => pagesOf(["1 0 0 rg 0 36 72 36 re f"], { size: "144 72", page });
  for (const [page, options, size] of [
    ["", {}, [300, 150]],
    ["", { maxWidth: 1001 }, [1001, 501]],
    ["", { maxWidth: 1000, maxHeight: 33 }, [66, 33]],
    ["", { maxWidth: 1e9 }, [5000, 2500]],
    ["/Rotate 90", {}, [150, 300]],
  ]) {
    const { width, height, mimeType } = await renderPage(file(page), 1, options);
    assert.deepEqual([width, height, mimeType], [...size, "image/png"]);
  }
  const redOnes = async (page, maxWidth) =>
    (await pixelsOf((await renderPage(file(page), 1, { maxWidth })).data))
      .all()
      .map(([, green]) => (green < 128 ? "r" : "."))
      .join("");
  assert.equal(await redOnes("", 4), "rr......");
  assert.equal(await redOnes("/Rotate 90", 2), ".r.r....");
});

test("a short heading between two sets of columns keeps them apart", async () => {
  const texts = Array.from({ length: 16 }, (_, index) => `line ${100 + index} has some words in its column`);
  const place = (text, index) =>
    at(50 + 200 * (Math.floor(index / 4) % 2), 700 - 12 * (index % 4) - 100 * (index >> 3), text);
  const content = texts
    .map(place)
    .toSpliced(8, 0, at(50, 625, "Next", "F2 14"))
    .join("");
  assert.equal((await bodyOf(content)).replace(/\s+/g, " "), texts.toSpliced(8, 0, "## Next").join(" "));
});

test("a table without rules has its wrapped cells, and not the block above it", async () => {
  const row = (y, ...cells) => cells.map((cell, index) => at([50, 300, 360][index], y, cell)).join("");
  const addresses = [740, 728, 716].map((y) => at(50, y, "To") + at(150, y, "From")).join("");
  const wrapped = at(50, 672, "A long name") + at(50, 660, "that wraps") + at(300, 666, "10") + at(360, 666, "1.20");
  const body = await bodyOf(addresses + row(688, "Item", "Count", "Price") + wrapped + row(645, "Travel", "1", "3.00"));
  assert.equal(
    body.split("\n\n")[1],
    "| Item | Count | Price |\n| --- | --- | --- |\n| A long name that wraps | 10 | 1.20 |\n| Travel | 1 | 3.00 |",
  );
});

test("what is built from several glyphs or rules reads as one would type it", async () => {
  for (const [content, text] of [
    [`${at(50, 400, "Add")} ${at(71, 404, "1", "F1 7")} 71 402.5 4 0.4 re f ${at(71, 396.5, "2", "F1 7")}`, "Add 1/2"],
    [`${at(50, 400, "my")} 63.9 400 3 0.4 re f ${at(67, 400, "name")}`, "my_name"],
    [at(50, 400, "2") + at(55.6, 404, "n+1", "F1 7"), "2^(n+1)"],
    [at(50, 400, "101") + at(66.7, 398, "2", "F1 7"), "101_2"],
    [at(50, 400, "1") + at(55.6, 404, "st", "F1 7"), "1st"],
    ["BT /F1 10 Tf 50 400 Td [(Ti) -556 (ng)] TJ ET" + ` ${at(58.33, 400, "e")}`, "Tieng"],
    [at(50, 400, "Buyer: ____________ Seller:") + at(90, 401, "Ann"), "Buyer: Ann Seller:"],
    [
      at(75, 400, "nce upon a time there was a") + at(75, 388, "tree.") + at(50, 388, "O", "F1 30"),
      "Once upon a time there was a tree.",
    ],
    [
      at(50, 400, "Open the page at https://example.com/some-") + at(50, 388, "long/path"),
      "Open the page at https://example.com/some-long/path",
    ],
  ])
    assert.equal(await bodyOf(content), text);
});

test("an empty field keeps the other values under their labels", async () => {
  const labels = ["Home", "Work", "Fax"].map((label, index) => at(50 + 150 * index, 420, label)).join("");
  const widget = (value, index) =>
    `<< /Subtype /Widget /FT /Tx ${value} /Rect [${50 + 150 * index} 396 ${150 + 150 * index} 412] >>`;
  const page = `/Annots [${["", "/V (555)", "/V ()"].map(widget).join(" ")}]`;
  assert.equal(await bodyOf(labels, { page }), "| Home | Work | Fax |\n| --- | --- | --- |\n| ▭ | 555 | ▭ |");
});

test("a large picture beside little text is named, and an image that lacks one says so", async () => {
  const damaged = stream(
    "not a JPEG",
    "/Subtype /Image /Width 9 /Height 9 /ColorSpace /DeviceGray /BitsPerComponent 8 /Filter /DCTDecode",
  );
  const file = pagesOf([`${at(50, 650, "Appendix")} 400 0 0 530 50 50 cm /I Do`, at(50, 650, "Text")], {
    more: [damaged],
    resources: "/XObject << /I 3 0 R >>",
  });
  assert.match(await markdownOf(file), /Much of this page is pictures.*Appendix/s);
  assert.deepEqual([(await renderPage(file, 1)).complete, (await renderPage(file, 2)).complete], [false, true]);
});

test("a heading keeps a # at its end", async () => {
  for (const text of ["Learning C#", "Issue ##"])
    assert.equal(new MarkdownIt().render(await bodyOf(at(50, 400, text, "F2 24"))), `<h1>${text}</h1>\n`);
});

test("a signed number and a telephone number keep their order among Hebrew words", async () => {
  const encoding = `/Encoding << /Differences [65 /uni05D0 /uni05D1] >> /FirstChar 32 /LastChar 66 /Widths [${"500 ".repeat(35)}]`;
  const fonts = `/F9 << /Subtype /Type1 /BaseFont /Helvetica ${encoding} >>`;
  for (const number of ["-5", "+972 3 555"])
    assert.equal(await bodyOf(at(50, 400, `BB ${number} BA`, "F9 10"), { fonts }), `אב ${number} בב`);
});

test("TeX's bitmap fonts, which name no characters, are read by their codes", async () => {
  const widths = `/FirstChar 11 /LastChar 255 /Widths [${"500 ".repeat(245)}]`;
  const fonts = `/F9 << /Subtype /Type3 /FontMatrix [0.001 0 0 0.001 0 0] /CharProcs << >> ${widths} >>`;
  const content = at(50, 400, "The \x1cne Stra\xffe is a mile away\x15or so", "F9 10");
  assert.equal(await bodyOf(content, { fonts }), "The fine Straße is a mile away–or so");
});
