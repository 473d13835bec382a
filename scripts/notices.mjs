// Writes THIRD-PARTY-NOTICES.txt from the licence files of every crate that is linked on a supported platform,
// and from those of the packages that the last build has bundled.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

/** @typedef {{ name: string, version: string, source: string | null, license: string, repository: string | null, authors: string[], manifest_path: string }} Crate */

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
/** @param {string[]} args */
const cargo = (...args) => execFileSync("cargo", [...args, "--locked"], { encoding: "utf8", maxBuffer: 1e8 });

const targets = [...readFileSync("deny.toml", "utf8").matchAll(/^ {2}"(.+)",$/gm)].map(
  (match) => `--target=${match[1]}`,
);
const linked = new Set(cargo("tree", "--edges=normal,no-proc-macro", "--prefix=none", ...targets).match(/^\S+ v\S+/gm));
/** @type {Crate[]} */
const crates = JSON.parse(cargo("metadata", "--format-version=1")).packages;

/** Also one level down, where the C libraries and the built-in fonts keep theirs. @param {Crate} crate */
function licenceTexts(crate) {
  const folders = ["", "vendor", "assets"].map((name) => join(dirname(crate.manifest_path), name));
  const entries = readdirSync(folders[0] ?? "", { withFileTypes: true, recursive: true });
  const isNotice = /^(licen[cs]e|copying|copyright|notice|patents|readme\.ijg|\w+_license)/i;
  return entries
    .filter((entry) => entry.isFile() && folders.includes(join(entry.parentPath)) && isNotice.test(entry.name))
    .map((entry) =>
      readFileSync(join(entry.parentPath, entry.name), "utf8")
        .replace(/[ \t\r]+$/gm, "")
        .trim(),
    )
    .sort();
}

/** Each distinct text, with the crates that carry it. @type {Map<string, { text: string, users: string[] }>} */
const texts = new Map();
const list = [];
for (const crate of crates.filter(
  ({ name, version, source }) => source !== null && linked.has(`${name} v${version}`),
)) {
  const [title, own] = [`${crate.name} ${crate.version}`, licenceTexts(crate)];
  const holders = crate.authors.map((author) => author.replace(/\s*<.*/, "")).join(", ") || "its authors";
  list.push(
    `${title}: ${crate.license}. ${crate.repository ?? ""}${own.length > 0 ? "" : ` Copyright ${holders}.`}`.trim(),
  );
  for (const text of own) {
    const key = text.replace(/\s+/g, " ");
    if (!texts.has(key)) texts.set(key, { text, users: [] });
    texts.get(key)?.users.push(title);
  }
}

const header = `The binaries of agent-natives contain the following software, unmodified, and Rust's standard library (MIT OR Apache-2.0).
The source of each is at the address given, and in the crate of that name and version.
This software is based in part on the work of the Independent JPEG Group.`;
const sections = [...texts.values()].map(({ text, users }) => `${"=".repeat(80)}\n${users.join(", ")}\n\n${text}`);
const bundles = readdirSync("dist")
  .filter((name) => name.endsWith(".LICENSES.txt"))
  .sort()
  .map((name) => {
    const licences = readFileSync(join("dist", name), "utf8")
      .replace(/[ \t\r]+$/gm, "")
      .trim();
    return `${"=".repeat(80)}\ndist/${name.replace("LICENSES.txt", "js")} contains these packages.\n\n${licences}`;
  });
writeFileSync("THIRD-PARTY-NOTICES.txt", [header, list.join("\n"), ...sections, ...bundles].join("\n\n") + "\n");
