// What real pages do with scripts and style sheets. Each case runs through every way to convert a page.
import assert from "node:assert/strict";
import { test } from "node:test";
import { extractContent, htmlToMarkdown } from "agent-natives";
import MarkdownIt from "markdown-it";

const PROSE = "The river rose after three days of rain, and the council closed the old bridge to all traffic.";
const ways = {
  plain: htmlToMarkdown,
  cleanContent: (html, options) => htmlToMarkdown(html, { ...options, cleanContent: true }),
  extractContent: async (html, options) => (await extractContent(html, options)).markdown,
};

function converts(name, cases, options) {
  test(name, async () => {
    for (const [html, ...lines] of cases) {
      for (const [way, convert] of Object.entries(ways)) {
        const markdown = await convert(`<article><p>${PROSE} A.</p>${html}<p>${PROSE} B.</p></article>`, options);
        assert.equal(markdown, `${PROSE} A.\n\n${lines.join("\n")}\n\n${PROSE} B.`, `${way}: ${html}\n${markdown}`);
      }
    }
  });
}

const HALF = "<mfrac><mn>1</mn><mn>2</mn></mfrac>";
const TEX = String.raw`\frac{1}{2}`;
const annotated = `<math><semantics>${HALF}<annotation encoding="application/x-tex">${TEX}</annotation></semantics></math>`;
const katex = `<span class=katex><span class=katex-mathml>${annotated}</span><span class=katex-html aria-hidden=true>21</span></span>`;

converts(
  "a formula is TeX, once, however the page carries it",
  [
    `<math>${HALF}</math>`,
    katex,
    `<span class=mwe-math-element><span style="display: none"><math alttext="{\\displaystyle ${TEX}}">${HALF}</math></span><img class=mwe-math-fallback-image-inline aria-hidden=true src=a alt="{\\displaystyle ${TEX}}"></span>`,
    `<span style="display:none"><math>${HALF}</math></span><img src=a.svg alt="one half">`,
    `<mjx-container><mjx-math aria-hidden=true>12</mjx-math><mjx-assistive-mml><math>${HALF}</math></mjx-assistive-mml></mjx-container>`,
    `<span class=MathJax_Preview>1/2</span><span class=MathJax><nobr><span class=math>12</span></nobr><span class=MJX_Assistive_MathML><math>${HALF}</math></span></span><script type=math/tex id=MathJax-Element-1>${TEX}</script>`,
    `<script type="math/tex">${TEX}</script>`,
    `<span class="math inline">\\(${TEX}\\)</span>`,
    `<span data-latex="${TEX}"><span>12</span></span>`,
    `<img class=latex src=a.png alt="${TEX}">`,
    `\\(${TEX}\\)`,
    `$${TEX}$`,
  ].map((formula) => [`<p>It is ${formula} of all.</p>`, `It is $${TEX}$ of all.`]),
);

converts(
  "a displayed formula is between two dollars",
  [
    `<math display=block>${HALF}</math>`,
    `<span class=katex-display>${katex}</span>`,
    `<div class=MathJax_Display><span class=MathJax>12</span></div><script type="math/tex; mode=display">${TEX}</script>`,
    `<div class=math>\\[\n${TEX} % a comment\n\\]</div>`,
    `<p>$$<br>${TEX}<br>$$</p>`,
  ].map((formula) => [formula, `$$${TEX}$$`]),
);

converts(
  "MathML is translated",
  [
    [
      "<msubsup><mi>x</mi><mi>i</mi><mn>2</mn></msubsup><mo>≤</mo><mi>α</mi><mi>b</mi>",
      String.raw`x_{i}^{2}\leq\alpha b`,
    ],
    ["<mroot><mi>x</mi><mn>3</mn></mroot><msqrt><mi>sin</mi><mi>y</mi></msqrt>", String.raw`\sqrt[3]{x}\sqrt{\sin y}`],
    [
      "<munderover><mo>∑</mo><mi>i</mi><mi>n</mi></munderover><mover><mi>v</mi><mo>→</mo></mover>",
      String.raw`\sum_{i}^{n}\vec{v}`,
    ],
    ["<mfenced><mi>a</mi><mtext>5% b</mtext></mfenced>", String.raw`(a,\text{5\% b})`],
    [
      "<mtable><mtr><mtd><mn>1</mn></mtd><mtd><mn>2</mn></mtd></mtr><mtr><mtd><mn>3</mn></mtd></mtr></mtable>",
      String.raw`\begin{matrix}1 & 2 \\ 3\end{matrix}`,
    ],
  ].map(([mathml, tex]) => [`<p><math>${mathml}</math></p>`, `$${tex}$`]),
);

