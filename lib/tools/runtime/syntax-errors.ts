// Tells a model of the syntax errors that its change has added.
import { resolve } from "node:path";
import { addedSyntaxErrors } from "../../syntax/added-errors.js";
import type { AddedSyntaxError } from "../details.js";
import { headOf, plural, roomForWarning } from "./output.js";
import type { Reply } from "./reply.js";
import type { Context } from "./tool.js";

/** Other writes wait for the check. */
const MAX_CHECK_MS = 3000;
const MAX_NAMED = 5;
const MAX_IN_DETAILS = 100;
/** With as many of them as fit, and at least the start of one. */
function warningOf(errors: AddedSyntaxError[], isPartial: boolean, isDryRun: boolean, { session }: Context): string {
  const room = roomForWarning(session.maxOutputChars);
  const title = `This ${isDryRun ? "would add" : "added"} ${isPartial ? "at least " : ""}${plural(errors.length, "syntax error")}`;
  const places = errors
    .slice(0, MAX_NAMED)
    .map(({ path, line, column, message }) => `${session.workspace.show(path)}:${line}:${column} ${message}`);
  const naming = (count: number): string =>
    `${title}: ${places.slice(0, count).join("; ")}${count < errors.length ? `; and ${errors.length - count} more` : ""}`;
  const count = places.findLastIndex((_, index) => naming(index + 1).length <= room) + 1;
  return count > 0 ? naming(count) : `${headOf(naming(1), room - 1)}…`;
}

/** It never rejects: the files have been written, whatever becomes of the check. */
export async function withSyntaxErrors(
  reply: Reply,
  { dry_run: isDryRun = false, encoding }: { dry_run: boolean | undefined; encoding?: string | undefined },
  context: Context,
): Promise<Reply> {
  const { workspace } = context.session;
  const [patch, cwd] = [reply.details?.patch, reply.patchBase ?? workspace.root];
  if (!patch) return reply;
  const limits = { signal: context.signal, timeoutMs: Math.min(MAX_CHECK_MS, context.timeLeftMs()) };
  const files = await addedSyntaxErrors({ patch, cwd, isApplied: !isDryRun, encoding }, limits).catch(() => []);
  const errors = files.flatMap((file) => {
    const path = workspace.relative(resolve(cwd, file.path));
    return file.errors.map(({ line, column, message }) => ({ path, line, column, message }));
  });
  if (errors.length === 0) return reply;
  const details = { ...reply.details, syntaxErrors: errors.slice(0, MAX_IN_DETAILS) };
  return {
    ...reply,
    details,
    warning: warningOf(
      errors,
      files.some(({ limitReached }) => limitReached),
      isDryRun,
      context,
    ),
  };
}
