// Anthropic's strict mode, whose limits are on all the strict tools of a request together.
import type { Tool } from "../../tools/types.js";
import { plainOffer, type Offer } from "./offer.js";
import { COMMON_FORMATS, isPlainPattern, toStrict, type Dialect } from "./strict.js";

const LIMITS = { tools: 20, optionals: 24, unions: 16 };

const DIALECT: Dialect = {
  requiresAll: false,
  keeps(keyword, value) {
    if (keyword === "format") return [...COMMON_FORMATS, "uri"].includes(String(value));
    if (keyword === "minItems") return value === 0 || value === 1;
    return keyword === "pattern" ? isPlainPattern(value) : keyword === "default";
  },
};

/** Makes as many strict as fit. Those that can write go first, since a slip costs most there. */
export function strictForAnthropic(tools: Tool[]): Offer[] {
  const [left, offers] = [{ ...LIMITS }, new Map<Tool, Offer>()];
  for (const tool of tools.toSorted((a, b) => Number(a.readOnly) - Number(b.readOnly))) {
    const strict = toStrict(tool.inputSchema, DIALECT);
    if (!strict || left.tools === 0 || strict.size.optionals > left.optionals || strict.size.unions > left.unions)
      continue;
    left.tools--;
    left.optionals -= strict.size.optionals;
    left.unions -= strict.size.unions;
    offers.set(tool, { tool, schema: strict.schema, isStrict: true });
  }
  return tools.map((tool) => offers.get(tool) ?? plainOffer(tool));
}
