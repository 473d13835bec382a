import assert from "node:assert/strict";
import { test } from "node:test";
import { extractContent } from "agent-natives";
import { random } from "../support/fixtures.mjs";
import { KINDS, samplePage } from "./support/sample-pages.mjs";

const PROSE = "The river rose after three days of rain, and the council closed the old bridge to all traffic. ".repeat(
  3,
);
const paragraphs = (count) => Array.from({ length: count }, (_, index) => `<p>${index + 1} ${PROSE}</p>`).join("");
const markdownOf = async (html, options) => (await extractContent(html, options)).markdown;

for (const kind of KINDS) {
  test(`every generated ${kind} gives all of its content and none of its surroundings`, async () => {
    for (let seed = 0; seed < 40; seed++) {
      const { html, content, surroundings } = samplePage(kind, seed, { named: seed % 4 > 0 });
      const markdown = await markdownOf(html);
      const lost = content.filter((word) => !markdown.includes(word));
      const stray = surroundings.filter((word) => markdown.includes(word));
      const context = (word) => html.slice(html.indexOf(word) - 30, html.indexOf(word) + 20);
      assert.deepEqual({ lost: lost.map(context), stray: stray.map(context) }, { lost: [], stray: [] }, `seed ${seed}`);
    }
  });
}

test("a page with text never gives an empty result", async () => {
  for (const html of [
    "word",
    "<nav><a href=/>word</a></nav>",
    "<footer>word</footer>",
    "<div class=ads>word</div>",
    "<p hidden>word</p>",
    "<button>word</button>",
    "<title>word</title><h1>word</h1>",
    "<header><img src=logo.png></header><nav>word</nav>",
  ]) {
    assert.match(await markdownOf(html), /word/, html);
  }
  assert.deepEqual(await extractContent(""), { markdown: "" });
});

test("tag soup gives some of its words, each at most once", async () => {
  const tags =
    `a href=#x,b,p,div,div hidden,nav,main,ul,li,table,tr,td,th,pre,code,h1,h2,br,hr,img src=a,button,math,mfrac
    ,div role=tab,div role=tabpanel,template id=B:0,div hidden id=S:0,span class=ln,figcaption`.split(/\s*,/);
  for (let seed = 0; seed < 1500; seed++) {
    const { pick, chance, some } = random(seed);
    let count = 0;
    const html = some(60, () => (chance(0.35) ? ` w${count++}w ` : `<${chance(0.3) ? "/" : ""}${pick(tags)}>`)).join(
      "",
    );
    const words = (await markdownOf(`first ${html}`)).match(/first|w\d+w/g) ?? [];
    assert.ok(words.length > 0 && new Set(words).size === words.length, html);
  }
});

