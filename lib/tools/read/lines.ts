// The numbered lines of a text file.
import { readText, type TextPage } from "../../index.js";
import { ENDING_NAMES } from "../runtime/editing.js";
import { headOf, type Note } from "../runtime/output.js";
import type { RunContext } from "../runtime/tool.js";

const MAX_COLUMNS = 2000;
/** For a line's number and the notes after it. */
const MARGIN = 160;

export interface Window {
  offset: number;
  limit: number;
  column: number;
  encoding: string | undefined;
}

/** Lines of the file that a call reads. Those that do not fit are dropped from the end. */
export class NumberedLines {
  readonly rows: string[];
  readonly #parts: { text: string; isCut: boolean }[];

  private constructor(
    readonly page: TextPage,
    private readonly window: Window,
    width: number,
    private readonly context: RunContext,
  ) {
    const { offset, column } = window;
    this.#parts = page.lines.map((line) => ({
      text: headOf(line.slice(column), width),
      isCut: line.length > column + width,
    }));
    this.rows = this.#parts.map(({ text, isCut }, index) => `${offset + index + 1}\t${text}${isCut ? "…" : ""}`);
  }

  static async read(window: Window, context: RunContext): Promise<NumberedLines> {
    const { offset, limit, column, encoding } = window;
    const { signal, maxChars, timeLeftMs } = context;
    const width = Math.max(20, Math.min(limit === 1 ? Infinity : MAX_COLUMNS, maxChars - MARGIN));
    // One more than a character can take, so that a longer line shows as such.
    const maxColumns = column + width + 2;
    const options = { offset, limit: Math.min(limit, maxChars), maxColumns, encoding, signal, timeoutMs: timeLeftMs() };
    return new NumberedLines(await readText(context.reads[0]!.path, options), window, width, context);
  }

  notes(shown: number): Note[] {
    const [{ lossy, encoding, lineEnding }, { offset, column }] = [this.page, this.window];
    const cut = this.#parts.findIndex(({ isCut }) => isCut);
    return [
      lossy && `Not valid ${encoding}: give encoding, such as latin1`,
      lineEnding !== "lf" && `Line endings: ${ENDING_NAMES[lineEnding]}`,
      cut >= 0 &&
        cut < shown &&
        `… marks a cut line. For its rest: offset=${offset + cut} limit=1 column=${column + this.#parts[cut]!.text.length}`,
    ];
  }

  /** Records that the model has seen the first `shown`. */
  markRead(shown: number): void {
    const [{ version, totalLines }, { offset, column }] = [this.page, this.window];
    const pieces = this.#parts.slice(0, shown).map(({ text, isCut }, index) => ({
      line: offset + index,
      start: column,
      end: isCut ? column + text.length : Infinity,
    }));
    this.context.session.knowledge.read(this.context.reads[0]!.path, version, totalLines, pieces);
  }
}
