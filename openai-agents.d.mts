import type { FunctionTool, ModelInputData } from "@openai/agents";
import type { ToolSet, ToolPlan, ToolProgress, ToolResult } from "./tools.js";
/** For a host's interface. What these throw is ignored. */
export interface ListenerOptions {
    /** Gets all that a call's command prints, as it comes, until that is a job. */
    onOutput?: ((text: string, call: AdapterCall) => unknown) | null | undefined;
    /** Called up to four times a second, and at least every five seconds. */
    onProgress?: ((progress: ToolProgress, call: AdapterCall) => unknown) | null | undefined;
    /** Gets each result, with its `details`. */
    onResult?: ((result: ToolResult, call: AdapterCall) => unknown) | null | undefined;
}
/** For an SDK that can pause a run until the user has answered. */
export interface ApprovalOptions {
    /** Only `false` lets a call run unasked, and never one with `allow`. It is asked again if the plan of such a call changes. Default: no call needs approval. */
    needsApproval?: ((plan: ToolPlan, call: AdapterCall) => boolean | PromiseLike<boolean>) | null | undefined;
    /** Gives back what `pendingPlan` gave, for a run that goes on with another set, as in another process. Delete it in `onResult`. */
    storedPlan?: ((callId: string) => ToolPlan | null | undefined | PromiseLike<ToolPlan | null | undefined>) | null | undefined;
}
/** The plan of a call that waits for approval. It is what will run, so show this one. For a fork's call, pass the fork. */
export declare function pendingPlan(set: ToolSet, callId: string): ToolPlan | undefined;
/** A `callModelInputFilter` for Chat Completions. It moves the images of tools into a message after their results. */
export declare function moveToolImages({ modelData }: {
    modelData: ModelInputData;
}): ModelInputData;
/** One call that a model has made. */
export interface AdapterCall {
    /** The id that the SDK has for it. */
    id: string;
    /** The tool's name. */
    tool: string;
}
/** The options of `forOpenAiAgents`. */
export interface OpenAiAgentsOptions extends ApprovalOptions, ListenerOptions {
    /** Use OpenAI's strict mode for each tool whose schema allows it. Turn it off for other providers. Default: true. */
    strict?: boolean | null | undefined;
}
/** The `tools` of an `Agent`. A call's `details` are the `customData` of its output item. */
export declare function forOpenAiAgents(set: ToolSet, options?: OpenAiAgentsOptions | null | undefined): FunctionTool[];
