// Nothing of a command runs after its stop, and the stop ends nothing else.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { executeShell, PtySession, Shell } from "agent-natives";
import { linuxOnly, needsPrograms, packageRoot, random, tree } from "../support/fixtures.mjs";
import { bashMajor, isAlive, pidsIn, runAndAbort, shellFor, SLEEPER } from "../support/processes.mjs";

/** Waits for the stop, and says so where a substitution cannot capture it. */
const BLOCK = `sh -c 'echo pid=$$ >&2; exec sleep 600'`;
/** The first stage of a pipeline can print while bash is still starting the next. */
const ONCE_BASH_WAITS = `sh -c 'look() { ps -o stat= -p $PPID | grep -q "[SI]" || look; }; look; echo pid=$$; exec sleep 600'`;

test("nothing runs after a stop, however the command is made", async (t) => {
  const cwd = tree(t, { "lib/file": `${BLOCK}; : >sourced` });
  const commands = [
    `f() { ${BLOCK}; : >a; }; step=f; $step; : >b`,
    `f() { ${BLOCK}; : >a; }; alias g=f\ng; : >b`,
    `f() { : >"x$(${BLOCK})"; }; eval '"f"'`,
    `. lib/file; : >b`,
    `touch "./x$(${BLOCK}; echo sub)"`,
    `: >"x$(exec ${BLOCK} >&-)"`,
    `sleep 0; (${BLOCK}); : >b`,
    `sleep 0; (${BLOCK}); { :; } >b`,
    `sleep 0; (${BLOCK}); (:) >b`,
    `sleep 0; (${BLOCK}); while : >a; do : >b; done`,
    `sleep 0; (${BLOCK}); for x in $(touch a); do : >b; done`,
    `sleep 0; (sh -c 'trap "exit 0" TERM; echo pid=$$; sleep 600 & wait'); : >b`,
    `sleep 0; for x in a $(${BLOCK}); do : >"$x"; done`,
    `sleep 0; for x in $(${BLOCK}); do :; done; : >b`,
    `while ${BLOCK}; do :; done; : >b`,
    `(trap '' TERM; ${BLOCK}; : >a); : >b`,
    `(trap ': >a' TERM EXIT; ${BLOCK}); : >b`,
    `${BLOCK} | { read -r x; : >a; }`,
    `${BLOCK} | sh -c 'read -r x; : >a'`,
    `trap ': >a' EXIT; ${BLOCK}`,
    `trap ': >a' EXIT; (${BLOCK})`,
    `trap ': >a' EXIT; x=$(${BLOCK})`,
    `trap ': >a' EXIT; for x in $(${BLOCK}); do :; done`,
    `trap ': >a' ERR; ${BLOCK}`,
    `set -E; trap ': >a' ERR EXIT; (${BLOCK})`,
    `trap ': >a' CHLD; ${BLOCK}`,
    `sleep 0; { :; } >"x$(${BLOCK})"`,
    `loop=$'whil\\145 ${BLOCK.replaceAll("'", "\\'")}; do :; done; : >a'; eval "$loop"; : >b`,
    `for ((i = 0; i < 1500; i++)); do :; done; trap ': >a' EXIT; ${BLOCK}`,
    `trap ': >"x$(${BLOCK.replaceAll("'", `'\\''`)})"' ERR; false`,
    `set -e; ${BLOCK} || : >a`,
    `set -o posix; ${BLOCK}; : >a`,
    `f() { trap '' {1..16} {18..31}; ${BLOCK}; : >a; }; f; : >b`,
    `for ((i = 0; i < 3000; i++)); do :; done; : >"x$(${BLOCK})"`,
  ];
  // Bash 3.2 is not watched inside a function.
  if (bashMajor > 3) commands.push(`f() { trap ': >a' EXIT; ${BLOCK}; }; f`);
  for (const traps of ["", "trap ': >trapped' INT TERM HUP", "trap '' INT TERM URG TRAP VTALRM"]) {
    for (const command of commands) {
      const shell = shellFor(t, { cwd });
      await shell.run({ command: traps });
      const result = await runAndAbort(shell, { command: `kept=1; ${command}`, killGraceMs: 20 });
      const { output } = await shell.run({ command: "ls; echo $kept; ulimit -n" });
      const kept = command.includes("{1..16}") && bashMajor === 3 ? "" : "1";
      assert.match(output, new RegExp(`^lib\n${kept}\n\\d{3,}\n$`), `${traps}; ${command}`);
      assert.match(result.output, /^pid=\d+\n$/, `${traps}; ${command}`);
      assert.deepEqual(pidsIn(result.output).filter(isAlive), []);
      await shell.close();
    }
  }
});

/** Holds bash back after its next fork once `hold` exists, as a busy machine may. A signal ends the delay. */
const SLOW_FORK = `#define _GNU_SOURCE
#include <dlfcn.h>
#include <unistd.h>
pid_t fork(void) {
  pid_t child = ((pid_t (*)(void))dlsym(RTLD_NEXT, "fork"))();
  if (child > 0 && unlink("hold") == 0) usleep(300000);
  return child;
}`;
const withPreload = { ...needsPrograms("cc"), ...linuxOnly("it needs LD_PRELOAD") };

test("a stop between bash's fork and its wait sets off no trap, and keeps the state", withPreload, async (t) => {
  const library = join(tree(t), "slow-fork.so");
  execFileSync("cc", ["-shared", "-fPIC", "-xc", "-", "-ldl", "-o", library], { input: SLOW_FORK });
  const longRun = "for i in {1..600}; do :; done";
  for (const before of [":", "trap ': >a' CHLD", "trap ': >a' ERR", "set -e"]) {
    for (const command of [BLOCK, `f() { ${BLOCK}; }; set -E; f`, `${longRun}; ${BLOCK}`, `${longRun}; $block`]) {
      const cwd = tree(t, { block: BLOCK });
      const shell = shellFor(t, { cwd, sessionEnv: { LD_PRELOAD: library, block: "sh block" } });
      await shell.run({ command: before });
      const result = await runAndAbort(shell, { command: `kept=1; : >hold; ${command}; : >b` });
      const { output } = await shell.run({ command: "echo * $kept; trap -p ERR" });
      const errorTrap = before.endsWith("ERR") ? "trap -- ': >a' ERR\n" : "";
      assert.deepEqual([output, result.stateLost], [`block 1\n${errorTrap}`, undefined], `${before}; ${command}`);
      await shell.close();
    }
  }
});

/** A random command. It logs its steps, keeps the last one in `last`, and blocks at step `$stop_at` of the log. */
function randomCommand(rng) {
  let [steps, names] = [0, 0];
  const functions = [];
  const step = (isInSubshell) => {
    const label = ++steps;
    const block = rng.pick([BLOCK, `(${BLOCK})`, `x=$(${BLOCK})`, `${BLOCK} | cat`, `${BLOCK} & wait $!`]);
    const note = isInSubshell ? `echo sub >>log` : `last=${label}; echo ${label} >>log`;
    return `${note}; if [ ${label} = $stop_at ]; then echo stop >>log; ${block}; fi`;
  };
  const list = (depth, isInSubshell) =>
    [part(depth, isInSubshell), ...rng.some(2, () => part(depth, isInSubshell))].join(rng.pick(["; ", "\n"]));
  const part = (depth, isInSubshell) => {
    if (depth === 0) return step(isInSubshell);
    const [here, forked] = [() => list(depth - 1, isInSubshell), () => list(depth - 1, true)];
    return rng.pick([
      () => step(isInSubshell),
      () => `for i in 1 2; do ${here()}; done`,
      () => `while { ${here()}; }; do break; done`,
      () => `{ ${here()}; } || echo otherwise >>log`,
      () => `( ${forked()} )`,
      () => `echo "$( ${forked()} )" >>log`,
      () => `{ ${forked()}; } | { cat; echo sub >>log; }`,
      () => `trap ${rng.pick(["''", "'echo trap >>log'"])} ${rng.pick(["TERM", "INT TERM", "HUP", "USR1"])}`,
      () => {
        const name = `f${names++}`;
        functions.push(`${name}() { local shadowed=local only=local; ${here()}; }`);
        return rng.pick([name, `call=${name}; $call`, `eval ${name}`]);
      },
    ])();
  };
  const body = list(2, false);
  return `stop_at=${1 + rng.below(steps)}\n${functions.join("\n")}\n${body}`;
}

test("random commands, stopped at a random step, go no further and leave a state that bash had", async (t) => {
  const cwd = tree(t);
  const log = join(cwd, "log");
  for (let seed = 0; seed < 120; seed++) {
    const [shell, command] = [new Shell({ cwd }), randomCommand(random(seed))];
    writeFileSync(log, "");
    const result = await runAndAbort(shell, { command: `shadowed=global last=0\n${command}`, killGraceMs: 10 });
    const state = await shell.run({ command: "echo $last $shadowed $only" });
    await shell.close();
    const lines = readFileSync(log, "utf8").trim().split("\n");
    const last = lines.findLast((line) => /^\d+$/.test(line)) ?? 0;
    const message = `seed ${seed}:\n${command}`;
    if (result.cancelled) assert.equal(lines.indexOf("stop"), lines.length - 1, message);
    assert.deepEqual([state.output, result.stateLost], [`${last} global\n`, undefined], message);
  }
});

test("random timeouts on builtins leave a state that bash had", async (t) => {
  const [shell, rng] = [shellFor(t), random(2)];
  await shell.run({ command: "V=global; g() { local V=local; a=$1; sleep 0; b=$1; }" });
  for (let round = 0; round < 100; round++) {
    const loop = rng.pick(["g $n", "a=$n; b=$n", "a=$n; sleep 0; b=$n"]);
    const command = `a=0 b=0 n=0; ${rng.pick(["", "sleep 600 &"])} for ((;; n++)); do ${loop}; done`;
    const result = await shell.run({ command, timeoutMs: rng.below(15_000) / 1000 });
    const { output } = await shell.run({ command: "echo $V $((a - b))" });
    assert.match(`${result.output}${output}`, /^global [01]\n$/, `${round}: ${command}`);
  }
});

test("bash and its jobs survive the stop of a plain command, whatever ran before it", async (t) => {
  for (const before of ["echo 'a (b)'", "x=$(echo a); (:)", "f() { :; }; f", "trap : INT; eval :", "echo function"]) {
    const shell = shellFor(t);
    const [server] = pidsIn((await shell.run({ command: "sleep 600 & echo pid=$!" })).output);
    for (const blocked of [SLEEPER, `A=1 ${ONCE_BASH_WAITS} | cat`, `for i in 1 2; do ${SLEEPER}; done`]) {
      assert.equal((await runAndAbort(shell, { command: `${before}; ${blocked}` })).sessionReset, false, before);
    }
    assert.ok(isAlive(server));
    assert.match((await shell.run({ command: "echo $-; kill %1; wait %1" })).output, /^hBc\n/);
    assert.ok(!isAlive(server));
  }
});

test("bash survives however the stopped program is spelled", async (t) => {
  const [shell, rest] = [shellFor(t), SLEEPER.slice("sh".length)];
  const names = [`A="a b" B='"' sh`, "name=sh; $name", '"/bin/sh"', "bin=/bin; $bin/sh", "\\sh", "echo a while; sh"];
  for (const command of names.map((name) => name + rest)) {
    assert.equal((await runAndAbort(shell, { command })).sessionReset, false, command);
  }
});

test("what a program prints while it is stopped is kept whole", async (t) => {
  const text = "Worker 3 Terminated after saving 120 rows\nTerminated\n";
  const worker = `sh -c 'trap "printf \\"${text}\\"; exit 1" TERM; sleep 600 & echo pid=$$; wait'`;
  for (const command of [worker, `f() { ${worker}; }; f`, `exec ${worker}`]) {
    assert.equal((await runAndAbort(shellFor(t), { command })).output.replace(/pid=.*\n/, ""), text, command);
  }
});

test("one abort stops many shells, and resets none", async (t) => {
  const controller = new AbortController();
  let waiting = 60;
  const run = () =>
    shellFor(t).run({ command: SLEEPER, signal: controller.signal }, () => --waiting === 0 && controller.abort());
  const results = await Promise.all(Array.from({ length: waiting }, run));
  assert.deepEqual(
    new Set(results.map((result) => `${result.cancelled} ${result.sessionReset}`)),
    new Set(["true false"]),
  );
});

test("close, kill and abort end things even if their own call has stopped", async (t) => {
  for (const options of [{ signal: AbortSignal.abort() }, { timeoutMs: 0 }]) {
    const [shell, pty] = [shellFor(t), new PtySession()];
    const [job, closed] = [0, 1].map(() => shell.start({ command: "sleep 600" }));
    const [run, terminal] = [shell.run({ command: "sleep 600" }), pty.start({ command: "sleep 600" })];
    for (const [end, ended] of [
      [() => job.kill(options), () => job.wait()],
      [() => shell.abort(options), () => run],
      [() => shell.close(options), () => closed.wait()],
      [() => pty.close(options), () => terminal],
    ]) {
      await assert.rejects(end(), { message: /Aborted/ });
      assert.equal((await ended()).cancelled, true);
    }
  }
});

const onLinux = linuxOnly("elsewhere the parent is the host");

test("a command that stops its parent, or bash, is still stopped", onLinux, async (t) => {
  for (const command of ["kill -STOP $PPID; exit", "kill -STOP $$", "kill -STOP $PPID; sleep 600"]) {
    const shell = shellFor(t);
    assert.equal((await shell.run({ command, timeoutMs: 100 })).timedOut, true);
    assert.equal((await shell.run({ command: "echo next; kill -STOP $PPID" })).output, "next\n");
    await shell.close();
    assert.equal((await executeShell({ command, timeoutMs: 100 })).timedOut, true);
  }
});

const asRoot = {
  ...needsPrograms("setpriv", "su"),
  ...linuxOnly("only marks follow a daemon"),
  ...(process.getuid?.() !== 0 && { skip: "only root can change its user" }),
};

test("a stop follows a process that changes its user or its limits", asRoot, (t) => {
  const script = `(async () => {
    const shell = new (require(${JSON.stringify(packageRoot)}).Shell)();
    const run = async (command) => {
      const controller = new AbortController();
      const { output } = await shell.run({ command, signal: controller.signal }, (text) => /up/.test(text) && controller.abort());
      return output.match(/\\d+/)[0];
    };
    const starters = ["su root -c", "setpriv --reuid 65534 setsid sh -c", "ulimit -x 7 2>&-; bash -c"];
    const [spared, ended] = [[], []];
    for (const starter of starters) spared.push(await run("(" + starter + " 'sleep 600 & echo $!')"));
    for (const starter of starters) ended.push(await run("(" + starter + " 'sleep 600 & echo $!'); echo up; sleep 600"));
    ended.push(await run("setpriv --reuid 65534 sh -c 'echo $$ up; exec sleep 600'"));
    const isAlive = (pid) => fs.existsSync("/proc/" + pid);
    console.log(JSON.stringify([spared.map(isAlive), ended.map(isAlive)]));
    await shell.close();
  })()`;
  const cwd = tree(t);
  for (const limit of ["", "ulimit -x 1000;", "ulimit -x 0;"]) {
    const command = `${limit} exec setpriv --bounding-set -sys_resource "$0" -e "$1"`;
    const { stdout, stderr } = spawnSync("bash", ["-c", command, process.execPath, script], { cwd, encoding: "utf8" });
    assert.equal(stdout + stderr, "[[true,true,true],[false,false,false,false]]\n", limit);
  }
});
