// The three APIs: how each gives a reply, and where a request has its tools and their results.
// A reply is a text, or a list of calls `{ id, name, input }`. An `input` that is a string goes out as it is.

const argumentsOf = ({ input }) => (typeof input === "string" ? input : JSON.stringify(input));
const partsOf = (content) => (typeof content === "string" ? [{ text: content }] : (content ?? []));
const textIn = (content) =>
  partsOf(content)
    .map(({ text }) => text ?? "")
    .join("");

const messages = {
  path: "/v1/messages",
  reply(reply) {
    const isText = typeof reply === "string";
    return {
      ...{ id: "msg_1", type: "message", role: "assistant", model: "scripted" },
      content: isText ? [{ type: "text", text: reply }] : reply.map((call) => ({ type: "tool_use", ...call })),
      stop_reason: isText ? "end_turn" : "tool_use",
      usage: { input_tokens: 1, output_tokens: 1 },
    };
  },
  events(reply) {
    const { content, stop_reason, ...message } = this.reply(reply);
    const blocks = content.flatMap(({ text, input, ...block }, index) => [
      { type: "content_block_start", index, content_block: { ...block, ...(input ? { input: {} } : { text: "" }) } },
      {
        type: "content_block_delta",
        index,
        delta: input ? { type: "input_json_delta", partial_json: JSON.stringify(input) } : { type: "text_delta", text },
      },
      { type: "content_block_stop", index },
    ]);
    return [
      { type: "message_start", message: { ...message, content: [] } },
      ...blocks,
      { type: "message_delta", delta: { stop_reason }, usage: message.usage },
      { type: "message_stop" },
    ];
  },
  tools: ({ tools }) => tools.map(({ name, strict, input_schema }) => ({ name, strict, schema: input_schema })),
  results: (body) =>
    body.messages
      .flatMap(({ content }) => partsOf(content))
      .filter(({ type }) => type === "tool_result")
      .map(({ tool_use_id, content, is_error = false }) => ({
        id: tool_use_id,
        text: textIn(content),
        isError: is_error,
        images: partsOf(content).flatMap(({ type, source }) =>
          type === "image" ? [`data:${source.media_type};base64,${source.data}`] : [],
        ),
      })),
};

/** OpenAI's APIs have no flag for an error. The AI SDK wraps one in JSON, and the Agents adapter names it. */
function flagError(text) {
  if (text.startsWith('{"error":')) return { text: JSON.parse(text).error, isError: true };
  return { text: text.replace(/^Error: /, ""), isError: text.startsWith("Error: ") };
}

const responses = {
  path: "/v1/responses",
  reply: (reply) => ({
    ...{ id: "resp_1", object: "response", created_at: 1, model: "scripted", status: "completed" },
    output:
      typeof reply === "string"
        ? [
            {
              ...{ type: "message", id: "msg_1", role: "assistant", status: "completed" },
              content: [{ type: "output_text", text: reply, annotations: [] }],
            },
          ]
        : reply.map((call) => ({
            ...{ type: "function_call", id: `fc_${call.id}`, status: "completed" },
            ...{ call_id: call.id, name: call.name, arguments: argumentsOf(call) },
          })),
    usage: { input_tokens: 1, output_tokens: 1, total_tokens: 2 },
  }),
  tools: ({ tools }) => tools.map(({ name, strict, parameters }) => ({ name, strict, schema: parameters })),
  results: ({ input }) =>
    input
      .filter(({ type }) => type === "function_call_output")
      .map(({ call_id, output }) => ({
        id: call_id,
        ...flagError(textIn(output)),
        images: partsOf(output).flatMap(({ type, image_url }) => (type === "input_image" ? [image_url] : [])),
      })),
};

const chat = {
  path: "/v1/chat/completions",
  reply(reply) {
    const toCall = (call, index) => ({
      ...{ index, id: call.id, type: "function" },
      function: { name: call.name, arguments: argumentsOf(call) },
    });
    const isText = typeof reply === "string";
    const message = { role: "assistant", ...(isText ? { content: reply } : { tool_calls: reply.map(toCall) }) };
    return {
      ...{ id: "chat_1", object: "chat.completion", created: 1, model: "scripted" },
      choices: [{ index: 0, message, finish_reason: isText ? "stop" : "tool_calls" }],
      usage: { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 },
    };
  },
  events(reply) {
    const { choices, ...completion } = this.reply(reply);
    return [{ ...completion, choices: choices.map(({ message, ...choice }) => ({ ...choice, delta: message })) }];
  },
  tools: ({ tools }) =>
    tools.map(({ function: { name, strict, parameters } }) => ({ name, strict, schema: parameters })),
  results: (body) =>
    body.messages
      .filter(({ role }) => role === "tool")
      .map(({ tool_call_id, content }) => ({ id: tool_call_id, ...flagError(textIn(content)), images: [] })),
};

export const APIS = { messages, responses, chat };
