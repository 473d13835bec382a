// An edit of a notebook matches in its cells' source, and keeps every other byte.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { applyPatch, editFile, readDocument } from "agent-natives";
import { random, tree } from "../support/fixtures.mjs";
import * as notebooks from "../support/notebooks.mjs";
import { patchOf, toolsFor } from "../support/tools.mjs";

const { code, display, fixture, linesOf, markdown, notebook, notebookOf, PNG, sourcesOf, stream } = notebooks;
const path = "a.ipynb";

async function toolsOn(t, text, options) {
  const set = await toolsFor(t, { [path]: text }, options);
  const editing = (call) => (old_text, new_text, rest) => call("edit", { path, old_text, new_text, ...rest });
  return { ...set, edit: editing(set.ok), refuse: editing(set.fails), text: () => set.file(path) };
}

test("text that is copied from readDocument is edited, shown by its cell, and undone", async (t) => {
  const before = fixture("analysis.ipynb");
  const { edit, ok, root, text } = await toolsOn(t, before);
  const [copied] = /plt\.figure.*\n.*/.exec((await readDocument(join(root, path))).markdown);
  assert.equal(
    await edit(copied, `${copied}\nplt.title("é")`),
    [
      "Edited a.ipynb, cell 4 (+1 -0)",
      "@@ -1,4 +1,5 @@",
      " import matplotlib.pyplot as plt",
      " plt.figure(figsize=(1, 1), dpi=30)",
      " plt.plot(rain.mm)",
      '+plt.title("é")',
      " plt.axis('off');",
      "[The outputs of cell 4 are from before the edit: nothing was run]",
      "[step 1: modified a.ipynb]",
    ].join("\n"),
  );
  assert.equal(text(), before.replace('rain.mm)\\n",\n', '$&    "plt.title(\\"é\\")\\n",\n'));
  await ok("undo", {});
  assert.equal(text(), before);
});

test("a dry run writes nothing, and its patch is that of the file", async (t) => {
  const before = notebook(markdown("one"), code("a\nb", [stream("b")]));
  const root = tree(t, { [path]: before });
  const options = { dryRun: true, relativeTo: root };
  const { patch, replacements, cells } = await editFile(join(root, path), { oldText: "b", newText: "c" }, options);
  assert.equal(readFileSync(join(root, path), "utf8"), before);
  assert.deepEqual(replacements, [{ line: before.split("\n").lastIndexOf('    "b"') + 1, match: "exact", cell: 2 }]);
  const source = "--- a/cell-2\n+++ b/cell-2\n@@ -1,2 +1,2 @@\n a\n-b\n+c\n";
  assert.deepEqual(cells, [{ cell: 2, patch: source, added: 1, removed: 1, hasOutputs: true }]);
  await applyPatch(patch, { cwd: root });
  assert.equal(readFileSync(join(root, path), "utf8"), notebook(markdown("one"), code("a\nc", [stream("b")])));
});

test("the old text is in one cell, or all are replaced, and outputs do not count", async (t) => {
  const cells = (name) => [code(`${name} = 1`, [stream("rain")]), markdown("text"), code(`f()\n${name} = 1\ng()`)];
  const { edit, refuse, text } = await toolsOn(t, notebook(...cells("rain")));
  assert.match(await refuse("rain", "snow"), /several places, at cell 1 line 1, cell 3 line 2\. .*replace_all/);
  assert.match(await refuse("rain = 1\n", "snow = 1\n"), /several places/);
  assert.match(await edit("rain", "snow", { replace_all: true }), /cell 1 \(\+1 -1\)[^]*cell 3 [^]*outputs of cell 1 /);
  assert.equal(text(), notebook(...cells("snow")));
});

test("several edits are made all or none", async (t) => {
  const { ok, fails, text } = await toolsOn(t, notebook(code("one two"), code("three")));
  const editsOf = (...olds) => ({ path, edits: olds.map((old) => ({ old_text: old, new_text: old.toUpperCase() })) });
  assert.match(await fails("edit", editsOf("one", "threw")), /^edits\[1].old_text .* nearest is cell 2\./);
  assert.match(await fails("edit", editsOf("three", "one t", "two")), /edits\[1] and edits\[2] overlap .* cell 1 of/);
  await ok("edit", editsOf("three", "two", "one"));
  assert.equal(text(), notebook(code("ONE TWO"), code("THREE")));
});

