// The options that the adapters share.
import type { ToolPlan, ToolProgress, ToolResult } from "../tools/types.js";

/** One call that a model has made. */
export interface AdapterCall {
  /** The id that the SDK has for it. */
  id: string;
  /** The tool's name. */
  tool: string;
}

/** For a host's interface. What these throw is ignored. */
export interface ListenerOptions {
  /** Gets all that a call's command prints, as it comes, until that is a job. */
  onOutput?: (text: string, call: AdapterCall) => unknown;
  /** Called up to four times a second, and at least every five seconds. */
  onProgress?: (progress: ToolProgress, call: AdapterCall) => unknown;
  /** Gets each result, with its `details`. */
  onResult?: (result: ToolResult, call: AdapterCall) => unknown;
}

/** For an SDK that can pause a run until the user has answered. */
export interface ApprovalOptions {
  /** Only `false` lets a call run unasked, and never one with `allow`. It is asked again if the plan of such a call changes. Default: no call needs approval. */
  needsApproval?: (plan: ToolPlan, call: AdapterCall) => boolean | PromiseLike<boolean>;
  /** Gives back what `pendingPlan` gave, for a run that goes on with another set, as in another process. Delete it in `onResult`. */
  storedPlan?: (callId: string) => ToolPlan | null | undefined | PromiseLike<ToolPlan | null | undefined>;
}
