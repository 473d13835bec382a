// A call's plan as the host sees it.
import { realpath } from "node:fs/promises";
import type { ToolPlan } from "../types.js";
import { describeFailure } from "./failure.js";
import { otherNames } from "./hard-links.js";
import { withoutUndefined } from "./input.js";
import { ABSENT } from "./knowledge.js";
import type { FullPlan, Preview } from "./plan.js";
import type { RunContext, ToolDefinition } from "./tool.js";

export async function planForHost(tool: ToolDefinition, plan: FullPlan, context: RunContext): Promise<ToolPlan> {
  const { workspace, settings } = context.session;
  let [preview, error]: [Preview, string?] = [{}];
  try {
    preview = (await tool.preview?.(plan.input, context)) ?? {};
  } catch (failure) {
    context.signal.throwIfAborted();
    // It may quote a file, so the model gets it only if the host allows that read.
    error = describeFailure(failure, workspace);
  }
  const readOnly = tool.readOnly || Boolean(plan.isDryRun ?? plan.onlyLooks) || error !== undefined;
  const reads = [
    ...context.reads.map(({ path }) => path),
    ...context.mayRead,
    // A result shows what it has replaced.
    ...context.writes.filter(({ version }) => version !== ABSENT).map(({ path }) => path),
  ].map((path) => workspace.relative(path));
  const writes = readOnly
    ? []
    : (preview.writes ?? context.writes.map(({ path, version }) => ({ path: workspace.relative(path), version })));
  const versions = writes.flatMap(({ path, version }) => (version === undefined ? [] : [[path, version] as const]));
  const { command, cwd, hosts = [], patch = preview.patch } = plan;
  const optional = {
    command,
    cwd: cwd && workspace.relative(await realpath(cwd).catch(() => cwd)),
    allow: plan.allow,
    patch: readOnly ? undefined : patch,
    versions: versions.length > 0 ? Object.fromEntries(versions) : undefined,
    steps: preview.steps,
    error,
    fork: settings.fork,
  };
  return {
    tool: tool.name,
    input: tool.showInput(plan.input),
    readOnly,
    reads: [...new Set(preview.reads ?? reads)],
    writes: [...new Set([...writes.map(({ path }) => path), ...(readOnly ? [] : await otherNames(context))])],
    hosts,
    ...withoutUndefined(optional),
  };
}
