import { absolutePath } from "../absolute-path.js";
import { CALL, withCall } from "../call.js";
import type { FileOptions } from "../edit/files.js";
import { queueOnPath } from "../edit/path-queue.js";
import { native } from "../native.js";
import type { Schema } from "../options/check.js";
import { string } from "../options/rules.js";
import { parseBatch } from "../search/matches.js";
import type { SymbolKind, SyntaxLanguage } from "./types.js";

/** The options of `outline`. */
export interface OutlineOptions extends FileOptions {
  /** Default: by the file's name, or its `#!` line. */
  language?: string;
}

const OUTLINE: Schema<OutlineOptions> = { language: string, encoding: string, ...CALL };

/** Something that a file defines. */
export interface OutlineSymbol {
  /** Without the name of what it belongs to. */
  name: string;
  /** What it is. */
  kind: SymbolKind;
  /** Its head on one line, cut at 200 characters. */
  signature: string;
  /** From 1, with its decorators and attributes. */
  startLine: number;
  /** Its last line. */
  endLine: number;
  /** What it belongs to, if it is not written inside that, as for a method in Go or `void Server::run()`. */
  container?: string;
  /** Its definition is elsewhere, as for a prototype in C. */
  isDeclaration?: boolean;
  /** The symbols inside it. */
  children: OutlineSymbol[];
}

/** What `outline` resolves to. */
export interface Outline {
  /** What the file was read as. */
  language: SyntaxLanguage;
  /** In the order of the file. */
  symbols: OutlineSymbol[];
  /** A part of the file did not parse, and may define more. */
  mayBeIncomplete: boolean;
  /** That of the file, as `readText` gives it. */
  version: string;
}

type Listed = Omit<OutlineSymbol, "children"> & { parent: number | null };

/** Lists what a source file defines, or the headings of Markdown. */
export function outline(path: string | URL, options: OutlineOptions = {}): Promise<Outline> {
  return withCall(OUTLINE, options, async (call, { language, encoding }) => {
    const file = absolutePath("path", path);
    const summary = await queueOnPath(call, file, () => native.outline(call.native, file, language, encoding));
    const [symbols, all]: [OutlineSymbol[], OutlineSymbol[]] = [[], []];
    await call.drain((batch) => {
      for (const { parent, ...listed } of parseBatch<Listed>(batch)) {
        const symbol = { ...listed, children: [] };
        (parent === null ? symbols : all[parent]!.children).push(symbol);
        all.push(symbol);
      }
    });
    return { ...summary, language: summary.language as SyntaxLanguage, symbols };
  });
}
