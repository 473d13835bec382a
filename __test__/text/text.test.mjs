import assert from "node:assert/strict";
import { test } from "node:test";
import {
  Ellipsis,
  extractSegments,
  sanitizeText,
  sliceWithWidth,
  truncateToWidth,
  visibleWidth,
  wrapTextWithAnsi,
} from "agent-natives";
import { bun, host } from "../support/fixtures.mjs";

const sgr = (parameters) => `\x1b[${parameters}m`;
const [RED, RESET] = [sgr(31), sgr(0)];
const red = (text) => RED + text + RESET;

test("escapes of every kind take no columns", () => {
  const escapes = ["\x1b[2K", "\x1b[?25l", "\x1b[2 q", "\x9b1m", "\x1b]0;日本\x07", "\x1b]0;x\x1b\\", "\x1b]0;x\x9c"];
  for (const escape of [...escapes, "\x1bPq#0\x1b\\", "\x1b_mark\x07", "\x1b(B", "\x1b7"]) {
    assert.equal(visibleWidth(`a${escape}b`), 2, JSON.stringify(escape));
    assert.equal(sanitizeText(`a${escape}b`), "ab");
    assert.deepEqual(wrapTextWithAnsi(`a${escape}b${RESET}`, 2), [`a${escape}b${RESET}`]);
  }
});

test("a tab is four columns unless told otherwise", () => {
  assert.deepEqual([visibleWidth("a\tb"), visibleWidth("a\tb", 8), visibleWidth("a\tb", 0)], [6, 10, 2]);
  assert.deepEqual(wrapTextWithAnsi("a\tb", 5), ["a", "b"]);
  assert.deepEqual(wrapTextWithAnsi("a\tb", 5, 2), ["a\tb"]);
  assert.equal(truncateToWidth("a\tbcd", 5, Ellipsis.Unicode, false, 2), "a\tb…");
  assert.deepEqual(sliceWithWidth("\tab", 2, 1, false, 2), { text: "a", width: 1 });
  assert.equal(extractSegments("\tab", 1, 3, 1, false, 2).after, "b");
});

test("wrapping breaks at line ends, then between words, then inside a word", () => {
  for (const [text, rows] of [
    ["", [""]],
    ["one two   three", ["one two", "three"]],
    ["  ab cdefghijklm n", ["  ab", "cdefghi", "jklm n"]],
    ["a\n\nb\n", ["a", "", "b", ""]],
    ["\ufeffa\r\n\r\nb\r\n", ["a", "", "b", ""]],
    ["fits  ", ["fits  "]],
    ["spills     \nb", ["spills", "b"]],
    ["     word", ["word"]],
    ["日本語の文章", ["日本語", "の文章"]],
    ["a no\u00a0gaps", ["a", "no\u00a0gaps"]],
  ]) {
    assert.deepEqual(wrapTextWithAnsi(text, 7), rows);
  }
  for (const width of [0, 1]) assert.deepEqual(wrapTextWithAnsi("a日 b", width), ["a", "日", "b"]);
  assert.deepEqual(wrapTextWithAnsi("a b\nc", Infinity), ["a b", "c"]);
});

test("each row reopens and closes its styles", () => {
  assert.deepEqual(wrapTextWithAnsi(`${red("ab cd")} ef`, 2), [red("ab"), red("cd"), "ef"]);
  assert.deepEqual(wrapTextWithAnsi(`${RED}a\r\nb`, 9), [red("a"), red("b")]);
  assert.deepEqual(wrapTextWithAnsi(`ab${red("cd")}`, 2), ["ab", red("cd")]);
  for (const [set, carried] of [
    ["38;2;1;0;4;1", "1;38;2;1;0;4"],
    ["4:3;58:5:9", "4:3;58:5:9"],
    ["1;2;31;22", "31"],
    ["4;41;4:0", "41"],
    ["1;;03", "03"],
    ["1;38;5", "1"],
  ]) {
    assert.equal(wrapTextWithAnsi(`${sgr(set)}a b`, 1)[1], `${sgr(carried)}b${RESET}`);
  }
  // This sets a keyboard mode, although it ends in `m`.
  assert.deepEqual(wrapTextWithAnsi("\x1b[>4;2ma b", 1), ["\x1b[>4;2ma", "b"]);
});

