import { join, relative } from "node:path";
import { CALL, withCall, type CallOptions } from "../call.js";
import { checkWritableText } from "../edit/text.js";
import { applyPatch } from "../index.js";
import { native } from "../native.js";
import { itemsOf } from "../search/matches.js";
import { dryRun, dryRunNote, fileTool } from "./runtime/editing.js";
import { required, verbatim, type InputOf } from "./runtime/input.js";
import { withNotes } from "./runtime/output.js";
import type { Write } from "./runtime/plan.js";
import type { Reply } from "./runtime/reply.js";
import { showChange } from "./runtime/show-change.js";
import { builtIn, type RunContext } from "./runtime/tool.js";

const VERBS = { added: "Added", modified: "Edited", deleted: "Deleted", renamed: "Renamed" };
const DRY_VERBS = { added: "Would add", modified: "Would edit", deleted: "Would delete", renamed: "Would rename" };

interface Target {
  path: string;
  isExact: boolean;
  /** The patch deletes the file without listing its lines. */
  isDeletedUnseen: boolean;
}

function targetsOf(patch: string, cwd: string, signal: AbortSignal): Promise<Target[]> {
  return withCall<CallOptions, Target[]>(CALL, { signal }, async (call) => {
    checkWritableText("patch", patch);
    await call.result(native.patchTargets(call.native, patch, cwd));
    return itemsOf<Target>(call);
  });
}

const patchInput = {
  patch: required(
    verbatim("A unified or git diff, or *** Begin Patch format. Paths from the working folder", "input", "diff"),
  ),
  dry_run: dryRun,
};

async function run(
  { patch, dry_run: dryRun }: InputOf<typeof patchInput>,
  { session: { workspace }, signal, writes }: RunContext,
): Promise<Reply> {
  const { root: cwd } = workspace;
  const expected = writes.filter(({ isExact }) => !isExact).map(({ path, version }) => [relative(cwd, path), version]);
  const expectVersions = Object.fromEntries(expected) as Record<string, string>;
  const { files, versions } = await applyPatch(patch, { cwd, expectVersions, dryRun, signal });
  const changes = files.map((file) => {
    const from = file.from ? `${workspace.show(file.from)} to ` : "";
    const title = `${(dryRun ? DRY_VERBS : VERBS)[file.type]} ${from}${workspace.show(file.path)}`;
    // The lines of a whole file tell nothing that its name does not.
    return showChange(title, file.type === "added" || file.type === "deleted" ? { ...file, patch: "" } : file);
  });
  const origins = new Map(files.filter(({ type }) => type !== "modified").map((file) => [file.path, file]));
  const wrote = Object.entries(versions).map(([name, version]) => {
    const { type, from } = origins.get(name) ?? {};
    return { path: join(cwd, name), version, isAuthored: type === "added", from: from && join(cwd, from) };
  });
  return {
    text: withNotes(changes.join("\n"), dryRun && dryRunNote),
    wrote,
    details: { patch: files.map(({ patch }) => patch).join("") },
  };
}

export const applyPatchTool = builtIn({
  name: "apply_patch",
  description:
    "Add, change, rename or delete files, all or none. Keep hunks in file order; line numbers may be off where the context is unique. Read a file before you delete it.",
  input: patchInput,
  readOnly: false,
  async plan({ patch, dry_run: isDryRun }, { session, signal }) {
    // A hunk shows what it replaces, and fails if the file has something else.
    const toWrite = ({ path, isExact, isDeletedUnseen }: Target): Write => ({
      path,
      isExact,
      needs: isDeletedUnseen ? "whole" : undefined,
      otherwise: "remove it with bash",
    });
    return { writes: (await targetsOf(patch, session.workspace.root, signal)).map(toWrite), isDryRun };
  },
  ...fileTool(run),
});
