import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { invalidType } from "./errors.js";

/** It is resolved at the call, because the host may change its directory meanwhile. */
export function absolutePath(name: string, path: string | URL): string {
  if (path instanceof URL) return fileURLToPath(path);
  if (typeof path !== "string") throw invalidType(name, "a string or a URL", path);
  // `resolve` would drop `link/..`, which the system follows.
  if (process.platform === "win32" || !/(^|\/)\.\.(\/|$)/.test(path)) return resolve(path);
  return path.startsWith("/") ? path : `${process.cwd()}/${path}`;
}
