// Every file in examples/, run as its first line says.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { bun, needsPrograms, packageRoot, tree } from "../support/fixtures.mjs";
import { testAgent } from "./support/agent.mjs";

const folder = join(packageRoot, "examples");
const RUNTIMES = { Node: process.execPath, Bun: bun };

/** Throws unless it exits with 0. */
const outputOf = (runtime, ...args) => execFileSync(runtime, args, { encoding: "utf8", stdio: "pipe" });

/** By file, what declares its tests. */
const EXAMPLES = {
  "agent.mjs": testAgent,
  "search.mjs"(file, runtime) {
    test("prints the matches", (t) => {
      assert.equal(outputOf(runtime, file, "needle", tree(t, { "a.txt": "hay\nNeedle\n" })), "a.txt:2:Needle\n");
    });
  },
  "drive-repl.mjs"(file, runtime) {
    test("converses unattended", needsPrograms("python3"), () => {
      assert.match(outputOf(runtime, file), /^42\n[^]*^Password:\n9\n[^]*^KeyboardInterrupt$/m);
    });
  },
  "pool.mjs"(file, runtime) {
    test("counts the primes", () => assert.match(outputOf(runtime, file), /78498 primes below 1000000/));
  },
};

/** Files that another example runs. */
const PARTS = ["pool-worker.mjs"];

test("every example is covered", () =>
  assert.deepEqual(readdirSync(folder).sort(), [...Object.keys(EXAMPLES), ...PARTS].sort()));

for (const [name, declare] of Object.entries(EXAMPLES)) {
  for (const [runtimeName, runtime] of Object.entries(RUNTIMES)) {
    describe(`${name} (${runtimeName})`, () => declare(join(folder, name), runtime));
  }
}
