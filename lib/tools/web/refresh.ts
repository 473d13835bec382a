// Whether a page's refresh is a redirect.
import type { PageRefresh } from "../../binding.js";
import { CALL, invoke, type CallOptions } from "../../call.js";
import { charsetOf } from "../../content-type.js";
import { native } from "../../native.js";
import { ignoring } from "../runtime/failure.js";
import { isHtml, type Served } from "./text.js";
import { isHttp } from "./urls.js";

/** In this time nobody reads the page. */
const MAX_REDIRECT_SECONDS = 1;
/** A page with less text than this only says that it has moved. */
const MIN_CONTENT_BYTES = 400;

const withoutHash = ({ href }: URL): string => href.replace(/#.*/, "");

/** `undefined` unless the page leads to another. */
export async function refreshOf(
  page: Served & { status: number },
  header: string | undefined,
  signal: AbortSignal,
): Promise<{ url: URL; isRedirect: boolean } | undefined> {
  const html = isHtml(page) ? page.body : undefined;
  if (page.status >= 300 || (!html && !header)) return undefined;
  const refresh = await invoke<CallOptions, PageRefresh | null | undefined>(CALL, { signal }, (call) =>
    native.findRefresh(call, html ?? Buffer.alloc(0), page.url.href, charsetOf(page.contentType), header),
  ).catch(ignoring("ERR_LIMIT", "ERR_INVALID_ARG_VALUE"));
  if (!refresh || !URL.canParse(refresh.url)) return undefined;
  const url = new URL(refresh.url);
  if (withoutHash(url) === withoutHash(page.url)) return undefined;
  // In `<noscript>`, it leads to a page that asks for scripts.
  const isPrompt = refresh.seconds <= MAX_REDIRECT_SECONDS && !refresh.isForNoScript && isHttp(url);
  return { url, isRedirect: isPrompt || (html ? refresh.textBytes : page.body.length) < MIN_CONTENT_BYTES };
}
