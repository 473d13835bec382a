// A correct edit or patch applies. One with a slip gives the intended file or a refusal, and never a third thing.
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { applyPatch, editFile } from "agent-natives";
import { git } from "../support/files.mjs";
import { needs, needsPrograms, random, tree } from "../support/fixtures.mjs";
import {
  EDIT_SLIPS,
  editOf,
  envelope,
  generatedChange,
  hasHistory,
  historicChanges,
  hunksOf,
  PATCH_SLIPS,
  textOf,
  unified,
} from "./support/random-slips.mjs";

const COUNT = Number(process.env.TEST_SLIPS ?? 150);
const SOURCES = {
  "generated files": {
    changes: () => Array.from({ length: COUNT }, (_, seed) => generatedChange(random(seed))),
    options: needsPrograms("git"),
  },
  "this project's history": {
    changes: () => historicChanges(COUNT),
    options: needs(hasHistory(), "it needs the project's whole history"),
  },
};
const occurrences = (text, part) => (text.includes(part) ? 1 + Number(text.includes(part, text.indexOf(part) + 1)) : 0);

/** Tries changes to one file, and counts their outcomes by kind. */
function trials(t) {
  const cwd = tree(t);
  const [path, counts, faults] = [join(cwd, "f"), {}, []];
  async function attempt(kind, { before, after }, input, { mustApply = false } = {}) {
    fs.writeFileSync(path, before);
    const error = await (typeof input === "string" ? applyPatch(input, { cwd }) : editFile(path, input)).then(
      () => undefined,
      (error) => error,
    );
    counts[kind] ??= { applied: 0, refused: 0 };
    counts[kind][error ? "refused" : "applied"]++;
    const hasLine = error && [error.line, error.lines?.[0], error.closest?.line].some((line) => line > 0);
    const isRight =
      fs.readFileSync(path, "utf8") === (error ? before : after) &&
      (!error || (!mustApply && (hasLine || /line \d/.test(error.message))));
    if (!isRight)
      faults.push(
        `${kind}: ${error?.message ?? "a wrong file"}\n${typeof input === "string" ? input : JSON.stringify(input)}`,
      );
    return error;
  }
  function conclude(leastApplied) {
    for (const [kind, { applied, refused }] of Object.entries(counts))
      t.diagnostic(`${kind}: ${applied} applied, ${refused} refused`);
    assert.equal(faults.length, 0, faults[0]);
    // Refusing everything would be safe too.
    for (const [kind, share] of Object.entries(leastApplied))
      assert.ok(counts[kind].applied >= share * (counts[kind].applied + counts[kind].refused), kind);
  }
  return { cwd, attempt, conclude };
}

for (const [source, { changes, options }] of Object.entries(SOURCES)) {
  test(`patches from ${source}`, options, async (t) => {
    const { cwd, attempt, conclude } = trials(t);
    for (const [seed, change] of changes().entries()) {
      const [rng, hunks] = [random(seed), await hunksOf(change, 3)];
      const isUnique = (hunk) => occurrences(`\n${change.before}`, `\n${textOf(editOf(hunk)[0])}`) === 1;
      await attempt("correct", change, unified(hunks), { mustApply: true });
      await attempt(
        "correct, with less context",
        change,
        `diff --git a/f b/f\nindex 1..2\n${unified(await hunksOf(change, seed % 3))}`,
        { mustApply: true },
      );
      // Without numbers, a hunk means the first place after its anchor.
      const isFirst = (hunk) => {
        const above = change.before.split("\n").slice(0, hunk.oldStart + hunk.oldLines - 2);
        return !`\n${textOf(above.slice(above.slice(0, hunk.oldStart).lastIndexOf(hunk.heading) + 1))}`.includes(
          `\n${textOf(editOf(hunk)[0])}`,
        );
      };
      if (!hunks.every(isFirst)) continue;
      const isNamed = (hunk) => isUnique(hunk) || occurrences(change.before, hunk.heading) === 1;
      await attempt("correct, in an envelope", change, envelope(hunks), { mustApply: hunks.every(isNamed) });
      if (hunks.every(isUnique)) {
        const moved = hunks.map((hunk) => ({
          ...hunk,
          oldStart: hunk.oldStart + 3 * Number(hunk.oldStart > 1),
          newStart: hunk.newStart + 3 * Number(hunk.oldStart > 1),
        }));
        fs.writeFileSync(join(cwd, "f"), change.before);
        git(cwd, ["apply", "--whitespace=nowarn"], unified(moved));
        await attempt(
          "as git takes it",
          { ...change, after: fs.readFileSync(join(cwd, "f"), "utf8") },
          unified(moved),
          { mustApply: true },
        );
      }
      const correct = [unified(hunks), envelope(hunks)];
      for (const [kind, slip] of Object.entries(PATCH_SLIPS)) {
        const patch = slip(rng, hunks);
        if (!correct.includes(patch)) await attempt(kind, change, patch);
      }
    }
    conclude({ "every number is off alike": 0.6, "a count is wrong": 0.7, "a hunk lacks its indentation": 0.7 });
  });

  test(`edits from ${source}`, options, async (t) => {
    const { attempt, conclude } = trials(t);
    for (const [seed, { before, after }] of changes().entries()) {
      for (const hunk of (await hunksOf({ before, after }, seed % 2)).slice(0, 4)) {
        let [old, added] = editOf(hunk);
        const lines = before.split("\n").slice(0, -1);
        // New lines go after the line above them.
        if (old.length === 0 && hunk.oldStart > 0)
          [old, added] = [[lines[hunk.oldStart - 1]], [lines[hunk.oldStart - 1], ...added]];
        if (textOf(old).trim() === "" || occurrences(before, textOf(old).slice(0, -1)) > 1) continue;
        const change = { before, after: textOf(lines.toSpliced(hunk.oldStart - 1, old.length, ...added)) };
        const end = seed % 4 < 2 || added.length === 0 ? undefined : -1;
        const edit = (texts) => ({ oldText: textOf(texts[0]).slice(0, end), newText: textOf(texts[1]).slice(0, end) });
        await attempt("correct", change, edit([old, added]), { mustApply: true });
        const indent = /^[ \t]+/.exec(old[0])?.[0];
        if (indent && added[0]?.startsWith(indent))
          await attempt(
            "correct, from the first word",
            change,
            edit([old, added].map((lines) => lines.with(0, lines[0].slice(indent.length)))),
          );
        for (const [kind, slip] of Object.entries(EDIT_SLIPS)) {
          const slipped = edit(slip(old, added));
          // With a slip, a text may be a correct one for another place.
          const isElsewhere = before.includes(slipped.oldText) && !textOf(old).includes(slipped.oldText);
          if (slipped.oldText !== edit([old, added]).oldText && !isElsewhere) await attempt(kind, change, slipped);
        }
      }
    }
    conclude({
      "correct, from the first word": 0.85,
      "both texts lack their indentation": 0.5,
      "both texts have too much of it": 0.5,
    });
  });
}
