// From a model's pattern and replacement to a rule. What has two readings is refused.
import type { RewriteRule } from "../../binding.js";
import { hasMatch } from "../../index.js";
import { ToolError } from "../runtime/failure.js";
import { CROSSES_LINES, languageOf, namesLineBreak } from "../runtime/patterns.js";
import type { ReplaceInput } from "./input.js";

/** A string of code, in which a backslash is the code's own. An apostrophe opens none. */
const QUOTED = /"(?:\\.|[^"\\\n])*"|(?<!\w\w)'(?:\\.|[^'\\\n])*'|`(?:\\.|[^`\\])*`/g;
const WHITE_SPACE = { "\\n": "line break", "\\r": "line break", "\\t": "tab" } as Record<string, string | undefined>;

const escapesIn = (text: string): string[] => text.match(/\\./gs) ?? [];

/** Nothing in it says that a regular expression is meant. */
export const isPlain = (pattern: string): boolean => !/[\\^$*+?()[\]{}|]/.test(pattern);

function matchesEmptyText(pattern: string): boolean {
  try {
    return hasMatch("\ue000\ue001", `^\ue000(?:${pattern})\ue001$`);
  } catch {
    // The search says what is wrong with it.
    return false;
  }
}

/** Outside a string of code, `\n` may be meant as a line break or as its two characters. */
function checkWhiteSpace(replacement: string, howToKeep: (escape: string) => string): void {
  const escape = escapesIn(replacement.replace(QUOTED, "")).find((escape) => WHITE_SPACE[escape]);
  if (!escape) return;
  throw new ToolError(
    `Nothing was changed: the replacement has ${escape}. For a ${WHITE_SPACE[escape]}, put a real one there. For a backslash and ${escape[1]}, ${howToKeep(escape)}.`,
  );
}

/** The replacement as `rewrite` takes it, to which `\\` is two backslashes. */
function regexReplacement(pattern: string, replacement: string): string {
  const twoFaced = isPlain(pattern) && /\\\\|\$\$|\$0/.exec(replacement.replaceAll("\\$", ""))?.[0];
  if (twoFaced) {
    const meaning = { "\\\\": "one backslash", $$: "one dollar sign", $0: "the match" }[twoFaced];
    throw new ToolError(
      `Nothing was changed: ${twoFaced} in the replacement would stand for ${meaning}. For plain text, pass literal=true. If you mean it, put the pattern in (?:…).`,
    );
  }
  checkWhiteSpace(replacement, (escape) => `write \\${escape}`);
  // `rewrite` has its own words for `\1`.
  const needless = escapesIn(replacement).find((escape) => /[()[\]{}.*+?|^/]/.test(escape));
  const unknown = needless ?? escapesIn(replacement.replace(QUOTED, "")).find((escape) => /[^\\$1-9\n]/.test(escape));
  if (unknown) {
    throw new ToolError(
      `Nothing was changed: the replacement has ${unknown}, and needs no escapes. Leave the backslash out, or write \\\\ for one.`,
    );
  }
  return replacement.replace(/\\(.)(?=(\$?))/gs, (escape, next: string, dollar: string) => {
    if (next !== "\\") return escape;
    if (!dollar) return "\\";
    throw new ToolError("The replacement cannot have a backslash right before $. Take the backslash into a group.");
  });
}

export function ruleOf({ pattern, replacement, literal, structural, type }: ReplaceInput): RewriteRule {
  if (pattern === "") throw new ToolError("pattern is empty. Give what to replace.");
  if (literal && structural) throw new ToolError("literal does not go with structural. Leave one of them out.");
  if (literal || structural) {
    // Whoever has typed a backslash of the file in the pattern does so in the replacement.
    if (!pattern.includes("\\"))
      checkWhiteSpace(replacement, (escape) => `use a regular expression, and write \\${escape}`);
    if (structural) return { syntax: "structural", pattern, replacement, language: languageOf(type) };
    return { syntax: "literal", pattern, replacement, multiline: pattern.includes("\n") };
  }
  if (matchesEmptyText(pattern)) {
    throw new ToolError(
      "Nothing was changed: as a regular expression, the pattern matches the empty text everywhere. For plain text, pass literal=true. Otherwise use + for *, or begin it with ^.",
    );
  }
  const multiline = namesLineBreak(pattern) || CROSSES_LINES.test(pattern);
  return { syntax: "regex", pattern, replacement: regexReplacement(pattern, replacement), multiline };
}

/** A file keeps its line endings, whatever the pattern or the replacement says. */
export const lineEndingsNote = ({ pattern, replacement }: ReplaceInput): string | false =>
  (/\r|\\(r|x0[dD])/.test(pattern) || replacement.includes("\r")) &&
  "replace keeps each file's line endings. To change them, use write with line_ending";

/** In a string of code, it is more likely meant as it stands. */
export const keptEscapeNote = ({ pattern, replacement, literal, structural }: ReplaceInput): string | false =>
  escapesIn(replacement).includes("\\n") &&
  !((literal || structural) && pattern.includes("\\")) &&
  "\\n in the replacement is a backslash and n, not a line break";
