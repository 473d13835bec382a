// Finds the files that a call of `replace` is to change.
import { resolve } from "node:path";
import type { RewriteRule } from "../../binding.js";
import { grep, type GrepOptions } from "../../index.js";
import { filesToRewrite } from "../../syntax/ast-edit.js";
import { codeOf, ToolError } from "../runtime/failure.js";
import { withNotes, type Note } from "../runtime/output.js";
import { CAPTURES_NOTE, HAS_CAPTURE, inPatternTerms, namesLineBreak } from "../runtime/patterns.js";
import * as searching from "../runtime/searching.js";
import type { RunContext } from "../runtime/tool.js";
import { apartFrom, NO_REMARKS, otherForms, type Remarks, type UsesScope } from "../runtime/uses.js";
import { contains } from "../runtime/workspace.js";
import { dependenciesNote, dependencyFolders } from "./dependencies.js";
import { refusalIfInDoubt, type Locate } from "./doubts.js";
import { refusalOfGroup } from "./groups.js";
import type { ReplaceInput } from "./input.js";
import { lineEndingsNote } from "./rule.js";
import { checkGlobsAgree, checkTypesAgree } from "./single-file.js";

const MAX_FILES = 5000;
const SKIPPED_ADVICE = { ignored: "give one as path", otherLanguages: "replace there without structural" };

/** Where a search went, and what it left out. */
export interface Searched {
  scope: UsesScope;
  skipped: searching.SearchSummary["skipped"];
  dependencies: Note;
}

export type Findings =
  /** Real paths. */
  | { files: string[]; searched: Searched }
  /** It tells of the files' contents, so the model gets it only after the host's yes to that read. */
  | { files: []; refusal: string };

/** `remarks`, and then what the search has left out. */
export const notesOn = ({ skipped, dependencies }: Searched, remarks: Remarks, { session }: RunContext): Note[] => [
  ...remarks.notes,
  searching.skippedNote(apartFrom(remarks, skipped), session.workspace, SKIPPED_ADVICE),
  dependencies,
];

type Scope = Omit<GrepOptions, "pattern">;
type Found = Pick<searching.SearchSummary, "skipped"> & { files: string[]; hasNoFile: boolean };

/** The call's plan names `path` as all that it reads. */
async function globsInside(input: ReplaceInput, context: RunContext): Promise<string[] | undefined> {
  if (!input.glob) return undefined;
  const [{ root }, { path, isFolder }] = [context.session.workspace, context.reads[0]!];
  if (!isFolder) return checkGlobsAgree(input.glob, context).then(() => undefined);
  const { reads = [] } = await searching.previewGlobs(input.glob, context);
  if (!reads.every((place) => contains(path, resolve(root, place)))) throw new ToolError(searching.LEADS_OUT);
  return searching.globsFor(input.glob, input, context);
}

async function search(rule: RewriteRule, { type, ...scope }: Scope): Promise<Found> {
  const { syntax, pattern, language, multiline } = rule;
  const maxCount = MAX_FILES + 1;
  if (syntax === "structural") {
    const found = await filesToRewrite({ ...scope, pattern, language, maxCount }).catch(inPatternTerms);
    return { ...found, hasNoFile: false };
  }
  const fixedStrings = syntax === "literal";
  const result = await grep({ ...scope, type, pattern, fixedStrings, multiline, mode: "filesWithMatches", maxCount });
  return {
    files: result.matches.map(({ path }) => path),
    skipped: result.skipped,
    hasNoFile: searching.hasNoFile(result),
  };
}

