// Where `crates/exec/build.rs` has put the keeper. Only Cargo can say: the layout of its folders changes with its version and settings.
// As a program, it takes a file with Cargo's messages, and prints the path.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

/** @param {string} messages What a build prints with `--message-format=json`. */
export function keeperPath(messages) {
  const script = messages
    .split("\n")
    .flatMap((line) => (line.startsWith("{") ? [JSON.parse(line)] : []))
    .find(({ reason, cfgs }) => reason === "build-script-executed" && cfgs.includes("linux_design"));
  if (!script) throw new Error("Cargo reported no build of the keeper");
  return join(script.out_dir, "keeper");
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  console.log(keeperPath(readFileSync(process.argv[2] ?? 0, "utf8")));
}
