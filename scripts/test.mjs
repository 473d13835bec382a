// Runs `__test__/*.test.mjs`, or those whose names start with an argument. Node 20 expands no globs itself.
// With TEST_BASH set to the path of a bash, that one is `bash` for the package and for the tests.
import { spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

const folder = fileURLToPath(new URL("../__test__/", import.meta.url));
const prefixes = process.argv.length > 2 ? process.argv.slice(2) : [""];
const files = readdirSync(folder)
  .filter((name) => name.endsWith(".test.mjs") && prefixes.some((prefix) => name.startsWith(prefix)))
  .map((name) => folder + name);
if (process.env.TEST_BASH) {
  const bin = mkdtempSync(join(tmpdir(), "test-bash-"));
  process.on("exit", () => rmSync(bin, { recursive: true }));
  symlinkSync(resolve(process.env.TEST_BASH), join(bin, "bash"));
  process.env.PATH = bin + delimiter + process.env.PATH;
}
const options = ["--test", "--test-reporter=spec", "--test-timeout=600000"];
// Node's default leaves a core idle, and many tests only wait.
options.push(`--test-concurrency=${availableParallelism()}`);
if (process.platform === "win32") options.push(`--import=${new URL("../__test__/support/skips.mjs", import.meta.url)}`);
process.exitCode = spawnSync(process.execPath, [...options, ...files], { stdio: "inherit" }).status ?? 1;
