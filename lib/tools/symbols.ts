import { findSymbol, type SymbolMatch } from "../index.js";
import { codeOf, ToolError } from "./runtime/failure.js";
import { boolean, integer, required, text } from "./runtime/input.js";
import { headOf, lineSpan } from "./runtime/output.js";
import * as searching from "./runtime/searching.js";
import { builtIn, type RunContext } from "./runtime/tool.js";
import { lookUp, placeOf, type UsesScope } from "./runtime/uses.js";

const MAX_RESULTS = 2000;

function rowOf(match: SymbolMatch, previous: SymbolMatch | undefined): string {
  const { path, kind, scope, signature, startLine, endLine } = match;
  const place = scope ? ` [in ${scope}]` : "";
  if (kind !== "reference") return `${lineSpan(startLine, endLine)}:${signature}${place}`;
  const isShown = previous?.path === path && previous.startLine === startLine;
  return isShown ? `[Another use in line ${startLine}]` : `${startLine}:${signature}${place}`;
}

function adviceFor(name: string, references: boolean | undefined): string {
  const [shown, last] = [headOf(name, 60), /(?<=[^.:#](\.|::|#))[\p{L}\d_$]+$/u.exec(name)?.[0]];
  if (references) return `No code uses ${shown}. grep also finds it in comments and strings, and as part of a name`;
  const alone = last ? `name=${headOf(last, 60)} alone, ` : "";
  return `No definition of ${shown} was found. Try ${alone}references=true for its uses and imports, or grep for part of it`;
}

/** A name without a definition may have a prototype or an import, which say where it comes from. */
async function firstUseNote(name: string, scope: UsesScope, context: RunContext): Promise<string | false> {
  const [first] = (await lookUp({ ...scope, name, references: true, maxCount: 1 }, context)).matches;
  return (
    first !== undefined && `${headOf(first.name, 60)} is first used at ${placeOf(first, context)}: ${first.signature}`
  );
}

export const symbolsTool = builtIn({
  name: "symbols",
  description: "Find where a name is defined in code. Gives each path, then lines:signature rows.",
  input: {
    name: required(text("Whole, or Class.method", "symbol", "query", "pattern", "identifier")),
    references: boolean("Its uses instead, by name", "refs", "usages", "uses"),
    path: text("File or folder. Default .", "dir", "directory", "file_path"),
    include_ignored: searching.includeIgnored,
    offset: searching.offset,
    limit: integer("Most results. Default 100", "max_results"),
  },
  readOnly: true,
  plan: searching.planSearch,
  async run({ name: typed, references, include_ignored, offset = 0, limit = 100 }, context) {
    const { workspace } = context.session;
    const name = typed.trim().replace(/(?<!\boperator ?)\(\)$/, "");
    const scan = searching.scanOptions(context.reads[0]!.path, include_ignored, context, false);
    const search = findSymbol({ ...scan, name, references, offset, maxCount: Math.min(limit, MAX_RESULTS) });
    const result = await searching.orPartial(search).catch((error: unknown) => {
      if (codeOf(error) !== "ERR_UNSUPPORTED") throw error;
      throw new ToolError(`${(error as Error).message}. Use grep for other files.`, "ERR_UNSUPPORTED");
    });
    const { matches } = result;
    const items = matches.map((match, index) => {
      const { path, startLine: lineNumber, endLine, signature: line, kind } = match;
      return {
        text: [...searching.headingAt(index, matches, workspace), rowOf(match, matches[index - 1])].join("\n"),
        match: { path: workspace.relative(path), lineNumber, endLine, line, kind },
      };
    });
    const isUnknown = matches.length === 0 && offset === 0 && !result.timedOut;
    const notes = isUnknown
      ? [adviceFor(name, references), !references && (await firstUseNote(name, scan, context))]
      : [];
    return searching.searchReply(items, result, offset, context, () => notes);
  },
});
