// The edits of one call, from the single pair and the list.
import type { Edit } from "../../index.js";
import { codeOf, describeFailure, ToolError } from "../runtime/failure.js";
import { boolean, objects, required, verbatim, type InputOf } from "../runtime/input.js";
import type { Workspace } from "../runtime/workspace.js";

const oldText = (description = "") => verbatim(description, "old_string", "old_str");
const newText = (description = "") => verbatim(description, "new_string", "new_str");

export const editsInput = {
  old_text: oldText("Without line numbers. Must occur once, unless replace_all"),
  new_text: newText("What replaces it"),
  replace_all: boolean("Replace every occurrence"),
  edits: objects(
    { old_text: required(oldText()), new_text: required(newText()), replace_all: boolean("") },
    "Several at once, all or none. Each is matched in the file as it was",
    "changes",
    "replacements",
  ),
};

export interface NamedEdit {
  edit: Edit;
  /** Its place in the list, such as `edits[0]`. The single pair has none. */
  place?: string;
}

const nameOf = ({ place }: NamedEdit, field = "old_text"): string => (place ? `${place}.${field}` : field);

function singlePair({ old_text, new_text, replace_all, edits }: InputOf<typeof editsInput>): Edit | undefined {
  // A strict schema makes a model fill in the pair that it does not want.
  if (edits && !old_text && !new_text) {
    if (replace_all) throw new ToolError("replace_all has no old_text beside it. Give it in the edits that need it.");
    return undefined;
  }
  if (old_text === undefined || new_text === undefined) {
    const missing = old_text === undefined ? "old_text" : "new_text";
    throw new ToolError(`${missing} is missing. Give old_text and new_text, or a list of them as edits.`);
  }
  return { oldText: old_text, newText: new_text, replaceAll: replace_all ?? false };
}

export function editsOf(input: InputOf<typeof editsInput>): NamedEdit[] {
  const pair = singlePair(input);
  const listed = (input.edits ?? []).map(({ old_text, new_text, replace_all = false }, index) => ({
    edit: { oldText: old_text, newText: new_text, replaceAll: replace_all },
    place: `edits[${index}]`,
  }));
  const isRepeated = listed.some(({ edit }) => JSON.stringify(edit) === JSON.stringify(pair));
  const edits: NamedEdit[] = pair && !isRepeated ? [{ edit: pair }, ...listed] : listed;
  const empty = edits.find(({ edit }) => edit.oldText === "");
  if (empty) throw new ToolError(`${nameOf(empty)} is empty. Give the text to replace, or use write for a new file.`);
  return edits;
}

/** The earlier edit whose new text has the old text of the one at `index`. */
const basisOf = (index: number, edits: NamedEdit[]): NamedEdit | undefined =>
  edits.find(({ edit }, earlier) => earlier < index && edit.newText.includes(edits[index]!.edit.oldText));

/** For a model that takes its edits to run one after the other. */
export function orderNote(edits: NamedEdit[]): string | false {
  const index = edits.findIndex((_, index) => basisOf(index, edits));
  if (index < 0) return false;
  const [later, earlier] = [nameOf(edits[index]!), nameOf(basisOf(index, edits)!, "new_text")];
  return `${later} is also in ${earlier}, and was left there: each edit is matched in the file as it was`;
}

/** A failure of `editFile`, with each edit named as the model has given it. */
export function inListTerms(error: unknown, edits: NamedEdit[], workspace: Workspace): unknown {
  if (!edits.some(({ place }) => place)) return error;
  const index = (error as { edit?: number }).edit;
  const [first = "", ...quoted] = describeFailure(error, workspace).split("\n");
  const renamed = first.replace(/^old_text\b|\bedits\[(\d+)](?:\.(old|new)Text)?/g, (text, at = "0", side = "") => {
    const named = edits[Number(at)];
    if (!named) return text;
    return side || text === "old_text" ? nameOf(named, `${side || "old"}_text`) : (named.place ?? "old_text");
  });
  const mayBuildOnOthers = codeOf(error) === "ERR_NO_MATCH" && Boolean(index);
  const order = "Each is matched in the file as it was: join edits that build on each other, or make two calls.";
  // The general advice on a wrong value says less than the message does.
  const lines = [renamed, ...(codeOf(error) === "ERR_INVALID_ARG_VALUE" ? quoted.slice(0, -1) : quoted)];
  return new ToolError(`${lines.join("\n")}\nNo edit was made.${mayBuildOnOthers ? ` ${order}` : ""}`, codeOf(error));
}
