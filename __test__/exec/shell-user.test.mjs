import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { executeShell, PtySession } from "agent-natives";
import { needsPrograms } from "../support/fixtures.mjs";
import { eventually, isAlive, pidsIn, shellFor } from "../support/processes.mjs";
import { user } from "./support/users.mjs";

const STOCK = existsSync("/etc/skel/.bashrc");
const stock = (name) => readFileSync(join("/etc/skel", name), "utf8");

test(
  "bash gives its exports, functions and aliases",
  STOCK ? {} : { skip: "for Debian and its kin: it starts from their /etc/skel" },
  async (t) => {
    const own = String.raw`export PATH=~/tools:$PATH ODD=$'a\n"b" \xff' EDITOR=nano SAW=${"$"}{GIT_EDITOR-none}; PRIVATE=1
    unset LOGNAME; greet() { case $1 in @(a|b)) echo "hi $1";; esac; }; alias say='echo said'; echo banner; cd /; set -e`;
    const options = user(t, "bash", {
      ".profile": stock(".profile"),
      ".bashrc": `${stock(".bashrc")}\nshopt -s extglob\n${own}`,
    });
    const shell = shellFor(t, options);
    const command =
      "echo ${PATH%%:*} ${PRIVATE-no} ${LOGNAME-no} $EDITOR $PWD; printf '%q\\n' \"$ODD\"; greet a; say it; false; echo o{n..n}";
    const expected = `${options.cwd}/tools 1 no true ${options.cwd}\n$'a\\n"b" \\377'\nhi a\nsaid it\non\n`;
    const job = shell.start({ command });
    for (const result of [
      await shell.run({ command }),
      await job.wait(),
      await executeShell({ ...options, command }),
    ]) {
      assert.deepEqual([result.output, result.warnings], [expected, undefined]);
    }
    assert.equal((await shell.run({ command: "echo $SAW; exit" })).output, `${process.env.GIT_EDITOR ?? "none"}\n`);
    assert.equal((await shell.run({ command })).output, expected);
    const pty = new PtySession();
    await pty.start({ from: shell, command: "echo $EDITOR; greet b", screen: true });
    assert.deepEqual(pty.screen().lines.slice(0, 2), ["nano", "hi b"]);
  },
);

for (const [name, files] of [
  ["zsh", { ".zprofile": "export A=login", ".zshrc": "export B='in ter' C=theirs; f() { print $+x }; setopt nounset" }],
  [
    "fish",
    {
      ".config/fish/config.fish":
        "status is-login; and set -x A login\nstatus is-interactive; and set -x B 'in ter'\nset -x C theirs",
    },
  ],
]) {
  test(`${name} gives its exports, and sessionEnv wins`, needsPrograms(name), async (t) => {
    const options = user(t, name, { ...files, ".local/share/fish/generated_completions/": "" });
    const shell = shellFor(t, { ...options, sessionEnv: { ...options.sessionEnv, C: "ours" } });
    const { output, warnings } = await shell.run({
      command: "printenv A; printenv B; printenv C; env | grep -c __natives",
    });
    assert.deepEqual([output, warnings], ["login\nin ter\nours\n0\n", undefined]);
  });
}

test("PROMPT_COMMAND runs between commands, as direnv needs", needsPrograms("direnv"), async (t) => {
  const options = user(t, "bash", {
    ".bash_profile": `PROMPT_COMMAND='history -w'; export HISTFILE=~/history; eval "$(direnv hook bash)"; direnv allow ~/app`,
    "app/.envrc": "export STAGE=dev",
    history: "mine\n",
  });
  const shell = shellFor(t, options);
  const stage = async (more) => (await shell.run({ command: "echo ${STAGE-none} $?", ...more })).output;
  assert.deepEqual([await stage(), await stage({ cwd: "app" }), await stage()], ["none 0\n", "dev 0\n", "none 0\n"]);
  await shell.run({ command: "cd app; false" });
  assert.equal((await shell.start({ command: "echo $STAGE" }).wait()).output, "dev\n");
  assert.deepEqual([await stage({ env: { STAGE: "once" } }), await stage()], ["once 1\n", "dev 0\n"]);
  await shell.run({ command: "cd .." });
  assert.deepEqual([await stage(), readFileSync(join(options.cwd, "history"), "utf8")], ["none 0\n", "mine\n"]);
  await shell.run({ command: "PROMPT_COMMAND='sleep 600'" });
  assert.equal((await shell.run({ command: "echo ran", timeoutMs: 100 })).timedOut, true);
});

