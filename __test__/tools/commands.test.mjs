import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { needsLinux, needsPrograms, write } from "../support/fixtures.mjs";
import { eventually, isAlive, pidsIn, SLEEPER } from "../support/processes.mjs";
import { unusedPort } from "../support/servers.mjs";
import { toolsFor } from "../support/tools.mjs";

const NODE = JSON.stringify(process.execPath);
const SERVE = 'require("net").createServer().listen(process.argv[2], "127.0.0.1");';
const TELLS_MODES = needsLinux("it tells what a program waits for");

test("bash keeps its state, but not set -e, and says where it is", async (t) => {
  const { ok, fails } = await toolsFor(t, { "sub/a": "x" });
  assert.equal(await ok("bash", { command: "cd sub; V=1; set -e" }), "[The shell is in sub]\n[exit 0]");
  assert.equal(await ok("bash", { command: "false; cd ..; printf '\\033[31m%s\\n' $V" }), "1\n[exit 0]");
  assert.equal(await ok("bash", { command: "ls", workdir: "sub" }), "a\n[exit 0]");
  assert.match(await fails("bash", { command: "ls", cwd: "nowhere" }), /nowhere/);
  assert.match(await fails("bash", { command: "sleep 600", timeout_ms: "50" }), /timed out. Raise timeout_ms/);
});

test("long output keeps its ends, and the rest can be read and searched until close", async (t) => {
  const { ok, close } = await toolsFor(t, {}, { maxOutputChars: 500 });
  const text = await ok("bash", { command: "seq 5000" });
  const [, last, path, offset] =
    /^1\n[^]*?(\d+)\n\[\d+ characters cut.* read (.+) with offset=(\d+)][^]*\n5000\n\[exit 0]$/.exec(text);
  assert.ok(text.length <= 500);
  assert.match(await ok("read", { path, offset }), RegExp(`^${+last + 1}\t${+last + 1}\n`));
  assert.equal(await ok("grep", { path, pattern: "^2500$" }), `${path}\n2500:2500`);
  await close();
  assert.ok(!existsSync(path));
});

test("a long command becomes a job, and its timeout still holds", async (t) => {
  const { ok, root } = await toolsFor(t, {}, { maxWaitMs: 700 });
  let output = await ok("bash", { command: "echo first; until [ -e go ]; do sleep 0.02; done; echo second" });
  assert.match(output, /Job 1 is running[^]*moved to the background/);
  write(root, { go: "" });
  await eventually(async () => /Job 1 has ended: exit 0/.test((output += await ok("job", { action: "wait" }))));
  assert.deepEqual(output.match(/first|second/g), ["first", "second"]);
  await ok("bash", { command: "sleep 600", timeout_ms: 2500 });
  await eventually(async () => /Job 2 has ended: timed out after 2.5 s/.test(await ok("job", { action: "list" })));
});

test("a job says that it waits for input, takes it, and can be killed", async (t) => {
  const { ok, fails } = await toolsFor(t);
  assert.match(await fails("job", { action: "read" }), /no job. Start one/);
  await ok("bash", { command: `read name; echo "hi $name"; ${SLEEPER}`, background: true });
  assert.match(await ok("job", { action: "wait" }), /Job 1 is waiting for input/);
  let output = await ok("job", { action: "write", text: "you" });
  output += await ok("job", { action: "wait", pattern: "pid=\\d+" });
  assert.match(output, /hi you/);
  assert.match(await fails("job", { action: "wait", pattern: "(.*)*x$", timeout_ms: 20 }), /did not come/);
  assert.match(await fails("job", { action: "wait", text: "never", timeout_ms: 20 }), /did not come/);
  assert.match(await fails("job", { action: "kill", id: 7 }), /Give the id of a job: 1 /);
  assert.match(await ok("job", { action: "kill", id: "1" }), /Job 1 has ended/);
  assert.equal(isAlive(pidsIn(output)[0]), false);
});

