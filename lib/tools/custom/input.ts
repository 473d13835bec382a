// Reads a model's input for a host's own tool as kindly as for ours.
import { codedError } from "../../errors.js";
import { ToolError } from "../runtime/failure.js";
import { asJson, asObject, readInput, type Field } from "../runtime/input.js";
import type { ToolDefinition } from "../runtime/tool.js";
import type { CustomTool, ToolInputSchema } from "../types.js";
import type * as JsonSchema from "./json-schema.js";

/** The schema decides what the value may be. */
const ANY_VALUE: Field<unknown> = { jsonSchema: {}, takes: "JSON", exact: true, parse: asJson };

function compile(name: string, schema: object): (input: object) => string[] {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- slow to load, and seldom needed
  const { compileSchema } = require("./json-schema.js") as typeof JsonSchema;
  try {
    return compileSchema({ ...schema });
  } catch (error) {
    throw codedError("ERR_INVALID_ARG_VALUE", `Invalid inputSchema of ${name}: ${(error as Error).message}`, error);
  }
}

export function inputOf({
  name,
  inputSchema,
  readOnly,
}: CustomTool): Pick<ToolDefinition, "inputSchema" | "readInput" | "showInput"> {
  const given = inputSchema as Partial<ToolInputSchema> & Record<string, unknown>;
  // A validator, such as one of Zod's, has that type too.
  if (given.type !== "object" || ("~standard" in given && !given.$schema && !given.properties)) {
    throw codedError(
      "ERR_INVALID_ARG_VALUE",
      `Invalid inputSchema of ${name}: expected a JSON Schema with type "object"`,
    );
  }
  const schema = asJson({ ...given, properties: given.properties ?? {}, required: given.required ?? [] });
  const [problemsOf, names] = [compile(name, schema), Object.keys(schema.properties)];
  const takesOtherNames =
    (!given.properties && given.additionalProperties !== false) ||
    ["additionalProperties", "patternProperties", "allOf", "anyOf", "oneOf", "$ref"].some((keyword) => given[keyword]);
  return {
    inputSchema: schema as ToolInputSchema,
    readInput(typed) {
      const object = asObject(typed, names);
      const fields = [...names, ...(takesOtherNames ? Object.keys(object) : [])].map(
        (key) => [key, ANY_VALUE] as const,
      );
      const read = readInput(Object.fromEntries(fields), object, { isStrict: !readOnly });
      const problems = problemsOf(read.input);
      if (problems.length === 0) return read;
      throw new ToolError(`${problems.slice(0, 3).join(". ")}. This tool takes: ${names.join(", ")}.`);
    },
    showInput: (input) => asJson(input as Record<string, unknown>),
  };
}
