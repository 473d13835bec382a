// The official MCP clients, and the ways in which they start a server.
import { execFileSync } from "node:child_process";
import { basename, dirname } from "node:path";
import { tree } from "./fixtures.mjs";

const INFO = { name: "test", version: "1.0.0" };

/** Loaded on use, as most tests of the tools need neither. */
export const CLIENTS = {
  async "the old client"() {
    const { Client } = await import("@modelcontextprotocol/sdk/client/index.js");
    const { StdioClientTransport: Transport } = await import("@modelcontextprotocol/sdk/client/stdio.js");
    const client = new Client(INFO);
    return { client, Transport, callTool: (params, options) => client.callTool(params, undefined, options) };
  },
  /** Pinned unless `mode` says otherwise, so that it cannot fall back to an old revision unnoticed. */
  async "the new client"(mode = { pin: "2026-07-28" }) {
    const { Client } = await import("@modelcontextprotocol/client");
    const { StdioClientTransport: Transport } = await import("@modelcontextprotocol/client/stdio");
    const client = new Client(INFO, { versionNegotiation: { mode } });
    return { client, Transport, callTool: (params, options) => client.callTool(params, options) };
  },
};

const variablesFor = (home) => ({
  HOME: home,
  USERPROFILE: home,
  XDG_STATE_HOME: home,
  XDG_CACHE_HOME: home,
  SHELL: "/bin/bash",
});

export function environmentWith(home) {
  const env = { ...process.env, ...variablesFor(home) };
  delete env.NODE_TEST_CONTEXT;
  return env;
}

/** A `start` for `connect`. It runs `config` with relative paths, and starts what that prints elsewhere, with nothing on PATH. */
export const startFromConfig =
  (t, [program, ...args], flags = []) =>
  (root, home) => {
    const options = { cwd: dirname(root), env: environmentWith(home), encoding: "utf8" };
    const { mcpServers } = JSON.parse(execFileSync(program, [...args, "config", basename(root), ...flags], options));
    return { ...mcpServers["agent-natives"], cwd: tree(t), env: { ...variablesFor(home), PATH: tree(t) } };
  };
