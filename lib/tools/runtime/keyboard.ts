// Typing into a terminal, and telling the program's answer from what was typed.
import { encodeKey } from "../../exec/keys.js";
import type { PtySession } from "../../index.js";
import { ToolError } from "./failure.js";

/** Ctrl+C, Ctrl+D and Ctrl+U. After them the system's line is empty, as after Enter. */
const OTHER_LINE_ENDS = ["\x03", "\x04", "\x15", "\n"];
/** The end of a shell's or a REPL's prompt. */
const PROMPT_END = /[$#%>)›»❯]|\.\.\.:?|]:/g;
/** These end prompts too, but answers have them as well. */
const OTHER_PROMPT_ENDS = "→➜➤▶λ";
const MAX_PROMPT_CHARS = 200;
/** A shorter line, such as `y` or `42`, may well be how an answer ends. */
const MIN_COMMAND_CHARS = 4;
const RECALLS = /up$|^(ctrl|control).[pr]$/i;
const LONG_LINE_ADVICE = "Use shorter lines, or write the text to a file for the program to read";

/** An echo has its tabs as spaces, and may be indented or wrapped. */
const squeeze = (text: string): string => text.replace(/\s+/g, "");

const linesOf = (keys: string): string[] =>
  OTHER_LINE_ENDS.reduce((text, end) => text.replaceAll(end, "\r"), keys).split("\r");

/** A text or keys as the text that they type. A key that types none is named, as in `<Ctrl+C>`. */
export function asTyped(sent: string | string[]): string {
  const spell = (key: string): string => {
    const typed = encodeKey(key, false);
    return /[\0-\x08\v\f\x0e-\x1f\x7f]/.test(typed) ? `<${key}>` : typed;
  };
  const text = typeof sent === "string" ? sent : sent.map(spell).join("");
  return text.replace(/\r\n?/g, "\n");
}

export class Keyboard {
  lastTyped = "";
  /** How much has been typed since the last line ended. */
  #openBytes = 0;
  /** That text, squeezed. */
  #openLine = "";
  /** The lines of the last input, if they are echoed, and the line on which the first was typed. All are squeezed. */
  #echo = { lines: [] as string[], prompt: "" };
  /** Every line so far. A prompt may show one later: if it was typed ahead, or from the history. */
  readonly #commands = new Set<string>();
  /** Those that are likely to be shown again: no line editor took them at once, or keys may have recalled them. */
  readonly #pending = new Set<string>();
  /** With the last sign of each prompt that a line editor has shown here. */
  readonly #promptEnds = new Set(OTHER_PROMPT_ENDS);

  constructor(private readonly pty: PtySession) {}

  /** The length of each line that `keys` make. It refuses one that the terminal would cut. */
  #measure(keys: string): number[] {
    const maxBytes = this.pty.typing.lineMode()?.maxBytes;
    const lengths = linesOf(keys).map((line) => Buffer.byteLength(line));
    if (maxBytes === undefined) return lengths;
    lengths[0]! += this.#openBytes;
    const tooLong = lengths.find((length) => length > maxBytes);
    if (tooLong === undefined) return lengths;
    throw new ToolError(
      `Nothing was typed: a line would have ${tooLong} bytes, and while the program reads whole lines, the terminal drops all after ${maxBytes}. ${LONG_LINE_ADVICE}.`,
    );
  }

  #remember([first, ...later]: string[], prompt: string, isEdited: boolean): void {
    // What was typed before may have been a key for the program, such as `q`, and no start of a line.
    const start = prompt.endsWith(this.#openLine) ? this.#openLine : "";
    if (isEdited && prompt && !start) this.#promptEnds.add([...prompt].at(-1)!);
    for (const [index, line] of [start + first, ...later].entries()) {
      this.#openLine = line;
      if (line.length < MIN_COMMAND_CHARS) continue;
      this.#commands.add(line);
      if (index > 0 || !isEdited) this.#pending.add(line);
    }
  }

  /** Returns a function that warns if the terminal may since have cut a line. */
  type(text: string): () => string | undefined {
    const { typing } = this.pty;
    const keys = text.replace(/\r?\n/g, "\r");
    const [lengths, lines] = [this.#measure(keys), linesOf(keys).map(squeeze)];
    const [lineMode, prompt] = [typing.lineMode(), squeeze(typing.markScreen())];
    this.#echo = { lines: lineMode?.echoes === false ? [] : lines, prompt };
    this.pty.write(keys);
    this.lastTyped = text;
    this.#openBytes = lengths.at(-1)!;
    this.#remember(lines, prompt, !lineMode);
    // An earlier line of the text may start a program that reads whole lines.
    return () => {
      const maxBytes = typing.lineMode()?.maxBytes ?? Infinity;
      if (!lengths.slice(1).some((length) => length > maxBytes)) return undefined;
      return `The program now reads whole lines, so the terminal may have cut those over ${maxBytes} bytes. ${LONG_LINE_ADVICE}`;
    };
  }

  press(keys: string[]): void {
    const lines = linesOf(keys.map((key) => encodeKey(key, false)).join(""));
    this.#echo = { lines: [], prompt: this.pty.typing.markScreen() };
    this.pty.press(...keys);
    if (lines.length > 1) [this.#openBytes, this.#openLine] = [0, ""];
    if (keys.some((key) => RECALLS.test(key))) for (const line of this.#commands) this.#pending.add(line);
  }

  #showsCommand(shown: string): boolean {
    const head = shown.slice(0, MAX_PROMPT_CHARS);
    let length = 0;
    for (const sign of head) {
      length += sign.length;
      if (this.#promptEnds.has(sign) && this.#pending.has(shown.slice(length))) return true;
    }
    return [...head.matchAll(PROMPT_END)].some((end) => this.#commands.has(shown.slice(end.index + end[0].length)));
  }

  /** The lines that the program has printed since the last input, without the echo of that. */
  answer(): string[] {
    const { prompt, lines } = this.#echo;
    let first = lines[0];
    // Each is left out once, as `cat` answers with the same line.
    const later = new Map<string, number>();
    for (const line of lines.slice(1)) if (line) later.set(line, (later.get(line) ?? 0) + 1);
    return this.pty.typing.newLines().filter((line) => {
      const shown = squeeze(line);
      // A part of the prompt may stand to the right of the cursor.
      if (first && (shown === prompt + first || (shown !== prompt && shown.replace(first, "") === prompt))) {
        first = undefined;
        return false;
      }
      const count = later.get(shown);
      if (count) later.set(shown, count - 1);
      return !count && !this.#showsCommand(shown);
    });
  }
}
