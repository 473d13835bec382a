// A search takes a file that is its `path` whatever the globs and types say. A write must not.
import { basename, dirname, relative, sep } from "node:path";
import { escapeGlob, glob, grep } from "../../index.js";
import { ToolError } from "../runtime/failure.js";
import { headOf } from "../runtime/output.js";
import { hasNoFile, scanOptions } from "../runtime/searching.js";
import type { RunContext } from "../runtime/tool.js";
import { contains } from "../runtime/workspace.js";

/** From the file's own folder, or from the working folder. */
async function selects(pattern: string, context: RunContext): Promise<boolean> {
  const [{ root }, { path: file }] = [context.session.workspace, context.reads[0]!];
  for (const folder of new Set([dirname(file), ...(contains(root, file) ? [root] : [])])) {
    const itself = `./${escapeGlob(relative(folder, file).replaceAll(sep, "/"))}`;
    // As an exclusion, the glob is matched against this one path, and leads nowhere else.
    const { matches } = await glob({
      ...scanOptions(folder, true, context),
      cache: false,
      pattern: itself,
      exclude: pattern,
    });
    if (matches.length === 0) return true;
  }
  return false;
}

function leftOutError(name: string, values: string[], { session, reads }: RunContext): ToolError {
  return new ToolError(
    `Nothing was changed: path is the file ${session.workspace.show(reads[0]!.path)}, which the ${name} ${headOf(values.join(), 60)} leaves out. Leave out ${name}, or give a folder as path.`,
  );
}

/** It throws if the file that the call names has none of `types`. */
export async function checkTypesAgree(types: string[], context: RunContext): Promise<void> {
  const { path: file } = context.reads[0]!;
  const scope = { ...scanOptions(dirname(file), true, context), cache: false, glob: `./${escapeGlob(basename(file))}` };
  const result = await grep({ ...scope, type: types, pattern: "^", mode: "filesWithMatches" });
  if (hasNoFile(result)) throw leftOutError("type", types, context);
}

/** It throws if `globs` leave out the file that the call names. */
export async function checkGlobsAgree(globs: string[], context: RunContext): Promise<void> {
  const answers = await Promise.all(globs.map((glob) => selects(glob.replace(/^!/, ""), context)));
  const [excluding, including] = [true, false].map((isNegated) =>
    answers.filter((_, index) => globs[index]!.startsWith("!") === isNegated),
  ) as [boolean[], boolean[]];
  if (!excluding.includes(true) && (including.length === 0 || including.includes(true))) return;
  throw leftOutError("glob", globs, context);
}
