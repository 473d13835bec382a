// The checks of searching and changing files. `node:fs` is the witness.
import { existsSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { join, resolve } from "node:path";
import type { CodedError } from "../../errors.js";
import { applyPatch, Checkpoints, fuzzyFind, glob, grep, warmFsScanCache, writeText } from "../../index.js";
import { plant, verify, type Check } from "./check.js";

const pathsOf = ({ matches }: { matches: { path: string }[] }): string =>
  String(matches.map(({ path }) => path).sort());

const holds = (tree: string, files: Record<string, string | undefined>): boolean =>
  Object.entries(files).every(([name, text]) => {
    const path = join(tree, name);
    return text === (existsSync(path) ? readFileSync(path, "utf8") : undefined);
  });

export const search: Check = async () => {
  const path = plant({ "a.txt": "hay\n", "sub/語 b.txt": "hay\nneedle\n", "ignored.txt": "needle\n" });
  const found = await grep({ path, pattern: "ne+dle" });
  verify(pathsOf(found) === "sub/語 b.txt" && found.matches[0]?.lineNumber === 2, "grep gave the wrong lines");
  verify(pathsOf(await glob({ path, pattern: "**/*.txt" })) === "a.txt,sub/語 b.txt", "glob gave the wrong paths");
  verify(pathsOf(await fuzzyFind({ path, query: "subtxt" })) === "sub/語 b.txt", "fuzzyFind gave the wrong paths");
  return "grep, glob and fuzzyFind find the right files";
};

export const watches: Check = async () => {
  const path = plant({ "a.txt": "needle\n", "b.txt": "barley\n" });
  const { watching } = await warmFsScanCache(path);
  const find = async (): Promise<string> => pathsOf(await grep({ path, pattern: "needle", cache: true }));
  verify((await find()) === "a.txt", "the index gave the wrong files");
  // Of the same size, which is the hardest change to notice.
  writeFileSync(join(path, "b.txt"), "needle\n");
  verify((await find()) === "a.txt,b.txt", "the index missed a changed file");
  writeFileSync(join(path, "c.txt"), "needle\n");
  verify((await find()) === "a.txt,b.txt,c.txt", "the index missed a new file");
  if (watching) return "the index watches files, and sees changes";
  const why =
    process.platform === "linux"
      ? "which is slower: this file system cannot be watched, or the limits in fs.inotify are used up"
      : "as is normal outside Linux";
  return `the index sees changes by stat, ${why}`;
};

/** Writes to `path`, and resolves to whether the old file was replaced, and not overwritten. */
async function isReplaced(path: string, text: string): Promise<boolean> {
  const id = (): bigint => statSync(path, { bigint: true }).ino;
  const before = id();
  await writeText(path, "between\n");
  const hasNewId = id() !== before;
  // Some file systems make the id from the name. Only there is a reader the witness, as others may refuse to replace an open file.
  const reader = hasNewId ? undefined : await open(path);
  try {
    await writeText(path, text);
    return hasNewId || (await reader!.readFile("utf8")) === "between\n";
  } finally {
    await reader?.close();
  }
}

export const write: Check = async () => {
  const tree = plant({ "a.txt": "old\n" });
  verify(await isReplaced(join(tree, "a.txt"), "new\n"), "the file was overwritten in place, which is not atomic");
  await writeText(join(tree, "sub/b.txt"), "new\n");
  verify(holds(tree, { "a.txt": "new\n", "sub/b.txt": "new\n" }), "a file lacks what was written");
  return "atomic: a file is replaced, and not overwritten in place";
};

export const patch: Check = async () => {
  const cwd = plant({ "a.txt": "one\n", "b.txt": "two\n" });
  const changing = (line: string): string =>
    `*** Begin Patch\n*** Add File: c.txt\n+three\n*** Delete File: b.txt\n*** Update File: a.txt\n*** Move to: sub/a.txt\n@@\n-${line}\n+1\n*** End Patch`;
  await applyPatch(changing("absent"), { cwd }).catch((error: CodedError) => {
    if (error.code !== "ERR_NO_MATCH") throw error;
  });
  verify(holds(cwd, { "a.txt": "one\n", "b.txt": "two\n", "c.txt": undefined }), "a wrong patch changed files");
  await applyPatch(changing("one"), { cwd });
  const patched = { "a.txt": undefined, "sub/a.txt": "1\n", "b.txt": undefined, "c.txt": "three\n" };
  verify(holds(cwd, patched), "the files are not as the patch says");
  return "a patch adds, moves and deletes, and a wrong one changes nothing";
};

export const checkpoint: Check = async ({ atEnd }) => {
  const files = { "a.txt": "one\n", "sub/b.txt": "two\n" };
  const tree = plant(files);
  const history = new Checkpoints(tree, { store: resolve("store") });
  atEnd(() => history.close());
  const { id } = await history.save();
  rmSync(join(tree, "sub"), { recursive: true });
  plant({ "a.txt": "ONE\n", "c.txt": "three\n" });
  const { undo } = await history.restore(id);
  verify(holds(tree, { ...files, "c.txt": undefined }), "the restore did not bring the saved files back");
  await history.restore(undo);
  verify(holds(tree, { "a.txt": "ONE\n", "sub/b.txt": undefined, "c.txt": "three\n" }), "the restore was not undone");
  return "a tree is saved and restored, and the restore is undone";
};
