// The comment that stands right above a definition.
import type { SyntaxLanguage } from "../../index.js";

const LINE_COMMENTS: Partial<Record<SyntaxLanguage, RegExp>> = {
  python: /^#(?!!)/,
  ruby: /^#(?!!)/,
  bash: /^#(?!!)/,
  php: /^(#|\/\/)/,
  // `//!` is about the module.
  rust: /^\/\/(?!!)/,
};
const WITHOUT_BLOCKS = ["python", "ruby", "bash"];

/** How many of the last of `lines` are comments and nothing else. */
export function commentLength(lines: string[], language: SyntaxLanguage): number {
  if (language === "markdown") return 0;
  const trimmed = lines.map((line) => line.trim());
  let start = lines.length;
  while (start > 0) {
    const line = trimmed[start - 1]!;
    if ((LINE_COMMENTS[language] ?? /^\/\//).test(line)) {
      start--;
      continue;
    }
    if (WITHOUT_BLOCKS.includes(language) || !line.endsWith("*/")) break;
    // Not the `/*` of a glob in the comment's text.
    const opening = trimmed.findLastIndex((line, index) => index < start && /^\/\*|^[^*].*[\s;]\/\*/.test(line));
    const isAlone = trimmed.slice(opening, start - 1).every((line) => !line.includes("*/"));
    if (!trimmed[opening]?.startsWith("/*") || !isAlone) break;
    start = opening;
  }
  return lines.length - start;
}
