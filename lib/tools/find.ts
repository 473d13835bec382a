import { fuzzyFind } from "../index.js";
import { globsBelow } from "./runtime/globs.js";
import { integer, required, text } from "./runtime/input.js";
import { blurred } from "./runtime/lookalikes.js";
import * as searching from "./runtime/searching.js";
import { builtIn } from "./runtime/tool.js";

const MAX_RESULTS = 1000;

export const findTool = builtIn({
  name: "find",
  description: "Find a file or folder from part of its path, best match first.",
  input: {
    query: required(text("Such as userctrl or auth test", "pattern", "name")),
    path: text("Folder. Default .", "dir", "directory"),
    include_ignored: searching.includeIgnored,
    offset: searching.offset,
    limit: integer("Most results. Default 20", "max_results"),
  },
  readOnly: true,
  plan: searching.planSearch,
  async run({ query, path, include_ignored, offset = 0, limit = 20 }, context) {
    const { workspace } = context.session;
    const scan = searching.scanOptions(context.reads[0]!.path, include_ignored, context, false);
    const find = (query: string) => fuzzyFind({ ...scan, query, maxResults: offset + Math.min(limit, MAX_RESULTS) });
    let result = await find(query);
    // The query may repeat the path, or have a plain quote or dash for a curly or long one.
    const [below] = query.includes("/") ? globsBelow(query, searching.routesTo(path, context)) : [];
    const loose = blurred(below?.slice(2) ?? query, " ");
    if (result.matches.length === 0 && loose !== query && /[^\s*]/.test(loose)) result = await find(loose);
    const items = result.matches.slice(offset).map(({ path, isDirectory }) => ({
      text: workspace.showEntry(path, isDirectory),
      match: { path: workspace.relative(path) },
    }));
    return searching.searchReply(items, result, offset, context);
  },
});
