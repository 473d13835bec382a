// node run-suite.js <suite> [--write]
// With --write, the suite's table in docs/benchmarks.md is replaced.
import { readFileSync, writeFileSync } from "node:fs";
import { rows } from "./measure.js";

const [suite, flag] = process.argv.slice(2);
await import(`./suites/${suite}.js`);

if (flag === "--write") {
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
  const page = new URL("../../docs/benchmarks.md", import.meta.url);
  const section = new RegExp(`(<!-- ${suite} -->\n\n)(\\|.*\n)*\n?`);
  writeFileSync(
    page,
    readFileSync(page, "utf8").replace(section, (_, marker: string) => marker + table.join("") + "\n"),
  );
}
// Some peers keep threads and timers of their own.
process.exit();
