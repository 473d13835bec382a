// The public types of `agent-natives/tools`.
import type { SandboxOptions } from "../index.js";
import type { AnyToolDetails, FileChange, ToolDetails } from "./details.js";

/** The options of `createTools`. */
export interface ToolsOptions {
  /** The folder that the tools work in. Default: the working directory. */
  cwd?: string;
  /** Offer only `read`, `grep`, `glob`, `find` and `symbols`. `fetch` is left out, as any file could leave through it. Default: false. */
  readOnly?: boolean;
  /** The names of the tools to offer. With `readOnly`, they may be any that cannot write. Default: all. */
  only?: readonly string[];
  /** The most characters of text in one result, from 200. Default: 30,000. */
  maxOutputChars?: number;
  /** Folders outside `cwd` that the file tools may use too. Default: none. */
  allowFolders?: readonly string[];
  /** Loopback, private or link-local addresses that `fetch` may reach, such as `127.0.0.1` or `10.0.0.0/8`. Not with `sandbox`. Default: none. */
  allowAddresses?: readonly string[];
  /** Gives the IP addresses of a host name, for `fetch`. Default: the system's resolver. */
  resolveHost?: (hostname: string) => Promise<readonly string[]> | readonly string[];
  /** How long a call may wait. After that a command moves to the background, and a search or a wait ends. Default: 45,000. */
  maxWaitMs?: number;
  /** The path of the bash, 3.2 or later, for `bash`, `job` and `terminal`. Default: `bash` on `PATH`, or on Windows Git's. */
  shell?: string;
  /** Give `bash` and `terminal` what the user's own terminal has. Default: true. */
  userEnvironment?: boolean;
  /**
   * The folder outside `cwd` that stores checkpoints for `changes` and `undo`, true for the default one, or false for none.
   * Default: in the user's state folder; but where `cwd` is a home or a root, commands then run without checkpoints.
   */
  checkpoints?: string | boolean;
  /** Confine commands, on Linux, and keep all tools to the same secrets and hosts. It throws where that cannot be had. Default: false. */
  sandbox?: boolean | SandboxOptions;
  /** Tools of your own, from `defineTool`. They are offered whatever `only` says. Default: none. */
  extra?: readonly CustomTool[];
  /** Variables for commands, on top of the host's or the user's. `null` removes one, such as an API key. Default: none. */
  env?: Record<string, string | null | undefined>;
  /** Asked before every call. Only `true` lets it run, and a string tells the model why not. Default: all calls run. */
  approve?: Approver;
  /** Gets the output and the end of each job and terminal. What it throws is ignored. */
  onEvent?: (event: ToolEvent) => unknown;
  /** What `save` gave, to go on from there. Default: a new conversation. */
  state?: ToolsState;
}

/** The options of `fork`. A fork has all other options of its parent, and can never do more than that. */
export interface ForkOptions {
  /** The names of the parent's tools to offer, your own too. Default: all. */
  only?: readonly string[];
  /** Offer only those that `readOnly` of `createTools` does: the searches, `read`, and your own read-only tools. Default: false. */
  readOnly?: boolean;
  /** Asked before the parent's `approve`. Both have to agree. */
  approve?: Approver;
  /** Gets the fork's events. Default: the parent's `onEvent`. */
  onEvent?: (event: ToolEvent) => unknown;
  /** What `save` of an earlier fork gave. */
  state?: ToolsState;
}

/** What a call would do. It is plain JSON. Paths are real, with `/`, and start at `cwd` or are absolute outside it. */
export interface ToolPlan {
  /** The tool's name. */
  tool: string;
  /** With the schema's names and types, whatever the model typed. For a rule on paths, use `reads` and `writes`. */
  input: Record<string, unknown>;
  /** This call changes nothing. */
  readOnly: boolean;
  /** What it may show to the model. A folder stands for all that is in it. */
  reads: string[];
  /** What it may write or remove. A command names nothing, and may change anything. */
  writes: string[];
  /** The text of a command, or what is typed into a job or a terminal. */
  command?: string;
  /** The folder in which a new command starts. */
  cwd?: string;
  /** The hosts that it contacts, by name and without a port. A command names none. */
  hosts: string[];
  /** What `bash` asks the sandbox to allow from now on. Its paths are absolute, and one that ends in `/` is a folder to be made. */
  allow?: { writable: string[]; hosts: string[]; ports: number[] };
  /** What a file tool would write, in git's format. */
  patch?: string;
  /** The version that each of `writes` has now. */
  versions?: Record<string, string>;
  /** The steps that `undo` would take back. */
  steps?: number[];
  /** The call will write nothing, and fail with this. It may quote `reads`. */
  error?: string;
  /** The number of the fork that makes the call, from 1. */
  fork?: number;
}

