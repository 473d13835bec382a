// Compares `outline` with universal-ctags: node scripts/compare-outlines.mjs <language> <folder…>
//
// The tags that count are ctags' functions, methods and types, whose kinds `LANGUAGES` lists. Namespaces, macros,
// variables, fields and properties do not count, nor do prototypes, nor the names that ctags makes up for what has none.
// A tag is found if a symbol has its name, and has its line among its own. Names are compared without spaces, and without
// the owner that ctags leaves on some, as in C#'s `IList.Add`. SAMPLE=100 shows more examples.
import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { extname, join } from "node:path";

/** @type {typeof import("../index.js")} */
const { outline } = createRequire(import.meta.url)("../dist/index.js");

const TYPESCRIPT_KINDS = "function generator method class interface enum alias";

/** ctags' parser, the extensions of the files, and the kinds that count. @type {Record<string, [string, string, string]>} */
const LANGUAGES = {
  typescript: ["TypeScript", ".ts .mts .cts", TYPESCRIPT_KINDS],
  tsx: ["TypeScript", ".tsx", TYPESCRIPT_KINDS],
  javascript: ["JavaScript", ".js .mjs .cjs .jsx", "function generator method getter setter class"],
  python: ["Python", ".py .pyi", "function member class"],
  rust: ["Rust", ".rs", "function method struct enum interface typedef"],
  go: ["Go", ".go", "func methodSpec struct interface type talias"],
  java: ["Java", ".java", "method class interface enum annotation"],
  c: ["C", ".c .h", "function struct union enum typedef"],
  cpp: ["C++", ".cpp .cc .cxx .hpp .hh .hxx .h .tcc", "function class struct union enum typedef"],
  csharp: ["C#", ".cs", "method class struct interface enum typedef"],
  ruby: ["Ruby", ".rb", "method singletonMethod alias class module"],
  php: ["PHP", ".php", "function class interface trait"],
  bash: ["Sh", ".sh .bash", "function"],
};
/** What ctags takes for a definition by mistake: its kind, and what its line looks like. @type {Record<string, [string, RegExp]>} */
const MISREAD = {
  // `import { type A }`
  typescript: ["alias", /^(?!.*\btype \w+ *[=<])/],
  tsx: ["alias", /^(?!.*\btype \w+ *[=<])/],
  // `a = {`
  javascript: ["class", /^(?!.*\b(class|function|prototype)\b).*[=:] *\{/],
  // `using A = B;`
  csharp: ["typedef", /^\s*using /],
  // `a=()`
  bash: ["function", /= *\(\)/],
};
const OUR_KINDS = new Set("function method class struct union interface trait enum type".split(" "));
const MADE_UP_NAME = /^(__anon|Anonymous(Function|Class)|anonymous(Function|Object|Class))[0-9a-f]{8,}/;
const SAMPLE = Number(process.env.SAMPLE ?? 15);

/** @typedef {{ path: string, name: string, kind: string, line: number }} Tag */

/** @param {string} folder @param {string[]} extensions @returns {string[]} */
function filesIn(folder, extensions) {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return filesIn(path, extensions);
    return entry.isFile() && extensions.includes(extname(path)) ? [path] : [];
  });
}

/** @param {string[]} paths @param {string} parser @returns {Tag[]} */
function tagsOf(paths, parser) {
  const flags = ["--output-format=json", "--fields=NFKn", "--sort=no", `--language-force=${parser}`, "-f", "-"];
  const run = spawnSync("ctags", [...flags, "-L", "-"], { input: paths.join("\n"), maxBuffer: 2 ** 29 });
  if (run.status !== 0) throw run.error ?? new Error(`ctags failed: ${run.stderr}`);
  const lines = run.stdout.toString().split("\n").filter(Boolean);
  return lines.map((line) => JSON.parse(line)).filter((tag) => tag._type === "tag" && !MADE_UP_NAME.test(tag.name));
}

