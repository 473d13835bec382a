// Checks that no modules of `lib/` import each other in a circle, for their types either.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

const files = readdirSync("lib", { recursive: true, encoding: "utf8" })
  .filter((path) => /(?<!\.d)\.m?ts$/.test(path))
  .map((path) => join("lib", path));

/** @param {string} file */
function importsOf(file) {
  const named = readFileSync(file, "utf8").matchAll(/\b(?:from |import |import\(|require\()"(\.[^"]+\.m?)js"/g);
  return [...named].map((match) => join(dirname(file), `${match[1]}ts`)).filter((path) => files.includes(path));
}

const done = new Set();

/** @param {string} file @param {string[]} trail */
function visit(file, trail) {
  if (trail.includes(file)) {
    console.error(`These import each other: ${[...trail.slice(trail.indexOf(file)), file].join(" → ")}`);
    process.exitCode = 1;
  } else if (!done.has(file)) {
    for (const next of new Set(importsOf(file))) visit(next, [...trail, file]);
    done.add(file);
  }
}

for (const file of files) visit(file, []);
