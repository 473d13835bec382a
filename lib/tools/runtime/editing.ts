// What the tools that read or change one file share.
import { parse } from "node:path";
import { boolean, required, text } from "./input.js";
import type { Preview } from "./plan.js";
import type { Reply } from "./reply.js";
import { withSyntaxErrors } from "./syntax-errors.js";
import type { RunContext } from "./tool.js";
import { contains, type Workspace } from "./workspace.js";

export const filePath = required(text("From the working folder, or absolute", "file_path", "file", "filename"));
export const encoding = text("If not UTF-8, such as latin1");

export const dryRun = boolean("Only show the diff", "preview");
export const dryRunNote = "A dry run: nothing was written";

/** A file tool's `run`, with the check of syntax, and the `preview` that a dry run of it gives. So the two cannot differ. */
export const fileTool = <Input extends { dry_run: boolean | undefined; encoding?: string | undefined }>(
  run: (input: Input, context: RunContext, isPreview?: boolean) => Promise<Reply>,
) => ({
  isFileTool: true,
  run: async (input: Input, context: RunContext) => withSyntaxErrors(await run(input, context), input, context),
  preview: async (input: Input, context: RunContext): Promise<Preview> => ({
    patch: (await run({ ...input, dry_run: true }, context, true)).details?.patch,
  }),
});

/** The folder from which a patch names the file at `path`. */
export const patchBase = (path: string, { root }: Workspace): string =>
  contains(root, path) ? root : parse(path).root;

export const ENDING_NAMES = { lf: "LF", crlf: "CRLF", cr: "CR", mixed: "mixed CRLF and LF" };