describe("start-up files never keep the session from starting", { concurrency: true }, () => {
  for (const [name, text, output, warning] of [
    ["print", "seq 100000", "1 2\n", undefined],
    ["ask", "read -p 'Update? ' answer; read answer </dev/tty", "1 2\n", /\/dev\/tty/],
    ["fail", "no-such-program", "1 2\n", /no-such-program: command not found/],
    ["have a syntax error", "if then", "1\n", /syntax error/],
    ["exit", "exit 3", "\n", /host's environment.*status 3/],
    ["exec another shell", "exec sh", "1\n", /exec another shell/],
    ["hang on exit", "trap 'sleep 600' EXIT", "1 2\n", undefined],
    ["hang", "sleep 600 & echo pid=$! >~/pid; wait", "\n", /within 5 s/],
  ]) {
    test(`that ${name}`, async (t) => {
      const options = user(t, "bash", { ".bash_profile": `export A=1\n${text}\nexport B=2` });
      const shell = shellFor(t, options);
      const first = await shell.run({ command: "echo $A $B" });
      assert.deepEqual([first.output, first.exitCode], [output, 0]);
      if (warning) assert.match(first.warnings.join("\n"), warning);
      else assert.equal(first.warnings, undefined);
      assert.equal((await shell.run({ command: "true" })).warnings, undefined);
      if (name === "hang") assert.equal(isAlive(pidsIn(readFileSync(join(options.cwd, "pid"), "utf8"))[0]), false);
    });
  }

  for (const [name, file] of [
    ["zsh", ".zshrc"],
    ["fish", ".config/fish/config.fish"],
  ]) {
    for (const [text, output, warning] of [
      ["echo banner; read answer; no-such-program", "1 2\n", /no-such-program/],
      ["exec sh", "1\n", /exec another shell/],
      ["sleep 600", "\n", /within 5 s/],
    ]) {
      test(`of ${name}: ${text}`, needsPrograms(name), async (t) => {
        const files = { [file]: `export A=1\n${text}\nexport B=2`, ".local/share/fish/generated_completions/": "" };
        const result = await shellFor(t, user(t, name, files)).run({ command: "echo $A $B" });
        assert.equal(result.output, output);
        assert.match(result.warnings.join("\n"), warning);
      });
    }
  }

  test("nor does a missing shell", async () => {
    const sessionEnv = { SHELL: "/no/such/shell" };
    const { output, warnings } = await executeShell({ command: "echo hi", userEnvironment: true, sessionEnv });
    assert.deepEqual([output, /no\/such\/shell/.test(warnings[0])], ["hi\n", true]);
  });
});

test("close ends what the start-up files started, finished or not", async (t) => {
  for (const ending of ["", "wait"]) {
    const options = user(t, "bash", { ".bash_profile": `sleep 600 & echo pid=$! >~/pid; ${ending}`, pid: "" });
    const shell = shellFor(t, options);
    const run = shell.run({ command: "true" });
    const pid = () => pidsIn(readFileSync(join(options.cwd, "pid"), "utf8"))[0];
    await (ending ? eventually(pid) : run);
    assert.equal(isAlive(pid()), true);
    await shell.close();
    assert.deepEqual([isAlive(pid()), (await run).cancelled], [false, ending !== ""]);
  }
});
