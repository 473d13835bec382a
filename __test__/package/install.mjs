// The package as a stranger gets it. `npm run test:package` runs this alone, because `npm pack` rebuilds `dist/`.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { copyFileSync, existsSync, readdirSync, readFileSync, renameSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { PACKAGE_PREFIX, PLATFORMS } from "../../scripts/platforms.mjs";
import { packMain, packPlatform } from "../../scripts/release/packages.mjs";
import { bun, needs, needsPrograms, packageRoot, tree, write } from "../support/fixtures.mjs";
import { CLIENTS, startFromConfig } from "../support/mcp-clients.mjs";
import { connect, doWholeJob, PROJECT } from "../support/tools.mjs";

const smoke = join(packageRoot, "__test__/package/smoke.mjs");
const run = (cwd, program, ...args) => execFileSync(program, args, { cwd, encoding: "utf8", stdio: "pipe" });
const node = (cwd, ...args) => run(cwd, process.execPath, ...args);
const pack = (folder, into) => join(into, run(folder, "npm", "pack", "--silent", "--pack-destination", into).trim());

function consumer(t, ...installArgs) {
  const cwd = tree(t, { "package.json": "{}" });
  copyFileSync(smoke, join(cwd, "smoke.mjs"));
  run(cwd, "npm", "install", "--no-audit", ...installArgs);
  return cwd;
}

/** The tarballs that a release has for the checkout's binary. */
function released(t) {
  const into = tree(t);
  const platform = PLATFORMS.find(
    ({ id, cpu }) => cpu === process.arch && existsSync(join(packageRoot, `agent-natives.${id}.node`)),
  );
  const [main, binary] = [packMain({ into }), packPlatform(platform, packageRoot, { into })];
  return { platform, main: join(into, main.tarball), binary: join(into, binary.tarball) };
}

function checkRuntimes(t, cwd) {
  assert.equal(node(cwd, "smoke.mjs"), "ok\n");
  assert.equal(node(cwd, "-p", 'require("agent-natives").visibleWidth("ab")'), "2\n");
  assert.equal(run(cwd, bun, "smoke.mjs"), "ok\n");
  const away = tree(t);
  run(cwd, bun, "build", "--compile", "smoke.mjs", "--outfile", join(away, "compiled"));
  rmSync(join(cwd, "node_modules"), { recursive: true });
  assert.equal(run(away, "./compiled"), "ok\n");
}

const CONSUMER = `
  import { FileType, glob, grepStream, Shell, type GrepMatch, type ShellResult } from "agent-natives";
  import { createTools, type ToolResult } from "agent-natives/tools";
  export const read = (): Promise<ToolResult> | undefined => createTools({ cwd: null }).tools[0]?.call({ path: "." });
  export async function main(): Promise<[string | undefined, ShellResult, GrepMatch[]]> {
    const { matches } = await glob({ pattern: "*", fileType: FileType.File, signal: AbortSignal.timeout(1) });
    const found: GrepMatch[] = [];
    for await (const match of grepStream({ pattern: "a", mode: "count" })) found.push(match);
    // @ts-expect-error A wrong option has to be noticed.
    await glob({ pattern: 1 });
    await using shell = new Shell();
    return [matches[0]?.path, await shell.run({ command: "" }), found];
  }`;

test("the tarball of a built checkout works alone, with scripts off", (t) => {
  const cwd = consumer(t, "--offline", "--ignore-scripts", pack(packageRoot, tree(t)));
  assert.ok(existsSync(join(cwd, "node_modules/agent-natives/THIRD-PARTY-NOTICES.txt")));
  write(cwd, { "module.mts": CONSUMER, "common.cts": CONSUMER });
  const strict = [
    "--noEmit",
    "--strict",
    "--isolatedModules",
    "--target",
    "es2022",
    "--types",
    "node",
    "--typeRoots",
    join(packageRoot, "node_modules/@types"),
  ];
  const tsc = (...args) => node(cwd, join(packageRoot, "node_modules/typescript/bin/tsc"), ...strict, ...args);
  assert.equal(tsc("--module", "nodenext", "module.mts", "common.cts"), "");
  assert.equal(tsc("--module", "esnext", "--moduleResolution", "bundler", "module.mts"), "");
  checkRuntimes(t, cwd);
});

