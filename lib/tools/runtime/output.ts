// Fitting text into a result.

export type Note = string | false | undefined;

export const plural = (count: number, noun: string, nouns = `${noun}s`): string =>
  `${count} ${count === 1 ? noun : nouns}`;

export const lineSpan = (first: number, last: number): string => (last > first ? `${first}-${last}` : `${first}`);

/** Our own remarks stand in brackets, each on a line after the content. */
export function withNotes(body: string, ...notes: Note[]): string {
  // `join` would copy the body, which may have megabytes.
  return notes.reduce<string>((text, note) => (note ? `${text}${text && "\n"}[${note}]` : text), body);
}

/** At most `length` units, and never half of a surrogate pair. */
export const headOf = (text: string, length: number): string =>
  text.slice(0, Math.max(0, length)).replace(/[\ud800-\udbff]$/, "");

export const tailOf = (text: string, length: number): string =>
  text.slice(text.length - Math.max(0, length)).replace(/^[\udc00-\udfff]/, "");

/** The most that the line about a step takes of a result. */
export const roomForStep = (maxOutputChars: number): number => Math.min(600, Math.floor(maxOutputChars / 3));

/** The same for a reply's warning. */
export const roomForWarning = (maxOutputChars: number): number => Math.min(1000, Math.floor(maxOutputChars / 3));

export function someOf(names: string[], count = 10): string {
  return names.slice(0, count).join(", ") + (names.length > count ? ` and ${names.length - count} more` : "");
}

/** As many items as fit beside their notes, and at least one. */
export function pageOf(
  maxChars: number,
  items: string[],
  notesFor: (shown: number) => Note[],
): { text: string; shown: number } {
  let [shown, length] = [0, 0];
  while (shown < items.length && length + items[shown]!.length <= maxChars) length += items[shown++]!.length + 1;
  while (shown > 1 && length + withNotes("", ...notesFor(shown)).length > maxChars)
    length -= items[--shown]!.length + 1;
  shown = Math.min(items.length, Math.max(1, shown));
  return { text: withNotes(items.slice(0, shown).join("\n"), ...notesFor(shown)), shown };
}

export const fitPage = (...page: Parameters<typeof pageOf>): string => pageOf(...page).text;
