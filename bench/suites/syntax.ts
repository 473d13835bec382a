import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { rgPath } from "@vscode/ripgrep";
import { astGrep, findSymbol, invalidateFsScanCache, warmFsScanCache } from "agent-natives";
import { createTools } from "agent-natives/tools";
import {
  compare,
  limit,
  median,
  medianRatio,
  milliseconds,
  reportRatio,
  scratchFolder,
  takeTurns,
} from "../measure.js";
import { linuxTree } from "../peers.js";
import { limitWatches } from "../watches.js";

const DESKTOP_WATCHES = 65_536;
const linux = linuxTree();
const require = createRequire(import.meta.url);
const peer = join(dirname(require.resolve("@ast-grep/cli-linux-x64-gnu/package.json")), "ast-grep");

const output = async (program: string, args: string[], cwd: string): Promise<string[]> =>
  (await promisify(execFile)(program, args, { cwd, maxBuffer: 1 << 30 })).stdout.split("\n").filter(Boolean);

async function theirMatches(path: string, args: string[]): Promise<string[]> {
  const lines = await output(peer, ["run", "--lang=c", "--json=stream", ...args, "."], path);
  const matches = lines.map(
    (line) => JSON.parse(line) as { file: string; text: string; range: { start: { line: number } } },
  );
  return matches.map(({ file, range, text }) => `${file}:${range.start.line + 1}:${text}`).sort();
}

async function ourMatches(path: string, pattern: string, cache: boolean): Promise<string[]> {
  const { matches, skipped } = await astGrep({ path, pattern, language: "c", cache });
  assert.deepEqual(skipped.errors, []);
  return matches.map(({ path, startLine, text }) => `${path}:${startLine}:${text}`).sort();
}

await limitWatches(DESKTOP_WATCHES);
await warmFsScanCache(linux);

// As it stands, ast-grep takes this for the name of a type and finds nothing. So it is told that a call is meant.
const call = "devm_kasprintf($$$)";
const asCall = ["--pattern", `void f() { ${call}; }`, "--selector", "call_expression"];
const [plain = [], cached = [], theirs = []] = await takeTurns(
  call,
  [() => ourMatches(linux, call, false), () => ourMatches(linux, call, true), () => theirMatches(linux, asCall)],
  { rounds: 3 },
);
for (const [work, times, target] of [
  [`\`${call}\``, plain, 0.05],
  ["the same with `cache`", cached, 0.02],
] as const) {
  const peerTime = `ast-grep ${milliseconds(median(theirs))}`;
  reportRatio(work, milliseconds(median(times)), peerTime, medianRatio(times, theirs), target);
}

const [net, sum] = [join(linux, "net"), "$A = $B + $C;"];
await compare(
  `\`${sum}\` in \`net/\``,
  () => ourMatches(net, sum, false),
  { "ast-grep": { run: () => theirMatches(net, ["--pattern", sum]), target: 1 } },
  { rounds: 5 },
);

/** ripgrep gives every line with the word. The two agree if the definitions are those of its lines that `head` picks. */
async function compareDefinitions(
  name: string,
  head: RegExp,
  mode: string,
  cache: true | "fast",
  target: number,
): Promise<void> {
  const definitions = async (): Promise<string[]> =>
    (await findSymbol({ path: linux, name, cache })).matches.map(({ path }) => path).sort();
  let files = 0;
  const lines = async (): Promise<string[]> => {
    const hits = (await output(rgPath, ["--no-config", "--null", "-w", name, "."], linux)).map((line) =>
      line.split("\0"),
    );
    files = new Set(hits.map(([path]) => path)).size;
    return hits
      .flatMap(([path = "", line = ""]) => (/\.[ch]$/.test(path) && head.test(line) ? [path.slice(2)] : []))
      .sort();
  };
  assert.ok((await lines()).length > 0);
  await compare(`\`findSymbol\` of \`${name}\`, in ${files} files, ${mode}`, definitions, {
    "`rg -w`": { run: lines, target },
  });
}

for (const [mode, cache, watches] of [
  ['`"fast"`', "fast", DESKTOP_WATCHES],
  ["`cache: true`", true, DESKTOP_WATCHES],
  ["`cache: true`, all watched", true, 1 << 20],
] as const) {
  invalidateFsScanCache();
  await limitWatches(watches);
  await warmFsScanCache(linux, { cache });
  await compareDefinitions("tcp_rcv_established", /^void tcp_rcv_established\(.*\)$/, mode, cache, 0.1);
  await compareDefinitions("put_user", /^\s*#\s*define\s+put_user\b/, mode, cache, 1);
}
invalidateFsScanCache();

// The whole call of the tool, with its write and its step. The edit adds an error, so the old text is parsed too.
const cwd = scratchFolder();
const { tools, close } = createTools({ cwd, checkpoints: scratchFolder() });
const edit = tools.find(({ name }) => name === "edit")!;
for (const [path, whole, definition] of [
  ["fair.c", join(linux, "kernel/sched/fair.c"), /^static .*\(/],
  ["sleepgraph.py", join(linux, "tools/power/pm-graph/sleepgraph.py"), /^\s*def /],
  ["typescript.js", require.resolve("typescript"), /^function /],
] as const) {
  const lines = readFileSync(whole, "utf8").split("\n");
  const text = lines.slice(
    0,
    lines.findIndex((line, index) => index >= 2000 && definition.test(line)),
  );
  const line = text
    .slice(1000)
    .find((line) => line.endsWith(path.endsWith(".py") ? ")" : ");") && text.join("\n").split(line).length === 2)!;
  const broken = line.replace(/\)(;?)$/, "$1");
  const [times = []] = await takeTurns(
    path,
    [
      async () =>
        assert.match(
          JSON.stringify((await edit.call({ path, old_text: line, new_text: broken })).content),
          /syntax error/,
        ),
    ],
    {
      before: async () => {
        writeFileSync(join(cwd, path), `${text.join("\n")}\n${path.endsWith(".js") ? "})();" : ""}`);
        await tools.find(({ name }) => name === "read")!.call({ path, limit: 1 });
      },
    },
  );
  limit(`an \`edit\` that loses a bracket in ${text.length} lines of \`${path}\``, median(times), 30, "ms");
}
await close();

limit(
  "the binary",
  statSync(new URL("../../../agent-natives.linux-x64-gnu.node", import.meta.url)).size / 1e6,
  50,
  "MB",
);
