// Correct edits and patches, from generated files and from this project's history, and the slips that models make in them.
import { spawnSync } from "node:child_process";
import { diff } from "agent-natives";
import { packageRoot } from "../../support/fixtures.mjs";

const isBlank = (line) => line.trim() === "";
const indentOf = (line) => /^[ \t]*/.exec(line)[0];
export const textOf = (lines) => lines.map((line) => `${line}\n`).join("");

/** Each gives the lines that open a function, open a block, hold a statement and close a block. */
const LANGUAGES = [
  { unit: "    ", define: (name) => `def ${name}(items):`, open: (n) => `if flag_${n}:`, say: (n) => `total += ${n}` },
  { unit: "  ", define: (name) => `${name}:`, open: (n) => `group_${n}:`, say: (n) => `key_${n}: true` },
  ...["  ", "\t"].map((unit) => ({
    unit,
    define: (name) => `function ${name}(items) {`,
    open: (n) => `if (flag_${n}) {`,
    say: (n) => `call(${n});`,
    close: "}",
  })),
];

/** Two versions of a file, in which some functions have the same body. */
export function generatedChange({ below, chance, pick }) {
  const { unit, define, open, say, close } = pick(LANGUAGES);
  const indented = (head, body) => [head, ...body.map((line) => unit + line), ...(close ? [close] : [])];
  const statement = (depth) =>
    depth < 2 && chance(0.25) ? { head: open(below(1e4)), body: body(depth + 1) } : say(below(1e4));
  const body = (depth, least = 1) => Array.from({ length: least + below(4) }, () => statement(depth));
  const changed = (items, depth) =>
    items.flatMap((item) => {
      if (chance(0.9)) return item.body ? { ...item, body: changed(item.body, depth + 1) } : item;
      const wrapped = { head: open(below(1e4)), body: [item] };
      return pick([
        [statement(depth)],
        [item, statement(depth)],
        [statement(depth), item],
        [wrapped],
        item === items[0] ? [item] : [],
      ]);
    });
  const render = (items) => items.flatMap((item) => (item.body ? indented(item.head, render(item.body)) : item));
  const twin = body(0, 8);
  const bodies = Array.from({ length: 3 + below(3) }, () => (chance(0.6) ? twin : body(0, 3)));
  const file = (bodies) =>
    textOf(bodies.flatMap((items, index) => [...indented(define(`task_${index}`), render(items)), ""]).slice(0, -1));
  const [before, after] = [file(bodies), file(bodies.map((items) => changed(items, 0)))];
  return before === after ? generatedChange({ below, chance, pick }) : { before, after };
}

// In a container, the checkout may be another user's.
const git = (args, input) =>
  spawnSync("git", ["-c", "safe.directory=*", ...args], { cwd: packageRoot, input, maxBuffer: 1 << 30 }).stdout;

export const hasHistory = () => String(git(["rev-parse", "--is-shallow-repository", "--show-cdup"])).trim() === "false";

/** Files as they were before and after a commit. */
export function historicChanges(count) {
  // The oldest commits stay the same, and with them the test.
  const log = git(["log", "--reverse", "--format=", "--no-renames", "--diff-filter=M", "--raw", "--no-abbrev"]);
  const pairs = [...String(log).matchAll(/^:100\d+ \d+ (\w+) (\w+) M\t(?!.*lock)/gm)].slice(0, count);
  const blobs = git(["cat-file", "--batch"], pairs.map(([, from, to]) => `${from}\n${to}\n`).join(""));
  let read = 0;
  function next() {
    const start = blobs.indexOf("\n", read) + 1;
    read = start + Number(blobs.toString("latin1", read, start).split(" ")[2]) + 1;
    return blobs.toString("utf8", start, read - 1);
  }
  const isPlain = (text) => text.endsWith("\n") && !/[\0\r\ufffd]/.test(text);
  return pairs
    .map(() => ({ before: next(), after: next() }))
    .filter(({ before, after }) => before !== after && isPlain(before) && isPlain(after));
}

/** With the line above each that git would print as its heading. */
export async function hunksOf({ before, after }, context) {
  const lines = before.split("\n");
  return (await diff(before, after, { context })).hunks.map((hunk) => {
    const above = lines.slice(0, hunk.oldStart - Math.min(1, hunk.oldLines));
    return { ...hunk, heading: above.findLast((line) => /^[a-z_$]/i.test(line))?.trimEnd() ?? "" };
  });
}

const header = ({ oldStart, oldLines, newStart, newLines, heading }) =>
  `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@ ${heading}`.trimEnd();
export const unified = (hunks) =>
  textOf(["--- a/f", "+++ b/f", ...hunks.flatMap((hunk) => [header(hunk), ...hunk.lines])]);
export const envelope = (hunks) =>
  textOf([
    "*** Begin Patch",
    "*** Update File: f",
    ...hunks.flatMap((hunk) => [`@@ ${hunk.heading}`, ...hunk.lines]),
    "*** End Patch",
  ]);

const withLines = (hunk, change) => ({ ...hunk, lines: change(hunk.lines) });
const inOne = (rng, hunks, change) => {
  const chosen = rng.pick(hunks);
  return hunks.map((hunk) => (hunk === chosen ? change(hunk) : hunk));
};
const commonIndent = (lines) =>
  lines
    .filter((line) => !isBlank(line))
    .map(indentOf)
    .reduce(
      (one, other) => (other.startsWith(one) ? one : one.startsWith(other) ? other : ""),
      lines.map(indentOf).find(Boolean) ?? "",
    );
