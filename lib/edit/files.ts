import { basename, isAbsolute, relative, sep } from "node:path";
import { absolutePath } from "../absolute-path.js";
import type { Edit, EditOutcome, EditSummary, LineCounts, TextInfo, TextWindow, WriteResult } from "../binding.js";
import { CALL, withCall, type CallOptions } from "../call.js";
import { codedError } from "../errors.js";
import { native } from "../native.js";
import { nested, type Schema } from "../options/check.js";
import {
  applyRule,
  flag,
  isObject,
  number,
  object,
  oneOf,
  recordOf,
  required,
  sequenceOf,
  string,
  unlisted,
} from "../options/rules.js";
import { itemsOf } from "../search/matches.js";
import { checkWritableText, linesOfBatch } from "./text.js";
import { queueOnPath } from "./path-queue.js";

/** What every call on files accepts. */
export interface FileOptions extends CallOptions {
  /** The encoding of a file without a byte-order mark, as a WHATWG label such as `latin1`. Default: UTF-8. */
  encoding?: string;
}

const FILE: Schema<FileOptions> = { encoding: string, ...CALL };

/** The options of `readText`. */
export interface ReadTextOptions extends TextWindow, FileOptions {}

const READ_TEXT: Schema<ReadTextOptions> = {
  offset: number,
  limit: number,
  maxColumns: number,
  maxBytes: number,
  ...FILE,
};

/** What `readText` resolves to. */
export interface TextPage extends TextInfo {
  /** The lines, without their endings. */
  lines: string[];
}

/** What the calls that change one file accept. */
export interface ChangeOptions extends FileOptions {
  /** Reject with `ERR_STALE` unless the file has this `version`, or for `"absent"` unless there is no such file. */
  expectVersion?: string;
  /** Give the result, but write nothing. Default: false. */
  dryRun?: boolean;
}

const CHANGE: Schema<ChangeOptions> = { expectVersion: string, dryRun: flag, ...FILE };

/** The options of `writeText`. */
export interface WriteTextOptions extends ChangeOptions {
  /** Give every line this ending. Default: an existing file keeps its own, and a new one gets those of the text. */
  lineEnding?: "lf" | "crlf" | "cr";
  /** @internal Gets the change as a patch, in pieces. */
  asPatch?: { relativeTo: string; onText(text: string): void };
}

const WRITE_TEXT: Schema<WriteTextOptions> = {
  lineEnding: oneOf("lf", "crlf", "cr"),
  asPatch: unlisted(object),
  ...CHANGE,
};

/** The options of `editFile`. */
export interface EditFileOptions extends ChangeOptions {
  /** The folder from which `patch` names the file, if the file is inside it. Default: the current directory. */
  relativeTo?: string;
}

const EDIT_FILE: Schema<EditFileOptions> = { relativeTo: string, ...CHANGE };

/** One place that `editFile` changed. */
export interface Replacement {
  /** Where the old text started in the file as it was, from 1. */
  line: number;
  /** `tolerant` if the file differed from `oldText` in white space or typography. */
  match: "exact" | "tolerant";
  /** The notebook's cell whose source had the old text, from 1. */
  cell?: number;
}

/** What `editFile` did to the source of a notebook's cell. */
export interface EditedCell extends LineCounts {
  /** Its number, from 1. */
  cell: number;
  /** The change of its source, as a unified diff. */
  patch: string;
  /** Whether it has outputs, which are from before the edit. */
  hasOutputs: boolean;
}

/** What `editFile` resolves to. */
export interface EditResult extends EditSummary {
  /** In the order of the file. */
  replacements: Replacement[];
  /** Only for a notebook: the cells whose source has changed, in order. */
  cells?: EditedCell[];
}

/** The options of `applyPatch`. */
export interface ApplyPatchOptions extends FileOptions {
  /** The folder that the patch's paths start from, and may not leave. Default: the current directory. */
  cwd?: string;
  /** Reject with `ERR_STALE` unless each of these files, by its path from `cwd`, has that version or is `"absent"`. */
  expectVersions?: Record<string, string>;
  /** Give the result, but write nothing. Default: false. */
  dryRun?: boolean;
}

const APPLY_PATCH: Schema<ApplyPatchOptions> = {
  cwd: string,
  dryRun: flag,
  expectVersions: recordOf(string),
  ...FILE,
};

