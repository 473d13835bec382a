// Serves the tools over stdio. The SDK is bundled into this entry alone.
import { resolve } from "node:path";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { CallToolRequestSchema, ErrorCode, ListToolsRequestSchema, McpError } from "@modelcontextprotocol/sdk/types.js";
import { createTools, type ToolProgress, type ToolsOptions } from "../tools/index.js";

/** Past the SDK's limit the transport closes, so this one is well above any file that a model writes. */
const MAX_MESSAGE_BYTES = 64 * 2 ** 20;

export async function serve(version: string, options: ToolsOptions): Promise<void> {
  const { tools, close } = createTools(options);
  const instructions = `The working folder of these tools is ${resolve(options.cwd ?? ".")}. Relative paths start there.`;
  const server = new Server({ name: "agent-natives", version }, { capabilities: { tools: {} }, instructions });

  server.setRequestHandler(ListToolsRequestSchema, () => ({
    tools: tools.map(({ name, description, inputSchema, annotations }) => ({
      name,
      description,
      inputSchema,
      annotations,
    })),
  }));

  server.setRequestHandler(CallToolRequestSchema, async ({ params }, { signal, sendNotification }) => {
    const tool = tools.find(({ name }) => name === params.name);
    if (!tool) {
      const known = tools.map(({ name }) => name).join(", ");
      throw new McpError(ErrorCode.InvalidParams, `There is no tool "${params.name}". There are: ${known}`);
    }
    const progressToken = params._meta?.progressToken;
    const onProgress =
      progressToken === undefined
        ? undefined
        : (progress: ToolProgress) =>
            sendNotification({ method: "notifications/progress", params: { progressToken, ...progress } });
    return { ...(await tool.call(params.arguments, { signal, onProgress })) };
  });

  // Closing first lets commands clean up. Whatever else ends this process, their trees die with it.
  const leave = (): void => void close().finally(() => process.exit());
  server.onclose = leave;
  server.onerror = (error) => console.error(`agent-natives: ${error.message}`);
  process.stdin.on("end", leave).on("error", leave);
  process.stdout.on("error", leave);
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, leave);
  await server.connect(new StdioServerTransport(process.stdin, process.stdout, { maxBufferSize: MAX_MESSAGE_BYTES }));
}
