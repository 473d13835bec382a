// Removes the tools' own checkpoints. What a program or an earlier release saved always stays.
import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { CALL, invoke } from "../../call.js";
import { native } from "../../native.js";
import { defaultStores } from "../../state-folder.js";

const KEPT_MS = 30 * 24 * 3600 * 1000;
const MAX_WAIT_MS = 2000;

export const isStore = (folder: string): boolean => existsSync(join(folder, "checkpoints.sqlite"));

/** `folder`, or else the default store of every tree, also of one that is gone. */
export async function storesAt(folder: string | undefined): Promise<string[]> {
  if (folder !== undefined) return [folder].filter(isStore);
  const stores = defaultStores();
  const names = await readdir(stores).catch(() => []);
  return names.map((name) => join(stores, name)).filter(isStore);
}

/** Removes those from before `time`, and gives their number. */
export function prune(store: string, time: number, maxWaitMs: number, signal?: AbortSignal): Promise<number> {
  return invoke(CALL, { signal }, (call) => native.pruneSteps(call, store, time, maxWaitMs));
}

/** It passes over a store that stays busy or cannot be used. */
export async function removeExpired(folder: string | undefined, signal: AbortSignal): Promise<void> {
  for (const store of await storesAt(folder))
    await prune(store, Date.now() - KEPT_MS, MAX_WAIT_MS, signal).catch(() => {});
}
