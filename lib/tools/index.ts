// `agent-natives/tools`.
import { codedError, show } from "../errors.js";
import { checkOptions, type Schema } from "../options/check.js";
import { abortSignal, callback, either, flag, listOf, number, string } from "../options/rules.js";
import { applyPatchTool } from "./apply-patch.js";
import { bashTool } from "./bash.js";
import { changesTool } from "./changes.js";
import { editTool } from "./edit.js";
import { fetchTool } from "./fetch.js";
import { findTool } from "./find.js";
import { globTool } from "./glob.js";
import { grepTool } from "./grep.js";
import { jobTool } from "./job.js";
import { readTool } from "./read.js";
import { jsonSchemaOf } from "./runtime/input.js";
import { callTool } from "./runtime/pipeline.js";
import type { Reply } from "./runtime/reply.js";
import { Session, type SessionSettings } from "./runtime/session.js";
import type { ToolDefinition } from "./runtime/tool.js";
import { terminalTool } from "./terminal.js";
import { undoTool } from "./undo.js";
import { writeTool } from "./write.js";

/** The options of `createTools`. */
export interface ToolsOptions {
  /** The folder that the tools work in. Default: the working directory. */
  cwd?: string;
  /** Offer only `read`, `grep`, `glob` and `find`. `fetch` is left out, as any file could leave through it. Default: false. */
  readOnly?: boolean;
  /** The names of the tools to offer. With `readOnly`, they may be any that cannot write. Default: all. */
  only?: readonly string[];
  /** The most characters of text in one result, from 200. Default: 30,000. */
  maxOutputChars?: number;
  /** Folders outside `cwd` that the file tools may use too. Default: none. */
  allowFolders?: readonly string[];
  /** Loopback, private or link-local addresses that `fetch` may reach, such as `127.0.0.1` or `10.0.0.0/8`. Default: none. */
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
}

const TOOLS_OPTIONS: Schema<ToolsOptions> = {
  cwd: string,
  readOnly: flag,
  only: listOf(string),
  maxOutputChars: number,
  allowFolders: listOf(string),
  allowAddresses: listOf(string),
  resolveHost: callback,
  maxWaitMs: number,
  shell: string,
  userEnvironment: flag,
  checkpoints: either(string, flag),
};

const DEFAULTS: SessionSettings = {
  cwd: ".",
  maxOutputChars: 30_000,
  allowFolders: [],
  allowAddresses: [],
  // Many clients give up on a call at 60 s.
  maxWaitMs: 45_000,
  userEnvironment: true,
};

/** A piece of a result, as in MCP. An image's `data` is Base64. */
export type ToolContent = { type: "text"; text: string } | { type: "image"; data: string; mimeType: string };

/** What a tool returns, as in MCP. */
export interface ToolResult {
  /** One text, and after it an image if there is one. */
  content: ToolContent[];
  /** The call failed, and the text says what to try next. */
  isError: boolean;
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
}

const TOOL_CALL: Schema<ToolCallOptions> = { signal: abortSignal, onProgress: callback };

/** One tool for a model. */
export interface Tool {
  /** Such as `read` or `bash`. */
  name: string;
  /** Written for the model. */
  description: string;
  /** A JSON Schema of the input. */
  inputSchema: { type: "object"; properties: Record<string, object>; required: string[] };
  /** It changes nothing. */
  readOnly: boolean;
  /** MCP's hints about what it does. */
  annotations: { readOnlyHint: boolean; destructiveHint: boolean; idempotentHint: boolean; openWorldHint: boolean };
  /** Runs the tool on the model's input: an object, or the JSON of one. It never throws or rejects. */
  call(input?: unknown, options?: ToolCallOptions): Promise<ToolResult>;
}

/** The tools of one conversation. */
export interface ToolSet extends AsyncDisposable {
  /** They share a shell, jobs, terminals, and the record of what was read and changed. */
  tools: Tool[];
  /** Stops the running calls, and ends every process that the tools started. */
  close(): Promise<void>;
}

const SEARCHING = [readTool, grepTool, globTool, findTool];
const ALL = [
  ...SEARCHING,
  fetchTool,
  writeTool,
  editTool,
  applyPatchTool,
  bashTool,
  jobTool,
  terminalTool,
  changesTool,
  undoTool,
];

function offered({ readOnly, only }: ToolsOptions): ToolDefinition[] {
  if (!only) return readOnly ? SEARCHING : ALL;
  const allowed = ALL.filter((tool) => tool.readOnly || !readOnly);
  const names = allowed.map(({ name }) => name);
  const wrong = only.find((name) => !names.includes(name));
  if (wrong === undefined) return allowed.filter(({ name }) => only.includes(name));
  const expected = `${readOnly ? "with readOnly, " : ""}some of ${names.join(", ")}`;
  throw codedError("ERR_INVALID_ARG_VALUE", `Invalid only: expected ${expected}, got ${show(wrong)}`);
}

function toResult({ text, image, isError = false }: Reply): ToolResult {
  const content: ToolContent[] = [{ type: "text", text }];
  if (image) content.push({ type: "image", data: image.data.toString("base64"), mimeType: image.mimeType });
  return { content, isError };
}

function bindTool(tool: ToolDefinition, session: Session): Tool {
  const { name, description, readOnly, openWorld = false } = tool;
  return {
    name,
    description,
    inputSchema: jsonSchemaOf(tool.input),
    readOnly,
    annotations: {
      readOnlyHint: readOnly,
      destructiveHint: !readOnly,
      idempotentHint: readOnly,
      openWorldHint: openWorld,
    },
    call: (input, options = {}) =>
      session.track(callTool(tool, session, input, () => checkOptions(TOOL_CALL, options)).then(toResult)),
  };
}

/** Makes a coding agent's tools. It starts no work until one is called, and throws on bad options. */
export function createTools(options: ToolsOptions = {}): ToolSet {
  options = checkOptions(TOOLS_OPTIONS, options);
  const [definitions, session] = [offered(options), new Session({ ...DEFAULTS, ...options })];
  const tools = definitions.map((tool) => bindTool(tool, session));
  const close = (): Promise<void> => session.close();
  return { tools, close, [Symbol.asyncDispose]: close };
}
