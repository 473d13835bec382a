// Keeps `fetch` to the hosts that a command may reach.
import { isIP } from "node:net";
import type { SandboxGrant } from "../../index.js";
import { ToolError } from "../runtime/failure.js";
import { howToAsk, quoted } from "./asking.js";
import type { ToolSandbox } from "./sandbox.js";

const LOOPBACK = ["127.0.0.1", "::1"];

const withPort = (host: string, port: number): string => `${isIP(host) === 6 ? `[${host}]` : host}:${port}`;

function grantFor(host: string, port: number): SandboxGrant {
  if (host === "localhost" || LOOPBACK.includes(host)) return { ports: [port] };
  return { hosts: [withPort(host, port)] };
}

/** `host` is a name or an address. `name` is what has resolved to it. */
export function refusalOf(host: string, port: number, { policy, asking }: ToolSandbox, name = host): ToolError {
  const grant = grantFor(host, port);
  // As a command is told, such as one that waits for its server.
  if (grant.ports && name === host && policy.isPortUnused(port))
    return new ToolError(`Nothing listens on port ${port}. Start the server, or wait for it with job.`, "ECONNREFUSED");
  let advice = howToAsk(grant, asking) + (asking === "approve" ? ' and command="true"' : "");
  try {
    policy.preview(grant);
  } catch {
    advice = "That cannot be granted";
  }
  const where = quoted(withPort(host, port)) + (name === host ? "" : `, the private address of ${quoted(name)}`);
  return new ToolError(`The sandbox refused connecting to ${where}. ${advice}.`, "EACCES");
}

/** It comes before the look-up, as a name can itself carry data out. */
export function checkHost(host: string, port: number, sandbox: ToolSandbox): void {
  const spellings = host === "localhost" ? LOOPBACK : [host];
  if (!spellings.some((spelling) => sandbox.policy.allowsHost(spelling, port))) throw refusalOf(host, port, sandbox);
}
