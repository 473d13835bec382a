// Fitting text into a result.
import { writeFile } from "node:fs";
import { mkdtemp, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";

const MAX_SAVED_OUTPUTS = 20;

/** That of `fs/promises` waits for the event loop after each 512 KiB, which is slow while a flood keeps that busy. */
const writeAtOnce = promisify(writeFile);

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

const tailOf = (text: string, length: number): string =>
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

const countLines = (text: string): number => text.split("\n").length;

/** Keeps each text that is too long for a result in a temporary file, which `read` and `grep` may open. */
export class SavedOutputs {
  #folder: Promise<string> | undefined;
  readonly #files: string[] = [];
  #count = 0;

  has(path: string): boolean {
    return this.#files.includes(path);
  }

  async #save(text: string): Promise<string> {
    this.#folder ??= mkdtemp(join(tmpdir(), "tool-output-")).then((folder) => realpath(folder));
    const file = join(await this.#folder, `${++this.#count}.txt`);
    // A NUL would make `read` refuse the file.
    await writeAtOnce(file, text.replaceAll("\0", "␀"));
    if (this.#files.push(file) > MAX_SAVED_OUTPUTS) await rm(this.#files.shift()!, { force: true });
    return file;
  }

  /** `text`, or its start and end around a note that says where the rest is. */
  async fit(text: string, maxChars: number): Promise<string> {
    if (text.length <= maxChars) return text;
    const file = await this.#save(text).catch(() => undefined);
    const note = (cut: number, offset: number): string =>
      `\n[${cut} characters cut. ${file ? `For them, read ${file} with offset=${offset}` : "Ask for less at a time"}]\n`;
    const room = maxChars - note(text.length, text.length).length;
    let [head, tail] = [headOf(text, room >> 1), tailOf(text, room >> 1)];
    if (head.lastIndexOf("\n") > head.length / 2) head = head.slice(0, head.lastIndexOf("\n") + 1);
    if (tail.indexOf("\n") < tail.length / 2) tail = tail.slice(tail.indexOf("\n") + 1);
    const cut = note(text.length - head.length - tail.length, countLines(head) - 1);
    return headOf(head.replace(/\n$/, "") + cut + tail, maxChars);
  }

  async close(): Promise<void> {
    const folder = await this.#folder?.catch(() => undefined);
    if (folder) await rm(folder, { recursive: true, force: true });
  }
}
