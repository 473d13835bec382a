// Pattern syntax, and every shortcut of a search against the plain path.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { grep, grepStream, hasMatch, invalidateFsScanCache, search, warmFsScanCache } from "agent-natives";
import { needsPrograms, paths, random, tree } from "../support/fixtures.mjs";

const lineNumbers = ({ matches }) => matches.map((match) => match.lineNumber);

test("lookaround, backreferences and plain braces match", async (t) => {
  for (const [pattern, hit, miss] of [
    ["get\\((?!null)", "get(x)", "get(null)"],
    ["(?<=const )\\w+(?= =)", "const a = 1", "let a = 1"],
    ["(?<!\\.)\\blog\\(", "log(1)", "console.log(1)"],
    ["\\b(\\w+) \\1\\b", "it is is so", "it is isle"],
    ["(?<quote>['\"]).*\\k<quote>", "'a'", "'a\""],
    ["(?i)(é)\\1", "éÉ", "ée"],
    ["import { x }", "import { x } from", "import x"],
    ["interface{}", "a interface{}", "interface"],
    ["\\${\\w+}", "${home}", "$home"],
    ["^[\\w-.]+$", "a-b.c", "a,b"],
    [`(?=a)${"(?:".repeat(40)}ab${")+".repeat(40)}c`, "ababc", "abd"],
    ["{a{2}}", "{aa}", "{a}"],
  ]) {
    const text = `${miss}\r\n${hit}\r\n`;
    assert.deepEqual(lineNumbers(search(text, { pattern })), [2], pattern);
    assert.deepEqual(lineNumbers(await grep({ path: tree(t, { a: text }), pattern })), [2], pattern);
  }
});

test("syntax that is not supported is refused with the remedy, or taken literally on request", async (t) => {
  const path = tree(t, { a: "call(x[0\nplain\n" });
  for (const pattern of ["call(x[0", "\\2", "(?>a)", "a\\Kb"]) {
    await assert.rejects(grep({ path, pattern }), { code: "ERR_INVALID_PATTERN", message: /fixedStrings/ }, pattern);
  }
  const options = { pattern: "call(x[0", literalFallback: true };
  for (const result of [await grep({ path, ...options }), search("call(x[0", options)]) {
    assert.deepEqual([lineNumbers(result), result.patternTakenLiterally], [[1], true]);
  }
  assert.equal((await grep({ path, pattern: "pl.in", literalFallback: true })).patternTakenLiterally, undefined);
});

test("a dot and a negated class match a byte that is not UTF-8", async (t) => {
  const line = Buffer.from("begin caf\xe9 end\n", "latin1");
  const path = tree(t, { large: Buffer.concat([Buffer.from("filler\n".repeat(50_000)), line]), small: line });
  await warmFsScanCache(path);
  for (const pattern of ["begin.*end", "caf. end", "caf[^x] end", "caf\\S end", "(?<=caf.) end"]) {
    assert.ok(hasMatch(line, pattern), pattern);
    for (const cache of [false, true])
      assert.deepEqual(paths(await grep({ path, pattern, cache })), ["large", "small"]);
  }
});

test("a file that takes too many steps is reported, and the others are searched", async (t) => {
  const [hard, pattern] = [`${"a".repeat(60)}b\n`, "^(?=a)(a|aa)+$"];
  const result = await grep({ path: tree(t, { easy: "aaa\n", hard }), pattern: `${pattern}|(?=c)` });
  assert.deepEqual([paths(result), result.skipped.errors], [["easy"], [{ path: "hard", code: "ERR_LIMIT" }]]);
  assert.throws(() => search(hard, { pattern: `${pattern}|(?=c)` }), { code: "ERR_LIMIT", message: /steps/ });
});

const WORDS = ["Foo", "FooBar", "foo", "bar", "été", "ÉTÉ", "AB123456", "x_1", "42", ";", "\u212aelvin", "語語", "٣"];
const ATOMS =
  String.raw`foo Foo bar été \d \d{2,} [A-Z]{2} \w+ [^a-z] . \b \s+ (foo|bar) ;? x_ kelvin 語 ^ $ [a-z]*`.split(" ");
const FLAGS = { ignoreCase: "-i", smartCase: "-S", invert: "-v" };

