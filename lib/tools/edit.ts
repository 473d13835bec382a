import { editFile } from "../index.js";
import { encoding, explainStale, filePath, showChange } from "./support/editing.js";
import { existing } from "./support/existing.js";
import { ToolError } from "./support/failure.js";
import { boolean, required, verbatim } from "./support/input.js";
import { withNotes } from "./support/output.js";
import { defineTool } from "./support/tool.js";

export const editTool = defineTool({
  name: "edit",
  description:
    "Replace a piece of text in a file, and show the diff. old_text must occur once, unless replace_all is set. It refuses a file that has changed since you read it.",
  input: {
    path: filePath,
    old_text: required(verbatim("The text to replace, without line numbers", "old_string", "old_str")),
    new_text: required(verbatim("The text to put there", "new_string", "new_str")),
    replace_all: boolean("Replace every occurrence"),
    encoding,
  },
  readOnly: false,
  async run({ path: given, old_text: oldText, new_text: newText, replace_all: replaceAll, encoding }, context) {
    const { workspace, versions, history } = context.session;
    if (oldText === "")
      throw new ToolError("old_text is empty. Give the text to replace, or use write for a new file.");
    return history.record(`edit ${given}`, context, async (wrote) => {
      const path = await workspace.resolveForWriting(given);
      await existing(given, context);
      const shown = workspace.show(path);
      const options = { expectVersion: versions.get(path), encoding, signal: context.signal };
      const result = await editFile(path, [{ oldText, newText, replaceAll }], options).catch(explainStale(shown));
      versions.set(path, result.version);
      if (result.patch === "") return { text: `${shown} is unchanged: the new text is the same as the old.` };
      wrote(path);
      const isTolerant = result.replacements.some(({ match }) => match === "tolerant");
      const note = isTolerant && "old_text differed in spacing or punctuation, so check the diff";
      return { text: withNotes(showChange(`Edited ${shown}`, result), note) };
    });
  },
});
