import assert from "node:assert/strict";
import { test } from "node:test";
import { PtySession } from "agent-natives";
import { needsPrograms, random, tree, write } from "../support/fixtures.mjs";
import { exited, terminal } from "../support/terminals.mjs";

const python = needsPrograms("python3");
const onScreen = (t, options) => terminal(t, { screen: true, cols: 40, rows: 8, ...options });

async function screenAfter(t, text) {
  const { pty, done } = onScreen(t, { file: "printf", args: ["%s", text], cols: 10, rows: 3 });
  await done;
  return pty.screen();
}

test("the screen is what a person would see", async (t) => {
  for (const [text, lines, row, col] of [
    ["10%\r\x1b[32m99%\x1b[0m  ", ["99%", "", ""], 0, 5],
    ["1\n2\n3\n4", ["2", "3", "4"], 2, 1],
    ["gone\x1b[2J\x1b[2;3Hhere", ["", "  here", ""], 1, 6],
    ["a日本語の文e\u0301", ["a日本語の", "文e\u0301", ""], 1, 3],
    ["a\tb", ["a       b", "", ""], 0, 9],
    ["main\x1b[?1049hother\x1b[?1049l", ["main", "", ""], 0, 4],
    ["\x1b(0lq\x1b[2bk\x1b(B", ["┌───┐", "", ""], 0, 5],
    ["a\x1b[8m日x\x1b[0mb", ["a   b", "", ""], 0, 5],
    ["\x1b[?2026hunended", ["unended", "", ""], 0, 7],
  ]) {
    assert.deepEqual(await screenAfter(t, text), { lines, cursor: { row, col } });
  }
});

test("a Python REPL computes, and Ctrl-C interrupts it", python, async (t) => {
  const { pty, done } = onScreen(t, {
    file: "python3",
    args: ["-qS"],
    env: { PYTHON_BASIC_REPL: "1" },
    cols: 100,
    rows: 20,
  });
  assert.deepEqual((await pty.waitFor(">>> ")).cursor, { row: 0, col: 4 });
  pty.write("print(6 * 7); any(False for _ in iter(int, 1))\r");
  await pty.waitFor(/^42$/m);
  pty.write("\x03");
  await pty.waitFor(/KeyboardInterrupt\n>>> /);
  pty.write("raise SystemExit(3)\r");
  assert.deepEqual(await done, exited(3));
});

test("a password is read and never shown", python, async (t) => {
  const run = onScreen(t, { file: "python3", args: ["-c", "import getpass; print(getpass.getpass()[::-1])"] });
  await run.pty.waitFor(/Password: $/m);
  run.pty.write("sesame\r");
  await run.done;
  assert.deepEqual(run.pty.screen().lines.slice(0, 2), ["Password:", "emases"]);
  assert.doesNotMatch(run.output, /sesame/);
});

test("a full-screen program redraws after a resize", needsPrograms("less"), async (t) => {
  const cwd = tree(t, { notes: Array.from({ length: 99 }, (_, index) => `line ${index + 1}\n`).join("") });
  const { pty, done } = onScreen(t, { file: "less", args: ["notes"], cwd, env: { LESS: "", LESSHISTFILE: "-" } });
  await pty.waitFor(/line 7\nnotes/);
  pty.resize(30, 12);
  // A signal that comes just before less waits for a key is noticed only with the next key.
  pty.write("g");
  const { lines } = await pty.waitFor(/line 11\n\S/);
  assert.deepEqual([lines.length, lines[0]], [12, "line 1"]);
  pty.write("q");
  assert.deepEqual(await done, exited(0));
  pty.resize(5, 5);
  assert.deepEqual(pty.screen().lines, Array(12).fill(""));
});

