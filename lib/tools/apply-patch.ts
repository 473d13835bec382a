import { resolve } from "node:path";
import { applyPatch, readText } from "../index.js";
import { showChange } from "./support/editing.js";
import { required, verbatim } from "./support/input.js";
import { defineTool } from "./support/tool.js";

const VERBS = { added: "Added", modified: "Edited", deleted: "Deleted", renamed: "Renamed" };

async function versionOf(path: string): Promise<string | undefined> {
  return (await readText(path, { limit: 1, maxColumns: 1 }).catch(() => undefined))?.version;
}

export const applyPatchTool = defineTool({
  name: "apply_patch",
  description:
    "Add, change, rename or delete files in the working folder with one patch: a unified or git diff, or the *** Begin Patch format. Line numbers need not be right. If any hunk fails, no file changes.",
  input: { patch: required(verbatim("The patch, with paths relative to the working folder", "input", "diff")) },
  readOnly: false,
  run({ patch }, context) {
    const { workspace, versions, history } = context.session;
    const realPath = (path: string): Promise<string> => workspace.confine(resolve(workspace.root, path));
    const options = { cwd: workspace.root, signal: context.signal };
    return history.record("apply_patch", context, async (wrote) => {
      // A file that the model knows as it is stays known. One that has changed behind its back stays stale.
      const known = [];
      for (const file of (await applyPatch(patch, { ...options, dryRun: true })).files) {
        const path = await realPath(file.path);
        if (!versions.has(path) || versions.get(path) === (await versionOf(path))) known.push(path);
      }
      const { files } = await applyPatch(patch, options);
      for (const path of known) {
        const version = await versionOf(path);
        if (version) versions.set(path, version);
        else versions.delete(path);
      }
      const changes = [];
      for (const file of files) {
        if (file.patch) wrote(await realPath(file.path));
        if (file.type === "renamed") versions.delete(await realPath(file.from!));
        const from = file.from ? `${workspace.show(file.from)} to ` : "";
        changes.push(showChange(`${VERBS[file.type]} ${from}${workspace.show(file.path)}`, file));
      }
      return { text: changes.join("\n") };
    });
  },
});
