// Input for a host's own JSON Schema. The validator is bundled into this entry alone, which loads only if a host has such a tool.
import { Ajv, type ErrorObject } from "ajv";
import { Ajv2020 } from "ajv/dist/2020.js";

/** Each mends one level of JSON inside JSON. */
const MAX_ROUNDS = 4;

const OPTIONS = {
  strict: false,
  allErrors: true,
  useDefaults: true,
  validateSchema: false,
  meta: false,
  validateFormats: false,
};

function fromJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** Reads the value that `error` is about as a model may have meant it. Returns whether that has changed it. */
function mend(input: object, { instancePath, keyword, params }: ErrorObject): boolean {
  const keys = instancePath
    .split("/")
    .slice(1)
    .map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
  const key = keys.pop();
  const parent = keys.reduce<unknown>((value, key) => (value as Record<string, unknown> | undefined)?.[key], input);
  if (key === undefined || typeof parent !== "object" || parent === null || !Object.hasOwn(parent, key)) return false;
  const value: unknown = Reflect.get(parent, key);
  // A strict schema makes a model give null for what it does not want.
  if (value === null) return !Array.isArray(parent) && Reflect.deleteProperty(parent, key);
  if (keyword !== "type") return false;
  // A longer number has lost digits by now.
  const isWhole =
    typeof value === "boolean" || (typeof value === "number" && Math.abs(value) <= Number.MAX_SAFE_INTEGER);
  const asText = isWhole && [params.type].flat().includes("string") ? String(value) : value;
  const meant = typeof value === "string" ? fromJson(value) : asText;
  return meant !== value && Reflect.set(parent, key, meant);
}

function describe({ instancePath, message, params }: ErrorObject): string {
  const extra: unknown = params.allowedValues ?? params.additionalProperty;
  return `${instancePath.slice(1) || "The input"} ${message}${extra === undefined ? "" : `: ${JSON.stringify(extra)}`}`;
}

/** It throws if `schema` is no schema. The function mends its input in place, and gives what is still wrong with it. */
export function compileSchema({ $schema, ...schema }: Record<string, unknown>): (input: object) => string[] {
  const validate = new (String($schema).includes("draft-0") ? Ajv : Ajv2020)(OPTIONS).compile(schema);
  return (input) => {
    const problems = (): ErrorObject[] => (validate(input) ? [] : validate.errors!);
    let errors = problems();
    for (let round = 0; round < MAX_ROUNDS && errors.length > 0; round++) {
      const mended = new Set<string>();
      for (const error of errors)
        if (!mended.has(error.instancePath) && mend(input, error)) mended.add(error.instancePath);
      if (mended.size === 0) break;
      errors = problems();
    }
    return [...new Set(errors.map(describe))];
  };
}
