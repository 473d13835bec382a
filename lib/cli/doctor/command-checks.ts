// The checks of bash and terminals. Only `programs` has bash start another program, so a failure there is told apart.
import { writeFileSync } from "node:fs";
import { PtySession, Shell } from "../../index.js";
import { verify, type Check, type Context } from "./check.js";
import { isAlive, verifyGone } from "./liveness.js";

const NO_TERMINAL = 3;

/** Answers a line on its terminal, and ends at the next. */
const ANSWERER = `if (!process.stdin.isTTY || !process.stdout.isTTY) process.exit(${NO_TERMINAL});
const lines = require("readline").createInterface(process.stdin, process.stdout);
lines.question("number? ", (line) => lines.question("answer " + 7 * line, () => process.exit(0)));`;

/** Any bash takes a path with `/`. */
const RUNTIME = process.platform === "win32" ? process.execPath.replaceAll("\\", "/") : process.execPath;

function openShell({ shell, atEnd }: Context): Shell {
  const session = new Shell({ shell });
  atEnd(() => session.close());
  return session;
}

/** `command` prints `pid=<id>;` for a process that it has started. */
async function verifyStop(shell: Shell, command: string): Promise<void> {
  const controller = new AbortController();
  let [output, pid, wasAlive] = ["", 0, false];
  const options = { command, env: { RUNTIME }, signal: controller.signal, killGraceMs: 100 };
  const { cancelled, exitCode } = await shell.run(options, (chunk) => {
    output += chunk;
    const [, printed] = /pid=(\d+);/.exec(output) ?? [];
    if (pid || !printed) return;
    pid = Number(printed);
    wasAlive = isAlive(pid);
    controller.abort();
  });
  verify(cancelled, `the command ended before the stop, with exit code ${exitCode}`);
  verify(wasAlive, "the system does not know the process that the command started");
  await verifyGone(pid, "a process outlived the stop of its command");
}

async function verifyTerminal({ atEnd }: Context, from?: Shell): Promise<void> {
  writeFileSync("answerer.cjs", ANSWERER);
  const pty = new PtySession();
  atEnd(() => pty.close());
  const ended = pty.start({ from, file: RUNTIME, args: ["answerer.cjs"], screen: true });
  const talk = async (): Promise<void> => {
    await pty.waitFor("number?");
    pty.write("6\r");
    await pty.waitFor("answer 42");
    pty.press("Enter");
  };
  // How the program ended says more than the wait that it broke.
  const talked = talk().then(
    () => true,
    () => false,
  );
  const { exitCode, signal } = await ended;
  verify(exitCode !== NO_TERMINAL, "a program starts, but its standard streams are not its terminal");
  verify(exitCode === 0, `the program on the terminal ended with ${signal ?? `exit code ${exitCode}`}`);
  verify(await talked, "the program's answer was not on the screen");
}

export const bash: Check = async (context) => {
  const shell = openShell(context);
  // On Windows, `$BASH` is /usr/bin/bash in every installation, and only `cwd` tells them apart.
  const { exitCode } = await shell.run({ command: 'kept=$((6 * 7)); cd -- "${BASH%/*}"' });
  const { output } = await shell.run({ command: 'echo "kept=$kept $BASH_VERSION"' });
  const [, version] = /^kept=42 (\d+\.\d+\.\d+)/m.exec(output) ?? [];
  verify(version, "it starts, but does not keep a variable from one command to the next");
  return `version ${version}${exitCode === 0 ? ` in ${shell.cwd}` : ""}, keeps its state`;
};

export const stop: Check = async (context) => {
  // Subshells that ignore TERM, and give up after a minute. MSYS2's process ids are not those of Windows.
  const command = `(
    trap '' TERM
    (while ((SECONDS < 60)); do :; done) &
    pid=$!
    [[ ! -e /proc/$pid/winpid ]] || read -r pid </proc/$pid/winpid
    echo "pid=$pid;"
    wait
  )`;
  await verifyStop(openShell(context), command);
  return "a stopped command's grandchild is gone, though it ignores TERM";
};

export const terminal: Check = async (context) => {
  await verifyTerminal(context);
  return "a program reads keys and writes to the screen";
};

export const programs: Check = async (context) => {
  const shell = openShell(context);
  // The programs of Windows with these names take no such arguments.
  for (const [name, command, expected] of [
    ["find", "find . -prune", ".\n"],
    ["sort", "printf '10\\n9\\n' | sort -n", "9\n10\n"],
  ] as const) {
    const { output, exitCode, signal } = await shell.run({ command, splitStderr: true });
    verify(exitCode !== 127, `bash did not find ${name}, or could not start it`);
    verify(
      output === expected,
      `${name} is not Unix's, or did not run: it ended with ${signal ?? `exit code ${exitCode}`}`,
    );
  }
  writeFileSync("sleeper.cjs", 'console.log("pid=" + process.pid + ";"); setTimeout(() => {}, 60000);');
  await verifyStop(shell, '"$RUNTIME" sleeper.cjs');
  verify((await shell.run({ command: "echo on" })).output === "on\n", "the shell does not go on after a stop");
  await verifyTerminal(context, shell);
  return "bash runs Unix's find and sort, stops a program, and starts one on a terminal";
};
