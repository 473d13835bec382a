// npm start -- [--write] [suite…]
// With --write, each suite's table in docs/benchmarks.md is replaced.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { rows } from "./measure.js";

const args = process.argv.slice(2);
const named = args.filter((arg) => arg !== "--write");
const all = readdirSync(new URL("../suites", import.meta.url)).map((file) => file.replace(/\.ts$/, ""));
const page = new URL("../../docs/benchmarks.md", import.meta.url);

for (const suite of named.length > 0 ? named : all) {
  rows.length = 0;
  await import(`./suites/${suite}.js`);
  if (!args.includes("--write")) continue;
  const table = [
    ["work", "ours", "peer", "result", "target"],
    Array<string>(5).fill("---"),
    ...rows.map((row) => [
      row.work,
      row.ours,
      row.peer,
      row.result,
      row.target + (row.met === false ? ", **missed**" : ""),
    ]),
  ].map((cells) => `| ${cells.join(" | ")} |\n`);
  const section = new RegExp(`(<!-- ${suite} -->\n\n)(\\|.*\n)*\n?`);
  writeFileSync(
    page,
    readFileSync(page, "utf8").replace(section, (_, marker: string) => marker + table.join("") + "\n"),
  );
}
// Some peers keep threads and timers of their own.
process.exit();
