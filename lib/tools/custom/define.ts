// A host's own tool, as one that the pipeline can run.
import { stat } from "node:fs/promises";
import { join } from "node:path";
import { codedError, invalidType, show } from "../../errors.js";
import { outsideFence } from "../../fence.js";
import { glob } from "../../index.js";
import { checkOptions, nested, type Schema } from "../../options/check.js";
import { callback, either, flag, listOf, object, oneOf, required, string } from "../../options/rules.js";
import { labelOf } from "../runtime/commands.js";
import { hostOf } from "../web/urls.js";
import { ToolError } from "../runtime/failure.js";
import { versionsOf } from "../runtime/knowledge.js";
import type { CheckedWrite, Plan, Preview } from "../runtime/plan.js";
import type { Reply } from "../runtime/reply.js";
import { unlessStopped } from "../runtime/stopping.js";
import type { Context, RunContext, ToolDefinition } from "../runtime/tool.js";
import type { CustomPlan, CustomResult, CustomTool } from "../types.js";
import { inputOf } from "./input.js";

/** How long a stopped call waits for a `run` that goes on regardless. */
const WIND_DOWN_MS = 200;

const CUSTOM_TOOL: Schema<CustomTool> = {
  name: required(string),
  description: required(string),
  inputSchema: required(object),
  readOnly: flag,
  plan: callback,
  run: required(callback),
};

const PLAN: Schema<CustomPlan> = {
  readOnly: flag,
  reads: listOf(string),
  writes: listOf(string),
  command: string,
  hosts: listOf(string),
  patch: string,
};

const CONTENT = nested<{ type: "text" | "image"; text?: string; data?: string; mimeType?: string }>({
  type: required(oneOf("text", "image")),
  text: string,
  data: string,
  mimeType: string,
});

const RESULT: Schema<CustomResult> = {
  content: required(either(string, listOf(CONTENT))),
  isError: flag,
  details: object,
};

/** The advice for our own errors may not fit a host's. */
const asToolError = (error: unknown): ToolError =>
  new ToolError(error instanceof Error ? error.message : String(error), (error as { code?: string } | null)?.code);

const isFolder = async (path: string): Promise<boolean> => (await stat(path).catch(() => {}))?.isDirectory() ?? false;

function hostIn(given: string): string {
  const address = given.includes("://") ? given : `http://${given}`;
  return URL.canParse(address) ? hostOf(new URL(address)) : given;
}

async function planOf(
  tool: CustomTool,
  input: object,
  { session: { workspace }, signal }: Context,
): Promise<Plan<object>> {
  if (!tool.plan) return { isUnbounded: !tool.readOnly };
  const ask = async (): Promise<CustomPlan> =>
    checkOptions(PLAN, await tool.plan!(structuredClone(input) as never, { cwd: workspace.root, signal }), "the plan");
  const {
    reads = [],
    writes = [],
    hosts = [],
    command,
    patch,
    readOnly,
  } = await unlessStopped(outsideFence(ask), signal).catch((error: unknown) => {
    throw asToolError(error);
  });
  if ((tool.readOnly || readOnly) && writes.length > 0)
    throw new ToolError(`${tool.name} is read-only, but its plan has writes.`);
  const namesFolder = async (path: string): Promise<boolean> =>
    path.endsWith("/") || isFolder(workspace.absolute(path));
  return {
    mayRead: reads,
    writes: writes.length > 0 ? writes.map((path) => ({ path, needs: "fresh" })) : undefined,
    // Only a survey of the tree finds what is written inside a folder.
    isUnbounded: (await Promise.all(writes.map(namesFolder))).includes(true),
    onlyLooks: readOnly ?? (reads.length > 0 && writes.length + hosts.length === 0 && command === undefined),
    command,
    hosts: hosts.map(hostIn),
    patch,
    subject: command === undefined ? writes[0] && workspace.showTyped(writes[0]) : labelOf(command),
  };
}

/** A folder's version stands for all the files in it. */
async function previewOf({ writes, session: { workspace }, signal }: RunContext): Promise<Preview> {
  const versionOf = async ({ path, version }: CheckedWrite): Promise<string> => {
    if (!(await isFolder(path))) return version;
    const { matches } = await glob({
      path,
      pattern: "**",
      hidden: true,
      gitignore: false,
      includeNodeModules: true,
      signal,
    });
    const versions = await versionsOf(
      matches.map((match) => join(path, match.path)),
      signal,
    );
    const hash = (await import("node:crypto")).createHash("sha256");
    for (const [index, match] of matches.entries()) hash.update(`${match.path}\0${versions[index]}\0`);
    return hash.digest("hex");
  };
  const described = writes.map(async (write) => ({
    path: workspace.relative(write.path),
    version: await versionOf(write),
  }));
  return { writes: await Promise.all(described) };
}

function toReply(returned: string | CustomResult | void): Reply {
  // An error here would make the model repeat work that has been done.
  if (typeof returned === "string" || returned == null) return { text: returned ?? "Done." };
  const { content, isError, details } = checkOptions(RESULT, returned, "the result");
  const parts = typeof content === "string" ? [{ type: "text" as const, text: content }] : content;
  const images = parts.filter((part) => part.type === "image");
  if (images.some(({ data, mimeType }) => !data || !mimeType)) throw invalidType("image", "data and mimeType");
  const text = parts.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");
  return { text, images, isError, details: { ...details } };
}

async function runOf(tool: CustomTool, input: object, context: RunContext): Promise<Reply> {
  const { session, signal, mayRead: reads, report, onOutput } = context;
  const writes = context.writes.map(({ path }) => path);
  const scope = {
    cwd: session.workspace.root,
    signal,
    reads,
    writes: [...writes],
    onOutput,
    onProgress: (message: string) => report(String(message)),
  };
  const run = async (): Promise<Reply> => toReply(await outsideFence(() => tool.run(input as never, scope)));
  const reply = await unlessStopped(context.hasTurn ? session.holdingTurn(run) : run(), signal, WIND_DOWN_MS).catch(
    (error: unknown): Reply => ({ text: signal.aborted ? "Cancelled." : asToolError(error).message, isError: true }),
  );
  // One that failed may have written, too.
  const versions = await versionsOf(writes, undefined);
  return { ...reply, wrote: writes.map((path, index) => ({ path, version: versions[index]! })) };
}

const definitions = new WeakMap<object, ToolDefinition>();

/** Checks a tool of your own, for the option `extra`. Its calls get the same checks, approval, steps and limit on output as ours. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any -- a JSON Schema gives no type, so a host may name one or not
export function defineTool<Input = Record<string, any>>(tool: CustomTool<Input>): CustomTool<Input> {
  const checked = Object.freeze(checkOptions<CustomTool<Input>>(CUSTOM_TOOL, tool));
  const { name, description, readOnly = false } = checked;
  if (!/^[\w-]{1,64}$/.test(name)) {
    throw codedError(
      "ERR_INVALID_ARG_VALUE",
      `Invalid name: expected up to 64 letters, digits, _ and -, got ${show(name)}`,
    );
  }
  definitions.set(checked, {
    ...{ name, description, readOnly, openWorld: true, plansInTurn: !readOnly },
    ...inputOf(checked),
    plan: (input, context) => planOf(checked, input, context),
    preview: (_, context) => previewOf(context),
    run: (input, context) => runOf(checked, input, context),
  });
  return checked;
}

export const definitionOf = (tool: CustomTool): ToolDefinition =>
  definitions.get(tool) ?? definitions.get(defineTool(tool))!;
