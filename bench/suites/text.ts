import assert from "node:assert/strict";
import { sanitizeText, visibleWidth, wrapTextWithAnsi } from "agent-natives";
import stringWidth from "string-width";
import wrapAnsi from "wrap-ansi";
import { compare, limit, median, time } from "../measure.js";
import { piNatives } from "../peers.js";

const pi = piNatives<{
  visibleWidth(text: string, tabWidth: number): number;
  wrapTextWithAnsi(text: string, width: number, tabWidth: number): string[];
}>();

// No row ends inside the Japanese, where we may break and the peers do not.
const mixed =
  "\x1b[1;32m✔ passed\x1b[0m \x1b[33m日本語の表示 テスト\x1b[0m src/layout.ts 🚀 built in \x1b[38;5;208m42 ms\x1b[0m 👍🏽 and ready to run";
const ascii = "The quick brown fox jumps over the lazy dog, and then it naps in the midday sun.";
assert.deepEqual(
  [mixed, ascii].map((line) => stringWidth(line)),
  [80, 80],
);

const repeated =
  <T>(times: number, run: () => T) =>
  (): T => {
    for (let count = 1; count < times; count++) run();
    return run();
  };

/** Contenders differ in which escapes they repeat and in trailing spaces, so the words of each row are compared. */
const words = (run: () => string[]) => (): string[] => run().map((row) => sanitizeText(row).trim());

for (const [name, line, target] of [
  ["colour, CJK and emoji", mixed, 0.8],
  ["ASCII", ascii, undefined],
] as const) {
  const per = 20_000;
  await compare(
    `\`visibleWidth\`, 80 columns of ${name}`,
    repeated(per, () => visibleWidth(line, 4)),
    { "pi-natives": { run: repeated(per, () => pi.visibleWidth(line, 4)), target } },
    { per },
  );
  await compare(
    `\`wrapTextWithAnsi\` to 30, ${name}`,
    words(repeated(per, () => wrapTextWithAnsi(line, 30, 4))),
    { "pi-natives": { run: words(repeated(per, () => pi.wrapTextWithAnsi(line, 30, 4))), target } },
    { per },
  );
}

const per = 500;
await compare(
  "`visibleWidth`, 80 columns of colour, CJK and emoji",
  repeated(per, () => visibleWidth(mixed)),
  { "string-width": { run: repeated(per, () => stringWidth(mixed)) } },
  { per },
);
await compare(
  "`wrapTextWithAnsi` to 30, colour, CJK and emoji",
  words(repeated(per, () => wrapTextWithAnsi(mixed, 30))),
  { "wrap-ansi": { run: words(repeated(per, () => wrapAnsi(mixed, 30, { hard: true }).split("\n"))) } },
  { per },
);

async function wrapTime(lines: number): Promise<number> {
  const text = `${mixed} `.repeat(lines);
  const times: number[] = [];
  for (let round = 0; round < 3; round++) {
    globalThis.gc?.();
    times.push((await time(() => wrapTextWithAnsi(text, 80)))[0]);
  }
  return median(times);
}
for (const lines of [5_000, 50_000]) {
  const [many, few] = [10 * lines, lines].map((count) => count.toLocaleString("en"));
  limit(
    `time to wrap ${many} lines over that for ${few}`,
    (await wrapTime(10 * lines)) / (await wrapTime(lines)),
    20,
    "×",
  );
}
