// A part of a PDF, an Office file or a notebook, as text and images for a model.
import { readDocument, renderPage, type DocumentPlace, type DocumentText } from "../../index.js";
import { codeOf, ToolError } from "../runtime/failure.js";
import { IMAGE_BOUNDS, imageReply } from "../runtime/image.js";
import { headOf, plural, someOf, withNotes, type Note } from "../runtime/output.js";
import type { Reply } from "../runtime/reply.js";
import type { Context } from "../runtime/tool.js";
import { spanOf, type DocumentPart, type Pages } from "./input.js";

/** Each takes about 1,500 tokens. */
const MAX_IMAGES = 5;
/** Of one cell or slide, when they are asked for. */
const MAX_ASKED_IMAGES = 20;
const ROOM_FOR_SHEETS = 400;
const ROOM_FOR_NOTES = 300 + ROOM_FOR_SHEETS;
const UNITS = { pdf: "page", docx: "page", xlsx: "sheet", pptx: "slide", ipynb: "cell" };

export interface DocumentReply extends Reply {
  /** The pages whose end it shows. */
  finished: number[];
}

interface Picture {
  page: number;
  /** A PDF's page has none until it is rendered. */
  data?: Uint8Array;
}

const picturesOf = (text: DocumentText): Picture[] =>
  text.format === "pdf" ? text.pagesWithoutText.map((page) => ({ page })) : text.images;

const numbersFrom = (first: number, last: number): number[] =>
  Array.from({ length: Math.max(0, last - first + 1) }, (_, index) => first + index);

/** One that cannot be shown leaves a note, and the text stands. */
async function showPictures(
  source: string | Uint8Array,
  pictures: Picture[],
  { format }: DocumentText,
  password: string | undefined,
  context: Context,
): Promise<{ images: Reply["images"]; notes: Note[] }> {
  const [images, shown, failures]: [NonNullable<Reply["images"]>, number[], string[]] = [[], [], []];
  for (const { page, data } of pictures) {
    try {
      const options = { ...IMAGE_BOUNDS, password, signal: context.signal, timeoutMs: context.timeLeftMs() };
      const image = data ? { data, complete: true } : await renderPage(source, page, options);
      const reply = await imageReply("", image.data, context);
      if (!image.complete)
        failures.push(`The image of page ${page} lacks a part that is damaged, or whose font is missing`);
      images.push(...(reply.images ?? []));
      shown.push(page);
    } catch (error) {
      if (!["ERR_INVALID_IMAGE", "ERR_INVALID_DOCUMENT", "ERR_LIMIT"].includes(codeOf(error) ?? "")) throw error;
      failures.push(`No image of ${UNITS[format]} ${page}. ${(error as Error).message}`);
    }
  }
  const named = `${shown.length > 1 ? "Images" : "Image"}: ${UNITS[format]} ${shown.join(", ")}`;
  return { images, notes: [shown.length > 0 && named, ...failures] };
}

function howToGoOn(next: DocumentPlace, last: number, { format, pageCount }: DocumentText, asImage: boolean): string {
  const more = [
    `pages="${spanOf([next.page, last])}"`,
    next.offset > 0 && `offset=${next.offset}`,
    asImage && "as_image=true",
  ];
  return `${plural(pageCount, UNITS[format])} in all. For more, pass ${more.filter(Boolean).join(" ")}`;
}

const listSheets = (sheets: string[]): string =>
  `Sheets: ${headOf(
    someOf(
      sheets.map((name, index) => `${index + 1} ${name}`),
      30,
    ),
    ROOM_FOR_SHEETS,
  )}`;

async function findSheet(
  source: string | Uint8Array,
  name: string,
  password: string | undefined,
  { signal, timeLeftMs }: Context,
): Promise<Pages> {
  const { sheets = [] } = await readDocument(source, { maxChars: 2, password, signal, timeoutMs: timeLeftMs() });
  const number = 1 + sheets.findIndex((own) => own.trim().toLowerCase() === name.trim().toLowerCase()) || Number(name);
  if (sheets[number - 1] !== undefined) return [number, number];
  throw new ToolError(
    sheets.length > 0 ? `It has no such sheet. ${listSheets(sheets)}` : "It has no sheets. Pass pages.",
  );
}