/** `signal` aborts when the call is stopped, so that a prompt can be taken down. A throw is a no. */
export type Approver = (
  plan: ToolPlan,
  call: { signal: AbortSignal },
) => boolean | string | PromiseLike<boolean | string>;

/** A job or a terminal. */
export interface ToolEventSource {
  source: "job" | "terminal";
  /** As `job` and `terminal` take it. */
  id: string;
  /** The number of the fork that it belongs to, from 1. */
  fork?: number;
}

/** What a job or a terminal has printed, with its escape sequences. */
export interface ToolOutputEvent extends ToolEventSource {
  type: "output";
  text: string;
}

/** It comes once, after the last output. */
export interface ToolExitEvent extends ToolEventSource {
  type: "exit";
  /** Absent if it was killed. */
  exitCode?: number;
  signal?: string;
  timedOut: boolean;
}

/** What `onEvent` gets. */
export type ToolEvent = ToolOutputEvent | ToolExitEvent;

/** Plain JSON, with no file content, commands or variables. Store it as it is. */
export interface ToolsState {
  readonly format: number;
  readonly [name: string]: unknown;
}

/** A piece of a result, as in MCP. An image's `data` is Base64. */
export type ToolContent = { type: "text"; text: string } | { type: "image"; data: string; mimeType: string };

/** What a tool returns. `content` and `isError` are as in MCP. */
export interface ToolResult<Details = AnyToolDetails> {
  /** One text, and after it any images. */
  content: [{ type: "text"; text: string }, ...ToolContent[]];
  /** The call failed, and the text says what to try next. */
  isError: boolean;
  /** For the host's interface, and not for the model. A call that fails may have none of them. */
  details: Details;
}

/** How a long call is getting on. */
export interface ToolProgress {
  /** Counts the reports of this call, from 1. */
  progress: number;
  /** Such as a command's latest line of output. */
  message: string;
}

/** The options of a tool's `call`. */
export interface ToolCallOptions {
  /** Stops the call, which then resolves with `isError`. */
  signal?: AbortSignal;
  /** Called up to four times a second, and at least every five seconds. What it throws is ignored. */
  onProgress?: (progress: ToolProgress) => unknown;
  /** Gets all that the call's command prints, as it comes, until that is a job. What it throws is ignored. */
  onOutput?: (text: string) => unknown;
  /** What `plan` gave earlier, and someone has agreed to. The call fails if it would now do anything else. */
  approved?: ToolPlan;
}

/** The options of a tool's `plan`. */
export interface ToolPlanOptions {
  /** Stops the work, which then rejects with `ABORT_ERR`. */
  signal?: AbortSignal;
}

/** A JSON Schema of a tool's input. */
export interface ToolInputSchema {
  type: "object";
  properties: Record<string, object>;
  required: string[];
}

/** One tool for a model. */
export interface Tool<Details = AnyToolDetails> {
  /** Such as `read` or `bash`. */
  name: string;
  /** Written for the model. */
  description: string;
  /** A JSON Schema of the input. */
  inputSchema: ToolInputSchema;
  /** No call of it changes anything. */
  readOnly: boolean;
  /** MCP's hints about what it does. */
  annotations: { readOnlyHint: boolean; destructiveHint: boolean; idempotentHint: boolean; openWorldHint: boolean };
  /** Says what `call` would do, and changes nothing. It rejects for wrong input, and for a path that is missing or not allowed. */
  plan(input?: unknown, options?: ToolPlanOptions): Promise<ToolPlan>;
  /** Runs the tool on the model's input: an object, or the JSON of one. It never throws or rejects. */
  call(input?: unknown, options?: ToolCallOptions): Promise<ToolResult<Details>>;
}

