// For the file tools.
import { CALL, withCall, type CallOptions } from "../call.js";
import { native } from "../native.js";
import { itemsOf } from "../search/matches.js";
import type { SyntaxProblem } from "./check.js";

export interface AddedErrors {
  /** As the patch names the file. */
  path: string;
  /** By their places in the new text. */
  errors: SyntaxProblem[];
  /** The change has added more errors than the 50 that are listed. */
  limitReached: boolean;
}

interface Change {
  /** As `editFile`, `writeText` or `applyPatch` has given it. */
  patch: string;
  /** The folder from which it names its files. */
  cwd: string;
  /** False after a dry run. */
  isApplied: boolean;
  encoding?: string | undefined;
}

/** The files to which a change has added syntax errors. A file that cannot be judged is left out. */
export function addedSyntaxErrors(
  { patch, cwd, isApplied, encoding }: Change,
  options: CallOptions,
): Promise<AddedErrors[]> {
  return withCall(CALL, options, async (call) => {
    await call.result(native.addedSyntaxErrors(call.native, patch, cwd, isApplied, encoding));
    return itemsOf<AddedErrors>(call);
  });
}
