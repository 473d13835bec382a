// Copies of users' values. Taking one at the call finds what cannot be sent, and is proof against later changes.
import { deserialize, serialize } from "node:v8";
import { codedError } from "../errors.js";

/** A list of values. Primitives stay as they are, since a serializer costs more than a small task. */
export type Packed = unknown[] | Uint8Array;

/** The channel's frames end at 2 GiB. */
const MAX_BYTES = 2 ** 30;

export function isPrimitive(value: unknown): boolean {
  const type = typeof value;
  return value === null || (type !== "object" && type !== "function" && type !== "symbol");
}

export function sizeOf(packed: Packed): number {
  if (!Array.isArray(packed)) return packed.length;
  return packed.reduce<number>((sum, value) => sum + (typeof value === "string" ? value.length * 2 : 8), 0);
}

function notSendable(what: string, cause: unknown): Error {
  const why = cause instanceof Error ? cause.message.replace(/^(.{80}).*(.{30})$/s, "$1 … $2") : "a getter threw";
  return codedError("ERR_NOT_SENDABLE", `Failed to send the ${what}: ${why}`, cause);
}

export function pack(what: string, values: readonly unknown[]): Packed {
  let packed: Packed;
  try {
    packed = values.every(isPrimitive) ? [...values] : serialize(values);
  } catch (cause) {
    throw notSendable(what, cause);
  }
  if (sizeOf(packed) > MAX_BYTES) throw codedError("ERR_LIMIT", `Failed to send the ${what}: larger than 1 GiB`);
  return packed;
}

/** This can fail too: reading a deeply nested value takes more stack than writing it. */
export function unpack(what: string, packed: Packed): unknown[] {
  try {
    return Array.isArray(packed) ? packed : (deserialize(packed) as unknown[]);
  } catch (cause) {
    throw notSendable(what, cause);
  }
}
