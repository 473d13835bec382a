import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { types } from "node:util";
import { absolutePath } from "./absolute-path.js";
import type { DocumentSelection, DocumentText, PageBounds, PageImage, ReaderCommand } from "./binding.js";
import { CALL, invoke, type CallOptions } from "./call.js";
import { codedError, invalidType } from "./errors.js";
import { native } from "./native.js";
import type { Schema } from "./options/check.js";
import { number, sequenceOf, string, type Rule } from "./options/rules.js";
import { isRunAsNodeOff, isSingleExecutable } from "./runtime.js";

/** A document's path, or its bytes. */
export type DocumentSource = string | URL | Uint8Array | ArrayBuffer;

/** What opens an encrypted document. */
export interface PasswordOptions {
  /** The user's or the owner's password. Default: none, which opens a file that only restricts printing or copying. */
  password?: string | undefined;
}

/** The options of `readDocument`. */
export interface ReadDocumentOptions extends DocumentSelection, PasswordOptions, CallOptions {}

/** The options of `renderPage`. */
export interface RenderPageOptions extends PageBounds, PasswordOptions, CallOptions {}

/** Rust checks its length. */
const firstAndLast = sequenceOf(number) as Rule<readonly [number, number]>;

const READ: Schema<ReadDocumentOptions> = {
  pages: firstAndLast,
  offset: number,
  maxChars: number,
  password: string,
  ...CALL,
};
const RENDER: Schema<RenderPageOptions> = { maxWidth: number, maxHeight: number, password: string, ...CALL };

/** It needs no file but the addon, so it works in a bundle. */
const SERVE = "const m = { exports: {} }; process.dlopen(m, process.argv.at(-1)); m.exports.serveDocuments()";

/** Bun's own single-file executable becomes Bun again for `BUN_BE_BUN`, and has unpacked the addon to a file. */
function canActAsBun(addon: string): boolean {
  const { bun = "" } = process.versions;
  return bun.localeCompare("1.2.16", "en", { numeric: true }) >= 0 && existsSync(addon);
}

function reader(): ReaderCommand {
  const addon = fileURLToPath(native.addonUrl());
  if ((isSingleExecutable() && !canActAsBun(addon)) || isRunAsNodeOff()) {
    const why = "this single-file executable, or Electron with its RunAsNode fuse off, would start the whole app again";
    throw codedError("ERR_READER_UNAVAILABLE", `Failed to run the reader of documents: ${why}`);
  }
  return { program: process.execPath, arguments: ["-e", SERVE, addon] };
}

function checkSource(source: DocumentSource): string | Uint8Array {
  if (typeof source === "string" || source instanceof URL) return absolutePath("path", source);
  if (types.isUint8Array(source)) return source;
  if (types.isAnyArrayBuffer(source)) return new Uint8Array(source);
  throw invalidType("source", "a path, a Buffer, a Uint8Array or an ArrayBuffer", source);
}

/** A PDF, a Word, Excel or PowerPoint file, or a notebook, as Markdown. */
export function readDocument(source: DocumentSource, options: ReadDocumentOptions = {}): Promise<DocumentText> {
  return invoke(READ, options, (call, options) =>
    native.readDocument(call, reader(), checkSource(source), options.password, options),
  );
}

/** A page of a PDF, counted from 1, as a PNG. */
export function renderPage(source: DocumentSource, page: number, options: RenderPageOptions = {}): Promise<PageImage> {
  return invoke(RENDER, options, (call, options) => {
    if (typeof page !== "number") throw invalidType("page", "a number", page);
    return native.renderPage(call, reader(), checkSource(source), options.password, page, options);
  });
}
