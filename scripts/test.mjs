// Runs `__test__/*.test.mjs`, or those whose names start with an argument. Node 20 expands no globs itself.
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { fileURLToPath } from "node:url";

const folder = fileURLToPath(new URL("../__test__/", import.meta.url));
const prefixes = process.argv.length > 2 ? process.argv.slice(2) : [""];
const files = readdirSync(folder)
  .filter((name) => name.endsWith(".test.mjs") && prefixes.some((prefix) => name.startsWith(prefix)))
  .map((name) => folder + name);
const options = ["--test", "--test-reporter=spec", "--test-timeout=600000"];
process.exitCode = spawnSync(process.execPath, [...options, ...files], { stdio: "inherit" }).status ?? 1;
