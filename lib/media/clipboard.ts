import { CALL, invoke, withCall, type CallOptions } from "../call.js";
import { codedError, invalidType, type CodedError } from "../errors.js";
import { native } from "../native.js";
import type { Schema } from "../options/check.js";
import { flag } from "../options/rules.js";
import { checkBytes, type ImageBytes } from "./bytes.js";
import { copyThroughTerminal } from "./osc52.js";

const MAX_TEXT_LENGTH = 2 ** 26;

/** The options of `copyToClipboard`. */
export interface CopyOptions extends CallOptions {
  /** With no display, as over SSH, ask the terminal to copy the text. Terminals do not confirm it. Default: false. */
  osc52?: boolean | undefined;
}

const COPY: Schema<CopyOptions> = { osc52: flag, ...CALL };

/** An image from the clipboard. */
export interface ClipboardImage {
  /** The bytes of a PNG file. */
  data: Buffer;
  /** The format of `data`. */
  mimeType: "image/png";
}

/** Puts text on the clipboard. */
export function copyToClipboard(text: string, options: CopyOptions = {}): Promise<void> {
  return withCall(COPY, options, async (call, { osc52 }) => {
    call.throwIfStopped();
    if (typeof text !== "string") throw invalidType("text", "a string", text);
    if (text.length > MAX_TEXT_LENGTH) {
      throw codedError("ERR_LIMIT", `Failed to copy to the clipboard: the text is over ${MAX_TEXT_LENGTH} characters`);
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
  return invoke(CALL, options, (call) => native.readTextFromClipboard(call));
}

/** Puts a PNG, JPEG, WebP, GIF, BMP or TIFF on the clipboard, upright. */
export async function copyImageToClipboard(bytes: ImageBytes, options: CallOptions = {}): Promise<void> {
  await invoke(CALL, options, (call) => native.copyImageToClipboard(call, checkBytes(bytes)));
}

/** The image on the clipboard as a PNG, or `null` if it holds none. */
export async function readImageFromClipboard(options: CallOptions = {}): Promise<ClipboardImage | null> {
  const data = await invoke(CALL, options, (call) => native.readImageFromClipboard(call));
  return data && { data, mimeType: "image/png" };
}
