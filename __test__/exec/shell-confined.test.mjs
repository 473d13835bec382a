import assert from "node:assert/strict";
import { test } from "node:test";
import { executeShell, PtySession } from "agent-natives";
import { host, linuxOnly } from "../support/fixtures.mjs";
import { shellFor } from "../support/processes.mjs";

test("the suite is in a sandbox exactly if TEST_SANDBOX is set", linuxOnly("the sandbox"), async (t) => {
  const command = `! cat /proc/${process.pid}/environ >/dev/null`;
  const inHost = await host(`console.log((await natives.executeShell(${JSON.stringify({ command })})).exitCode)`);
  const results = [shellFor(t).run({ command }), executeShell({ command }), new PtySession().start({ command })];
  const codes = [Number(inHost.stdout), ...(await Promise.all(results)).map(({ exitCode }) => exitCode)];
  assert.deepEqual(codes, Array(4).fill(process.env.TEST_SANDBOX ? 0 : 1));
});
