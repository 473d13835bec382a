import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { executeShell } from "agent-natives";
import { host, needsPrograms, tree } from "../support/fixtures.mjs";
import { bashMajor, shellFor } from "../support/processes.mjs";

const outputOf = async (shell, command) => (await shell.run({ command })).output;

/** What `command` prints in a job, and in a bash that has replaced the session's. */
async function afterRestoring(shell, command) {
  const { output } = await shell.start({ command, stdin: "" }).wait();
  assert.equal((await shell.run({ command: "exit" })).sessionReset, true);
  return [output, (await shell.run({ command })).output];
}

test("restoring the state defines things, and runs none of them", async (t) => {
  const cwd = tree(t, { "build/": "" });
  const shell = shellFor(t, { cwd });
  await shell.run({
    command: `clean() { rm -rf build\n}; assign() { x=$(touch assigned)\ndeclare -x y=$(touch declared)\n}
      text=$'a\\ndeclare -- z=$(touch text)\\n'; list=('$(touch list)'); alias wipe='rm -rf build'`,
  });
  const expected = "clean\nassign\n[] $(touch list)\n";
  const command = 'declare -F clean assign; echo "[$x$y$z] $list"';
  assert.deepEqual(await afterRestoring(shell, command), [expected, expected]);
  assert.deepEqual(readdirSync(cwd), ["build"]);
});

test("exported variables stay exported", async (t) => {
  const shell = shellFor(t, { sessionEnv: { KEPT: "1" } });
  await shell.run({ command: "export ADDED=2; plain=3", env: { PATH: "/nowhere" } });
  const command = "env | grep -e ^KEPT= -e ^ADDED= -e ^plain= -e ^PATH= | sort";
  const expected = `ADDED=2\nKEPT=1\nPATH=${process.env.PATH}\n`;
  assert.equal((await shell.run({ command })).output, expected);
  assert.deepEqual(await afterRestoring(shell, command), [expected, expected]);
});

test("any bytes survive in a command, a value and a function", async (t) => {
  const shell = shellFor(t);
  await shell.run({ command: `v='a\u0001\u007f\\\nb' w=$'\\xc3\\001'; list=("$w"); f() { printf 'é\u0001'; }` });
  const command = `{ printf %s "$v" "$w" "\${list[@]}"; f; } | od -An -tx1 | tr -d ' \n'`;
  const expected = "61017f5c0a62c301c301c3a901";
  assert.equal((await shell.run({ command })).output, expected);
  assert.deepEqual(await afterRestoring(shell, command), [expected, expected]);
});

test("what a function from the environment does is kept, and BASH_ENV is read once", async (t) => {
  const body = "{ cd sub; export ENTERED=1\n}";
  const cwd = tree(t, { "sub/": "", rc: `echo >>"$COUNT"; enter() ${body}` });
  const exported = await outputOf(shellFor(t), `enter() ${body}; export -f enter; env | grep -o '^[^=]*enter[^=]*'`);
  for (const sessionEnv of [{ BASH_ENV: join(cwd, "rc"), COUNT: join(cwd, "count") }, {}]) {
    const name = exported.trim();
    if (!sessionEnv.BASH_ENV) process.env[name] = `() ${body}`;
    const shell = shellFor(t, { cwd, sessionEnv });
    delete process.env[name];
    assert.equal((await shell.run({ command: "enter" })).cwd, join(cwd, "sub"));
    const expected = `${cwd}/sub 1\n`;
    assert.deepEqual(await afterRestoring(shell, "echo $PWD $ENTERED"), [expected, expected]);
  }
  assert.equal(readFileSync(join(cwd, "count"), "utf8"), "\n");
});

