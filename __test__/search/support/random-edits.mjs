// Seeded changes to a tree, of every kind that an index could miss.
import fs from "node:fs";
import { join } from "node:path";
import { tree, write } from "../../support/fixtures.mjs";
import { randomFile, randomFiles, randomFolder, randomRules, randomText } from "./random-trees.mjs";

export function randomRepository(t, rng) {
  const outer = tree(t, { ".git/": "", "root/top/": "" });
  const root = join(outer, "root");
  write(root, randomFiles(rng, 120));
  return { outer, root };
}

/** With `linkFolders`, hard links are made only there. */
export function change(rng, outer, root, linkFolders) {
  const entries = fs.readdirSync(root, { recursive: true, withFileTypes: true });
  const existing = (wanted) => {
    const entry = rng.pick(entries.filter((entry) => wanted(entry) && !entry.parentPath.includes(".git")));
    return join(entry.parentPath, entry.name);
  };
  const [file, folder] = [() => existing((entry) => entry.isFile()), () => existing((entry) => entry.isDirectory())];
  const outside = () => join(outer, `outside-${rng.below(3)}`);
  const linkFolder = () => (linkFolders ? rng.pick(linkFolders) : folder());
  const operation = rng.pick([
    () => write(root, { [randomFile(rng)]: randomText(rng) }),
    () => fs.appendFileSync(file(), randomText(rng)),
    () => fs.writeFileSync(file(), rng.pick(["foobar\0", Buffer.from("\ufefffoobar", "utf16le"), "\ufeffkelvin;\r\n"])),
    () => rewriteKeepingSizeAndTime(file()),
    () => {
      const [from, link] = [file(), join(linkFolder(), "passing")];
      fs.linkSync(from, link);
      fs.appendFileSync(link, "foobar\n");
      if (rng.chance(0.5)) fs.rmSync(link);
    },
    () => fs.rmSync(file()),
    () => fs.rmSync(folder(), { recursive: true }),
    () => fs.renameSync(file(), file()),
    () => fs.renameSync(folder(), join(root, randomFolder(rng), "moved")),
    () => fs.renameSync(folder(), join(outer, "away")),
    () => fs.renameSync(join(outer, "away"), join(folder(), "back")),
    () => fs.linkSync(file(), !linkFolders && rng.chance(0.5) ? outside() : join(linkFolder(), "linked")),
    () => fs.appendFileSync(outside(), randomText(rng)),
    () => fs.symlinkSync(rng.pick([file(), outside()]), join(folder(), "symlink")),
    () => write(root, { [randomFolder(rng) + rng.pick([".gitignore", ".ignore"])]: randomRules(rng) }),
    () => write(outer, { [rng.pick([".gitignore", ".git/info/exclude"])]: randomRules(rng) }),
    () => fs.rmSync(join(outer, ".git"), { recursive: true }),
    () => fs.mkdirSync(join(folder(), ".git")),
  ]);
  try {
    operation();
  } catch (error) {
    // A random operation may not apply, such as moving a folder into itself.
    if (!error.syscall && !(error instanceof TypeError) && !error.code?.startsWith("ERR_FS")) throw error;
  }
}

function rewriteKeepingSizeAndTime(path) {
  const { size, atime, mtime } = fs.statSync(path);
  fs.writeFileSync(path, Buffer.alloc(size, "foobar "));
  fs.utimesSync(path, atime, mtime);
}
