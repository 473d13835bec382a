// The same matches and the same rewrites as ast-grep's own program, in each language.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { astEdit, astGrep } from "agent-natives";
import { contents } from "../support/files.mjs";
import { needs, packageRoot, tree } from "../support/fixtures.mjs";
import { LANGUAGES, programs } from "./support/programs.mjs";

const packages = join(packageRoot, "node_modules/@ast-grep");
const peer = readdirSync(packages)
  .flatMap((name) => ["ast-grep", "ast-grep.exe"].map((file) => join(packages, name, file)))
  .find((path) => /cli-/.test(path) && existsSync(path) && spawnSync(path, ["--version"]).status === 0);
const withPeer = needs(peer, "ast-grep has no program for this system");

function run(cwd, language, args) {
  const { stdout, stderr } = spawnSync(peer, ["run", "--lang", language, ...args, "."], { cwd, maxBuffer: 1 << 28 });
  assert.doesNotMatch(String(stderr), /^Error/m);
  return String(stdout);
}

/** Where ast-grep takes a call for something else, it is given the code around it and the kind that is meant. */
const AS_CALL = {
  c: (pattern) => `void f() { return ${pattern}; }`,
  cpp: (pattern) => `void f() { return ${pattern}; }`,
  go: (pattern) => `func f() { return ${pattern} }`,
};
const patternArgs = (language, pattern) =>
  AS_CALL[language] && /^[\w$]+\(.*\)$/.test(pattern)
    ? ["--pattern", AS_CALL[language](pattern), "--selector", "call_expression"]
    : ["--pattern", pattern];

/** In PHP it cannot assign to a variable of the pattern. */
const assignment = (language) => `${language === "php" ? "$a" : "$A"} = $B + $C`;

function patternsOf(language) {
  const { statement, isShell } = LANGUAGES[language];
  if (isShell) return ["load $A", "store $A $B", "größe $A $A", "return $A", "a=$A", "rare_name"];
  return [
    ...["load($$$ARGS)", "load($A)", "store($A, $B)", "$F($A, $A)", "$F(1, $$$REST)", "rare_name()", "$F($_, 2)"],
    ...["$A * $B", "$A + $A", '"store"'].filter(() => !["c", "cpp", "csharp", "java"].includes(language)),
    ...["return $A", assignment(language), "größe($A, $B)"].map(statement),
  ];
}

const order = (one, other) => (JSON.stringify(one) < JSON.stringify(other) ? -1 : 1);

for (const language of Object.keys(LANGUAGES)) {
  test(`astGrep finds what ast-grep finds in ${language}`, withPeer, async (t) => {
    const path = tree(t, programs(language, 1, 200));
    for (const pattern of patternsOf(language)) {
      const theirs = JSON.parse(run(path, language, [...patternArgs(language, pattern), "--json=compact"]));
      const expected = theirs.map(({ file, range: { start, end }, text, metaVariables }) => ({
        path: file.replaceAll("\\", "/"),
        ...{ startLine: start.line + 1, endLine: end.line + 1, column: start.column + 1, text },
        captures: Object.fromEntries(
          [
            ...Object.entries(metaVariables?.single ?? {}).map(([name, node]) => [name, [node]]),
            ...Object.entries(metaVariables?.multi ?? {}),
          ]
            .map(([name, nodes]) => [name, nodes.map((node) => node.text).join("")])
            .sort(),
        ),
      }));
      // It gives the nodes of a list, and not the space between them.
      const squeeze = ({ captures, ...match }) => ({
        ...match,
        captures: Object.entries(captures).map(([name, text]) => [name, text.replace(/\s/g, "")]),
      });
      const { matches } = await astGrep({ path, pattern, language });
      assert.ok(matches.length > 0, `nothing matches ${pattern}`);
      assert.deepEqual(matches.map(squeeze).sort(order), expected.map(squeeze).sort(order), pattern);
    }
  });

  test(`astEdit writes what ast-grep writes in ${language}`, withPeer, async (t) => {
    const { statement, isShell } = LANGUAGES[language];
    const rules = isShell
      ? [["a=$A", "b=$A"]]
      : [
          [statement(assignment(language)), statement("sum($C, $B)")],
          ["load($$$ARGS)", "fetch($$$ARGS)"],
        ];
    for (const [pattern, replacement] of rules) {
      // It replaces only the outermost of nested matches, and indents captures by a rule of its own.
      const isPlain = ([, text]) => !/\bload\(.*\bload\(/.test(text);
      const all = Object.entries(programs(language, 2, 60, (text) => text.replace(/,\n +/g, ", ")));
      const files = Object.fromEntries(all.filter(isPlain));
      const [ours, theirs] = [tree(t, files), tree(t, files)];
      run(theirs, language, [...patternArgs(language, pattern), "--rewrite", replacement, "--update-all"]);
      const result = await astEdit({ path: ours, pattern, replacement, language });
      assert.ok(result.files.length > 0, `nothing matches ${pattern}`);
      assert.deepEqual(contents(ours), contents(theirs), pattern);
    }
  });
}
