// Seeded trees, ignore rules and searches.
const FOLDERS = ["a", "b", "a-b", "a.d", "B", ".dot", "gen", "top", "é", "x y"];
const FILES = ["b.c", "a.log", "A.log", "main.rs", ".env", "f1", "f22", "{a,b}", "#x", "!y", "語.txt", "a b"];
const WORDS = [
  "foo",
  "Foo",
  "bar",
  "foobar",
  "été",
  "ÉTÉ",
  "a.b",
  "x_1",
  "42",
  "  ",
  ";",
  "\u212aelvin",
  "kelvin",
  "語語語",
];
const PATTERNS = [
  "foo",
  "Foo",
  "été",
  "a.b",
  "^foo",
  ";$",
  "^$",
  "\\d+",
  "foo|bar",
  "(foo)?bar",
  "\\bbar",
  "\\s+$",
  "[a-z]+_1",
  "kelvin",
  "語語",
  "fo{2}b?ar|x_1",
];
const RULES = [
  "*.log",
  "!a.log",
  "/a",
  "a/",
  "b",
  "!b/",
  "gen/*",
  "!gen/f1",
  "**/b/f1",
  "a/**",
  "a/**/b.c",
  "f?",
  "f[0-9]*",
  "f[[:digit:]]",
  "[!a]*.c",
  "{a,b}",
  "\\#x",
  "\\!y",
  "# comment",
  "a b",
  "x y/",
  ".*",
  "!*/",
  "é",
  "*.txt  ",
  "/*/f22",
  "a**",
  "[",
  "",
];

export const randomFolder = (rng) => rng.some(3, () => `${rng.pick(FOLDERS)}/`).join("");
export const randomFile = (rng) => randomFolder(rng) + rng.pick(FILES);
export const randomRules = (rng) => rng.some(5, () => rng.pick(RULES)).join(rng.pick(["\n", "\r\n"]));

export function randomText(rng) {
  const lines = rng.some(6, () => rng.some(3, () => rng.pick(WORDS)).join(" "));
  return lines.join("\n") + rng.pick(["", "\n"]);
}

export function randomFiles(rng, count) {
  return Object.fromEntries(Array.from({ length: count }, () => [randomFile(rng), randomText(rng)]));
}

export function randomSearch(rng) {
  const options = { pattern: rng.pick(PATTERNS), fixedStrings: rng.chance(0.1), invert: rng.chance(0.15) };
  // ripgrep's releases differ on whole-word matches of patterns that start or end with no letter.
  options.word = /^\p{L}+$/u.test(options.pattern) && rng.chance(0.3);
  if (rng.chance(0.4)) options[rng.pick(["ignoreCase", "smartCase"])] = true;
  return options;
}
