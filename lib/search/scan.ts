import type { ScanOptions } from "../binding.js";
import type { Schema } from "../options/check.js";
import { either, flag, number, oneOf, string, strings } from "../options/rules.js";

/** What every search of a tree accepts. */
export const SCAN: Schema<ScanOptions> = {
  path: string,
  relativeTo: string,
  hidden: flag,
  gitignore: flag,
  followSymlinks: flag,
  exclude: strings,
  maxDepth: number,
  cache: either(flag, oneOf("fast")),
};
