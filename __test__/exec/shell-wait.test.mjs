import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { PtySession } from "agent-natives";
import { needsPrograms } from "../support/fixtures.mjs";
import { CAN_WAIT_FOR_INPUT, shellFor } from "../support/processes.mjs";
import { unusedPort } from "../support/servers.mjs";
import { terminal } from "../support/terminals.mjs";

const NODE = JSON.stringify(process.execPath);
const LISTEN = 'process.stdin.on("data", () => {})';
const TIMED_OUT = { code: "ETIMEDOUT" };

test("a job's wait finds text that has not been read, and consumes none", async (t) => {
  const command = String.raw`printf 'po'; read; printf 'rt \033[1m51\033[0m\n'; read; echo port 52; read; exit 3`;
  const job = shellFor(t).start({ command, maxOutputBytes: 100 });
  const waits = [job.waitFor("port 51"), job.waitFor(/^port (\d+)$/m)];
  await job.waitFor("po");
  job.write("\n");
  assert.equal((await Promise.all(waits))[1][1], "51");
  await job.waitFor(/51/y);
  assert.equal(job.read(), "port \x1b[1m51\x1b[0m\n");
  job.write("\n");
  assert.equal((await job.waitFor(/port (\d+)\n/))[1], "52");
  const hopeless = ["never", /never/, { idleMs: 600_000 }, { port: await unusedPort() }];
  const exited = (error) => error.code === "ERR_JOB_EXITED" && error.result.exitCode === 3;
  const pending = hopeless.map((target) => assert.rejects(job.waitFor(target), exited));
  job.write("\n");
  await Promise.all([...pending, ...hopeless.map((target) => assert.rejects(job.waitFor(target), exited))]);
  await job.waitFor("port 52");
});

test("a pending wait misses nothing in a flood, and a finished one holds nothing up", async (t) => {
  const command = "read; yes xneedle | head -c 10000000; echo; echo needle; yes | head -c 10000000";
  const job = shellFor(t).start({ command, maxOutputBytes: 0 });
  const [found, stopped] = [job.waitFor(/^needle\n(.)/m), job.waitFor("never", { timeoutMs: 5 })];
  job.write("\n");
  await assert.rejects(stopped, TIMED_OUT);
  assert.deepEqual([(await found)[1], (await job.wait()).exitCode], ["y", 0]);
});

test("a wait finds whatever a read would give", async (t) => {
  const command = "seq 300000; echo needle; seq 300000";
  const job = shellFor(t).start({ command, maxOutputBytes: 8 << 20 });
  await job.wait();
  await job.waitFor("needle");
});

test("a wrong target is refused", async (t) => {
  const job = shellFor(t).start({ command: "read" });
  for (const target of [undefined, 5, [], {}, { input: false }, { port: "80" }]) {
    await assert.rejects(job.waitFor(target), { code: "ERR_INVALID_ARG_TYPE" });
  }
  for (const target of [{ port: 0 }, { port: 65536 }, { idleMs: -1 }, { port: 1, input: true }]) {
    await assert.rejects(job.waitFor(target), { code: "ERR_INVALID_ARG_VALUE" });
  }
});

/** Starts a command in either way, as `{ waitFor, write, output }`. */
const KINDS = {
  job(t, command) {
    const job = shellFor(t).start({ command });
    let output = "";
    return { waitFor: job.waitFor.bind(job), write: job.write.bind(job), output: () => (output += job.read()) };
  },
  terminal(t, command) {
    const { pty } = terminal(t, { file: "bash", args: ["-c", command], screen: true, killGraceMs: 0 });
    return { waitFor: pty.waitFor.bind(pty), write: pty.write.bind(pty), output: () => pty.screen().lines.join("\n") };
  },
};

