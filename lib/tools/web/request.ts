// One GET along a route: direct, through a proxy, or through a proxy's tunnel.
import type { Socket } from "node:net";
import type { AddressPolicy } from "../runtime/addresses.js";
import { codeOf, ToolError } from "../runtime/failure.js";
import { unlessStopped } from "../runtime/stopping.js";
import { acceptedEncodings, type Body } from "./body.js";
import { askForTunnel, get, type ResponseHead } from "./exchange.js";
import type { Proxy } from "./proxy.js";
import type { Route } from "./route.js";
import { connectToAny, secure } from "./sockets.js";
import { basicAuthorization, hostOf, nameToResolve, portOf } from "./urls.js";

const USER_AGENT = "Mozilla/5.0 (compatible; agent-natives)";
const ACCEPT = "text/markdown, text/html;q=0.9, */*;q=0.8";
const UNKNOWN_AUTHORITY = /SELF_SIGNED|UNABLE_TO_(GET_ISSUER|VERIFY_LEAF)|CERT_UNTRUSTED/;

interface RequestOptions {
  /** Its resolver finds the proxy. */
  policy: AddressPolicy;
  cookie: string;
  maxBytesOf: (head: ResponseHead) => number;
}

/** The cause, and what to try. */
export function describeNetworkError(error: unknown, otherAdvice: string): string {
  const advice = UNKNOWN_AUTHORITY.test(String(codeOf(error)))
    ? "If this network has a certificate authority of its own, ask the user to set NODE_EXTRA_CA_CERTS to its PEM file and restart"
    : otherAdvice;
  return `${(error as Error).message.trim()}. ${advice}.`;
}

const proxyHeaders = ({ url }: Proxy) => ({ "user-agent": USER_AGENT, "proxy-authorization": basicAuthorization(url) });

function proxyRefusal({ name }: Proxy, status: number, target: URL): ToolError {
  return new ToolError(
    status === 407
      ? `The ${name} answered 407: it wants a valid user and password. Ask the user to put them there, as in http://user:password@host:port. Only Basic authentication works.`
      : `The ${name} answered ${status} for ${target.host}. Check the address, or ask the user whether the proxy allows it.`,
  );
}

/** The user has chosen the proxy, so it may have any address. For https, the socket is a tunnel to `target`. */
async function connectToProxy(proxy: Proxy, target: URL, policy: AddressPolicy, signal: AbortSignal): Promise<Socket> {
  const { url, name } = proxy;
  let [socket, status]: [Socket?, number?] = [];
  try {
    socket = await connectToAny(await unlessStopped(policy.resolve(nameToResolve(url)), signal), portOf(url), signal);
    if (url.protocol === "https:") socket = await secure(socket, hostOf(url), signal);
    if (target.protocol === "http:") return socket;
    status = await askForTunnel(socket, `${target.hostname}:${portOf(target)}`, proxyHeaders(proxy));
  } catch (error) {
    signal.throwIfAborted();
    throw new ToolError(`Failed to use the ${name}: ${describeNetworkError(error, "Ask the user to check it")}`);
  }
  if (status >= 200 && status < 300) return socket;
  throw proxyRefusal(proxy, status, target);
}

/** Its sockets stay open until `signal` aborts. */
export async function request(
  url: URL,
  route: Route,
  { policy, cookie, maxBytesOf }: RequestOptions,
  signal: AbortSignal,
): Promise<ResponseHead & Body> {
  let socket = await (route.proxy
    ? connectToProxy(route.proxy, url, policy, signal)
    : connectToAny(route.addresses, portOf(url), signal));
  if (url.protocol === "https:") socket = await secure(socket, hostOf(url), signal, route.needsCertificate);
  const forwarder = url.protocol === "http:" ? route.proxy : undefined;
  const headers = {
    host: url.host,
    "user-agent": USER_AGENT,
    accept: ACCEPT,
    "accept-encoding": acceptedEncodings(),
    authorization: basicAuthorization(url),
    cookie: cookie || undefined,
    ...(forwarder && proxyHeaders(forwarder)),
  };
  const response = await get(socket, (forwarder ? url.origin : "") + url.pathname + url.search, headers, maxBytesOf);
  if (forwarder && response.status === 407) throw proxyRefusal(forwarder, 407, url);
  return response;
}
