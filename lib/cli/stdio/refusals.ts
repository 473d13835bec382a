// What JSON-RPC answers to input that is no message.
import { INVALID_PARAMS, INVALID_REQUEST, isJSONRPCRequest, PARSE_ERROR } from "@modelcontextprotocol/server";
import type { RequestId } from "@modelcontextprotocol/server";
import type { LongLine } from "./lines.js";

export interface Refusal {
  /** Absent if none could be read. */
  id?: RequestId;
  code: number;
  message: string;
}

export const invalidRequest = (reason: string, id?: RequestId): Refusal => ({
  id,
  code: INVALID_REQUEST,
  message: `Invalid request: ${reason}`,
});

export const unreadable = (error: Error): Refusal => ({ code: PARSE_ERROR, message: `Parse error: ${error.message}` });

const isObject = (value: unknown): value is Record<string, unknown> => typeof value === "object" && value !== null;

/** For JSON that the SDK does not take. A notification or a response gets no answer, even if it is malformed. */
export function malformed(value: unknown): Refusal | undefined {
  if (!isObject(value) || Array.isArray(value)) return invalidRequest("a message must be an object");
  const isNotification = typeof value.method === "string" && !("id" in value);
  const isResponse = !("method" in value) && ("result" in value || "error" in value);
  if (isNotification || isResponse) return undefined;

  const id = typeof value.id === "string" || typeof value.id === "number" ? value.id : undefined;
  const { params, ...rest } = value;
  if (!isJSONRPCRequest(rest)) {
    return invalidRequest('expected only jsonrpc: "2.0", a string or an integer as id, a method, and params', id);
  }
  if (!isObject(params)) return invalidRequest("params must be an object, or be left out", id);
  return { id, code: INVALID_PARAMS, message: "Invalid params: expected an object, with a valid _meta or none" };
}

// Only `params` is large, so the id stands before it or after it. The anchors keep out an `id` inside it.
const ID = String.raw`"id"\s*:\s*(-?[1-9]\d*|0|"[^"\\]*")\s*`;
const SMALL_FIELD = String.raw`"\w+"\s*:\s*"[^"]*"\s*`;
const LEADING_ID = new RegExp(String.raw`^\s*\{\s*(?:${SMALL_FIELD},\s*)*${ID},`);
const TRAILING_ID = new RegExp(String.raw`,\s*${ID}(?:,\s*${SMALL_FIELD})*\}\s*$`);

/** With the id, the client's call fails at once and not at its timeout. */
export function tooLong({ head, tail }: LongLine, maxBytes: number): Refusal {
  const id = (LEADING_ID.exec(String(head)) ?? TRAILING_ID.exec(String(tail)))?.[1];
  const reason = `a message may have at most ${maxBytes / 2 ** 20} MiB`;
  return invalidRequest(reason, id?.startsWith('"') ? id.slice(1, -1) : id === undefined ? id : Number(id));
}
