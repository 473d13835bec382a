// One GET, with its redirects, within the limits of `fetch`.
import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import { isIP } from "node:net";
import { pipeline, type Readable } from "node:stream";
import { urlToHttpOptions } from "node:url";
import type { AddressPolicy } from "./addresses.js";
import { codeOf, ToolError } from "./failure.js";
import { anyOf } from "./stopping.js";

const MAX_BYTES = 10 * 2 ** 20;
const MAX_REDIRECTS = 5;
const UNREACHABLE = ["ECONNREFUSED", "ENETUNREACH", "EHOSTUNREACH", "EADDRNOTAVAIL"];

const HEADERS = {
  "user-agent": "Mozilla/5.0 (compatible; agent-natives)",
  accept: "text/markdown, text/html;q=0.9, */*;q=0.8",
  "accept-encoding": "gzip, br",
};

export interface Download {
  /** After redirects. */
  url: URL;
  status: number;
  contentType: string;
  body: Buffer;
  /** The body went on past the limit on size. */
  isCut: boolean;
}

const isHttp = ({ protocol }: URL): boolean => protocol === "http:" || protocol === "https:";
const portOf = ({ port, protocol }: URL): number => Number(port || (protocol === "http:" ? 80 : 443));

/** It throws if the sandbox refuses the address, so that nobody is asked about it. */
export function checkUrl(url: URL, policy: AddressPolicy): void {
  if (isHttp(url)) policy.checkHost(hostOf(url), portOf(url));
}

/** It connects to the very address that was checked, so a name cannot resolve to another in between. */
async function request(url: URL, policy: AddressPolicy, signal: AbortSignal): Promise<IncomingMessage> {
  if (!isHttp(url)) {
    throw new ToolError(`fetch takes only http and https, not ${url.protocol}. For a local file, use read.`);
  }
  /* eslint-disable-next-line @typescript-eslint/no-require-imports -- slow to load, and seldom needed */
  const { get } = (url.protocol === "http:" ? require("node:http") : require("node:https")) as typeof import("https");
  checkUrl(url, policy);
  const hostname = url.hostname.replace(/^\[|\]$/g, "");
  signal.throwIfAborted();
  const addresses = await Promise.race([policy.resolve(hostname), once(signal, "abort").then(() => [])]);
  signal.throwIfAborted();
  if (addresses.length === 0) throw new ToolError(`${hostname} has no address. Check the spelling.`);
  let failure: unknown;
  const { path, auth } = urlToHttpOptions(url);
  const headers = { ...HEADERS, host: url.host };
  const options = { port: url.port, path, auth, headers, servername: isIP(hostname) ? "" : hostname, signal };
  for (const host of addresses.filter((address) => policy.permits(address, portOf(url)))) {
    try {
      return await new Promise((resolve, reject) => {
        const sent = get({ ...options, host, agent: false }, resolve).on("error", reject);
        // An unasked-for upgrade closes the request with neither a response nor an error.
        sent.on("close", () => reject(new Error("the server closed the connection")));
      });
    } catch (error) {
      if (!UNREACHABLE.includes(codeOf(error) ?? "")) throw error;
      failure = error;
    }
  }
  throw failure ?? policy.refusal(hostname, addresses[0]!, portOf(url));
}

function decompressed(response: IncomingMessage): Readable {
  const encoding = response.headers["content-encoding"]?.toLowerCase();
  if (encoding !== "br" && encoding !== "gzip" && encoding !== "x-gzip" && encoding !== "deflate") return response;
  /* eslint-disable-next-line @typescript-eslint/no-require-imports -- as above */
  const zlib = require("node:zlib") as typeof import("node:zlib");
  // A failure reaches whoever reads the result.
  return pipeline(response, encoding === "br" ? zlib.createBrotliDecompress() : zlib.createUnzip(), () => {});
}

async function readBody(response: IncomingMessage): Promise<Pick<Download, "body" | "isCut">> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of decompressed(response) as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    if ((size += chunk.length) > MAX_BYTES) break;
  }
  return { body: Buffer.concat(chunks, Math.min(size, MAX_BYTES)), isCut: size > MAX_BYTES };
}

/** Resolves to the page, or to where it redirects. */
async function hop(url: URL, policy: AddressPolicy, signal: AbortSignal): Promise<Download | URL> {
  const response = await request(url, policy, signal);
  try {
    const { statusCode: status = 0, headers } = response;
    if ([301, 302, 303, 307, 308].includes(status) && headers.location) {
      return new URL(Buffer.from(headers.location, "latin1").toString(), url);
    }
    const content = await readBody(response);
    // A body that ends with its connection looks whole after a stop.
    signal.throwIfAborted();
    return { url, status, contentType: headers["content-type"] ?? "", ...content };
  } finally {
    response.destroy();
  }
}

/** `beforeOtherHost` may refuse a redirect by throwing. Its time does not count. */
export async function download(
  first: URL,
  policy: AddressPolicy,
  signal: AbortSignal,
  timeoutMs: number,
  beforeOtherHost: (url: URL) => Promise<void> | undefined,
): Promise<Download> {
  let [url, timeLeftMs] = [first, timeoutMs];
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    signal.throwIfAborted();
    const [timeout, began] = [new AbortController(), performance.now()];
    const [stop, timer] = [anyOf(signal, timeout.signal), setTimeout(() => timeout.abort(), Math.max(0, timeLeftMs))];
    let next;
    try {
      next = await hop(url, policy, stop.signal);
    } catch (error) {
      if (error instanceof ToolError) throw error;
      const why = stop.signal.aborted ? `it took over ${Math.round(timeoutMs)} ms` : (error as Error).message;
      throw new ToolError(`Failed to fetch ${first.href}: ${why}. Check the address, or try again later.`);
    } finally {
      clearTimeout(timer);
      stop.dispose();
    }
    if (!(next instanceof URL)) return next;
    timeLeftMs -= performance.now() - began;
    checkUrl(next, policy);
    if (next.host !== url.host) await beforeOtherHost(next);
    url = next;
  }
  throw new ToolError(`More than ${MAX_REDIRECTS} redirects, the last to ${url.href}. Try another address.`);
}

/** As a host's rule gets it, so that each has one spelling. */
export function hostOf({ hostname }: URL): string {
  const [, high, low] = /^\[::ffff:(\w{1,4}):(\w{1,4})]$/.exec(hostname) ?? [];
  if (high && low) return Buffer.from(high.padStart(4, "0") + low.padStart(4, "0"), "hex").join(".");
  return hostname.replace(/^\[|\]$|\.+$/g, "");
}
