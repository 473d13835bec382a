import assert from "node:assert/strict";
import { test } from "node:test";
import { htmlToMarkdown } from "agent-natives";
import { HtmlRenderer, Parser } from "commonmark";
import MarkdownIt from "markdown-it";
import { random } from "../support/fixtures.mjs";
import { normalise, randomPage } from "./support/random-pages.mjs";

const markdownIt = new MarkdownIt({ html: true });
const renderers = {
  CommonMark: (markdown) => new HtmlRenderer().render(new Parser().parse(markdown)),
  GFM: (markdown) => markdownIt.render(markdown),
};

function converts(name, cases, options) {
  test(name, async () => {
    for (const [html, ...lines] of cases) assert.equal(await htmlToMarkdown(html, options), lines.join("\n"), html);
  });
}

for (const [dialect, render] of Object.entries(renderers)) {
  test(`rendering as ${dialect} gives every generated page back`, async () => {
    for (let seed = 0; seed < 1500; seed++) {
      const html = randomPage(seed, { gfm: dialect === "GFM" });
      const markdown = await htmlToMarkdown(html);
      assert.equal(normalise(render(markdown)), normalise(html), `seed ${seed}:\n${markdown}`);
    }
  });
}

test("no word of tag soup is lost or repeated", async () => {
  const tags =
    `a href=x,b,em,p,div,ul,ol,li,table,tr,td,th,td colspan=2,td rowspan=3,caption,tfoot,pre,code,h2,blockquote
    ,br,hr,dl,dd,sup,del,form,button,input type=checkbox,menu,details,q`.split(/\s*,/);
  for (let seed = 0; seed < 1500; seed++) {
    const { pick, chance, some } = random(seed);
    const words = [];
    const word = () => words[words.push(`w${words.length}w`) - 1];
    const html = some(60, () => (chance(0.35) ? word() : `<${chance(0.3) ? "/" : ""}${pick(tags)}>`)).join("");
    const shown = renderers.GFM(await htmlToMarkdown(html)).replace(/<[^>]*>/g, "");
    assert.deepEqual((shown.match(/w\d+w/g) ?? []).sort(), words.sort(), html);
  }
});

converts("text is escaped only where it would be markup", [
  ["<p>&lt;b&gt; *a* [b] &amp;lt;</p>", "\\<b> \\*a\\* \\[b\\] \\&lt;"],
  ["<p><span>1</span>. a<br># b<br>- c</p>", "1\\. a  ", "\\# b  ", "\\- c"],
  ["snake_case, 2 * 3 < 7, C:\\dir, R&D, 1.5 | #1", "snake_case, 2 * 3 < 7, C:\\dir, R&D, 1.5 | #1"],
  ['<img src=a alt="[b] *c*">', "![\\[b\\] \\*c\\*](a)"],
]);

converts("inline markup", [
  ["a<b> b </b><i>c&nbsp;</i>d <s>e</s><b></b>", "a **b** *c*\u00a0d ~~e~~"],
  ["<b>注意：</b>文 10<sup>2</sup>", "<strong>注意：</strong>文 10<sup>2</sup>"],
  ["<b>a<b>b<p>c", "**ab**", "", "**c**"],
  ["<a href=x><h2>a</h2><p>b</p></a>", "## [a](x)", "", "[b](x)"],
  ["<code><a href=x>a</a></code> <kbd>`</kbd>", "[`a`](x) `` ` ``"],
  ['<a href="https://a.example/">https://a.example/</a>', "<https://a.example/>"],
  ['<a href=" JavaScript:go()">a</a><a class=icon href=x></a>', "a"],
]);

converts("scripts, styles and the head never show", [
  ["<title>t</title><style>s</style>a<script>b</script><template>c</template><!--d--><svg><style>e</style></svg>", "a"],
  ["<pre>a<script>b</script></pre>", "```", "a", "```"],
  [""],
]);

converts("lists", [
  ["<ol start=9><li>a<ul><li>b</ul><li>c<ul><li>d", "9. a", "   - b", "10. c", "    - d"],
  ["<ul><li>a</li><ul><li>b</ul><li>c</ul>", "- a", "  - b", "- c"],
  ["<ul><li><input type=CHECKBOX checked> a<li><label><input type=checkbox>b</label>", "- [x] a", "- [ ] b"],
  ["<li>a</li> <li>b</li>c", "- a", "- b", "", "c"],
]);

