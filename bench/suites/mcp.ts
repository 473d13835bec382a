import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";
import { compare, scratchFolder } from "../measure.js";

const ANSWER = "src/7.ts\n1:const needle = 7;";
const EMPTY_SERVER = `
  import { Server } from "@modelcontextprotocol/server";
  import { serveStdio } from "@modelcontextprotocol/server/stdio";
  serveStdio(() => {
    const server = new Server({ name: "empty", version: "1" }, { capabilities: { tools: {} } });
    server.setRequestHandler("tools/call", () => ({ content: [{ type: "text", text: ${JSON.stringify(ANSWER)} }] }));
    return server;
  });`;

const checkout = fileURLToPath(new URL("../../..", import.meta.url));
const folder = scratchFolder();
const [repository, bundled] = [join(folder, "repository"), join(folder, "empty.cjs")];
for (const name of [".git", "src"]) mkdirSync(join(repository, name), { recursive: true });
for (let file = 0; file < 200; file++) {
  const text = `const ${file === 7 ? "needle" : "hay"} = ${file};\n${"export function work() {}\n".repeat(200)}`;
  writeFileSync(join(repository, `src/${file}.ts`), text);
}
const stdin = { contents: EMPTY_SERVER, resolveDir: checkout };
buildSync({ stdin, outfile: bundled, bundle: true, minify: true, platform: "node", target: "node20" });

let exited: Promise<unknown> | undefined;

async function firstResult(...args: string[]): Promise<unknown> {
  const server = spawn(process.execPath, args, { cwd: checkout, stdio: ["pipe", "pipe", "inherit"] });
  exited = once(server, "exit");
  const replies = createInterface(server.stdout)[Symbol.asyncIterator]();
  const send = (message: object): boolean => server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  const clientInfo = { name: "bench", version: "1" };
  send({ id: 1, method: "initialize", params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo } });
  await replies.next();
  send({ method: "notifications/initialized" });
  send({ id: 2, method: "tools/call", params: { name: "grep", arguments: { pattern: "needle" } } });
  const { result } = JSON.parse((await replies.next()).value as string) as { result: { content: unknown } };
  server.stdin.end();
  return result.content;
}

await compare(
  "from spawn to the first `grep` result",
  () => firstResult("dist/cli.js", "mcp", repository),
  {
    "empty server": { run: () => firstResult("--input-type=module", "-e", EMPTY_SERVER), target: 1.5 },
    "empty server, bundled": { run: () => firstResult(bundled), target: 1.5 },
  },
  { rounds: 15, before: () => exited },
);
await exited;
