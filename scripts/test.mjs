// Runs every `*.test.mjs` in `__test__/`, or those whose paths there start with an argument: `search`, `exec/shell`.
// Node 20 expands no globs itself.
// With TEST_BASH set to the path of a bash, that one is `bash` for the package and for the tests.
// With TEST_SANDBOX set, every shell and terminal is in a sandbox. TEST_TIMEOUT_MS is for slow machines.
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { availableParallelism, homedir, tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

const folder = fileURLToPath(new URL("../__test__/", import.meta.url));

/**
 * The test files in a subfolder, with `/` on every system. Unlike `recursive`, this follows no link to `node_modules`.
 * @param {string} subfolder
 * @returns {string[]}
 */
function testsIn(subfolder) {
  return readdirSync(join(folder, subfolder), { withFileTypes: true }).flatMap((entry) => {
    const path = subfolder + entry.name;
    if (entry.isDirectory()) return testsIn(`${path}/`);
    return path.endsWith(".test.mjs") ? [path] : [];
  });
}

const tests = testsIn("");
// A path may also be as a shell completes it.
const prefixes = process.argv.slice(2).map((path) => path.replaceAll("\\", "/").replace(/^(\.\/)?__test__\//, ""));
const unmatched = prefixes.filter((prefix) => !tests.some((path) => path.startsWith(prefix)));
if (unmatched.length > 0) {
  const folders = [...new Set(tests.map((path) => path.split("/")[0]))].sort();
  console.error(`No test's path starts with ${unmatched.join(" or ")}. The folders are: ${folders.join(", ")}.`);
  process.exit(1);
}
const files = tests
  .filter((path) => prefixes.length === 0 || prefixes.some((prefix) => path.startsWith(prefix)))
  .map((path) => join(folder, path));

if (process.env.TEST_BASH) {
  const bin = mkdtempSync(join(tmpdir(), "test-bash-"));
  process.on("exit", () => rmSync(bin, { recursive: true }));
  symlinkSync(resolve(process.env.TEST_BASH), join(bin, "bash"));
  process.env.PATH = bin + delimiter + process.env.PATH;
}
const options = ["--test", "--test-reporter=spec", `--test-timeout=${process.env.TEST_TIMEOUT_MS ?? 600_000}`];
// Node's default leaves a core idle, and many tests only wait.
options.push(`--test-concurrency=${availableParallelism()}`);
if (process.env.TEST_SANDBOX) {
  // Each project gets a cache. A store in the temporary folder would have each new file there replace bash.
  const store = join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "agent-natives");
  mkdirSync(store, { recursive: true });
  const fixtures = mkdtempSync(join(tmpdir(), "test-sandbox-"));
  const cache = mkdtempSync(join(store, "test-sandbox-"));
  process.on("exit", () => [fixtures, cache].forEach((path) => rmSync(path, { recursive: true })));
  // A shell's first folder is writable, so it should not be the checkout.
  process.chdir(fixtures);
  Object.assign(process.env, {
    TEST_SANDBOX_FOLDER: fixtures,
    TMPDIR: fixtures,
    XDG_CACHE_HOME: cache,
    NODE_OPTIONS: `--require ${JSON.stringify(join(folder, "sandbox/support/confine-all.cjs"))}`,
  });
}
if (process.platform === "win32" || process.env.TEST_SANDBOX)
  options.push(`--import=${new URL("../__test__/support/skips.mjs", import.meta.url)}`);
process.exitCode = spawnSync(process.execPath, [...options, ...files], { stdio: "inherit" }).status ?? 1;
