// Which addresses `fetch` may connect to.
import { BlockList, isIP } from "node:net";
import { codedError, show } from "../../errors.js";
import { checkHost, refusalOf } from "../sandbox/hosts.js";
import type { ToolSandbox } from "../sandbox/sandbox.js";
import { ToolError } from "./failure.js";

export type Resolver = (hostname: string) => Promise<readonly string[]> | readonly string[];

/** Some VPNs answer every name with an address of this range, and connect to the real one themselves. */
export const VPN_RANGE = "198.18.0.0/15";
export const EVERY_ADDRESS = "0.0.0.0/0";
/** The IPv4 ranges that are not the public internet. A `BlockList` applies them to IPv4-mapped addresses too. */
// prettier-ignore
const SPECIAL_IPV4 = [
  "0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16", "172.16.0.0/12", "192.0.0.0/24",
  "192.168.0.0/16", VPN_RANGE, "224.0.0.0/3",
];
/** Global unicast, and the two forms that carry an IPv4 address: mapped, and NAT64. */
const PUBLIC_IPV6 = ["2000::/3", "::ffff:0:0/96", "64:ff9b::/96"];
/** Teredo and 6to4, which tunnel to any IPv4 address. */
const TUNNELS = ["2001::/32", "2002::/16"];

const familyOf = (address: string): "ipv4" | "ipv6" => (isIP(address) === 4 ? "ipv4" : "ipv6");

/** False if `range` is neither an address nor a range. */
function addRange(list: BlockList, range: string): boolean {
  const [, address = "", bits] = /^([^/]*)(?:\/(\d{1,3}))?$/.exec(range) ?? [];
  const width = isIP(address) === 4 ? 32 : 128;
  if (!isIP(address) || Number(bits) > width) return false;
  list.addSubnet(address, Number(bits ?? width), familyOf(address));
  return true;
}

function blockListOf(ranges: readonly string[]): BlockList {
  const list = new BlockList();
  const bad = ranges.find((range) => !addRange(list, range));
  if (bad === undefined) return list;
  const expected = "an IP address or a range such as 10.0.0.0/8";
  throw codedError("ERR_INVALID_ARG_VALUE", `Invalid allowAddresses: expected ${expected}, got ${show(bad)}`);
}

export function isInRange(address: string, range: string): boolean {
  const list = new BlockList();
  return isIP(address) !== 0 && addRange(list, range) && list.check(address, familyOf(address));
}

/** A connection to no address in particular goes to this machine too. */
export const isLoopback = (address: string): boolean =>
  ["127.0.0.0/8", "::1", "0.0.0.0", "::"].some((range) => isInRange(address, range));

export const isVpnStandIn = (address: string): boolean => isInRange(address, VPN_RANGE);

const throughNat64 = (range: string): string =>
  `64:ff9b::${range.replace(/\d+$/, (bits) => String(96 + Number(bits)))}`;

async function systemResolver(hostname: string): Promise<string[]> {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- slow to load, and seldom needed
  const dns = require("node:dns") as typeof import("node:dns");
  return (await dns.promises.lookup(hostname, { all: true })).map(({ address }) => address);
}

/** Made at the first `fetch`, and not at each start or fork. */
let lists: { special: BlockList; publicIpv6: BlockList } | undefined;

export class AddressPolicy {
  readonly #allowed: BlockList;
  readonly #resolver: Resolver;
  /** The user has turned the guard off. */
  readonly permitsAnyAddress: boolean;

  constructor(
    allowed: readonly string[],
    resolver: Resolver = systemResolver,
    private readonly sandbox?: ToolSandbox,
  ) {
    this.#allowed = blockListOf(allowed);
    this.#resolver = resolver;
    this.permitsAnyAddress = allowed.includes(EVERY_ADDRESS);
  }

  /** It throws for a name or an address that may not even be looked up. */
  checkHost(host: string, port: number): void {
    if (this.sandbox) checkHost(host, port, this.sandbox);
  }

  /** With a sandbox both have to agree, but for an address that the sandbox has been given. */
  permits(address: string, port: number): boolean {
    if (!isIP(address)) return false;
    const policy = this.sandbox?.policy;
    if (!policy) return this.#isPublicOrAllowed(address);
    return (
      policy.allowsAddress(address, port) && (policy.allowsHost(address, port) || this.#isPublicOrAllowed(address))
    );
  }

  /** Whether `allowAddresses` has it. */
  isListed(address: string): boolean {
    return isIP(address) !== 0 && this.#allowed.check(address, familyOf(address));
  }

  /** The end of a sentence of advice. A sandbox takes no ranges. */
  howToAllow(range: string): string {
    return this.sandbox ? "" : `, or ask the user to allow ${range} with allowAddresses or --allow-address`;
  }

  /** For a host none of whose addresses it permits. */
  refusal(host: string, address: string, port: number): ToolError {
    if (this.sandbox) return refusalOf(address, port, this.sandbox, host);
    return new ToolError(
      `Refused: ${host} is a loopback, private or link-local address (${address}). Only the user can allow it.`,
    );
  }

  #isPublicOrAllowed(address: string): boolean {
    const family = familyOf(address);
    if (this.isListed(address)) return true;
    lists ??= {
      special: blockListOf([...SPECIAL_IPV4, ...SPECIAL_IPV4.map(throughNat64), ...TUNNELS]),
      publicIpv6: blockListOf(PUBLIC_IPV6),
    };
    return !lists.special.check(address, family) && (family === "ipv4" || lists.publicIpv6.check(address, family));
  }

  /** IPv4 first, so that a refusal names the same address on every system. */
  async resolve(hostname: string): Promise<string[]> {
    const addresses = isIP(hostname) ? [hostname] : [...(await this.#resolver(hostname))];
    return addresses.sort((a, b) => isIP(a) - isIP(b));
  }
}
