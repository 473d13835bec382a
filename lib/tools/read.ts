import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { readText } from "../index.js";
import { encoding, ENDING_NAMES, filePath } from "./runtime/editing.js";
import { codeOf, ToolError } from "./runtime/failure.js";
import { imageReply } from "./runtime/image.js";
import { integer } from "./runtime/input.js";
import { offsetAndLimit, rangeInput, splitRange } from "./runtime/line-range.js";
import { exists } from "./runtime/lookalikes.js";
import { fitPage, headOf, pageOf, plural } from "./runtime/output.js";
import type { Reply } from "./runtime/reply.js";
import { builtIn, type Context } from "./runtime/tool.js";

const MAX_COLUMNS = 2000;
const MAX_IMAGE_BYTES = 64 * 2 ** 20;
/** For a line's number and the notes after it. */
const MARGIN = 160;

async function listFolder(path: string, offset: number, limit: number, context: Context): Promise<Reply> {
  const entries = (await readdir(path, { withFileTypes: true })).sort((a, b) => (a.name < b.name ? -1 : 1));
  const items = entries
    .slice(offset, offset + limit)
    .map((entry) => context.session.workspace.showEntry(join(path, entry.name), entry.isDirectory()));
  const total = plural(entries.length, "entry", "entries");
  const text = fitPage(context.maxChars, items, (shown) => [
    shown === 0 && `The folder has ${total}`,
    offset + shown < entries.length && `${total} in all. For more, pass offset=${offset + shown}`,
  ]);
  return { text, details: { path: context.session.workspace.relative(path) } };
}

export const readTool = builtIn({
  name: "read",
  description: "Read a text file (a number and a tab precede each line), see an image, or list a folder.",
  input: {
    path: filePath,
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
    return { reads: [path], input: { ...input, path, ...offsetAndLimit(input, inPath?.range) } };
  },
  async run({ offset = 0, limit: givenLimit = 2000, end_line: lastLine, column = 0, encoding }, context) {
    const { session, signal, maxChars, timeLeftMs } = context;
    const limit = Math.min(givenLimit, maxChars);
    const { path, isFolder, size } = context.reads[0]!;
    if (isFolder) return listFolder(path, offset, limit, context);

    const details = { path: session.workspace.relative(path) };
    const width = Math.max(20, Math.min(limit === 1 ? Infinity : MAX_COLUMNS, maxChars - MARGIN));
    // One more than a character can take, so that a longer line shows as such.
    const maxColumns = column + width + 2;
    let page;
    try {
      page = await readText(path, { offset, limit, maxColumns, encoding, signal, timeoutMs: timeLeftMs() });
    } catch (error) {
      if (codeOf(error) !== "ERR_BINARY_FILE" || !(error as { mimeType?: string }).mimeType) throw error;
      if (size > MAX_IMAGE_BYTES) throw new ToolError("The image is over 64 MiB. Make a smaller copy first.");
      return {
        ...(await imageReply(session.workspace.show(path), await readFile(path, { signal }), context)),
        details,
      };
    }

    const { totalLines, lossy, lineEnding } = page;
    const parts = page.lines.map((line) => headOf(line.slice(column), width));
    const isCut = (index: number): boolean => page.lines[index]!.length > column + width;
    const items = parts.map((part, index) => `${offset + index + 1}\t${part}${isCut(index) ? "…" : ""}`);
    const cut = parts.findIndex((_, index) => isCut(index));
    const { text, shown } = pageOf(maxChars, items, (shown) => [
      lossy && `Not valid ${page.encoding}: give encoding, such as latin1`,
      lineEnding !== "lf" && `Line endings: ${ENDING_NAMES[lineEnding]}`,
      cut >= 0 &&
        cut < shown &&
        `… marks a cut line. For its rest: offset=${offset + cut} limit=1 column=${column + parts[cut]!.length}`,
      shown === 0 && (totalLines === 0 ? "The file is empty" : `The file has only ${plural(totalLines, "line")}`),
      offset + shown < totalLines &&
        `${totalLines} lines in all. For more, ${offset + shown === lastLine ? "drop the range and " : ""}pass offset=${offset + shown}`,
    ]);
    const pieces = parts.slice(0, shown).map((part, index) => ({
      line: offset + index,
      start: column,
      end: isCut(index) ? column + part.length : Infinity,
    }));
    session.knowledge.read(path, page.version, totalLines, pieces);
    const range = shown > 0 && { startLine: offset + 1, endLine: offset + shown };
    return { text, details: { ...details, ...range, totalLines } };
  },
});
