import { FileType, glob } from "../index.js";
import { boolean, integer, required, text } from "./runtime/input.js";
import { fitPage } from "./runtime/output.js";
import * as searching from "./runtime/searching.js";
import { defineTool } from "./runtime/tool.js";

const MAX_RESULTS = 5000;

export const globTool = defineTool({
  name: "glob",
  description:
    "List the files and folders whose path matches a glob. It searches dot folders, but not .git or what .gitignore excludes.",
  input: {
    pattern: required(
      searching.globs("Such as src/**/*.ts or *.ts,*.tsx. One without a / matches at any depth", "glob"),
    ),
    path: text("The folder to search. Default: the working folder", "dir", "directory"),
    newest_first: boolean("Sort by the time of the last change, not by path"),
    include_ignored: searching.includeIgnored,
    offset: searching.offset,
    limit: integer("The most results. Default: 500", "max_results"),
  },
  readOnly: true,
  plan: searching.planSearch,
  async run(input, context) {
    const { workspace } = context.session;
    const { offset = 0, limit = 500 } = input;
    const { path } = context.reads[0]!;
    const pattern = await searching.globsFor(input.pattern, input, context);
    const result = await searching.orPartial(
      glob({
        ...searching.scanOptions(path, input.include_ignored, context),
        pattern,
        includeNodeModules: input.include_ignored,
        sortByMtime: input.newest_first,
        maxResults: offset + Math.min(limit, MAX_RESULTS),
      }),
    );
    const matches = result.matches.slice(offset);
    await searching.confineResults(workspace, matches, true);
    const items = matches.map(({ path, fileType }) => workspace.showEntry(path, fileType === FileType.Dir));
    const noFile =
      result.matches.length === 0 && !result.timedOut && (await searching.noFileNote({ glob: input.pattern }, context));
    const text = fitPage(context.maxChars, items, (shown) => [
      noFile,
      ...searching.skippedNotes(result, workspace),
      searching.pageNote(offset, shown, shown < items.length || result.limitReached),
    ]);
    return { text };
  },
});
