// Chat Completions takes no image in a tool's result, and the Agents SDK drops it there without a word.
import type { AgentInputItem, ModelInputData } from "@openai/agents";
import { IMAGES_FOLLOW, imagesHeading } from "../content.js";

/** A tool cannot tell which API a run uses. Without this, a model would be left to make the image up. */
export const MAY_BE_DROPPED = "[If you see no image, this API has dropped it.]";

type UserContent = Exclude<Extract<AgentInputItem, { role: "user" }>["content"], string>;

/** A `callModelInputFilter` for Chat Completions. It moves the images of tools into a message after their results. */
export function moveToolImages({ modelData }: { modelData: ModelInputData }): ModelInputData {
  let moved: UserContent = [];
  const input = modelData.input.flatMap((item, index, items): AgentInputItem[] => {
    if (item.type !== "function_call_result") return [item];
    const parts = Array.isArray(item.output) ? item.output : [];
    const images = parts.filter((part) => part.type === "input_image");
    if (images.length > 0) {
      moved.push({ type: "input_text", text: imagesHeading(item.callId) }, ...images);
      const rest = parts
        .filter((part) => part.type !== "input_image")
        .map((part) => (part.type === "input_text" ? { ...part, text: part.text.replace(MAY_BE_DROPPED, "") } : part));
      item = { ...item, output: [...rest, { type: "input_text" as const, text: IMAGES_FOLLOW }] };
    }
    // The API wants all the results of one reply before any other message.
    if (moved.length === 0 || items[index + 1]?.type === "function_call_result") return [item];
    const content = moved;
    moved = [];
    return [item, { role: "user", content }];
  });
  return { ...modelData, input };
}
