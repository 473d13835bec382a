// `agent-natives/anthropic`. The SDK is an optional peer, so nothing else may import this file.
import type { BetaRunnableTool } from "@anthropic-ai/sdk/lib/tools/BetaRunnableTool";
import { ToolError } from "@anthropic-ai/sdk/lib/tools/ToolError";
import type {
  BetaBase64ImageSource,
  BetaToolResultContentBlockParam,
} from "@anthropic-ai/sdk/resources/beta/messages/messages";
import { codedError } from "../errors.js";
import { checkOptions, type Schema } from "../options/check.js";
import { flag } from "../options/rules.js";
import type { ToolResult, ToolSet } from "../tools/types.js";
import { withListeners } from "./calls/listen.js";
import { imagesOf, textOf } from "./content.js";
import { checkSet, LISTENERS } from "./options.js";
import { strictForAnthropic } from "./schemas/anthropic.js";
import { plainOffer } from "./schemas/offer.js";
import type { ListenerOptions } from "./types.js";

export type { AdapterCall } from "./types.js";

/** The options of `forAnthropic`. */
export interface AnthropicOptions extends ListenerOptions {
  /** Make as many tools strict as one request may have, beginning with those that can write. Default: false. */
  strict?: boolean;
}

const OPTIONS: Schema<AnthropicOptions> = { strict: flag, ...LISTENERS };

const NO_APPROVAL = `Unknown option "needsApproval". Anthropic's tool runner cannot pause for one: give approve to createTools.`;

function toContent(result: ToolResult): string | BetaToolResultContentBlockParam[] {
  const text = textOf(result);
  const images = imagesOf(result).map(({ data, mimeType }) => ({
    type: "image" as const,
    source: { type: "base64" as const, media_type: mimeType as BetaBase64ImageSource["media_type"], data },
  }));
  if (images.length === 0) return text;
  // The API refuses an empty text block.
  return text.trim() ? [{ type: "text", text }, ...images] : images;
}

/** The `tools` of `client.beta.messages.toolRunner`. */
export function forAnthropic(set: ToolSet, options: AnthropicOptions = {}): BetaRunnableTool<unknown>[] {
  const { tools } = checkSet(set);
  if ((options as { needsApproval?: unknown } | null)?.needsApproval != null) {
    throw codedError("ERR_INVALID_ARG_VALUE", NO_APPROVAL);
  }
  const { strict, ...listeners } = checkOptions(OPTIONS, options);
  return (strict ? strictForAnthropic(tools) : tools.map(plainOffer)).map(({ tool, schema, isStrict }) => ({
    name: tool.name,
    description: tool.description,
    input_schema: { ...schema, type: "object" },
    ...(isStrict && { strict: true }),
    parse: (input) => input,
    async run(input, context) {
      const [call, signal] = [{ id: context?.toolUse.id ?? "", tool: tool.name }, context?.signal ?? undefined];
      const result = await withListeners(listeners, call, (options) => tool.call(input, { ...options, signal }));
      if (result.isError) throw new ToolError(toContent(result));
      return toContent(result);
    },
  }));
}