test("slips are taken as in a text file, and an exact place comes first", async (t) => {
  const { edit, refuse, text } = await toolsOn(t, notebook(code("a(“x”)\nif a:\n    b() \n    c()"), code('a("x")')));
  await edit('a("x")', "z()");
  assert.match(await edit("b()\nc()", "b()\nd()"), /differed in spacing/);
  assert.deepEqual(sourcesOf(text()), ["a(“x”)\nif a:\n    b() \n    d()", "z()"]);
  assert.match(await refuse("if a:\n    bb()", "x"), /cell 1\. Line 3 is " {4}b\(\) ", not " {4}bb\(\)"/);
  assert.match(await refuse("d()\nz()", "x"), /cannot span cells/);
});

test("a cell's mark chooses among equal cells, and fills an empty one", async (t) => {
  const { edit, refuse, text } = await toolsOn(t, notebook(code("df"), code("df"), code("")));
  await edit("<!-- Cell 2: code -->\ndf", "<!-- Cell 2: code -->\ndf.head()");
  await edit("<!-- Cell 3 -->", "a\nb\n");
  assert.equal(text(), notebook(code("df"), code("df.head()"), code("a\nb\n")));
  const shown = (source) => `<!-- Cell 3: code -->\n\n\`\`\`python\n${source}\n\`\`\``;
  await edit(shown("a\nb"), shown("c"));
  await edit("<!-- Cell 3 -->\nc", "a\nb");
  assert.match(await refuse("df.head()", "df\n<!-- Cell 4: code -->\nnew"), /To add a cell/);
  assert.match(await refuse("<!-- Cell 1 -->\nhead", "x"), /not found in cell 1 of a.ipynb/);
  assert.match(await refuse("<!-- Cell 1 -->", "x"), /not empty/);
  assert.match(await refuse("<!-- Cell 4 -->\ndf", "x"), /no cell 4/);
});

