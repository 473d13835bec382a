import type { FsScanCacheInfo } from "../binding.js";
import type { CallOptions } from "../call.js";
import { converting } from "../errors.js";
import { native } from "../native.js";
import { collect } from "./matches.js";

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
}

/** Resolves once searches with `cache: true` at or below `path` run at full speed. A stop keeps what was built. */
export async function warmFsScanCache(path: string, options: WarmOptions = {}): Promise<FsScanCacheInfo> {
  const { files, bytes, memoryBytes, watching } = await collect(options, options?.onProgress, (call) =>
    native.warmFsScanCache(call, path, options.maxMemoryBytes),
  );
  return { files, bytes, memoryBytes, watching };
}

/** Frees the cache that covers `path` and those below it, or all of them. It is never needed for freshness. */
export function invalidateFsScanCache(path?: string): void {
  converting(() => native.invalidateFsScanCache(path));
}
