// A part of a PDF, an Office file or a notebook, as text and images for a model.
import { readDocument, renderPage, type DocumentPlace, type DocumentText } from "../../index.js";
import { codeOf, ToolError } from "./failure.js";
import { IMAGE_BOUNDS, imageReply } from "./image.js";
import { boolean, unlisted, verbatim, type Field } from "./input.js";
import { lineSpan, plural, withNotes, type Note } from "./output.js";
import type { Reply } from "./reply.js";
import type { Context } from "./tool.js";

/** Each takes about 1,500 tokens. */
const MAX_IMAGES = 5;
/** Of one cell or slide, when they are asked for. */
const MAX_ASKED_IMAGES = 20;
const ROOM_FOR_NOTES = 300;
const UNITS = { pdf: "page", docx: "page", xlsx: "sheet", pptx: "slide", ipynb: "cell" };

export const HEAD_BYTES = 1024;

/** The last is `Infinity` for an open end. */
type Pages = readonly [first: number, last: number];

const spanOf = ([first, last]: Pages): string => (last === Infinity ? `${first}-` : lineSpan(first, last));

const pages: Field<Pages> = {
  jsonSchema: { type: "string", description: 'Pages, slides, sheets or cells of a document: "3" or "3-7"' },
  takes: 'one page or one range, counted from 1, such as "3" or "3-7"',
  parse(value) {
    const text = (typeof value === "string" ? value : JSON.stringify(value).replaceAll('"', "")).trim();
    if (/^all$/i.test(text)) return [1, Infinity];
    const [, first, to, last] =
      /^\[?(\d{1,9})(?: ?([-–:]|\.{2,3}|to|,(?=.*]$)) ?(?:(\d{1,9})|end)?)?]?$/.exec(text) ?? [];
    const range = [Number(first), to ? Number(last ?? Infinity) : Number(first)] as const;
    return range[0] >= 1 && range[1] >= range[0] ? range : undefined;
  },
  format: spanOf,
  aliases: ["page", "page_range", "page_number", "slide", "slides", "sheet", "sheets", "cell", "cells"],
};

export const documentInput = {
  pages,
  as_image: boolean("See a PDF's pages as images", "image", "render"),
  // The error that needs it names it.
  password: unlisted(verbatim("")),
};

export interface DocumentPart {
  pages: Pages | undefined;
  asImage: boolean;
  password: string | undefined;
  /** In characters. */
  offset: number;
  /** In lines. */
  limit?: number;
}

export interface DocumentReply extends Reply {
  /** The pages whose end it shows. */
  finished: number[];
}

export const hasDocumentName = (name: string): boolean => /\.(pdf|ipynb|(doc|xls|ppt)[xm]?)$/i.test(name);

/** Only a notebook is also text. The reader says what any other archive is. */
export function documentKindOf(bytes: Buffer, name: string): "notebook" | "binary" | undefined {
  const head = bytes.toString("latin1", 0, HEAD_BYTES);
  const isContainer = head.startsWith("PK\x03\x04") || head.startsWith("\xd0\xcf\x11\xe0");
  if (isContainer || (/\.pdf$/i.test(name) ? /^[^<]*%PDF-\d/ : /^\s*%PDF-\d/).test(head)) return "binary";
  // A site that shows a notebook has its name in the address of a web page.
  return (/\.ipynb$/i.test(name) && !/^\s*</.test(head)) ||
    /^\s*{\s*"cells":\s*\[\s*{\s*"(cell_type|attachments)"/.test(head)
    ? "notebook"
    : undefined;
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
      if (!image.complete) failures.push(`The image of page ${page} lacks a part that is damaged, or whose font is missing`);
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
  const { pages, asImage, password } = part;
  // An offset of ours comes with pages. A lone 1 means the first line.
  const offset = part.offset === 1 && !pages ? 0 : part.offset;
  const { signal, timeLeftMs, maxChars } = context;
  const read = (pages: Pages | undefined, maxChars: number): Promise<DocumentText> =>
    readDocument(source, { pages, offset, maxChars, password, signal, timeoutMs: timeLeftMs() });

  // The first characters tell the format and the number of pages.
  const head = asImage ? await read(pages, 2) : undefined;
  const text =
    head?.format === "pdf" ? head : await textPart(read, part, Math.max(maxChars >> 1, maxChars - ROOM_FOR_NOTES));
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
      pageCount === 0 && `It has no ${unit}s`,
      next ? howToGoOn(next, last, text, asImage) : pages && `${plural(pageCount, unit)} in all`,
    ),
    images,
    details: { format, pages: shown, pageCount, ...(text !== head && { pagesWithoutText: text.pagesWithoutText }) },
    finished: shown ? numbersFrom(shown[0], next ? next.page - 1 : shown[1]) : [],
  };
}
