import { integer } from "./support/input.js";
import { withNotes } from "./support/output.js";
import { defineTool } from "./support/tool.js";

export const changesTool = defineTool({
  name: "changes",
  description:
    "Show which files your last call changed on disk, and the diff. It covers bash too, and counts only the calls that changed something. It does not see ignored files, or what a background job changes between calls.",
  input: { steps: integer("How many such calls to show. Default: 1") },
  readOnly: true,
  run({ steps: count }, { session: { history, workspace }, signal, timeLeftMs }) {
    return history.inTurn(signal, async () => {
      const { steps, checkpoints } = history.latest(count);
      const sections = [];
      for (const step of steps) {
        const { label, saved, changes } = step;
        const diff =
          saved && (await checkpoints.diff(saved.before, { to: saved.after, signal, timeoutMs: timeLeftMs() }));
        const files = changes.map(({ path, type }) => `${type} ${workspace.show(path)}`);
        const lines = [`# ${label}`, ...files, diff?.patch.replace(/\n$/, "")];
        sections.push(withNotes(lines.filter(Boolean).join("\n"), history.gapIn(step)));
      }
      const earlier = history.steps.length - steps.length;
      const more = earlier > 0 && `For all calls that changed files, pass steps=${history.steps.length}`;
      return { text: withNotes(sections.join("\n\n") || "No call has changed any file.", more) };
    });
  },
});
