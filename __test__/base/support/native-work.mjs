// What the addon is doing. A promise says nothing of that: JavaScript settles it on a stop, whatever the work does.
import { createRequire } from "node:module";
import { setTimeout as sleep } from "node:timers/promises";
import "agent-natives";

const addon = Object.values(createRequire(import.meta.url).cache).find(({ exports }) => exports?.unfinishedTasks);

/** How many native tasks are queued, computing or waiting. */
export const { unfinishedTasks } = addon.exports;

/** The processor time of all threads. Unlike the clock, it does not run while other programs have the processor. */
export function processorMs() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

/** Resolves once no task is left, and no thread that belongs to none is computing. */
export async function allWorkEnded() {
  while (unfinishedTasks() > 0) await sleep(10);
  for (let before = -Infinity; processorMs() - before > 2; await sleep(20)) before = processorMs();
}
