// What an option may hold. Rules check types; the range of a value is checked where it is used.
import { types } from "node:util";
import { codedError, invalidType, show } from "../errors.js";

const MAX_LIST_LENGTH = 1_000_000;

/** Accepts every `T`, so the type checker refuses a rule that is narrower than its option's type. */
export interface Rule<T> {
  /** Completes "expected …". */
  readonly takes: string;
  readonly accepts: (value: unknown) => boolean;
  /** Checks inside an accepted value, and returns what the call is to use. */
  readonly read?: (value: T, name: string) => unknown;
  /** It is accepted, but no message offers it. */
  readonly isUnlisted?: true;
}

export const isObject = (value: unknown): value is object =>
  typeof value === "object" && value !== null && !Array.isArray(value) && !ArrayBuffer.isView(value);

/** A `Map`, or a promise that was not awaited, has no properties, so it would pass for an empty object. */
export const isRecord = (value: unknown): value is object =>
  isObject(value) && !(Symbol.iterator in value) && typeof (value as PromiseLike<unknown>).then !== "function";

export function applyRule(rule: Rule<never>, value: unknown, name: string): unknown {
  if (!rule.accepts(value)) throw invalidType(name, rule.takes, value);
  return rule.read ? rule.read(value as never, name) : value;
}

export const flag: Rule<boolean> = { takes: "a boolean", accepts: (value) => typeof value === "boolean" };
export const number: Rule<number> = { takes: "a number", accepts: (value) => typeof value === "number" };
export const string: Rule<string> = { takes: "a string", accepts: (value) => typeof value === "string" };
const bytes: Rule<Uint8Array> = { takes: "a Uint8Array", accepts: types.isUint8Array };
export const url: Rule<URL> = { takes: "a URL", accepts: (value) => value instanceof URL };
export const object: Rule<object> = { takes: "an object", accepts: isObject };

export const anything: Rule<unknown> = { takes: "any value", accepts: () => true };

export const callback: Rule<(...args: never[]) => unknown> = {
  takes: "a function",
  accepts: (value) => typeof value === "function",
};

export const abortSignal: Rule<AbortSignal> = {
  takes: "an AbortSignal",
  // `instanceof` fails across realms, as in Jest.
  accepts: (value) => typeof (value as AbortSignal).addEventListener === "function",
};

export function required<T>(rule: Rule<T>): Rule<T> & { readonly required: true } {
  return { ...rule, required: true };
}

export function unlisted<T>(rule: Rule<T>): Rule<T> {
  return { ...rule, isUnlisted: true };
}

export function either<A, B>(first: Rule<A>, second: Rule<B>): Rule<A | B> {
  return {
    takes: `${first.takes} or ${second.takes}`,
    accepts: (value) => first.accepts(value) || second.accepts(value),
    read: (value, name) => applyRule(first.accepts(value) ? first : second, value, name),
  };
}

/** One of some fixed values, such as `oneOf(true, false, "fast")`. */
export function oneOf<const T extends string | boolean>(...choices: T[]): Rule<T> {
  const takes = choices
    .map(show)
    .join(", ")
    .replace(/, (?=[^,]*$)/, " or ");
  return {
    takes,
    accepts: (value) => choices.some((choice) => typeof choice === typeof value),
    read(value, name) {
      if (choices.includes(value)) return value;
      throw codedError("ERR_INVALID_ARG_VALUE", `Invalid ${name}: expected ${takes}, got ${show(value)}`);
    },
  };
}

function checkLength<T>(list: readonly T[], name: string): readonly T[] {
  if (list.length <= MAX_LIST_LENGTH) return list;
  throw codedError("ERR_LIMIT", `Invalid ${name}: expected at most ${MAX_LIST_LENGTH} items, got ${list.length}`);
}

/** An array whose items are not ours to judge. */
export const anyList: Rule<readonly unknown[]> = { takes: "an array", accepts: Array.isArray, read: checkLength };

/** An array in which position matters, as among a program's arguments, so that no item may be missing. */
export function sequenceOf<T>(item: Rule<T>): Rule<readonly T[]> {
  return {
    ...anyList,
    read: (list, name) =>
      Array.from(checkLength(list, name), (value, index) => {
        if (value == null) throw invalidType(`${name}[${index}]`, item.takes, value);
        return applyRule(item, value, `${name}[${index}]`);
      }),
  };
}

/** An array from which `null` and `undefined` are dropped. A hole is refused. */
export function listOf<T>(item: Rule<T>): Rule<readonly T[]> {
  return {
    ...anyList,
    read(list, name) {
      const items = [];
      for (const [index, value] of checkLength(list, name).entries()) {
        if (value != null) items.push(applyRule(item, value, `${name}[${index}]`));
        else if (!(index in list)) throw invalidType(`${name}[${index}]`, item.takes, value);
      }
      return items;
    },
  };
}

/** An object of any names, from which `undefined` is dropped. So is `null`, unless it has a meaning of its own. */
export function recordOf<T>(item: Rule<T>, { keepNull = false } = {}): Rule<Record<string, T | null | undefined>> {
  return {
    takes: object.takes,
    accepts: isRecord,
    read: (record, name) =>
      Object.fromEntries(
        Object.entries(record)
          .filter(([, value]) => value != null || (keepNull && value === null))
          .map(([key, value]) => [key, value === null ? null : applyRule(item, value, `${name}.${key}`)]),
      ),
  };
}

export const stringOrBytes = either(string, bytes);

export const strings: Rule<string | readonly string[]> = {
  ...either(string, listOf(string)),
  takes: "a string or an array of strings",
};
