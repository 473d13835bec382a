// A page, after its redirects and refreshes, within the limits of `fetch`.
import { ToolError } from "../runtime/failure.js";
import { anyOf } from "../runtime/stopping.js";
import { decompress, type Body } from "./body.js";
import type { ResponseHead } from "./exchange.js";
import type { CookieJar } from "./libraries.js";
import { libraries } from "./load.js";
import { refreshOf } from "./refresh.js";
import { describeNetworkError, request } from "./request.js";
import { checkUrl, routeTo, type Guard } from "./route.js";

const MAX_REDIRECTS = 5;
/** What a browser has to take from one response. */
const MAX_COOKIES = 50;
const MAX_COOKIE_BYTES = 4096;

/** What is known of a response before its body. */
export interface DownloadHead {
  /** After redirects. */
  url: URL;
  status: number;
  contentType: string;
}

export interface Download extends DownloadHead, Body {
  /** The limit that `isCut` speaks of. */
  maxBytes: number;
  /** Where the page would go on to, by a refresh that was not followed. */
  laterUrl?: URL;
}

export interface DownloadOptions extends Guard {
  signal: AbortSignal;
  timeoutMs: number;
  /** The limit on the body, both as it is sent and decompressed. */
  maxBytesOf: (head: DownloadHead) => number;
  /** It may refuse a redirect or a refresh by throwing. Its time does not count. */
  beforeOtherHost: (url: URL) => Promise<void> | undefined;
}

/** Servers send UTF-8 in an address, though headers are not meant to have it. */
const addressIn = ({ headers }: ResponseHead, name: string): string | undefined =>
  Buffer.from(headers.get(name)?.[0] ?? "", "latin1").toString() || undefined;

const locationOf = (head: ResponseHead): string | undefined =>
  [301, 302, 303, 307, 308].includes(head.status) ? addressIn(head, "location") : undefined;

function keepCookies(jar: CookieJar, { headers }: ResponseHead, url: URL): void {
  for (const cookie of headers.get("set-cookie")?.slice(0, MAX_COOKIES) ?? []) {
    if (cookie.length <= MAX_COOKIE_BYTES) jar.setCookieSync(cookie, url.href, { ignoreError: true });
  }
}

/** Resolves to the page, or to where it leads. */
async function hop(
  url: URL,
  jar: CookieJar,
  options: DownloadOptions,
): Promise<Download | { next: URL; isOwn?: boolean }> {
  const { policy, signal, maxBytesOf } = options;
  const route = await routeTo(url, options, signal);
  const describe = ({ status, headers }: ResponseHead): DownloadHead => ({
    url,
    status,
    contentType: headers.get("content-type")?.at(-1) ?? "",
  });
  const limit = (head: ResponseHead): number => (locationOf(head) ? 0 : maxBytesOf(describe(head)));
  const cookie = jar.getCookieStringSync(url.href);
  const response = await request(url, route, { policy, cookie, maxBytesOf: limit }, signal);
  keepCookies(jar, response, url);
  const location = locationOf(response);
  if (location) return { next: new URL(location, url), isOwn: route.isOwn };

  const [maxBytes, encodings] = [limit(response), response.headers.get("content-encoding")?.join() ?? ""];
  const { body, isCut, isBroken } = await decompress(response, encodings, maxBytes, signal);
  // A body that ends with its connection looks whole after a stop.
  signal.throwIfAborted();
  const page = { ...describe(response), body, isCut, isBroken, maxBytes };
  const refresh = await refreshOf(page, addressIn(response, "refresh"), signal);
  return refresh?.isRedirect ? { next: refresh.url, isOwn: route.isOwn } : { ...page, laterUrl: refresh?.url };
}

export async function download(first: URL, options: DownloadOptions): Promise<Download> {
  const { policy, signal, timeoutMs, beforeOtherHost } = options;
  const jar = new (libraries().CookieJar)(undefined, { looseMode: true });
  let [url, timeLeftMs, ownsPort] = [first, timeoutMs, options.ownsPort];
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    signal.throwIfAborted();
    const [end, began] = [new AbortController(), performance.now()];
    const [stop, timer] = [anyOf(signal, end.signal), setTimeout(() => end.abort(), Math.max(0, timeLeftMs))];
    let result;
    try {
      result = await hop(url, jar, { ...options, ownsPort, signal: stop.signal });
    } catch (error) {
      if (error instanceof ToolError) throw error;
      const cause = stop.signal.aborted ? new Error(`it took over ${Math.round(timeoutMs)} ms`) : error;
      const advice = "Check the address, or try again later";
      throw new ToolError(`Failed to fetch ${first.href}: ${describeNetworkError(cause, advice)}`);
    } finally {
      clearTimeout(timer);
      // This closes the sockets.
      end.abort();
      stop.dispose();
    }
    if (!("next" in result)) return result;
    timeLeftMs -= performance.now() - began;
    // A stranger's page must not send requests to the set's own servers.
    if (!result.isOwn) ownsPort = undefined;
    checkUrl(result.next, policy);
    if (result.next.host !== url.host) await beforeOtherHost(result.next);
    url = result.next;
  }
  throw new ToolError(`More than ${MAX_REDIRECTS} redirects, the last to ${url.href}. Try another address.`);
}
