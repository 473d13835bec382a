// The proxy that the environment names. undici's own reader knows no `ALL_PROXY`, and no ranges in `NO_PROXY`.
import { isIP } from "node:net";
import { isInRange } from "../runtime/addresses.js";
import { ToolError } from "../runtime/failure.js";
import { hostOf, isHttp, portOf } from "./urls.js";

export interface Proxy {
  /** It may hold a password, so no message shows it. */
  url: URL;
  /** For messages. */
  name: string;
}

/** The first that is set. Lower case goes first, as in curl. */
function variableOf(...names: string[]): { name: string; value: string } | undefined {
  const spellings = names.flatMap((name) => [name.toLowerCase(), name]);
  return spellings.map((name) => ({ name, value: process.env[name]?.trim() ?? "" })).find(({ value }) => value);
}

function covers(entry: string, host: string, port: number): boolean {
  const [, pattern = entry, onlyPort = port] =
    /^\[(.*)](?::(\d+))?$/.exec(entry) ?? /^([^:]*):(\d+)$/.exec(entry) ?? [];
  if (Number(onlyPort) !== port) return false;
  if (pattern === "*") return true;
  if (isIP(host)) return isInRange(host, pattern);
  return `.${host}`.endsWith(`.${pattern.replace(/^\*?\.?|\.$/g, "")}`);
}

/** Whether `NO_PROXY` lists `host`, which is a name or an address. */
export function isExempt(host: string, port: number): boolean {
  const entries = variableOf("NO_PROXY")?.value.toLowerCase() ?? "";
  return entries.split(/[\s,;]+/).some((entry) => entry && covers(entry, host, port));
}

export function proxyFor(target: URL): Proxy | undefined {
  const variable = variableOf(target.protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY", "ALL_PROXY");
  if (!variable || isExempt(hostOf(target), portOf(target))) return undefined;
  const { name, value } = variable;
  const address = /^\w+:\/\//.test(value) ? value : `http://${value}`;
  const url = URL.canParse(address) ? new URL(address) : undefined;
  // After a `/`, `?` or `#` in a password, the user's name would be taken for the host.
  if (url && isHttp(url) && !(url.pathname + url.search + url.hash).includes("@")) {
    return { url, name: `proxy in ${name}` };
  }
  const fault = /^socks/i.test(url?.protocol ?? "") ? "names a SOCKS proxy, which fetch cannot use" : "is not valid";
  throw new ToolError(
    `${name} ${fault}. Ask the user to set it to an HTTP proxy, as in http://user:password@host:port with special characters percent-encoded, or to list this host in NO_PROXY.`,
  );
}
