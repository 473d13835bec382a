export type { CallOptions } from "./call.js";
export type { CodedError } from "./errors.js";

export type { PatternOptions, ScanOptions, Skipped, SkippedError } from "./binding.js";
export type { FsScanCacheInfo } from "./binding.js";
export * from "./search/cache.js";
export { FileType } from "./search/file-type.js";
export * from "./search/fuzzy-find.js";
export * from "./search/glob.js";
export * from "./search/grep.js";

export type { Edit, WriteResult } from "./binding.js";
export * from "./files/diff.js";
export * from "./files/files.js";

export type { CheckpointSkipped, CheckpointsOptions, SaveResult } from "./binding.js";
export * from "./checkpoints.js";

export type { OnChunk } from "./commands/chunks.js";
export type { Job, JobExitedError, ShellResult } from "./commands/job.js";
export type { TextTarget, WaitCondition } from "./commands/wait.js";
export * from "./commands/processes.js";
export * from "./commands/shell.js";

export type { PtyCursor, PtyResult, PtyScreen } from "./binding.js";
export * from "./commands/pty.js";
export * from "./text.js";

export { ProcessPool } from "./pool/process-pool.js";
export type * from "./pool/types.js";
export { Worker } from "./pool/worker.js";

export type { DecodeOptions, ExtractedContent, FittedImage, ImageBudget, MarkdownOptions } from "./binding.js";
export type { ImageBytes } from "./content/bytes.js";
export * from "./content/clipboard.js";
export * from "./content/html.js";
export * from "./content/image.js";
