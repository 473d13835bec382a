// A process's end of the channel to its host.
import { debuglog } from "node:util";
import { summary, type Report } from "../protocol.js";
import { packError } from "../sent-error.js";

export const debug = debuglog("worker");

/** Resolves once the report has left this process, and so outlives a crash. A closed channel is dealt with elsewhere. */
export function report(message: Report): Promise<void> {
  if (debug.enabled) debug("sending %s", summary(message));
  return new Promise((resolve) => {
    if (process.connected) process.send?.(message, () => resolve());
    else resolve();
  });
}

export function reportError(error: unknown, fatal: boolean): Promise<void> {
  return report({ type: "error", $pool: "error", error: packError(error), fatal });
}

export function reportMemory(occasion: "checked" | "alive"): void {
  void report({ type: "status", $pool: occasion, memoryBytes: process.memoryUsage.rss() });
}
