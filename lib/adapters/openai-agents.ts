// `agent-natives/openai-agents`. The SDK is an optional peer, so nothing else may import this file.
import { randomUUID } from "node:crypto";
import {
  tool as functionTool,
  type FunctionTool,
  type RunContext,
  type ToolOutputImage,
  type ToolOutputText,
} from "@openai/agents";
import { checkOptions, type Schema } from "../options/check.js";
import { flag } from "../options/rules.js";
import type { Tool, ToolResult, ToolSet } from "../tools/types.js";
import { Gate, type ModelCall } from "./calls/gate.js";
import { errorTextOf, imagesOf, textOf } from "./content.js";
import { MAY_BE_DROPPED } from "./images/openai-agents.js";
import { APPROVAL, checkApproval, checkSet, LISTENERS } from "./options.js";
import { plainOffer, type Offer } from "./schemas/offer.js";
import { strictForOpenAi } from "./schemas/openai.js";
import type { ApprovalOptions, ListenerOptions } from "./types.js";

export { pendingPlan } from "./calls/pins.js";
export { moveToolImages } from "./images/openai-agents.js";
export type { AdapterCall } from "./types.js";

/** The options of `forOpenAiAgents`. */
export interface OpenAiAgentsOptions extends ApprovalOptions, ListenerOptions {
  /** Use OpenAI's strict mode for each tool whose schema allows it. Turn it off for other providers. Default: true. */
  strict?: boolean;
}

const OPTIONS: Schema<OpenAiAgentsOptions> = { strict: flag, ...APPROVAL, ...LISTENERS };

const noProperties = () => ({ type: "object", properties: {}, required: [], additionalProperties: false });

/**
 * With the real schema, the SDK would rewrite it and the model's input. And for input that is no object it would pause
 * the run without asking `needsApproval`, so this puts each input in one.
 */
const ANY_INPUT = {
  "~standard": {
    version: 1 as const,
    vendor: "agent-natives",
    types: undefined as { input: unknown; output: { input: unknown } } | undefined,
    validate: (input: unknown) => ({ value: { input } }),
    jsonSchema: { input: noProperties, output: noProperties },
  },
};

function callOf(tool: Tool, input: unknown, id: string, context: RunContext): ModelCall {
  const answerTo = (callId: string): boolean | undefined => context.isToolApproved({ toolName: tool.name, callId });
  // Only `alwaysApprove` covers an id that no call has had.
  const consent = answerTo(randomUUID()) ? "tool" : answerTo(id) ? "call" : undefined;
  return { id, tool, input, batch: context, consent, isAnswered: () => answerTo(id) !== undefined };
}

function toOutput(result: ToolResult): string | (ToolOutputText | ToolOutputImage)[] {
  const images = imagesOf(result).map(({ data, mimeType }) => ({
    type: "image" as const,
    image: { data, mediaType: mimeType },
  }));
  if (images.length === 0) return textOf(result);
  return [{ type: "text", text: `${textOf(result)}\n${MAY_BE_DROPPED}` }, ...images];
}

function toFunctionTool({ tool, schema, isStrict }: Offer, gate: Gate, mayAsk: boolean): FunctionTool {
  /** Each waits here from the end of its call until the SDK fetches it. */
  const details = new WeakMap<RunContext, Map<string, object>>();
  const made = functionTool({
    name: tool.name,
    description: tool.description,
    parameters: ANY_INPUT,
    needsApproval: mayAsk && ((context, { input }, id = "") => gate.ask(callOf(tool, input, id, context))),
    async execute({ input }, context, { toolCall, signal } = {}) {
      const id = toolCall?.callId ?? "";
      const result = await gate.run(callOf(tool, input, id, context!), signal);
      details.set(context!, (details.get(context!) ?? new Map()).set(id, result.details));
      if (result.isError) throw new Error(errorTextOf(result));
      return toOutput(result);
    },
    // OpenAI's APIs have no flag for an error.
    errorFunction: (_, error) => `Error: ${(error as Error).message}`,
    customDataExtractor({ runContext, toolCall: { callId } }) {
      const found = details.get(runContext)?.get(callId);
      details.get(runContext)?.delete(callId);
      return asJson(found);
    },
  });
  // The SDK has put `_` for each `-` in the name.
  return Object.assign(made, { name: tool.name, parameters: schema, strict: isStrict }) as unknown as FunctionTool;
}

/** The SDK fails the run over anything else, and a host's own tool may have put anything in its details. */
function asJson(details: object | undefined): Record<string, unknown> | undefined {
  try {
    return details && (JSON.parse(JSON.stringify(details)) as Record<string, unknown>);
  } catch {
    return undefined;
  }
}

/** The `tools` of an `Agent`. A call's `details` are the `customData` of its output item. */
export function forOpenAiAgents(set: ToolSet, options: OpenAiAgentsOptions = {}): FunctionTool[] {
  const [{ tools }, { strict = true, ...rest }] = [checkSet(set), checkOptions(OPTIONS, options)];
  checkApproval(rest);
  const gate = new Gate(set, rest);
  const offers = strict ? strictForOpenAi(tools) : tools.map(plainOffer);
  return offers.map((offer) => toFunctionTool(offer, gate, rest.needsApproval !== undefined));
}
