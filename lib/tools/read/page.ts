// A page of a text file.
import { pageOf, plural, withNotes, type Note } from "../runtime/output.js";
import type { Reply } from "../runtime/reply.js";
import type { RunContext } from "../runtime/tool.js";
import { NumberedLines, type Window } from "./lines.js";
import { outlineOfRest, symbolsIfQuick } from "./rest.js";

export const DEFAULT_LIMIT = 2000;

/** What the model has asked for. `limit` also stands for the end of a range. */
export interface Request extends Omit<Window, "limit"> {
  limit: number | undefined;
  lastLine: number | undefined;
}

export async function readPage(request: Request, context: RunContext): Promise<Reply> {
  const [{ offset, limit = DEFAULT_LIMIT, lastLine }, { maxChars }] = [request, context];
  const lines = await NumberedLines.read({ ...request, limit }, context);
  const { totalLines, version } = lines.page;
  const notesFor = (shown: number): Note[] => [
    ...lines.notes(shown),
    shown === 0 && (totalLines === 0 ? "The file is empty" : `The file has only ${plural(totalLines, "line")}`),
    offset + shown < totalLines &&
      `${totalLines} lines in all. For more, ${offset + shown === lastLine ? "drop the range and " : ""}pass offset=${offset + shown}`,
  ];
  let { text, shown } = pageOf(maxChars, lines.rows, notesFor);

  const isCutShort = offset + shown < totalLines && shown !== request.limit;
  const symbols = isCutShort ? await symbolsIfQuick(version, request.encoding, context) : [];
  const shownBeside = (room: number): number => pageOf(maxChars - room - 1, lines.rows, notesFor).shown;
  // The lines get back what the outline does not need of its share, and the outline then has less to list.
  const { length: room } = outlineOfRest(symbols, offset + shownBeside(maxChars >> 2), maxChars >> 2);
  const fewer = shownBeside(room);
  const rest = outlineOfRest(symbols, offset + fewer, room);
  const withRest = rest && withNotes([...lines.rows.slice(0, fewer), rest].join("\n"), ...notesFor(fewer));
  if (withRest && withRest.length <= maxChars) [text, shown] = [withRest, fewer];

  lines.markRead(shown);
  return { text, details: { ...(shown > 0 && { startLine: offset + 1, endLine: offset + shown }), totalLines } };
}
