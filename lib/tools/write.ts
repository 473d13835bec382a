import { diff, readText, writeText } from "../index.js";
import { encoding, explainStale, filePath, showChange } from "./support/editing.js";
import { ignoring, ToolError } from "./support/failure.js";
import { required, textOrJson } from "./support/input.js";
import { plural, withNotes } from "./support/output.js";
import { defineTool } from "./support/tool.js";

const linesOf = (text: string): string[] => (text === "" ? [] : text.replace(/(\r\n|\r|\n)$/, "").split(/\r\n|\r|\n/));
const joinLines = (lines: string[]): string => lines.map((line) => `${line}\n`).join("");

export const writeTool = defineTool({
  name: "write",
  description:
    "Create a text file, with any missing folders, or replace all of one. To change part of a file, use edit. It refuses a file that has changed since you read it.",
  input: {
    path: filePath,
    content: required(textOrJson("The whole text of the file", "contents", "text", "file_text")),
    encoding,
  },
  readOnly: false,
  async run({ path: given, content, encoding }, context) {
    const { workspace, versions, history } = context.session;
    const { signal } = context;
    if (given.endsWith("/")) throw new ToolError(`${given} names a folder. Give a file's path: its folders are made.`);
    return history.record(`write ${given}`, context, async (wrote) => {
      const path = await workspace.resolveForWriting(given);
      const shown = workspace.show(path);
      const old = await readText(path, { encoding, signal }).catch(ignoring("ENOENT"));
      const lines = linesOf(content);
      // An existing file keeps its line ending, so the diff is one of lines alone.
      const change = old && !old.limitReached && (await diff(joinLines(old.lines), joinLines(lines), { signal }));
      const expectVersion = versions.get(path) ?? old?.version ?? "absent";
      const { version } = await writeText(path, content, { expectVersion, encoding, signal }).catch(
        explainStale(shown),
      );
      versions.set(path, version);
      if (version !== old?.version) wrote(path);
      if (change) return { text: showChange(`Wrote ${shown}`, change) };
      const summary = `${old ? "Wrote" : "Created"} ${shown} (${plural(lines.length, "line")})`;
      return { text: withNotes(summary, old && "The old text was too large to compare") };
    });
  },
});
