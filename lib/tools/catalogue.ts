// Which tools a set offers.
import { codedError, show } from "../errors.js";
import type { ToolDefinition } from "./runtime/tool.js";
import { applyPatchTool } from "./apply-patch.js";
import { bashTool, confinedBashTool } from "./bash.js";
import { changesTool } from "./changes.js";
import { editTool } from "./edit.js";
import { fetchTool } from "./fetch.js";
import { findTool } from "./find.js";
import { globTool } from "./glob.js";
import { grepTool } from "./grep.js";
import { jobTool } from "./job.js";
import { readTool } from "./read.js";
import { replaceTool } from "./replace.js";
import { symbolsTool } from "./symbols.js";
import { terminalTool } from "./terminal.js";
import { undoTool } from "./undo.js";
import { writeTool } from "./write.js";

const BUILT_IN = [
  readTool,
  grepTool,
  globTool,
  findTool,
  symbolsTool,
  fetchTool,
  writeTool,
  editTool,
  applyPatchTool,
  replaceTool,
  bashTool,
  jobTool,
  terminalTool,
  changesTool,
  undoTool,
];
/** They write nothing, but any file could leave through `fetch`, and `changes` would have nothing to show. */
const ONLY_BY_NAME = [fetchTool, changesTool];

interface Selection {
  only?: readonly string[];
  readOnly?: boolean;
}

export function selectTools(tools: ToolDefinition[], { only, readOnly }: Selection): ToolDefinition[] {
  const allowed = tools.filter((tool) => tool.readOnly || !readOnly);
  if (!only) return allowed.filter((tool) => !readOnly || !ONLY_BY_NAME.includes(tool));
  const names = allowed.map(({ name }) => name);
  const wrong = only.find((name) => !names.includes(name));
  if (wrong === undefined) return allowed.filter(({ name }) => only.includes(name));
  const expected = `${readOnly ? "with readOnly, " : ""}some of ${names.join(", ")}`;
  throw codedError("ERR_INVALID_ARG_VALUE", `Invalid only: expected ${expected}, got ${show(wrong)}`);
}

/** The definitions of a set with no sandbox say nothing of one. */
export const withSandbox = (tools: ToolDefinition[]): ToolDefinition[] =>
  tools.map((tool) => (tool === bashTool ? confinedBashTool : tool));

/** Whether the model has a way to put `allow` before the host. */
export const takesAllow = (tools: ToolDefinition[]): boolean => tools.includes(confinedBashTool);

/** One of `extra` may have the name of one of ours that is not offered. */
export function offeredTools(extra: ToolDefinition[], { only, readOnly }: Selection): ToolDefinition[] {
  const own = selectTools(extra, { readOnly });
  const isOurs = (name: string): boolean => !own.some((tool) => tool.name === name);
  const tools = [...selectTools(BUILT_IN, { only: only?.filter(isOurs), readOnly }), ...own];
  const twin = tools.find(({ name }, index) => tools.findIndex((tool) => tool.name === name) !== index);
  if (!twin) return tools;
  throw codedError(
    "ERR_INVALID_ARG_VALUE",
    `Invalid extra: two tools are named ${twin.name}. Rename one, or list the others in only`,
  );
}
