// Whether a regular expression that has matches was meant as plain text.
import type { RewriteRule } from "../../binding.js";
import { isPlain } from "./rule.js";

/** Where a text or an expression first matches in the searched files, as `path:line`. */
export type Locate = (pattern: string, isLiteral: boolean) => Promise<string | undefined>;

/** Each is an alternative of the search for another character in its place. */
const MAX_DOTS = 30;

/** `f(x)`, `f()` or `a[0]`, whose brackets do nothing for an expression. */
const CALL_OR_INDEX = /\w(\([^|()?]*\)|\[\w+])(?![?*+{])/;
/** `f(.*)`, whose group would take in the brackets of a call. */
const OPEN_CALL = /(?<!\w)\w+\((?=\.[*+]|\[\^)/;
/** As in `string | null` or `a += b`. An expression has little use for one between spaces. */
const SPACED_OPERATOR = /(?<= )[|+*?]{1,2}=?(?= )/;
/** As in `a+b`, `i++`, `char *p`, `a?.b` or `a?: b`. */
const TIGHT_OPERATOR = /(?<=\w)(?:(?:[+*]=?|\*\*|\?\.)(?=\w)|\+\+|\?(?=: ))|(?<=\w )\*(?=\w)/;

/** An operator of code that an expression takes for its own. */
function operatorIn(pattern: string): string | undefined {
  const bare = pattern.replace(/\\.|\[(?:\\.|[^\\\]])*]/gs, "\0");
  const showsIntent = /\\|^\^|\$$|\.[*+]|][*+?{]/.test(pattern);
  return (SPACED_OPERATOR.exec(bare) ?? (showsIntent ? null : TIGHT_OPERATOR.exec(bare)))?.[0];
}

async function strayDot(pattern: string, locate: Locate): Promise<string | false> {
  const parts = pattern.split(".");
  if (parts.length === 1) return false;
  if (parts.length > MAX_DOTS) return "each . matches any character";
  const withOther = (dot: number): string =>
    `${parts.slice(0, dot + 1).join(".")}[^.\\n]${parts.slice(dot + 1).join(".")}`;
  const place = await locate(Array.from(parts.slice(1), (_, dot) => withOther(dot)).join("|"), false);
  return place !== undefined && `its . also matches another character, at ${place}`;
}

async function doubtAbout({ pattern, replacement }: RewriteRule, locate: Locate): Promise<string | false> {
  // Nobody types this for plain text.
  if (pattern.startsWith("(?")) return false;
  if (isPlain(pattern)) return strayDot(pattern, locate);
  const place = await locate(pattern, true);
  if (place) return `it matches other text than itself, which is at ${place}`;
  const operator = operatorIn(pattern);
  if (operator)
    return `its ${operator} ${operator.startsWith("|") ? "parts alternatives" : "repeats or drops what is before it"}, and does not match itself`;
  const usesGroups = /\$[1-9{]/.test(replacement);
  if (!pattern.includes("\\") && !usesGroups && CALL_OR_INDEX.test(pattern)) return "its brackets match no brackets";
  const [call] = OPEN_CALL.exec(pattern) ?? [];
  const callPlace = call && replacement.includes("(") && (await locate(call, true));
  return Boolean(callPlace) && `its ( opens a group, and is not the one at ${callPlace}, for which write \\(`;
}

/** The refusal, if there is a doubt. */
export async function refusalIfInDoubt(rule: RewriteRule, locate: Locate): Promise<string | undefined> {
  const doubt = rule.syntax === "regex" && (await doubtAbout(rule, locate));
  if (!doubt) return undefined;
  return `Nothing was changed: the pattern is a regular expression, so ${doubt}. For plain text, pass literal=true. If you mean the expression, put it in (?:…).`;
}
