import { native } from "../native.js";
import { checkArgument } from "../options/check.js";
import { number } from "../options/rules.js";

/** Signals a process and its descendants, parents first, by default with SIGTERM. Returns how many: 0 if `pid` is gone. */
export function killTree(pid: number, signal?: NodeJS.Signals | number): number {
  return native.killTree(checkArgument("pid", number, pid), String(signal ?? "SIGTERM"));
}

/** The ids of a process's living children, their children and so on. */
export function listDescendants(pid: number): number[] {
  return native.listDescendants(checkArgument("pid", number, pid));
}
