// Search agrees with git on which files belong to a repository.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { FileType, glob, grep, warmFsScanCache } from "agent-natives";
import { host, needsPrograms, paths, random, tree, write } from "../support/fixtures.mjs";
import { randomFiles, randomRules } from "./support/random-trees.mjs";

const GIT = needsPrograms("git");
const SETTINGS = ["user.name=test", "user.email=test@example.invalid", "protocol.file.allow=always"];

function git(cwd, ...args) {
  const settings = SETTINGS.flatMap((setting) => ["-c", setting]);
  const { status, stdout, stderr } = spawnSync("git", [...settings, ...args], { cwd, encoding: "utf8" });
  assert.equal(status, 0, stderr);
  return stdout;
}

const listed = (path) =>
  git(path, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0").slice(0, -1);

async function assertFiles(path, expected, label) {
  for (const cache of [false, true, "fast"]) {
    const actual = paths(await glob({ path, pattern: "**", hidden: true, fileType: FileType.File, cache }));
    assert.deepEqual(actual.sort(), expected.toSorted(), `${label}, cache: ${cache}`);
  }
}

const EXOTIC = [
  "***",
  "a/***/f1",
  "***/b.c",
  "a***",
  "[\\]a]",
  "[a\\-c]",
  "f[\\1]",
  "[[:alpha:]-]",
  "a\\",
  "\\a",
  "a\\ b",
  "**/",
  "!**/",
  "/**",
  "[]a]",
  "[^a]*",
];

test("tracked files, included configuration and exotic rules", GIT, async (t) => {
  for (let seed = 0; seed < 60; seed++) {
    const rng = random(seed);
    const files = randomFiles(rng, 60);
    const root = tree(t, files);
    git(root, "init", "-q", `--object-format=${rng.pick(["sha1", "sha1", "sha256"])}`);
    const rules = () =>
      `${rng.pick(["", "\ufeff"])}${randomRules(rng)}\n${rng.some(1, () => rng.pick(EXOTIC)).join("")}`;
    write(root, { ".gitignore": rules(), "a/.gitignore": rules(), ".git/mine": rules() });
    write(root, { ".git/more": "[core]\n\texcludesFile = .git/mine\n" });
    const include = rng.pick(["include", 'includeIf "gitdir:**"', 'includeIf "onbranch:no-such"']);
    appendFileSync(
      join(root, ".git/config"),
      Buffer.from(`[x]\n\ty = caf\xe9\n[${include}]\n\tpath = more\n`, "latin1"),
    );
    await assertFiles(root, listed(root), `seed ${seed}`);
    const added = [rng.pick(Object.keys(files)), ...Object.keys(files).filter(() => rng.chance(0.3))];
    git(root, "--literal-pathspecs", "add", "-f", "--", ...added);
    git(root, "update-index", ...rng.pick([["--index-version", "4"], ["--split-index"], ["--refresh"]]));
    await assertFiles(root, listed(root), `seed ${seed}, after git add -f`);
  }
});

test("grep finds a tracked file right after git add -f, and not after git rm --cached", GIT, async (t) => {
  const path = tree(t, { ".gitignore": "dist/\n", "dist/kept.js": "needle", "dist/other.js": "needle" });
  git(path, "init", "-q");
  await warmFsScanCache(path);
  for (const cache of [false, true, "fast"]) {
    git(path, "add", "-f", "dist/kept.js");
    const result = await grep({ path, pattern: "needle", cache });
    assert.deepEqual([paths(result), result.skipped.ignored], [["dist/kept.js"], 1]);
    git(path, "rm", "-q", "--cached", "dist/kept.js");
    assert.deepEqual(paths(await grep({ path, pattern: "needle", cache })), []);
  }
});

test("a worktree and a submodule each have their own index", GIT, async (t) => {
  const outer = tree(t, {
    "lib/.gitignore": "*.gen\n",
    "lib/a.gen": "",
    "lib/b.log": "",
    "main/.gitignore": "*.log\nvendor/\n",
    "main/a.log": "",
  });
  const [lib, main, other] = ["lib", "main", "other"].map((name) => join(outer, name));
  for (const root of [lib, main]) {
    git(root, "init", "-q");
    git(root, "add", "-f", ".");
    git(root, "commit", "-qm", "first");
  }
  git(main, "worktree", "add", "-q", other);
  write(main, { ".git/info/exclude": "*.tmp\n", "b.log": "" });
  write(other, { "b.log": "", "c.log": "", "d.tmp": "" });
  git(other, "add", "-f", "b.log");
  await assertFiles(other, listed(other), "worktree");

  git(main, "submodule", "-q", "add", "-f", lib, "vendor/lib");
  write(main, { "vendor/lib/untracked.gen": "", "vendor/lib/new.log": "", "vendor/stray": "" });
  const inside = listed(join(main, "vendor/lib")).map((name) => `vendor/lib/${name}`);
  await assertFiles(main, [...listed(main).filter((name) => name !== "vendor/lib"), ...inside], "submodule");
});

test("includeIf hasconfig sees a remote in any file of the configuration", GIT, async (t) => {
  const when = (glob, path = "work") => `[includeIf "hasconfig:remote.*.url:${glob}"]\npath = ${path}\n`;
  const ignoring = (name) => `[core]\nexcludesFile = ~/${name}.ignore\n`;
  const remote = '[remote "origin"]\nurl = git@example.invalid:me/x\nurl = https://example.invalid/work/app.git\n';
  const work = when("https://example.invalid/work/**");
  const cases = [
    [{ global: work, local: remote }, "a"],
    [{ global: remote, local: when("**/app.git", "~/work") }, "a"],
    [{ system: work, global: remote }, "a"],
    [{ global: work + remote }, "a"],
    [{ global: work, local: "[include]\npath = ~/more\n", more: remote }, "a"],
    [{ global: "[include]\npath = more\n", more: "[include]\npath = most\n", most: work, local: remote }, "a"],
    [{ global: when("git@*:me/*", "more"), more: work, local: remote }, "a"],
    [{ global: ignoring("b") + work, local: remote }, "a"],
    [{ global: work + ignoring("b"), local: remote }, "b"],
    [{ global: work, local: remote + ignoring("b") }, "b"],
    [{ global: when("https://example.invalid/*"), local: remote }],
    [{ global: when("https://EXAMPLE.invalid/**"), local: remote }],
    [{ global: work, local: remote.replaceAll("url", "pushurl") }],
    [{ global: when("**", "missing"), local: remote }],
  ];
  for (const [{ local = "", ...files }, ignored] of cases) {
    const home = tree(t, { global: "", system: "", work: ignoring("a"), "a.ignore": "a", "b.ignore": "b", ...files });
    const root = tree(t, { a: "", b: "", c: "" });
    git(root, "init", "-q");
    appendFileSync(join(root, ".git/config"), local);
    const [GIT_CONFIG_GLOBAL, GIT_CONFIG_SYSTEM] = [join(home, "global"), join(home, "system")];
    const env = { HOME: home, XDG_CONFIG_HOME: home, GIT_CONFIG_GLOBAL, GIT_CONFIG_SYSTEM, GIT_CONFIG_NOSYSTEM: "0" };
    const options = { cwd: root, encoding: "utf8", env: { ...process.env, ...env } };
    const byGit = spawnSync("git", ["ls-files", "--others", "--exclude-standard"], options).stdout;
    const { stdout } = await host(
      `const { matches } = await natives.glob({ path: ${JSON.stringify(root)}, pattern: "*" });
      for (const { path } of matches) console.log(path);`,
      { env },
    );
    const expected = "a\nb\nc\n".replace(`${ignored}\n`, "");
    assert.deepEqual([stdout, byGit], [expected, expected], JSON.stringify({ local, ...files }));
  }
});

test("includes that go round in a circle end", async (t) => {
  const circle = '[includeIf "hasconfig:remote.*.url:**"]\n' + "path = circle\n".repeat(50);
  const config = '[remote "o"]\nurl = x\n[include]\npath = one\n';
  const files = { ".git/config": config, ".git/one": "[include]\npath = circle\n", ".git/circle": circle, a: "" };
  await assertFiles(tree(t, files), ["a"], "circle");
});

test("a damaged index or configuration leaves the ignore rules in force", async (t) => {
  const path = tree(t, {
    ".git/index": "DIRC\0\0\0\x02\0\0\0\x09junk",
    ".git/config": "[[[",
    ".gitignore": "*.log",
    "a.log": "",
    b: "",
  });
  await assertFiles(path, [".gitignore", "b"], "damaged");
});
