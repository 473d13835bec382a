// MCP on stdin and stdout. The SDK's own transport is silent about bad input, takes no batch, closes on a long
// message, and drops the running calls when stdin ends.
import type { Readable, Writable } from "node:stream";
import { isSpecType, parseJSONRPCMessage } from "@modelcontextprotocol/server";
import type { JSONRPCMessage, JSONRPCRequest, RequestId, Transport } from "@modelcontextprotocol/server";
import { LineSplitter, type LongLine } from "./lines.js";
import { invalidRequest, malformed, tooLong, unreadable, type Refusal } from "./refusals.js";

/** Well above any file that a model writes. */
const MAX_MESSAGE_BYTES = 64 * 2 ** 20;
const REVISION_WITH_BATCHES = "2025-03-26";
/** Before it, an error whose request has no readable id has `id: null`, as in JSON-RPC. */
const FIRST_REVISION_WITHOUT_NULL_ID = "2025-11-25";

/** Replacing bad bytes would put other text in a file than the client has sent. */
const utf8 = new TextDecoder("utf-8", { fatal: true });

/** Takes the response to one message, or nothing if it gets none. */
type Respond = (response?: object) => void;

export class StdioTransport implements Transport {
  onclose?: () => void;
  onerror?: (error: Error) => void;
  onmessage?: (message: JSONRPCMessage) => void;
  /** No more requests will come. Those that have can still be answered. */
  onInputEnd?: () => void;

  readonly #unanswered = new Map<RequestId, { method: string; respond: Respond }>();
  #waitingForAnswers: (() => void)[] = [];
  #lastWrite = Promise.resolve();
  /** From the request, since the next line may be read before the SDK has answered it. */
  #revision: string | undefined;

  constructor(
    private readonly input: Readable,
    private readonly output: Writable,
  ) {}

  start(): Promise<void> {
    const lines = new LineSplitter(MAX_MESSAGE_BYTES, (line) => this.#receiveLine(line));
    const end = (): void => {
      lines.endLine();
      this.onInputEnd?.();
    };
    this.input.on("data", (chunk: Buffer) => lines.push(chunk));
    this.input.on("end", end).on("error", end);
    return Promise.resolve();
  }

  send(message: JSONRPCMessage): Promise<void> {
    if ("method" in message || message.id === undefined) this.#write(message);
    else this.#settle(message.id, message);
    return this.#lastWrite;
  }

  /** Resolves once all that was sent has left this process. */
  async close(): Promise<void> {
    this.input.pause();
    await this.#lastWrite;
    this.onclose?.();
  }

  /** Resolves once each request is answered or cancelled. A subscription does not count: it lasts until the close. */
  async allAnswered(): Promise<void> {
    while ([...this.#unanswered.values()].some(({ method }) => method !== "subscriptions/listen")) {
      await new Promise<void>((resolve) => this.#waitingForAnswers.push(resolve));
    }
  }

  #write(message: object): void {
    // A failure is the stream's `error` event.
    this.#lastWrite = new Promise((resolve) => this.output.write(`${JSON.stringify(message)}\n`, () => resolve()));
  }

  #settle(id: RequestId, response?: object): void {
    this.#unanswered.get(id)?.respond(response);
    this.#unanswered.delete(id);
    for (const wake of this.#waitingForAnswers.splice(0)) wake();
  }

  #toResponse({ id, ...error }: Refusal): object {
    const hasNullId = this.#revision !== undefined && this.#revision < FIRST_REVISION_WITHOUT_NULL_ID;
    return { jsonrpc: "2.0", id: id ?? (hasNullId ? null : undefined), error };
  }

  #refuse(refusal: Refusal): void {
    this.#write(this.#toResponse(refusal));
  }

  #receiveLine(line: Buffer | LongLine): void {
    if (!Buffer.isBuffer(line)) return this.#refuse(tooLong(line, MAX_MESSAGE_BYTES));
    let value: unknown;
    try {
      const text = utf8.decode(line);
      if (text.trim() === "") return;
      value = JSON.parse(text);
    } catch (error) {
      return this.#refuse(unreadable(error as Error));
    }
    if (Array.isArray(value)) this.#receiveBatch(value);
    else this.#receive(value, (response) => response && this.#write(response));
  }

  #receiveBatch(values: unknown[]): void {
    if (this.#revision !== REVISION_WITH_BATCHES) {
      return this.#refuse(invalidRequest(`only revision ${REVISION_WITH_BATCHES} has batches`));
    }
    if (values.length === 0) return this.#refuse(invalidRequest("the batch is empty"));
    const responses: object[] = [];
    let left = values.length;
    const respond: Respond = (response) => {
      if (response) responses.push(response);
      if (--left === 0 && responses.length > 0) this.#write(responses);
    };
    for (const value of values) this.#receive(value, respond);
  }

  #receive(value: unknown, respond: Respond): void {
    let message: JSONRPCMessage;
    try {
      message = parseJSONRPCMessage(value);
    } catch {
      const refusal = malformed(value);
      if (!refusal) this.onerror?.(new Error("ignored a malformed notification or response"));
      return respond(refusal && this.#toResponse(refusal));
    }
    if ("method" in message && "id" in message) return this.#receiveRequest(message, respond);
    // The SDK does not answer a cancelled request, so nothing may wait for that.
    if (isSpecType.CancelledNotification(value) && value.params.requestId !== undefined) {
      this.#settle(value.params.requestId);
    }
    this.onmessage?.(message);
    respond();
  }

  #receiveRequest(request: JSONRPCRequest, respond: Respond): void {
    const { id, method, params } = request;
    if (this.#unanswered.has(id)) {
      return respond(this.#toResponse(invalidRequest("a request with this id is still running", id)));
    }
    if (method === "initialize" && typeof params?.protocolVersion === "string") this.#revision = params.protocolVersion;
    this.#unanswered.set(id, { method, respond });
    this.onmessage?.(request);
  }
}
