// node examples/agent.mjs <session.json> [folder]
// A coding agent for the terminal. It needs @anthropic-ai/sdk and ANTHROPIC_API_KEY.
// "/rewind" takes back the last turn, and Ctrl+D leaves. Start it with the same session file to go on.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline/promises";
import Anthropic from "@anthropic-ai/sdk";
import { sanitizeText } from "agent-natives";
import { forAnthropic } from "agent-natives/anthropic";
import { createTools, defineTool } from "agent-natives/tools";

const [file = "session.json", cwd] = process.argv.slice(2);
const session = existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : { messages: [], turns: [] };
const client = new Anthropic();
const terminal = createInterface({ input: process.stdin, output: process.stdout, prompt: "you> " });

/** @param {import("agent-natives/tools").ToolSet} set @param {any[]} history @param {string} request @param {AbortSignal} [signal] */
async function converse(set, history, request, signal) {
  const tools = forAnthropic(set, { onOutput: (text) => process.stdout.write(text) });
  const messages = [...history, { role: "user", content: request }];
  // One call at a time, so that the user gets one question at a time.
  const tool_choice = /** @type {const} */ ({ type: "auto", disable_parallel_tool_use: true });
  const settings = { model: "claude-sonnet-5-5", max_tokens: 16_000, tools, tool_choice, messages };
  const runner = client.beta.messages.toolRunner(settings, { signal });
  const { content } = await runner.runUntilDone();
  return {
    messages: runner.params.messages,
    answer: content.map((part) => ("text" in part ? part.text : "")).join(""),
  };
}

const explore = defineTool({
  name: "explore",
  description: "Asks a sub-agent, which can only read and search, a question about the code.",
  inputSchema: { type: "object", properties: { question: { type: "string" } }, required: ["question"] },
  readOnly: true,
  async run({ question }, { signal }) {
    const fork = set.fork({ only: ["read", "grep", "glob", "find"] });
    return (await converse(fork, [], question, signal).finally(() => fork.close())).answer;
  },
});

/** @type {import("agent-natives/tools").Approver} */
async function approve({ tool, input, readOnly, hosts, patch, command }, { signal }) {
  if (readOnly && hosts.length === 0) return true;
  // An escape sequence could hide a line from the user.
  console.log(sanitizeText(patch ?? command ?? JSON.stringify(input)));
  return (await terminal.question(`Allow ${tool}? [y/N] `, { signal })).trim() === "y";
}

/** @type {import("agent-natives/tools").ToolSet} */
const set = createTools({ cwd, extra: [explore], approve, state: session.state, env: { ANTHROPIC_API_KEY: null } });
const leaving = new AbortController();
terminal.on("close", () => leaving.abort());

async function rewind() {
  if (session.turns.length === 0) return "Nothing to take back.";
  const { changes } = await set.rewind(session.turns.at(-1).mark);
  session.messages.length = session.turns.pop().length;
  return `Took back the last turn. Files restored: ${changes.length}`;
}

/** @param {string} request */
async function takeTurn(request) {
  session.turns.push({ mark: set.mark(), length: session.messages.length });
  const { messages, answer } = await converse(set, session.messages, request, leaving.signal);
  session.messages = messages;
  return answer;
}

terminal.prompt();
for await (const line of terminal) {
  if (line.trim()) console.log(sanitizeText(await (line === "/rewind" ? rewind() : takeTurn(line)).catch(String)));
  writeFileSync(file, JSON.stringify({ ...session, state: await set.save() }), { mode: 0o600 });
  if (leaving.signal.aborted) break;
  terminal.prompt();
}
await set.close();
