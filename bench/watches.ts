import { readFileSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { invalidateFsScanCache } from "agent-natives";

/** Drops the index, and sets how many watches this user namespace has. fanotify has the system's marks, or none. */
export async function limitWatches(count: number, { hasMarks = true } = {}): Promise<void> {
  if (readFileSync("/proc/self/uid_map", "utf8").includes("4294967295"))
    throw new Error("This suite needs a user namespace of its own: start it with `npm start`");
  invalidateFsScanCache();
  // The old watches are closed on another thread.
  await sleep(1000);
  writeFileSync("/proc/sys/user/max_inotify_watches", String(count));
  writeFileSync(
    "/proc/sys/user/max_fanotify_marks",
    hasMarks ? readFileSync("/proc/sys/fs/fanotify/max_user_marks") : "0",
  );
}