test("each adapter of a release has its files, and names the SDK that it lacks", (t) => {
  const cwd = consumer(t, "--offline", "--omit=optional", released(t).main);
  const installed = join(cwd, "node_modules/agent-natives");
  const { exports } = JSON.parse(readFileSync(join(installed, "package.json"), "utf8"));
  const targetsOf = (entry) => (typeof entry === "string" ? [entry] : Object.values(entry).flatMap(targetsOf));
  for (const target of targetsOf(exports)) assert.ok(existsSync(join(installed, target)), target);
  const sdks = { "ai-sdk": "ai", "openai-agents": "@openai/agents", anthropic: "@anthropic-ai/sdk" };
  for (const [entry, sdk] of Object.entries(sdks)) {
    const failure = node(cwd, "-e", `import("agent-natives/${entry}").catch(({ message }) => console.log(message))`);
    assert.ok(failure.startsWith(`Cannot find package '${sdk}'`), failure);
  }
});

test("the MCP server of the installed tarball does a whole job, in Node and in Bun, for each client", async (t) => {
  const cwd = consumer(t, "--offline", "--ignore-scripts", pack(packageRoot, tree(t)));
  assert.deepEqual(
    readdirSync(join(cwd, "node_modules")).filter((name) => !name.startsWith(".")),
    ["agent-natives"],
  );
  const licences = readFileSync(join(cwd, "node_modules/agent-natives/dist/mcp.LICENSES.txt"), "utf8");
  for (const name of ["@modelcontextprotocol/server", "zod", "content-type"])
    assert.match(licences, new RegExp(`^${name} \\d`, "m"));
  const bin = join(cwd, "node_modules/.bin/agent-natives");
  for (const command of [[bin], [bun, bin]]) {
    for (const client of Object.keys(CLIENTS)) await doWholeJob(await connect(t, PROJECT, { command, client }));
    await doWholeJob(await connect(t, PROJECT, { start: startFromConfig(t, command) }));
  }
});

test("the main and platform tarballs of a release work together, and the main one alone says what is missing", (t) => {
  const { platform, main, binary } = released(t);
  checkRuntimes(t, consumer(t, "--offline", "--ignore-scripts", main, binary));

  const { stderr } = spawnSync(process.execPath, ["smoke.mjs"], {
    cwd: consumer(t, "--offline", "--omit=optional", main),
    encoding: "utf8",
  });
  assert.match(
    stderr,
    new RegExp(`not installed.*--omit=optional.*${PACKAGE_PREFIX}${platform.id}[^]*ERR_NATIVE_BINARY`),
  );
});

