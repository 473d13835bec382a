import { invoke, withCall, type CallOptions } from "../call.js";
import { codedError, invalidType, type CodedError } from "../errors.js";
import { native } from "../native.js";
import { checkBytes, type ImageBytes } from "./bytes.js";
import { copyThroughTerminal } from "./osc52.js";

const LONGEST_TEXT = 2 ** 26;

/** The options of `copyToClipboard`. */
export interface CopyOptions extends CallOptions {
  /** With no display, as over SSH, ask the terminal to copy the text. Terminals do not confirm it. Default: false. */
  osc52?: boolean | undefined;
}

/** An image from the clipboard. */
export interface ClipboardImage {
  /** The bytes of a PNG file. */
  data: Buffer;
  /** The format of `data`. */
  mimeType: "image/png";
}

/** Puts text on the clipboard. */
export function copyToClipboard(text: string, options: CopyOptions = {}): Promise<void> {
  return withCall(options, async (call) => {
    call.throwIfStopped();
    const { osc52 } = options;
    if (typeof text !== "string") throw invalidType("text", "a string");
    if (osc52 != null && typeof osc52 !== "boolean") throw invalidType("osc52", "a boolean");
    if (text.length > LONGEST_TEXT) {
      throw codedError("ERR_LIMIT", `Failed to copy to the clipboard: the text is over ${LONGEST_TEXT} characters`);
    }
    try {
      await call.result(native.copyToClipboard(call.native, text));
    } catch (error) {
      if (!osc52 || (error as CodedError).code !== "ERR_NO_DISPLAY") throw error;
      await call.result(copyThroughTerminal(text));
    }
  });
}

/** The text on the clipboard, or `null` if it holds none. */
export function readTextFromClipboard(options: CallOptions = {}): Promise<string | null> {
  return invoke(options, (call) => native.readTextFromClipboard(call));
}

/** Puts a PNG, JPEG, WebP or GIF on the clipboard, upright. */
export async function copyImageToClipboard(bytes: ImageBytes, options: CallOptions = {}): Promise<void> {
  await invoke(options, (call) => native.copyImageToClipboard(call, checkBytes(bytes)));
}

/** The image on the clipboard, or `null` if it holds none. */
export async function readImageFromClipboard(options: CallOptions = {}): Promise<ClipboardImage | null> {
  const data = await invoke(options, (call) => native.readImageFromClipboard(call));
  return data && { data, mimeType: "image/png" };
}
