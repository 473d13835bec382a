// What the host and its processes say to each other. `$pool` tells these messages from a user's of the same type.
import type { EventEmitter } from "node:events";
import { codedError, invalidType } from "../errors.js";
import type { SentError } from "./sent-error.js";
import type { PoolMessage } from "./types.js";
import { pack, unpack, type Packed } from "./values.js";

/** The descriptor of the pipe that closes when the host is gone. */
export const LIFELINE = 4;

export type Assignment = [key: number, args: Packed, wantsResult: boolean];

export type Order =
  | { type: "task"; $pool: "run"; file: string; tasks: Assignment[]; tickets: string | undefined }
  | { type: "task"; $pool: "serve"; file: string; args: Packed; graceMs: number }
  | { type: "end"; $pool: "interrupt"; task: number; reason: SentError }
  | { type: "end"; $pool: "unbind" | "exit" }
  | { type: "check"; $pool: "check" };

export type Finish = { type: "finish"; $pool: "finish"; noTickets?: true } & (
  { result: Packed; error?: undefined } | { error: SentError; bound: boolean; nonRetryable: boolean }
);

export type Report =
  | Finish
  | { type: "status"; $pool: "ready" | "listening" | "unbound" | "leaving" }
  | { type: "status"; $pool: "progress"; progress: Packed }
  | { type: "status"; $pool: "checked" | "alive"; memoryBytes: number }
  | { type: "error"; $pool: "error"; error: SentError; fatal: boolean }
  | { type: string; $pool: "relay"; message: Packed; agent: string | undefined };

export function isOwn<Own extends Order | Report>(message: unknown): message is Own {
  return typeof (message as Partial<Own> | null)?.$pool === "string";
}

export function hasType(message: unknown): message is PoolMessage {
  return typeof (message as Partial<PoolMessage> | null)?.type === "string";
}

const RESERVED_TYPES = ["task", "end", "finish", "error", "check", "status"];
/** An `EventEmitter` emits these itself, with other arguments. */
const EMITTER_TYPES = ["newListener", "removeListener"];

/** Checks a user's message, and takes a copy of it. */
export function packMessage(message: unknown): Packed {
  if (typeof message !== "object" || message === null) throw invalidType("message", "an object", message);
  if (!hasType(message)) throw invalidType("message.type", "a string");
  const invalid = (why: string): Error => codedError("ERR_INVALID_ARG_VALUE", `Invalid message: ${why}`);
  if ([...RESERVED_TYPES, ...EMITTER_TYPES].includes(message.type)) {
    throw invalid(`the type "${message.type}" is reserved`);
  }
  if ("$pool" in message) throw invalid("the field $pool is reserved");
  if (typeof message.cmd === "string" && message.cmd.startsWith("NODE_")) {
    throw invalid("Node keeps a cmd that starts with NODE_ for itself");
  }
  return pack("message", [{ ...message, type: message.type }]);
}

export const unpackMessage = (message: Packed): PoolMessage => unpack("message", message)[0] as PoolMessage;

/** Emits a message under its type if anything listens, since an unheard `error` would throw. Returns whether it did. */
export function route(emitter: EventEmitter, message: PoolMessage, worker: unknown): boolean {
  if (emitter.listenerCount(message.type) === 0 || EMITTER_TYPES.includes(message.type)) return false;
  return emitter.emit(message.type, message, worker);
}

/** One line for `NODE_DEBUG`. It leaves out the contents, which may be large or secret. */
export function summary(message: unknown): string {
  if (!hasType(message)) return "a message without a type";
  return isOwn(message) && message.$pool !== message.type ? `${message.type} (${message.$pool})` : message.type;
}
