import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { executeShell } from "agent-natives";
import { tree } from "../support/fixtures.mjs";
import { runAndAbort, shellFor, SLEEPER } from "../support/processes.mjs";

test("resetShellOptions ends options with their run, however it ends", async (t) => {
  const cwd = tree(t, { snapshot: "set -o pipefail" });
  const shell = shellFor(t, { resetShellOptions: true });
  const PROBE = { command: "echo $nothing; false | true; echo $?; false; echo * ; set +f" };
  for (const ending of ["true", "false", "echo $nothing", "exit", SLEEPER]) {
    await runAndAbort(shell, { command: `set -euxvf -o pipefail; ${ending}`, env: { A: "1" } }, /^pid=/gm);
    assert.equal((await shell.start(PROBE).wait()).output, "\n0\n*\n", ending);
    assert.equal((await shell.run(PROBE)).output, "\n0\n*\n", ending);
  }
  assert.equal((await shell.run({ command: "set -e; false; echo on" })).output, "");
  const own = shellFor(t, { resetShellOptions: true, snapshotPath: join(cwd, "snapshot") });
  await own.run({ command: "set -u" });
  assert.equal((await own.run({ command: "false | true; echo $?$nothing" })).output, "1\n");
});

test("null removes a variable, for a run or for the session", async (t) => {
  const shell = shellFor(t, { sessionEnv: { HOME: null, EDITOR: null, KEPT: "kept", EMPTY: "" } });
  const command = "echo ${HOME-no} ${EDITOR-no} ${KEPT-no} ${EMPTY-no} $VISUAL $PYTHONUNBUFFERED; printenv KEPT";
  const env = { KEPT: null, EMPTY: null, NEVER_SET: null };
  assert.equal((await shell.run({ command, env })).output, "no no no no true 1\n");
  assert.equal((await shell.run({ command })).output, "no no kept true 1\nkept\n");
  await shell.run({ command: "exit", env });
  assert.equal((await shell.run({ command })).output, "no no kept true 1\nkept\n");
  await shell.run({ command: "export KEPT=", env });
  assert.equal((await shell.run({ command })).output, "no no true 1\n\n");
  assert.equal((await executeShell({ command: "echo $EDITOR" })).output, "true\n");
});

test("a cut falls at the end of a line, and markOmitted says what is missing", async (t) => {
  const shell = shellFor(t);
  const whole = Array.from({ length: 1000 }, (_, n) => `line é ${n + 1}\n`).join("");
  for (const maxOutputBytes of [80, 99, 100, 101, 1000]) {
    const options = { command: "seq -f 'line é %.0f' 1000", maxOutputBytes, markOmitted: true };
    const { output, omittedAt, omittedBytes } = await shell.run(options);
    const [, head, count, tail] = /^((?:line.*\n)+)\[\.\.\. (\d+) bytes omitted \.\.\.\]\n((?:line.*\n)+)$/.exec(
      output,
    );
    assert.ok(whole.startsWith(head) && whole.endsWith(tail) && output.slice(omittedAt) === tail);
    assert.deepEqual([omittedBytes, +count], Array(2).fill(Buffer.byteLength(whole) - Buffer.byteLength(head + tail)));
    assert.equal((await shell.run({ ...options, markOmitted: false })).output, head + tail);
    const job = shell.start(options);
    await job.wait();
    assert.equal(job.read(), output);
  }
  const oneLine = await shell.run({ command: "printf 0123456789", maxOutputBytes: 4, markOmitted: true });
  assert.equal(oneLine.output, "01\n[... 6 bytes omitted ...]\n89");
  assert.equal((await shell.run({ command: "printf 0123", maxOutputBytes: 4, markOmitted: true })).output, "0123");
});

test("encoding decodes the output, across chunks too", async (t) => {
  const shell = shellFor(t);
  for (const [encoding, command, expected] of [
    ["Shift_JIS", String.raw`printf '\223'; sleep 0.02; printf '\372\226{'`, "日本"],
    ["latin1", String.raw`printf 'caf\351'`, "café"],
    ["utf-16le", String.raw`printf '\377\376h\0i\0'`, "hi"],
  ]) {
    let streamed = "";
    const { output } = await shell.run({ command, encoding }, (chunk) => void (streamed += chunk));
    assert.deepEqual([output, streamed], [expected, expected]);
    const job = shell.start({ command: `{ ${command}; } >&2`, encoding, splitStderr: true });
    assert.deepEqual([(await job.wait()).stderr, job.read()], [expected, expected]);
  }
  const message = /encoding.*klingon/;
  await assert.rejects(shell.run({ command: "", encoding: "klingon" }), { code: "ERR_INVALID_ARG_VALUE", message });
});
