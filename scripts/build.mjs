// Builds the addon, `dist/` and the typings.
//   --quick     optimise this crate lightly, for a fast edit-and-test loop
//   --if-stale  do nothing if no source is newer than the last build
//   --js        leave the addon as it is
// Other arguments go to `napi build`.
import { execFileSync, execSync } from "node:child_process";
import { copyFileSync, existsSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const flags = process.argv.slice(2);
const OWN_FLAGS = ["--quick", "--if-stale", "--js"];

/** @param {string} path @returns {number} */
function lastChange(path) {
  const stat = statSync(path, { throwIfNoEntry: false });
  if (!stat?.isDirectory()) return stat?.mtimeMs ?? 0;
  return Math.max(stat.mtimeMs, ...readdirSync(path).map((name) => lastChange(join(path, name))));
}

/** Tools write to stderr, so that `npm pack --json` and `npm start` keep stdout to themselves.
 * @param {string} script @param {string[]} args */
function run(script, ...args) {
  execFileSync(process.execPath, [join("node_modules", script), ...args], { stdio: ["ignore", 2, 2] });
}

/** @param {number} built @param {string[]} sources */
const isWanted = (built, sources) => !flags.includes("--if-stale") || sources.some((path) => lastChange(path) > built);

if (!existsSync("node_modules/esbuild")) {
  execSync("npm ci --ignore-scripts --include=dev", { stdio: ["ignore", 2, 2] });
}

const addons = readdirSync(".").filter((name) => name.endsWith(".node"));
const addonTime = Math.max(0, ...addons.map(lastChange));
if (!flags.includes("--js") && isWanted(addonTime, ["src", "keeper", "build.rs", "Cargo.toml", "Cargo.lock"])) {
  // Overriding one package keeps the dependencies of the release build, which are most of the time.
  const quick = ["opt-level=1", "incremental=true", "debug-assertions=true", "overflow-checks=true"];
  const overrides = quick.flatMap((setting) => ["--config", `profile.release.package.agent-natives.${setting}`]);
  run(
    "@napi-rs/cli/dist/cli.js",
    ...["build", "--release", "--platform", "--no-js", "--dts", "lib/binding.d.ts", "--output-dir", "."],
    ...flags.filter((flag) => !OWN_FLAGS.includes(flag)),
    ...(flags.includes("--quick") ? ["--", ...overrides] : []),
  );
}

if (isWanted(lastChange("dist"), ["lib", "tsconfig.json"])) {
  rmSync("dist", { recursive: true, force: true });
  run("typescript/bin/tsc", "--declaration", "--emitDeclarationOnly", "--declarationDir", "target/typings");
  // One file loads in a third of the time that thirty take.
  const { buildSync } = await import("esbuild");
  buildSync({
    entryPoints: { index: "lib/index.ts", bullmq: "lib/bullmq.ts", "pool-worker": "lib/pool/guest/main.ts" },
    outdir: "dist",
    bundle: true,
    platform: "node",
    target: "node20",
    packages: "external",
    external: ["*.node"],
  });
  // Not merged: it has to import `ProcessPool` from index.d.ts, since a second declaration would be another class.
  copyFileSync("target/typings/bullmq.d.ts", "bullmq.d.ts");
  run(
    "dts-bundle-generator/dist/bin/dts-bundle-generator.js",
    ...["--silent", "--no-check", "--export-referenced-types=false", "--out-file", "index.d.ts", "lib/index.ts"],
  );
}
