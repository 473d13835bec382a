import { join } from "node:path";
import type { FsScanCacheInfo } from "../binding.js";
import { CALL, type CallOptions } from "../call.js";
import { homeFolder } from "../home-folder.js";
import { native } from "../native.js";
import { checkArgument, type Schema } from "../options/check.js";
import { callback, either, flag, number, string } from "../options/rules.js";
import { collect } from "./matches.js";
import { SCAN } from "./scan.js";

/** How far `warmFsScanCache` has come. */
export interface WarmProgress {
  /** The files covered so far. */
  files: number;
  /** Their total size. */
  bytes: number;
}

/** The options of `warmFsScanCache`. */
export interface WarmOptions extends CallOptions {
  /** Called about ten times a second, and once at the end. */
  onProgress?: (progress: WarmProgress) => unknown;
  /** The limit for the caches of all roots together, from now until the next warming. Default: 256 MiB. */
  maxMemoryBytes?: number;
  /** The mode of the searches to prepare for. Default: true. */
  cache?: true | "fast";
  /** A folder, or `true` for the user's cache folder, to load the index from and save it to. Default: nothing is written. */
  store?: string | boolean;
}

const WARM: Schema<WarmOptions> = {
  onProgress: callback,
  maxMemoryBytes: number,
  cache: SCAN.cache,
  store: either(flag, string),
  ...CALL,
};

function userCacheFolder(): string {
  const home = homeFolder();
  if (process.platform === "win32") return process.env.LOCALAPPDATA || join(home, "AppData", "Local");
  return process.env.XDG_CACHE_HOME || join(home, process.platform === "darwin" ? "Library/Caches" : ".cache");
}

/** Resolves once cached searches at or below `path` run at full speed. A stop keeps what was built. */
export async function warmFsScanCache(path: string, options: WarmOptions = {}): Promise<FsScanCacheInfo> {
  const info = await collect(WARM, options, options?.onProgress, (call, { maxMemoryBytes, cache, store }) => {
    const folder = store === true ? join(userCacheFolder(), "agent-natives", "index") : store || undefined;
    return native.warmFsScanCache(call, checkArgument("path", string, path), maxMemoryBytes, cache, folder);
  });
  const { files, bytes, reusedFiles, memoryBytes, watching } = info;
  return { files, bytes, reusedFiles, memoryBytes, watching };
}

/**
 * Frees the cache that covers `path` and those below it, or all of them. Freshness needs it only after a write that sends
 * no event, such as one through a memory mapping.
 */
export function invalidateFsScanCache(path?: string): void {
  native.invalidateFsScanCache(path == null ? undefined : checkArgument("path", string, path));
}
