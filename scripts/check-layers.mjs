// Checks that no modules import each other in a circle.
import { readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

/** @typedef {Map<string, string[]>} Graph */

/** @param {string} folder @param {RegExp} name */
function sourcesIn(folder, name) {
  const paths = readdirSync(folder, { recursive: true }).map((path) => `${folder}/${path}`.replaceAll("\\", "/"));
  return new Map(paths.filter((path) => name.test(path)).map((path) => [path, readFileSync(path, "utf8")]));
}

/** `a::{b, c::d}` gives `a::b` and `a::c::d`. @param {string} tree @returns {string[]} */
function expandUse(tree) {
  const innermost = /([\w:]*)\{([^{}]*)\}/;
  let flat = tree.replace(/ as \w+|\s/g, "");
  while (innermost.test(flat)) {
    flat = flat.replace(innermost, (_, prefix, items) =>
      items
        .split(",")
        .filter(Boolean)
        .map((/** @type {string} */ item) => prefix + item)
        .join(),
    );
  }
  return flat.split(",");
}

/**
 * A module and those inside it share their items, as Rust intends. So an import counts between the two modules that
 * hold its ends and have the same parent.
 * @param {Map<string, string>} files @returns {Graph}
 */
function rustImports(files) {
  /** @type {Graph} */
  const graph = new Map();
  for (const [file, text] of files) {
    const own = file.slice(0, -".rs".length).split("/");
    const code = text.replace(/\/\/.*/g, "").split(/#\[cfg\(test\)\]\nmod \w+ \{/)[0] ?? "";
    const uses = [...code.matchAll(/\buse ((?:crate|super)::[^;]+);/g)].flatMap((match) => expandUse(match[1] ?? ""));
    for (const path of [...uses, ...(code.match(/\b(?:crate|super)(?:::\w+)+/g) ?? [])]) {
      const names = path.split("::");
      const ups = names.filter((name) => name === "super").length;
      const target = ups
        ? [...own.slice(0, -ups), ...names.slice(ups)]
        : [...own.slice(0, own.indexOf("src") + 1), ...names.slice(1)];
      const depth = own.findIndex((name, index) => name !== target[index]) + 1;
      const [from = "", to = ""] = [own, target].map((parts) => `${parts.slice(0, depth).join("/")}.rs`);
      if (depth > 0 && files.has(to)) graph.set(from, [...(graph.get(from) ?? []), to]);
    }
  }
  return graph;
}

/** Imports of types alone are gone at run time, and do not count. @param {Map<string, string>} files @returns {Graph} */
function typeScriptImports(files) {
  /** @param {string} file @param {string} text */
  const importsOf = (file, text) =>
    [...text.matchAll(/^(?:import|export) (?!type )[^;]*? from "(\.[^"]+)\.js";/gm)].map((match) =>
      posix.join(file, "..", `${match[1]}.ts`),
    );
  return new Map([...files].map(([file, text]) => [file, importsOf(file, text)]));
}

/** @param {Graph} graph */
function circlesIn(graph) {
  const [circles, done] = [new Set(), new Set()];
  /** @param {string} file @param {string[]} trail */
  function visit(file, trail) {
    if (trail.includes(file)) circles.add([...trail.slice(trail.indexOf(file)), file].join(" → "));
    else if (!done.has(file)) for (const next of graph.get(file) ?? []) visit(next, [...trail, file]);
    if (!trail.includes(file)) done.add(file);
  }
  for (const file of graph.keys()) visit(file, []);
  return [...circles].map((circle) => `These import each other: ${circle}`);
}

const problems = [
  ...circlesIn(rustImports(sourcesIn("src", /\.rs$/))),
  ...circlesIn(rustImports(sourcesIn("crates", /\.rs$/))),
  ...circlesIn(typeScriptImports(sourcesIn("lib", /(?<!\.d)\.ts$/))),
];
for (const problem of problems) console.error(problem);
process.exitCode = problems.length > 0 ? 1 : 0;
