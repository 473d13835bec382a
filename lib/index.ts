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
export * from "./edit/diff.js";
export * from "./edit/files.js";

export type { SkippedPlace, SyntaxSkipped } from "./binding.js";
export type { UntouchedMatch } from "./edit/rewrite.js";
export { astEdit, type AstEditOptions, type AstEditResult } from "./syntax/ast-edit.js";
export * from "./syntax/check.js";
export * from "./syntax/search.js";
export * from "./syntax/outline.js";
export type * from "./syntax/types.js";

export type { CheckpointSkipped, CheckpointsOptions, SaveResult } from "./binding.js";
export * from "./checkpoints.js";

export type { OnChunk } from "./exec/chunks.js";
export type { Job, JobExitedError, ShellResult } from "./exec/job.js";
export type { TextTarget, WaitCondition } from "./exec/wait.js";
export * from "./exec/parse-command.js";
export * from "./exec/processes.js";
export type { Refusal, SandboxGrant, SandboxSupport } from "./binding.js";
export { sandboxSupport, type SandboxOptions } from "./exec/sandbox.js";
export * from "./exec/shell.js";

export type { PtyCursor, PtyResult, PtyScreen } from "./binding.js";
export * from "./exec/pty.js";
export * from "./text.js";

export type {
  AgentOptions,
  PoolCloseOptions,
  PoolRunOptions,
  PoolTask,
  ProcessPoolOptions,
  WorkerCall,
} from "./pool/options.js";
export { ProcessPool } from "./pool/process-pool.js";
export type * from "./pool/types.js";
export { Worker } from "./pool/worker.js";

export type { DecodeOptions, ExtractedContent, FittedImage, ImageBudget, MarkdownOptions } from "./binding.js";
export type { ImageBytes } from "./media/bytes.js";
export * from "./media/clipboard.js";
export type { DocumentImage, DocumentPlace, DocumentText, PageImage } from "./binding.js";
export * from "./documents.js";
export * from "./html.js";
export * from "./media/image.js";
