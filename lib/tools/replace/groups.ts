// `$1` in a structural replacement, which has no groups and would write it as it stands.
import type { RewriteRule } from "../../binding.js";
import { outline } from "../../index.js";
import type { Context } from "../runtime/tool.js";

const GROUP = /(?<![\\$])\$(\d|&|\{\d})/g;

async function areAllBash(files: string[], { signal }: Context): Promise<boolean> {
  for (const file of files) {
    if (/\.(ba)?sh$/.test(file)) continue;
    // It may have a `#!` line.
    if ((await outline(file, { signal }).catch(() => signal.throwIfAborted()))?.language !== "bash") return false;
  }
  return true;
}

/** In bash it is an argument, and one that the pattern has is the code's own too. */
export async function refusalOfGroup(
  { syntax, pattern, replacement, language = "" }: RewriteRule,
  files: string[],
  context: Context,
): Promise<string | undefined> {
  const group = syntax === "structural" && replacement.match(GROUP)?.find((group) => !pattern.includes(group));
  if (!group || /^(ba)?sh$/i.test(language) || (await areAllBash(files, context))) return undefined;
  return `Nothing was changed: with structural there are no groups, so ${group} would be written as it is. Use a capture of the pattern, such as $A. To keep ${group}, write \\${group}.`;
}