converts("TeX in text is unchanged, and other dollars are text", [
  [
    String.raw`<p>So $$x_{i} \, y_{j}$$ and $a_{1}*b_{1}$ hold.</p>`,
    String.raw`So $$x_{i} \, y_{j}$$ and $a_{1}*b_{1}$ hold.`,
  ],
  [String.raw`<p>\begin{align}a &amp;= b \\ c\end{align}</p>`, String.raw`$$\begin{align}a &= b \\ c\end{align}$$`],
  ["<p>It costs $5 *or* $6 today.</p>", "It costs $5 \\*or\\* $6 today."],
  [String.raw`<p>Type <code>\(a\)</code> to group.</p>`, "Type `\\(a\\)` to group."],
  ["<table><tr><th>a<tr><td>$$|x_1|$$</table>", "| a |", "| --- |", String.raw`| $$\vert x_1\vert $$ |`],
]);

test("TeX does not become markup for a reader that knows no formulas", async () => {
  for (const text of [
    "$$&lt;script>a&lt;/script>$$",
    "$$[a](b) ![c](d)$$",
    "<script type=math/tex>\n\n# <img src=a></script>",
  ]) {
    assert.doesNotMatch(new MarkdownIt({ html: true }).render(await htmlToMarkdown(text)), /<(?!\/?p>)/, text);
  }
});

const lines = (make, separator = "") =>
  ["p = 6", "", "  7"].map((line, index) => make(line, index + 1)).join(separator);
const CODE = lines((line) => line, "\n");

converts(
  "code is one fenced block, with its language and without line numbers",
  [
    `<pre class=chroma><code class=language-py>${lines((line, n) => `<span class=line><span class=ln>${n}</span><span class=cl>${line}\n</span></span>`)}</code></pre>`,
    `<pre><code data-lang=py>${lines((line, n) => `<span style="display:flex"><span style="white-space:pre;user-select:none">${n}</span><span>${line}\n</span></span>`)}</code></pre>`,
    `<div class="highlight-py notranslate"><div class=highlight><pre><span></span>${lines((line, n) => `<span class=linenos> ${n}</span>${line}\n`)}</pre></div></div>`,
    `<pre class=language-py><code>${lines((line, n) => `<a href=#${n} id=${n} data-nosnippet>${n}</a>${line}\n`)}</code></pre>`,
    `<div><div data-nosnippet><pre class=src-line-numbers>${lines((_, n) => `<a href=#${n}>${n}</a>\n`)}</pre></div><pre class=language-py>${CODE}</pre></div>`,
    `<table class=lntable><tr><td class=lntd>\n<pre><code>${lines((_, n) => `<span class=lnt>${n}\n</span>`)}</code></pre></td>\n<td class=lntd>\n<pre><code class=language-py>${CODE}</code></pre>\n</td></tr></table>`,
    `<div class=language-py><pre><code><table><tbody><tr><td class="rouge-gutter gl"><pre class=lineno>1\n2\n3\n</pre></td><td class=rouge-code><pre>${CODE}\n</pre></td></tr></tbody></table></code></pre></div>`,
    `<table data-tagsearch-lang=py>\n${lines((line, n) => `<tr>\n  <td class=blob-num data-line-number=${n}></td>\n  <td class=blob-code>${line}</td>\n</tr>\n`)}</table>`,
    `<figure class="highlight py"><table><tr><td class=gutter><pre>${lines((_, n) => `<span class=line>${n}</span><br>`)}</pre><td class=code><pre>${lines((line) => `<span class=line>${line}</span><br>`)}</pre></table></figure>`,
  ].map((html) => [html, "```py", CODE, "```"]),
);