/** @template T @param {T[]} items @param {(item: T) => string} keyOf */
function grouped(items, keyOf) {
  /** @type {Map<string, T[]>} */
  const groups = new Map();
  for (const item of items) groups.get(keyOf(item))?.push(item) ?? groups.set(keyOf(item), [item]);
  return groups;
}

/** @param {{ path: string, line: number }} place */
const lineOf = ({ path, line }) => readFileSync(path, "utf8").split("\n")[line - 1] ?? "";

/** @param {string} title @param {Tag[]} tags */
function printSample(title, tags) {
  console.log(`\n${title}`);
  const count = Math.min(SAMPLE, tags.length);
  for (const { path, line, kind, name } of Array.from({ length: count }, (_, at) => evenPick(tags, at / count))) {
    console.log(`  ${path}:${line} ${kind} ${name} | ${lineOf({ path, line }).trim().slice(0, 100)}`);
  }
}

/** @param {Tag[]} tags @param {number} fraction */
const evenPick = (tags, fraction) => /** @type {Tag} */ (tags[Math.floor(tags.length * fraction)]);
/** @param {number} part @param {number} whole */
const share = (part, whole) => `${part} of ${whole} (${((100 * part) / (whole || 1)).toFixed(2)}%)`;
/** @param {{ name: string }} named */
const bareName = ({ name }) => name.replace(/\s/g, "").replace(/^[\w.<>,]+\.(?=\w+$)/, "");
/** @param {import("../index.js").OutlineSymbol} symbol @param {Tag} tag */
const holds = ({ startLine, endLine }, { line }) => startLine <= line && line <= endLine;

const [language = "", ...folders] = process.argv.slice(2);
const rules = LANGUAGES[language];
if (!rules || folders.length === 0) {
  console.error(`Usage: node scripts/compare-outlines.mjs <${Object.keys(LANGUAGES).join("|")}> <folder…>`);
  process.exit(2);
}
const [parser, extensions, kinds] = rules;
const paths = folders.flatMap((folder) => filesIn(folder, extensions.split(" ")));
const tagsByPath = grouped(tagsOf(paths, parser), (tag) => tag.path);

/** @type {[Tag[], Tag[]]} */
const [missed, onlyOurs] = [[], []];
let [theirCount, ourCount, incompleteFiles] = [0, 0, 0];
for (const path of paths) {
  const result = await outline(path, { language }).catch((error) => console.error(`${path}: ${error.message}`));
  if (!result || result.mayBeIncomplete) incompleteFiles++;
  const symbols = [...(result?.symbols ?? [])];
  for (const symbol of symbols) for (const child of symbol.children) symbols.push(child);
  const tags = tagsByPath.get(path) ?? [];
  const [symbolsByName, tagsByName] = [grouped(symbols, bareName), grouped(tags, bareName)];

  for (const tag of tags.filter(({ kind }) => kinds.split(" ").includes(kind))) {
    theirCount++;
    if (!symbolsByName.get(bareName(tag))?.some((symbol) => holds(symbol, tag))) missed.push(tag);
  }
  for (const symbol of symbols.filter(({ kind, isDeclaration }) => OUR_KINDS.has(kind) && !isDeclaration)) {
    ourCount++;
    if (tagsByName.get(bareName(symbol))?.some((tag) => holds(symbol, tag))) continue;
    onlyOurs.push({ path, name: symbol.name, kind: symbol.kind, line: symbol.startLine });
  }
}

console.log(`${language}: ${paths.length} files, of which ${incompleteFiles} may be incomplete`);
console.log(`We find ${share(theirCount - missed.length, theirCount)} of ctags' functions, methods and types`);
const [misreadKind, misreadLine] = MISREAD[language] ?? [];
const misread = missed.filter((tag) => tag.kind === misreadKind && misreadLine?.test(lineOf(tag))).length;
console.log(`Without its ${misread} misreadings, ${share(theirCount - missed.length, theirCount - misread)}`);
console.log(`ctags lacks ${share(onlyOurs.length, ourCount)} of ours`);
printSample("Only in ctags:", missed);
printSample("Only in ours:", onlyOurs);
