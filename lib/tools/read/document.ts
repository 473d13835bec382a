// A file that may be a document.
import type { DocumentPart } from "../documents/input.js";
import { documentKindOf, HEAD_BYTES } from "../documents/kinds.js";
import { documentReply } from "../documents/reply.js";
import { codeOf, ToolError } from "../runtime/failure.js";
import { versionsOf } from "../runtime/knowledge.js";
import { withNotes } from "../runtime/output.js";
import type { Reply } from "../runtime/reply.js";
import type { RunContext } from "../runtime/tool.js";
import { readHead } from "./bytes.js";
import { readPage, type Request } from "./page.js";

export interface DocumentRequest extends Pick<DocumentPart, "pages" | "sheet" | "asImage" | "password"> {
  /** It asks for lines or columns of the file itself, as a result of grep names them. */
  namesLines: boolean;
}

/** `undefined` if it is no document, or is to be read as text. */
export async function readIfDocument(
  request: Request & DocumentRequest,
  context: RunContext,
): Promise<Reply | undefined> {
  const { path } = context.reads[0]!;
  const kind = documentKindOf(await readHead(path, HEAD_BYTES, context), path);
  const asksForText = request.namesLines || request.encoding !== undefined;
  if (kind === "notebook") return asksForText && !request.pages ? undefined : readNotebook(request, context);
  if (kind && request.namesLines) throw new ToolError('A document has pages, not lines. Pass pages, such as "3-7".');
  return kind && documentReply(path, request, context);
}

async function readNotebook(request: Request & DocumentRequest, context: RunContext): Promise<Reply> {
  const { path } = context.reads[0]!;
  const [version = ""] = await versionsOf([path], context.signal);
  try {
    const reply = await documentReply(path, request, context);
    const cells = reply.finished.map((cell) => ({ line: cell - 1, start: 0, end: Infinity }));
    context.session.knowledge.read(path, version, reply.details?.pageCount ?? 0, cells);
    return reply;
  } catch (error) {
    if (codeOf(error) !== "ERR_INVALID_DOCUMENT" && codeOf(error) !== "ERR_READER_UNAVAILABLE") throw error;
    // One with a merge conflict has to be seen to be mended.
    const note = `Shown as text. ${(error as Error).message}`;
    const reply = await readPage(request, { ...context, maxChars: context.maxChars - note.length - 3 });
    return { ...reply, text: withNotes(reply.text, note) };
  }
}
