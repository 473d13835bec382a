// `agent-natives/ai-sdk`, an ES module alone, as the SDK is. That is an optional peer, so nothing else may import this file.
import { jsonSchema, type ModelMessage, type Tool as SdkTool, type ToolResultPart } from "ai";
import { checkOptions, type Schema } from "../options/check.js";
import { oneOf } from "../options/rules.js";
import type { Tool, ToolResult, ToolSet } from "../tools/types.js";
import { Gate, type ModelCall } from "./calls/gate.js";
import { errorTextOf, imagesOf, textOf } from "./content.js";
import { APPROVAL, checkSet, LISTENERS } from "./options.js";
import { strictForAnthropic } from "./schemas/anthropic.js";
import { plainOffer, type Offer } from "./schemas/offer.js";
import { strictForOpenAi } from "./schemas/openai.js";
import type { ApprovalOptions, ListenerOptions } from "./types.js";

export { pendingPlan } from "./calls/pins.js";
export { withToolImages } from "./images/ai-sdk.mjs";
export type { AdapterCall } from "./types.js";

/** The options of `forAiSdk`. */
export interface AiSdkOptions extends ApprovalOptions, ListenerOptions {
  /** The provider whose strict mode to use, as no schema suits both. Default: none, which suits every provider. */
  strict?: "openai" | "anthropic";
}

const OPTIONS: Schema<AiSdkOptions> = { strict: oneOf("openai", "anthropic"), ...APPROVAL, ...LISTENERS };

const STRICT = { openai: strictForOpenAi, anthropic: strictForAnthropic };

/** The SDK resumes a call when the last message approves it, and has no result for it yet. */
function isApproved(callId: string, messages: ModelMessage[]): boolean {
  const last = messages.at(-1);
  if (last?.role !== "tool") return false;
  if (last.content.some((part) => part.type === "tool-result" && part.toolCallId === callId)) return false;
  const requests = messages
    .flatMap(({ role, content }) => (role === "assistant" && Array.isArray(content) ? content : []))
    .flatMap((part) => (part.type === "tool-approval-request" && part.toolCallId === callId ? [part.approvalId] : []));
  return last.content.some(
    (part) => part.type === "tool-approval-response" && part.approved && requests.includes(part.approvalId),
  );
}

function callOf(tool: Tool, input: unknown, context: { toolCallId: string; messages: ModelMessage[] }): ModelCall {
  const { toolCallId: id, messages } = context;
  return { id, tool, input, batch: messages, consent: isApproved(id, messages) ? "call" : undefined };
}

/** A failure is not thrown, because the host would then lose its `details`. */
function toModelOutput({ output }: { output: ToolResult }): ToolResultPart["output"] {
  if (output.isError) return { type: "error-text", value: errorTextOf(output) };
  const text = textOf(output);
  const images = imagesOf(output).map(({ data, mimeType }) => ({
    type: "file" as const,
    mediaType: mimeType,
    data: { type: "data" as const, data },
  }));
  if (images.length === 0) return { type: "text", value: text };
  // Anthropic refuses an empty text block.
  return { type: "content", value: text.trim() ? [{ type: "text", text }, ...images] : images };
}

/** The `tools` of `generateText`, `streamText` and `ToolLoopAgent`. The `output` of a call is its whole result. */
export function forAiSdk(set: ToolSet, options: AiSdkOptions = {}): Record<string, SdkTool<unknown, ToolResult>> {
  const [{ tools }, { strict, ...rest }] = [checkSet(set), checkOptions(OPTIONS, options)];
  const gate = new Gate(set, rest);
  const toSdkTool = ({ tool, schema, isStrict }: Offer): SdkTool<unknown, ToolResult> => ({
    description: tool.description,
    // With no validator, so that the tool reads the input as the model gave it.
    inputSchema: jsonSchema(schema),
    strict: isStrict || undefined,
    // With `toolApproval`, the SDK asks the user and not `needsApproval`, and this is all that a tool hears.
    onInputAvailable: (context) => gate.pin(callOf(tool, context.input, context), context.abortSignal),
    needsApproval: rest.needsApproval && ((input, context) => gate.ask(callOf(tool, input, context))),
    execute: (input, context) => gate.run(callOf(tool, input, context), context.abortSignal),
    toModelOutput,
  });
  const offers = strict ? STRICT[strict](tools) : tools.map(plainOffer);
  return Object.fromEntries(offers.map((offer) => [offer.tool.name, toSdkTool(offer)]));
}
