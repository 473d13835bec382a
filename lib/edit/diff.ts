import { setImmediate as nextTurn } from "node:timers/promises";
import type { DiffFormat, LineCounts, LongText } from "../binding.js";
import { CALL, withCall, type Call, type CallOptions } from "../call.js";
import { native } from "../native.js";
import type { Checked, Schema } from "../options/check.js";
import { number, string } from "../options/rules.js";
import { checkText, linesOfBatch } from "./text.js";

/** The options of `diff`. */
export interface DiffOptions extends DiffFormat, CallOptions {}

const DIFF: Schema<DiffOptions> = { context: number, oldPath: string, newPath: string, ...CALL };

/** A run of changes with its context. The numbers are those of its `@@` line. */
export interface Hunk {
  /** Its first line in the old text, from 1. If it has none there, the line before it. */
  oldStart: number;
  /** How many lines of the old text it covers. */
  oldLines: number;
  /** Its first line in the new text, from 1. If it has none there, the line before it. */
  newStart: number;
  /** How many lines of the new text it covers. */
  newLines: number;
  /** As in the patch: each starts with a space, `-`, `+`, or the `\` that marks a missing last newline. */
  lines: string[];
}

/** What `diff` resolves to. */
export interface DiffResult extends LineCounts {
  /** A unified diff that `git apply` takes, or `""` if the texts are equal. */
  patch: string;
  /** The same changes, taken apart. */
  hunks: Hunk[];
}

const HUNK_HEADER = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/;

function emptyHunk(header: string): Hunk {
  const [, oldStart, oldLines = 1, newStart, newLines = 1] = HUNK_HEADER.exec(header) ?? [];
  return { oldStart: +oldStart!, oldLines: +oldLines, newStart: +newStart!, newLines: +newLines, lines: [] };
}

/** This many characters take a few milliseconds to copy. */
const PIECE_LENGTH = 2 << 20;

async function copyInPieces(call: Call, text: string, copy: LongText): Promise<void> {
  for (let start = 0, end; start < text.length; start = end) {
    if (start > 0) await call.result(nextTurn());
    end = start + PIECE_LENGTH;
    if (text.codePointAt(end - 1)! > 0xffff) end++;
    copy.push(text.slice(start, end));
  }
}

/** Leaves the patch in the call's stream. */
async function compare(
  call: Call,
  texts: readonly [string, string],
  format: Checked<DiffOptions>,
): Promise<LineCounts> {
  const copies = [new native.LongText(), new native.LongText()] as const;
  try {
    await copyInPieces(call, texts[0], copies[0]);
    await copyInPieces(call, texts[1], copies[1]);
    return await call.result(native.diff(call.native, ...copies, format));
  } finally {
    for (const copy of copies) copy.clear();
  }
}

/** Compares two texts line by line. */
export function diff(oldText: string, newText: string, options: DiffOptions = {}): Promise<DiffResult> {
  return withCall(DIFF, options, async (call, options) => {
    call.throwIfStopped();
    const texts = [checkText("oldText", oldText), checkText("newText", newText)] as const;
    const counts = await compare(call, texts, options);
    const hunks: Hunk[] = [];
    let patch = "";
    let lines: string[] = [];
    await call.drain((batch) => {
      patch += batch;
      for (const line of linesOfBatch(batch)) {
        if (line[0] !== "@") lines.push(line);
        else lines = hunks[hunks.push(emptyHunk(line)) - 1]!.lines;
      }
    });
    return { patch, hunks, ...counts };
  });
}
