// One HTTP request, on a socket that the guard has chosen.
import type { Socket } from "node:net";
import type { Dispatcher } from "undici";
import { BoundedBuffer, type Body } from "./body.js";
import { libraries } from "./load.js";

/** As in Chrome. */
const MAX_HEADER_BYTES = 256 * 2 ** 10;

export type RequestHeaders = Record<string, string | undefined>;

export interface ResponseHead {
  status: number;
  /** By lower-case name. Each byte of a value is a character. */
  headers: Map<string, string[]>;
}

function headOf(status: number, fields: Buffer[]): ResponseHead {
  const headers = new Map<string, string[]>();
  for (let index = 0; index + 1 < fields.length; index += 2) {
    const name = fields[index]!.toString("latin1").toLowerCase();
    if (!headers.has(name)) headers.set(name, []);
    headers.get(name)!.push(fields[index + 1]!.toString("latin1").trim());
  }
  return { status, headers };
}

/** It has no timer, and ends when the socket does. */
function dispatch(
  socket: Socket,
  request: { method: "GET" | "CONNECT"; path: string; headers: RequestHeaders },
  handlers: Dispatcher.DispatchHandlers & { onError(error: Error): void },
): void {
  const closed = new Error("the server closed the connection");
  const unused = [socket];
  const client = new (libraries().Client)("http://unused.invalid", {
    connect: (_, use) => queueMicrotask(() => (unused.length > 0 ? use(null, unused.pop()!) : use(closed, null))),
    maxHeaderSize: MAX_HEADER_BYTES,
    headersTimeout: 0,
    bodyTimeout: 0,
    pipelining: 0,
  });
  // undici misses a close that comes while its parser loads. Its own report, if it has one, comes first.
  socket.once("close", () => queueMicrotask(() => handlers.onError(closed)));
  if (socket.destroyed) return handlers.onError(closed);
  client.dispatch(request, { onConnect: () => {}, ...handlers });
}

/** `maxBytesOf` says how much of the body is wanted. The caller destroys the socket. */
export function get(
  socket: Socket,
  path: string,
  headers: RequestHeaders,
  maxBytesOf: (head: ResponseHead) => number,
): Promise<ResponseHead & Body> {
  return new Promise((resolve, reject) => {
    let response: { head: ResponseHead; buffer: BoundedBuffer } | undefined;
    const finish = (isBroken: boolean) => resolve({ ...response!.head, ...response!.buffer.finish(isBroken) });
    const handlers = {
      onHeaders(status: number, fields: Buffer[]) {
        // undici would fail an assertion.
        if (status < 100) throw new Error(`${status} is no status of HTTP`);
        if (status < 200) return true;
        const head = headOf(status, fields);
        const maxBytes = maxBytesOf(head);
        response = { head, buffer: new BoundedBuffer(maxBytes) };
        if (maxBytes === 0) finish(false);
        return true;
      },
      onData(chunk: Buffer) {
        if (!response!.buffer.add(chunk)) finish(false);
        return true;
      },
      onComplete: () => finish(false),
      onError: (error: Error) => (response ? finish(true) : reject(error)),
    };
    dispatch(socket, { method: "GET", path, headers }, handlers);
  });
}

/** Asks the proxy at the other end for a tunnel, and resolves to the status of its answer. */
export function askForTunnel(socket: Socket, hostAndPort: string, headers: RequestHeaders): Promise<number> {
  return new Promise((onUpgrade, onError) => {
    const request = { method: "CONNECT", path: hostAndPort, headers: { ...headers, host: hostAndPort } } as const;
    dispatch(socket, request, { onUpgrade, onError });
  });
}
