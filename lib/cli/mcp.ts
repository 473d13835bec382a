// Serves the tools over stdio. The SDK is bundled into this entry alone.
import { resolve } from "node:path";
import { INVALID_PARAMS, ProtocolError, Server, type Tool as ListedTool } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { createTools, type Tool, type ToolProgress, type ToolsOptions } from "../tools/index.js";
import { IS_SERVER } from "../tools/sandbox/asking.js";
import { StdioTransport } from "./stdio/transport.js";

/** How long calls may go on once stdin has ended. The SDK's clients send SIGTERM after two seconds. */
const GRACE_MS = 1500;

const report = (error: Error): void => console.error(`agent-natives: ${error.message}`);

/** `McpServer` would check the input against the schema, and so refuse the loose input that the tools can read. */
function serverFor(tools: Tool[], version: string, cwd: string): Server {
  const instructions = `The working folder of these tools is ${cwd}. Relative paths start there.`;
  const server = new Server({ name: "agent-natives", version }, { capabilities: { tools: {} }, instructions });
  server.onerror = report;

  server.setRequestHandler("tools/list", () => ({
    tools: tools.map(({ name, description, inputSchema, annotations }) => ({
      name,
      description,
      inputSchema: inputSchema as ListedTool["inputSchema"],
      annotations,
    })),
  }));

  server.setRequestHandler("tools/call", async ({ params }, { mcpReq: { signal, notify } }) => {
    const tool = tools.find(({ name }) => name === params.name);
    if (!tool) {
      const known = tools.map(({ name }) => name).join(", ");
      throw new ProtocolError(INVALID_PARAMS, `There is no tool "${params.name}". There are: ${known}`);
    }
    const progressToken = params._meta?.progressToken;
    // A cancelled call takes a moment to stop, and nothing more may be sent about it.
    const onProgress =
      progressToken === undefined
        ? undefined
        : (progress: ToolProgress) =>
            signal.aborted || notify({ method: "notifications/progress", params: { progressToken, ...progress } });
    // Nothing else is for the model. Some clients hide the text if there is `structuredContent`.
    const { content, isError } = await tool.call(params.arguments, { signal, onProgress });
    return { content, isError };
  });
  return server;
}

export function serve(version: string, options: ToolsOptions): void {
  const set = createTools(Object.assign({ [IS_SERVER]: true }, options));
  const cwd = resolve(options.cwd ?? ".");
  const transport = new StdioTransport(process.stdin, process.stdout);
  // The SDK makes a second server for a client that probes for the new revision and then takes an old one.
  const connection = serveStdio(() => serverFor(set.tools, version, cwd), { transport, onerror: report });

  async function answerTheRest(): Promise<void> {
    await Promise.race([transport.allAnswered(), new Promise((resolve) => setTimeout(resolve, GRACE_MS))]);
    // This stops the calls that are left, and each then answers with what it has.
    await set.close();
    await transport.allAnswered();
    await connection.close();
  }

  // Closing first lets commands clean up. Whatever else ends this process, their trees die with it.
  const exitAfter = (work: Promise<void>): void => void work.catch(report).finally(() => process.exit());
  const leave = (): void => exitAfter(set.close());
  transport.onInputEnd = () => exitAfter(answerTheRest());
  process.stdout.on("error", leave);
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, leave);
}
