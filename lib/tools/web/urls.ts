import { unescape } from "node:querystring";

export const isHttp = ({ protocol }: URL): boolean => protocol === "http:" || protocol === "https:";

export const portOf = ({ port, protocol }: URL): number => Number(port || (protocol === "http:" ? 80 : 443));

/** As a host's rule gets it, so that each has one spelling. */
export function hostOf({ hostname }: URL): string {
  const [, high, low] = /^\[::ffff:(\w{1,4}):(\w{1,4})]$/.exec(hostname) ?? [];
  if (high && low) return Buffer.from(high.padStart(4, "0") + low.padStart(4, "0"), "hex").join(".");
  return hostname.replace(/^\[|\]$|(?<!\.)\.+$/g, "");
}

/** As a resolver gets it: a final dot keeps it from trying the local domains. */
export const nameToResolve = ({ hostname }: URL): string => hostname.replace(/^\[|\]$/g, "");

export function basicAuthorization({ username, password }: URL): string | undefined {
  if (!username && !password) return undefined;
  return `Basic ${Buffer.from(unescape(`${username}:${password}`)).toString("base64")}`;
}
