// Seeded programs in each language, made of the same few statements.
import { random } from "../../support/fixtures.mjs";

const braces = (head) => (name, body) => `${head(name)} {\n${body}}\n`;
const CURLY = {
  variable: (name) => name,
  statement: (text) => `${text};`,
  when: (condition, body) => `if (${condition}) {\n${body}}`,
  comment: "//",
  file: (text) => text,
};
const SCRIPT = { ...CURLY, define: braces((name) => `function ${name}(a, b)`) };
const NATIVE = { ...CURLY, define: braces((name) => `int ${name}(int a, int b)`) };
const inClass = (text) => `class Main {\n${text}}\n`;
const indented = (body) => body.replace(/^(?=.)/gm, "    ");
const BARE = { statement: (text) => text, when: (condition, body) => `if ${condition} {\n${body}}` };

export const LANGUAGES = {
  typescript: { ...SCRIPT, extension: "ts" },
  tsx: { ...SCRIPT, extension: "tsx" },
  javascript: { ...SCRIPT, extension: "js" },
  python: {
    ...{ ...CURLY, ...BARE, extension: "py", comment: "#" },
    define: (name, body) => `def ${name}(a, b):\n${indented(body)}`,
    when: (condition, body) => `if ${condition}:\n${indented(body.trimEnd())}`,
  },
  rust: { ...CURLY, when: BARE.when, extension: "rs", define: braces((name) => `fn ${name}(a: u8, b: u8)`) },
  go: {
    ...{ ...CURLY, ...BARE, extension: "go", file: (text) => `package main\n${text}` },
    define: braces((name) => `func ${name}(a int, b int)`),
  },
  java: { ...NATIVE, extension: "java", file: inClass },
  c: { ...NATIVE, extension: "c" },
  cpp: { ...NATIVE, extension: "cpp" },
  csharp: { ...NATIVE, extension: "cs", file: inClass },
  ruby: {
    ...{ ...CURLY, ...BARE, extension: "rb", comment: "#" },
    define: (name, body) => `def ${name}(a, b)\n${body}end\n`,
    when: (condition, body) => `if ${condition}\n${body}end`,
  },
  php: {
    ...{ ...CURLY, extension: "php", variable: (name) => `$${name}`, file: (text) => `<?php\n${text}` },
    define: braces((name) => `function ${name}($a, $b)`),
  },
  bash: {
    ...{ ...CURLY, ...BARE, extension: "sh", comment: "#", isShell: true },
    define: braces((name) => `${name}()`),
    when: (condition, body) => `if ${condition}; then\n${body}fi`,
  },
};

/** Some are parts of others, and one is in another script. */
export const NAMES = ["load", "load_all", "reload", "store", "größe", "rare_name"];

export function program(language, seed) {
  const { below, chance, pick } = random(seed);
  const { variable, statement, when, define, comment, file, isShell } = LANGUAGES[language];
  const known = NAMES.filter(() => chance(0.4)).concat("other");
  const atom = () => pick([variable("a"), variable("b"), "1", "2", `"${pick(NAMES)}"`]);
  const call = (depth) => {
    const [name, args] = [pick(known), Array.from({ length: below(4) }, () => expression(depth + 1))];
    return isShell ? [name, ...args].join(" ") : `${name}(${args.join(chance(0.8) ? ", " : ",\n  ")})`;
  };
  function expression(depth) {
    if (depth > 2 || chance(0.5)) return atom();
    if (isShell) return `$(${call(depth)})`;
    return chance(0.5) ? call(depth) : `${expression(depth + 1)} ${pick(["+", "*"])} ${expression(depth + 1)}`;
  }
  const line = (depth) =>
    pick([
      () => statement(call(0)),
      () => statement(isShell ? `a=${expression(0)}` : `${variable("a")} = ${expression(0)}`),
      () => statement(`return ${expression(0)}`),
      () => `${comment} ${pick(NAMES)}(1)\n${statement(call(1))}`,
      () => (depth > 1 ? statement(call(0)) : when(call(1), block(depth + 1))),
    ])();
  const block = (depth) => Array.from({ length: 1 + below(4) }, () => `${line(depth)}\n`).join("");
  return file(Array.from({ length: 1 + below(3) }, () => define(pick(known), block(0))).join("\n"));
}

/** Path → content. */
export function programs(language, seed, count, save = (text) => text) {
  const { extension } = LANGUAGES[language];
  const entry = (_, n) => [`${language}/${n % 3}/file${n}.${extension}`, save(program(language, seed * 1000 + n), n)];
  return Object.fromEntries(Array.from({ length: count }, entry));
}
