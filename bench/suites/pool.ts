import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { ProcessPool } from "agent-natives";
import { Tinypool } from "tinypool";
import workerpool from "workerpool";
import { compare, figure, limit, median, milliseconds, report, time } from "../measure.js";

const file = (name: string): string => fileURLToPath(new URL(`../../pool-workers/${name}`, import.meta.url));
const executableFilePath = file("ours.mjs");
const all = <T>(count: number, start: (index: number) => T): Promise<Awaited<T>[]> =>
  Promise.all(Array.from({ length: count }, (_, index) => start(index)));

const pair = new ProcessPool(2, Infinity, 0);
const single = new ProcessPool(1, Infinity, 0);
const add = (index: number, signal?: AbortSignal): Promise<number> =>
  pair.run({ executableFilePath, args: ["add", index, 1], signal });

const theirs = workerpool.pool(file("workerpool.mjs"), { minWorkers: 2, maxWorkers: 2, workerType: "process" });
const tiny = new Tinypool({ filename: file("work.cjs"), minThreads: 2, maxThreads: 2, runtime: "child_process" });
const theirAdd = (index: number): unknown => theirs.exec("add", [index, 1]);

await compare(
  "10,000 small tasks",
  () => all(10_000, add),
  {
    workerpool: { run: () => all(10_000, theirAdd), target: 0.7 },
    tinypool: { run: () => all(10_000, (index) => tiny.run([index, 1], { name: "add" })) },
  },
  { rounds: 7 },
);
const { signal } = new AbortController();
await compare(
  "the same, ours with a `signal`",
  () => all(10_000, (index) => add(index, signal)),
  { workerpool: { run: () => all(10_000, theirAdd) } },
  { rounds: 5 },
);
const inTurn = (start: (index: number) => unknown) => async (): Promise<unknown[]> => {
  const results = [];
  for (let index = 0; index < 2000; index++) results.push(await start(index));
  return results;
};
await compare(
  "one small task at a time",
  inTurn(add),
  { workerpool: { run: inTurn(theirAdd) } },
  { rounds: 5, per: 2000 },
);
await Promise.all([theirs.terminate(), tiny.destroy()]);

/** The median times of two ways to do the same work, taken in turn, and the median of their ratios. */
async function inRatio(first: () => unknown, second: () => unknown): Promise<[number, number, number]> {
  const rounds: [number, number][] = [];
  for (let round = 0; round <= 5; round++) {
    const [[firstMs, expected], [secondMs, results]] = [await time(first), await time(second)];
    assert.deepEqual(results, expected);
    if (round > 0) rounds.push([firstMs, secondMs]);
  }
  return [median(rounds.map(([a]) => a)), median(rounds.map(([, b]) => b)), median(rounds.map(([a, b]) => a / b))];
}

const sumOfBursts = (bursts: number, size: number) => async (): Promise<number> => {
  let sum = 0;
  for (let burst = 0; burst < bursts; burst++) {
    for (const result of await all(size, (index) => add(burst * size + index))) sum += result;
  }
  return sum;
};
const [deep, shallow, growth] = await inRatio(sumOfBursts(1, 100_000), sumOfBursts(10, 10_000));
report({
  work: "cost per task with 100,000 queued",
  ours: milliseconds(deep / 100_000),
  peer: `with 10,000 ${milliseconds(shallow / 100_000)}`,
  result: `${figure(growth)} ×`,
  target: "flat (≤ 1.2 ×)",
  met: growth <= 1.2,
});

const churn = (pool: ProcessPool) => () =>
  all(40, (seed) => pool.run({ executableFilePath, args: ["churn", seed, 8_000_000] }));
const [alone, together, speedUp] = await inRatio(churn(single), churn(pair));
report({
  work: "CPU-bound work",
  ours: milliseconds(together),
  peer: `one worker ${milliseconds(alone)}`,
  result: `${figure(speedUp)} × faster`,
  target: "≥ 1.8 ×",
  met: speedUp >= 1.8,
});

const controller = new AbortController();
const stopped = pair.run({ executableFilePath, args: ["churn", 0, Infinity], signal: controller.signal });
await add(0);
const [stopMs] = await time(() => (controller.abort(), assert.rejects(stopped)));
limit("`abort()` to settled, with the worker in a loop", stopMs, 25, "ms");
await Promise.all([pair.close(), single.close()]);
