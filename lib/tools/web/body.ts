// A response's body: held within a limit, and with its content encodings taken off.
import type { Transform } from "node:stream";
import { ToolError } from "../runtime/failure.js";
import { zlib } from "./load.js";

const MAX_ENCODINGS = 5;
const GZIP_MARK = 0x1f8b;
/** Of a header with no optional field, as servers write it. */
const GZIP_HEADER_BYTES = 10;
const GZIP_TRAILER_BYTES = 8;

export interface Body {
  body: Buffer;
  /** It went on past the limit on size. */
  isCut: boolean;
  /** The connection or the compressed data ended early. */
  isBroken: boolean;
}

/** It copies what it is given, as a list of one-byte chunks would take a hundred times their size. */
export class BoundedBuffer {
  #bytes = Buffer.alloc(0);
  #size = 0;
  #isCut = false;

  constructor(private readonly maxBytes: number) {}

  /** False once it has had to leave something out. */
  add(chunk: Buffer): boolean {
    const size = Math.min(this.#size + chunk.length, this.maxBytes);
    if (size > this.#bytes.length) this.#bytes = Buffer.concat([this.#bytes], Math.min(2 * size, this.maxBytes));
    this.#isCut ||= chunk.copy(this.#bytes, this.#size) < chunk.length;
    this.#size = size;
    return !this.#isCut;
  }

  finish(isBroken: boolean): Body {
    return { body: this.#bytes.subarray(0, this.#size), isCut: this.#isCut, isBroken };
  }
}

/** Node has it from 22.15. */
const zstdDecoder = () => (zlib() as { createZstdDecompress?: () => Transform }).createZstdDecompress;

export const acceptedEncodings = (): string => `gzip, deflate, br${zstdDecoder() ? ", zstd" : ""}`;

const startOf = (bytes: Buffer): number => (bytes.length > 1 ? bytes.readUInt16BE() : 0);

function decoderFor(encoding: string, bytes: Buffer): Transform | undefined {
  if (encoding === "br") return zlib().createBrotliDecompress();
  if (encoding === "zstd") {
    const decoder = zstdDecoder()?.();
    if (decoder) return decoder;
    throw new ToolError("The server sent zstd unasked, which needs Node 22.15 or later. Try another source.");
  }
  // Servers mix these up, and some name one for a body that has none.
  const start = startOf(bytes);
  if (start === GZIP_MARK || ((start & 0x8f00) === 0x0800 && start % 31 === 0)) return zlib().createUnzip();
  return encoding === "deflate" ? zlib().createInflateRaw() : undefined;
}

function decodeWith(decoder: Transform, encoded: Body, maxBytes: number, signal: AbortSignal): Promise<Body> {
  const decoded = new BoundedBuffer(maxBytes);
  const stop = (): void => void decoder.destroy();
  let hasFailed = false;
  signal.addEventListener("abort", stop);
  return new Promise((resolve) => {
    decoder
      .on("data", (chunk: Buffer) => decoded.add(chunk) || stop())
      .on("end", stop)
      .on("error", () => (hasFailed = true))
      .on("close", () => {
        signal.removeEventListener("abort", stop);
        const result = decoded.finish(encoded.isBroken || (hasFailed && !encoded.isCut));
        resolve({ ...result, isCut: result.isCut || encoded.isCut });
      })
      .end(encoded.body);
  });
}

/** A script may print more after its gzip. A browser passes over that, while zlib fails and drops its last output. */
async function withoutTrailingJunk(gzip: Body, maxBytes: number, signal: AbortSignal): Promise<Body | undefined> {
  const { body } = gzip;
  if (startOf(body) !== GZIP_MARK || body[3] !== 0 || signal.aborted) return undefined;
  const inflate = zlib().createInflateRaw();
  const { isBroken } = await decodeWith(inflate, { ...gzip, body: body.subarray(GZIP_HEADER_BYTES) }, maxBytes, signal);
  const end = GZIP_HEADER_BYTES + inflate.bytesWritten + GZIP_TRAILER_BYTES;
  if (isBroken || end >= body.length || startOf(body.subarray(end)) === GZIP_MARK || signal.aborted) return undefined;
  return decodeWith(zlib().createGunzip(), { ...gzip, body: body.subarray(0, end) }, maxBytes, signal);
}

/** Each layer is held to `maxBytes`. As in a browser, an unknown name is passed over. */
export async function decompress(sent: Body, header: string, maxBytes: number, signal: AbortSignal): Promise<Body> {
  const encodings = header.toLowerCase().match(/\b(gzip|deflate|br|zstd)\b/g) ?? [];
  if (encodings.length > MAX_ENCODINGS) throw new Error(`it is compressed over ${MAX_ENCODINGS} times`);
  let content = sent;
  for (const encoding of [...encodings].reverse()) {
    signal.throwIfAborted();
    const decoder = content.body.length > 0 && decoderFor(encoding, content.body);
    if (!decoder) continue;
    const decoded = await decodeWith(decoder, content, maxBytes, signal);
    content = (decoded.isBroken && (await withoutTrailingJunk(content, maxBytes, signal))) || decoded;
  }
  if (content.isBroken && content.body.length === 0) throw new Error("its content is damaged, or did not arrive");
  return content;
}
