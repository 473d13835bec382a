// The parts of a result.
import type { ToolContent, ToolResult } from "../tools/types.js";

export const textOf = ({ content }: ToolResult): string => content[0].text;

export const imagesOf = ({ content }: ToolResult): Extract<ToolContent, { type: "image" }>[] =>
  content.filter((part) => part.type === "image");

/** For an SDK whose errors are text alone. */
export const errorTextOf = (result: ToolResult): string =>
  textOf(result) + (imagesOf(result).length > 0 ? "\n[Its images cannot be shown.]" : "");

/** Stands in a result whose images have been moved. */
export const IMAGES_FOLLOW = "[Its images follow the results.]";

/** Stands before the moved images, which would otherwise pass for the user's. */
export const imagesHeading = (callId: string): string => `Output of tool call ${callId}, not from the user:`;
