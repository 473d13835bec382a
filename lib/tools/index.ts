// `agent-natives/tools`.
import { variables } from "../exec/environment.js";
import { sandboxRule } from "../exec/sandbox.js";
import { checkOptions, type Schema } from "../options/check.js";
import { callback, either, flag, listOf, number, object, string } from "../options/rules.js";
import { offeredTools, takesAllow, withSandbox } from "./catalogue.js";
import { definitionOf } from "./custom/define.js";
import { openSession } from "./runtime/state.js";
import { IS_SERVER } from "./sandbox/asking.js";
import { sandboxOptionsOf } from "./sandbox/options.js";
import { toolSetOf } from "./tool-set.js";
import type { ToolSet, ToolsOptions } from "./types.js";

export { parseCommand } from "../index.js";
export type { Refusal, SandboxGrant, SandboxOptions } from "../index.js";
export { defineTool } from "./custom/define.js";
export type * from "./details.js";
export type * from "./types.js";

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
  sandbox: sandboxRule,
  extra: listOf(object),
  env: variables,
  approve: callback,
  onEvent: callback,
  state: object,
};

const DEFAULTS = {
  cwd: ".",
  maxOutputChars: 30_000,
  allowFolders: [],
  allowAddresses: [],
  // Many clients give up on a call at 60 s.
  maxWaitMs: 45_000,
  userEnvironment: true,
};

/** Makes a coding agent's tools. It starts no work until one is called, and throws on bad options. */
export function createTools(options: ToolsOptions = {}): ToolSet {
  const { only, readOnly, extra = [], approve, state, ...settings } = checkOptions(TOOLS_OPTIONS, options);
  const sandbox = sandboxOptionsOf(settings.sandbox, settings.allowAddresses);
  const offered = offeredTools(extra.map(definitionOf), { only, readOnly });
  const definitions = sandbox ? withSandbox(offered) : offered;
  const otherwise = IS_SERVER in (options ?? {}) ? "flags" : "user";
  const asking = approve && takesAllow(definitions) ? "approve" : otherwise;
  const approvers = approve ? [approve] : [];
  return toolSetOf(definitions, openSession({ ...DEFAULTS, ...settings, sandbox, asking, approvers }, state));
}
