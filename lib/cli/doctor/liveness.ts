// Whether a process lives, asked of the system and not of the addon that is being checked.
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

export function isAlive(pid: number): boolean {
  try {
    // In a container, nobody may be there to reap a dead orphan.
    if (process.platform === "linux" && /\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"))) return false;
  } catch {
    // A sandbox may have no /proc.
  }
  try {
    process.kill(pid, 0);
    return true;
  } catch {
    return false;
  }
}

/** The end of a process that is not our child gives no event. One that stays is killed, so that it is not left behind. */
export async function verifyGone(pid: number, otherwise: string): Promise<void> {
  for (const deadline = performance.now() + 2000; isAlive(pid); await sleep(10)) {
    if (performance.now() < deadline) continue;
    process.kill(pid, "SIGKILL");
    throw new Error(otherwise);
  }
}
