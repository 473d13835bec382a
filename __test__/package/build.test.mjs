// The build script, in a crate that has nothing else to compile.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { keeperPath } from "../../scripts/keeper-path.mjs";
import { linuxOnly, needsPrograms, packageRoot, tree } from "../support/fixtures.mjs";

const options = { ...linuxOnly("only Linux has a keeper"), ...needsPrograms("cargo") };

test("the keeper is found wherever Cargo builds, also when nothing is rebuilt", options, (t) => {
  const cwd = tree(t, {
    "Cargo.toml": '[package]\nname = "host"\nedition = "2024"\n',
    ".cargo/config.toml": '[build]\nbuild-dir = "in between/deeper"\ntarget-dir = "results"\n',
    "src/lib.rs": "",
  });
  for (const name of ["build.rs", "keeper"])
    cpSync(join(packageRoot, "crates/exec", name), join(cwd, name), { recursive: true });
  for (let round = 0; round < 2; round++) {
    const messages = execFileSync("cargo", ["build", "--offline", "--message-format=json"], { cwd, stdio: "pipe" });
    assert.equal(readFileSync(keeperPath(String(messages)), "latin1").slice(0, 4), "\x7fELF");
  }
});
