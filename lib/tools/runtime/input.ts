// A tool's input: its JSON Schema, and reading what a model typed.
import { isDeepStrictEqual } from "node:util";
import { show } from "../../errors.js";
import { nearestName, normalize } from "../../options/nearest-name.js";
import type { ToolInputSchema } from "../types.js";
import { ToolError } from "./failure.js";

export interface Field<T> {
  jsonSchema: object;
  takes: string;
  /** `undefined` if the value cannot be read as a `T`. `key` is the name under which it was given. */
  parse(value: unknown, key: string): T | undefined;
  /** A parsed value as the schema has it, if that differs. */
  format?(value: T): unknown;
  /** Every value is meant, also `null`, 0 and `false`. */
  exact?: true;
  /** An empty string, or the word `null`, is a value and does not mean "not given". */
  verbatim?: true;
  required?: true;
  /** It is understood, but not offered in the schema. */
  unlisted?: true;
  /** Its names in other agents' tools, which models have learnt. */
  aliases?: string[];
}

export type Fields = Record<string, Field<unknown>>;

export type InputOf<F extends Fields> = {
  [Name in keyof F]: F[Name] extends Field<infer T> ? (F[Name] extends { required: true } ? T : T | undefined) : never;
};

const asText = (value: unknown): string | undefined =>
  typeof value === "string" || typeof value === "number" || typeof value === "boolean" ? String(value) : undefined;

/** A copy with only what JSON can hold. */
export const asJson = <T>(value: T): T => JSON.parse(JSON.stringify(value)) as T;

export const withoutUndefined = (object: object): Record<string, unknown> =>
  Object.fromEntries(Object.entries(object).filter(([, value]) => value !== undefined));

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export const required = <T>(field: Field<T>): Field<T> & { required: true } => ({ ...field, required: true });

export const unlisted = <T>(field: Field<T>): Field<T> => ({ ...field, unlisted: true });

const described = (type: string, description: string): object => ({ type, ...(description && { description }) });

export function text(description: string, ...aliases: string[]): Field<string> {
  return { jsonSchema: described("string", description), takes: "a string", parse: asText, aliases };
}

export const verbatim = (description: string, ...aliases: string[]): Field<string> => ({
  ...text(description, ...aliases),
  verbatim: true,
});

/** Models, and clients that parse every argument, give a JSON file as the value that it holds. */
export const textOrJson = (description: string, ...aliases: string[]): Field<string> => ({
  ...verbatim(description, ...aliases),
  parse: (value) => (typeof value === "object" ? `${JSON.stringify(value, null, 2)}\n` : asText(value)),
});

export function integer(description: string, ...aliases: string[]): Field<number> {
  return {
    jsonSchema: { type: "integer", description },
    takes: "a whole number of 0 or more",
    parse(value) {
      const number = typeof value === "string" ? Number(value.replace(/[_,](?=\d{3})/g, "")) : value;
      return Number.isSafeInteger(number) && (number as number) >= 0 ? (number as number) : undefined;
    },
    aliases,
  };
}

export function boolean(description: string, ...aliases: string[]): Field<boolean> {
  return {
    jsonSchema: described("boolean", description),
    takes: "true or false",
    parse(value) {
      const word = asText(value)?.trim() ?? "";
      if (/^(true|yes|1)$/i.test(word)) return true;
      return /^(false|no|0)$/i.test(word) ? false : undefined;
    },
    aliases,
  };
}

export function choice<const T extends string>(choices: T[], description: string, ...aliases: string[]): Field<T> {
  return {
    jsonSchema: { type: "string", enum: choices, description },
    takes: `one of ${choices.join(", ")}`,
    parse: (value) => choices.find((choice) => normalize(choice) === normalize(asText(value) ?? "")),
    aliases,
  };
}

