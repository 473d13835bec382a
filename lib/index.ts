export type { CallOptions } from "./call.js";
export type { CodedError } from "./errors.js";

export type { PatternOptions, ScanOptions, Skipped, SkippedError } from "./binding.js";
export { FileType } from "./search/file-type.js";
export * from "./search/fuzzy-find.js";
export * from "./search/glob.js";
export * from "./search/grep.js";
