// One GET, with its redirects, within the limits of `fetch`.
import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import { isIP } from "node:net";
import { pipeline, type Readable } from "node:stream";
import { urlToHttpOptions } from "node:url";
import type { AddressPolicy } from "./addresses.js";
import { codeOf, ToolError } from "./failure.js";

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

/** It connects to the very address that was checked, so a name cannot resolve to another in between. */
async function request(url: URL, policy: AddressPolicy, signal: AbortSignal): Promise<IncomingMessage> {
  if (url.protocol !== "http:" && url.protocol !== "https:") {
    throw new ToolError(`fetch takes only http and https, not ${url.protocol}. For a local file, use read.`);
  }
  /* eslint-disable-next-line @typescript-eslint/no-require-imports -- slow to load, and seldom needed */
  const { get } = (url.protocol === "http:" ? require("node:http") : require("node:https")) as typeof import("https");
  const hostname = url.hostname.replace(/^\[|\]$/g, "");
  signal.throwIfAborted();
  const addresses = await Promise.race([policy.resolve(hostname), once(signal, "abort").then(() => [])]);
  signal.throwIfAborted();
  let failure: unknown = new ToolError(
    addresses.length === 0
      ? `${hostname} has no address. Check the spelling.`
      : `Refused: ${hostname} is a loopback, private or link-local address (${addresses[0]}). Only the user can allow it.`,
  );
  const { path, auth } = urlToHttpOptions(url);
  const headers = { ...HEADERS, host: url.host };
  const options = { port: url.port, path, auth, headers, servername: isIP(hostname) ? "" : hostname, signal };
  for (const host of addresses.filter((address) => policy.permits(address))) {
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
  throw failure;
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

async function follow(url: URL, policy: AddressPolicy, signal: AbortSignal): Promise<Download> {
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const response = await request(url, policy, signal);
    try {
      const { statusCode: status = 0, headers } = response;
      if (![301, 302, 303, 307, 308].includes(status) || !headers.location) {
        const content = await readBody(response);
        // A body that ends with its connection looks whole after a stop.
        signal.throwIfAborted();
        return { url, status, contentType: headers["content-type"] ?? "", ...content };
      }
      url = new URL(Buffer.from(headers.location, "latin1").toString(), url);
    } finally {
      response.destroy();
    }
  }
  throw new ToolError(`More than ${MAX_REDIRECTS} redirects, the last to ${url.href}. Try another address.`);
}

export async function download(
  url: URL,
  policy: AddressPolicy,
  signal: AbortSignal,
  timeoutMs: number,
): Promise<Download> {
  signal.throwIfAborted();
  const controller = new AbortController();
  const stop = (): void => controller.abort();
  const timer = setTimeout(stop, timeoutMs);
  signal.addEventListener("abort", stop);
  try {
    return await follow(url, policy, controller.signal);
  } catch (error) {
    if (error instanceof ToolError) throw error;
    const why = controller.signal.aborted ? `it took over ${Math.round(timeoutMs)} ms` : (error as Error).message;
    throw new ToolError(`Failed to fetch ${url.href}: ${why}. Check the address, or try again later.`);
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", stop);
  }
}
