// What every tool's call goes through: reading the input, stopping, progress, failures and the size of the result.
import { checkOptions, type Description } from "../../options/check.js";
import { abortSignal, callback } from "../../options/rules.js";
import { abortOf } from "../../triggers.js";
import type { Tool, ToolCallOptions, ToolResult } from "../index.js";
import { describeFailure } from "./failure.js";
import { readInput, schemaOf, type Fields, type InputOf } from "./input.js";
import { headOf, withNotes } from "./output.js";
import type { Session } from "./session.js";

const PROGRESS_INTERVAL_MS = 250;
const HEARTBEAT_MS = 5000;

const TOOL_CALL: Description<ToolCallOptions> = { signal: abortSignal, onProgress: callback };

export interface Context {
  session: Session;
  signal: AbortSignal;
  /** How long the text may be. A longer one is cut in the middle. */
  maxChars: number;
  /** What is left of `maxWaitMs`. */
  timeLeftMs(): number;
  report(message: string): void;
}

export interface Reply {
  text: string;
  image?: { data: Buffer; mimeType: string };
  isError?: boolean;
}

export interface ToolDefinition<F extends Fields = Fields> {
  name: string;
  description: string;
  input: F;
  readOnly: boolean;
  /** It can reach beyond the working folder. */
  openWorld?: boolean;
  run(input: InputOf<F>, context: Context): Promise<Reply>;
}

export const defineTool = <F extends Fields>(tool: ToolDefinition<F>): ToolDefinition => tool;

function reportProgress(onProgress: ToolCallOptions["onProgress"]): { report(message: string): void; end(): void } {
  let [progress, message, sent, sentAt] = [0, "Working", "Working", performance.now()];
  const send = async (): Promise<void> => {
    if (message === sent && performance.now() - sentAt < HEARTBEAT_MS - PROGRESS_INTERVAL_MS) return;
    [sent, sentAt] = [message, performance.now()];
    await onProgress?.({ progress: ++progress, message });
  };
  const timer = onProgress && setInterval(() => send().catch(() => {}), PROGRESS_INTERVAL_MS);
  return { report: (latest) => (message = headOf(latest, 200) || message), end: () => clearInterval(timer) };
}

async function run(tool: ToolDefinition, session: Session, given: unknown, options: ToolCallOptions): Promise<Reply> {
  const { signal: callerSignal, onProgress } = checkOptions(TOOL_CALL, options);
  const { input, ignored } = readInput(tool.input, given);
  const controller = new AbortController();
  const { signal } = controller;
  const stops = [session.closing, ...(callerSignal ? [callerSignal] : [])];
  const unsubscribes = stops.map((stop) => abortOf(stop).subscribe(() => controller.abort()));
  const { report, end } = reportProgress(onProgress);
  const deadline = performance.now() + session.maxWaitMs;
  // A call that has waited for its turn still gets a moment.
  const timeLeftMs = (): number => Math.max(Math.min(1000, session.maxWaitMs), deadline - performance.now());
  const maxChars = session.maxOutputChars - withNotes("\n", ignored).length + 1;
  try {
    if (stops.some((stop) => stop.aborted)) controller.abort();
    signal.throwIfAborted();
    const reply = await tool.run(input, { session, signal, maxChars, timeLeftMs, report });
    return { ...reply, text: withNotes(reply.text, ignored) };
  } catch (error) {
    if (session.closing.aborted) return { text: "The tools have been closed.", isError: true };
    return { text: signal.aborted ? "Cancelled." : withNotes(describeFailure(error), ignored), isError: true };
  } finally {
    end();
    for (const unsubscribe of unsubscribes) unsubscribe();
  }
}

export function bindTool(tool: ToolDefinition, session: Session): Tool {
  const { name, description, readOnly, openWorld = false } = tool;
  async function call(input: unknown, options: ToolCallOptions): Promise<ToolResult> {
    const failed = (error: unknown): Reply => ({ text: describeFailure(error), isError: true });
    const { text, image, isError = false } = await run(tool, session, input, options).catch(failed);
    const content: ToolResult["content"] = [
      { type: "text", text: await session.outputs.fit(text, session.maxOutputChars) },
    ];
    if (image) content.push({ type: "image", data: image.data.toString("base64"), mimeType: image.mimeType });
    return { content, isError };
  }
  return {
    name,
    description,
    inputSchema: schemaOf(tool.input),
    readOnly,
    annotations: {
      readOnlyHint: readOnly,
      destructiveHint: !readOnly,
      idempotentHint: readOnly,
      openWorldHint: openWorld,
    },
    call: (input, options = {}) => session.track(call(input, options)),
  };
}
