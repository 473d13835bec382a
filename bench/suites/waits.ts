import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, writeFileSync } from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { PtySession, Shell, type CallOptions, type WaitCondition } from "agent-natives";
import { compare, limit, median, memoryGrowth, scratchFolder } from "../measure.js";

type Target = string | RegExp | WaitCondition;

interface Program {
  waitFor(target: Target, options?: CallOptions): Promise<unknown>;
  write(text: string): void;
  output(): string;
  close(): Promise<void>;
}

const shell = new Shell();
const KINDS: Record<string, (command: string) => Program> = {
  job(command) {
    const job = shell.start({ command });
    let output = "";
    return {
      waitFor: (target, options) => job.waitFor(target, options),
      write: (text) => job.write(text),
      output: () => (output += job.read()),
      close: () => job.kill(),
    };
  },
  terminal(command) {
    const pty = new PtySession();
    void pty.start({ command, screen: true });
    return {
      waitFor: (target, options) => pty.waitFor(target, options),
      write: (text) => pty.write(text),
      output: () => pty.screen().lines.join("\n"),
      close: () => pty.close(),
    };
  },
};

async function unusedPort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

// Each program acts at a random moment, and tells the time of that only afterwards, as output would hurry a wait.
const EVENTS: [name: string, most: number, act: string, target: (port: number) => Target][] = [
  ["the text being printed", 10, 'fs.writeSync(1, "ready\\n"); tell()', () => "ready"],
  ["the port opening", 50, 'net.createServer().listen(port, "127.0.0.1", tell)', (port) => ({ port })],
  ["the program blocking", 50, "tell()", () => ({ input: true })],
];
for (const [kind, start] of Object.entries(KINDS)) {
  for (const [name, most, act, target] of EVENTS) {
    const delays = [];
    while (delays.length < 11) {
      const port = await unusedPort();
      const program = start(`exec "${process.execPath}" -e 'setTimeout(() => {
        const [port, time] = [${port}, process.hrtime.bigint()];
        const tell = () => { fs.readSync(0, Buffer.alloc(1)); console.log("at " + time + "."); setInterval(() => {}, 1e3); };
        ${act};
      }, 100 + Math.random() * 50)'`);
      await program.waitFor(target(port));
      const settled = process.hrtime.bigint();
      program.write("\n");
      await program.waitFor(/at \d+\./);
      delays.push(Number(settled - BigInt(/at (\d+)/.exec(program.output())![1]!)) / 1e6);
      await program.close();
    }
    limit(`${kind}: from ${name} to \`waitFor\` settled`, median(delays), most, "ms");
  }

  const programs = Array.from({ length: 50 }, () => start("echo up; sleep 600"));
  await Promise.all(programs.map((program) => program.waitFor("up")));
  const shares = [];
  for (const target of [/never/, { idleMs: 600_000 }, { port: await unusedPort() }, { input: true } as const]) {
    const controller = new AbortController();
    const { signal } = controller;
    const waits = programs.map((program) => program.waitFor(target, { signal }).catch(() => {}));
    await sleep(1000);
    const [used, began] = [process.cpuUsage(), performance.now()];
    await sleep(2500);
    const { user, system } = process.cpuUsage(used);
    shares.push((user + system) / 10 / (performance.now() - began));
    controller.abort();
    await Promise.all(waits);
  }
  limit(`${kind}: 50 pending waits, of the costliest kind`, Math.max(...shares), 2, "% of a core");
  await Promise.all(programs.map((program) => program.close()));
}

const flood = (megabytes: number): string => `read; yes hello world | head -c ${megabytes}000000; echo; echo port 51`;
async function waitThrough(megabytes: number): Promise<unknown> {
  const job = shell.start({ command: flood(megabytes) });
  const found = job.waitFor(/^port (\d+)$/m);
  job.write("\n");
  return (await found)[1];
}
await compare(
  "a `RegExp` wait over 200 MB of output",
  () => waitThrough(200),
  { "20 MB": { run: () => waitThrough(20), target: 12 } },
  { rounds: 5 },
);
for (const megabytes of [20, 200]) {
  const growth = memoryGrowth(`
    const job = new natives.Shell().start({ command: "${flood(megabytes)}" });
    const found = job.waitFor(/^port (\\d+)$/m);
    job.write("\\n");
    await found;`);
  limit(`memory growth for a \`RegExp\` wait over ${megabytes} MB`, growth, 50, "MB");
}
await shell.close();

// Debian's stock files, alone and with what a version manager adds: functions, and programs that it runs.
const body = 'local x; for x in "$@"; do if [ -e "$x" ]; then echo "$x"; else printf "%s\\n" missing >&2; fi; done';
const manager = `${Array.from({ length: 200 }, (_, index) => `f${index}() { ${body}; }`).join("\n")}
  for step in {1..50}; do export VERSION=$(echo v$step | sed s/v//); done`;
for (const [files, aliases] of [
  ["stock start-up files", "export VERSION=50"],
  ["200 functions and 50 programs at start-up", manager],
] as const) {
  const HOME = scratchFolder();
  cpSync("/etc/skel", HOME, { recursive: true });
  writeFileSync(join(HOME, ".bash_aliases"), aliases);
  const [sessionEnv, command] = [{ HOME, SHELL: "/bin/bash" }, "echo $VERSION"];
  const opened: Shell[] = [];
  const closeAll = (): unknown => Promise.all(opened.splice(0).map((each) => each.close()));
  const ours = async (): Promise<string> => {
    opened.push(new Shell({ userEnvironment: true, sessionEnv }));
    return (await opened[0]!.run({ command })).output;
  };
  const alone = async (): Promise<string> => {
    const env = { ...process.env, ...sessionEnv };
    const child = spawn(env.SHELL, ["-lic", command], { env, detached: true, stdio: ["ignore", "pipe", "ignore"] });
    const [chunks] = await Promise.all([child.stdout.toArray(), once(child, "close")]);
    return chunks.join("");
  };
  await compare(
    `a second \`Shell\` with \`userEnvironment\`, to its first result: ${files}`,
    ours,
    { "the user's shell alone": { run: alone, target: 1.2 } },
    { before: closeAll, rounds: 15 },
  );
  await closeAll();
}