converts(
  "lines of code stay lines, however the page breaks them",
  [
    `<code style="white-space:pre">${CODE}</code>`,
    `<div style="white-space: pre-wrap"><code>${CODE}</code></div>`,
    `<code>${lines((line) => line, "<br>")}</code>`,
    `<code>${lines((line) => `<div class=line>${line}</div>`, "\n")}</code>`,
    `<pre><code>${lines((line) => `<span class=line>${line}</span>`)}</code></pre>`,
    `<pre><code>${lines((line) => `<span class=line>${line}</span>`, "\n")}</code></pre>`,
    `<div style="font-family:monospace;white-space:pre">${lines((line) => (line ? `<div>${line}</div>` : "<br>"))}</div>`,
    `<div class=cm-content>${lines((line) => `<div class=cm-line>${line || "<br>"}</div>`)}</div>`,
  ].map((html) => [html, "```", CODE, "```"]),
);

converts("numbers that are code or data stay", [
  ["<pre><span class=mi>1</span> a\n<span class=mi>2</span> b</pre>", "```", "1 a", "2 b", "```"],
  [
    "<table><td>1<td><code>a</code><tr><td>2<td><code>b</code></table>",
    "|  |  |",
    "| --- | --- |",
    "| 1 | `a` |",
    "| 2 | `b` |",
  ],
  ["<p>Call <code>a\nb</code> to close the bridge.</p>", "Call `a b` to close the bridge."],
]);

converts(
  "every tab is kept, under its label",
  [
    `<div role=tablist><button role=tab aria-controls=a>npm</button><button role=tab id=t>yarn</button></div>
     <div role=tabpanel id=a><pre>one</pre></div><div role=tabpanel aria-labelledby=t hidden><pre>two</pre></div>`,
    `<ul role=tablist><li role=tab>npm<li role=tab>yarn</ul><div><div role=tabpanel><pre>one</pre></div><div role=tabpanel hidden><pre>two</pre></div></div>`,
    `<ul class="nav nav-tabs"><li><a data-toggle=tab href=#a>npm</a></li><li><a data-toggle=tab href=#b>yarn</a></li></ul>
     <div class=tab-pane id=a><pre>one</pre></div><div class=tab-pane id=b style="display:none"><pre>two</pre></div>`,
    `<div><input type=radio><label class=sd-tab-label>npm</label> <div><pre>one</pre></div><input type=radio><label class=sd-tab-label>yarn</label><div><pre>two</pre></div></div>`,
    `<div class=tabbed-labels><label>npm</label><label>yarn</label></div><div><div class=tabbed-block><pre>one</pre></div><div class=tabbed-block><pre>two</pre></div></div>`,
  ].map((html) => [html, "**npm**", "", "```", "one", "```", "", "**yarn**", "", "```", "two", "```"]),
);

converts("a folded section is kept, with its button", [
  [`<button aria-expanded=false aria-controls=a>Why</button><div id=a hidden>${PROSE}</div>`, "Why", "", PROSE],
  [`<h3>Why</h3><div class=accordion-body style="display:none">${PROSE}</div>`, "### Why", "", PROSE],
]);

converts(
  "a lazy image has its real address",
  [
    ...["data-original", "data-src", "data-lazy-src", "data-lazy", "data-echo"].map((name) => `${name}=a.png`),
    "src=placeholder.gif data-original=a.png",
    'src="data:," data-srcset="a.png 1x, b.png 2x"',
    "src=a.png data-lazy=true",
  ].map((attributes) => [`<p><img ${attributes}></p>`, "![](a.png)"]),
);

converts(
  "a lazy image takes its address from its picture or its copy, and shows once",
  [
    '<picture><source data-srcset="a.png 1x"><img></picture>',
    "<picture><source srcset=b.webp><img src=a.png></picture>",
    '<img src="data:,"> <noscript><img src=a.png></noscript>',
    "<img data-src=a.png><noscript><img src=a.png></noscript>",
  ].map((image) => [`<p>${image}</p>`, "![](a.png)"]),
);