for (const [kind, start] of Object.entries(KINDS)) {
  describe(`a ${kind}`, () => {
    test("waits for a pause in the output", async (t) => {
      const program = start(t, "for n in 1 2 3 4 5 6 7 8; do echo tick$n; sleep 0.1; done; sleep 600");
      await program.waitFor("tick1");
      await program.waitFor({ idleMs: 600 });
      assert.match(program.output(), /tick8/);
      await assert.rejects(program.waitFor({ idleMs: 600 }, { timeoutMs: 20 }), TIMED_OUT);
    });

    test("waits for a port", async (t) => {
      const port = await unusedPort();
      const program = start(t, `read; ${NODE} -e 'net.createServer().listen(${port}, "127.0.0.1")'`);
      await assert.rejects(program.waitFor({ port }, { timeoutMs: 50 }), TIMED_OUT);
      program.write("\n");
      await program.waitFor({ port });
    });

    if (!CAN_WAIT_FOR_INPUT) {
      test("cannot wait for input on this system", async (t) => {
        await assert.rejects(start(t, "read").waitFor({ input: true }), { code: "ERR_UNSUPPORTED" });
      });
      return;
    }

    const onTerminal = (rows) => (kind === "terminal" ? rows : []);
    for (const [command, prompt] of [
      ["sleep 0.1; printf name:; read", /name:/],
      ["printf soon:; read -t 600", /soon:/],
      ["echo first; cat | sleep 600", /first/],
      ["yes >/dev/null & printf busy:; read", /busy:/],
      ["python3 -qi", />>>/],
      [`python3 -c 'import select; p = select.poll(); p.register(0, select.POLLIN); print("poll"); p.poll()'`, /poll/],
      [`${NODE} -i`, /^>/m],
      [`${NODE} -e '${LISTEN}; console.log("idle")'`, /idle/],
      [`${NODE} -e '${LISTEN}; setInterval(() => {}, 50); process.stdout.write("\\x1b[1mName? \\x1b[0m")'`, /Name/],
      ...onTerminal([
        ["python3 -c 'import getpass; getpass.getpass()' </dev/null", /Password:/],
        ["seq 1000 | less", /^:/m],
        ["PS1=ready bash --norc -i", /ready/],
      ]),
    ]) {
      test(`wants input in: ${command}`, needsPrograms("python3", "less"), async (t) => {
        const program = start(t, command);
        await program.waitFor({ input: true });
        assert.match(program.output(), prompt);
      });
    }

    for (const command of [
      "echo up; sleep 600",
      "echo up; while :; do :; done",
      "echo up; sleep 600 | cat",
      "echo up; x=$(sleep 600)",
      "echo up; sleep 600 | { read -t 600; }",
      `${NODE} -e 'console.log("up"); setTimeout(() => {}, 6e5)'`,
      `${NODE} -e 'fs.read(0, () => {}); console.log("up"); for (;;);'`,
      `python3 -c 'import select; print("up"); select.select([], [], [], 600)'`,
      ...[
        "setTimeout(() => {}, 6e5)",
        'setInterval(() => console.log("step:"), 50)',
        'setTimeout(() => {}, 6e5); setImmediate(() => process.stdout.write("Working... "))',
        'child_process.exec("sleep 600")',
        'net.createServer().listen(0, "127.0.0.1")',
      ].map((work) => `${NODE} -e '${LISTEN}; ${work}; console.log("up")'`),
      `${NODE} -e 'fs.read(0, () => {}); setTimeout(() => {}, 6e5); console.log("up")'`,
      `python3 -c 'import sys, threading, time; threading.Thread(target=sys.stdin.read).start(); print("up"); time.sleep(600)'`,
      `python3 -c 'import select; print("up"); [select.select([0], [], [], 1) for _ in range(600)]'`,
      ...onTerminal(["echo up; sleep 600 | less -X"]),
    ]) {
      test(`wants no input in: ${command}`, needsPrograms("python3", "less"), async (t) => {
        const program = start(t, command);
        await program.waitFor("up");
        await assert.rejects(program.waitFor({ input: true }, { timeoutMs: 400 }), TIMED_OUT);
      });
    }

    test("a busy program that has had its answer wants no more", async (t) => {
      const program = start(t, `${NODE} -e '${LISTEN}; setInterval(() => {}, 50); process.stdout.write("Name? ")'`);
      await program.waitFor({ input: true });
      program.write("you\n");
      await assert.rejects(program.waitFor({ input: true }, { timeoutMs: 400 }), TIMED_OUT);
    });

    test("wants input again only when it has dealt with the last", async (t) => {
      const program = start(t, 'while read line; do sleep 0.01; echo "got $line."; done');
      for (let round = 0; round < 15; round++) {
        program.write(`${round}\n`);
        await program.waitFor({ input: true });
        assert.ok(program.output().includes(`got ${round}.`), `round ${round}`);
      }
    });
  });
}

test("a terminal's wait needs no screen, and a stopped one has the screen", async (t) => {
  assert.equal(await terminal(t, { command: "sleep 600" }).pty.waitFor({ idleMs: 1 }), undefined);
  const { pty } = terminal(t, { command: "echo shown; read line", screen: true });
  await pty.waitFor("shown");
  for (const target of ["never", { idleMs: 600_000 }]) {
    const stopped = (error) => error.code === "ETIMEDOUT" && error.screen.lines[0] === "shown";
    await assert.rejects(pty.waitFor(target, { timeoutMs: 5 }), stopped);
  }
  const ended = pty.waitFor({ idleMs: 600_000 });
  pty.write("last\r");
  await assert.rejects(ended, (error) => error.code === "ERR_PTY_EXITED" && error.screen.lines[1] === "last");
});

test("output that is held back is no pause", async (t) => {
  const { pty, printed } = terminal(t, { command: "yes" });
  await printed(/y/);
  pty.pause();
  await assert.rejects(pty.waitFor({ idleMs: 150 }, { timeoutMs: 400 }), TIMED_OUT);
});

test("a function can say whether the text has come", async (t) => {
  const command = "printf po; read; echo rt 51; read";
  const [job, hasPort] = [shellFor(t).start({ command }), (text) => text.includes("port 51")];
  const waiting = job.waitFor(hasPort);
  job.write("\n");
  assert.deepEqual([await waiting, job.read()], [undefined, "port 51\n"]);
  await assert.rejects(
    job.waitFor(() => Promise.reject(new Error("async"))),
    { code: "ERR_INVALID_ARG_VALUE" },
  );
  job.end();
  await assert.rejects(job.waitFor(hasPort), { code: "ERR_JOB_EXITED" });

  const pty = new PtySession();
  const ended = pty.start({ command: "echo port 51", screen: true });
  assert.equal((await pty.waitFor(hasPort)).lines[0], "port 51");
  await assert.rejects(
    pty.waitFor(() => false),
    { code: "ERR_PTY_EXITED" },
  );
  await ended;
});
