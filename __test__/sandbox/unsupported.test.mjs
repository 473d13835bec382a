// Where the promise cannot be kept, nothing runs.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { test } from "node:test";
import { needsSandbox, startHost, USERS } from "./support/hosts.mjs";

const MACHINES = {
  "Landlock's ABI 1": [{ abi: 1 }, /Landlock/],
  "no Landlock": [{ refuse: "landlock" }, /Landlock/],
  "no seccomp": [{ refuse: "seccomp" }, /seccomp/],
};

/** Runs in the host, and gives the code of each call's error. */
function tryEachCall({ natives }, options) {
  const shell = new natives.Shell(options);
  const calls = [
    () => shell.run({ command: ": >run" }),
    () => shell.start({ command: ": >job" }).wait(),
    () => new natives.PtySession().start({ command: ": >from", from: shell }),
    () => natives.executeShell({ command: ": >single", ...options }),
    () => new natives.PtySession().start({ command: ": >terminal", ...options }),
  ];
  const outcome = async (call) => (await call(), "ran");
  return Promise.all(calls.map((call) => outcome(call).catch(({ code }) => code))).finally(() => shell.close());
}

for (const [user, uid] of Object.entries(USERS)) {
  for (const [name, [machine, reason]] of Object.entries(MACHINES)) {
    test(`with ${name}, each call of ${user} rejects`, needsSandbox, async (t) => {
      const host = startHost(t, { ...machine, uid });
      const cwd = host.place().project;
      const support = await host.call(({ natives }) => natives.sandboxSupport());
      assert.equal(support.supported, false);
      assert.match(support.reason, reason);
      assert.deepEqual(await host.call(tryEachCall, { cwd, sandbox: true }), Array(5).fill("ERR_UNSUPPORTED"));
      assert.deepEqual(readdirSync(cwd), []);
      assert.deepEqual(await host.call(tryEachCall, { cwd }), Array(5).fill("ran"));
      assert.equal(readdirSync(cwd).length, 5);
    });
  }

  test(`if only the last step of confinement fails for ${user}, nothing runs`, needsSandbox, async (t) => {
    const host = startHost(t, { refuse: "restrict_self", uid });
    const cwd = host.place().project;
    assert.ok(!(await host.call(tryEachCall, { cwd, sandbox: true })).includes("ran"));
    assert.deepEqual(readdirSync(cwd), []);
  });
}
