import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { needsPrograms, tree } from "../support/fixtures.mjs";
import { exited, terminal } from "../support/terminals.mjs";

test("press sends what xterm does, in either mode and with no screen", async (t) => {
  const ARROWS = ["Up", "arrowdown", "Home", "Ctrl+Left"];
  const [normal, application] = ["^[[A^[[B^[[H^[[1;5D", "^[OA^[OB^[OH^[[1;5D"];
  for (const [modes, keys, expected] of [
    ["", ARROWS, normal],
    ["\\033[?1h", ARROWS, application],
    ["\\033[?1049;1;25h\\033[?12l", ARROWS, application],
    ["\\033[?1h\\033[?1l\\033[?10h\\033[1h", ARROWS, normal],
    ["\\033[?1h\\033c", ARROWS, normal],
    [
      "",
      ["Enter", "Esc", "Backspace", "Space", "Shift+Tab", "F1", "F12", "Alt+Delete"],
      "^M^[^? ^[[Z^[OP^[[24~^[[3;3~",
    ],
    [
      "",
      ["Ctrl+C", "ctrl-d", "Ctrl+Space", "Alt+F", "Ctrl+Alt+x", "Shift+a", "Q", "+", "Alt++"],
      "^C^D^@^[f^[^XAQ+^[+",
    ],
  ]) {
    const run = terminal(t, { command: `stty raw -echo; printf '${modes}ready'; cat -uv` });
    await run.printed(/ready/);
    run.pty.press(...keys, ".");
    assert.equal((await run.printed(/ready(.*)\./))[1], expected);
  }
});

test("an unknown key is refused, and none of the others is sent", async (t) => {
  const { pty, printed } = terminal(t, { command: "cat" });
  for (const key of ["hello", "", "Ctrl+", "Super+a", "Ctrl+é", "F13", "constructor"]) {
    assert.throws(() => pty.press("x", key), { code: "ERR_INVALID_ARG_VALUE" });
  }
  assert.throws(() => pty.press(13), { code: "ERR_INVALID_ARG_TYPE" });
  pty.press("é");
  assert.equal((await printed(/.*é/))[0], "é");
});

test("press drives less", needsPrograms("less"), async (t) => {
  const { pty, done } = terminal(t, { command: "seq 100 | less", rows: 10, screen: true, env: { LESS: null } });
  await pty.waitFor(/^:/m);
  pty.press("Down", "Down", "PageDown", "Up");
  await pty.waitFor(/^11\n(.*\n){8}:/);
  pty.press("q");
  assert.deepEqual(await done, exited(0));
});

for (const [file, args, keys] of [
  ["vim.tiny", ["-N", "-u", "NONE", "-i", "NONE"], ["Down", "End", "a", "!", "Ctrl+C", "Z", "Z"]],
  ["nano", ["-I"], ["Down", "End", "!", "Ctrl+S", "Ctrl+X"]],
]) {
  test(`press drives ${file}`, needsPrograms(file), async (t) => {
    const cwd = tree(t, { text: "one\ntwo\n" });
    const { pty, done } = terminal(t, { file, args: [...args, "text"], cwd, screen: true });
    await pty.waitFor("two");
    pty.press(...keys.slice(0, keys.indexOf("!") + 1));
    await pty.waitFor("two!");
    for (const key of keys.slice(keys.indexOf("!") + 1)) {
      await pty.waitFor({ idleMs: 100 });
      pty.press(key);
    }
    assert.deepEqual([await done, readFileSync(join(cwd, "text"), "utf8")], [exited(0), "one\ntwo!\n"]);
  });
}

test("press drives a Python prompt", needsPrograms("python3"), async (t) => {
  const { pty, done } = terminal(t, { command: "python3 -q", screen: true, env: { HOME: tree(t) } });
  await pty.waitFor(">>> ");
  pty.press("6", "*", "7", "Enter");
  await pty.waitFor(/^42\n>>> /m);
  pty.press("Up", "Home", "1", "Enter");
  await pty.waitFor(/^112\n>>> /m);
  pty.press("Ctrl+D");
  assert.deepEqual(await done, exited(0));
});

test("scrollback keeps the last rows above the screen", async (t) => {
  const { pty, done } = terminal(t, { command: "seq 10", rows: 3, screen: true, scrollback: 4 });
  await done;
  const { lines, scrollback } = pty.screen({ scrollback: true });
  assert.deepEqual([scrollback, lines, "scrollback" in pty.screen()], [["5", "6", "7", "8"], ["9", "10", ""], false]);
  await pty.start({ command: "seq 10", rows: 3, screen: true });
  assert.deepEqual(pty.screen({ scrollback: true }).scrollback, []);
  await assert.rejects(pty.start({ command: "", scrollback: 1 }), { code: "ERR_INVALID_ARG_VALUE" });
  await assert.rejects(pty.start({ command: "", screen: true, scrollback: Infinity }), { code: "ERR_LIMIT" });
});