converts('links: "text"', [["<p>See <a href=a>the <b>map</b></a><a href=b></a> of it.", "See the **map** of it."]], {
  links: "text",
});

test("a body that is streamed, hidden or named like clutter is kept", async () => {
  const body = `<p>${PROSE} A.</p><p>${PROSE} B.</p><p>${PROSE} C.</p>`;
  const expected = await htmlToMarkdown(body);
  for (const html of [
    `<main><!--$?--><template id="B:0"></template><p>Loading</p><!--/$--></main><div hidden id="S:0">${body}</div>`,
    `<body><template id="B:0"></template><div hidden id="S:0"><template id="P:1"></template></div><div hidden id="S:1">${body}</div>`,
    `<div hidden id="S:0"><template id="B:0"></template>${body}</div>`,
    `<div id=app style="display:none">${body}</div>`,
    `<div class=ads>${body}</div>`,
    body.replaceAll("<p>", "<p class=ads>"),
  ]) {
    for (const [way, convert] of Object.entries(ways)) assert.equal(await convert(html), expected, `${way}: ${html}`);
  }
  assert.equal(await ways.cleanContent("<h1>a</h1><p class=ads>b</p><div class=cookie-banner>c</div>"), "# a\n\nb");
});

test("bytes are decoded by their mark, then contentType, then <meta>, and else as UTF-8", async () => {
  const latin1 = (text) => Buffer.from(text, "latin1");
  const russian = "<p>\xe4\xe0";
  for (const [bytes, contentType, expected] of [
    [Buffer.from("<p>да"), undefined, "да"],
    [new Uint8Array(Buffer.from("<p>да")).buffer, "text/html; charset=unknown", "да"],
    [latin1("<p>caf\xe9"), "text/html", "caf\ufffd"],
    [latin1("<p>\x93caf\xe9\x94"), 'text/html;Charset="ISO-8859-1"', "“café”"],
    [latin1(`<META CHARSET=windows-1251>${russian}`), undefined, "да"],
    [latin1(`<meta http-equiv=content-type content="text/html; charset=cp1251">${russian}`), undefined, "да"],
    [
      latin1(
        `<!-- <meta charset=koi8-r> ${"-".repeat(2000)}--><link charset=utf-8><meta charset=x><meta charset=cp1251>${russian}`,
      ),
      null,
      "да",
    ],
    [latin1(`<meta charset=utf-8>${russian}`), "text/html; charset=windows-1251", "да"],
    [Buffer.from("<meta charset=utf-16><meta charset=cp1251><p>да"), undefined, "да"],
    [Buffer.from("\ufeff<meta charset=koi8-r><p>да"), "text/html; charset=windows-1251", "да"],
    [Buffer.from("\ufeff<p>да", "utf16le"), undefined, "да"],
    [latin1(`<meta charset=shift_jis><p>${"\x93\xfa".repeat(300_000)}`), undefined, "日".repeat(300_000)],
    ["<meta charset=koi8-r><p>да", "text/html; charset=windows-1251", "да"],
  ]) {
    for (const convert of Object.values(ways)) assert.equal(await convert(bytes, { contentType }), expected);
  }
});

test("pages whose cost would grow with the square give ERR_LIMIT", async () => {
  const numbered = (count, make) => Array.from({ length: count }, (_, index) => make(index)).join("");
  for (const [html, message] of [
    [numbered(400_000, (index) => `<p attribute${index}>`), /different names/],
    [numbered(400_000, (index) => `<element${index}></element${index}>`), /different names/],
    [`<p><b title="${"a".repeat(1e6)}">${"<p>a".repeat(20_000)}`, /bytes of attributes/],
    [`<b ${numbered(4000, (index) => `a${index} `)}>${"<i></i>".repeat(100_000)}`, /attributes to compare/],
    [`<base href="https://a.example/${"a".repeat(1e6)}/">${"<a class=a href=b></a>".repeat(1000)}`, /Markdown/],
    [
      numbered(5000, (index) => `<div hidden id=S:${index}><div><template id=B:${index + 1}></template></div></div>`),
      /nested/,
    ],
  ]) {
    await assert.rejects(htmlToMarkdown(html), { code: "ERR_LIMIT", message });
  }
});
