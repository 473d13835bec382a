import { execFileSync, spawnSync } from "node:child_process";
import { chmodSync, mkdirSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { tree, write } from "../../support/fixtures.mjs";
import { LOADED_VARIABLES } from "./generate.mjs";

export const PROGRAMS = ["bash", "sh", "env", "find", "nice", "nohup", "timeout", "xargs"];
const STAND_INS = ["one", "two", "hidden"];
const FILES = { a: "first\nsecond\n", "b.txt": "" };

// It writes once, so that two in a pipeline do not mix their words.
const STAND_IN = `#!/bin/sh
line=\${0##*/}
for word; do line="$line\u001f$word"; done
printf '%s\\0' "$line" >&9
`;

const START = `ulimit -t 2; FUNCNEST=4; a=(1 2)
${Object.entries(LOADED_VARIABLES)
  .map(([name, value]) => `${name}='${value}'`)
  .join("\n")}
command_not_found_handle() { local IFS=$'\\x1f'; local line="$*"; /bin/sh -c 'printf "%s\\0" "$0"' "$line" >&9; return 127; }
`;

/** Returns a function that runs a text with only stand-ins and wrappers on `PATH`, and says what it ran and wrote. */
export function realBash(t) {
  const root = tree(t, { start: START, ...Object.fromEntries(STAND_INS.map((name) => [`bin/${name}`, STAND_IN])) });
  const [bin, cwd] = [join(root, "bin"), join(root, "work")];
  for (const name of STAND_INS) chmodSync(join(bin, name), 0o755);
  for (const name of PROGRAMS) {
    symlinkSync(execFileSync("sh", ["-c", `command -v ${name}`], { encoding: "utf8" }).trim(), join(bin, name));
  }
  const env = { PATH: bin, HOME: cwd, BASH_ENV: join(root, "start"), LC_ALL: "C.UTF-8" };
  return (text) => {
    rmSync(cwd, { recursive: true, force: true });
    mkdirSync(cwd);
    write(cwd, FILES);
    // A slip can make a loop endless. What ran until the timeout is compared.
    const stdio = [...Array(9).fill("ignore"), "pipe"];
    const { output } = spawnSync(join(bin, "bash"), ["--norc", "-c", "--", text], { cwd, env, stdio, timeout: 2_000 });
    const lines = output[9].toString().split("\0").slice(0, -1);
    return {
      ran: lines.map((line) => line.split("\u001f")),
      created: readdirSync(cwd).filter((name) => !Object.hasOwn(FILES, name)),
    };
  };
}

/** Whether a listed `argv` describes one that ran. A `null` stands for any number of words. */
export function describes([first, ...rest], ran) {
  if (first === undefined) return ran.length === 0;
  if (first !== null) return first === ran[0] && describes(rest, ran.slice(1));
  return [...ran, null].some((_, skipped) => describes(rest, ran.slice(skipped)));
}
