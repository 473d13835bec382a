// These run for every line of every frame, so they are the native functions themselves, which check their arguments.
import type { ExtractSegmentsResult, SliceWithWidthResult } from "./binding.js";
import { native } from "./native.js";

export type { ExtractSegmentsResult, SliceWithWidthResult };

/** What marks the place where `truncateToWidth` cut. */
export enum Ellipsis {
  /** `…` */
  Unicode = 0,
  /** `...` */
  Ascii = 1,
  /** Nothing. */
  Omit = 2,
}

/** How many columns `text` takes in a terminal. Escapes take none, and a tab takes `tabWidth` (default: 4). */
export const visibleWidth: (text: string, tabWidth?: number | null) => number = native.visibleWidth;

/**
 * Cuts `text` so that it fits `width` columns together with the `ellipsis` (default: `…`). Text that fits is kept.
 * With `pad`, spaces bring the result to exactly `width`.
 */
export const truncateToWidth: (
  text: string,
  width: number,
  ellipsis?: Ellipsis | null,
  pad?: boolean | null,
  tabWidth?: number | null,
) => string = native.truncateToWidth;

/**
 * Breaks `text` into rows of at most `width` columns: at line ends, between words, and inside a word that is wider than
 * a row. Every row reopens and closes the styles and the hyperlink in force.
 */
export const wrapTextWithAnsi: (text: string, width: number, tabWidth?: number | null) => string[] =
  native.wrapTextWithAnsi;

/**
 * The graphemes of `line` that start in the `length` columns from `startCol`, which counts from 0.
 * With `strict`, a wide one that would cross the end is left out.
 */
export const sliceWithWidth: (
  line: string,
  startCol: number,
  length: number,
  strict?: boolean | null,
  tabWidth?: number | null,
) => SliceWithWidthResult = native.sliceWithWidth;

/**
 * The parts of `line` beside an overlay: what starts before column `beforeEnd`, and what starts in the `afterLen` columns
 * from `afterStart`. With `strictAfter`, a wide grapheme that would cross the end of the second part is left out.
 */
export const extractSegments: (
  line: string,
  beforeEnd: number,
  afterStart: number,
  afterLen: number,
  strictAfter?: boolean | null,
  tabWidth?: number | null,
) => ExtractSegmentsResult = native.extractSegments;

/** Removes escapes, lone surrogates, and control characters other than tabs and line feeds. CRLF becomes LF. */
export const sanitizeText: (text: string) => string = native.sanitizeText;
