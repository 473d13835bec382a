// A write to a file with several hard links changes it under all its names, and a host's rule may know only one.
import { lstat } from "node:fs/promises";
import { join } from "node:path";
import { FileType, globStream } from "../../index.js";
import type { RunContext } from "./tool.js";

const statOf = (path: string) => lstat(path, { bigint: true }).catch(() => {});

/** The names, in the allowed folders, of the files that the call writes. It searches only for a file that has several. */
export async function otherNames({ writes, session: { workspace }, signal }: RunContext): Promise<string[]> {
  const stats = await Promise.all(writes.map(({ path }) => statOf(path)));
  const linked = stats.flatMap((info) => (info?.isFile() && info.nlink > 1 ? [info] : []));
  if (linked.length === 0) return [];
  const [sizes, names] = [new Set(linked.map(({ size }) => Number(size))), [] as string[]];
  const everyFile = {
    pattern: "**",
    fileType: FileType.File,
    hidden: true,
    gitignore: false,
    includeNodeModules: true,
  };
  for (const folder of [workspace.root, ...workspace.allowFolders]) {
    for await (const { path, size = 0 } of globStream({ ...everyFile, path: folder, stat: true, signal })) {
      const info = sizes.has(size) ? await statOf(join(folder, path)) : undefined;
      if (linked.some(({ dev, ino }) => dev === info?.dev && ino === info.ino))
        names.push(workspace.relative(join(folder, path)));
    }
  }
  return names.sort();
}
