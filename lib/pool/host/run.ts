// `pool.run`: one task as a promise, with its stops and its progress callback.
import { Call } from "../../call.js";
import { checkOptions, type Checked } from "../../options/check.js";
import { POOL_RUN, type PoolRunOptions } from "../options.js";
import type { Dispatcher } from "./dispatcher.js";
import { ProgressFeed } from "./progress-feed.js";
import type { Watcher } from "./tasks.js";

export function runTask(dispatcher: Dispatcher, given: PoolRunOptions): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const options = checkOptions(POOL_RUN, given);
    const { timeoutMs, signal, cancelOnCtrlC, onProgress } = options;
    // A call's native token costs a good part of a small task, so one that nothing can stop has none.
    if ((timeoutMs ?? signal ?? cancelOnCtrlC ?? onProgress) == null) dispatcher.add(options, { resolve, reject });
    else resolve(runStoppable(dispatcher, options));
  });
}

async function runStoppable(dispatcher: Dispatcher, options: Checked<PoolRunOptions>): Promise<unknown> {
  const call = new Call(options);
  try {
    call.throwIfStopped();
    const result = await new Promise((resolve, reject) => {
      const stop = (error: unknown): void => {
        progress?.stop();
        dispatcher.cancel(key, error);
        reject(error);
      };
      const progress = options.onProgress && new ProgressFeed(options.onProgress, stop);
      const afterProgress = (settle: (outcome: unknown) => void) => (outcome: unknown) =>
        progress ? progress.whenDrained(() => settle(outcome)) : settle(outcome);
      const watcher: Watcher = { resolve: afterProgress(resolve), reject: afterProgress(reject), progress };
      const key = dispatcher.add(options, watcher);
      call.onStop(() => stop(call.abortError()));
    });
    // The token's deadline may have passed while the host was busy.
    call.throwIfStopped();
    return result;
  } finally {
    call.dispose();
  }
}