/** The options of `rewind`. */
export interface RewindOptions {
  /** Take back the part that can be, and discard what others have since changed in it. Default: false. */
  force?: boolean;
  /** Stops it, unless files are being written already. It then rejects with `ABORT_ERR`. */
  signal?: AbortSignal;
}

/** What `rewind` did. */
export interface RewindResult {
  /** A rewind is a step too. Absent if no file had to change. */
  step?: number;
  /** What it did to each file. */
  changes: FileChange[];
  /** With `force`, a sentence on each thing that was not taken back. */
  left: string[];
}

/** The tools of one conversation. */
export interface ToolSet extends AsyncDisposable {
  /** They share a shell, jobs, terminals, and the record of what was read and changed. */
  tools: Tool[];
  /** One of `tools`, with the type of its `details`. It throws if the set does not offer it. */
  tool<Name extends keyof ToolDetails>(name: Name): Tool<ToolDetails[Name]>;
  /** The same for a tool of your own. */
  tool(name: string): Tool;
  /** Names this moment, for `rewind`. It also holds in a set that goes on from this one's `state`. */
  mark(): string;
  /** Takes back this set's steps since `mark`. Where `undo` would refuse, it rejects with `ERR_CONFLICT` and `paths`. */
  rewind(mark: string, options?: RewindOptions): Promise<RewindResult>;
  /** The steps, what was read, and the shell's folder, for the option `state`. It also works after `close`. */
  save(): Promise<ToolsState>;
  /** A set for a sub-agent, with its own shell, jobs and steps, and the grants so far. It shares the search index and the checkpoint store. */
  fork(options?: ForkOptions): ToolSet;
  /** Stops the running calls, ends every process that the tools started, and closes the forks. */
  close(): Promise<void>;
}

/** What a tool of your own says of a call. Paths start at `cwd`. */
export interface CustomPlan {
  /** The call changes nothing, here or elsewhere. Default: true if the tool is `readOnly`, or the plan has only `reads`. */
  readOnly?: boolean | undefined;
  /** The files and folders that it reads. They are kept to the allowed folders. */
  reads?: readonly string[] | undefined;
  /** The files and folders that it may write or remove. They are kept to the allowed folders, and held for `undo`. */
  writes?: readonly string[] | undefined;
  /** The command that it runs. All of `cwd` is then held for `undo`. */
  command?: string | undefined;
  /** The hosts that it contacts. */
  hosts?: readonly string[] | undefined;
  /** The change, to show to the user. */
  patch?: string | undefined;
}

/** What the `plan` of your own tool gets. */
export interface CustomPlanContext {
  /** The working folder, as a real path. */
  cwd: string;
  /** Aborts when the call is stopped. */
  signal: AbortSignal;
}

/** What the `run` of your own tool gets. */
export interface CustomRunContext extends CustomPlanContext {
  /** The plan's `reads`, as real and absolute paths. */
  reads: string[];
  /** The same for `writes`. */
  writes: string[];
  /** Passes live output on to the host. */
  onOutput(text: string): void;
  /** Says how the call is getting on. */
  onProgress(message: string): void;
}

/** What the `run` of your own tool returns, if that is more than a text. */
export interface CustomResult {
  content: string | readonly ToolContent[];
  isError?: boolean;
  details?: object;
}

/** A tool of your own. */
export interface CustomTool<Input = never> {
  /** Up to 64 letters, digits, `_` and `-`. */
  name: string;
  /** Written for the model. */
  description: string;
  /** A JSON Schema of an object. Input that does not fit it is refused. */
  inputSchema: object;
  /** No call of it changes anything. Default: false. */
  readOnly?: boolean;
  /** It must change nothing, and is asked more than once. Without it, a call is taken to change anything, as a command may. */
  plan?: (input: Input, context: CustomPlanContext) => CustomPlan | PromiseLike<CustomPlan>;
  /** What it throws becomes an error for the model. */
  run: (
    input: Input,
    context: CustomRunContext,
  ) => string | CustomResult | void | PromiseLike<string | CustomResult | void>;
}
