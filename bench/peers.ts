// Peers that more than one suite uses.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { rgPath } from "@vscode/ripgrep";

export function linuxTree(): string {
  const path = process.env.LINUX_TREE;
  if (!path) throw new Error("Set LINUX_TREE to an unpacked Linux 6.1 source tree; see docs/benchmarks.md");
  return path;
}

/** The addon has no typings of its own, so each suite declares the part that it calls. */
export function piNatives<Api>(): Api {
  const manifest = createRequire(import.meta.url).resolve("@oh-my-pi/pi-natives-linux-x64/package.json");
  const module = { exports: {} as Api & { __ompInstallTokioRuntime(): void } };
  process.dlopen(module, join(dirname(manifest), "pi_natives.linux-x64-modern.node"));
  if (!installed) module.exports.__ompInstallTokioRuntime();
  installed = true;
  return module.exports;
}
let installed = false;

export interface Hit {
  path: string;
  lineNumber: number;
}

interface RipgrepMessage {
  type: string;
  data: { path: { text: string }; line_number: number; lines: { text?: string } };
}

/** What a Node program does today: spawn ripgrep and parse its JSON. */
export async function ripgrep(cwd: string, pattern: string, flags: string[] = []): Promise<Hit[]> {
  const args = ["--no-config", "--json", "--hidden", "--glob=!.git", ...flags, "-e", pattern, "."];
  const child = spawn(rgPath, args, { cwd, stdio: ["ignore", "pipe", "inherit"] });
  const hits: (Hit & { line: string | undefined })[] = [];
  const lines = createInterface({ input: child.stdout }).on("line", (line) => {
    const { type, data } = JSON.parse(line) as RipgrepMessage;
    if (type === "match")
      hits.push({ path: data.path.text.slice(2), lineNumber: data.line_number, line: data.lines.text });
  });
  await new Promise((resolve) => lines.on("close", resolve));
  return hits;
}

/** ripgrep at its quickest: plain `-n` output, which is collected and not parsed. */
export async function plainRipgrep(cwd: string, pattern: string, flags: string[] = []): Promise<Buffer> {
  const args = ["--no-config", "-n", "--hidden", "--glob=!.git", ...flags, "-e", pattern, "."];
  const child = spawn(rgPath, args, { cwd, stdio: ["ignore", "pipe", "inherit"] });
  const chunks: Buffer[] = [];
  child.stdout.on("data", (chunk: Buffer) => chunks.push(chunk));
  await once(child, "close");
  return Buffer.concat(chunks);
}

/** The `digest` of hits, or of what `plainRipgrep` has printed. */
export function digestOfAny(found: unknown): [count: number, sum: number] {
  if (!Buffer.isBuffer(found)) return digest(found as Hit[]);
  const rows = found.toString().matchAll(/(?<=^|\n)\.\/(.+?):(\d+):/g);
  return digest(Array.from(rows, ([, path = "", number]) => ({ path, lineNumber: Number(number) })));
}

/** A cheap fingerprint of a set of hits, whatever their order. */
export function digest(hits: Hit[]): [count: number, sum: number] {
  return [hits.length, hits.reduce((sum, hit) => sum + hit.lineNumber * hit.path.length, 0)];
}
