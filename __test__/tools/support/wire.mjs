// The MCP server without a client, for input that no client of the SDK would send.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { tree } from "../../support/fixtures.mjs";
import { environmentWith } from "../../support/mcp-clients.mjs";
import { pidsIn, SLEEPER } from "../../support/processes.mjs";
import { CLI } from "../../support/tools.mjs";

export const NEW_REVISION = "2026-07-28";

export const envelopeOf = (revision) => ({
  "io.modelcontextprotocol/protocolVersion": revision,
  "io.modelcontextprotocol/clientCapabilities": {},
});

export const initialize = (protocolVersion) => ({
  jsonrpc: "2.0",
  id: "hello",
  method: "initialize",
  params: { protocolVersion, capabilities: {}, clientInfo: { name: "test", version: "1" } },
});

export const cancel = (requestId) => ({ jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId } });

/** A server that has been sent nothing. `request` and `call` make messages of `revision`. */
export function startServer(t, { runtime = process.execPath, revision, files, flags = [] } = {}) {
  // Before the folders' own hooks, which remove them.
  t.after(() => (child.kill(), exited));
  const root = tree(t, files);
  const options = { env: environmentWith(tree(t)), stdio: ["pipe", "pipe", "ignore"] };
  const child = spawn(runtime, [CLI, "mcp", root, ...flags], options);
  const exited = once(child, "exit");
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();

  const envelope = revision === NEW_REVISION ? envelopeOf(revision) : {};
  const request = (id, method, params) => ({
    jsonrpc: "2.0",
    id,
    method,
    params: { ...params, _meta: { ...envelope, ...params?._meta } },
  });
  const call = (id, name, input, _meta) => request(id, "tools/call", { name, arguments: input, _meta });
  const send = (...messages) => child.stdin.write(messages.map((message) => `${JSON.stringify(message)}\n`).join(""));

  async function next() {
    const { done, value } = await lines.next();
    assert.ok(!done, "the server has closed its output");
    return JSON.parse(value);
  }

  async function nextResponse() {
    for (;;) {
      const message = await next();
      if (!message.method) return message;
    }
  }

  /** What the server sends from now until it exits, which it has to do by itself and with success. */
  async function rest() {
    const messages = [];
    for await (const line of lines) messages.push(JSON.parse(line));
    assert.deepEqual(await exited, [0, null]);
    return messages;
  }

  const sleeper = (id) => call(id, "bash", { command: SLEEPER }, { progressToken: id });

  async function pidOfSleeper() {
    for (;;) {
      const [pid] = pidsIn((await next()).params.message);
      if (pid) return pid;
    }
  }

  return { child, root, exited, request, call, send, next, nextResponse, rest, sleeper, pidOfSleeper };
}

/** The same, after the handshake that its revision has. */
export async function openServer(t, options) {
  const server = startServer(t, options);
  if (options.revision === NEW_REVISION) server.send(server.request("hello", "tools/list"));
  else server.send(initialize(options.revision), { jsonrpc: "2.0", method: "notifications/initialized" });
  assert.ok((await server.next()).result);
  return server;
}