converts("code blocks", [
  ['<pre><code class="hljs language-js">a\n\n```\n</code></pre>', "````js", "a", "", "```", "````"],
  ['<div class="highlight highlight-source-c"><pre><b>a</b><br> b</pre></div>', "```c", "a", " b", "```"],
  ["<pre data-lang=sh><div>a</div><div>b</div></pre>", "```sh", "a", "b", "```"],
]);

converts("tables", [
  ["<table><td>a|b<td><p>c<p><code>|</code>", "|  |  |", "| --- | --- |", "| a\\|b | c<br>`\\|` |"],
  [
    "<table><caption>t</caption><tr><th colspan=2>a<th align=right>b<tr><td rowspan=2>c<td>d<td>e<tr><td>f<td>g<td>h",
    ...["t", "", "| a |  | b |  |", "| --- | --- | --: | --- |", "| c | d | e |  |", "|  | f | g | h |"],
  ],
  [
    "<table><tr><th>a<tr><td><ol><li><p>b<li>c</ol><pre>d\ne</pre>",
    "| a |",
    "| --- |",
    "| 1. b<br>2. c<br>`d`<br>`e` |",
  ],
  ["<table><tr><th>a<tr><td><table><tr><td>b<td>c<tr><td>d", "| a |", "| --- |", "| b c<br>d |"],
  ["<table><td colspan=999999999>a", "|  |", "| --- |", "| a |"],
  ["<table role=presentation><td><h1>a</h1><td>b", "# a", "", "b"],
]);

converts("inline images do not flood the output", [
  [`<img alt=a src="DATA:image/png;base64,${"A".repeat(1e5)}"><img src="data:,b">`, "![a](DATA:image/png)"],
  ['<img src="data:," data-src=a.png><a href="data:text/plain,b">c</a>', "![](a.png)c"],
]);

converts("skipImages", [["a <a href=x><img src=y alt=z></a> b<ul><li><img src=y></ul>", "a b"]], { skipImages: true });

converts(
  "baseUrl and <base> resolve addresses",
  [
    [
      "<a href='../é'>a</a><img src=//b.example/c>",
      "[a](https://xn--bcher-kva.example/%C3%A9)![](https://b.example/c)",
    ],
    ["<base href=/v2/><a href=a>a</a>", "[a](https://xn--bcher-kva.example/v2/a)"],
    ["<a href=mailto:a@b.example>a</a>", "[a](mailto:a@b.example)"],
  ],
  { baseUrl: "https://bücher.example/docs/page" },
);
converts("<base> alone", [["<base href=https://a.example/><a href=b>b</a>", "[b](https://a.example/b)"]]);

const PROSE = "Words of the article. ".repeat(12).trim();
const CLUTTER = `<nav>n</nav><div role=navigation>n</div><aside>s</aside><form><label>f</label><button>b</button></form>
  <div id="CookieBanner">c</div><div class="cookie-consent">c</div><p hidden>h</p><p style="DISPLAY: none !important">h</p>
  <span aria-hidden=true>h</span><footer>f</footer>`;

converts(
  "cleanContent drops clutter and keeps the article",
  [
    [`${CLUTTER}<article><header><h1>a</h1></header><aside>b</aside></article>`, "# a", "", "b"],
    [`<form><nav>n</nav><p>${PROSE}</p></form>`, PROSE],
    [`<div aria-hidden=true class=sidebar><main>a</main></div>`, "a"],
    [`<body class=cookie-banner><p class=cookie-recipe>a<section id=navigation>b</section>`, "a", "", "b"],
    ["<h2>a<a href=#a>¶</a><button>Copy</button></h2><h2><button>b</button></h2>", "## a", "", "## b"],
    ["<blockquote>a<footer>b</footer></blockquote>", "> a", ">", "> b"],
  ],
  { cleanContent: true },
);
converts("without cleanContent it stays", [["<nav>a</nav><p hidden>b</p><footer>c</footer>", "a", "", "b", "", "c"]]);

