import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { spawn } from "@lydell/node-pty";
import { PtySession } from "agent-natives";
import { compare, limit, median, memoryGrowth, scratchFolder, time } from "../measure.js";

type Ending = [exitCode: number | undefined, characters: number];
const size = { cols: 120, rows: 40 };

/** Both press Enter once `expected` characters have come: node-pty loses the end of the output if a program just exits. */
async function ours(file: string, args: string[], expected = 0, screen = false): Promise<Ending> {
  let characters = 0;
  const pty = new PtySession();
  const { exitCode } = await pty.start({ file, args, screen, ...size }, (chunk) => {
    if ((characters += chunk.length) === expected) pty.write("\r");
  });
  return [exitCode, characters];
}

function nodePty(file: string, args: string[], expected = 0): Promise<Ending> {
  let characters = 0;
  const pty = spawn(file, args, size);
  pty.onData((chunk) => (characters += chunk.length) === expected && pty.write("\r"));
  return new Promise((resolve) => pty.onExit(({ exitCode }) => resolve([exitCode, characters])));
}

// These come first, while no peer has left a thread or a timer behind.
function contextSwitches(...pids: number[]): Map<string, number> {
  const byThread = new Map<string, number>();
  for (const pid of pids) {
    for (const thread of readdirSync(`/proc/${pid}/task`)) {
      const status = readFileSync(`/proc/${pid}/task/${thread}/status`, "utf8");
      if (thread === String(process.pid) || !/^Name:\s+agent-/.test(status)) continue;
      const counts = [...status.matchAll(/ctxt_switches:\s+(\d+)/g)];
      byThread.set(
        thread,
        counts.reduce((sum, match) => sum + Number(match[1]), 0),
      );
    }
  }
  return byThread;
}

async function wakeUps(input: string): Promise<number> {
  const pty = new PtySession();
  void pty.start({ command: "stty raw -echo; echo keeper $PPID.; exec sleep 60", screen: true }, () => {});
  const keeper = Number(/\d+/.exec((await pty.waitFor(/\d\./)).lines.join("")));
  const waiting = pty.waitFor("never").catch(() => {});
  pty.write(input);
  await sleep(200);
  const before = contextSwitches(process.pid, keeper);
  await sleep(2000);
  const after = contextSwitches(process.pid, keeper);
  await Promise.all([pty.close(), waiting]);
  // Thread by thread, or one that ends meanwhile would cancel out the others' wake-ups.
  return [...after].reduce((sum, [thread, count]) => sum + count - (before.get(thread) ?? 0), 0);
}
limit("an idle terminal with a screen and a `waitFor`, over 2 s", await wakeUps(""), 1, "wake-ups");
limit("the same, with 1 MiB written and never read", await wakeUps("x".repeat(1 << 20)), 1, "wake-ups");

const per = 20;
const repeated = (run: () => Promise<Ending>) => async (): Promise<Ending[]> => {
  const endings: Ending[] = [];
  while (endings.length < per) endings.push(await run());
  return endings;
};
await compare(
  "start to exit of `true`",
  repeated(() => ours("true", [])),
  { "node-pty": { run: repeated(() => nodePty("true", [])), target: 0.8 } },
  { per },
);

// node-pty forks the host, which takes longer the more memory that has in use.
const ballast = Array.from({ length: 200 }, () => Array<number>(125_000).fill(0.5));
await compare(
  "the same, in a host with 200 MB of heap",
  repeated(() => ours("true", [])),
  { "node-pty": { run: repeated(() => nodePty("true", [])) } },
  { per },
);
ballast.length = 0;

const folder = scratchFolder();
const log = join(folder, "log");
const line = `${"compiling a module ".repeat(5)}done`;
writeFileSync(log, `${line}\n`.repeat(100_000));
const print: [string, string[], number] = [
  "sh",
  ["-c", 'stty -echo; cat "$0"; read x', log],
  `${line}\r\n`.length * 100_000,
];
await compare("10 MB of lines", () => ours(...print), { "node-pty": { run: () => nodePty(...print), target: 1 } });
await compare("the same, with `screen: true`", () => ours(...print, true), {
  "node-pty": { run: () => nodePty(...print) },
});

const NUMBERS = 1_000_000;
const numbersLength = Array.from({ length: NUMBERS }, (_, index) => `${index + 1}\r\n`).join("").length;
const count: typeof print = ["sh", ["-c", `stty -echo; seq ${NUMBERS}; read x`], numbersLength];
await compare(
  "`seq` of a million lines",
  () => ours(...count),
  {
    "node-pty": { run: () => nodePty(...count), target: 1 },
  },
  { rounds: 21 },
);

for (const megabytes of [10, 200]) {
  const slowly = `
    await new natives.PtySession().start({ command: "head -c ${megabytes}000000 /dev/zero" }, () =>
      new Promise((resolve) => setTimeout(resolve, 2)));`;
  limit(`memory growth, ${megabytes} MB to a slow consumer`, memoryGrowth(slowly), 50, "MB");
}

const stops: number[] = [];
while (stops.length < 9) {
  const pty = new PtySession();
  const done = pty.start({ file: "yes" }, () => pty.pause());
  await sleep(30);
  stops.push((await time(() => (pty.kill(), done)))[0]);
}
limit("`kill()` to settled, with a paused reader", median(stops), 25, "ms");
