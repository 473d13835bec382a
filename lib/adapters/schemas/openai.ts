// OpenAI's strict mode, whose limits are on each schema.
import type { Tool } from "../../tools/types.js";
import { plainOffer, type Offer } from "./offer.js";
import { COMMON_FORMATS, isPlainPattern, toStrict, type Dialect, type Size } from "./strict.js";

const BOUNDS = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minItems", "maxItems"];

const DIALECT: Dialect = {
  requiresAll: true,
  keeps(keyword, value) {
    if (keyword === "format") return COMMON_FORMATS.includes(String(value));
    return keyword === "pattern" ? isPlainPattern(value) : BOUNDS.includes(keyword) && typeof value === "number";
  },
};

/** Each optional property may have added `null` to an enum. */
const fits = ({ properties, optionals, depth, enumValues, chars }: Size): boolean =>
  properties <= 5000 && depth <= 10 && enumValues + optionals <= 1000 && chars <= (enumValues > 250 ? 15_000 : 120_000);

export function strictForOpenAi(tools: Tool[]): Offer[] {
  return tools.map((tool) => {
    const strict = toStrict(tool.inputSchema, DIALECT);
    return strict && fits(strict.size) ? { tool, schema: strict.schema, isStrict: true } : plainOffer(tool);
  });
}
