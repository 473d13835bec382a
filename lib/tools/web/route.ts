// The guard: whether an address may be fetched, and by which way.
import { isIP } from "node:net";
import { EVERY_ADDRESS, isLoopback, isVpnStandIn, VPN_RANGE, type AddressPolicy } from "../runtime/addresses.js";
import { ToolError } from "../runtime/failure.js";
import { unlessStopped } from "../runtime/stopping.js";
import { isExempt, proxyFor, type Proxy } from "./proxy.js";
import { hostOf, isHttp, nameToResolve, portOf } from "./urls.js";

/** Where only the proxy can resolve names, a look-up may get no answer at all. */
const LOOKUP_BEHIND_PROXY_MS = 3000;
/** One label, or a domain that is kept for private networks. */
const LOCAL_NAME = /^[^.]*$|\.(localhost|localdomain|local|internal|intranet|corp|home|lan|arpa)$/;

export type Route = {
  /** The host's real address is unknown, so only its certificate vouches for it. */
  needsCertificate?: boolean;
  /** It leads to a server of the set's own. */
  isOwn?: boolean;
} & ({ addresses: string[]; proxy?: undefined } | { proxy: Proxy });

export interface Guard {
  policy: AddressPolicy;
  /** Whether the set's own commands hold this port of a loopback address. */
  ownsPort?: (address: string, port: number, signal: AbortSignal) => Promise<boolean>;
}

/** It throws if the sandbox refuses the address, so that nobody is asked about it. */
export function checkUrl(url: URL, policy: AddressPolicy): void {
  if (isHttp(url)) policy.checkHost(hostOf(url), portOf(url));
}

const canBeVouchedFor = (url: URL): boolean =>
  url.protocol === "https:" && !isIP(hostOf(url)) && !LOCAL_NAME.test(hostOf(url));

function refusalOf(url: URL, address: string, policy: AddressPolicy): ToolError {
  const host = hostOf(url);
  if (!isVpnStandIn(address) || isIP(host) || LOCAL_NAME.test(host)) {
    return policy.refusal(nameToResolve(url), address, portOf(url));
  }
  const remedy = policy.howToAllow(VPN_RANGE);
  return new ToolError(
    `Refused: ${host} resolves to ${address}, a stand-in that VPNs give for any host. Use https, where the certificate vouches for the host${remedy}.`,
  );
}

async function directRoute(url: URL, found: string[], guard: Guard, signal: AbortSignal): Promise<Route> {
  const [{ policy, ownsPort }, port] = [guard, portOf(url)];
  if (found.length === 0) throw new ToolError(`${hostOf(url)} has no address. Check the spelling.`);
  const addresses = found.filter((address) => policy.permits(address, port));
  if (addresses.length > 0) return { addresses };
  if (canBeVouchedFor(url) && found.some(isVpnStandIn)) {
    return { addresses: found.filter(isVpnStandIn), needsCertificate: true };
  }
  for (const local of found.filter(isLoopback)) {
    // Servers print the address that they listen on, which may be none in particular.
    const address = { "0.0.0.0": "127.0.0.1", "::": "::1" }[local] ?? local;
    if (await ownsPort?.(address, port, signal)) return { addresses: [address], isOwn: true };
  }
  const refusal = refusalOf(url, found[0]!, policy);
  if (ownsPort && isLoopback(found[0]!) && process.platform === "linux") {
    refusal.message += " A job's own server needs no permission once it listens: wait for its port with job.";
  }
  throw refusal;
}

async function lookUpBehindProxy(url: URL, policy: AddressPolicy, signal: AbortSignal): Promise<string[]> {
  let timer: NodeJS.Timeout | undefined;
  const silence = new Promise<string[]>((resolve) => {
    if (canBeVouchedFor(url)) timer = setTimeout(resolve, LOOKUP_BEHIND_PROXY_MS, []);
  });
  const answer = policy.resolve(nameToResolve(url)).catch(() => []);
  return unlessStopped(Promise.race([answer, silence]), signal).finally(() => clearTimeout(timer));
}

function unresolvedRoute(url: URL, proxy: Proxy, policy: AddressPolicy): Route {
  if (canBeVouchedFor(url)) return { proxy, needsCertificate: true };
  if (policy.permitsAnyAddress) return { proxy };
  const advice = LOCAL_NAME.test(hostOf(url))
    ? "Check the spelling"
    : "Use https, where its certificate vouches for it";
  throw new ToolError(
    `Refused: ${hostOf(url)} has no address on this machine, so the ${proxy.name} might take it to a private one. ${advice}${policy.howToAllow(EVERY_ADDRESS)}.`,
  );
}

export async function routeTo(url: URL, guard: Guard, signal: AbortSignal): Promise<Route> {
  if (!isHttp(url)) {
    throw new ToolError(`fetch takes only http and https, not ${url.protocol}. For a local file, use read.`);
  }
  const [{ policy }, host, port] = [guard, hostOf(url), portOf(url)];
  policy.checkHost(host, port);
  // A proxy's loopback is not this machine's.
  const proxy = isLoopback(host) || /(^|\.)localhost$/.test(host) ? undefined : proxyFor(url);
  if (!proxy) return directRoute(url, await unlessStopped(policy.resolve(nameToResolve(url)), signal), guard, signal);

  const found = await lookUpBehindProxy(url, policy, signal);
  if (found.length === 0) return unresolvedRoute(url, proxy, policy);
  // What a job or a sandbox's `ports` opens on this machine is not open on the proxy's.
  const isOnlyOursHere = (address: string): boolean => isLoopback(address) && !policy.isListed(address);
  const isDirect = found.every((address) => isExempt(address, port) || isOnlyOursHere(address));
  if (isDirect) return directRoute(url, found, guard, signal);
  // The proxy picks the address, so all have to pass.
  const unsure = found.filter((address) => !policy.permits(address, port) || isOnlyOursHere(address));
  const refused = unsure.find((address) => !isVpnStandIn(address) || !canBeVouchedFor(url));
  if (refused !== undefined) throw refusalOf(url, refused, policy);
  return { proxy, needsCertificate: unsure.length > 0 };
}
