import { CALL, withCall, type CallOptions } from "../call.js";
import { checkText } from "../edit/text.js";
import { native } from "../native.js";
import type { Schema } from "../options/check.js";
import { string } from "../options/rules.js";
import { itemsOf } from "../search/matches.js";
import type { SyntaxLanguage } from "./types.js";

/** The options of `checkSyntax`. It needs `path` or `language`. */
export interface CheckSyntaxOptions extends CallOptions {
  /** The name of the text's file, which tells its language. It is not read. */
  path?: string;
  /** Default: by `path`. */
  language?: string;
}

const CHECK_SYNTAX: Schema<CheckSyntaxOptions> = { path: string, language: string, ...CALL };

/** A place where a text does not parse. */
export interface SyntaxProblem {
  /** From 1. */
  line: number;
  /** From 1, in UTF-16 units. */
  column: number;
  /** What is missing or unexpected. */
  message: string;
}

/** What `checkSyntax` resolves to. */
export interface SyntaxCheck {
  /** What the text was read as. */
  language: SyntaxLanguage;
  /** In the order of the text. */
  errors: SyntaxProblem[];
  /** There are more errors than the 50 that are listed. */
  limitReached: boolean;
}

/** Finds the syntax errors in a text. */
export function checkSyntax(text: string, options: CheckSyntaxOptions): Promise<SyntaxCheck> {
  return withCall(CHECK_SYNTAX, options, async (call, { path, language }) => {
    call.throwIfStopped();
    const found = await call.result(native.checkSyntax(call.native, checkText("text", text), path, language));
    const errors = await itemsOf<SyntaxProblem>(call);
    return { language: found.language as SyntaxLanguage, errors, limitReached: found.limitReached };
  });
}
