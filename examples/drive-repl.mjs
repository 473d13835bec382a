// node examples/drive-repl.mjs
// Drives a Python REPL as a person would: it waits for what the screen shows, and then types.
import { PtySession } from "agent-natives";

const pty = new PtySession();
// With -S, Python keeps these lines out of your history file.
const done = pty.start({
  file: "python3",
  args: ["-qS"],
  env: { PYTHON_BASIC_REPL: "1" },
  cols: 72,
  rows: 16,
  screen: true,
  timeoutMs: 60_000,
});

/** @param {string} keys @param {RegExp} expected */
function type(keys, expected) {
  pty.write(keys);
  return pty.waitFor(expected);
}

async function converse() {
  await pty.waitFor(">>> ");
  await type("6 * 7\r", /^42\n>>> /m);
  await type("import getpass; len(getpass.getpass())\r", /^Password: /m);
  await type("not shown\r", /^9\n>>> /m);
  await type("print('busy'); sum(1 for _ in iter(int, 1))\r", /^busy$/m);
  await type("\x03", /^KeyboardInterrupt\n>>> /m);
  console.log(pty.screen().lines.join("\n").trimEnd());
  pty.write("raise SystemExit\r");
}

try {
  const [result] = await Promise.all([done, converse()]);
  console.log(result);
  process.exitCode = result.exitCode ?? 1;
} finally {
  await pty.close();
}