test("the heading is left out only where the title has it", async () => {
  const article = `<article><h1>Flood closes bridge</h1>${paragraphs(3)}</article>`;
  assert.match(await markdownOf(article), /^# Flood closes bridge\n/);
  assert.match(await markdownOf(`<title>Flood closes bridge - The Post</title>${article}`), /^1 The river/);
});

test("it takes the options of htmlToMarkdown, and keeps the content's own images", async () => {
  const html = `<header><img src=logo.png><nav><a href=/>Home</a></nav></header><article>${paragraphs(2)}
    <figure><img src=a.png alt=Bridge><figcaption>Photo: agency</figcaption></figure><p>${PROSE}<a href=b>map</a>.</article>`;
  const markdown = await markdownOf(html, { baseUrl: "https://a.example/" });
  assert.deepEqual(markdown.match(/!?\[.*?\)/g), ["![Bridge](https://a.example/a.png)", "[map](https://a.example/b)"]);
  assert.match(await markdownOf(html, { skipImages: true, links: "text" }), /^[^[]* map\.$/);
});

test("hidden text, controls and permalinks in the content are dropped", async () => {
  const markdown = await markdownOf(`<article>${paragraphs(2)}<h2>Next<a href=#next>¶</a></h2><p hidden>Secret. ${PROSE}
    <p>${PROSE}<span style="display:none">Secret</span><button>Secret</button>${paragraphs(2)}</article>`);
  assert.match(markdown, /^## Next$/m);
  assert.doesNotMatch(markdown, /Secret/);
});

test("an article loses teasers, appeals and closing lines, and keeps the links that its text leads to", async () => {
  const page = (middle, end) => `<meta property=og:type content=article><meta name=author content="A. Writer">
    <article><div>${paragraphs(3)}${middle}${paragraphs(3)}${end}</div></article>`;
  const clean = await markdownOf(page("", ""));
  const headline = "<p><a href=/other>Seven towns that the last flood cut off</a></p>";
  for (const [middle, end] of [
    [headline, ""],
    ["<p>Do you want more like this? <a href=/mail>Sign up</a> for our weekly newsletter.</p>", ""],
    ["", "<p>A. Writer covers the valley.</p><p>© 2024 The Post</p>"],
    ["", "<p>Contact the desk at desk@post.example.</p><h2>More on floods</h2>"],
  ]) {
    assert.equal(await markdownOf(page(middle, end)), clean, middle + end);
  }
  assert.match(await markdownOf(page(`<p>${PROSE} The report has the list:</p>${headline}`, "")), /Seven towns/);
  assert.match(await markdownOf(page("", `<p>${PROSE}</p><pre>© A. Writer</pre>`)), /© A. Writer/);
});

const within = (content) => `<title>Flood</title><nav><ul><li><a href=/>Menu</a></ul></nav>
  <main><h1>Flood</h1>${content}</main><footer><ul><li><a href=/about>Menu</a></ul></footer>`;

test("lists of links that end the main content are kept, and menus there are not", async () => {
  const items = ["Gauges", "Maps of the valley", "Levels"]
    .map((name) => `<li><a href=/${name[0]}>${name}</a>`)
    .join("");
  for (const end of [
    `<ul>${items}</ul>`,
    `<h2>See also</h2><ul>${items}</ul>`,
    `<p>Read on:</p><ol>${items}</ol><nav><a href=/next>Menu</a></nav>`,
    `<section><h2>Guides</h2><ul><li><a href=/x>Boats</a></ul><h2>Reference</h2><ul>${items}</ul></section>`,
  ]) {
    for (const text of [paragraphs(1), paragraphs(6), `<article>${paragraphs(6)}</article>`]) {
      const markdown = await markdownOf(within(text + end));
      assert.match(markdown, /\[Gauges][^]*\[Levels]/, end);
      assert.doesNotMatch(markdown, /Menu/);
      for (const [, heading] of end.matchAll(/<h2>(.*?)</g)) assert.ok(markdown.includes(`## ${heading}`), heading);
    }
  }
  for (const end of [
    `<nav><ul>${items}</ul></nav>`,
    `<ul class=share>${items}</ul>`,
    `<ul hidden>${items}</ul>`,
    `<h2>Popular stories</h2><ul>${items}</ul>`,
  ]) {
    assert.doesNotMatch(await markdownOf(within(paragraphs(6) + end)), /Gauges/, end);
  }
});

test("footnotes are kept, in an aside or hidden beside their mark", async () => {
  const [mark, note] = ['<sup><a href="#n1">1</a></sup>', "By the gauge of 1911."];
  const page = (inline, after = "") =>
    within(`<article>${paragraphs(3)}<p>${PROSE}${inline} Next.</p>${paragraphs(2)}</article>${after}`);
  for (const html of [
    page(mark, `<aside><ol><li id=n1>${note}</ol></aside>`),
    page(mark, `<aside class=footnotes><p>1. ${note}</aside>`),
    page(mark, `<aside role=doc-endnotes><p>${note}</aside>`),
    page(mark, `<aside><h2>Notes</h2><p>${note}</aside>`),
    page(mark, `<div id=n1 hidden>${note}</div>`),
    page(mark) + `<aside id=n1>${note}</aside>`,
    page(`<sup>1</sup><span hidden>${note}</span>`),
    page(`${mark}<span style="display: none" role=tooltip>${note}</span>`),
    page(`<button>1</button><span class=footnote-text hidden>${note}</span>`),
  ]) {
    assert.equal((await markdownOf(html)).split(note).length, 2, html.replaceAll(PROSE, ""));
  }
  assert.match(
    await markdownOf(page(`<sup>1</sup><span hidden>${note}</span>`)),
    /<\/sup> \(By the gauge of 1911\.\) Next/,
  );
  for (const html of [
    page(mark, `<aside><p>${note}</aside>`),
    page('<a href="#n1">2</a>', `<div id=n1 hidden>${note}</div>`),
  ]) {
    assert.ok(!(await markdownOf(html)).includes(note));
  }
});

test("a hidden sample of code beside another is kept, unless it is a copy", async () => {
  const page = (samples) => markdownOf(within(paragraphs(2) + samples + paragraphs(2)));
  for (const samples of [
    "<pre>first()</pre><div hidden><pre>second()</pre></div>",
    "<pre hidden>first()</pre><pre>second()</pre>",
    "<div><div><pre>first()</pre></div><button>Python</button><div style=display:none><p>Python<pre>second()</pre></div></div>",
  ]) {
    assert.match(await page(samples), /first\(\)[^]*second\(\)/, samples);
  }
  assert.equal((await page("<pre><b>first</b>()</pre><pre hidden>first()</pre>")).split("first").length, 2);
  assert.doesNotMatch(await page("<div hidden><pre>second()</pre></div>"), /second/);
});

test("one long answer does not push the question and the other answers out", async () => {
  const post = (kind, text) => `<div class=${kind}><div class=votes>12</div><div class=${kind}-cell>
    <div class=post-body>${text}</div><div class=actions><a href=/share>Share</a></div></div></div>`;
  const short = (name) => `<p>${name}: ${PROSE.slice(0, 190)}</p><pre>${name}()</pre>`;
  const names = ["first", "second", "third", "fourth"];
  const markdown = await markdownOf(`<main itemtype=https://schema.org/QAPage>${post("question", short("asked"))}
    <div id=answers>${post("answer", paragraphs(40))}${names.map((name) => post("answer", short(name))).join("")}</div>`);
  for (const name of ["asked", ...names]) assert.match(markdown, RegExp(`${name}: The river[^]*${name}\\(\\)`));
});

test("an article in a table that lays the page out is not a table", async () => {
  const menu = "<a href=/a>Home</a><br><a href=/b>About</a><br><a href=/c>Links</a>";
  assert.match(await markdownOf(`<table><tr><td>${menu}<td>${paragraphs(5)}</table>`), /^1 The river[^|]*$/);
});

test("other scripts are weighed like Latin text", async () => {
  for (const text of [
    "连续三天降雨之后河水上涨，市政府关闭了旧桥，禁止所有车辆通行。",
    "После трёх дней дождя река поднялась, и старый мост закрыли.",
  ]) {
    const links = `<div>${"<div><a href=/a>首页 Главная</a></div>".repeat(8)}</div>`;
    const lines = [1, 2, 3, 4].map((number) => `${text}${number}${text}`);
    assert.equal(await markdownOf(`${links}<div><p>${lines.join("<p>")}</div>${links}`), lines.join("\n\n"));
  }
});

test("metadata comes from JSON-LD, then Open Graph, then <meta>", async () => {
  const json = (value) => `<script type="application/ld+json">${JSON.stringify(value)}</script>`;
  const meta = `<title> Plain\n title </title><meta NAME=Author content=Meta><meta name=description content=Plain>
    <meta name=date content=2020-01-01><meta http-equiv=content-language content=de>`;
  const openGraph = `<meta property=og:title content=Open><meta property=og:description content=Graph>
    <meta property=article:published_time content=2021-01-01><meta property=article:author content=https://a.example/me>`;
  const graph = json({
    "@graph": [
      { "@type": "WebSite", name: "Site", description: "Of the site" },
      {
        "@type": ["NewsArticle"],
        headline: "Q&amp;A <1>",
        description: "Linked",
        datePublished: "2022-01-01T10:00:00Z",
        author: [{ "@id": "#one" }, { name: "Two" }],
      },
      { "@type": "Person", "@id": "#one", name: "One" },
    ],
  });
  for (const [head, ...expected] of [
    [meta, "Plain title", "Meta", "2020-01-01", "Plain", "de"],
    [
      `${meta}${openGraph}<script type=application/ld+json>{broken</script>`,
      "Open",
      "Meta",
      "2021-01-01",
      "Graph",
      "de",
    ],
    [`<html lang=en_GB>${meta}${openGraph}${graph}`, "Q&A <1>", "One, Two", "2022-01-01T10:00:00Z", "Linked", "en-GB"],
  ]) {
    const { title, author, published, description, language } = await extractContent(`${head}<p>a`);
    assert.deepEqual([title, author, published, description, language], expected);
  }
  assert.deepEqual(await extractContent("<svg><title>Icon</title></svg><p>a"), { markdown: "a" });
});

test("it has the limits and the errors of htmlToMarkdown", async () => {
  assert.equal(await markdownOf(`${"<div>".repeat(500)}deep`), "deep");
  await assert.rejects(extractContent("<div>".repeat(100_000)), { code: "ERR_LIMIT", message: /nested/ });
  await assert.rejects(extractContent(new Uint8Array(2 ** 25 + 1)), { code: "ERR_LIMIT", message: /bytes/ });
  await assert.rejects(extractContent(1), { code: "ERR_INVALID_ARG_TYPE", message: /html/ });
  await assert.rejects(extractContent("a", { links: "none" }), { message: /links/ });
});