test("a terminal has the shell's state, and takes text and keys", async (t) => {
  const { ok, fails, close } = await toolsFor(t);
  await ok("bash", { command: "greeting=hello" });
  await ok("terminal", { action: "start", command: `read -p "Name: " name; echo "$greeting $name"; sleep 600` });
  assert.match(await ok("terminal", { action: "wait" }), /^Name:\n\[Terminal 1 is waiting for input/);
  await ok("terminal", { action: "type", text: "you" });
  await fails("terminal", { action: "press", keys: "NoSuchKey" });
  await ok("terminal", { action: "press", keys: "Enter" });
  assert.match(await ok("terminal", { action: "wait", text: "hello" }), /^Name: you\nhello you\n/);
  assert.match(await ok("terminal", { action: "close" }), /Terminal 1 has ended/);
  assert.match(await fails("terminal", { action: "type", text: "x" }), /has ended/);
  await ok("terminal", { action: "start", command: `seq 100; ${SLEEPER}` });
  const screen = await ok("terminal", { action: "wait", pattern: "pid=\\d+" });
  assert.match(await ok("terminal", { action: "screen", scrollback: true }), /^1\n2\n/);
  await close();
  assert.equal(isAlive(pidsIn(screen)[0]), false);
});

test("a call reports a command's latest line, and end_input closes a job's input", async (t) => {
  const { ok, root } = await toolsFor(t);
  const onProgress = ({ message }) => message === "waiting" && write(root, { go: "" });
  const command = "echo waiting; until [ -e go ]; do sleep 0.02; done";
  assert.equal(await ok("bash", { command }, { onProgress }), "waiting\n[exit 0]\n[step 1: added go]");
  await ok("bash", { command: "sort", background: true });
  let output = await ok("job", { action: "write", text: "b\na", end_input: true });
  await eventually(async () => /has ended: exit 0/.test((output += await ok("job", { action: "read" }))));
  assert.match(output, /a\nb\n/);
});

test("of several terminals, id chooses one, which takes a line and opens a port", async (t) => {
  const [{ ok, fails }, port] = [await toolsFor(t, { "serve.js": SERVE }), await unusedPort()];
  await ok("terminal", {
    action: "start",
    command: `read -r port; ${NODE} serve.js $port`,
  });
  await ok("terminal", { action: "start", command: "sleep 600" });
  assert.match(await fails("terminal", { action: "screen" }), /Give the id of a terminal/);
  await ok("terminal", { action: "type", id: 1, text: port, enter: true });
  assert.match(await ok("terminal", { action: "wait", id: 1, port }), RegExp(`^${port}\\n\\[Terminal 1 is running`));
});

test("a timeout is read in the unit that was meant, and results name it", async (t) => {
  const { ok, fails } = await toolsFor(t);
  for (const limit of [{ timeout: 120 }, { timeout: "120" }, { timeout: "2m" }, { timeout_seconds: 120 }]) {
    assert.equal(await ok("bash", { command: "sleep 0.2", ...limit }), "[exit 0]");
  }
  for (const [limit, shown] of [
    [{ timeout_ms: 120 }, "120 ms"],
    [{ timeoutMs: 120 }, "120 ms"],
    [{ timeout: "120ms" }, "120 ms"],
    [{ timeout: 0.1 }, "100 ms"],
    [{ timeout: 1 }, "1 s"],
    [{ timeout: 1000 }, "1 s"],
  ]) {
    assert.match(await fails("bash", { command: "sleep 600", ...limit }), RegExp(`after ${shown}: it timed out`));
  }
  for (const timeout of [-1, "soon", "5 days", true, 1e300]) {
    assert.match(await fails("bash", { command: ":", timeout }), /must be a number of milliseconds/);
  }
  await ok("bash", { command: "sleep 600", background: true });
  await ok("terminal", { action: "start", command: "sleep 600" });
  for (const tool of ["job", "terminal"]) {
    assert.match(await fails(tool, { action: "wait", text: "never", timeout: 0.2 }), /did not come in 200 ms/);
    assert.match(await ok(tool, { action: "wait", timeout_ms: 30 }), /wait ended after 30 ms/);
  }
});

test("a command that becomes a job says what the shell has now", async (t) => {
  const { ok } = await toolsFor(t, { "sub/activate": "export VENV=on", "other/": "" }, { maxWaitMs: 700 });
  const moved = await ok("bash", { command: "cd sub && . ./activate && sleep 600" });
  assert.match(moved, /The shell is in the working folder, with the variables from before this command/);
  assert.equal(await ok("bash", { command: 'echo "[$VENV]"; cd other' }), "[]\n[The shell is in other]\n[exit 0]");
  assert.match(await ok("bash", { command: "cd .. && sleep 600" }), /The shell is in other, with the variables/);
  assert.match(await ok("bash", { command: "export V=1", background: true }), /holds only for the job/);
});

test("a job says that processes have outlived it, waits for their port, and kills them", async (t) => {
  const { ok, fails, gate, file } = await toolsFor(t, { "serve.js": SERVE }, { maxWaitMs: 20_000 });
  const port = await unusedPort();
  const command = `nohup sh -c "${gate.command}; exec '${process.execPath}' serve.js ${port}" & echo $! >pid`;
  await ok("bash", { command, background: true });
  const [ended, pid] = [await ok("job", { action: "wait" }), Number(file("pid"))];
  assert.match(ended, RegExp(`ended: exit 0, but processes .* still running: pid ${pid}\\b.*action=kill`));
  assert.match(
    await fails("job", { action: "wait", text: "up" }),
    /did not come\. For what it left running, wait for a port/,
  );
  const waiting = ok("job", { action: "wait", port });
  await gate.pass();
  assert.match(await waiting, /The wait is over/);
  // Of the jobs that have ended, only the last 20 are kept.
  for (let count = 0; count < 22; count++) await ok("bash", { command: ":", background: true });
  assert.equal(await ok("job", { action: "read", id: 23 }), "[Job 23 has ended: exit 0]");
  assert.match(await fails("job", { action: "wait", id: 23, port }), /did not come/);
  assert.match(await ok("job", { action: "kill", id: 1 }), /exit 0]\n\[What it had left behind has been killed]$/);
  assert.equal(isAlive(pid), false);
});