/** What a patch did to one file. */
export interface PatchedFile extends LineCounts {
  /** Relative to `cwd`, with `/`. */
  path: string;
  /** A copy is `added`. */
  type: "added" | "modified" | "deleted" | "renamed";
  /** The path that a renamed file had. */
  from?: string;
  /** The change as it was made, in git's format. */
  patch: string;
}

/** What `applyPatch` resolves to. */
export interface PatchResult {
  /** In the order of the patch. */
  files: PatchedFile[];
  /**
   * The version of each file that the patch changes, or `"absent"`, by its real path from `cwd`. After a dry run they are
   * those of the unchanged files, to pass as `expectVersions`.
   */
  versions: Record<string, string>;
}

/** Reads some or all lines of a text file of any size. */
export function readText(path: string | URL, options: ReadTextOptions = {}): Promise<TextPage> {
  return withCall(READ_TEXT, options, async (call, options) => {
    const file = absolutePath("path", path);
    const info = await queueOnPath(call, file, () => native.readText(call.native, file, options, options.encoding));
    const lines: string[] = [];
    await call.drain((batch) => linesOfBatch(batch).forEach((line) => lines.push(line)));
    return { lines, ...info };
  });
}

/** Creates a file with its folders, or replaces its text and keeps its encoding and line endings. */
export function writeText(path: string | URL, text: string, options: WriteTextOptions = {}): Promise<WriteResult> {
  return withCall(
    WRITE_TEXT,
    options,
    async (call, { encoding, expectVersion, lineEnding, asPatch, dryRun = false }) => {
      const file = absolutePath("path", path);
      if (String(path).endsWith("/") || String(path).endsWith(sep))
        throw codedError("EISDIR", `${file} names a folder, not a file`);
      checkWritableText("text", text);
      const name = asPatch && nameInPatch(file, asPatch.relativeTo);
      const result = await queueOnPath(call, file, () =>
        native.writeText(call.native, file, text, lineEnding, dryRun, encoding, expectVersion, name),
      );
      if (asPatch) await call.drain(asPatch.onText);
      return result;
    },
  );
}

const EDITS = sequenceOf(nested<Edit>({ oldText: required(string), newText: required(string), replaceAll: flag }));

function checkEdits(given: Edit | readonly Edit[]): Edit[] {
  const edits = applyRule(EDITS, isObject(given) ? [given] : given, "edits") as Edit[];
  if (edits.length === 0)
    throw codedError("ERR_INVALID_ARG_VALUE", "Invalid edits: expected at least one edit, got none");
  for (const [index, { oldText, newText }] of edits.entries()) {
    checkWritableText(`edits[${index}].oldText`, oldText);
    checkWritableText(`edits[${index}].newText`, newText);
  }
  return edits;
}

function nameInPatch(file: string, folder: string): string {
  const parts = relative(folder, file).split(sep);
  return parts[0] === ".." || isAbsolute(parts.join(sep)) ? basename(file) : parts.join("/");
}

/** Replaces text in a file. Either every edit applies or none does, and no other byte changes. */
export function editFile(
  path: string | URL,
  edits: Edit | readonly Edit[],
  options: EditFileOptions = {},
): Promise<EditResult> {
  return withCall(EDIT_FILE, options, async (call, { dryRun = false, relativeTo = ".", encoding, expectVersion }) => {
    const file = absolutePath("path", path);
    const [checked, name] = [checkEdits(edits), nameInPatch(file, relativeTo)];
    const start = (): Promise<EditOutcome> =>
      native.editFile(call.native, file, checked, name, dryRun, encoding, expectVersion);
    const { summary, isNotebook } = await queueOnPath(call, file, start);
    if (!isNotebook) return { ...summary, replacements: await itemsOf<Replacement>(call) };
    const items = await itemsOf<Replacement | EditedCell>(call);
    const replacements = items.filter((item) => "match" in item);
    return { ...summary, replacements, cells: items.filter((item) => "patch" in item) };
  });
}

/** Applies a unified diff, a git diff or a `*** Begin Patch` patch. Either every file changes or none does. */
export function applyPatch(patch: string, options: ApplyPatchOptions = {}): Promise<PatchResult> {
  return withCall(APPLY_PATCH, options, async (call, { cwd = ".", dryRun = false, encoding, expectVersions = {} }) => {
    call.throwIfStopped();
    checkWritableText("patch", patch);
    const work = native.applyPatch(call.native, patch, cwd, dryRun, encoding, expectVersions);
    const versions = Object.fromEntries(await call.result(work));
    return { files: await itemsOf<PatchedFile>(call), versions };
  });
}