async function adviceOnNoMatch({ syntax, pattern }: RewriteRule, locate: Locate): Promise<string> {
  const place = syntax !== "literal" && (await locate(pattern, true));
  if (place)
    return `As plain text it is at ${place}: pass literal=true${syntax === "regex" ? "" : " in place of structural"}`;
  if (syntax === "structural") return CAPTURES_NOTE;
  if (HAS_CAPTURE.test(pattern)) return "For a pattern of code with $A or $$$, pass structural=true";
  if (syntax === "literal" && !pattern.includes("\n") && namesLineBreak(pattern))
    return "With literal, \\n is a backslash and n: for a line break, put a real one there";
  if (syntax === "regex" && /(?<!\\)[([$+*?]/.test(pattern))
    return "It is a regular expression: for plain text, pass literal=true. Check the text with grep";
  return "Letter case and spacing count. Check the text with grep";
}

async function findingsOf(rule: RewriteRule, input: ReplaceInput, context: RunContext): Promise<Findings> {
  const [{ workspace }, { path, isFolder }] = [context.session, context.reads[0]!];
  const glob = await globsInside(input, context);
  if (input.type && !isFolder && rule.syntax !== "structural") await checkTypesAgree(input.type, context);
  const exclude = dependencyFolders(input.glob);
  const scan = () => searching.scanOptions(path, false, context);
  const scope = (): Scope => ({ ...scan(), glob, exclude, type: input.type });
  const locate: Locate = async (pattern, fixedStrings) => {
    // A language need not be one of grep's types.
    const type = rule.syntax === "structural" ? undefined : input.type;
    const multiline = rule.multiline === true || pattern.includes("\n");
    const { matches } = await grep({ ...scope(), type, pattern, fixedStrings, multiline, maxCount: 1, maxColumns: 40 });
    return matches[0] && `${workspace.show(matches[0].path)}:${matches[0].lineNumber}`;
  };

  const found = await search(rule, scope());
  const searched: Searched = {
    scope: { ...scan(), glob, exclude, language: rule.language },
    skipped: found.skipped,
    dependencies: await dependenciesNote(exclude, scan(), context),
  };
  const refuse = (refusal: string): Findings => ({ files: [], refusal });
  const unsearched = found.skipped.errors.find(({ code }) => code === "ERR_LIMIT");
  if (unsearched) {
    const name = workspace.show(unsearched.path);
    return refuse(
      `Nothing was changed: the pattern backtracks too much in ${name}. Simplify it, or leave that file out.`,
    );
  }
  if (found.files.length > MAX_FILES)
    return refuse(`Nothing was changed: more than ${MAX_FILES} files match. Take a part at a time, with path or glob.`);
  if (found.files.length === 0) {
    const advice =
      (found.hasNoFile && (await searching.noFileNote(input, context))) || (await adviceOnNoMatch(rule, locate));
    const remarks =
      rule.syntax === "structural"
        ? await otherForms(rule.pattern, searched.scope, found.skipped, context)
        : NO_REMARKS;
    const notes = [lineEndingsNote(input), ...notesOn(searched, remarks, context)];
    return refuse(withNotes(`Nothing was changed: the pattern has no match. ${advice}.`, ...notes));
  }
  // A glob can go through a link, and so lead anywhere, or to one file by two names.
  const paths = found.files.map((file) => resolve(workspace.root, file));
  const files = glob ? await Promise.all(paths.map((file) => workspace.confine(file, "The glob"))) : paths;
  if (!files.every((file) => contains(path, file))) throw new ToolError(searching.LEADS_OUT);
  const refusal = (await refusalIfInDoubt(rule, locate)) ?? (await refusalOfGroup(rule, files, context));
  return refusal ? refuse(refusal) : { files: [...new Set(files)], searched };
}

/** Never those of a search that is incomplete. */
export async function findFiles(rule: RewriteRule, input: ReplaceInput, context: RunContext): Promise<Findings> {
  try {
    return await findingsOf(rule, input, context);
  } catch (error) {
    if (codeOf(error) === "ERR_LIMIT") return { files: [], refusal: `${(error as Error).message}.` };
    if (codeOf(error) !== "ETIMEDOUT") throw error;
    throw new ToolError("Nothing was changed: the search ran out of time. Narrow it with path or glob.", "ETIMEDOUT");
  }
}
