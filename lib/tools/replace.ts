import { relative, resolve, sep } from "node:path";
import { CALL, withCall, type CallOptions } from "../call.js";
import { rewrite, type RewriteResult } from "../edit/rewrite.js";
import { findFiles, notesOn, type Findings } from "./replace/files.js";
import { replaceInput, type ReplaceInput } from "./replace/input.js";
import { leftovers } from "./replace/leftovers.js";
import { report, untouchedNote } from "./replace/report.js";
import { keptEscapeNote, lineEndingsNote, ruleOf } from "./replace/rule.js";
import { confine } from "./runtime/confine.js";
import { dryRunNote, fileTool, patchBase } from "./runtime/editing.js";
import { codeOf, ToolError } from "./runtime/failure.js";
import { headOf, withNotes } from "./runtime/output.js";
import type { Reply } from "./runtime/reply.js";
import { planSearch } from "./runtime/searching.js";
import { builtIn, type RunContext } from "./runtime/tool.js";
import { NO_REMARKS } from "./runtime/uses.js";

/** The plan adds what its search has found. */
type PlannedInput = ReplaceInput & { findings?: Findings };

/** The usual advice for these names input that this tool lacks. */
function inOwnTerms(error: unknown, { literal, structural }: ReplaceInput): unknown {
  const [code = "", { message }] = [codeOf(error), error as Error];
  if (code === "ERR_INVALID_PATTERN")
    return new ToolError(
      `${message}.${literal || structural ? "" : " If both are plain text, pass literal=true."}`,
      code,
    );
  if (code !== "ERR_ENCODING" && code !== "ERR_BINARY_FILE") return error;
  const advice = "Leave that file out with a glob that starts with !, and change it with edit and its encoding";
  const problem = message.replace(/\. [^.]*the option `encoding`.*/, "");
  return new ToolError(`${problem}\nNothing was changed. ${advice}.`, code);
}

async function run(input: PlannedInput, context: RunContext, isPreview = false): Promise<Reply> {
  const { session, signal, reads, writes } = context;
  const [findings, { dry_run: dryRun = false }] = [input.findings!, input];
  if ("refusal" in findings) throw new ToolError(findings.refusal, "ERR_NO_MATCH");
  const { searched } = findings;
  const cwd = patchBase(reads[0]!.path, session.workspace);
  const versions = writes.map(({ path, version }) => [relative(cwd, path).replaceAll(sep, "/"), version] as const);
  const scope = { cwd, files: versions.map(([name]) => name), expectVersions: Object.fromEntries(versions), dryRun };
  const result = await withCall<CallOptions, RewriteResult>(CALL, { signal }, (call) =>
    rewrite(call, ruleOf(input), scope),
  ).catch((error: unknown) => {
    throw inOwnTerms(error, input);
  });

  const show = (name: string): string => session.workspace.show(resolve(cwd, name));
  const untouched = untouchedNote(result, show);
  if (result.files.length === 0) {
    const why = result.replacements > 0 ? ": each match is the same as its replacement" : "";
    const notes = [lineEndingsNote(input), untouched, ...notesOn(searched, NO_REMARKS, context)];
    throw new ToolError(withNotes(`Nothing was changed${why}.`, ...notes), "ERR_NO_MATCH");
  }
  // A preview gives only the patch.
  const remarks =
    input.structural && !isPreview ? await leftovers(input, searched, { result, cwd }, context) : NO_REMARKS;
  const notes = [untouched, ...notesOn(searched, remarks, context), keptEscapeNote(input), dryRun && dryRunNote];
  const { text, shownInFull } = report(result, dryRun, notes, show, context);
  return {
    text,
    wrote: Object.entries(result.versions).map(([name, version]) => ({
      path: resolve(cwd, name),
      version,
      isUnnamed: true,
      isUnshown: !shownInFull.has(name),
    })),
    details: { patch: result.files.map(({ patch }) => patch).join(""), replacements: result.replacements },
    patchBase: cwd,
  };
}

export const replaceTool = builtIn({
  name: "replace",
  description: "Replace every match in the files that grep searches, all or none, and show the diffs.",
  input: replaceInput,
  readOnly: false,
  plansInTurn: true,
  async plan(input, context) {
    const [rule, { reads }] = [ruleOf(input), planSearch(input)];
    const confined = await confine({ reads }, context);
    const findings = await findFiles(rule, input, confined);
    const planned: PlannedInput = { ...input, findings };
    return {
      input: planned,
      reads,
      searched: confined.reads[0]!.path,
      writes: findings.files.map((path) => ({ path: context.session.workspace.show(path) })),
      isDryRun: input.dry_run,
      subject: headOf(input.pattern.replace(/\s+/g, " "), 60),
    };
  },
  ...fileTool(run),
});
