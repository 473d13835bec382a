// Random texts against oracles: string-width for widths, Intl.Segmenter for graphemes, a small model for styles.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  extractSegments,
  sanitizeText,
  sliceWithWidth,
  truncateToWidth,
  visibleWidth,
  wrapTextWithAnsi,
} from "agent-natives";
import stringWidth from "string-width";
import { needs, random } from "../support/fixtures.mjs";

const segmenter = new Intl.Segmenter();
const graphemes = (text) => Array.from(segmenter.segment(text), ({ segment }) => segment);
const show = (...values) => JSON.stringify(values);

const WHOLE = [
  ..."abcxyz19#日本ｱ한é",
  ...["🇯🇵", "🇧🇷", "👍🏽", "☝🏿", "👨‍👩‍👧‍👦", "🏳️‍🌈", "❤‍🔥", "1️⃣", "#\u20e3", "❤️", "❤\ufe0e", "⌚\ufe0e", "e\u0301\u0323", "ｶﾞ"],
  ...["\u1112\u1161\u11ab", "क्षि", "กำ", "🏴\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f}"],
];
const PARTS = [
  ..."a1 日❤☝👩🏽💻한가ｶﾞकषि\u094d\u093c\u0301\u200d\u200c\u200b\ufe0f\ufe0e\u20e3\u0600\u1100\u1161\u11a8\u00ad\x07",
  ...["\ud800", "🇯"],
];
const LINKS = ["id=1;https://example.com/a", ";https://example.com/b", ";"].map((link) => `\x1b]8;${link}\x07`);
const ESCAPES = [...LINKS, ...["", 0, 1, 22, 4, 24, 31, 39, "38;5;1", "1;44", 49].map((code) => `\x1b[${code}m`)];

/** Each character with the style that a terminal would give it. Fails on a broken escape. */
function paint(text) {
  let [style, link] = [{}, ""];
  const cells = [];
  for (const [whole, codes, target] of text.matchAll(/\x1b\[([\d;]*)m|\x1b\]8;([^\x07\x1b]*)\x07|./gsu)) {
    assert.notEqual(whole, "\x1b", show(text));
    if (target !== undefined) link = target === ";" ? "" : target;
    else if (codes === undefined) cells.push(show(whole, link, style.bold, style.underline, style.fore, style.back));
    for (const code of codes?.match(/38;5;\d+|\d+|^$/g) ?? []) {
      const name = { 1: "bold", 22: "bold", 4: "underline", 24: "underline", 44: "back", 49: "back" }[code] ?? "fore";
      if (Number(code) === 0) style = {};
      else style[name] = ["22", "24", "39", "49"].includes(code) ? undefined : code;
    }
  }
  return cells;
}