test("text in no cell is edited as JSON if it quotes JSON, is in no output and leaves a notebook", async (t) => {
  const plot = display({ "image/png": PNG, "text/plain": ["Figure"] });
  const before = notebook(code('print("a")\nb', [plot]));
  const { edit, refuse, ok, text } = await toolsOn(t, before);
  for (const [old, replacement, why] of [
    ["Figure", "x", /in an output of cell 1/],
    ['"Figure"', '"x"', /in an output of cell 1/],
    ["3.11.4", "3.12", /include its quotes/],
    ['print(\\"a\\")', 'print("c")', /no valid notebook: it is not valid JSON/],
    ['"outputs"', '"results"', /no valid notebook: cell 1 has no "outputs"/],
  ])
    assert.match(await refuse(old, replacement), why);
  assert.equal(text(), before);
  const edits = [
    { old_text: '"version": "3.11.4"', new_text: '"version": "3.12"' },
    { old_text: '"print(\\"a\\")\\n",', new_text: '"print(\\"c\\")\\n",' },
    { old_text: "b", new_text: "d" },
  ];
  assert.match(await ok("edit", { path, edits }), /matched in the notebook's JSON/);
  assert.equal(text(), notebook(code('print("c")\nd', [plot])).replace("3.11.4", "3.12"));
  assert.doesNotMatch(await edit('"outputs": [', '"outputs":  ['), /iVBOR/);
});

test("a notebook with a merge conflict is edited as plain text", async (t) => {
  const conflict = '<<<<<<< HEAD\n    "a"\n=======\n    "b"\n>>>>>>> other\n';
  const { edit, text } = await toolsOn(t, notebook(code("b")).replace('    "b"\n', conflict));
  assert.doesNotMatch(await edit(conflict, '    "b"\n'), /syntax|cell \d/);
  assert.equal(text(), notebook(code("b")));
});

test("nbformat 3, NaN, and the spelling of the characters that stay", async (t) => {
  const old = await toolsOn(t, fixture("analysis-v3.ipynb"));
  await old.edit("1 / 0", "1 / 2");
  assert.equal(old.text(), fixture("analysis-v3.ipynb").replace('"1 / 0"', '"1 / 2"'));
  const before = notebook(code("@")).replace("@", "\\uD83D \\u003C\\/ one \\u00DC\\u0000").replace("null", "NaN");
  const { edit, text } = await toolsOn(t, before);
  await edit("</ one Ü", "</ é Ü");
  assert.equal(text(), before.replace("one", "\\u00E9"));
});

test("a source keeps its own line endings, and a list its own strings", async (t) => {
  const saved = (...sources) => notebook(...sources.map((source) => ({ ...code(""), source })));
  const { edit, text } = await toolsOn(t, saved(["one\r\n", "two"], ["le", "ft\nright\n", ""]));
  await edit("one\ntwo", "one\nhalf\ntwo");
  await edit("right", "over");
  assert.equal(text(), saved(["one\r\n", "half\r\n", "two"], ["le", "ft\nover\n", ""]));
});

test("the other file tools say when they leave no notebook", async (t) => {
  const before = notebook(code("a = 1", [stream("x".repeat(2 << 20))]), code("b = 2"));
  const { ok, fails, root, text } = await toolsOn(t, before);
  const shown = (await readDocument(join(root, path))).markdown;
  assert.match(await fails("write", { path, content: shown, overwrite: true }), /A notebook is JSON/);
  for (const [name, input] of [
    ["write", { path, content: "b = 2\n", overwrite: true }],
    ["write", { path: "new.ipynb", content: '{"cells": []}' }],
    ["apply_patch", patchOf(`*** Update File: ${path}\n-    "b = 2"\n+    b = 3`)],
    ["replace", { pattern: "b = 2", replacement: 'b = "2"', literal: true }],
  ])
    assert.match(await ok(name, { ...input, dry_run: true }), /add 1 syntax error: \w+.ipynb:.* not a valid notebook/);
  assert.doesNotMatch(await ok("replace", { pattern: "b = 2", replacement: "b = 3", literal: true }), /syntax/);
  assert.equal(text(), before.replace("b = 2", "b = 3"));
});

const PIECES = ["a", "b", "ab", "(", '"', "\\", "\\n", "\n", "\n", "\n\n", "é", "😀", "\x1b", "/", "\u2028x"];

/** A way to save sources. Its outputs and metadata hold what the first sources did. */
function producer({ pick, chance }, first) {
  const [indent, ending, bom] = [pick([0, 1, 2, "\t"]), pick(["\n", "\r\n"]), pick(["", "\ufeff"])];
  const [isAscii, isSpaced, asList] = [chance(0.3), chance(0.5), first.map(() => chance(0.7))];
  const escape = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return (sources) => {
    const cells = sources.map((source, at) => ({
      ...code("", [stream(first[at])]),
      metadata: { title: `é${first[at]}` },
      source: asList[at] ? linesOf(source) : source,
    }));
    let text = JSON.stringify(notebookOf(cells), null, indent);
    if (!indent && isSpaced) text = text.replace(/[,:]/g, "$& ");
    return bom + (isAscii ? text.replace(/[^\0-\x7f]/g, escape) : text).replaceAll("\n", ending);
  };
}

test("a random edit gives the bytes that the producer would write for the edit of plain text", async (t) => {
  const root = tree(t);
  const [file, plain] = [join(root, path), join(root, "cell.txt")];
  const outcome = (promise) => promise.then(() => undefined).catch((error) => error.code);
  let applied = 0;
  for (let seed = 0; seed < 400; seed++) {
    const dice = random(seed);
    const textOf = (most) => dice.some(most, () => dice.pick(PIECES)).join("");
    const sources = [`a${textOf(12)}`, ...dice.some(2, () => textOf(12))];
    const characters = [...dice.pick(sources.filter(Boolean))];
    const start = dice.below(characters.length);
    const oldText = characters.slice(start, start + 1 + dice.below(12)).join("");
    const edit = { oldText, newText: textOf(4), replaceAll: dice.chance(0.5) };
    const save = producer(dice, sources);

    const [expected, refusals] = [[...sources], []];
    for (const [at, source] of sources.entries()) {
      if (!source.includes(oldText)) continue;
      writeFileSync(plain, source);
      refusals.push(await outcome(editFile(plain, edit)));
      expected[at] = readFileSync(plain, "utf8");
    }
    const asRead = sources.map((source) => source.replace(/[^\n]$/, "$&\n"));
    const isAmbiguous = !edit.replaceAll && asRead.filter((source) => source.includes(oldText)).length > 1;
    const refusal = isAmbiguous ? "ERR_AMBIGUOUS" : refusals.find(Boolean);
    writeFileSync(file, save(sources));
    assert.equal(await outcome(editFile(file, edit)), refusal, `seed ${seed}`);
    assert.equal(readFileSync(file, "utf8"), save(refusal ? sources : expected), `seed ${seed}`);
    if (!refusal) applied++;
  }
  assert.ok(applied > 250, `${applied} edits applied`);
});
