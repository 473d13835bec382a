// Our processes start sessions of their own. With `sched_autogroup_enabled` they do not share the benchmark's raised
// priority, as a spawned peer does.
import { execFileSync, spawn } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { executeShell, listDescendants, PtySession, Shell, type ShellResult } from "agent-natives";
import { createTools } from "agent-natives/tools";
import { compare, limit, median, memoryGrowth, scratchFolder, time } from "../measure.js";

const shell = new Shell();

/** Runs a command `count` times, and returns the length of all its output. */
function repeat(count: number, run: (onChunk: (chunk: string) => void) => Promise<unknown>): () => Promise<number> {
  return async () => {
    let length = 0;
    for (let index = 0; index < count; index++) await run((chunk) => (length += chunk.length));
    return length;
  };
}

function spawnBash(command: string, onChunk: (chunk: string) => void): Promise<unknown> {
  const child = spawn("bash", ["-c", command], { stdio: ["ignore", "pipe", "pipe"] });
  child.stdout.setEncoding("utf8").on("data", onChunk);
  return new Promise((resolve) => child.on("close", resolve));
}

const oneLine = join(scratchFolder(), "one-line");
execFileSync("sh", ["-c", `head -c 200000000 /dev/zero | tr '\\0' x >"$0"; sync`, oneLine]);

const echo = { command: "echo hi" };
const inSession = shell.run.bind(shell);
for (const [name, command, count, run, target] of [
  ["`shell.run` of `/bin/true`", "/bin/true", 50, inSession, 0.6],
  ["`executeShell` of `/bin/true`", "/bin/true", 50, executeShell, 2],
  ["200 MB through `shell.run`'s `onChunk`", "yes hello world | head -c 200000000", 1, inSession, 1],
  ["the same with no line break, from `tr`", "head -c 200000000 /dev/zero | tr '\\0' x", 1, inSession, 1],
  ["the same with no line break, from `cat`", `cat '${oneLine}'`, 1, inSession, 1],
] as const) {
  await compare(
    name,
    repeat(count, (onChunk) => run({ command }, onChunk)),
    { "`spawn`": { run: repeat(count, (onChunk) => spawnBash(command, onChunk)), target } },
    { per: count, rounds: 7 },
  );
}

const crowded = new Shell();
const body = 'local x; for x in "$@"; do if [ -e "$x" ]; then echo "$x"; else printf "%s\\n" missing >&2; fi; done';
await crowded.run({ command: Array.from({ length: 2000 }, (_, index) => `f${index}() { ${body}; }`).join("\n") });
await compare(
  "`echo $HOME` with 2,000 functions defined, after a pause",
  async () => (await crowded.run({ command: "echo $HOME" })).exitCode,
  {
    "`declare -f`": {
      run: async () => (await crowded.run({ command: "declare -f >/dev/null" })).exitCode,
      target: 0.3,
    },
  },
  { before: () => sleep(500) },
);
await crowded.close();

/** Leaves `count` shells waiting for `sleep`, and returns what stops them and gives how many were reset. */
async function sleepIn(shells: Shell[]): Promise<() => Promise<number>> {
  const controller = new AbortController();
  const [runs, command] = [[] as Promise<ShellResult>[], "sh -c 'echo; exec sleep 60'"];
  const start = (each: Shell): Promise<unknown> =>
    new Promise((resolve) => runs.push(each.run({ command, signal: controller.signal }, resolve)));
  await Promise.all(shells.map(start));
  return async () => {
    controller.abort();
    return (await Promise.all(runs)).filter((result) => result.sessionReset).length;
  };
}
let [many, stopAll, resets] = [[] as Shell[], async () => 0, 0];
await compare(
  "200 shells stopped by one abort",
  async () => void (resets += await stopAll()),
  { "20 shells": { run: async () => void (resets += await stopAll()), target: 12 } },
  {
    rounds: 5,
    async before(contender) {
      await Promise.all(many.map((each) => each.close()));
      many = Array.from({ length: contender === 0 ? 200 : 20 }, () => new Shell());
      stopAll = await sleepIn(many);
    },
  },
);
await Promise.all(many.map((each) => each.close()));
limit("shells that those aborts reset", resets, 1, "reset");

const lateness = [];
for (let round = 0; round < 15; round++)
  lateness.push((await time(() => shell.run({ command: "sleep 60", timeoutMs: 30 })))[0] - 30);
limit("a timeout on `sleep`, from the deadline to settled", median(lateness), 25, "ms");

async function medianOf(measure: () => Promise<number>): Promise<number> {
  const values = [];
  while (values.length < 11) values.push(await measure());
  return median(values);
}