test("a moved command answers for what it has left behind, and not for what earlier ones have", async (t) => {
  const { ok, gate } = await toolsFor(t, {}, { maxWaitMs: 700 });
  const [earlier] = pidsIn(await ok("bash", { command: "sleep 600 & echo pid=$!" }));
  let output = await ok("bash", { command: `sleep 600 & echo pid=$!; ${gate.command}` });
  await gate.pass();
  await eventually(async () => /has ended/.test((output += await ok("job", { action: "wait" }))));
  const [own] = pidsIn(output);
  assert.match(output, RegExp(`still running: pid ${own}\\.`));
  await ok("job", { action: "kill" });
  assert.deepEqual([earlier, own].map(isAlive), [true, false]);
});

test("a job that works while it listens is waited for", TELLS_MODES, async (t) => {
  const work = 'process.stdin.on("data", () => {}); setInterval(() => fs.existsSync("go") && process.exit(), 50)';
  const { ok, root } = await toolsFor(t);
  await ok("bash", { command: `${NODE} -e '${work}'`, background: true });
  assert.match(await ok("job", { action: "wait", timeout_ms: 600 }), /^\[Job 1 is running]/);
  write(root, { go: "" });
  assert.match(await ok("job", { action: "wait" }), /has ended: exit 0/);
});

