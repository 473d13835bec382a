// npm start -- [--write] [suite…]
// Each suite gets a process of its own: memory left by one would slow the next one's peers, which fork the host.
import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { fileURLToPath } from "node:url";

const args = process.argv.slice(2);
const named = args.filter((arg) => arg !== "--write");
const flags = args.filter((arg) => arg === "--write");
const all = readdirSync(new URL("../suites", import.meta.url)).map((file) => file.replace(/\.ts$/, ""));
const runner = fileURLToPath(new URL("run-suite.js", import.meta.url));

for (const suite of named.length > 0 ? named : all) {
  // In a user namespace, a suite can set the limit on watches for itself alone.
  const namespace = ["cache", "steps", "syntax"].includes(suite) ? ["unshare", "--user", "--map-root-user"] : [];
  const [program = "", ...rest] = [...namespace, process.execPath, "--expose-gc", runner, suite, ...flags];
  execFileSync(program, rest, { stdio: "inherit" });
}
