// The rule of undo, after any calls and outside writes. TEST_TOOLS is the path of another build's `dist/tools.js`.
import assert from "node:assert/strict";
import { test } from "node:test";
import { unixOnly } from "../support/files.mjs";
import { needsPrograms, tree } from "../support/fixtures.mjs";
import { checkRandomSteps } from "./support/random-steps.mjs";

const { createTools } = await import(process.env.TEST_TOOLS ?? "agent-natives/tools");
const options = { ...unixOnly, ...needsPrograms("git", "tar", "gzip", "truncate") };

for (let seed = 0; seed < Number(process.env.TEST_SEEDS ?? 6); seed++) {
  test(`an undo is whole or changes nothing, and loses nothing: seed ${seed}`, options, async (t) => {
    const { whole, part, refused } = await checkRandomSteps(createTools, tree(t), seed, 150);
    t.diagnostic(`${whole} whole, ${part} in part, ${refused} refused`);
    assert.ok(whole > 0 && refused > 0);
  });
}
