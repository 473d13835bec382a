import { converting } from "../errors.js";
import { native } from "../native.js";

/** Signals a process and all its descendants, parents first. Returns how many it signalled: 0 if `pid` is gone. */
export function killTree(pid: number, signal: NodeJS.Signals | number = "SIGTERM"): number {
  return converting(() => native.killTree(pid, String(signal)));
}

/** The ids of a process's living children, their children and so on. */
export function listDescendants(pid: number): number[] {
  return converting(() => native.listDescendants(pid));
}