/** An array, the JSON of one, or a string that `split` takes apart. */
export function list(split: (text: string) => string[], description: string, ...aliases: string[]): Field<string[]> {
  return {
    jsonSchema: { type: "string", description },
    takes: "a string or an array of strings",
    parse(value) {
      const items = typeof value === "string" && /^\s*\[\s*["\]]/.test(value) ? (parseJson(value) ?? value) : value;
      if (!Array.isArray(items)) return asText(items) === undefined ? undefined : split(String(items));
      const texts = Object.values(items).flatMap((item) => (item == null || item === "" ? [] : [asText(item)]));
      return texts.every((item) => item !== undefined) ? texts : undefined;
    },
    format(items) {
      const joined = items.join();
      return isDeepStrictEqual(this.parse(joined, ""), items) ? joined : JSON.stringify(items);
    },
    aliases,
  };
}

/** An array of objects, one alone, or the JSON of either. Each is read as a tool's input is. */
export function objects<F extends Fields>(fields: F, description: string, ...aliases: string[]): Field<InputOf<F>[]> {
  const readItem = (item: unknown, name: string): InputOf<F> => {
    try {
      return readInput(fields, item, { isStrict: true, taker: "Each" }).input;
    } catch (error) {
      throw error instanceof ToolError ? new ToolError(`${name}: ${error.message}`) : error;
    }
  };
  return {
    jsonSchema: { type: "array", items: jsonSchemaOf(fields), description },
    takes: `a list of objects with ${listedNames(fields).join(", ")}`,
    parse(value, key) {
      const items = typeof value === "string" ? parseJson(value) : value;
      if (typeof items !== "object" || items === null) return undefined;
      return [items].flat().map((item, index) => readItem(item, `${key}[${index}]`));
    },
    aliases,
  };
}

const listedNames = (fields: Fields): string[] => Object.keys(fields).filter((name) => !fields[name]?.unlisted);

/** What `readInput` gave, with the schema's names and types. */
export function asListed(fields: Fields, input: object): Record<string, unknown> {
  const entries = listedNames(fields).map((name) => {
    const [field, value] = [fields[name]!, (input as Record<string, unknown>)[name]];
    return [name, value !== undefined && field.format ? field.format(value) : value] as const;
  });
  return withoutUndefined(Object.fromEntries(entries));
}

export function jsonSchemaOf(fields: Fields): ToolInputSchema {
  return {
    type: "object",
    properties: Object.fromEntries(listedNames(fields).map((name) => [name, fields[name]!.jsonSchema])),
    required: Object.keys(fields).filter((name) => fields[name]?.required),
  };
}

/** What models add to say why they make a call. It changes nothing about the call. */
const REMARKS =
  /^(description|explanation|reason(ing)?|justification|rationale|purpose|intent|comments?|notes?|thoughts?|summary|title)$/;

const isEmpty = (value: unknown): boolean =>
  value === "" || (typeof value === "object" && Object.keys(value ?? {}).length === 0);

/** What a strict schema makes a model fill in for an input that it does not want. So no input may default to true. */
const isFiller = (value: unknown): boolean => value === 0 || value === false || isEmpty(value);

/** What a field was given under any of its names, or `undefined`. */
function readField(name: string, field: Field<unknown>, given: [key: string, value: unknown][]): unknown {
  const isBlank = (value: unknown): boolean =>
    isFiller(value) || (!field.verbatim && typeof value === "string" && /^\s*(null|undefined)?\s*$/.test(value));
  const parse = ([key, value]: [string, unknown]) => ({ key, value, parsed: field.parse(value, key) });
  let values = given
    .filter(([, value]) => field.exact || !isBlank(value))
    .map(parse)
    .filter(({ parsed }) => field.exact || !isFiller(parsed));
  const invalid = values.find(({ parsed }) => parsed === undefined);
  if (invalid) throw new ToolError(`${name} must be ${field.takes}, but is ${show(invalid.value)}.`);
  if (values.length === 0) {
    // With nothing else to go by, an empty new text is meant, and so is the command `false`.
    const meant = given.filter(([, value]) => field.verbatim || (field.required && (value === 0 || value === false)));
    values = meant.map(parse).filter(({ parsed }) => parsed !== undefined);
  }
  const [first] = values;
  const other = values.find(({ parsed }) => !isDeepStrictEqual(parsed, first?.parsed));
  if (first && other) {
    throw new ToolError(`${show(first.key)} and ${show(other.key)} both give ${name}, and differ. Give only one.`);
  }
  return first?.parsed;
}

/** A model's input is an object, or the JSON of one. */
export function asObject(given: unknown, names: string[]): object {
  const object = typeof given === "string" ? parseJson(given.trim() || "{}") : given || {};
  if (typeof object === "object" && object !== null && !Array.isArray(object)) return object;
  throw new ToolError(`The input must be an object, with: ${names.join(", ")}.`);
}

/** The input, and a note on the names in it that the tool does not know. With `isStrict`, those are refused. */
export function readInput<F extends Fields>(
  fields: F,
  given: unknown,
  { isStrict, taker = "This tool" }: { isStrict: boolean; taker?: string },
): { input: InputOf<F>; ignored?: string } {
  const [names, allNames] = [listedNames(fields), Object.keys(fields)];
  const byName = new Map<string, [string, unknown][]>();
  const unknown = [];
  for (const [key, value] of Object.entries(asObject(given, names))) {
    const isKey = (name: string): boolean => normalize(name) === normalize(key);
    const name = Object.hasOwn(fields, key)
      ? key
      : (allNames.find(isKey) ?? allNames.find((name) => fields[name]?.aliases?.some(isKey)));
    if (value === undefined || (value === null && !(name && fields[name]?.exact))) continue;
    if (name) byName.set(name, [...(byName.get(name) ?? []), [key, value]]);
    // An unknown `false` or 0 may ask for something, as `case_sensitive: false` does.
    else if (!REMARKS.test(normalize(key)) && !isEmpty(value)) unknown.push(key);
  }
  const input: Record<string, unknown> = {};
  for (const [name, values] of byName) {
    const value = readField(name, fields[name]!, values);
    if (value !== undefined) input[name] = value;
  }
  const missing = names.find((name) => fields[name]?.required && !(name in input));
  if (missing) throw new ToolError(`${missing} is missing. ${taker} takes: ${names.join(", ")}.`);
  const named = unknown.slice(0, 3).map((key) => {
    const meant = nearestName(key, names);
    return show(key) + (meant ? ` (did you mean ${meant}?)` : "");
  });
  if (isStrict && unknown.length > 0) {
    throw new ToolError(`Nothing was done: unknown input ${named.join(", ")}. ${taker} takes: ${names.join(", ")}.`);
  }
  return {
    input: input as InputOf<F>,
    ...(unknown.length > 0 && { ignored: `Ignored input: ${named.join(", ")}` }),
  };
}
