// The names in a pattern of code, which may be in any language.

/** Strings, comments and captures. `\$NAME` is a variable of the code's own. */
const NO_NAMES =
  /"(?:\\.|[^"\\\n])*"|(?<![\w&<])'(?:\\.|[^'\\\n])*'|`(?:\\.|[^`\\])*`|\/\/.*|\/\*[^]*?\*\/|(?<![\\$])\$+[A-Z_][A-Z\d_]*/g;
const NAME = /(?<![\p{L}\d_])([\p{L}_][\p{L}\d_]*)(?=(!?\(|\??\.(?![.(])|::|->)?)/gu;
/** A search for one of these would parse every file, and tell nothing. */
const KEYWORDS = new Set(
  `_ and as async await break case catch class const continue def default defer do done echo elif else end enum except
  export extends false False fi finally fn for from func function if impl import in instanceof int interface is let
  match mut new nil None not null or private protected pub public raise return self static struct super switch then
  this throw true True try type typeof undefined use var void while with yield`.split(/\s+/),
);
/** A longer text is a whole function, whose first names say enough. */
const MAX_CHARS = 5000;

export interface PatternName {
  name: string;
  /** As `console` is in `console.log`. */
  isReceiver: boolean;
}

/** The most specific come first: what is called, then the other names, then receivers. A longer one wins a tie. */
export function namesIn(code: string): PatternName[] {
  const found = Array.from(code.slice(0, MAX_CHARS).replace(NO_NAMES, " ").matchAll(NAME), ([, name = "", next]) => ({
    name,
    rank: next === undefined ? 1 : next.endsWith("(") ? 0 : 2,
  })).sort((one, other) => one.rank - other.rank || other.name.length - one.name.length);
  return found
    .filter(({ name }, index) => !KEYWORDS.has(name) && found.findIndex((first) => first.name === name) === index)
    .map(({ name, rank }) => ({ name, isReceiver: rank === 2 }));
}

/** How often a name from `namesIn` stands in `text` as a whole word. */
export const countOf = (name: string, text: string): number =>
  text.match(new RegExp(`(?<![\\p{L}\\d_])${name}(?![\\p{L}\\d_])`, "gu"))?.length ?? 0;

/** The names of `pattern` that `replacement` lacks. Receivers count only if nothing else has gone. */
export function droppedNames(pattern: string, replacement: string): string[] {
  const kept = new Set(namesIn(replacement).map(({ name }) => name));
  const dropped = namesIn(pattern).filter(({ name }) => !kept.has(name));
  const members = dropped.filter(({ isReceiver }) => !isReceiver);
  return (members.length > 0 ? members : dropped).map(({ name }) => name);
}
