// Cuts a stream of bytes into lines, in bounded memory.

const NEWLINE = 0x0a;
const END_BYTES = 1024;

/** What is kept of a line that is over the limit. */
export interface LongLine {
  head: Buffer;
  tail: Buffer;
}

export class LineSplitter {
  #pieces: Buffer[] = [];
  #length = 0;
  #long: LongLine | undefined;

  constructor(
    private readonly maxBytes: number,
    private readonly onLine: (line: Buffer | LongLine) => void,
  ) {}

  push(chunk: Buffer): void {
    for (let end; (end = chunk.indexOf(NEWLINE)) >= 0; chunk = chunk.subarray(end + 1)) {
      this.#add(chunk.subarray(0, end));
      this.endLine();
    }
    this.#add(chunk);
  }

  /** For the end of the stream, as its last line may have no newline. */
  endLine(): void {
    const line = this.#long ?? Buffer.concat(this.#pieces);
    [this.#pieces, this.#length, this.#long] = [[], 0, undefined];
    this.onLine(line);
  }

  #add(piece: Buffer): void {
    this.#pieces.push(piece);
    this.#length += piece.length;
    if (this.#length <= this.maxBytes) return;
    const bytes = Buffer.concat(this.#pieces);
    // Copies, since a slice would keep all of `bytes` in memory.
    const head = this.#long?.head ?? Buffer.from(bytes.subarray(0, END_BYTES));
    this.#long = { head, tail: Buffer.from(bytes.subarray(-END_BYTES)) };
    this.#pieces = [this.#long.tail];
  }
}
