// Chat Completions takes no image in a tool's result, and the AI SDK would send its Base64 there as text.
import { wrapLanguageModel, type LanguageModelMiddleware } from "ai";
import { IMAGES_FOLLOW, imagesHeading } from "../content.js";

type Message = Parameters<NonNullable<LanguageModelMiddleware["transformParams"]>>[0]["params"]["prompt"][number];
type UserContent = Extract<Message, { role: "user" }>["content"];

function moveImages(message: Message): Message[] {
  if (message.role !== "tool") return [message];
  const moved: UserContent = [];
  const content = message.content.map((result) => {
    if (result.type !== "tool-result" || result.output.type !== "content") return result;
    const parts = result.output.value;
    const images = parts.filter((part) => part.type === "file").filter(({ mediaType }) => /^image\b/.test(mediaType));
    const texts = parts.filter((part) => part.type === "text").map(({ text }) => text);
    if (images.length === 0 || images.length + texts.length < parts.length) return result;
    moved.push({ type: "text", text: imagesHeading(result.toolCallId) }, ...images);
    return { ...result, output: { type: "text" as const, value: [...texts, IMAGES_FOLLOW].join("\n") } };
  });
  if (moved.length === 0) return [message];
  return [
    { ...message, content },
    { role: "user", content: moved },
  ];
}

/** Wraps a model that speaks Chat Completions. It moves the images of tools into a message after their results. */
export function withToolImages(
  model: Parameters<typeof wrapLanguageModel>[0]["model"],
): ReturnType<typeof wrapLanguageModel> {
  return wrapLanguageModel({
    model,
    middleware: { transformParams: async ({ params }) => ({ ...params, prompt: params.prompt.flatMap(moveImages) }) },
  });
}
