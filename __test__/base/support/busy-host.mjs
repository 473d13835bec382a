// busy-host.mjs <plan as JSON>: a host that is cut short in the middle of calls.
// It prints a line at each step, and goes on when it reads one, so that the test can look at its processes.
import { once } from "node:events";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { isMainThread, parentPort, Worker, workerData } from "node:worker_threads";

/** The package is imported here and nowhere else, since some hosts must load it in Worker threads alone. */
async function getBusy({ scene, names }, onLoad) {
  const { keepBusy } = await import("./busy-calls.mjs");
  onLoad?.();
  await keepBusy(scene, names);
}

if (isMainThread) {
  const { scene, rounds, exitCode } = JSON.parse(process.argv[2]);
  const answers = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
  const step = (name) => (console.log(name), answers.next());
  process.chdir(scene.root);
  for (const { names, inMainThread, cutAfterMs } of rounds) {
    const job = { scene, names, reportsLoad: cutAfterMs !== undefined };
    const worker = inMainThread ? undefined : new Worker(new URL(import.meta.url), { workerData: job });
    await (worker ? once(worker, "message") : getBusy(job));
    await (job.reportsLoad ? sleep(cutAfterMs) : step("busy"));
    if (exitCode !== undefined) process.exit(exitCode);
    await worker.terminate();
  }
  await step("terminated");
} else {
  const report = () => parentPort.postMessage("ready");
  // Some calls do not keep a thread alive.
  setInterval(() => {}, 60_000);
  await getBusy(workerData, workerData.reportsLoad ? report : undefined);
  report();
}