test("a byte-order mark, CRLF and upper case change nothing", async () => {
  const html = "<!doctype html>\n<title>t</title>\n<h1>é\n1</h1>\n<pre>\n1\n2\n</pre>\n".repeat(500);
  const saved = `\ufeff${html.replaceAll("\n", "\r\n").replace(/<.*?>/g, (tag) => tag.toUpperCase())}`;
  assert.equal(await htmlToMarkdown(saved), await htmlToMarkdown(html));
});

test("deep nesting gives the text up to the limit, and ERR_LIMIT past it", async () => {
  for (const tag of ["<div>", "<b>", "<em>", "<blockquote>", "<ul><li>", "<table><td>", "<svg>", "<a href=x><div>"]) {
    const depth = tag === "<table><td>" ? 125 : 250 * (3 - tag.split("<").length + 1);
    assert.match(await htmlToMarkdown(`${tag.repeat(depth)}deep`, { cleanContent: true }), /deep/, tag);
    await assert.rejects(htmlToMarkdown(`${tag.repeat(100_000)}deep`), { code: "ERR_LIMIT", message: /nested/ }, tag);
  }
});

test("thousands of unclosed tags keep their text in order, and what lies among them whole", async () => {
  const end = "<ul><li><a href=u>link <b>bold</b></a></ul><table><tr><th>a<tr><td>b</table>";
  const words = Array.from({ length: 1000 }, (_, index) => `w${index}`);
  for (const tag of ["<font size=2>", "<span>", "<div>", "<center><font>", "<table><td>"]) {
    const markdown = await htmlToMarkdown(words.map((word) => `${tag}${word} `).join("") + end);
    assert.deepEqual(markdown.match(/w\d+/g), words, tag);
    assert.ok(markdown.endsWith(await htmlToMarkdown(end)), tag);
  }
  assert.equal(await htmlToMarkdown(`${"<div>a".repeat(700)}`), Array(700).fill("a").join("\n\n"));
  assert.equal(await htmlToMarkdown(`${"<div>".repeat(500)}<template>${"<div>b".repeat(200)}</template>a`), "a");
});

test("an XML declaration names the encoding of bytes, unless a <meta> does", async () => {
  const page = (rest) => htmlToMarkdown(Buffer.from(`<?xml version="1.0" encoding="koi8-r"?>${rest}`, "latin1"));
  assert.deepEqual([await page("\xc4\xc1"), await page("<meta charset=utf-8>\xc3\xa9")], ["да", "é"]);
});

test("pages that are too large, or would grow too large, give ERR_LIMIT", async () => {
  const numbered = (count, make) => Array.from({ length: count }, (_, index) => make(index)).join("");
  for (const [html, message] of [
    ["a".repeat(2 ** 25 + 1), /characters/],
    [`<p ${numbered(200_000, (index) => `a${index} `)}>`, /attributes/],
    [`<p>${numbered(400, (index) => `<b id=${index}>`)}${"<p>a".repeat(20_000)}`, /nodes/],
    [`<p><b ${numbered(4000, (index) => `a${index} `)}>${"<p>a".repeat(20_000)}`, /nodes/],
    [`<table><tr>${"<td colspan=1000>a".repeat(1000)}${"<tr><td>a".repeat(1000)}`, /Markdown/],
    [`${"<blockquote>".repeat(500)}<pre>${"a\n".repeat(200_000)}`, /Markdown/],
    [`<base href="https://a.example/${"a".repeat(1e6)}/">${"<a href=b>c</a>".repeat(1000)}`, /Markdown/],
  ]) {
    await assert.rejects(htmlToMarkdown(html), { code: "ERR_LIMIT", message });
  }
  assert.equal(await htmlToMarkdown(`<svg><path d="${"M 1 2 ".repeat(50_000)}"/></svg>a`), "a");
});

test("bad arguments reject, and name the cause", async () => {
  await assert.rejects(htmlToMarkdown(["a"]), { code: "ERR_INVALID_ARG_TYPE", message: /html/ });
  await assert.rejects(htmlToMarkdown("a", { skipImages: 1 }), { code: "ERR_INVALID_ARG_TYPE", message: /skipImages/ });
  await assert.rejects(htmlToMarkdown("a", { baseUrl: "a.example" }), {
    code: "ERR_INVALID_ARG_VALUE",
    message: /baseUrl/,
  });
  await assert.rejects(htmlToMarkdown(Buffer.from("<p>text</p>", "utf16le").toString()), { message: /UTF-16/ });
});