const UNTIL_GO = "until rm go 2>/dev/null; do sleep 0.02; done";
const PYTHON_UNTIL_GO = `import os; _ = os.system("${UNTIL_GO}")`;
for (const [name, command, text] of [
  ["bash", "PS1='$ ' bash --norc", `${UNTIL_GO}; echo DONE`],
  ["bash, with a line that wraps", "PS1='my prompt ' bash --norc", `: ${"word ".repeat(40)}; ${UNTIL_GO}; echo DONE`],
  ["bash, with several lines", "PS1='$ ' bash --norc", `{\n${UNTIL_GO}\necho DONE\n}`],
  ["sh, which leaves the echo to the system", "PS1='$ ' sh", `${UNTIL_GO}\necho\tDONE`],
  ["python", "python3 -q", `${PYTHON_UNTIL_GO}; print("DONE")`],
]) {
  test(
    `a terminal's wait passes over the echo, and over an earlier answer: ${name}`,
    needsPrograms("python3"),
    async (t) => {
      const { ok, fails, root } = await toolsFor(t);
      await ok("terminal", { action: "start", command });
      await ok("terminal", { action: "wait" });
      for (const target of [{ text: "DONE" }, { pattern: "DONE$" }]) {
        await ok("terminal", { action: "type", text, enter: true });
        assert.match(await fails("terminal", { action: "wait", ...target, timeout_ms: 100 }), /only in what you typed/);
        write(root, { go: "" });
        assert.match(await ok("terminal", { action: "wait", ...target }), /DONE$/m);
      }
    },
  );
}

test("a terminal's wait passes over a line that was typed ahead or recalled, and over the old prompt", async (t) => {
  const { ok, fails, root } = await toolsFor(t);
  const comesOnlyAfterGo = async () => {
    for (const text of ["DONE", "ready>"]) await fails("terminal", { action: "wait", text, timeout_ms: 100 });
    write(root, { go: "" });
    for (const text of ["DONE", "ready> "]) await ok("terminal", { action: "wait", text });
  };
  await ok("terminal", { action: "start", command: `${UNTIL_GO}; PS1='ready> ' bash --norc` });
  await ok("terminal", { action: "type", text: `: >began; ${UNTIL_GO}; echo DONE`, enter: true });
  write(root, { go: "" });
  await eventually(() => existsSync(`${root}/began`));
  await comesOnlyAfterGo();
  await ok("terminal", { action: "press", keys: "Up Enter" });
  await comesOnlyAfterGo();
});

for (const prompt of ["→ ", "\\#: ", "ready "]) {
  test(`a terminal's wait passes over a line that is shown again after the prompt "${prompt}"`, async (t) => {
    const { ok, fails, root } = await toolsFor(t);
    await ok("terminal", { action: "start", command: `PS1='${prompt}' bash --norc` });
    await ok("terminal", { action: "wait" });
    await ok("terminal", { action: "type", text: `: >first; ${UNTIL_GO}`, enter: true });
    await eventually(() => existsSync(`${root}/first`));
    await ok("terminal", { action: "type", text: `: >second; ${UNTIL_GO}; echo DONE`, enter: true });
    write(root, { go: "" });
    await eventually(() => existsSync(`${root}/second`));
    await fails("terminal", { action: "wait", text: "DONE", timeout_ms: 100 });
    write(root, { go: "" });
    await ok("terminal", { action: "wait", text: "DONE" });
  });
}

test("a terminal's wait does not take the last piece of a line for a command", async (t) => {
  const { ok, fails, root } = await toolsFor(t);
  await ok("terminal", { action: "start", command: `${UNTIL_GO}; PS1='# ' sh` });
  await ok("terminal", { action: "type", text: "echo " });
  await ok("terminal", { action: "type", text: "DONE", enter: true });
  await fails("terminal", { action: "wait", text: "DONE", timeout_ms: 100 });
  write(root, { go: "" });
  await ok("terminal", { action: "wait", text: "DONE" });
});

test("a terminal's wait finds an answer that ends like its question", async (t) => {
  const { ok } = await toolsFor(t);
  await ok("terminal", { action: "start", command: 'read -ep "Name: " name; echo "Hello: $name"; read' });
  await ok("terminal", { action: "wait" });
  await ok("terminal", { action: "type", text: "alice", enter: true });
  await ok("terminal", { action: "wait", text: "Hello" });
});

const LOG_LINES = 'while read -r line; do echo "$line" >>log; done';

