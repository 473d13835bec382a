// node scripts/stage-release.mjs <folder> [--partial]
// Lays out the packages of a release in <folder>: one for each binary in the checkout, and the main one, which has no
// binary and lists them all as optional dependencies. A missing binary is an error, unless --partial is given.
import { chmodSync, cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));
const [out, partial] = process.argv.slice(2);
if (out === undefined) throw new Error("Usage: stage-release.mjs <folder> [--partial]");

/** @param {string} folder */
const manifestOf = (folder) => JSON.parse(readFileSync(join(root, folder, "package.json"), "utf8"));

/** @param {string} folder @param {{ files: string[] }} manifest */
function stage(folder, manifest) {
  for (const name of [...manifest.files, "LICENSE"]) cpSync(join(root, name), join(folder, name), { recursive: true });
  // The workflow's artifacts lose their modes.
  for (const name of manifest.files) if (name.endsWith(".keeper")) chmodSync(join(folder, name), 0o755);
  writeFileSync(join(folder, "package.json"), JSON.stringify(manifest, null, 2) + "\n");
}

const main = manifestOf(".");
main.optionalDependencies = {};
for (const platform of readdirSync(join(root, "npm"))) {
  const manifest = { ...manifestOf(join("npm", platform)), version: main.version };
  main.optionalDependencies[manifest.name] = main.version;
  if (existsSync(join(root, manifest.main)) || partial !== "--partial") stage(join(out, platform), manifest);
}
const files = [...main.files.filter((/** @type {string} */ name) => !name.startsWith("*.")), "README.md"];
stage(join(out, "main"), { ...main, files, scripts: undefined, devDependencies: undefined, napi: undefined });
