// A tool as a request has it.
import type { Tool } from "../../tools/types.js";
import type { JsonSchema } from "./strict.js";

export interface Offer {
  tool: Tool;
  schema: JsonSchema;
  isStrict: boolean;
}

/** With the tool's own schema, which is the shortest. */
export const plainOffer = (tool: Tool): Offer => ({ tool, schema: { ...tool.inputSchema }, isStrict: false });
