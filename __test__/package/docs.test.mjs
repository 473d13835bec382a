// The manual: its Markdown renders, its links lead somewhere, and its examples compile and run.
// An example whose first line is `// name.mjs` is a file for the others. One after `<!-- not run: why -->` is only compiled.
import assert from "node:assert/strict";
import { execFile, spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import MarkdownIt from "markdown-it";
import { needsPrograms, packageRoot, tree, write } from "../support/fixtures.mjs";
import { noise } from "../support/pictures.mjs";

const markdown = new MarkdownIt({ html: true });
const textOf = (page) => readFileSync(join(packageRoot, page), "utf8");
const tokensOf = (page) => markdown.parse(textOf(page), {});
const inDocs = readdirSync(join(packageRoot, "docs")).filter((name) => name.endsWith(".md"));
const PAGES = ["README.md", "CONTRIBUTING.md", ...inDocs.map((name) => `docs/${name}`)];

function anchorsOf(page) {
  const headings = tokensOf(page).filter((_, index, tokens) => tokens[index - 1]?.type === "heading_open");
  return headings.map(({ content }) =>
    content
      .toLowerCase()
      .replace(/[^\p{L}\d _-]/gu, "")
      .replaceAll(" ", "-"),
  );
}

function linksOf(page) {
  const inlines = tokensOf(page).flatMap(({ children }) => children ?? []);
  return inlines.flatMap((token) => token.attrGet("href") ?? token.attrGet("src") ?? []);
}

function examplesOf(page) {
  return tokensOf(page).flatMap(({ type, info, content, map }, index, tokens) => {
    if (type !== "fence" || !/^(js|ts)$/.test(info)) return [];
    const file = /^\/\/ ([\w-]+\.mjs)\n/.exec(content)?.[1];
    const isRun = info === "js" && !file && !/^<!-- not run: .+ -->/.test(tokens[index - 1]?.content ?? "");
    return [
      { name: file ?? `${page.replace(/^docs\/|\.md$/g, "")}-line-${map[0] + 1}.m${info}`, content, isRun, file },
    ];
  });
}

/** The project that the examples work on, with the package and the agent SDKs installed. */
function project(t, examples) {
  const root = tree(t, {
    "package.json": JSON.stringify({ scripts: { test: "node src/greet.js", dev: "node src/server.js" } }),
    "src/greet.js": '// TODO: translate\nconsole.log("Hello");\n',
    "src/server.js": `const server = require("http").createServer((_, response) => response.end("Hello"));
      server.listen(process.env.PORT ?? 0, "127.0.0.1", () => console.log("Listening on " + server.address().port));`,
    "src/app.ts": "// TODO: read the port from the environment\nconst port = 3000;\n",
    "photo.png": noise(1000, 700),
    "node_modules/": "",
  });
  write(root, Object.fromEntries(examples.map(({ name, content }) => [name, content])));
  symlinkSync(packageRoot, join(root, "node_modules/agent-natives"), "junction");
  for (const sdk of ["ai", "@ai-sdk", "@anthropic-ai", "@openai"]) {
    symlinkSync(join(packageRoot, "node_modules", sdk), join(root, "node_modules", sdk), "junction");
  }
  return root;
}

for (const page of PAGES) {
  test(`${page} renders, and its links lead somewhere`, () => {
    const [tokens, lines] = [tokensOf(page), textOf(page).split("\n")];
    for (const [index, { type, map, info, content }] of tokens.entries()) {
      const where = `${page}:${map?.[0] + 1}`;
      if (tokens[index - 1]?.type === "paragraph_open") assert.doesNotMatch(content, /^\|/m, `${where} is no table`);
      if (type === "fence") assert.ok(info, `${where} names no language`);
      if (type === "fence" && info === "json") JSON.parse(content);
      if (type !== "table_open") continue;
      const widths = lines.slice(...map).map((row) => row.split(/(?<!\\)\|/).length);
      assert.equal(new Set(widths).size, 1, `${where} has rows of different widths`);
    }
    for (const link of linksOf(page).filter((link) => !/^https?:/.test(link))) {
      const [path, anchor] = decodeURI(link).split("#");
      const target = path ? join(dirname(page), path) : page;
      assert.ok(existsSync(join(packageRoot, target)), `${link} does not exist`);
      if (anchor) assert.ok(anchorsOf(target).includes(anchor), `${link} has no such heading`);
    }
  });

  test(`the examples in ${page} run`, needsPrograms("python3"), async (t) => {
    const examples = examplesOf(page);
    for (const example of examples.filter(({ isRun }) => isRun)) {
      const [cwd, home] = [project(t, [example, ...examples.filter(({ file }) => file)]), tree(t)];
      const env = {
        ...process.env,
        HOME: home,
        XDG_STATE_HOME: home,
        XDG_CACHE_HOME: home,
        npm_config_update_notifier: "false",
      };
      await promisify(execFile)(process.execPath, [example.name], { cwd, env, timeout: 120_000 });
    }
  });
}

test("every page for users opens with its job in words, and then an example", () => {
  const opensWell = (page) => {
    const tokens = tokensOf(page).slice(3);
    const end = tokens.findIndex(({ type }) => type === "heading_open");
    return tokens[0].type === "paragraph_open" && tokens.slice(0, end).some(({ type }) => type === "fence");
  };
  const forUsers = PAGES.filter((page) => !/README|CONTRIBUTING|architecture|benchmarks|recipes/.test(page));
  assert.deepEqual(
    forUsers.filter((page) => !opensWell(page)),
    [],
  );
});

test("the README lists every page", () => {
  assert.deepEqual(
    PAGES.slice(1).filter((page) => !linksOf("README.md").includes(page)),
    [],
  );
});

test("every example agrees with the typings", (t) => {
  const examples = PAGES.flatMap(examplesOf);
  const flags = "--noEmit --allowJs --checkJs --skipLibCheck --target esnext --module nodenext --types node".split(" ");
  const tsc = [
    join(packageRoot, "node_modules/typescript/bin/tsc"),
    "--typeRoots",
    join(packageRoot, "node_modules/@types"),
  ];
  const args = [...tsc, ...flags, ...examples.map(({ name }) => name)];
  assert.equal(spawnSync(process.execPath, args, { cwd: project(t, examples), encoding: "utf8" }).stdout, "");
});
