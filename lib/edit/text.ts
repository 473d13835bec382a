import { codedError, invalidType } from "../errors.js";

/** A longer text is over the native limit too, and is refused before it is copied. */
const MAX_TEXT_LENGTH = 256 << 20;
const LONE_SURROGATE = /\p{Surrogate}/u;

export function checkText(name: string, text: string): string {
  if (typeof text !== "string") throw invalidType(name, "a string", text);
  if (text.length > MAX_TEXT_LENGTH) throw codedError("ERR_LIMIT", `${name} is larger than the limit of 256 MiB`);
  return text;
}

/** Half of a surrogate pair would reach the file as U+FFFD. */
export function checkWritableText(name: string, text: string): string {
  if ((checkText(name, text) as string & { isWellFormed(): boolean }).isWellFormed()) return text;
  const index = text.search(LONE_SURROGATE);
  throw codedError("ERR_ENCODING", `Invalid ${name}: no encoding can hold the half of a character at index ${index}`);
}

/** Every line of a batch ends in a newline. */
export function linesOfBatch(batch: string): string[] {
  const lines = batch.split("\n");
  lines.pop();
  return lines;
}