test("a hyperlink with an id is opened and closed on each row", () => {
  for (const end of ["\x07", "\x1b\\"]) {
    const link = (text) => `\x1b]8;id=7;https://example.com/a;b${end}${text}\x1b]8;;${end}`;
    assert.deepEqual(wrapTextWithAnsi(`${link("read the docs")} now`, 4), [
      ...["read", "the", "docs"].map(link),
      "now",
    ]);
    assert.equal(truncateToWidth(link("read the docs"), 5), `${link("read")}…`);
    assert.equal(sliceWithWidth(link("read the docs"), 5, 3).text, link("the"));
  }
});

test("other escapes appear once, even from blanks that a break drops", () => {
  const mark = "\x1b_mark\x07";
  assert.deepEqual(wrapTextWithAnsi(`ab ${mark} cd  ${mark}`, 2), ["ab", `${mark}cd${mark}`]);
  assert.equal(sliceWithWidth(`${mark}abc`, 1, 1).text, "b");
});

test("truncation keeps room for the ellipsis, and pads on request", () => {
  assert.deepEqual({ ...Ellipsis }, { Unicode: 0, Ascii: 1, Omit: 2, 0: "Unicode", 1: "Ascii", 2: "Omit" });
  assert.equal(truncateToWidth(red("hello"), 5), red("hello"));
  assert.equal(truncateToWidth(red("hello world"), 5), `${red("hell")}…`);
  assert.equal(truncateToWidth("hello world", 5, Ellipsis.Ascii), "he...");
  assert.equal(truncateToWidth("hello world", 5, Ellipsis.Omit), "hello");
  assert.equal(truncateToWidth("hello world", 2, Ellipsis.Ascii), "..");
  assert.equal(truncateToWidth("hello world", 0), "");
  assert.equal(truncateToWidth("日本語の", 6, null, true), "日本… ");
  assert.equal(truncateToWidth("hi", 4, undefined, true), "hi  ");
});

test("a slice holds the graphemes that start inside it", () => {
  assert.deepEqual(sliceWithWidth(red("hello world"), 2, 4), { text: red("llo "), width: 4 });
  assert.deepEqual(sliceWithWidth("日本語の", 1, 4), { text: "本語", width: 4 });
  assert.deepEqual(sliceWithWidth("日本語の", 1, 4, true), { text: "本", width: 2 });
  assert.deepEqual(sliceWithWidth(red("abc"), 9, 2), { text: "", width: 0 });
  assert.deepEqual(sliceWithWidth("abc", 1, Infinity), { text: "bc", width: 2 });
});

test("the segment after an overlay has the styles that were set beneath it", () => {
  assert.deepEqual(extractSegments(`${RED}abc${sgr(1)}defg`, 2, 4, 2), {
    before: red("ab"),
    beforeWidth: 2,
    after: `${sgr("1;31")}ef${RESET}`,
    afterWidth: 2,
  });
  assert.equal(extractSegments("日本語の", 2, 4, 3).after, "語の");
  assert.equal(extractSegments("日本語の", 2, 4, 3, true).after, "語");
});

test("sanitizeText keeps tabs, line feeds and whole characters", () => {
  assert.equal(sanitizeText(`\ufeff${red("a")}\r\n\tb\0\x07\x7f\x85\ud800c\udc00👩‍💻`), "a\n\tbc👩‍💻");
});

test("an unfinished escape is dropped, and hides no later line", () => {
  for (const broken of ["\x1b", "\x1b[", "\x1b[38;5", "\x1b(", "\x1b]8;;https://exam", "\x1bPq"]) {
    assert.equal(visibleWidth(`ab${broken}`), 2);
    assert.equal(truncateToWidth(`ab${broken}`, 3, null, true), "ab ");
    assert.deepEqual(wrapTextWithAnsi(`${RED}ab${broken}\ncd`, 9), [red("ab"), red("cd")]);
    assert.equal(sanitizeText(`ab${broken}${RED}cd`), "abcd");
  }
});

