import { diff, readText, writeText } from "../index.js";
import { refuseAsText } from "./documents/kinds.js";
import { dryRun, dryRunNote, encoding, ENDING_NAMES, filePath, patchBase, fileTool } from "./runtime/editing.js";
import { ignoring, ToolError } from "./runtime/failure.js";
import { boolean, choice, required, textOrJson, type InputOf } from "./runtime/input.js";
import { plural, withNotes } from "./runtime/output.js";
import type { Reply } from "./runtime/reply.js";
import { showChange } from "./runtime/show-change.js";
import { builtIn, type RunContext } from "./runtime/tool.js";

const linesOf = (text: string): string[] => (text === "" ? [] : text.replace(/(\r\n|\r|\n)$/, "").split(/\r\n|\r|\n/));
const joinLines = (lines: string[]): string => lines.map((line) => `${line}\n`).join("");

const STARTS_WITH_CELL_MARK = /^\s*<!-- Cell \d/;

type Ending = keyof typeof ENDING_NAMES;

function endingsNote(old: Ending, chosen: Ending | undefined, content: string): string | false {
  if (chosen) return chosen !== old && `Line endings: ${ENDING_NAMES[old]} before, ${ENDING_NAMES[chosen]} now`;
  const typed = content.includes("\r\n") ? "crlf" : "lf";
  return (
    typed !== old && `The file keeps its ${ENDING_NAMES[old]} line endings. To change them, pass line_ending=${typed}`
  );
}

const writeInput = {
  path: filePath,
  content: required(textOrJson("The whole text", "contents", "text", "file_text")),
  overwrite: boolean("Replace it even if unread"),
  line_ending: choice(["lf", "crlf"], "Only to change the file's own", "eol"),
  dry_run: dryRun,
  encoding,
};

async function run(
  { content, line_ending: lineEnding, dry_run: dryRun, encoding }: InputOf<typeof writeInput>,
  { session, signal, writes }: RunContext,
): Promise<Reply> {
  const { path, version: expectVersion } = writes[0]!;
  const shown = session.workspace.show(path);
  const old = await readText(path, { encoding, signal }).catch(ignoring("ENOENT"));
  const lines = linesOf(content);
  // The diff is one of lines alone, and a note names their endings.
  const change = old && !old.limitReached && (await diff(joinLines(old.lines), joinLines(lines), { signal }));
  let patch = "";
  const asPatch = { relativeTo: patchBase(path, session.workspace), onText: (text: string) => (patch += text) };
  const { version } = await writeText(path, content, { expectVersion, lineEnding, dryRun, encoding, asPatch, signal });
  const [replaced, created] = dryRun ? ["Would write", "Would create"] : ["Wrote", "Created"];
  const title = `${old ? replaced : created} ${shown}`;
  const text = change
    ? showChange(title, change)
    : withNotes(`${title} (${plural(lines.length, "line")})`, old && "The old text was too large to compare");
  const endings = old && old.totalLines > 0 && endingsNote(old.lineEnding, lineEnding, content);
  return {
    text: withNotes(text, endings, dryRun && dryRunNote),
    wrote: [{ path, version, isAuthored: true }],
    details: { patch },
    patchBase: asPatch.relativeTo,
  };
}

export const writeTool = builtIn({
  name: "write",
  description: "Create a text file with its folders, or replace one that you have read in full. For a part, use edit.",
  input: writeInput,
  readOnly: false,
  plan({ path, content, overwrite, dry_run: isDryRun }, { session }) {
    if (path.endsWith("/")) throw new ToolError(`${path} names a folder. Give a file's path: its folders are made.`);
    if (!content.startsWith("%PDF-")) refuseAsText(path);
    if (/\.ipynb$/i.test(path) && STARTS_WITH_CELL_MARK.test(content))
      throw new ToolError(
        "A notebook is JSON, and this is the text that read shows of one, so nothing was written. Change its cells with edit, or give the notebook's whole JSON.",
      );
    const write = {
      path,
      needs: overwrite ? undefined : "whole",
      otherwise: "pass overwrite=true to discard it",
    } as const;
    return { writes: [write], isDryRun, subject: session.workspace.showTyped(path) };
  },
  ...fileTool(run),
});
