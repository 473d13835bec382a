// Random HTML made of Markdown's own constructs, with awkward nesting and punctuation.
import { random } from "../../support/fixtures.mjs";

// prettier-ignore
const WORDS = [
  "a", "word", "snake_case", "x1", "1.", "2)", "10", "*", "**", "_", "__", "`", "``", "```", "~", "~~", "~~~", "#", "##", "-",
  "--", "---", "+", "=", "===", ">", "<", "<b>", "</p>", "<!--", "<a@b.c>", "[", "]", "[x]", "[a]:", "](", "(", ")", "!", "\\",
  "\\|", "|", ":-:", "&", "&amp;", "&#35;", '"', "'", ".", ",", ":", "é", "日本", "。", "“", "€", "😀", "http://a.b/c",
];
const ADDRESSES = [
  "/a",
  "",
  "#b",
  "a(b",
  "(a)",
  "http://a.b/c",
  "?a=1&amp;b",
  "a_b_",
  "*a*",
  "a b",
  "a|b",
  "<a>",
  "a\\",
];

const escape = (text) =>
  text.replace(/[&<>"]/g, (found) => `&${{ "&": "amp", "<": "lt", ">": "gt", '"': "quot" }[found]};`);

/** With `gfm`, also tables and strikethrough. */
export function randomPage(seed, { gfm = false } = {}) {
  const { below, chance, pick, some } = random(seed);
  const several = (most, make) => [make(), ...some(most - 1, make)];
  const join = (parts, gap) => parts.reduce((all, part) => all + gap() + part);
  const space = () => (chance(0.5) ? " " : "");
  const text = () =>
    escape(
      join(
        several(3, () => pick(WORDS)),
        space,
      ),
    );
  const address = () => escape(encodeURI(pick(ADDRESSES)));
  const title = () => (chance(0.3) ? ` title="${text()}"` : "");
  const wrap = (tag, content, attributes = "") => `<${tag}${attributes}>${content}</${tag}>`;

  function inlines(depth, inside = []) {
    const styled = (tag) => wrap(tag, inlines(depth - 1, [...inside, tag]));
    const inline = () => {
      const kind = depth > 0 ? pick(["text", "text", "text", "em", "strong", "code", "a", "img", "s"]) : "text";
      if (kind === "em" || kind === "strong" || (kind === "s" && gfm && !inside.includes("s"))) return styled(kind);
      if (kind === "code") return wrap("code", space() + text() + space());
      if (kind === "img") return `<img src="/${address()}" alt="${pick(["", "a b", "c"])}"${title()}>`;
      if (kind !== "a" || inside.includes("a")) return text();
      return wrap("a", inlines(depth - 1, [...inside, "a"]), ` href="${address()}"${title()}`);
    };
    return join(several(3, inline), () => (chance(0.1) ? "<br>".repeat(1 + below(2)) : space()));
  }

  function list(depth, inTightItem) {
    const loose = chance(0.4);
    const looseItem = () => wrap("p", inlines(2)) + (chance(0.5) ? blocks(depth - 1) : "");
    const tightItem = () => (chance(0.8) ? inlines(2) : "") + (chance(0.4) ? block(depth - 1, true) : "");
    const items = loose ? [looseItem(), ...several(2, looseItem)] : several(3, tightItem);
    // Markdown has no way to start a list with an empty item straight after text.
    if (inTightItem) items[0] ||= text();
    const content = items.map((item) => wrap("li", item)).join("");
    return chance(0.5)
      ? wrap("ul", content)
      : wrap("ol", content, !inTightItem && chance(0.2) ? ` start="${pick([0, 9, 99])}"` : "");
  }

  function table() {
    const columns = several(3, () => pick(["", ' style="text-align:right"', ' style="text-align:center"']));
    const row = (tag) => wrap("tr", columns.map((align) => wrap(tag, inlines(2), align)).join(""));
    return wrap("table", wrap("thead", row("th")) + wrap("tbody", several(2, () => row("td")).join("")));
  }

  function block(depth, inTightItem = false) {
    const kinds = [
      "h",
      "pre",
      "hr",
      ...(inTightItem ? [] : ["p", "p", "p"]),
      ...(depth > 0 ? ["quote", "list", "list"] : []),
    ];
    const kind = pick(gfm && !inTightItem ? [...kinds, "table"] : kinds);
    if (kind === "h") return wrap(`h${1 + below(6)}`, inlines(2));
    if (kind === "hr") return "<hr>";
    if (kind === "quote") return wrap("blockquote", chance(0.05) ? "" : blocks(depth - 1));
    if (kind === "list") return list(depth, inTightItem);
    if (kind === "table") return table();
    if (kind === "p") return wrap("p", inlines(3));
    const lines = some(3, () => (chance(0.2) ? "\n" : `${pick(["", "  ", "    ", "\t"])}${text()}\n`));
    return wrap("pre", wrap("code", lines.join(""), pick(["", ' class="language-c++"'])));
  }

  const blocks = (depth) => several(3, () => block(depth)).join("");
  return blocks(3);
}

/** Removes the differences between two spellings of the same page. */
export function normalise(html) {
  return html
    .replace(/ \/>/g, ">")
    .replace(/<(\/?)del>/g, "<$1s>")
    .replace(/(<pre>[^]*?<\/pre>)|\n/g, (_, pre) => pre ?? "");
}
