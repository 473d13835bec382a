import type { MarkdownOptions } from "../binding.js";
import { invoke, type CallOptions } from "../call.js";
import { codedError, invalidType } from "../errors.js";
import { native } from "../native.js";

/** The options of `htmlToMarkdown`. */
export interface HtmlToMarkdownOptions extends MarkdownOptions, CallOptions {
  /** The page's address. Links and images are resolved against it, and against the page's `<base>`. */
  baseUrl?: string | URL | undefined;
}

function checkBaseUrl(baseUrl: HtmlToMarkdownOptions["baseUrl"]): string | undefined {
  if (baseUrl == null) return undefined;
  if (typeof baseUrl !== "string" && !(baseUrl instanceof URL)) throw invalidType("baseUrl", "a string or a URL");
  if (URL.canParse(".", String(baseUrl))) return new URL(baseUrl).href;
  throw codedError("ERR_INVALID_ARG_VALUE", "Invalid baseUrl: expected an absolute URL, such as https://example.com/");
}

/** Converts a page, or a fragment of one, to GitHub-flavoured Markdown. */
export function htmlToMarkdown(html: string, options: HtmlToMarkdownOptions = {}): Promise<string> {
  return invoke(options, (call) => {
    if (typeof html !== "string") throw invalidType("html", "a string");
    return native.htmlToMarkdown(call, html, options, checkBaseUrl(options.baseUrl));
  });
}
