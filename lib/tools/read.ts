import { extname } from "node:path";
import { readText } from "../index.js";
import { documentInput } from "./documents/input.js";
import { hasDocumentName } from "./documents/kinds.js";
import { readBytes } from "./read/bytes.js";
import { readIfDocument, type DocumentRequest } from "./read/document.js";
import { listFolder } from "./read/folder.js";
import { symbolsNamed } from "./read/names.js";
import { listOutline, outlineOf } from "./read/outline.js";
import { DEFAULT_LIMIT, readPage, type Request } from "./read/page.js";
import { readSymbol } from "./read/symbol.js";
import { encoding, filePath } from "./runtime/editing.js";
import { codeOf, ToolError } from "./runtime/failure.js";
import { imageReply } from "./runtime/image.js";
import { boolean, integer, text } from "./runtime/input.js";
import { offsetAndLimit, rangeInput, splitRange } from "./runtime/line-range.js";
import { exists } from "./runtime/lookalikes.js";
import type { Reply } from "./runtime/reply.js";
import { builtIn, type RunContext } from "./runtime/tool.js";

const MAX_IMAGE_BYTES = 64 * 2 ** 20;

async function readImage(context: RunContext): Promise<Reply> {
  const [{ path, size }, { session }] = [context.reads[0]!, context];
  if (size > MAX_IMAGE_BYTES) throw new ToolError("The image is over 64 MiB. Make a smaller copy first.");
  return imageReply(session.workspace.show(path), await readBytes(path, context), context);
}

/** Text, a document or an image, whichever the content is. Most files are text, so only some are looked at first. */
async function readContent(request: Request & DocumentRequest, context: RunContext): Promise<Reply> {
  const { path } = context.reads[0]!;
  const wantsPages = (request.pages ?? request.sheet) !== undefined || request.asImage;
  const isLikely = wantsPages || hasDocumentName(path) || extname(path) === "";
  const document = isLikely && (await readIfDocument(request, context));
  if (document) return document;
  try {
    if (!wantsPages) return await readPage(request, context);
    await readText(path, { limit: 0, encoding: request.encoding, signal: context.signal });
    throw new ToolError("This is a text file, which has no pages. Drop pages and as_image, and use offset and limit.");
  } catch (error) {
    if (codeOf(error) !== "ERR_BINARY_FILE") throw error;
    if ((error as { mimeType?: string }).mimeType) return readImage(context);
    const misnamed = !isLikely && (await readIfDocument(request, context));
    if (misnamed) return misnamed;
    throw error;
  }
}

/** Of the file, or with `name` of that symbol alone. */
async function readOutline(name: string | undefined, request: Request, context: RunContext): Promise<Reply> {
  const found = await outlineOf(request.encoding, context);
  const symbols = name === undefined ? found.symbols : symbolsNamed(name, found, context);
  return { text: listOutline({ ...found, symbols }, request, context.maxChars) };
}

export const readTool = builtIn({
  name: "read",
  description:
    "Read a text file (a number and a tab precede each line), a PDF, Office file or notebook, see an image, or list a folder.",
  input: {
    path: filePath,
    symbol: text("Only this definition or heading: name or Class.method", "symbol_name", "function", "section"),
    outline: boolean("Only list what it defines"),
    offset: integer("Lines to skip: 100 starts at line 101"),
    limit: integer("Most lines. Default 2000", "max_lines", "num_lines", "line_count", "head"),
    column: integer("Characters to skip in each line"),
    encoding,
    ...documentInput,
    ...rangeInput,
  },
  readOnly: true,
  async plan(input, { session: { workspace } }) {
    const split = splitRange(input.path);
    // A name may end like a range, too.
    const inPath = split && !(await exists(workspace.absolute(input.path))) ? split : undefined;
    const path = inPath?.path ?? input.path;
    if (input.outline && (inPath ?? input.start_line ?? input.end_line ?? input.view_range ?? input.column))
      throw new ToolError("An outline takes no range of lines and no column. offset and limit count its entries.");
    if ((input.outline || input.symbol !== undefined) && (input.pages || input.as_image))
      throw new ToolError("symbol and outline are for code and Markdown, and pages for documents. Give one of them.");
    const start_line = inPath?.range.first ?? input.start_line ?? input.view_range?.first;
    return { reads: [path], input: { ...input, path, ...offsetAndLimit(input, inPath?.range), start_line } };
  },
  async run(input, context) {
    const { symbol, outline, offset = 0, limit, end_line: lastLine, column = 0, encoding, pages } = input;
    const [{ path, isFolder }, { workspace }] = [context.reads[0]!, context.session];
    if (isFolder && (outline || symbol !== undefined))
      throw new ToolError(`${workspace.show(path)} is a folder. Give a file, or find a definition with symbols.`);
    if (isFolder) return listFolder(path, offset, Math.min(limit ?? DEFAULT_LIMIT, context.maxChars), context);

    const request = { offset, limit, lastLine, column, encoding };
    const ofDocument = { pages, sheet: input.sheet, asImage: input.as_image ?? false, password: input.password };
    const namesLines = Boolean(input.start_line ?? lastLine ?? column);
    let reply;
    if (outline) reply = await readOutline(symbol, request, context);
    else if (symbol === undefined) reply = await readContent({ ...request, ...ofDocument, namesLines }, context);
    else reply = await readSymbol(symbol, request, context);
    return { ...reply, details: { path: workspace.relative(path), ...reply.details } };
  },
});
