import { integer } from "./runtime/input.js";
import { fitPage } from "./runtime/output.js";
import { builtIn } from "./runtime/tool.js";
import { refuseSecretSteps } from "./sandbox/steps.js";
import { otherEffects, showName } from "./steps/describe.js";
import { numbersOf, type History, type Step } from "./steps/history.js";
import { pathsOf } from "./steps/listing.js";
import { showSequel } from "./steps/refusal.js";
import * as selection from "./steps/selection.js";
import { isFileRow, type Row } from "./steps/store.js";

const MAX_COLUMNS = 2000;

function choose(history: History, number: number | undefined, count = 1): Step[] {
  selection.checkChoice(number, count);
  return number ? [history.get(number)] : history.steps.slice(-count);
}

export const changesTool = builtIn({
  name: "changes",
  description:
    "Show a step's files and diff. Each call that changes files is a step, bash too. The diff of an ignored file, such as .env, shows only if it is in paths.",
  input: {
    step: selection.step,
    steps: integer("Or how many of the last. Default 1"),
    paths: selection.paths,
    offset: integer("Lines to skip"),
  },
  readOnly: true,
  plan: () => ({ usesHistory: "reads" }),
  async preview({ step, steps: count, paths: given }, { session, signal }) {
    const [store, steps] = [selection.storeOf(session), choose(session.history, step, count)];
    return { reads: await pathsOf(steps, await selection.realPaths(given, steps, session, signal), store, signal) };
  },
  async run({ step, steps: count, paths: given, offset = 0 }, context) {
    const { session, signal, maxChars, report } = context;
    const { history, workspace } = session;
    const store = selection.storeOf(session);
    const steps = choose(history, step, count);
    if (history.sequels.some(({ isOpen }) => isOpen)) await history.catchUp(() => store.look({ signal, report }));
    const since = steps[0]?.number ?? 0;
    const sequels = history.sequels
      .filter((sequel) => sequel.changed.count > 0 && (step ? sequel.step?.number === step : sequel.position >= since))
      .slice(-3)
      .map((sequel) => showSequel(sequel, workspace));
    if (steps.length === 0) return { text: fitPage(maxChars, ["No call has changed any file."], () => sequels) };

    const paths = await selection.realPaths(given, steps, session, signal);
    await refuseSecretSteps(steps, paths, context);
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
    return { text, details: { steps: numbersOf(steps) } };
  },
});
