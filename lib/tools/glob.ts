import { FileType, glob } from "../index.js";
import { boolean, integer, required, text } from "./runtime/input.js";
import * as searching from "./runtime/searching.js";
import { builtIn } from "./runtime/tool.js";

const MAX_RESULTS = 5000;

export const globTool = builtIn({
  name: "glob",
  description: "List the files and folders that match a glob. Skips .git and what .gitignore excludes.",
  input: {
    pattern: required(searching.globs("Such as src/**/*.ts or *.ts,*.tsx. Without a /, at any depth", "glob")),
    path: text("Folder. Default .", "dir", "directory"),
    newest_first: boolean("Sort by last change"),
    include_ignored: boolean("Also ignored files, node_modules", "no_ignore"),
    offset: searching.offset,
    limit: integer("Most results. Default 500", "max_results"),
  },
  readOnly: true,
  plan: searching.planSearch,
  preview: ({ pattern }, context) => searching.previewGlobs(pattern, context),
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
    await searching.confineResults(matches, true, context);
    const items = matches.map(({ path, fileType }) => ({
      text: workspace.showEntry(path, fileType === FileType.Dir),
      match: { path: workspace.relative(path) },
    }));
    const noFile =
      result.matches.length === 0 && !result.timedOut && (await searching.noFileNote({ glob: input.pattern }, context));
    return searching.searchReply(items, result, offset, context, () => [noFile]);
  },
});
