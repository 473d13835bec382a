// The rules for what every adapter takes.
import { codedError } from "../errors.js";
import { checkArgument, type Schema } from "../options/check.js";
import { callback, type Rule } from "../options/rules.js";
import type { ToolSet } from "../tools/types.js";
import type { ApprovalOptions, ListenerOptions } from "./types.js";

export const LISTENERS: Schema<ListenerOptions> = { onOutput: callback, onProgress: callback, onResult: callback };

export const APPROVAL: Schema<ApprovalOptions> = { needsApproval: callback, storedPlan: callback };

const toolSet: Rule<ToolSet> = {
  takes: "a set from createTools",
  accepts: (value) => Array.isArray((value as ToolSet).tools),
};

export const checkSet = (set: ToolSet): ToolSet => checkArgument("set", toolSet, set);

export function checkApproval({ needsApproval, storedPlan }: ApprovalOptions): void {
  if (storedPlan && !needsApproval) throw codedError("ERR_INVALID_ARG_VALUE", "storedPlan needs needsApproval");
}
