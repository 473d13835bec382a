// Tells a model how to get what the sandbox has refused.
import type { SandboxGrant } from "../../index.js";

/** Who can allow more: the host's `approve` through `bash`, or else the user, with the server's flags or in some other way. */
export type Asking = "approve" | "flags" | "user";

/** Marks the options that the server gives to `createTools`. */
export const IS_SERVER = Symbol.for("agent-natives.isServer");

const escaped = (text: string): string =>
  text.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** JSON on one line, with nothing invisible in it. */
const asJsonText = (value: unknown): string => JSON.stringify(value).replace(/[\p{C}\p{Zl}\p{Zp}]/gu, escaped);

/** A command has chosen the name, so it must not pass for our words. */
export const quoted = (name: string): string => (/^[\w./:@+-]+$/.test(name) ? name : asJsonText(name));

/** All of them in one, with no empty list. */
export function joinGrants(grants: SandboxGrant[]): SandboxGrant {
  const lists = (["writable", "hosts", "ports"] as const).map(
    (name) => [name, [...new Set(grants.flatMap<string | number>((grant) => grant[name] ?? []))]] as const,
  );
  return Object.fromEntries(lists.filter(([, items]) => items.length > 0));
}

export function howToAsk(grant: SandboxGrant, asking: Asking): string {
  if (asking === "approve") return `To ask for it, call bash with allow=${asJsonText(joinGrants([grant]))}`;
  if (asking === "user") return "Only the user can allow it: ask them";
  const { writable = [], hosts = [], ports = [] } = grant;
  const flags = [
    ...writable.map((path) => `--allow-write ${quoted(path)}`),
    ...hosts.map((host) => `--allow-host ${quoted(host)}`),
    ...ports.map((port) => `--allow-port ${port}`),
  ];
  return `Only the user can allow it: ask them to start the server with ${flags.join(" ")}`;
}
