import { editFile } from "../index.js";
import { dryRun, dryRunNote, encoding, filePath, patchBase, withPreview } from "./runtime/editing.js";
import { ToolError } from "./runtime/failure.js";
import { boolean, required, verbatim, type InputOf } from "./runtime/input.js";
import { withNotes } from "./runtime/output.js";
import type { Reply } from "./runtime/reply.js";
import { showChange } from "./runtime/show-change.js";
import { builtIn, type RunContext } from "./runtime/tool.js";

const editInput = {
  path: filePath,
  old_text: required(verbatim("Without line numbers. Must occur once, unless replace_all", "old_string", "old_str")),
  new_text: required(verbatim("What replaces it", "new_string", "new_str")),
  replace_all: boolean("Replace every occurrence"),
  dry_run: dryRun,
  encoding,
};

async function run(
  {
    old_text: oldText,
    new_text: newText,
    replace_all: replaceAll,
    dry_run: dryRun,
    encoding,
  }: InputOf<typeof editInput>,
  context: RunContext,
): Promise<Reply> {
  const { path, version: expectVersion } = context.writes[0]!;
  const shown = context.session.workspace.show(path);
  const options = {
    expectVersion,
    dryRun,
    encoding,
    relativeTo: patchBase(path, context.session.workspace),
    signal: context.signal,
  };
  const result = await editFile(path, [{ oldText, newText, replaceAll }], options);
  if (result.patch === "" && oldText === newText)
    return { text: `${shown} is unchanged: the new text is the same as the old.`, details: { patch: "" } };
  if (result.patch === "") {
    const advice = "To change its line endings, use write with line_ending";
    throw new ToolError(`Nothing was changed: but for line endings, ${shown} has the new text already. ${advice}.`);
  }
  const isTolerant = result.replacements.some(({ match }) => match === "tolerant");
  const text = withNotes(
    showChange(`${dryRun ? "Would edit" : "Edited"} ${shown}`, result),
    isTolerant && "old_text differed in spacing or punctuation, so check the diff",
    dryRun && dryRunNote,
  );
  return { text, wrote: [{ path, version: result.version }], details: { patch: result.patch } };
}

export const editTool = builtIn({
  name: "edit",
  description: "Replace text in a file, and show the diff.",
  input: editInput,
  readOnly: false,
  plan({ path, old_text, dry_run: isDryRun }, { session }) {
    if (old_text === "")
      throw new ToolError("old_text is empty. Give the text to replace, or use write for a new file.");
    return { reads: [path], writes: [{ path, needs: "fresh" }], isDryRun, subject: session.workspace.showTyped(path) };
  },
  ...withPreview(run),
});
