import { types } from "node:util";
import { invalidType } from "../errors.js";

/** The bytes of an encoded image. */
export type ImageBytes = Uint8Array | ArrayBuffer;

export function checkBytes(bytes: ImageBytes): Uint8Array {
  if (types.isUint8Array(bytes)) return bytes;
  if (types.isAnyArrayBuffer(bytes)) return new Uint8Array(bytes);
  throw invalidType("bytes", "a Buffer, a Uint8Array or an ArrayBuffer", bytes);
}
