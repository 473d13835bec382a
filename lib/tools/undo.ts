import type { Checkpoints } from "../index.js";
import { ToolError } from "./support/failure.js";
import type { Step } from "./support/history.js";
import { boolean, integer } from "./support/input.js";
import { withNotes } from "./support/output.js";
import { defineTool } from "./support/tool.js";

const OUTCOMES: Record<string, string> = { added: "restored", modified: "restored", deleted: "removed" };

/** The files of `steps` that something else changed afterwards: between two of them, or since the last. */
async function changedByOthers(steps: Step[], checkpoints: Checkpoints, signal: AbortSignal): Promise<string[]> {
  const saved = steps.flatMap(({ saved, changes }) => (saved ? [{ ...saved, changes }] : []));
  const [ours, conflicts] = [new Set<string>(), new Set<string>()];
  for (const [index, { after, changes }] of saved.entries()) {
    for (const { path } of changes) ours.add(path);
    for (const { path } of (await checkpoints.changes(after, { to: saved[index + 1]?.before, signal })).changes) {
      if (ours.has(path)) conflicts.add(path);
    }
  }
  return [...conflicts];
}

export const undoTool = defineTool({
  name: "undo",
  description:
    "Take back what your last call changed on disk, also through bash. It counts only the calls that changed something, and calling it again goes further back. It refuses if someone else has changed the same files since.",
  input: {
    steps: integer("How many such calls to take back. Default: 1"),
    force: boolean("Also discard what others changed in those files. Ask the user first"),
  },
  readOnly: false,
  run({ steps: count, force }, { session: { history, workspace }, signal }) {
    return history.inTurn(signal, async () => {
      if (count === 0) throw new ToolError("steps is 0, so nothing was undone. Give 1 or more.");
      const { steps, checkpoints } = history.latest(count);
      if (steps.length === 0) throw new ToolError("There is nothing to undo: no call has changed any file.");
      const conflicts = await changedByOthers(steps, checkpoints, signal);
      if (conflicts.length > 0 && !force) {
        throw new ToolError(
          `Nothing was undone: the user or a background job has since changed ${history.showPaths(conflicts)}. ` +
            "Take your change back with edit, or ask the user and pass force=true, which discards theirs.",
        );
      }
      const sections = [];
      let isComplete = true;
      for (const step of steps.toReversed()) {
        const paths = step.changes.map(({ path }) => path);
        // Not stopped by the signal: half a step would be worse than a late one.
        const restored =
          step.saved && paths.length > 0 ? await checkpoints.restore(step.saved.before, { paths }) : undefined;
        history.steps.pop();
        const gap = history.gapIn({ ...step, uncovered: [...step.uncovered, ...(restored?.leftOut ?? [])] });
        isComplete &&= !gap;
        const files = restored?.changes.map(({ path, type }) => `${OUTCOMES[type]} ${workspace.show(path)}`) ?? [];
        const title = `${restored ? "Undid" : "Could not undo"}: ${step.label}`;
        sections.push(withNotes([title, ...files].join("\n"), gap && `${gap}. Change that back yourself`));
        if (signal.aborted) break;
      }
      const discarded = conflicts.length > 0 && `Discarded others' changes to ${history.showPaths(conflicts)}`;
      return { text: withNotes(sections.join("\n"), discarded), isError: !isComplete };
    });
  },
});
