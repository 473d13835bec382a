// A tool's input: its JSON Schema, and reading what a model typed.
import { show } from "../../errors.js";
import { nearestName, normalize } from "../../options/nearest-name.js";
import { ToolError } from "./failure.js";

export interface Field<T> {
  schema: object;
  takes: string;
  /** `undefined` if the value cannot be read as a `T`. `key` is the name under which it was given. */
  parse(value: unknown, key: string): T | undefined;
  /** An empty string, or the word `null`, is a value and does not mean "not given". */
  verbatim?: true;
  required?: true;
  /** Its names in other agents' tools, which models have learnt. */
  aliases?: string[];
}

export type Fields = Record<string, Field<unknown>>;

export type InputOf<F extends Fields> = {
  [Name in keyof F]: F[Name] extends Field<infer T> ? (F[Name] extends { required: true } ? T : T | undefined) : never;
};

const asText = (value: unknown): string | undefined =>
  typeof value === "string" || typeof value === "number" || typeof value === "boolean" ? String(value) : undefined;

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export const required = <T>(field: Field<T>): Field<T> & { required: true } => ({ ...field, required: true });

export function text(description: string, ...aliases: string[]): Field<string> {
  return { schema: { type: "string", description }, takes: "a string", parse: asText, aliases };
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
    schema: { type: "integer", minimum: 0, description },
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
    schema: { type: "boolean", description },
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
    schema: { type: "string", enum: choices, description },
    takes: `one of ${choices.join(", ")}`,
    parse: (value) => choices.find((choice) => normalize(choice) === normalize(asText(value) ?? "")),
    aliases,
  };
}

/** An array, the JSON of one, or a string that `split` takes apart. */
export function list(split: (text: string) => string[], description: string, ...aliases: string[]): Field<string[]> {
  return {
    schema: { type: "string", description },
    takes: "a string or an array of strings",
    parse(value) {
      const items = typeof value === "string" && /^\s*\[\s*["\]]/.test(value) ? (parseJson(value) ?? value) : value;
      if (!Array.isArray(items)) return asText(items) === undefined ? undefined : split(String(items));
      const texts = Object.values(items).flatMap((item) => (item == null ? [] : [asText(item)]));
      return texts.every((item) => item !== undefined) ? texts : undefined;
    },
    aliases,
  };
}

export function schemaOf(fields: Fields): { type: "object"; properties: Record<string, object>; required: string[] } {
  return {
    type: "object",
    properties: Object.fromEntries(Object.entries(fields).map(([name, field]) => [name, field.schema])),
    required: Object.keys(fields).filter((name) => fields[name]?.required),
  };
}

/** What models add to say why they make a call. It changes nothing about the call. */
const REMARKS =
  /^(description|explanation|reason(ing)?|justification|rationale|purpose|intent|comments?|notes?|thoughts?|summary|title)$/;

/** The input, and a note on the names in it that the tool does not know. With `isStrict`, those are refused. */
export function readInput<F extends Fields>(
  fields: F,
  given: unknown,
  { isStrict }: { isStrict: boolean },
): { input: InputOf<F>; ignored?: string } {
  const names = Object.keys(fields);
  const object = typeof given === "string" && given.trim() !== "" ? parseJson(given) : given || {};
  if (typeof object !== "object" || object === null || Array.isArray(object)) {
    throw new ToolError(`The input must be an object, with: ${names.join(", ")}.`);
  }
  const input: Record<string, unknown> = {};
  const unknown = [];
  for (const [key, value] of Object.entries(object)) {
    if (value == null) continue;
    const isKey = (name: string): boolean => normalize(name) === normalize(key);
    const name = names.find(isKey) ?? names.find((name) => fields[name]?.aliases?.some(isKey));
    const field = name && fields[name];
    if (!field) {
      if (!REMARKS.test(normalize(key))) unknown.push(key);
    } else if (field.verbatim || typeof value !== "string" || !/^\s*(null|undefined)?\s*$/.test(value)) {
      const parsed = field.parse(value, key);
      if (parsed === undefined) throw new ToolError(`${name} must be ${field.takes}, but is ${show(value)}.`);
      if (key === name || !(name in input)) input[name] = parsed;
    }
  }
  const missing = names.find((name) => fields[name]?.required && !(name in input));
  if (missing) throw new ToolError(`${missing} is missing. This tool takes: ${names.join(", ")}.`);
  const described = unknown.slice(0, 3).map((key) => {
    const meant = nearestName(key, names);
    return show(key) + (meant ? ` (did you mean ${meant}?)` : "");
  });
  if (isStrict && unknown.length > 0) {
    throw new ToolError(
      `Nothing was done: unknown input ${described.join(", ")}. This tool takes: ${names.join(", ")}.`,
    );
  }
  return {
    input: input as InputOf<F>,
    ...(unknown.length > 0 && { ignored: `Ignored input: ${described.join(", ")}` }),
  };
}
