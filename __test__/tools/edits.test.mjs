// `edit` with a list.
import assert from "node:assert/strict";
import { test } from "node:test";
import { toolsFor } from "../support/tools.mjs";

const FILES = { a: "one\ntwo\nthree\ntwo\n" };
const pair = (old_text, new_text, more) => ({ old_text, new_text, ...more });

test("a list of edits is one step, however it is typed", async (t) => {
  const { ok, file } = await toolsFor(t, FILES);
  const [first, second] = [pair("one", "1"), pair("two", "", { replace_all: true })];
  for (const input of [
    { edits: [first, second] },
    { edits: JSON.stringify([second, first]) },
    {
      edits: [
        { oldText: "one", newText: 1 },
        { old_string: "two", new_string: "", replaceAll: "true" },
      ],
    },
    { ...first, edits: second },
    { ...first, edits: [first, second] },
    { ...pair("", ""), replace_all: false, edits: [{ ...first, replace_all: null }, second] },
    { ...pair(null, null), edits: [first, second] },
  ]) {
    assert.match(await ok("edit", { path: "a", ...input }), /^Edited a \(\+3 -3\)\n[^[]*\[step \d+: modified a]$/);
    assert.equal(file("a"), "1\n\nthree\n\n");
    await ok("undo");
    assert.equal(file("a"), FILES.a);
  }
  await ok("edit", { path: "a", ...first, edits: [] });
  assert.equal(file("a"), "1\ntwo\nthree\ntwo\n");
});

test("an error names the edit that failed, and no edit is made", async (t) => {
  const { fails, file } = await toolsFor(t, FILES);
  const good = pair("one", "uno");
  for (const [input, expected] of [
    [{ edits: [good, pair("four", "4")] }, /^edits\[1]\.old_text was not found[^]*\nNo edit was made/],
    [{ edits: [pair("four", "4")] }, /^edits\[0]\.old_text was not found/],
    [{ ...good, edits: [pair("two", "2")] }, /^edits\[0]\.old_text .*set replace_all/],
    [{ ...pair("four", "4"), edits: [good] }, /^old_text was not found/],
    [{ edits: [good, pair("uno", "eins")] }, /join edits that build on each other, or make two calls\.$/],
    [{ edits: [good, pair("one\ntwo", "")] }, /^edits\[0] and edits\[1] overlap at line 1 .*Make them one edit\n/],
    [{ ...good, edits: [pair("one\ntwo", "")] }, /^old_text and edits\[0] overlap/],
    [{ edits: [good, pair("", "x")] }, /^edits\[1]\.old_text is empty/],
    [
      { edits: [good, { old_text: "three" }] },
      /^edits\[1]: new_text is missing\. Each takes: old_text, new_text, replace_all\.$/,
    ],
    [{ edits: [{ ...good, path: "b" }] }, /^edits\[0]: Nothing was done: unknown input "path"/],
    [{ edits: [good, null] }, /^edits\[1]: old_text is missing/],
    [{ edits: "one" }, /^edits must be a list of objects with old_text, new_text, replace_all/],
    [{ edits: [good], replace_all: true }, /^replace_all has no old_text beside it/],
    [{ edits: [good], old_text: "three" }, /^new_text is missing/],
    [{ edits: [good], new_text: "3" }, /^old_text is missing/],
    [{ edits: [] }, /^old_text is missing/],
  ]) {
    assert.match(await fails("edit", { path: "a", ...input }), expected);
    assert.equal(file("a"), FILES.a);
  }
});

test("an edit leaves the new text of an earlier one alone, and says so", async (t) => {
  const { ok, file } = await toolsFor(t, FILES);
  const text = await ok("edit", { path: "a", edits: [pair("one", "two"), pair("two", "2", { replace_all: true })] });
  assert.match(text, /\[edits\[1]\.old_text is also in edits\[0]\.new_text, and was left there/);
  assert.equal(file("a"), "two\n2\nthree\n2\n");
});

test("an error names the file from the working folder", async (t) => {
  const { fails, root } = await toolsFor(t, { "src/a": FILES.a, "src/b": "\0" });
  for (const input of [
    pair("four", "4"),
    { edits: [pair("four", "4")] },
    { edits: [pair("two", "2")] },
    { edits: [pair("one\ntwo", "1"), pair("one", "2")] },
    { path: "src/b", edits: [pair("one", "1")] },
  ]) {
    const text = await fails("edit", { path: "src/a", ...input });
    assert.ok(/(^| )src\/[ab]\b/.test(text) && !text.includes(root), text);
  }
});
