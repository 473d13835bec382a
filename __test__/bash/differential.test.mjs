import assert from "node:assert/strict";
import { test } from "node:test";
import { parseCommand } from "agent-natives";
import { needsLinux, needsPrograms, random } from "../support/fixtures.mjs";
import { generate } from "./support/generate.mjs";
import { describes, PROGRAMS, realBash } from "./support/real-bash.mjs";

const TEXTS = 500;
const needed = { ...needsPrograms(...PROGRAMS), ...needsLinux("it compares with GNU's programs and a recent bash") };

for (let seed = 0; seed < Number(process.env.TEST_SEEDS ?? 2); seed++) {
  test(`whatever bash runs or writes is listed, or the result is incomplete (seed ${seed})`, needed, (t) => {
    const [run, dice] = [realBash(t), random(seed)];
    const missed = [];
    let [completeTexts, textsThatRan] = [0, 0];
    for (let count = 0; count < TEXTS; count++) {
      const text = generate(dice);
      const { commands, complete } = parseCommand(text);
      if (!complete) continue;
      const { ran, created } = run(text);
      const targets = commands.flatMap(({ redirects }) => redirects.map(({ target }) => target));
      const unlisted = [
        ...ran.filter((words) => !commands.some(({ argv }) => describes(argv, words))),
        ...created.filter((name) => !targets.includes(name) && !targets.includes(null)),
      ];
      if (unlisted.length > 0) missed.push({ text, unlisted });
      completeTexts++;
      if (ran.length > 0) textsThatRan++;
    }
    t.diagnostic(`${completeTexts} of ${TEXTS} texts are complete, and ${textsThatRan} ran a stand-in`);
    assert.deepEqual(missed, []);
    assert.ok(completeTexts > TEXTS / 2 && textsThatRan > completeTexts / 2);
  });
}
