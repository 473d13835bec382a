// The options of every call. The type checker holds each description to its interface.
import type * as Binding from "../binding.js";
import type * as Api from "../index.js";
import { nested, type Description } from "./check.js";
import {
  abortSignal,
  anyList,
  anything,
  bytes,
  callback,
  either,
  flag,
  number,
  object,
  oneOf,
  recordOf,
  required,
  sequenceOf,
  string,
  strings,
  unlisted,
  url,
} from "./rules.js";

export const CALL: Description<Api.CallOptions> = { timeoutMs: number, signal: abortSignal, cancelOnCtrlC: flag };

// Search

const SCAN: Description<Binding.ScanOptions> = {
  path: string,
  relativeTo: string,
  hidden: flag,
  gitignore: flag,
  followSymlinks: flag,
  exclude: strings,
  maxDepth: number,
  cache: either(flag, oneOf("fast")),
};

export const PATTERN: Description<Binding.PatternOptions> = {
  ignoreCase: flag,
  smartCase: flag,
  fixedStrings: flag,
  literalFallback: flag,
  word: flag,
  multiline: flag,
  invert: flag,
  encoding: string,
};

export const SEARCH: Description<Api.SearchOptions> = {
  pattern: required(string),
  maxCount: number,
  offset: number,
  context: number,
  contextBefore: number,
  contextAfter: number,
  maxColumns: number,
  ...PATTERN,
};

export const GREP: Description<Api.GrepOptions> = {
  ...SEARCH,
  glob: strings,
  type: strings,
  binary: flag,
  maxFileSize: number,
  maxCountPerFile: number,
  mode: oneOf("content", "filesWithMatches", "count"),
  ...SCAN,
  ...CALL,
};

export const GLOB: Description<Api.GlobOptions> = {
  pattern: required(strings),
  fileType: number,
  recursive: flag,
  ignoreCase: flag,
  maxResults: number,
  sortByMtime: flag,
  stat: flag,
  includeNodeModules: flag,
  ...SCAN,
  ...CALL,
};

export const FUZZY_FIND: Description<Api.FuzzyFindOptions> = {
  query: required(string),
  maxResults: number,
  ...SCAN,
  ...CALL,
};

export const WARM: Description<Api.WarmOptions> = {
  onProgress: callback,
  maxMemoryBytes: number,
  cache: SCAN.cache,
  store: either(flag, string),
  ...CALL,
};

// Files

const FILE: Description<Api.FileOptions> = { encoding: string, ...CALL };

export const READ_TEXT: Description<Api.ReadTextOptions> = {
  offset: number,
  limit: number,
  maxColumns: number,
  maxBytes: number,
  ...FILE,
};

const CHANGE = { expectVersion: string, dryRun: flag, ...FILE };

export const WRITE_TEXT: Description<Api.WriteTextOptions> = { lineEnding: oneOf("lf", "crlf", "cr"), ...CHANGE };

export const EDIT_FILE: Description<Api.EditFileOptions> = { relativeTo: string, ...CHANGE };

export const EDITS = sequenceOf(
  nested<Api.Edit>({ oldText: required(string), newText: required(string), replaceAll: flag }),
);

export const APPLY_PATCH: Description<Api.ApplyPatchOptions> = {
  cwd: string,
  dryRun: flag,
  expectVersions: recordOf(string),
  ...FILE,
};

export const DIFF: Description<Api.DiffOptions> = { context: number, oldPath: string, newPath: string, ...CALL };

// Checkpoints

export const CHECKPOINTS: Description<Api.CheckpointsOptions> = {
  store: string,
  maxBytes: number,
  maxFileSize: number,
  exclude: strings,
  cache: SCAN.cache,
};

export const SAVE: Description<Api.SaveOptions> = { label: string, onProgress: callback, ...CALL };

export const RESTORE: Description<Api.RestoreOptions> = { paths: strings, ...CALL };