test("small files, long lines, streams, search and the index agree with ripgrep", needsPrograms("rg"), async (t) => {
  t.after(() => invalidateFsScanCache());
  const rng = random(1);
  const randomLine = () => rng.some(4, () => rng.pick(WORDS)).join(" ");
  // Enough different words for the index to cut a file into parts.
  const filler = (count) =>
    Array.from(
      { length: count },
      () =>
        `-${rng
          .below(2 ** 30)
          .toString(26)
          .replace(/\d/g, "-")}\n`,
    ).join("");
  const files = {
    chunks: Array.from({ length: 5 }, () => `${filler(4000)}${randomLine()}\n`).join(""),
    long: Array.from({ length: 2 }, () => `${randomLine()} ${"-".repeat(1_100_000)} ${randomLine()} FooBar\n`).join(""),
    small: Array.from({ length: 60 }, randomLine).join("\n"),
  };
  const path = tree(t, files);
  await warmFsScanCache(path);
  const searches = Array.from({ length: 40 }, () => ({
    pattern: [rng.pick(ATOMS.slice(0, 8)), ...rng.some(2, () => rng.pick(ATOMS))].join(""),
    ...(rng.chance(0.5) && { [rng.pick(Object.keys(FLAGS))]: true }),
  }));
  searches.push({ pattern: "Foo[^a-z]", smartCase: true }, { pattern: "\\b[A-Z]{2}\\d{6}\\b" });
  for (const given of searches) {
    const [options, label] = [{ ...given, maxColumns: 40, maxCount: 300 }, JSON.stringify(given)];
    const flags = Object.keys(FLAGS).flatMap((name) => (given[name] ? [FLAGS[name]] : []));
    for (const [name, text] of Object.entries(files)) {
      const args = ["--no-config", "-n", "-M1", "-m300", ...flags, "-e", given.pattern, join(path, name)];
      const expected = spawnSync("rg", args, { encoding: "utf8" }).stdout.match(/^\d+/gm)?.map(Number) ?? [];
      const { matches } = await grep({ path, glob: name, ...options });
      assert.deepEqual(lineNumbers({ matches }), expected, `${label} in ${name}`);
      assert.deepEqual((await grep({ path, glob: name, ...options, cache: true })).matches, matches, label);
      const streamed = [];
      for await (const match of grepStream({ path, glob: name, ...options })) streamed.push(match);
      assert.deepEqual(streamed, matches, label);
      const inText = search(text, options).matches.map((match) => ({ path: name, ...match }));
      assert.deepEqual(inText, matches, `${label} in ${name}`);
      // A lookahead that always holds sends the same pattern through the backtracker.
      const backtracked = await grep({ path, glob: name, ...options, pattern: `(?:${given.pattern})(?=)` });
      assert.deepEqual(backtracked.matches, matches, `${label} in ${name}, backtracking`);
    }
  }
});

test("backtracking agrees with JavaScript's RegExp, with and without the index", async (t) => {
  t.after(() => invalidateFsScanCache());
  const rng = random(2);
  const atom = (depth) => {
    if (depth === 0 || rng.chance(0.55))
      return rng.pick(["a", "b", "abc", "é", ".", "[ab]", "[^a]"]) + rng.pick(["", "", "*", "+", "?", "+?", "{2}"]);
    const inner = sequence(depth - 1) + (rng.chance(0.3) ? `|${sequence(depth - 1)}` : "");
    return rng.pick([
      `(?=${inner})`,
      `(?!${inner})`,
      `(?<=${inner})`,
      `(?<!${inner})`,
      `(?:${inner})`,
      `(?:c${inner})+`,
    ]);
  };
  const sequence = (depth) => [atom(depth), ...rng.some(2, () => atom(depth))].join("");
  const lines = Array.from({ length: 60 }, () => rng.some(7, () => rng.pick(["a", "b", "c", "abc", "é"])).join(""));
  const path = tree(t, Object.fromEntries(lines.map((line, index) => [String(100 + index), `${line}\n`])));
  await warmFsScanCache(path);
  for (let round = 0; round < 300; round++) {
    const pattern = rng.chance(0.3)
      ? `(${sequence(0)})${sequence(2)}\\1`
      : rng.pick(["", "^"]) + sequence(2) + rng.pick(["", "$"]);
    const regex = new RegExp(pattern, "u");
    const expected = lines.flatMap((line, index) =>
      regex.test(line) ? [[String(100 + index), line.search(regex)]] : [],
    );
    for (const cache of [false, true]) {
      const { matches } = await grep({ path, pattern, cache });
      assert.deepEqual(
        matches.map((match) => [match.path, match.column - 1]),
        expected,
        pattern,
      );
    }
  }
});