test("a terminal sends what has one reading, with one Enter", async (t) => {
  const { ok, file } = await toolsFor(t);
  await ok("terminal", { action: "start", command: LOG_LINES, text: "", enter: true });
  let expected = "";
  for (const [input, sent] of [
    [{ action: "type", text: "a\n", enter: true }, "a\n"],
    [{ action: "type", text: "b\r\n", keys: "Enter" }, "b\n"],
    [{ action: "type", command: "c", text: "", enter: true }, "c\n"],
    [{ action: "press", text: "d", keys: "Enter" }, "d\n"],
    [{ action: "type", text: "e", keys: "Return", enter: true }, "e\n"],
    [{ action: "type", text: "", keys: "x Ctrl+U f Enter" }, "f\n"],
    [{ action: "press", text: false, keys: "g", enter: true }, "g\n"],
    [{ action: "press", text: "Enter", keys: "Enter", enter: true }, "\n"],
    [{ action: "type", command: LOG_LINES, text: "", enter: true }, "\n"],
    [{ action: "type", command: LOG_LINES, text: 0, enter: true }, "0\n"],
    [{ action: "screen", command: LOG_LINES, text: "", keys: "", enter: false, port: 0 }, ""],
    [{ action: "type", text: "last", enter: true }, "last\n"],
    [{ action: "screen", text: "last" }, ""],
  ]) {
    await ok("terminal", input);
    expected += sent;
  }
  await eventually(() => file("log")?.endsWith("last\n"));
  assert.equal(file("log"), expected);
});

test("job and terminal refuse input that the action would drop, and send none of it", async (t) => {
  const { ok, fails, file } = await toolsFor(t);
  await ok("bash", { command: LOG_LINES, background: true });
  await ok("terminal", { action: "start", command: LOG_LINES });
  for (const [tool, input, advice] of [
    ["terminal", { action: "start", command: "cat", text: "x", enter: true }, /action=type/],
    ["terminal", { action: "start", command: "cat", pattern: "x" }, /action=wait/],
    ["terminal", { action: "type", text: "x", enter: true, pattern: "y" }, /action=wait/],
    ["terminal", { action: "type", text: "x", keys: "Escape" }, /action=type.*action=press/],
    ["terminal", { action: "type", text: "x", command: "y", enter: true }, /action=start/],
    ["terminal", { action: "press", text: "Down", enter: true }, /action=type/],
    ["terminal", { action: "press" }, /keys is missing/],
    ["terminal", { action: "type" }, /text is missing/],
    ["terminal", { action: "wait", text: "x", enter: true }, /action=type/],
    ["terminal", { action: "wait", command: "ls" }, /action=start/],
    ["terminal", { action: "close", keys: "q" }, /action=press/],
    ["terminal", { action: "wait", text: "x", port: 1 }, /one of text, pattern and port/],
    ["job", { id: 1, text: "x" }, /action=write.*action=wait/],
    ["job", { action: "read", text: "x" }, /action=write/],
    ["job", { action: "read", pattern: "x" }, /action=wait/],
    ["job", { action: "write", text: "x", pattern: "y" }, /action=wait/],
    ["job", { action: "wait", end_input: true }, /action=write/],
    ["job", { action: "wait", text: "x", pattern: "y" }, /one of text, pattern and port/],
    ["job", { action: "wait", pattern: "y", port: 1 }, /one of text, pattern and port/],
    ["job", { id: 1, pattern: "NEVER", text: "", timeout_ms: 20 }, /did not come/],
  ]) {
    assert.match(await fails(tool, input), advice);
  }
  await ok("job", { id: 1, text: "job", end_input: true });
  assert.match(await ok("job", { action: "wait" }), /has ended: exit 0/);
  await ok("terminal", { action: "type", text: "terminal", enter: true });
  await eventually(() => file("log").includes("terminal"));
  assert.equal(file("log"), "job\nterminal\n");
});

