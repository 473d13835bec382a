// The part of a document that a model asks for.
import { boolean, text, unlisted, verbatim, type Field } from "../runtime/input.js";
import { lineSpan } from "../runtime/output.js";

/** The last is `Infinity` for an open end. */
export type Pages = readonly [first: number, last: number];

export const spanOf = ([first, last]: Pages): string => (last === Infinity ? `${first}-` : lineSpan(first, last));

const pages: Field<Pages> = {
  jsonSchema: { type: "string", description: 'Pages, slides, sheets or cells of a document: "3" or "3-7"' },
  takes: 'one page or one range, counted from 1, such as "3" or "3-7"',
  parse(value) {
    const typed = (typeof value === "string" ? value : JSON.stringify(value).replaceAll('"', "")).trim();
    if (/^all$/i.test(typed)) return [1, Infinity];
    const [, first, to, last] =
      /^\[?(\d{1,9})(?: ?([-–:]|\.{2,3}|to|,(?=.*]$)) ?(?:(\d{1,9})|end)?)?]?$/.exec(typed) ?? [];
    const range = [Number(first), to ? Number(last ?? Infinity) : Number(first)] as const;
    return range[0] >= 1 && range[1] >= range[0] ? range : undefined;
  },
  format: spanOf,
  aliases: ["page", "page_range", "page_number", "slide", "slides", "sheets", "cell", "cells"],
};

export const documentInput = {
  pages,
  as_image: boolean("See a PDF's pages as images", "image", "render"),
  sheet: unlisted(text("", "sheet_name", "worksheet")),
  // The error that needs it names it.
  password: unlisted(verbatim("")),
};

export interface DocumentPart {
  pages: Pages | undefined;
  /** A name or a number, in place of `pages`. */
  sheet: string | undefined;
  asImage: boolean;
  password: string | undefined;
  /** In characters. */
  offset: number;
  /** In lines. */
  limit?: number;
}
