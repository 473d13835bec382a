// Bundles `lib/` into `dist/`. One file loads in a third of the time that thirty take.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { build } from "esbuild";
import { PACKAGE_PREFIX } from "./platforms.mjs";

/** @type {import("esbuild").BuildOptions} */
const COMMON = {
  outdir: "dist",
  bundle: true,
  platform: "node",
  target: "node20",
  external: ["*.node"],
  define: { PACKAGE_PREFIX: JSON.stringify(PACKAGE_PREFIX) },
};

/** An entry that another imports is loaded from its own file, so that there is one copy of it. */
const SHARED = {
  index: "lib/index.ts",
  tools: "lib/tools/index.ts",
  mcp: "lib/cli/mcp.ts",
  "json-schema": "lib/tools/custom/json-schema.ts",
  http: "lib/tools/web/libraries.ts",
};

/** @type {import("esbuild").Plugin} */
const shareEntries = {
  name: "share-entries",
  setup(build) {
    build.onResolve({ filter: /^\..*\.js$/ }, ({ path, resolveDir }) => {
      const source = resolve(resolveDir, path.replace(/js$/, "ts"));
      const [name] = Object.entries(SHARED).find(([, entry]) => resolve(entry) === source) ?? [];
      return name ? { path: `./${name}.js`, external: true } : undefined;
    });
  },
};

/** The MCP SDK's files hold other packages without their licences. Our installed copies have those.
 * @param {string} input @returns {[string, string | undefined][]} Each one's folder, and the version that is held. */
function packagesInside(input) {
  const text = input.includes("@modelcontextprotocol/") ? readFileSync(input, "utf8") : "";
  const regions = text.matchAll(/^\/\/#region .*\/\.pnpm\/[^/]+?@([\d.]+)[^/]*\/(node_modules\/(@[^/]+\/)?[^/]+)/gm);
  return [...regions].map(([, version, folder = ""]) => [folder, version]);
}

/** @param {string[]} inputs */
function licencesOf(inputs) {
  const folders = new Set(inputs.flatMap((input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? []));
  const inside = new Map(inputs.flatMap(packagesInside));
  return [...folders, ...inside.keys()].sort().map((folder) => {
    const { name, version } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
    const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
    if (!file) throw new Error(`${name} is bundled, and has no licence file`);
    return `${name} ${inside.get(folder) ?? version}\n\n${readFileSync(join(folder, file), "utf8").trim()}\n`;
  });
}

/** The entry's packages go inside it, so that ours has no dependency at run time.
 * @param {keyof typeof SHARED} name @param {import("esbuild").BuildOptions} [options] */
async function bundleWithPackages(name, options) {
  const { metafile } = await build({
    ...COMMON,
    ...options,
    plugins: [shareEntries],
    entryPoints: { [name]: SHARED[name] },
    metafile: true,
    banner: { js: `// The licences of the packages in this file are in ${name}.LICENSES.txt.` },
  });
  writeFileSync(`dist/${name}.LICENSES.txt`, licencesOf(Object.keys(metafile.inputs)).join(`\n${"=".repeat(80)}\n`));
}

/** An SDK's two builds do not know each other's errors and tools, so an adapter has each build that its SDK has. */
async function bundleAdapters() {
  const dual = { anthropic: "lib/adapters/anthropic.ts", "openai-agents": "lib/adapters/openai-agents.ts" };
  await build({ ...COMMON, entryPoints: dual, packages: "external" });
  const entryPoints = { ...dual, "ai-sdk": "lib/adapters/ai-sdk.mts" };
  await build({ ...COMMON, entryPoints, packages: "external", format: "esm", outExtension: { ".js": ".mjs" } });
}

export async function bundle() {
  const others = { bullmq: "lib/bullmq.ts", "pool-worker": "lib/pool/guest/main.ts", cli: "lib/cli/main.ts" };
  const entryPoints = { index: SHARED.index, tools: SHARED.tools, ...others };
  await build({ ...COMMON, plugins: [shareEntries], entryPoints, packages: "external" });
  await bundleAdapters();
  await bundleWithPackages("json-schema", { minify: true });
  // Node 20 parses the line of a failed assertion for its message, which takes seconds if that is the whole file.
  await bundleWithPackages("http", { minify: true, lineLimit: 200 });
  const alias = { "@modelcontextprotocol/server/_shims": "./lib/cli/sdk-shims.ts" };
  await bundleWithPackages("mcp", { minify: true, alias });
}