test("a command with cwd says where it ran, once the shell has moved", async (t) => {
  const { ok, root } = await toolsFor(t, { "src/venv/": "", "venv/": "" });
  await ok("bash", { command: "cd src" });
  const note = "[This command was run in venv: cwd starts at the working folder]";
  assert.equal(
    await ok("bash", { command: "pwd", cwd: "venv" }),
    `${root}/venv\n${note}\n[The shell is in src]\n[exit 0]`,
  );
  assert.ok((await ok("bash", { command: "pwd", cwd: "venv", background: true })).includes(note));
});

test("a terminal's wait finds an answer that repeats the input, or has scrolled away", async (t) => {
  const { ok } = await toolsFor(t);
  for (const command of ["cat", "stty -echo; cat", 'read -r line; echo "$line"; seq 100; read']) {
    await ok("terminal", { action: "start", command });
    await ok("terminal", { action: "wait" });
    await ok("terminal", { action: "type", text: "hello there", enter: true });
    await ok("terminal", { action: "wait", text: "hello" });
    await ok("terminal", { action: "close" });
  }
});

test(
  "a terminal refuses a line that it would cut, and takes it from a program that reads keys",
  TELLS_MODES,
  async (t) => {
    const { ok, fails } = await toolsFor(t);
    await ok("terminal", { action: "start", command: 'while read -r line; do echo "got ${#line}."; done' });
    for (const text of ["x".repeat(4096), "é".repeat(2048), `short\n${"x".repeat(4096)}\n`]) {
      assert.match(
        await fails("terminal", { action: "type", text }),
        /Nothing was typed: a line would have 4096 bytes/,
      );
    }
    await ok("terminal", { action: "type", text: "x".repeat(4000) });
    assert.match(await fails("terminal", { action: "type", text: "x".repeat(96) }), /4096 bytes/);
    await ok("terminal", { action: "type", text: "x".repeat(95) });
    await ok("terminal", { action: "press", keys: "Enter" });
    await ok("terminal", { action: "wait", text: "got 4095." });
    await ok("terminal", { action: "type", text: "x".repeat(200), enter: true });
    await ok("terminal", { action: "close" });

    await ok("terminal", { action: "start", command: "bash --norc" });
    await ok("terminal", { action: "wait" });
    await ok("terminal", { action: "type", text: `v=${"x".repeat(5000)}; echo "got \${#v}."`, enter: true });
    await ok("terminal", { action: "wait", text: "got 5000." });
    await ok("terminal", { action: "wait" });
    const late = await ok("terminal", { action: "type", text: `cat >/dev/null\n${"x".repeat(10_000)}\n` });
    assert.match(late, /may have cut those over 4095 bytes/);
  },
);

test("a result counts the output that is lost, apart from that which can be read", async (t) => {
  const { ok } = await toolsFor(t, {}, { maxOutputChars: 1000 });
  const command = `yes ${"x".repeat(99)} | head -c 10000000`;
  const checkCounts = (text) => {
    const [saved, lost] = [
      readFileSync(/read (.+) with/.exec(text)[1], "utf8"),
      Number(/(\d+) more bytes/.exec(text)[1]),
    ];
    assert.equal(saved.match(/^x+$/gm).length * 100 + lost, 10_000_000);
    assert.ok(saved.includes(`[... ${lost} bytes omitted ...]`));
  };
  checkCounts(await ok("bash", { command }));
  await ok("bash", { command: `until [ -e go ]; do sleep 0.02; done; ${command}`, background: true });
  await ok("bash", { command: ": >go" });
  checkCounts(await ok("job", { action: "wait" }));
  assert.equal(await ok("job", { action: "read" }), "[Job 1 has ended: exit 0]");
});

test("a terminal says that its background processes end with it", async (t) => {
  const { ok } = await toolsFor(t);
  assert.match(
    await ok("terminal", { action: "start", command: "nohup sleep 600 &" }),
    /left running has ended with it/,
  );
  assert.doesNotMatch(await ok("terminal", { action: "start", command: ": 2>&1 && :" }), /left running/);
});