export const CHANGES: Description<Api.ChangesOptions> = { to: string, ...RESTORE };

export const CHECKPOINT_DIFF: Description<Api.CheckpointDiffOptions> = { context: number, ...CHANGES };

// Commands and terminals

/** `null` removes a variable. */
const variables = recordOf(string, { keepNull: true });

export const SHELL: Description<Api.ShellOptions> = {
  cwd: string,
  sessionEnv: variables,
  userEnvironment: flag,
  resetShellOptions: flag,
  snapshotPath: string,
  shell: string,
};

export const START: Description<Api.StartOptions> = {
  command: required(string),
  cwd: string,
  env: variables,
  stdin: either(string, bytes),
  maxOutputBytes: number,
  markOmitted: flag,
  encoding: string,
  spill: flag,
  plain: flag,
  splitStderr: flag,
  killGraceMs: number,
  ...CALL,
};

export const RUN: Description<Api.RunOptions> = { ...START, backgroundAfterMs: number, jobKeepsTimeout: flag };

export const EXECUTE_SHELL: Description<Api.ExecuteShellOptions> = { ...START, ...SHELL };

export const WAIT_CONDITION: Description<{ idleMs?: number; port?: number; input?: boolean }> = {
  idleMs: number,
  port: number,
  input: flag,
};

export const PTY_SCREEN: Description<Api.PtyScreenOptions> = { scrollback: flag };

export const PTY_START: Description<Api.PtyStartOptions> = {
  command: string,
  file: string,
  args: sequenceOf(string),
  cwd: string,
  env: variables,
  cols: number,
  rows: number,
  screen: flag,
  scrollback: number,
  from: object,
  killGraceMs: number,
  ...CALL,
};

// Pages

export const HTML_TO_MARKDOWN: Description<Api.HtmlToMarkdownOptions> = {
  baseUrl: either(string, url),
  cleanContent: flag,
  skipImages: flag,
  links: oneOf("markdown", "text"),
  contentType: string,
  ...CALL,
};

// Images and the clipboard

export const PARSE_IMAGE: Description<Api.ParseImageOptions> = { maxPixels: number, ...CALL };

export const FIT_IMAGE: Description<Api.FitImageOptions> = {
  maxWidth: number,
  maxHeight: number,
  maxBytes: number,
  quality: number,
  portable: flag,
  format: number,
  ...PARSE_IMAGE,
};

export const COPY: Description<Api.CopyOptions> = { osc52: flag, ...CALL };

// The pool

export const POOL: Description<Api.ProcessPoolOptions> = {
  size: number,
  degradeMs: number,
  idleLifeMs: number,
  killGraceMs: number,
  afterTimeoutMs: number,
  startTimeoutMs: number,
  retryCount: number,
  execArgv: sequenceOf(string),
  env: {
    ...object,
    // Here `undefined` removes a variable too, as it does for `cluster.fork`.
    read: (env, name) => ({
      ...Object.fromEntries(Object.keys(env).map((key) => [key, undefined])),
      ...(recordOf(string).read!(env, name) as object),
    }),
  },
};

const WORKER_CALL: Description<Api.WorkerCall> = { executableFilePath: required(either(string, url)), args: anyList };

/** An item of `errorTaskList` may be queued again as it is. */
const LAST_FAILURE = { error: unlisted(anything), attempts: unlisted(number) };

export const POOL_TASK: Description<Api.PoolTask> = {
  ...WORKER_CALL,
  id: either(string, number),
  runTimeoutMs: number,
  retryCount: number,
  ...LAST_FAILURE,
};

export const POOL_RUN: Description<Api.PoolRunOptions> = {
  ...POOL_TASK,
  onProgress: callback,
  unlisted: unlisted(flag),
  ...CALL,
};

export const AGENT: Description<Api.AgentOptions> = { ...WORKER_CALL, keepAlive: flag };

export const POOL_CLOSE: Description<Api.PoolCloseOptions> = { force: flag, ...CALL };
