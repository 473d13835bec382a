import { fitImage } from "../../index.js";
import type { Reply } from "./reply.js";
import type { Context } from "./tool.js";

/** Within what the common vision models take without scaling it again. */
export const IMAGE_BOUNDS = { maxWidth: 1568, maxHeight: 1568 };
/** Some refuse a GIF, and a photo tells where it was taken. */
const BUDGET = { ...IMAGE_BOUNDS, maxBytes: 750_000, portable: true };

export async function imageReply(name: string, bytes: Uint8Array, { signal, timeLeftMs }: Context): Promise<Reply> {
  const image = await fitImage(bytes, { ...BUDGET, signal, timeoutMs: timeLeftMs() });
  const [original, shown] = [`${image.originalWidth}×${image.originalHeight}`, `${image.width}×${image.height}`];
  return {
    text: `${name}: an image of ${original}${shown === original ? "" : `, shown at ${shown}`}`,
    images: [{ data: image.data.toString("base64"), mimeType: image.mimeType }],
  };
}
