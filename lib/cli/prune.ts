// `agent-natives prune`.
import { isStore, prune, storesAt } from "../tools/steps/prune.js";

/** Another host's first checkpoint of a large tree may take this long. */
const MAX_WAIT_MS = 60_000;

export async function pruneNow(folder: string | undefined): Promise<void> {
  if (folder !== undefined && !isStore(folder)) throw new Error(`there is no checkpoint store in ${folder}`);
  let removed = 0;
  for (const store of await storesAt(folder)) {
    try {
      removed += await prune(store, Infinity, MAX_WAIT_MS);
    } catch (error) {
      console.error(`agent-natives: ${store}: ${(error as Error).message}`);
      process.exitCode = 1;
    }
  }
  console.log(`Removed ${removed} of the tools' checkpoints.`);
}
