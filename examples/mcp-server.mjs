// node examples/mcp-server.mjs [dir]
// An MCP server over stdio that gives an agent its tools. Each request's signal goes to the call that serves it, so a
// cancelled request stops its search or its command. `dir` is where paths start; it is not a sandbox.
import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { fitImage, glob, grep, Shell } from "agent-natives";
import { z } from "zod";

const root = resolve(process.argv[2] ?? ".");
const shell = new Shell({ cwd: root });
const server = new McpServer({ name: "agent-natives-example", version: "1.0.0" });

const MAX_RESULTS = 200;
const readOnly = { readOnlyHint: true };
const path = z.string().default(".").describe("The file or folder to look in");
const timeoutMs = z.number().positive().default(120_000).describe("When to give up, in milliseconds");

/** @param {string[]} lines */
const reply = (lines) => ({ content: [{ type: /** @type {const} */ ("text"), text: lines.join("\n") }] });

/**
 * Tells the agent what a search left out, so that it does not take "not found" for "not there".
 * @param {string[]} lines @param {{ limitReached: boolean, skipped: import("agent-natives").Skipped }} result
 */
function searchReply(lines, { limitReached, skipped }) {
  const counts = Object.entries({ ...skipped, errors: skipped.errors.length }).filter(([, count]) => count > 0);
  return reply([
    ...(lines.length > 0 ? lines : ["No matches"]),
    ...(limitReached ? [`[only the first ${MAX_RESULTS} are shown]`] : []),
    ...counts.map(([why, count]) => `[skipped, ${why}: ${count}]`),
  ]);
}

server.registerTool(
  "grep",
  {
    description: "Search the contents of files with a regular expression",
    inputSchema: { pattern: z.string(), path, glob: z.string().optional().describe("Such as *.ts"), timeoutMs },
    annotations: readOnly,
  },
  async (input, { signal }) => {
    const options = { ...input, path: resolve(root, input.path), signal };
    const result = await grep({ ...options, smartCase: true, maxCount: MAX_RESULTS, maxColumns: 300 });
    return searchReply(
      result.matches.map((match) => `${match.path}:${match.lineNumber}:${match.line}`),
      result,
    );
  },
);

server.registerTool(
  "glob",
  {
    description: "List the paths that match a glob, such as src/**/*.ts",
    inputSchema: { pattern: z.string(), path, timeoutMs },
    annotations: readOnly,
  },
  async (input, { signal }) => {
    const result = await glob({ ...input, path: resolve(root, input.path), maxResults: MAX_RESULTS, signal });
    return searchReply(
      result.matches.map((match) => match.path),
      result,
    );
  },
);

server.registerTool(
  "bash",
  {
    description: "Run a command in a bash whose directory and variables last from call to call",
    inputSchema: { command: z.string(), timeoutMs },
  },
  async (input, { signal }) => {
    const result = await shell.run({ ...input, plain: true, maxOutputBytes: 30_000, signal });
    const status = result.timedOut ? "timed out" : `exit ${result.exitCode ?? result.signal}`;
    const omitted = result.omittedBytes > 0 ? [`[${result.omittedBytes} bytes were left out of the middle]`] : [];
    return { ...reply([result.output.trimEnd(), ...omitted, `[${status}]`]), isError: result.exitCode !== 0 };
  },
);

server.registerTool(
  "view_image",
  {
    description: "Look at a PNG, JPEG, WebP or GIF file, scaled down to suit a model",
    inputSchema: { path: z.string() },
    annotations: readOnly,
  },
  async (input, { signal }) => {
    const file = await readFile(resolve(root, input.path), { signal });
    const { data, mimeType } = await fitImage(file, { maxWidth: 1568, maxHeight: 1568, maxBytes: 1_000_000, signal });
    return { content: [{ type: "image", data: data.toString("base64"), mimeType }] };
  },
);

// A client leaves by closing the input. Closing the server aborts the requests that are still running.
process.stdin.on("end", () => Promise.all([server.close(), shell.close()]));
await server.connect(new StdioServerTransport());