test("the tarball installs in silence beside any BullMQ, and holds all that it names", (t) => {
  const tarball = pack(packageRoot, tree(t));
  // npm warns of settings that it does not know, which a developer's own may have. `npm run` also puts them in variables.
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("npm_config_")));
  const settings = `--userconfig=${join(tree(t, { npmrc: "update-notifier=false" }), "npmrc")}`;
  for (const version of ["4.0.0", "5.81.0"]) {
    const cwd = tree(t, {
      "old/package.json": JSON.stringify({ name: "bullmq", version }),
      "old/index.js": "",
      "package.json": JSON.stringify({ dependencies: { bullmq: "file:old" } }),
    });
    const options = { cwd, env, encoding: "utf8" };
    const { status, stderr } = spawnSync(
      "npm",
      ["install", "--no-audit", "--offline", "--install-links", settings, tarball],
      options,
    );
    assert.deepEqual([status, stderr], [0, ""]);
    const serve = 'require("agent-natives/bullmq").serveQueue({ run() {} }, {})';
    assert.match(spawnSync(process.execPath, ["-e", serve], options).stderr, /bullmq is too old/);

    const installed = join(cwd, "node_modules/agent-natives");
    for (const page of readdirSync(installed, { recursive: true }).filter((name) => name.endsWith(".md"))) {
      const prose = readFileSync(join(installed, page), "utf8").replace(/```[^]*?```|`[^`\n]*`/g, "");
      for (const [, link] of prose.matchAll(/\]\(([^):#]+)[#)]/g)) {
        assert.ok(existsSync(join(installed, dirname(page), link)), `${page} links to ${link}`);
      }
    }
    const typings = readFileSync(join(installed, "index.d.ts"), "utf8");
    const declared = [...typings.matchAll(/^export declare (?:abstract )?(?:class|const|enum|function) (\w+)/gm)];
    const exported = JSON.parse(node(cwd, "-p", 'JSON.stringify(Object.keys(require("agent-natives")))'));
    assert.deepEqual(new Set(declared.map((match) => match[1])), new Set(exported));
  }
});

test("the recipes for esbuild give bundles that work without node_modules", (t) => {
  const { main, binary } = released(t);
  const cwd = consumer(t, "--offline", main, binary);
  const [imports, body] = readFileSync(smoke, "utf8").split(/(?<=from "agent-natives";)/);
  write(cwd, {
    "app.js": `${imports} import { ProcessPool } from "agent-natives";
      (async () => { ${body}
        const pool = new ProcessPool(1);
        console.log(await pool.run({ executableFilePath: process.argv[2], args: [21] }));
        await pool.close();
      })();`,
  });
  const worker = join(tree(t, { "double.mjs": "export default class { run(n) { return n * 2; } }" }), "double.mjs");
  const manual = readFileSync(join(packageRoot, "docs/platforms.md"), "utf8");
  const recipes = [...manual.matchAll(/```sh\n(esbuild [^]*?)```/g)].map((match) => match[1]);
  const bundles = recipes.map((recipe) => {
    const [PATH, away] = [`${join(packageRoot, "node_modules/.bin")}:${process.env.PATH}`, tree(t)];
    execFileSync("bash", ["-c", recipe], { cwd, env: { ...process.env, PATH }, stdio: "pipe" });
    renameSync(join(cwd, "out"), join(away, "out"));
    return join(away, "out", recipe.includes("--format=esm") ? "app.mjs" : "app.js");
  });
  rmSync(join(cwd, "node_modules"), { recursive: true });
  assert.deepEqual(
    bundles.map((bundle) => node(cwd, bundle, worker)),
    ["ok\n42\n", "ok\n42\n"],
  );
});

test(
  "it builds from a git URL",
  { skip: !process.env.TEST_GIT_INSTALL && "a full build; set TEST_GIT_INSTALL=1" },
  (t) => {
    assert.equal(node(consumer(t, "--allow-git=root", `git+${pathToFileURL(packageRoot)}`), "smoke.mjs"), "ok\n");
  },
);

const isLinuxX64 = process.platform === "linux" && process.arch === "x64";

test("the binary is small, and loading it starts no thread", needs(isLinuxX64, "needs Linux on x64"), () => {
  assert.ok(statSync(join(packageRoot, "agent-natives.linux-x64-gnu.node")).size <= 50e6);
  const script =
    'const count = () => fs.readdirSync("/proc/self/task").length, before = count(); require("./"); count() - before';
  assert.equal(node(packageRoot, "-p", script), "0\n");
});

test(
  "it runs on a processor without AVX",
  isLinuxX64 ? needsPrograms("qemu-x86_64") : { skip: "needs Linux on x64" },
  () => {
    assert.equal(run(packageRoot, "qemu-x86_64", "-cpu", "Nehalem", process.execPath, smoke), "ok\n");
  },
);

test("every option and field in the typings has a doc comment", () => {
  const lines = readFileSync(join(packageRoot, "index.d.ts"), "utf8").split("\n");
  let inInterface = false;
  const bare = lines.filter((line, index) => {
    if (/^\S/.test(line)) inInterface = /^(export )?interface /.test(line);
    return inInterface && /^\t(readonly )?\w+\??:/.test(line) && !lines[index - 1].endsWith("*/");
  });
  assert.deepEqual(bare, []);
});
