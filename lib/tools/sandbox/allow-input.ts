// The input `allow` of `bash`.
import type { SandboxGrant } from "../../index.js";
import { ToolError } from "../runtime/failure.js";
import { jsonSchemaOf, list, parseJson, readInput, type Field } from "../runtime/input.js";
import { joinGrants } from "./asking.js";

const words = (text: string): string[] => text.match(/[^\s,]+/g) ?? [];

function listOf(type: string, split: typeof words, description: string, ...aliases: string[]): Field<string[]> {
  return { ...list(split, description, ...aliases), jsonSchema: { type: "array", items: { type }, description } };
}

const FIELDS = {
  // A path may have spaces and commas.
  writable: listOf("string", (path) => [path], "Paths. A final / makes the folder", "write", "paths", "path"),
  hosts: listOf("string", words, "Such as example.com", "host", "domains", "urls", "url"),
  ports: listOf("integer", (text) => text.match(/[^\s,[\]]+/g) ?? [], "The user's, on localhost", "port"),
};

const LOOPBACK = String.raw`(?:localhost|127\.0\.0\.1|\[::1\])`;

function portIn(text: string): SandboxGrant {
  const port = Number(new RegExp(String.raw`^(?:${LOOPBACK}?:)?(\d+)$`, "i").exec(text.trim())?.[1]);
  if (port >= 1 && port <= 65_535) return { ports: [port] };
  throw new ToolError("ports takes numbers from 1 to 65535.");
}

/** The core refuses what is still no host. */
function hostIn(text: string): SandboxGrant {
  let host = text.trim().replace(/^([^/]+)\/$/, "$1");
  if (/^https?:\/\//i.test(host) && URL.canParse(host)) {
    const { hostname, port, protocol } = new URL(host);
    const needsPort = /^(\[|[\d.]+$|localhost$)/.test(hostname);
    host = port || needsPort ? `${hostname}:${port || (protocol === "http:" ? 80 : 443)}` : hostname;
  }
  return /^localhost:\d+$/i.test(host) ? portIn(host) : { hosts: [host] };
}

export const allowInput: Field<SandboxGrant> = {
  jsonSchema: { ...jsonSchemaOf(FIELDS), description: "Ask the user for what the sandbox has refused. It lasts" },
  takes: "an object with writable, hosts or ports",
  parse(value) {
    const given = typeof value === "string" ? parseJson(value) : value;
    if (typeof given !== "object" || given === null || Array.isArray(given)) return undefined;
    try {
      const { writable, hosts = [], ports = [] } = readInput(FIELDS, given, { isStrict: true, taker: "It" }).input;
      const paths = writable?.map((path) => path.replace(/^\$(HOME|\{HOME\})(?=$|\/)/, "~"));
      return joinGrants([{ writable: paths }, ...hosts.map(hostIn), ...ports.map(portIn)]);
    } catch (error) {
      throw error instanceof ToolError ? new ToolError(`allow: ${error.message}`) : error;
    }
  },
};
