// Runs a call with the host's listeners on it.
import type { ToolCallOptions, ToolResult } from "../../tools/types.js";
import type { AdapterCall, ListenerOptions } from "../types.js";

export async function withListeners(
  { onOutput, onProgress, onResult }: ListenerOptions,
  call: AdapterCall,
  run: (listeners: ToolCallOptions) => Promise<ToolResult>,
): Promise<ToolResult> {
  const result = await run({
    onOutput: onOutput && ((text) => onOutput(text, call)),
    onProgress: onProgress && ((progress) => onProgress(progress, call)),
  });
  // The call has done its work, so the model has to hear of it whatever the listener does.
  (async () => onResult?.(result, call))().catch(() => {});
  return result;
}
