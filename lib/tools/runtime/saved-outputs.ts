// Texts that are too long for a result.
import { writeFile } from "node:fs";
import { constants, mkdtemp, open, realpath, rm, rmdir, unlink, type FileHandle } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { promisify } from "node:util";
import { headOf, tailOf } from "./output.js";

const MAX_SAVED_OUTPUTS = 20;

/** That of `fs/promises` waits for the event loop after each 512 KiB, which is slow while a flood keeps that busy. */
const writeAtOnce = promisify(writeFile);

const countLines = (text: string): number => text.split("\n").length;

interface Folder {
  path: string;
  /** A confined command that may write in the temporary folder could put a link at `path`. */
  pin?: FileHandle;
}

const inside = ({ path, pin }: Folder, file: string): string =>
  join(pin ? `/proc/self/fd/${pin.fd}` : path, basename(file));

const ignore = (): void => {};

/** Keeps each text that is too long for a result in a temporary file, which `read` and `grep` may open. */
export class SavedOutputs {
  #folder: Promise<Folder> | undefined;
  readonly #files: string[] = [];
  #count = 0;

  constructor(private readonly options: { pinsFolder: boolean }) {}

  has(path: string): boolean {
    return this.#files.includes(path);
  }

  async #makeFolder(): Promise<Folder> {
    const path = await mkdtemp(join(await realpath(tmpdir()), "tool-output-"));
    if (!this.options.pinsFolder) return { path };
    return { path, pin: await open(path, constants.O_DIRECTORY | constants.O_NOFOLLOW) };
  }

  async #save(text: string): Promise<string> {
    const folder = await (this.#folder ??= this.#makeFolder());
    const file = join(folder.path, `${++this.#count}.txt`);
    // A NUL would make `read` refuse the file.
    await writeAtOnce(inside(folder, file), text.replaceAll("\0", "␀"), { flag: "wx" });
    if (this.#files.push(file) > MAX_SAVED_OUTPUTS) await rm(inside(folder, this.#files.shift()!), { force: true });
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
    if (!folder?.pin) return folder && rm(folder.path, { recursive: true, force: true });
    // A removal that descends could be led elsewhere.
    await Promise.all(this.#files.map((file) => unlink(inside(folder, file)).catch(ignore)));
    await Promise.all([folder.pin.close(), rmdir(folder.path).catch(ignore)]);
  }
}
