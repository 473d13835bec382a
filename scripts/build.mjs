// Builds the addon, `dist/` and the typings.
//   --quick     optimise our crates lightly, for a fast edit-and-test loop
//   --if-stale  do nothing if no source is newer than the last build
//   --js        leave the addon as it is
//   --addon-into <folder>  build the addon alone, into that folder
// Other arguments go to `napi build`.
import { execFileSync, execSync, spawnSync } from "node:child_process";
import { copyFileSync, existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { keeperPath } from "./keeper-path.mjs";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const flags = process.argv.slice(2);
const addonFolder = flags.includes("--addon-into") ? flags.splice(flags.indexOf("--addon-into"), 2)[1] : undefined;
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

/** Puts Linux's keeper, which `crates/exec/build.rs` has compiled, beside the addon.
 * @param {string} cargoMessages */
function copyKeeper(cargoMessages) {
  const host = () => execFileSync("rustc", ["--print", "host-tuple"], { encoding: "utf8" }).trim();
  const target = flags.includes("--target") ? (flags[flags.indexOf("--target") + 1] ?? "") : host();
  const [, cpu, libc] = /^(\w+)-\w+-linux-(\w+)$/.exec(target) ?? [];
  if (cpu === undefined) return;
  const keeper = `agent-natives.linux-${cpu === "x86_64" ? "x64" : "arm64"}-${libc}.keeper`;
  // A running one cannot be overwritten.
  rmSync(keeper, { force: true });
  copyFileSync(keeperPath(cargoMessages), keeper);
}

if (!existsSync("node_modules/esbuild")) {
  execSync("npm ci --ignore-scripts --include=dev", { stdio: ["ignore", 2, 2] });
}

const addons = readdirSync(".").filter((name) => name.endsWith(".node"));
const addonTime = Math.max(0, ...addons.map(lastChange));
if (!flags.includes("--js") && isWanted(addonTime, ["src", "crates", "build.rs", "Cargo.toml", "Cargo.lock"])) {
  const args = [
    "node_modules/@napi-rs/cli/dist/cli.js",
    ...["build", "--release", "--platform", "--no-js", "--output-dir", addonFolder ?? "."],
    ...["--dts", addonFolder ? "binding.d.ts" : "lib/binding.d.ts"],
    ...flags.filter((flag) => !OWN_FLAGS.includes(flag)),
    ...["--", "--message-format=json-render-diagnostics"],
    ...(flags.includes("--quick") ? ["--config=.cargo/quick.toml"] : []),
  ];
  const { status, stdout } = spawnSync(process.execPath, args, { stdio: ["ignore", "pipe", 2], maxBuffer: Infinity });
  if (status !== 0) process.exit(status ?? 1);
  if (addonFolder) process.exit();
  copyKeeper(String(stdout));
}

if (isWanted(lastChange("dist"), ["lib", "tsconfig.json", "scripts/platforms.mjs"])) {
  rmSync("dist", { recursive: true, force: true });
  run("typescript/bin/tsc", "--declaration", "--emitDeclarationOnly", "--declarationDir", "target/typings");
  const { bundle } = await import("./bundle.mjs");
  await bundle();
  // Not merged: it has to import `ProcessPool` from index.d.ts, since a second declaration would be another class.
  copyFileSync("target/typings/bullmq.d.ts", "bullmq.d.ts");
  for (const [typings, entry] of Object.entries({ "index.d.ts": "index", "tools.d.ts": "tools/index" })) {
    run(
      "dts-bundle-generator/dist/bin/dts-bundle-generator.js",
      ...["--silent", "--no-check", "--export-referenced-types=false", "--out-file", typings, `lib/${entry}.ts`],
    );
  }
  // The generator exports a class as a value even if `lib/index.ts` exports only its type.
  const merged = readFileSync("index.d.ts", "utf8").replace("export declare class Job ", "declare class Job ");
  writeFileSync("index.d.ts", `${merged}export type { Job };\n`);
  const { allowNull } = await import("./allow-null.mjs");
  const { writeAdapterTypings } = await import("./adapter-typings.mjs");
  for (const typings of ["index.d.ts", "bullmq.d.ts", "tools.d.ts", ...writeAdapterTypings()]) allowNull(typings);
}
