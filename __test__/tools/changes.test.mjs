// What `changes` and the line at the end of a result show.
import assert from "node:assert/strict";
import { test } from "node:test";
import { unixOnly } from "../support/files.mjs";
import { needsPrograms } from "../support/fixtures.mjs";
import { patchOf, projectFor, toolsFor } from "../support/tools.mjs";

test("changes lists the files, and then the diff, of the calls that changed something", unixOnly, async (t) => {
  const { ok, fails } = await toolsFor(t, { a: "1\n", "b[1]": "b\n", b1: "other\n" });
  assert.equal(await ok("changes"), "No call has changed any file.");
  await ok("edit", { path: "a", old_text: "1", new_text: "2" });
  const text = await fails("bash", {
    command: "echo 3 > a; rm 'b[1]'; mkdir d e; echo new > d/c; chmod 600 b1; false",
  });
  assert.equal(text, "[exit 1]\n[step 2: modified a, b1; added d/c, e/; deleted b[1]]");
  await ok("bash", { command: "ls" });
  assert.match(
    await ok("changes"),
    /^# bash .*\(step 2\)\nmodified a\nmodified b1 \(mode 6\d\d to 600\)\ndeleted b\[1]\nadded d\/c\nadded e\/\n[^]*^-2\n\+3\n[^]*steps=2]$/m,
  );
  assert.match(
    await ok("changes", { steps: 2 }),
    /^# edit a \(step 1\)\nmodified a\n# bash[^]*# The diff of step 1\n[^]*-1\n\+2\n# The diff of step 2/,
  );
  assert.doesNotMatch(await ok("changes", { paths: "d" }), /^(modified|deleted|-2)/m);
  assert.match(await ok("changes", { paths: "nowhere" }), /Nothing changed at those paths/);
  await ok("undo");
  assert.match(await ok("changes", { step: 2 }), /\(step 2; taken back by step 3\)/);
  assert.match(await ok("changes"), /^# undo of step 2 \(step 3\)[^]*^-3\n\+2$/m);
  assert.match(await fails("changes", { step: 4 }), /no step 4/);
});

test(
  "following offset gives every line once, and each result ends with its step, within the limit",
  unixOnly,
  async (t) => {
    const files = Object.fromEntries(Array.from({ length: 40 }, (_, n) => [`src/é-${n}`, `one ${n}\ntwo ${n}\n`]));
    const pages = [];
    for (const maxOutputChars of [200, 1000, 30_000]) {
      const { ok } = await toolsFor(t, files, { maxOutputChars });
      const removed = await ok("bash", { command: "seq 9000; rm -r src" });
      assert.match(removed, /\[exit 0]\n\[step 1: deleted .*(more|40 files)]$/);
      const lines = [];
      for (let offset = 0; offset !== undefined;) {
        const text = await ok("changes", { offset });
        assert.ok(text.length <= maxOutputChars && removed.length <= maxOutputChars);
        lines.push(...text.split("\n").filter((line) => !line.startsWith("[")));
        offset = /offset=(\d+)]$/.exec(text)?.[1];
      }
      pages.push(lines);
    }
    assert.equal(pages[2].length, 1 + 40 * 8);
    assert.deepEqual([pages[0], pages[1]], [pages[2], pages[2]]);
  },
);

test(
  "an ignored file's content shows only when paths names it",
  { ...unixOnly, ...needsPrograms("git") },
  async (t) => {
    for (const [name, input, path] of [
      ["bash", { command: "echo MORE=1 >> .env" }, ".env"],
      ["bash", { command: "mv .env settings" }, "settings"],
      ["bash", { command: "cp run.log copy" }, "copy"],
      ["edit", { path: "run.log", old_text: "token", new_text: "key" }, "run.log"],
      ["edit", { path: "app/data/db", old_text: "rows", new_text: "row" }, "app/data/db"],
      ["apply_patch", patchOf("*** Update File: run.log\n*** Move to: moved\n@@\n+more\n token made-up"), "moved"],
    ]) {
      const { ok } = await projectFor(t);
      await ok(name, input);
      await ok("undo");
      for (const paths of [undefined, ".", "app"])
        assert.doesNotMatch(await ok("changes", { steps: 2, paths }), /^[-+ ].*made-up/m);
      assert.match(await ok("changes", { step: 1 }), RegExp(`^\\w+ ${path} \\(may be secret`, "m"));
      assert.match(await ok("changes", { step: 1, paths: path }), /^[-+ ].*made-up/m);
    }
  },
);

test(
  "a copy of .env stays secret through later moves and changes",
  { ...unixOnly, ...needsPrograms("git") },
  async (t) => {
    const { ok } = await projectFor(t);
    for (const command of [
      "mv .env off",
      "mv off .env",
      "echo MORE=made-up >> .env; cp .env copy",
      "echo KEY=other > .env",
      "echo LAST=1 >> copy",
      "rm copy",
    ]) {
      await ok("bash", { command });
      assert.doesNotMatch(await ok("changes"), /^[-+ ].*made-up/m, command);
    }
    await ok("bash", { command: "echo made-up > copy" });
    assert.match(await ok("changes"), /^\+made-up/m);
  },
);
