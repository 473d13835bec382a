import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { FileType, glob, grep } from "agent-natives";
import { needsPrograms, paths, random, tree, write } from "../support/fixtures.mjs";
import { randomFiles, randomRules, randomSearch } from "./support/random-trees.mjs";

const run = (cwd, program, ...args) => spawnSync(program, args, { cwd, encoding: "utf8", maxBuffer: 1e9 }).stdout;
const FLAGS = { ignoreCase: "-i", smartCase: "-S", fixedStrings: "-F", word: "-w", invert: "-v" };

test("lines and order agree with ripgrep", needsPrograms("rg"), async (t) => {
  for (let seed = 0; seed < 15; seed++) {
    const rng = random(seed);
    const path = tree(t, randomFiles(rng, 150));
    for (let round = 0; round < 12; round++) {
      const options = randomSearch(rng);
      const flags = Object.keys(FLAGS)
        .filter((name) => options[name])
        .map((name) => FLAGS[name]);
      const expected = run(
        path,
        "rg",
        "--no-config",
        "--sort=path",
        "--hidden",
        "-n",
        ...flags,
        "-e",
        options.pattern,
        ".",
      );
      const { matches } = await grep({ path, ...options });
      const actual = matches.map((match) => `./${match.path}:${match.lineNumber}:${match.line}\n`).join("");
      assert.equal(actual, expected, `seed ${seed}: ${JSON.stringify(options)}`);
    }
  }
});

test("ignore decisions agree with git, from the root and from a folder", needsPrograms("git"), async (t) => {
  for (let seed = 0; seed < 80; seed++) {
    const rng = random(seed);
    const root = tree(t, { ...randomFiles(rng, 80), "top/a/b.c": "", "top/A.log": "" });
    run(root, "git", "init", "-q");
    run(root, "git", "config", "core.excludesFile", join(root, ".git/mine"));
    run(root, "git", "config", "core.ignoreCase", String(rng.chance(0.2)));
    const sources = [
      ".gitignore",
      "a/.gitignore",
      "a/b/.gitignore",
      "top/.gitignore",
      ".git/info/exclude",
      ".git/mine",
    ];
    write(root, Object.fromEntries(sources.map((name) => [name, randomRules(rng)])));
    const topIsIgnored = run(root, "git", "check-ignore", "top") !== "";
    for (const path of topIsIgnored ? [root] : [root, join(root, "top")]) {
      const expected = run(path, "git", "ls-files", "-z", "--others", "--exclude-standard").split("\0").slice(0, -1);
      const actual = paths(await glob({ path, pattern: "**", hidden: true, fileType: FileType.File }));
      assert.deepEqual(actual.sort(), expected.sort(), `seed ${seed}`);
    }
  }
});
