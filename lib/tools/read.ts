import { readBytes } from "./read/bytes.js";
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

async function readPageOrImage(request: Request, context: RunContext): Promise<Reply> {
  const [{ path, size }, { session }] = [context.reads[0]!, context];
  try {
    return await readPage(request, context);
  } catch (error) {
    if (codeOf(error) !== "ERR_BINARY_FILE" || !(error as { mimeType?: string }).mimeType) throw error;
    if (size > MAX_IMAGE_BYTES) throw new ToolError("The image is over 64 MiB. Make a smaller copy first.");
    return imageReply(session.workspace.show(path), await readBytes(path, context), context);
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
  description: "Read a text file (a number and a tab precede each line), see an image, or list a folder.",
  input: {
    path: filePath,
    symbol: text("Only this definition or heading: name or Class.method", "symbol_name", "function", "section"),
    outline: boolean("Only list what it defines"),
    offset: integer("Lines to skip: 100 starts at line 101"),
    limit: integer("Most lines. Default 2000", "max_lines", "num_lines", "line_count", "head"),
    column: integer("Characters to skip in each line"),
    encoding,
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
    return { reads: [path], input: { ...input, path, ...offsetAndLimit(input, inPath?.range) } };
  },
  async run({ symbol, outline, offset = 0, limit, end_line: lastLine, column = 0, encoding }, context) {
    const [{ path, isFolder }, { workspace }] = [context.reads[0]!, context.session];
    if (isFolder && (outline || symbol !== undefined))
      throw new ToolError(`${workspace.show(path)} is a folder. Give a file, or find a definition with symbols.`);
    if (isFolder) return listFolder(path, offset, Math.min(limit ?? DEFAULT_LIMIT, context.maxChars), context);

    const request = { offset, limit, lastLine, column, encoding };
    let reply;
    if (outline) reply = await readOutline(symbol, request, context);
    else if (symbol === undefined) reply = await readPageOrImage(request, context);
    else reply = await readSymbol(symbol, request, context);
    return { ...reply, details: { path: workspace.relative(path), ...reply.details } };
  },
});
