import type { BetaRunnableTool } from "@anthropic-ai/sdk/lib/tools/BetaRunnableTool";
import type { ToolSet, ToolProgress, ToolResult } from "./tools.js";
/** For a host's interface. What these throw is ignored. */
export interface ListenerOptions {
    /** Gets all that a call's command prints, as it comes, until that is a job. */
    onOutput?: ((text: string, call: AdapterCall) => unknown) | null | undefined;
    /** Called up to four times a second, and at least every five seconds. */
    onProgress?: ((progress: ToolProgress, call: AdapterCall) => unknown) | null | undefined;
    /** Gets each result, with its `details`. */
    onResult?: ((result: ToolResult, call: AdapterCall) => unknown) | null | undefined;
}
/** One call that a model has made. */
export interface AdapterCall {
    /** The id that the SDK has for it. */
    id: string;
    /** The tool's name. */
    tool: string;
}
/** The options of `forAnthropic`. */
export interface AnthropicOptions extends ListenerOptions {
    /** Make as many tools strict as one request may have, beginning with those that can write. Default: false. */
    strict?: boolean | null | undefined;
}
/** The `tools` of `client.beta.messages.toolRunner`. */
export declare function forAnthropic(set: ToolSet, options?: AnthropicOptions | null | undefined): BetaRunnableTool<unknown>[];
