import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { test } from "node:test";
import { tree } from "./support/fixtures.mjs";
import { shellFor } from "./support/processes.mjs";

test("restoring the state defines things, and runs none of them", async (t) => {
  const cwd = tree(t, { "build/": "" });
  const shell = shellFor(t, { cwd, shell: process.env.TEST_BASH });
  await shell.run({ command: "clean() { rm -rf build\n}; assign() { x=$(touch assigned)\n}; kept='a b'" });
  const { output } = await shell.start({ command: 'declare -F clean assign; echo "[$x] $kept"' }).wait();
  assert.deepEqual(readdirSync(cwd), ["build"]);
  assert.equal(output, "clean\nassign\n[] a b\n");
});