test("the state does not depend on the words in a command", async (t) => {
  const cwd = tree(t, { lib: "exec true" });
  const endings = [
    "exec true --log-level DEBUG",
    "echo trap -p set -v; exit",
    "trap -p; exit",
    "trap; exec true",
    "e=exec; $e true",
    "B=1 C=$A builtin \\exec true",
    "eval 'exec true'",
    `B="a b" C='"' exec true`,
    `B="\\" " exec true`,
    `B=${"b".repeat(300)} exec true`,
    "${e:-exec} true",
    "command exec true PIPESTATUS",
    "exec true ${PIPESTATUS[0]}",
    "trap 'echo $PIPESTATUS' EXIT; exit",
    "A=0; for ((i = 0; i < 1500; i++)); do :; done; A=1; exec true",
    "A=0; for ((i = 0; i < 1500; i++)); do :; done; trap : EXIT; A=1; exit",
    "trap - EXIT; exit",
    "trap 'echo \"$A\"' EXIT; set -e; false",
    "f() { local A=local L=1; exit 2; }; g() { local -r M=1; f; }; g",
    "f() { local A=local L=1; false; }; set -e; f",
    "f() { trap 'echo bye' EXIT; }; f; exit",
  ];
  // Bash 3.2 cannot be watched inside a function or a sourced file.
  if (bashMajor > 3) {
    endings.push(". ./lib", "f() { local A=local L=1; exec true; }; g() { local A=outer; local -r M=1; f; }; g");
    endings.push("f() { trap 'echo bye' EXIT; exit; }; f");
  }
  for (const ending of endings) {
    const shell = shellFor(t, { cwd });
    const { sessionReset, stateLost } = await shell.run({ command: `export A=1; ${ending}` });
    const state = await outputOf(shell, "echo $A $L $M ${-//e}");
    assert.deepEqual([sessionReset, stateLost, state], [true, undefined, "1 hBc\n"], ending);
  }
});

test("a result says when the state was lost", async () => {
  const { stdout } = await host(
    `const shell = new natives.Shell();
     for (const ending of ["kill -9 $$", 'rm -r "$(dirname "$__natives_notes")"', 'rm "$(dirname "$__natives_notes")"/*']) {
       await shell.run({ command: "x=earlier" });
       const { exitCode, sessionReset, stateLost } = await shell.run({ command: "x=later; " + ending + "; (exit 7)" });
       console.log(exitCode, sessionReset, stateLost, (await shell.run({ command: "printf $x" })).output);
     }`,
    { env: { NO_COLOR: "1" } },
  );
  assert.equal(stdout, "undefined true true earlier\n" + "7 true true earlier\n".repeat(2));
});

test("a job gets the state of the last run, however long that takes to save", async (t) => {
  const shell = shellFor(t);
  await shell.run({ command: Array.from({ length: 2000 }, (_, n) => `f${n}() { echo ${n} "$x"; }`).join("\n") });
  await shell.run({ command: "x=new" });
  const job = shell.start({ command: "f1999" });
  await shell.run({ command: "x=newer" });
  assert.equal((await job.wait()).output, "1999 new\n");
});

test("a long loop runs on, unwatched, and its state is kept", async (t) => {
  const shell = shellFor(t);
  const result = await shell.run({ command: "for ((i = 0; i < 5000; i++)); do :; done; trap 'echo bye' EXIT" });
  assert.deepEqual([result.output, await outputOf(shell, "echo $i; trap -p")], ["bye\n", "5000\n"]);
});

test("another shell is refused, whatever the command", needsPrograms("zsh", "dash"), async (t) => {
  const cwd = tree(t);
  for (const shell of ["zsh", "dash"]) {
    for (const command of ["echo hi", "cd /; x=$(pwd)"]) {
      await assert.rejects(executeShell({ command, shell, cwd }), { code: "ERR_SHELL_START" });
      await assert.rejects(shellFor(t, { shell, cwd }).run({ command }), { code: "ERR_SHELL_START" });
      await assert.rejects(shellFor(t, { shell, cwd }).start({ command }).wait(), { code: "ERR_SHELL_START" });
    }
  }
  assert.deepEqual(readdirSync(cwd), []);
});

test("empty input is the null device", async (t) => {
  const [shell, options] = [shellFor(t), { command: "[ -c /dev/stdin ]", stdin: "" }];
  const results = [await shell.run(options), await shell.start(options).wait(), await executeShell(options)];
  assert.deepEqual(
    results.map((result) => result.exitCode),
    [0, 0, 0],
  );
});