const isClosed = (text) => paint(`${text}.`).at(-1) === paint(".")[0];
const withoutBlanks = (cells) => cells.filter((cell) => !/^\["( |\\n)"/.test(cell));

function styledText({ some, pick, chance }, blanks) {
  const pieces = some(30, () => (chance(0.25) ? pick(blanks) : pick(WHOLE)));
  // Escapes fall between code points, so some land inside a grapheme.
  return [...pieces.join("")].map((character) => (chance(0.15) ? pick(ESCAPES) : "") + character).join("");
}

test("characters have string-width's width, alone and in emoji sequences", () => {
  const check = (text) => assert.equal(visibleWidth(text), stringWidth(text), show(text, text.codePointAt(0)));
  WHOLE.forEach(check);
  for (let code = 0x20; code < 0x1fb00; code++) {
    const character = String.fromCodePoint(code);
    if (/\p{Emoji}/u.test(character)) [character, `${character}\ufe0f`].forEach(check);
    else if (code % 7 === 0 && /\p{Assigned}/u.test(character)) check(character);
  }
});

const currentRules = needs(parseInt(process.versions.icu) >= 78, "this Node segments by the rules of an older Unicode");

test("graphemes end where Intl.Segmenter ends them, and have string-width's width", currentRules, () => {
  for (let seed = 0; seed < 8000; seed++) {
    const { some, pick } = random(seed);
    // A small alphabet for each text makes long sequences likely.
    const alphabet = [pick(PARTS), ...some(4, () => pick(PARTS))];
    const text = some(8, () => pick(alphabet)).join("");
    // Two regional letters are two columns here even if they name no country.
    if (!text.includes("🇯🇯")) assert.equal(visibleWidth(text), stringWidth(text), show(text));
    let [prefix, column] = ["", 0];
    for (const grapheme of graphemes(text)) {
      prefix += grapheme;
      if (visibleWidth(grapheme) > 0) assert.equal(sliceWithWidth(text, 0, column + 1).text, prefix, show(text));
      column += visibleWidth(grapheme);
    }
  }
});

test("rows fit, stand alone, and keep every grapheme with its style", () => {
  for (let seed = 0; seed < 1000; seed++) {
    const dice = random(seed);
    const [text, width] = [styledText(dice, [" ", " ", "  ", "\n"]), dice.below(14)];
    const rows = wrapTextWithAnsi(text, width);
    const context = show(text, width, rows);
    assert.equal(visibleWidth(text), stringWidth(text), context);
    for (const row of rows) {
      assert.ok(stringWidth(row) <= width || graphemes(sanitizeText(row)).length === 1, context);
      assert.ok(isClosed(row), context);
    }
    assert.deepEqual(withoutBlanks(rows.flatMap(paint)), withoutBlanks(paint(text)), context);
    const shown = (part) => graphemes(sanitizeText(part)).filter((grapheme) => grapheme.trim());
    assert.deepEqual(rows.flatMap(shown), shown(text), context);
  }
});

test("slices add up to the line, and truncation keeps its start", () => {
  for (let seed = 0; seed < 1000; seed++) {
    const dice = random(seed);
    const [line, cut] = [styledText(dice, [" "]), dice.below(30)];
    const context = show(line, cut);
    const { before, beforeWidth, after, afterWidth } = extractSegments(line, cut, cut, Infinity);
    assert.deepEqual([...paint(before), ...paint(after)], paint(line), context);
    assert.deepEqual([beforeWidth, afterWidth], [stringWidth(before), stringWidth(after)], context);
    assert.ok(isClosed(before) && isClosed(after), context);

    const strict = sliceWithWidth(line, 0, cut, true);
    assert.ok(strict.width <= cut && (strict.text === before || beforeWidth > cut), context);
    assert.equal(truncateToWidth(line, cut + 1), stringWidth(line) > cut + 1 ? `${strict.text}…` : line, context);
    assert.equal(stringWidth(truncateToWidth(line, cut, seed % 3, true)), cut, context);
  }
});

test("broken escapes and surrogates are harmless", () => {
  const junk = [..."\x1b\x1b\x1b[[]8;;m\\P1 a日\x07\x9b\x9c\r\n\t\u0301", "\ud83d", "\udc4d"];
  for (let seed = 0; seed < 5000; seed++) {
    const { some, pick } = random(seed);
    const text = some(24, () => pick(junk)).join("");
    const clean = sanitizeText(text);
    assert.ok(clean.isWellFormed() && !/[^\P{Cc}\t\n]/u.test(clean), show(text));
    const rows = wrapTextWithAnsi(text, 4);
    // Nothing at the end of a row may swallow what is printed next.
    for (const row of rows) assert.ok(visibleWidth(row) <= 4 && sanitizeText(`${row}m`).endsWith("m"), show(text));
    assert.equal(rows.map(sanitizeText).join("").replace(/\s/g, ""), clean.replace(/\s/g, ""), show(text));
    assert.equal(visibleWidth(truncateToWidth(text, 5, null, true)), 5, show(text));
  }
});
