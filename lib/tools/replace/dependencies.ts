// Installed packages, which `replace` leaves alone even where no ignore file lists them.
import { glob, type ScanOptions } from "../../index.js";
import { someOf, type Note } from "../runtime/output.js";
import type { RunContext } from "../runtime/tool.js";

const FOLDERS = ["node_modules", "bower_components", "site-packages"];
const MAX_NAMED = 3;

/** The names to exclude. Only what is below `path` is compared with them, so it may name such a folder too. */
export const dependencyFolders = (globs: string[] = []): string[] =>
  FOLDERS.filter((folder) => !globs.some((glob) => !glob.startsWith("!") && glob.includes(folder)));

/** Names the excluded folders that no ignore rule hides. They are not searched, as they can be huge. */
export async function dependenciesNote(names: string[], scan: ScanOptions, context: RunContext): Promise<Note> {
  if (names.length === 0 || !context.reads[0]!.isFolder) return false;
  const exclude = names.map((name) => `**/${name}/*`);
  const { matches } = await glob({ ...scan, pattern: names, exclude, includeNodeModules: true, maxResults: 100 });
  const folders = matches.map(({ path }) => context.session.workspace.show(path));
  return (
    folders.length > 0 &&
    `Left out as installed dependencies: ${someOf(folders, MAX_NAMED)}. To change them, name the folder in path or glob`
  );
}