const without = (indent) => (line) => (line.startsWith(indent) ? line.slice(indent.length) : line);
const dedented = (signs) => (lines) => {
  const strip = without(commonIndent(lines.map((line) => line.slice(1))));
  return lines.map((line) => (signs.includes(line[0]) ? line[0] + strip(line.slice(1)) : line));
};
const asSpaces = (line) => line.replace(/^\t+/, (tabs) => "    ".repeat(tabs.length));
const anyFormat = (slip) => (rng, hunks) => rng.pick([unified, envelope])(slip(rng, hunks));
const inOneHunk = (change) =>
  anyFormat((rng, hunks) => inOne(rng, hunks, (hunk) => withLines(hunk, (lines) => change(lines, rng))));

/** Each makes a patch of correct hunks. It gives nothing if it does not fit them. */
export const PATCH_SLIPS = {
  "all context lacks its sign": anyFormat((_, hunks) =>
    hunks.map((hunk) => withLines(hunk, (lines) => lines.map(without(" ")))),
  ),
  "one line lacks its sign": inOneHunk((lines, { below }) => {
    // Without its sign, a line may be another one that is valid, and an empty one may be the gap after a hunk.
    const at = below(lines.length);
    return /^.($|[-+]|@@)/.test(lines[at]) ? lines : lines.with(at, lines[at].slice(1));
  }),
  "the last added lines lack their sign": anyFormat((rng, hunks) =>
    inOne(rng, hunks, (hunk) => {
      const kept = hunk.lines.slice(0, hunk.lines.findLastIndex((line) => line[0] !== " ") + 1);
      const cut = hunk.lines.length - kept.length;
      if (!/^\+\s*[^-+\s]/.test(kept.at(-1))) return hunk;
      return {
        ...hunk,
        oldLines: hunk.oldLines - cut,
        newLines: hunk.newLines - cut,
        lines: kept.with(-1, kept.at(-1).slice(1)),
      };
    }),
  ),
  "a hunk lacks its indentation": inOneHunk(dedented(" -+")),
  "only its old lines lack their indentation": inOneHunk(dedented(" -")),
  "tabs are typed as spaces": inOneHunk((lines) =>
    lines.some((line) => /^[ -]\t/.test(line)) ? lines.map((line) => line[0] + asSpaces(line.slice(1))) : lines,
  ),
  "every number is off alike": ({ below }, hunks) => {
    const by = 1 + below(30);
    return unified(hunks.map((hunk) => ({ ...hunk, oldStart: hunk.oldStart + by, newStart: hunk.newStart + by })));
  },
  "a number is wrong": (rng, hunks) =>
    unified(inOne(rng, hunks, (hunk) => ({ ...hunk, oldStart: 1 + rng.below(2 * hunk.oldStart) }))),
  "a count is wrong": (rng, hunks) =>
    unified(
      inOne(rng, hunks, (hunk) => ({
        ...hunk,
        oldLines: Math.max(1, hunk.oldLines + rng.below(5) - 2),
        newLines: Math.max(1, hunk.newLines + rng.below(5) - 2),
      })),
    ),
  "the end is cut off": ({ below, chance }, hunks) => {
    const [whole, lines] = [unified(hunks), hunks.at(-1).lines];
    // With only a part of its last line missing, a hunk is as its header says.
    const cut = whole.slice(0, -1 - lines.at(-1).length - below(textOf(lines.slice(0, -1)).length));
    return chance(0.5) ? cut : cut.slice(0, cut.lastIndexOf("\n") + 1);
  },
  "the end of an envelope is cut off": ({ below }, hunks) => envelope(hunks).slice(0, -2 - below(100)),
  "the hunks are out of order": anyFormat(({ below }, hunks) =>
    hunks
      .map((hunk) => [below(100), hunk])
      .sort(([one], [other]) => one - other)
      .map(([, hunk]) => hunk),
  ),
  "a heading names another function": (rng, hunks) =>
    unified(inOne(rng, hunks, (hunk) => ({ ...hunk, heading: rng.pick(hunks).heading }))),
  "an end mark stands in the wrong place": ({ below, pick }, hunks) => {
    const [format, mark] = pick([
      [envelope, "*** End Patch"],
      [envelope, "*** Begin Patch"],
      [envelope, "*** End of File"],
      [unified, "```"],
      [unified, "*** End Patch"],
    ]);
    const lines = format(hunks).split("\n");
    return lines.toSpliced(2 + below(lines.length - 2), 0, mark).join("\n");
  },
  "a fence closes too early": ({ below }, hunks) => {
    const lines = unified(hunks).split("\n");
    return ["```diff", ...lines.toSpliced(2 + below(lines.length - 2), 0, "```")].join("\n");
  },
};

/** The edit that a hunk stands for, as lines. */
export const editOf = ({ lines }) =>
  ["+", "-"].map((other) => lines.filter((line) => line[0] !== other).map((line) => line.slice(1)));

/** Each changes the old and the new lines of a correct edit. */
export const EDIT_SLIPS = {
  "both texts lack their indentation": (old, added) =>
    [old, added].map((lines) => lines.map(without(commonIndent([...old, ...added])))),
  "the old text lacks its indentation": (old, added) => [old.map(without(commonIndent(old))), added],
  "both texts have too much of it": (old, added) =>
    [old, added].map((lines) => lines.map((line) => line && (indentOf(old[0]) || "  ") + line)),
  "the first old line lacks it": (old, added) => [old.with(0, old[0].trimStart()), added],
  "tabs are typed as spaces": (old, added) =>
    old.some((line) => line[0] === "\t") ? [old, added].map((lines) => lines.map(asSpaces)) : [old, added],
  "tabs are typed as spaces, a level too few": (old, added) =>
    [...old, ...added].every((line) => isBlank(line) || line[0] === "\t")
      ? [old, added].map((lines) => lines.map(without("\t")).map(asSpaces))
      : [old, added],
};
