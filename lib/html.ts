import { types } from "node:util";
import type { Call as NativeCall, ExtractedContent, MarkdownOptions } from "./binding.js";
import { CALL, invoke, type CallOptions } from "./call.js";
import { charsetOf } from "./content-type.js";
import { codedError, invalidType, show } from "./errors.js";
import { native } from "./native.js";
import type { Schema } from "./options/check.js";
import { either, flag, oneOf, string, url } from "./options/rules.js";

/** A page or a fragment of one, as text or as the bytes that were served. */
export type Html = string | Uint8Array | ArrayBuffer;

/** The options of `htmlToMarkdown` and `extractContent`. */
export interface HtmlToMarkdownOptions extends MarkdownOptions, CallOptions {
  /** The page's address. Links and images are resolved against it, and against the page's `<base>`. */
  baseUrl?: string | URL | undefined;
  /** The `Content-Type` header. For bytes with no byte-order mark, its `charset` overrides the page's `<meta>`. */
  contentType?: string | null | undefined;
}

const HTML_TO_MARKDOWN: Schema<HtmlToMarkdownOptions> = {
  baseUrl: either(string, url),
  cleanContent: flag,
  skipImages: flag,
  links: oneOf("markdown", "text"),
  contentType: string,
  ...CALL,
};

function checkBaseUrl(baseUrl: HtmlToMarkdownOptions["baseUrl"]): string | undefined {
  if (baseUrl == null) return undefined;
  if (URL.canParse(".", String(baseUrl))) return new URL(baseUrl).href;
  throw codedError(
    "ERR_INVALID_ARG_VALUE",
    `Invalid baseUrl: expected an absolute URL, such as https://example.com/, got ${show(String(baseUrl))}`,
  );
}

function checkHtml(html: Html): string | Uint8Array {
  if (typeof html === "string" || types.isUint8Array(html)) return html;
  if (types.isAnyArrayBuffer(html)) return new Uint8Array(html);
  throw invalidType("html", "a string, a Buffer, a Uint8Array or an ArrayBuffer");
}

function convert<T>(
  start: (
    call: NativeCall,
    html: string | Uint8Array,
    options: MarkdownOptions,
    baseUrl?: string,
    charset?: string,
  ) => Promise<T>,
  html: Html,
  options: HtmlToMarkdownOptions,
): Promise<T> {
  return invoke(HTML_TO_MARKDOWN, options, (call, options) =>
    start(call, checkHtml(html), options, checkBaseUrl(options.baseUrl), charsetOf(options.contentType)),
  );
}

/** Converts a page, or a fragment of one, to GitHub-flavoured Markdown. */
export function htmlToMarkdown(html: Html, options: HtmlToMarkdownOptions = {}): Promise<string> {
  return convert(native.htmlToMarkdown, html, options);
}

/** Gives a page's own content as Markdown, without what surrounds it, and the page's metadata. */
export function extractContent(html: Html, options: HtmlToMarkdownOptions = {}): Promise<ExtractedContent> {
  return convert(native.extractContent, html, options);
}
