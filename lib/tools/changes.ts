import { integer } from "./runtime/input.js";
import { fitPage } from "./runtime/output.js";
import { defineTool } from "./runtime/tool.js";
import { otherEffects, showName } from "./steps/describe.js";
import { showSequel } from "./steps/refusal.js";
import * as selection from "./steps/selection.js";
import { isFileRow, type Row } from "./steps/store.js";

const MAX_COLUMNS = 2000;

export const changesTool = defineTool({
  name: "changes",
  description:
    "Show what a step changed on disk: its files, and then the diff. Each call that changes something is a step, also through bash. It names an ignored file such as .env without its content, unless that is among paths.",
  input: {
    step: selection.step,
    steps: integer("Without step: how many of the last steps to show. Default: 1"),
    paths: selection.paths("Only these files and folders, with commas between them"),
    offset: integer("How many lines to skip, to get the next page"),
  },
  readOnly: true,
  plan: () => ({ usesHistory: "reads" }),
  async run({ step, steps: count = 1, paths: given, offset = 0 }, { session, signal, maxChars, report }) {
    const { history, workspace } = session;
    const store = selection.storeOf(session);
    selection.checkChoice(step, count);
    const steps = step ? [history.get(step)] : history.steps.slice(-count);
    if (history.sequels.some(({ isOpen }) => isOpen)) await history.catchUp(() => store.look({ signal, report }));
    const since = steps[0]?.number ?? 0;
    const sequels = history.sequels
      .filter((sequel) => sequel.changed.count > 0 && (step ? sequel.step?.number === step : sequel.position >= since))
      .slice(-3)
      .map((sequel) => showSequel(sequel, workspace));
    if (steps.length === 0) return { text: fitPage(maxChars, ["No call has changed any file."], () => sequels) };

    const paths = await selection.realPaths(given, steps, session, signal);
    const ids = steps.map(({ files }) => files?.id ?? null);
    const maxLineBytes = Math.min(MAX_COLUMNS, maxChars >> 1);
    // A character takes up to three bytes.
    const { rows, hasMore } = await store.page(
      { steps: ids, paths, offset, maxBytes: 3 * maxChars, maxLineBytes },
      signal,
    );
    const undoneSteps = history.undoneSteps();
    const show = (row: Row): string => {
      if (typeof row === "string") return row;
      if (isFileRow(row)) return `${row.type} ${showName(row.path, workspace)}${row.remark ? ` (${row.remark})` : ""}`;
      const step = steps[row.step]!;
      if (row.of === "diff") return `# The diff of step ${step.number}`;
      const undo = undoneSteps.get(step.number);
      const facts = [`step ${step.number}`, ...otherEffects(step), undo && `taken back by step ${undo.number}`];
      return `# ${step.label} (${facts.filter(Boolean).join("; ")})`;
    };
    const text = fitPage(maxChars, rows.map(show), (shown) =>
      shown < rows.length || hasMore
        ? [`For more, pass offset=${offset + shown}`]
        : [
            shown === 0 && "There is nothing after that offset",
            paths && offset === 0 && !rows.some(isFileRow) && "Nothing changed at those paths",
            ...sequels,
            !step && steps.length < history.steps.length && `For all steps, pass steps=${history.steps.length}`,
          ],
    );
    return { text };
  },
});