test("queries are answered", async (t) => {
  for (const [query, answer] of [
    ["\x1b[3;5H\x1b[6n", "\x1b[3;5R"],
    ["\x1b[c", "\x1b[?6c"],
    ["\x1b[18t", "\x1b[8;8;40t"],
    ["\x1b]11;?\x07", "\x1b]11;rgb:0000/0000/0000\x07"],
  ]) {
    const run = onScreen(t, { command: `stty raw -echo; printf %s "$Q"; head -c ${answer.length}`, env: { Q: query } });
    await run.done;
    assert.equal(run.output, query + answer);
  }
});

test("waitFor finds wrapped text, and serves several waits at once", async (t) => {
  const { pty } = onScreen(t, { command: "stty -echo; echo 'a line that wraps (twice)'; read x", cols: 10 });
  const shared = /wraps/g;
  const screens = await Promise.all([shared, shared, "that wraps (twice)", /^t wraps/m].map((it) => pty.waitFor(it)));
  for (const { lines } of screens) assert.deepEqual(lines.slice(0, 2), ["a line tha", "t wraps (t"]);
});

test("waitFor sees the last words of a program, and rejects if they are not the ones", async (t) => {
  const { pty, done } = onScreen(t, { command: "echo last words" });
  const ended = ({ code, screen }) => code === "ERR_PTY_EXITED" && screen.lines[0] === "last words";
  await Promise.all([pty.waitFor("last words"), assert.rejects(pty.waitFor(/never/), ended), done]);
  await pty.waitFor("last words");
  await assert.rejects(pty.waitFor(/never/), ended);
});

test("a stop of waitFor leaves the program running", async (t) => {
  const { pty, done } = onScreen(t, { command: "read x" });
  await assert.rejects(pty.waitFor("never", { timeoutMs: 10 }), { code: "ETIMEDOUT" });
  const controller = new AbortController();
  const waiting = pty.waitFor("never", { signal: controller.signal });
  controller.abort("why");
  await assert.rejects(waiting, { code: "ABORT_ERR", cause: "why" });
  await assert.rejects(pty.waitFor(7), { code: "ERR_INVALID_ARG_TYPE" });
  pty.write("\r");
  assert.deepEqual(await done, exited(0));
});

test("without a screen, the error names the option", async (t) => {
  assert.throws(() => new PtySession().screen(), { code: "ERR_INVALID_STATE" });
  const { pty } = terminal(t, { command: "read x" });
  const missing = { code: "ERR_INVALID_STATE", message: /screen: true/ };
  assert.throws(() => pty.screen(), missing);
  await assert.rejects(pty.waitFor("a"), missing);
});

test("random output and resizes leave a screen of the right shape", async (t) => {
  const cwd = tree(t);
  for (let seed = 0; seed < 40; seed++) {
    const { below, pick, chance } = random(seed);
    const number = () => pick(["", 0, 1, 2, 5, 999]);
    const piece = () =>
      chance(0.5)
        ? `\x1b[${number()}${chance(0.3) ? `;${number()}` : ""}${pick([..."@ABCDEFGHIJKLMPSTXZbdghlmrsu"])}`
        : pick([
            ..."ab日👩\u0301\t\b\r\n",
            "\x1bM",
            "\x1b7",
            "\x1b8",
            "\x1b[?1049h",
            "\x1b[?1049l",
            "\x1b[?6h",
            "\x1b[?7l",
          ]);
    write(cwd, { noise: Array.from({ length: 4000 }, piece).join("") });
    const pty = new PtySession();
    let [cols, rows] = [2 + below(9), 1 + below(5)];
    const done = pty.start({ command: "cat noise; read x; cat noise", cwd, cols, rows, screen: true }, () => {});
    for (let step = 0; step < 5; step++) {
      await pty.waitFor("never", { timeoutMs: 1 }).catch(() => {});
      pty.resize((cols = 2 + below(9)), (rows = 1 + below(5)));
    }
    pty.write("\r");
    assert.deepEqual(await done, exited(0), `seed ${seed}`);
    const { lines, cursor } = pty.screen();
    assert.ok(lines.length === rows && cursor.row < rows && cursor.col < cols, `seed ${seed}`);
  }
});
