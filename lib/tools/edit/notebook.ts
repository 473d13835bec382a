// The change of a notebook, as that of its cells' source.
import type { EditedCell, EditResult } from "../../index.js";
import { someOf, withNotes } from "../runtime/output.js";
import { showChange } from "../runtime/show-change.js";

function outputsNote(cells: EditedCell[]): string | false {
  const numbers = cells.filter(({ hasOutputs }) => hasOutputs).map(({ cell }) => String(cell));
  const named = `${numbers.length === 1 ? "cell" : "cells"} ${someOf(numbers)}`;
  return numbers.length > 0 && `The outputs of ${named} are from before the edit: nothing was run`;
}

export function showNotebookChange(title: string, result: EditResult, cells: EditedCell[]): string {
  const changes = cells.map((change) => showChange(`${title}, cell ${change.cell}`, change));
  const isInJson = result.replacements.some(({ cell }) => cell === undefined);
  // The lines around a change of the JSON may be a plot's base64.
  if (isInJson) changes.push(showChange(title, { ...result, patch: result.patch.replace(/(?<=\n) [^\n]*\n/g, "") }));
  return withNotes(
    changes.join("\n"),
    isInJson && "old_text was in no cell's source, and matched in the notebook's JSON",
    outputsNote(cells),
  );
}
