// What a model may have meant by a pattern.
import { codeOf, ToolError } from "./failure.js";

/** Such as `$A` or `$$$`, which as a regular expression match nothing. */
export const HAS_CAPTURE = /(?<!\\)\$(\$\$|[A-Z_]+\b)/;

export const CAPTURES_NOTE =
  "A pattern matches whole pieces of code: $A stands for one, and $$$ for any number, as in f($$$)";

/** It has a line break, or `\n` outside a class that excludes it. */
export const namesLineBreak = (pattern: string): boolean =>
  /\n|(?<!\\)\\n/.test(pattern) && !/\[\^[^\]]*\\n/.test(pattern);

/** `[\s\S]` and its like, or the flag `s`: they are written to cross lines. */
export const CROSSES_LINES =
  /\[(\\s\\S|\\S\\s|\\w\\W|\\W\\w|\\d\\D|\\D\\d|\^)]|\(\.\|\\s\)|\(\?[a-zU]{0,5}s[a-zU]{0,5}[):]/;

/** Why a regular expression may have missed what was meant. */
export function misreadings(pattern: string, multiline: boolean, hasMatches: boolean): (string | false)[] {
  const crossesLines = CROSSES_LINES.test(pattern);
  if (crossesLines && !multiline)
    return ["Each line was searched alone. For a match across lines, pass multiline=true"];
  if (hasMatches) return [];
  const [, inner, flags] = /^\/(.+)\/([gimsuy]*)$/s.exec(pattern) ?? [];
  return [
    inner !== undefined &&
      `The slashes were searched for too. If they only enclose the pattern, leave them out${flags ? " with the flags" : ""}${flags!.includes("i") ? ", and pass ignore_case=true" : ""}`,
    multiline &&
      !crossesLines &&
      /(?<!\\)\.[*+{]/.test(pattern) &&
      ". stops at a line's end. To let it go on, begin the pattern with (?s)",
    pattern.includes("\\|") && "\\| matches a | character. For alternatives, write a|b",
    HAS_CAPTURE.test(pattern) && "For a pattern of code with $A or $$$, pass structural=true",
    !crossesLines && /(?<!\\)[([$]/.test(pattern) && "To match brackets or $ as they are, pass literal=true",
  ];
}

/** The language of a structural pattern, from a tool's `type`. */
export function languageOf(types: string[] = []): string | undefined {
  // TypeScript takes in TSX.
  const isTypeScript = types.some((type) => /^(ts|typescript)$/i.test(type));
  const [language, other] = new Set(isTypeScript ? types.filter((type) => !/^tsx$/i.test(type)) : types);
  if (other === undefined) return language;
  throw new ToolError("With structural, type is one language. Leave it out for all, and choose the files with glob.");
}

/** For a `catch` of a structural search. */
export function inPatternTerms(error: unknown): never {
  if (codeOf(error) !== "ERR_UNSUPPORTED") throw error;
  const problem = (error as Error).message.replace(/; markdown has .*/, "");
  throw new ToolError(`${problem}. For other files, leave out structural.`, "ERR_UNSUPPORTED");
}
