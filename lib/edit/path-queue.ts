// Calls on one path run in the order in which they were made, and hold no thread while they wait.
import type { Call } from "../call.js";
import { SerialQueue } from "../queue.js";

const queues = new Map<string, SerialQueue>();

export function queueOnPath<T>(call: Call, path: string, start: () => Promise<T>): Promise<T> {
  call.throwIfStopped();
  const queue = queues.get(path) ?? new SerialQueue();
  queues.set(path, queue);
  const { ready, release } = queue.reserve();
  const run = async (): Promise<T> => {
    if (ready) await call.result(ready);
    return call.result(start());
  };
  const outcome = run();
  release(outcome);
  void queue.idle?.then(() => !queue.idle && queues.get(path) === queue && queues.delete(path));
  return outcome;
}