/** As much text as fits, with no more than a few images. */
async function textPart(
  read: (pages: Pages | undefined, maxChars: number) => Promise<DocumentText>,
  { pages, limit }: DocumentPart,
  room: number,
): Promise<DocumentText> {
  let text = await read(pages, room);
  const lines = text.markdown.split("\n");
  if (limit !== undefined && limit < lines.length - 2)
    text = await read(pages, Math.max(2, lines.slice(0, limit).join("\n").length + 1));
  const [first = 1] = text.pages ?? [];
  const crowded = picturesOf(text)[MAX_IMAGES]?.page;
  if (crowded === undefined || text.pages?.[1] === first) return text;
  const last = Math.max(first, crowded - 1);
  return { ...(await read([pages?.[0] ?? 1, last], room)), next: { page: last + 1, offset: 0 } };
}

export async function documentReply(
  source: string | Uint8Array,
  part: DocumentPart,
  context: Context,
): Promise<DocumentReply> {
  const { asImage, password } = part;
  const pages =
    part.pages ?? (part.sheet === undefined ? undefined : await findSheet(source, part.sheet, password, context));
  // An offset of ours comes with pages. A lone 1 means the first line.
  const offset = part.offset === 1 && !pages ? 0 : part.offset;
  const { signal, timeLeftMs, maxChars } = context;
  const read = (pages: Pages | undefined, maxChars: number): Promise<DocumentText> =>
    readDocument(source, { pages, offset, maxChars, password, signal, timeoutMs: timeLeftMs() });

  // The first characters tell the format and the number of pages.
  const head = asImage ? await read(pages, 2) : undefined;
  const text =
    head?.format === "pdf"
      ? head
      : await textPart(read, { ...part, pages }, Math.max(maxChars >> 1, maxChars - ROOM_FOR_NOTES));
  const { format, pageCount } = text;
  const last = Math.min(pages?.[1] ?? Infinity, pageCount);
  let { markdown, next, pages: shown } = text;
  let pictures = picturesOf(text);
  if (text === head) {
    const first = shown?.[0] ?? 1;
    shown = [first, Math.min(last, first + MAX_IMAGES - 1)];
    [markdown, pictures] = ["", numbersFrom(...shown).map((page) => ({ page }))];
    next = shown[1] < last ? { page: shown[1] + 1, offset: 0 } : undefined;
  } else if (asImage && pictures.length === 0) {
    throw new ToolError(
      `Only a PDF's pages can be seen as images. Drop as_image, or convert this .${format} file to PDF.`,
    );
  }

  const maxImages = asImage ? MAX_ASKED_IMAGES : MAX_IMAGES;
  const { images, notes } = await showPictures(source, pictures.slice(0, maxImages), text, password, context);
  if (text === head && images?.length === 0) throw new ToolError(notes.filter(Boolean).join("\n"));
  const [unit, unshown] = [UNITS[format], pictures.length - maxImages];
  return {
    text: withNotes(
      markdown.trimEnd(),
      ...notes,
      unshown > 0 &&
        `${plural(unshown, "more image")} not shown${asImage ? "" : `: pass pages="${shown?.[0]}" as_image=true`}`,
      offset > 0 && !pages && "In a document, offset counts characters",
      text.sheets && pageCount > 1 && (pages ?? next) && maxChars > 2 * ROOM_FOR_NOTES && listSheets(text.sheets),
      format === "ipynb" && markdown.includes("<!-- Left out: ") && "grep finds what is left out of an output",
      pageCount === 0 && `It has no ${unit}s`,
      next ? howToGoOn(next, last, text, asImage) : pages && `${plural(pageCount, unit)} in all`,
    ),
    images,
    details: { format, pages: shown, pageCount, ...(text !== head && { pagesWithoutText: text.pagesWithoutText }) },
    finished: shown ? numbersFrom(shown[0], next ? next.page - 1 : shown[1]) : [],
  };
}