const FLOOD_MS = 100;
const echoTime = async (): Promise<number> => (await time(() => shell.run(echo)))[0];
for (const plain of [false, true]) {
  const [flood, kind] = [{ command: "yes", plain }, plain ? "with `plain`" : "without `plain`"];
  const jobs = [shell.start(flood), shell.start(flood)];
  await Promise.all(jobs.map((job) => job.waitFor("y")));
  limit(`\`echo hi\` beside two jobs that flood, ${kind}`, await medianOf(echoTime), 100, "ms");
  await Promise.all(jobs.map((job) => job.kill()));

  for (const [deadline, options] of [
    ["a timeout", () => ({ timeoutMs: FLOOD_MS })],
    ["a stop", () => ({ signal: AbortSignal.timeout(FLOOD_MS) })],
    ["a move to the background", () => ({ backgroundAfterMs: FLOOD_MS })],
  ] as const) {
    const late = await medianOf(async () => {
      await shell.run(echo);
      const [ms, { job }] = await time(() => shell.run({ ...flood, ...options() }));
      await job?.kill();
      return ms - FLOOD_MS;
    });
    limit(`${deadline} during a flood ${kind}, from the deadline to settled`, late, 100, "ms");
  }
}

const floodOnScreen = { command: "yes", screen: true };
const terminals = [new PtySession(), new PtySession()];
for (const pty of terminals) void pty.start(floodOnScreen);
await Promise.all(terminals.map((pty) => pty.waitFor("y")));
limit("`echo hi` beside two terminals that flood", await medianOf(echoTime), 100, "ms");
await Promise.all(terminals.map((pty) => pty.close()));
const lateOnScreen = await medianOf(
  async () => (await time(() => new PtySession().start({ ...floodOnScreen, timeoutMs: FLOOD_MS })))[0] - FLOOD_MS,
);
limit("a timeout during a flood on a terminal, from the deadline to settled", lateOnScreen, 100, "ms");

const growth = memoryGrowth(`
  let [length, chunks] = [0, 0];
  await natives.executeShell({ command: "yes | head -c 400000000" }, async (chunk) => {
    length += chunk.length;
    if (chunks++ % 100 === 0) await new Promise((resolve) => setTimeout(resolve, 50));
  });
  if (length !== 4e8) throw new Error("Output was lost");`);
limit("memory growth for 400 MB, all delivered to a slow `onChunk`", growth, 100, "MB");

async function churn(runs: number): Promise<[resources: number, megabytes: number]> {
  const churned = new Shell();
  for (let index = 0; index < runs; index++) {
    const stopped = index % 10 === 0;
    await churned.run(stopped ? { command: "sleep 60 | cat", timeoutMs: Math.random() * 3 } : echo);
  }
  await churned.close();
  globalThis.gc?.();
  const handles = readdirSync("/proc/self/fd").length + readdirSync("/proc/self/task").length;
  return [handles + listDescendants(process.pid).length, process.memoryUsage.rss() / 1e6];
}
await shell.close();
const [before, after] = [await churn(1000), await churn(10_000)];
limit(
  "processes, descriptors and threads left by 10,000 runs, one in ten stopped",
  Math.max(0, after[0] - before[0]),
  1,
  "left",
);
limit("memory growth over those runs", after[1] - before[1], 10, "MB");

// These come last, as their garbage would hide the growth of memory above.
// Long enough to fill the 8 MiB that a result saves.
const TOOL_FLOOD_MS = 500;
const folders = { cwd: scratchFolder(), checkpoints: scratchFolder() };
const { tools, close } = createTools({ ...folders, userEnvironment: false, maxWaitMs: TOOL_FLOOD_MS });
const timeOf = async (name: string, input: object): Promise<number> =>
  (await time(() => tools.find((tool) => tool.name === name)!.call(input)))[0];
const late = { "a timeout": [] as number[], "a move to the background": [] as number[], "`job kill`": [] as number[] };
for (let round = 0; round < 7; round++) {
  await timeOf("bash", echo);
  const timeoutMs = TOOL_FLOOD_MS - 100;
  late["a timeout"].push((await timeOf("bash", { command: "yes", timeout_ms: timeoutMs })) - timeoutMs);
  await timeOf("bash", echo);
  late["a move to the background"].push((await timeOf("bash", { command: "yes" })) - TOOL_FLOOD_MS);
  await sleep(TOOL_FLOOD_MS);
  late["`job kill`"].push(await timeOf("job", { action: "kill" }));
}
await close();
for (const [deadline, times] of Object.entries(late))
  limit(`${deadline} during a flood, through the tools, from the deadline to the result`, median(times), 100, "ms");