test("wrong arguments are named", () => {
  for (const [name, call] of [
    ["text", () => visibleWidth()],
    ["text", () => sanitizeText(Buffer.from("a"))],
    ["text", () => wrapTextWithAnsi(null, 1)],
    ["line", () => sliceWithWidth(1, 1, 1)],
    ["tabWidth", () => visibleWidth("a", "4")],
    ["width", () => wrapTextWithAnsi("a")],
    ["width", () => truncateToWidth("a", 1n)],
    ["ellipsis", () => truncateToWidth("a", 1, "…")],
    ["pad", () => truncateToWidth("a", 1, 0, 1)],
    ["afterLen", () => extractSegments("a", 1, 1)],
  ]) {
    assert.throws(call, { name: "TypeError", code: "ERR_INVALID_ARG_TYPE", message: RegExp(`^Invalid ${name}:`) });
  }
  const code = "ERR_INVALID_ARG_VALUE";
  for (const width of [-1, 1.5, NaN]) assert.throws(() => wrapTextWithAnsi("a", width), { code, message: /width/ });
  assert.throws(() => truncateToWidth("a", 1, 3), { code, message: /ellipsis/ });
  assert.throws(() => visibleWidth("a", 2 ** 32), { code, message: /tabWidth/ });
});

test("sizes past the limits are refused", () => {
  const code = "ERR_LIMIT";
  assert.throws(() => visibleWidth("a".repeat(2 ** 26 + 1)), { code });
  assert.throws(() => truncateToWidth("a", Infinity, null, true), { code });
  assert.throws(() => wrapTextWithAnsi("\n".repeat(2 ** 22), 1), { code });
  assert.throws(() => wrapTextWithAnsi(`\x1b]8;;${"a".repeat(1e6)}\x07${"b".repeat(1e6)}`, 1), { code });
});

test("texts that would take hours in quadratic time are laid out", () => {
  for (const piece of ["\x1b]", "\x1b[1", "\u0301", "🇦", "👩\u200d", "क्", " ", `${RED}a`, "\u1100"]) {
    const text = piece.repeat(500_000);
    const total = wrapTextWithAnsi(text, 80).reduce((sum, row) => sum + visibleWidth(row), 0);
    assert.equal(total, piece === " " ? 0 : visibleWidth(text));
    assert.ok(visibleWidth(truncateToWidth(text, 80)) <= 80);
  }
  assert.deepEqual(wrapTextWithAnsi(`${sgr("1;".repeat(1e6) + "0")}a b`, 1)[1], "b");
});

test("Bun gives the same results and errors", async () => {
  const source = `
    const results = [natives.wrapTextWithAnsi("\\x1b[1m日本 é\\ud800", 4), natives.sliceWithWidth("a👩‍💻b", 1, 2)];
    try { natives.visibleWidth(1) } catch (error) { results.push(error.name, error.code) }
    console.log(JSON.stringify(results));`;
  const [inNode, inBun] = await Promise.all([host(source), host(source, { runtime: bun })]);
  assert.match(inNode.stdout, /ERR_INVALID_ARG_TYPE/);
  assert.deepEqual(inBun, inNode);
});

test("Chinese and Japanese fill their rows, and break by Unicode's rules", () => {
  const cases = [
    ["Run 这个命令会删除所有文件", 16, ["Run 这个命令会删", "除所有文件"]],
    ["今日は晴れ。明日は雨", 10, ["今日は晴", "れ。明日は", "雨"]],
    ["彼は言う「はい」と", 10, ["彼は言う", "「はい」と"]],
    ["これはコーヒー", 8, ["これは", "コーヒー"]],
    ["请运行install命令", 10, ["请运行", "install命", "令"]],
    ["请看文件, 然后", 8, ["请看文", "件, 然后"]],
    ["a 𠮷𠮷𠮷", 6, ["a 𠮷𠮷", "𠮷"]],
    ["。。。。。", 4, ["。。", "。。", "。"]],
    ["ok \x1b[1m日本語\x1b[0m", 7, ["ok \x1b[1m日本\x1b[0m", "\x1b[1m語\x1b[0m"]],
    // Korean has spaces, and Latin text breaks at nothing else.
    ["Run 안녕하세요", 10, ["Run", "안녕하세요"]],
    ["a well-known/path 😀😀😀", 12, ["a", "well-known/p", "ath 😀😀😀"]],
  ];
  for (const [text, width, rows] of cases) assert.deepEqual(wrapTextWithAnsi(text, width), rows);
});
