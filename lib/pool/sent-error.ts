// Errors between processes. A structured clone drops their properties, and fails whole on one function inside.
import { inspect, types } from "node:util";
import { codedError } from "../errors.js";
import { isPrimitive, pack, unpack, type Packed } from "./values.js";

/** A value, or the index of a part. */
type Reference = Packed | number;

interface Part {
  shape: "Array" | "Map" | "Object" | "Set" | "Error" | keyof typeof ERROR_CLASSES;
  entries: [key: Reference, value: Reference, hidden: boolean][];
}

/** The containers reachable from an error, which is the first. A flat table has no trouble with cycles or depth. */
export type SentError = Part[];

const ERROR_CLASSES = { AggregateError, EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError };
/** An error may refer to a socket or a client, and through it to half of the process. */
const MAX_ENTRIES = 100_000;

const isError = (value: unknown): value is Error => value instanceof Error || types.isNativeError(value);

function shapeOf(value: object): Part["shape"] | undefined {
  if (isError(value)) {
    const names = Object.keys(ERROR_CLASSES) as (keyof typeof ERROR_CLASSES)[];
    return names.find((name) => value instanceof ERROR_CLASSES[name]) ?? "Error";
  }
  if (Array.isArray(value)) return "Array";
  const tag = Object.prototype.toString.call(value).slice("[object ".length, -1);
  return tag === "Map" || tag === "Set" || tag === "Object" ? tag : undefined;
}

function* entriesOf(value: object): Generator<[key: unknown, read: () => unknown, hidden: boolean]> {
  if (value instanceof Map || value instanceof Set) {
    for (const [key, item] of value.entries()) yield [key, () => item, false];
    return;
  }
  const visible = new Set(Object.keys(value));
  const inherited = ["name", "message", "stack", "code"].filter((key) => key in value);
  const keys = isError(value) ? new Set([...inherited, ...Object.getOwnPropertyNames(value)]) : visible;
  for (const key of keys) yield [key, (): unknown => Reflect.get(value, key), !visible.has(key)];
}

function unlessItThrows<T>(attempt: () => T): T | undefined {
  try {
    return attempt();
  } catch {
    return undefined;
  }
}

export function packError(thrown: unknown): SentError {
  const describe = (): string => (typeof thrown === "string" ? thrown : `A worker threw ${inspect(thrown)}`);
  const error = isError(thrown) ? thrown : codedError("ERR_WORKER_THREW", describe(), thrown);
  const parts: SentError = [];
  const indexes = new Map<object, number>();
  const refer = (value: unknown): Reference => {
    const shape = isPrimitive(value) || typeof value !== "object" ? undefined : shapeOf(value as object);
    if (!shape) return pack("property", [value]);
    if (!indexes.has(value as object)) indexes.set(value as object, parts.push({ shape, entries: [] }) - 1);
    return indexes.get(value as object) as number;
  };
  refer(error);
  let budget = MAX_ENTRIES;
  // A Map visits what is added meanwhile, so this goes breadth first and the budget is spent on what is nearest.
  for (const [value, index] of indexes) {
    unlessItThrows(() => {
      for (const [key, read, hidden] of entriesOf(value)) {
        if (budget-- <= 0) break;
        unlessItThrows(() => parts[index]?.entries.push([refer(key), refer(read()), hidden]));
      }
    });
  }
  return parts;
}

function emptyOf({ shape }: Part): object {
  if (shape === "Array") return [];
  if (shape === "Object") return {};
  if (shape === "Map") return new Map();
  if (shape === "Set") return new Set();
  if (shape === "AggregateError") return new AggregateError([]);
  return shape === "Error" ? new Error() : new ERROR_CLASSES[shape]();
}

export function unpackError(parts: SentError): Error {
  const objects = parts.map(emptyOf);
  const resolve = (reference: Reference): unknown =>
    typeof reference === "number" ? objects[reference] : unpack("property", reference)[0];
  for (const [index, target] of objects.entries()) {
    for (const [keyReference, valueReference, hidden] of parts[index]?.entries ?? []) {
      const [key, value] = [resolve(keyReference), resolve(valueReference)];
      if (target instanceof Map) target.set(key, value);
      else if (target instanceof Set) target.add(value);
      else
        Object.defineProperty(target, key as string, {
          value,
          enumerable: !hidden,
          writable: true,
          configurable: true,
        });
    }
  }
  return objects[0] as Error;
}

/** The reason on a worker's signal when the host has no more exact one. */
export function stopError(reason: "Timeout" | "User"): Error {
  const [name, code] = reason === "Timeout" ? ["TimeoutError", "ETIMEDOUT"] : ["AbortError", "ABORT_ERR"];
  return Object.assign(codedError(code, `Aborted: ${reason}`), { name });
}
