// node examples/agent.mjs <session.json> [folder]
// A coding agent for the terminal. It needs @anthropic-ai/sdk and ANTHROPIC_API_KEY.
// Ctrl+C stops a turn, "/rewind" takes one back, and Ctrl+D leaves. Start it with the same session file to go on.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline/promises";
import Anthropic from "@anthropic-ai/sdk";
import { sanitizeText } from "agent-natives";
import { forAnthropic } from "agent-natives/anthropic";
import { createTools, defineTool } from "agent-natives/tools";

const [file = "session.json", cwd] = process.argv.slice(2);
const session = existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : { messages: [], turns: [] };
const terminal = createInterface({ input: process.stdin, output: process.stdout });
let [turn, lastQuestion] = [new AbortController(), Promise.resolve(false)];
for (const event of ["SIGINT", "close"]) terminal.on(event, () => turn.abort());

/** Asks one question at a time. @param {string} subject @param {string} question @param {AbortSignal} signal */
function confirm(subject, question, signal) {
  const ask = async () => {
    signal.throwIfAborted();
    terminal.write("\n"); // What was typed before the question is no answer to it.
    // A control character could hide text from the user, so each is spelled out.
    console.log(subject.replace(/[^\P{C}\n\t]/gu, (control) => `<U+${control.codePointAt(0)?.toString(16)}>`));
    return /^y(es)?$/i.test((await terminal.question(`${question} [y/N] `, { signal })).trim());
  };
  return (lastQuestion = lastQuestion.then(ask).catch(() => false));
}

/** Adds to `messages`, even if it fails. @param {typeof set} set @param {any[]} messages @param {string} request */
async function converse(set, messages, request, signal = turn.signal) {
  const tools = forAnthropic(set, { onOutput: (text) => process.stdout.write(sanitizeText(text)) });
  messages.push({ role: "user", content: request });
  const settings = { model: "claude-sonnet-5-5", max_tokens: 16_000, tools, messages };
  const runner = new Anthropic().beta.messages.toolRunner(settings, { signal });
  const { content } = await runner.runUntilDone().finally(() => Object.assign(messages, runner.params.messages));
  return content.map((part) => ("text" in part ? part.text : "")).join("");
}

const explore = defineTool({
  name: "explore",
  description: "Asks a sub-agent, which can only read and search, a question about the code.",
  inputSchema: { type: "object", properties: { question: { type: "string" } }, required: ["question"] },
  readOnly: true,
  run({ question }, { signal }) {
    const fork = set.fork({ only: ["read", "grep", "glob", "find"] });
    return converse(fork, [], question, signal).finally(() => fork.close());
  },
});

/** @type {import("agent-natives/tools").Approver} */
function approve({ tool, input, readOnly, hosts, patch, command, cwd }, { signal }) {
  const subject = (cwd ? `In ${cwd}:\n` : "") + (patch ?? command ?? JSON.stringify(input));
  return (readOnly && hosts.length === 0) || confirm(subject, `Allow ${tool}?`, signal);
}

/** @type {import("agent-natives/tools").ToolSet} */
const set = createTools({ cwd, extra: [explore], approve, state: session.state, env: { ANTHROPIC_API_KEY: null } });

async function rewind() {
  if (session.turns.length === 0) return "Nothing to take back.";
  const { changes, left } = await set.rewind(session.turns.at(-1).mark).catch(async (error) => {
    const force = error.code === "ERR_CONFLICT" && (await confirm(error.message, "Discard that too?", turn.signal));
    return force ? set.rewind(session.turns.at(-1).mark, { force }) : Promise.reject(error);
  });
  session.messages.length = session.turns.pop().length;
  return [`Took back the last turn. Files restored: ${changes.length}`, ...left].join("\n");
}

const nextLine = () => terminal.question("you> ", { signal: turn.signal }).catch(() => null);
for (let line; (line = await nextLine()) !== null;) {
  if (!line.trim()) continue;
  if (line !== "/rewind") session.turns.push({ mark: set.mark(), length: session.messages.length });
  const answer = line === "/rewind" ? rewind() : converse(set, session.messages, line);
  console.log(sanitizeText(await answer.catch(String)));
  writeFileSync(file, JSON.stringify({ ...session, state: await set.save() }), { mode: 0o600 });
  turn = new AbortController();
}
terminal.close();
await set.close();
