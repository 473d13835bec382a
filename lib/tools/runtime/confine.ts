// From the paths of a plan, as they were typed, to real ones that the call may use.
import { basename, dirname, join } from "node:path";
import { existing, refuseTwins } from "./existing.js";
import { ToolError } from "./failure.js";
import { versionsOf } from "./knowledge.js";
import { withNotes } from "./output.js";
import type { Plan, Write } from "./plan.js";
import type { Context, RunContext } from "./tool.js";

export async function confine(plan: Plan, context: Context): Promise<RunContext> {
  const { workspace, sandbox } = context.session;
  const reads = await Promise.all((plan.reads ?? []).map((path) => existing(path, context)));
  const mayRead = await Promise.all((plan.mayRead ?? []).map((path) => workspace.resolve(path)));
  const realPath = async ({ path, isExact }: Write): Promise<string> => {
    if (isExact) return join(await workspace.resolveForWriting(dirname(path)), basename(path));
    // A call writes the file that it reads, also if that is a lookalike.
    const read = reads[plan.reads?.indexOf(path) ?? -1];
    return workspace.resolveForWriting(read?.note ? workspace.show(read.path) : path);
  };
  const paths = await Promise.all((plan.writes ?? []).map(realPath));
  // Our searches leave a secret out. A host's own tool gets a folder whole.
  const holder = sandbox && [...mayRead, ...paths].find((path) => sandbox.hasSecretIn(path));
  if (holder) {
    throw new ToolError(
      `${workspace.show(holder)} holds a secret, which the sandbox hides. Give a path inside it.`,
      "EACCES",
    );
  }
  await refuseTwins(paths, workspace);
  const versions = await versionsOf(paths, context.signal);
  const writes = paths.map((path, index) => ({ ...plan.writes![index], path, version: versions[index]! }));
  const notesLength = withNotes("\n", ...reads.map(({ note }) => note)).length - 1;
  const maxChars = Math.max(context.maxChars >> 1, context.maxChars - notesLength);
  return { ...context, maxChars, reads, mayRead, writes, allow: plan.allow };
}
