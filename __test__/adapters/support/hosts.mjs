// A host for each SDK and API, behind one interface. Each builds its adapter anew for every request, as a server does.
//
// `run({ set, options, url, signal, paused, answers })` resolves to `{ details, pending, paused }`. `details` is by call,
// from the SDK's own place for it. `paused` is JSON, and `answers` has a boolean, or "always", for ids in `pending`.
import { needs } from "../../support/fixtures.mjs";

const apiKey = "made-up";

export const NEEDS_NODE_22 = needs(parseInt(process.versions.node) >= 22, "the AI SDK and OpenAI's need Node 22");

export async function aiSdkModel(api, url) {
  const settings = { apiKey, baseURL: `${url}/v1` };
  if (api === "messages") return (await import("@ai-sdk/anthropic")).createAnthropic(settings)("claude-sonnet-5-5");
  return (await import("@ai-sdk/openai")).createOpenAI(settings)[api]("scripted");
}

const aiSdk = (api, isStreamed) => ({
  ...{ sdk: "ai-sdk", api, needs: NEEDS_NODE_22 },
  async run({ set, options, url, signal, paused, answers, settings }) {
    const [ai, { forAiSdk, withToolImages }] = await Promise.all([import("ai"), import("agent-natives/ai-sdk")]);
    const { messages, requests } = paused ? JSON.parse(paused) : { messages: [{ role: "user", content: "Go" }] };
    const answer = ({ approvalId, id }) => ({ type: "tool-approval-response", approvalId, approved: answers[id] });
    if (paused) messages.push({ role: "tool", content: requests.map(answer) });
    const [model, details] = [await aiSdkModel(api, url), {}];
    const result = await (isStreamed ? ai.streamText : ai.generateText)({
      model: api === "chat" ? withToolImages(model) : model,
      tools: forAiSdk(set, options),
      // It is thrown below, and would be printed too.
      onError() {},
      ...{ messages, abortSignal: signal, stopWhen: ai.stepCountIs(10), maxRetries: 0, ...settings },
    });
    if (isStreamed) for await (const part of result.stream) if (part.type === "error") throw part.error;
    const parts = (await result.steps).flatMap(({ content }) => content);
    for (const part of parts) if (part.type === "tool-result") details[part.toolCallId] = part.output.details;
    const asked = parts
      .filter(({ type }) => type === "tool-approval-request")
      .map(({ approvalId, toolCall }) => ({ approvalId, id: toolCall.toolCallId }));
    messages.push(...(await result.responseMessages));
    return { details, pending: asked.map(({ id }) => id), paused: JSON.stringify({ messages, requests: asked }) };
  },
});

const openAiAgents = (api, stream, load = (name) => import(name)) => ({
  ...{ sdk: "openai-agents", api, needs: NEEDS_NODE_22 },
  async run({ set, options, url, signal, paused, answers, settings }) {
    const [sdk, adapter] = await Promise.all([load("@openai/agents"), load("agent-natives/openai-agents")]);
    sdk.setTracingDisabled(true);
    sdk.setTraceProcessors([]);
    const modelProvider = new sdk.OpenAIProvider({ apiKey, baseURL: `${url}/v1`, useResponses: api === "responses" });
    const agent = new sdk.Agent({ name: "test", model: "scripted", tools: adapter.forOpenAiAgents(set, options) });
    const input = paused ? await sdk.RunState.fromString(agent, paused) : "Go";
    for (const item of paused ? input.getInterruptions() : []) {
      const answer = answers[item.rawItem.callId];
      if (answer) input.approve(item, { alwaysApprove: answer === "always" });
      else if (answer === false) input.reject(item);
    }
    const callModelInputFilter = api === "chat" ? adapter.moveToolImages : undefined;
    const runner = new sdk.Runner({ modelProvider, tracingDisabled: true });
    const result = await runner.run(agent, input, { signal, stream, callModelInputFilter, ...settings });
    await result.completed;
    const outputs = result.newItems.filter(({ type }) => type === "tool_call_output_item");
    return {
      details: Object.fromEntries(outputs.map(({ rawItem, customData }) => [rawItem.callId, customData])),
      pending: result.interruptions.map(({ rawItem }) => rawItem.callId),
      paused: result.state.toString(),
    };
  },
});

const anthropic = (stream, load = (name) => import(name)) => ({
  ...{ sdk: "anthropic", api: "messages", needs: {} },
  async run({ set, options, url, signal }) {
    const [{ Anthropic }, adapter] = await Promise.all([load("@anthropic-ai/sdk"), load("agent-natives/anthropic")]);
    const details = {};
    const onResult = (result, { id }) => (details[id] = result.details);
    const tools = adapter.forAnthropic(set, { onResult, ...options });
    const request = { model: "scripted", max_tokens: 100, messages: [{ role: "user", content: "Go" }], tools, stream };
    await new Anthropic({ apiKey, baseURL: url, maxRetries: 0 }).beta.messages.toolRunner(request, { signal });
    return { details, pending: [] };
  },
});

const required = async (name) => (await import("node:module")).createRequire(import.meta.url)(name);

export const HOSTS = {
  "AI SDK, Anthropic": aiSdk("messages"),
  "AI SDK, Anthropic, streamed": aiSdk("messages", true),
  "AI SDK, Responses": aiSdk("responses"),
  "AI SDK, Chat Completions": aiSdk("chat"),
  "Agents, Responses": openAiAgents("responses"),
  "Agents, Responses, required": openAiAgents("responses", false, required),
  "Agents, Chat Completions, streamed": openAiAgents("chat", true),
  Anthropic: anthropic(false),
  "Anthropic, streamed": anthropic(true),
  "Anthropic, required": anthropic(false, required),
};
