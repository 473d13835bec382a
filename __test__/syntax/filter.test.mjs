// Ruling files out by their words, with the index or without, changes no result.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { astGrep, findSymbol, invalidateFsScanCache, outline, warmFsScanCache } from "agent-natives";
import { random, tree, write } from "../support/fixtures.mjs";
import { LANGUAGES, NAMES, programs } from "./support/programs.mjs";

/** As people save files, and as they leave them half done. A long comment spreads one over several chunks of the index. */
function savedIn(language, seed) {
  const { below, pick } = random(seed);
  const padding = `${LANGUAGES[language].comment} padding of no meaning\n`.repeat(6000);
  return (text) =>
    pick([
      ...Array(4).fill(() => text),
      () => text.replaceAll("\n", "\r\n"),
      () => `\ufeff${text}`,
      () => Buffer.from(`\ufeff${text}`, "utf16le"),
      () => Buffer.from(text, "latin1"),
      () => text.slice(0, below(text.length)),
      (at = below(text.length)) => text.slice(0, at) + text.slice(at + 1 + below(5)),
      () => (language === "python" ? text : text.replace("\n\n", `\n${padding}`)),
    ])();
}

const flat = (symbols) => symbols.flatMap((symbol) => [symbol, ...flat(symbol.children)]);
const placeOf = ({ path, startLine, endLine, column, text, name }) => [path, startLine, endLine, column, text, name];

for (const [index, [language, { isShell }]] of Object.entries(LANGUAGES).entries()) {
  test(`the filter and the index change no result in ${language}`, async (t) => {
    const path = tree(t);
    t.after(() => invalidateFsScanCache(path));
    const call = (name) => (isShell ? `${name} $A` : `${name}($$$A)`);
    // The second round rewrites the files behind the index.
    for (const round of [0, 1]) {
      const files = programs(language, 10 + round, 30, savedIn(language, 2 * index + round));
      write(path, files);
      if (round === 0) await warmFsScanCache(path);

      // These parse every file: the pattern has no word, and an outline has no filter.
      const everyCall = await astGrep({ path, language, pattern: call("$F") });
      assert.equal(everyCall.filesParsed, 30);
      const everySymbol = [];
      for (const name of Object.keys(files).sort())
        everySymbol.push(...flat((await outline(join(path, name))).symbols).map((each) => ({ ...each, path: name })));

      let parsed = 0;
      for (const name of NAMES) {
        const searches = {
          calls: (cache) => astGrep({ path, language, pattern: call(name), cache }),
          definitions: (cache) => findSymbol({ path, name, cache }),
          references: (cache) => findSymbol({ path, name, references: true, cache }),
        };
        const plain = {};
        for (const [what, search] of Object.entries(searches)) {
          plain[what] = await search(false);
          for (const cache of [true, "fast"]) assert.deepEqual(await search(cache), plain[what], `${what} of ${name}`);
        }
        const calls = everyCall.matches.filter(({ captures }) => captures.F === name);
        assert.deepEqual(plain.calls.matches.map(placeOf), calls.map(placeOf), `calls of ${name}`);
        const definitions = everySymbol.filter((symbol) => symbol.name === name && !symbol.isDeclaration);
        assert.deepEqual(plain.definitions.matches.map(placeOf), definitions.map(placeOf), `definitions of ${name}`);
        parsed += plain.calls.filesParsed;
      }
      assert.ok(everySymbol.length > 30 && everyCall.matches.length > 100);
      assert.ok(parsed < 30 * NAMES.length, "the filter ruled nothing out");
    }
  });
}
