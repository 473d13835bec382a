import { editFile } from "../index.js";
import { refuseAsText } from "./documents/kinds.js";
import { editsInput, editsOf, inListTerms, orderNote } from "./edit/list.js";
import { showNotebookChange } from "./edit/notebook.js";
import { dryRun, dryRunNote, encoding, filePath, fileTool, patchBase } from "./runtime/editing.js";
import { ToolError } from "./runtime/failure.js";
import type { InputOf } from "./runtime/input.js";
import { withNotes } from "./runtime/output.js";
import type { Reply } from "./runtime/reply.js";
import { showChange } from "./runtime/show-change.js";
import { builtIn, type RunContext } from "./runtime/tool.js";

const editInput = { path: filePath, ...editsInput, dry_run: dryRun, encoding };

async function run(input: InputOf<typeof editInput>, { session, signal, writes }: RunContext): Promise<Reply> {
  const { dry_run: dryRun, encoding } = input;
  const { path, version: expectVersion } = writes[0]!;
  const [shown, relativeTo] = [session.workspace.show(path), patchBase(path, session.workspace)];
  const named = editsOf(input);
  const edits = named.map(({ edit }) => edit);
  const result = await editFile(path, edits, { expectVersion, dryRun, encoding, relativeTo, signal }).catch(
    (error: unknown) => {
      throw inListTerms(error, named, session.workspace);
    },
  );
  if (result.patch === "" && edits.every(({ oldText, newText }) => oldText === newText))
    return { text: `${shown} is unchanged: the new text is the same as the old.`, details: { patch: "" } };
  if (result.patch === "") {
    const advice = "To change its line endings, use write with line_ending";
    throw new ToolError(`Nothing was changed: but for line endings, ${shown} has the new text already. ${advice}.`);
  }
  const isTolerant = result.replacements.some(({ match }) => match === "tolerant");
  const title = `${dryRun ? "Would edit" : "Edited"} ${shown}`;
  const text = withNotes(
    result.cells ? showNotebookChange(title, result, result.cells) : showChange(title, result),
    isTolerant && "old_text differed in spacing or punctuation, so check the diff",
    orderNote(named),
    dryRun && dryRunNote,
  );
  const wrote = [{ path, version: result.version }];
  return { text, wrote, details: { patch: result.patch }, patchBase: relativeTo };
}

export const editTool = builtIn({
  name: "edit",
  description: "Replace text in a file, and show the diff.",
  input: editInput,
  readOnly: false,
  plan(input, { session }) {
    const { path, dry_run: isDryRun } = input;
    // Wrong input is refused before anyone is asked about it.
    editsOf(input);
    refuseAsText(path);
    return { reads: [path], writes: [{ path, needs: "fresh" }], isDryRun, subject: session.workspace.showTyped(path) };
  },
  ...fileTool(run),
});
