// From what a server sent to text for a model.
import { CALL, invoke, type CallOptions } from "../../call.js";
import { extractContent, htmlToMarkdown } from "../../index.js";
import { charsetOf } from "../../content-type.js";
import { native } from "../../native.js";
import type { Body } from "./body.js";

export interface Served extends Body {
  url: URL;
  contentType: string;
}

export interface PageText {
  text: string;
  /** The encoding in which some of its bytes were not valid. */
  invalidIn?: string;
}

export const isHtml = ({ contentType, body }: Served): boolean =>
  contentType ? /^[^;]*html/i.test(contentType) : /<(!doctype )?html/i.test(body.toString("latin1", 0, 512));

async function markdownOf(html: string, baseUrl: URL, isWhole: boolean, options: CallOptions): Promise<string> {
  if (isWhole) return htmlToMarkdown(html, { baseUrl, ...options });
  const { title, markdown } = await extractContent(html, { baseUrl, ...options });
  return title && !markdown.slice(0, 500).includes(title) ? `# ${title}\n\n${markdown}` : markdown;
}

/** `undefined` if the body is not text. */
export async function textOf(page: Served, isWhole: boolean, options: CallOptions): Promise<PageText | undefined> {
  const { body, contentType, url, isCut, isBroken } = page;
  const { text, invalidIn } = await invoke(CALL, options, (call) =>
    native.decodeServed(call, body, isHtml(page), isCut || isBroken, charsetOf(contentType)),
  );
  if (isHtml(page)) return { text: await markdownOf(text, url, isWhole, options), invalidIn };
  const isBinary = text.includes("\0") || (invalidIn && !/^text\/|json|xml|script|csv|ms-excel/i.test(contentType));
  return isBinary ? undefined : { text, invalidIn };
}
