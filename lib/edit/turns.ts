// Calls on one path run in the order in which they were made, and hold no thread while they wait.
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { Call } from "../call.js";
import { converting, invalidType } from "../errors.js";
import { SerialQueue } from "../queue.js";

const queues = new Map<string, SerialQueue>();

/** It is resolved at the call, because the host may change its directory meanwhile. */
export function absolutePath(name: string, path: string | URL): string {
  if (path instanceof URL) return fileURLToPath(path);
  if (typeof path !== "string") throw invalidType(name, "a string or a URL", path);
  // `resolve` would drop `link/..`, which the system follows.
  if (process.platform === "win32" || !/(^|\/)\.\.(\/|$)/.test(path)) return resolve(path);
  return path.startsWith("/") ? path : `${process.cwd()}/${path}`;
}

export function inTurn<T>(call: Call, path: string, start: () => Promise<T>): Promise<T> {
  call.throwIfStopped();
  const queue = queues.get(path) ?? new SerialQueue();
  queues.set(path, queue);
  const { ready, release } = queue.reserve();
  const run = async (): Promise<T> => {
    if (ready) await call.result(ready);
    return call.result(converting(start));
  };
  const outcome = run();
  release(outcome);
  void queue.idle?.then(() => !queue.idle && queues.get(path) === queue && queues.delete(path));
  return outcome;
}
