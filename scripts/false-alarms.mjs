// node scripts/false-alarms.mjs [--most <edits>] [--skip <regex>] [--show] <git repository>…
// Measures the tools' syntax check on real changes: each commit's change to each file is one edit, taken to be valid.
// It also seeds a slip in the changed lines of each edit, and counts those that are caught. Needs a built addon.
//   --most  the most edits of one language from one repository, picked evenly
//   --skip  paths to leave out, such as fixtures that are broken on purpose
//   --show  prints each alarm, and each slip that is missed or misplaced
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { basename, dirname, extname, join } from "node:path";
import { parseArgs } from "node:util";

/** @typedef {{ path: string, language: string, blobs: string[] }} Edit */
/** @typedef {{ line: number, message: string }} Problem */

/** @type {Record<string, string[]>} */
const EXTENSIONS = {
  typescript: [".ts", ".mts", ".cts"],
  tsx: [".tsx"],
  javascript: [".js", ".mjs", ".cjs", ".jsx"],
  python: [".py", ".pyi"],
  rust: [".rs"],
  go: [".go"],
  java: [".java"],
  c: [".c", ".h"],
  cpp: [".cpp", ".cc", ".cxx", ".hpp", ".hh"],
  csharp: [".cs"],
  ruby: [".rb", ".rake"],
  php: [".php"],
  bash: [".sh", ".bash"],
  json: [".json", ".jsonc"],
};
const NEAR_LINES = 3;
const MAX_OUTPUT_BYTES = 1 << 30;

const { values: options, positionals: repositories } = parseArgs({
  options: { most: { type: "string" }, skip: { type: "string" }, show: { type: "boolean" } },
  allowPositionals: true,
});
const require = createRequire(import.meta.url);
const { diff } = require("agent-natives");
const binary = Object.keys(require.cache).find((path) => path.endsWith(".node"));
/** @type {typeof import("../lib/binding.js")} */
const native = require(binary ?? "");
const cwd = fs.mkdtempSync(join(tmpdir(), "false-alarms-"));

/** @type {(repository: string, args: string[], input?: string) => Buffer} */
const git = (repository, args, input) =>
  execFileSync("git", ["-C", repository, ...args], { input, maxBuffer: MAX_OUTPUT_BYTES });

/** The first commit is no change. @type {(repository: string) => Edit[]} */
function editsOf(repository) {
  const log = ["log", "--min-parents=1", "--no-merges", "--format=", "--raw", "--no-abbrev", "--no-renames", "-z"];
  const changes = git(repository, log)
    .toString()
    .matchAll(/:\d+ 100\d+ (\w+) (\w+) [AM]\0([^\0]+)\0/g);
  const edits = [...changes]
    .filter(([, old, current, path = ""]) => old !== current && !(options.skip && new RegExp(options.skip).test(path)))
    .map(([, old = "", current = "", path = ""]) => ({ path, blobs: [old, current] }));
  return Object.entries(EXTENSIONS).flatMap(([language, extensions]) => {
    const all = edits.filter(({ path }) => extensions.includes(extname(path)));
    const share = Math.min(1, Number(options.most ?? Infinity) / all.length);
    const picked = all.filter((_, index) => Math.floor((index + 1) * share) > Math.floor(index * share));
    return picked.map((edit) => ({ ...edit, language }));
  });
}

/** By their hashes. That of a new file's old side is missing. @type {(repository: string, edits: Edit[]) => Map<string, string>} */
function textsOf(repository, edits) {
  const hashes = edits.flatMap((edit) => edit.blobs).filter((hash) => /[^0]/.test(hash));
  const output = git(repository, ["cat-file", "--batch"], hashes.join("\n"));
  const texts = new Map();
  let at = 0;
  for (const hash of hashes) {
    const start = output.indexOf("\n", at) + 1;
    const end = start + Number(output.toString("latin1", at, start).split(" ")[2]);
    texts.set(hash, output.toString("utf8", start, end));
    at = end + 1;
  }
  return texts;
}

/** @type {(path: string, old: string, text: string) => Promise<{ patch: string, errors: Problem[] }>} */
async function checkChange(path, old, text) {
  const { patch } = await diff(old, text, { oldPath: path, newPath: path });
  const call = new native.Call();
  await native.addedSyntaxErrors(call, patch, cwd, false);
  let sent = "";
  while (!call.isFinished()) sent += (await call.next()) ?? "";
  return { patch, errors: JSON.parse(`[${sent.slice(0, -1)}]`)[0]?.errors ?? [] };
}

/** The lines, from 0, that `patch` adds. @type {(patch: string) => number[]} */
function addedLines(patch) {
  return patch
    .split(/^@@ -\S+ \+/m)
    .slice(1)
    .flatMap((hunk) => {
      const lines = hunk
        .split("\n")
        .slice(1)
        .filter((line) => /^[ +]/.test(line));
      return lines.flatMap((line, index) => (line.startsWith("+") ? [parseInt(hunk) - 1 + index] : []));
    });
}

/** Each gives a line with a slip in it, or the same line. @type {Record<string, (line: string, language: string, above: string) => string>} */
const SLIPS = {
  bracket: (line) => line.replace(/^([^"'`#/]*)[)\]}]/, "$1"),
  opener: (line) => line.replace(/^([^"'`#/]*)[([{]/, "$1"),
  quote: (line) => line.replace(/^([^"'`#/]*[(=,:[] ?"[^"\\]+)"(?!")/, "$1"),
  end: (line, language) => (/ruby|bash/.test(language) ? line.replace(/^\s*(end|fi|done|esac)\s*$/, "") : line),
  indent: (line, language, above) =>
    language === "python" && /^\s*(def|if|for|class|with) .*:\s*$/.test(above)
      ? line.replace(/^ {4}(?= *\w)/, "")
      : line,
};

/** Blanks what looks like a comment or a long string, where a slip would be no error. @type {(text: string) => string} */
const withoutProse = (text) =>
  text.replace(
    /(?<!\S)\/\*[^]*?\*\/|"""[^]*?"""|'''[^]*?'''|(?<!\S)(?:\/\/|#)(?:.*\\\n)*.*|<<[<~-]?\\?['"]?([A-Z_]+)\b[^]*?\n\s*\1\b|r#"[^]*?"#|R"\([^]*?\)"|`[^`]*`/g,
    (prose) => prose.replace(/[^\n]/g, "#"),
  );

/** @type {(text: string, patch: string, language: string, seed: number) => { kind: string, line: number, text: string } | undefined} */
function seedSlip(text, patch, language, seed) {
  const [lines, code, added] = [text.split("\n"), withoutProse(text).split("\n"), addedLines(patch)];
  const kinds = Object.entries(SLIPS).flatMap(([kind, slip]) => {
    const places = added.filter((at) => slip(code[at] ?? "", language, code[at - 1] ?? "") !== (code[at] ?? ""));
    return places.length > 0 ? [{ kind, slip, at: places[(seed >> 4) % places.length] ?? 0 }] : [];
  });
  const picked = kinds[seed % kinds.length];
  if (!picked) return undefined;
  const { kind, slip, at } = picked;
  lines[at] = slip(lines[at] ?? "", language, lines[at - 1] ?? "");
  const slipped = lines.join("\n");
  // Much of a script is in quotes, where a bracket means nothing.
  const isValid =
    slipped === text || (language === "bash" && spawnSync("bash", ["-n"], { input: slipped }).status === 0);
  return isValid ? undefined : { kind, line: at + 1, text: slipped };
}

const totals = Object.fromEntries(
  Object.keys(EXTENSIONS).map((language) => [
    language,
    { edits: 0, newFiles: 0, alarms: 0, slips: 0, caught: 0, near: 0 },
  ]),
);

/** @type {(repository: string, edit: Edit, texts: Map<string, string>) => Promise<void>} */
async function measure(repository, { path, language, blobs }, texts) {
  const [old = "", text = ""] = blobs.map((hash) => texts.get(hash));
  const total = totals[language];
  if (!total || `${old}${text}`.match(/[\0\ufffd]/)) return;
  /** @type {(what: string, line: number, error?: Problem) => void} */
  const show = (what, line, error) => {
    const [place, code] = [
      `${basename(repository)} ${blobs[1]?.slice(0, 10)} ${path}:${line}`,
      text.split("\n")[line - 1],
    ];
    if (options.show)
      console.log(what, language, place, error?.line ?? "", error?.message ?? "", "|", code?.trim().slice(0, 100));
  };
  const file = join(cwd, path);
  fs.mkdirSync(dirname(file), { recursive: true });
  if (old === "") total.newFiles++;
  fs.writeFileSync(file, old);

  const {
    patch,
    errors: [alarm],
  } = await checkChange(path, old, text);
  total.edits++;
  if (alarm) {
    total.alarms++;
    show("alarm", alarm.line, alarm);
  }
  const slip = alarm ? undefined : seedSlip(text, patch, language, parseInt(blobs[1]?.slice(0, 7) ?? "", 16));
  if (slip) {
    const [first] = (await checkChange(path, old, slip.text)).errors;
    total.slips++;
    if (first) total.caught++;
    if (first && Math.abs(first.line - slip.line) <= NEAR_LINES) total.near++;
    else show(`${first ? "far" : "missed"} ${slip.kind}`, slip.line, first);
  }
  fs.rmSync(file, { force: true });
}

try {
  for (const repository of repositories) {
    const edits = editsOf(repository);
    const texts = textsOf(repository, edits);
    for (const edit of edits) await measure(repository, edit, texts);
  }
} finally {
  fs.rmSync(cwd, { recursive: true });
}
console.table(Object.fromEntries(Object.entries(totals).filter(([, total]) => total.edits > 0)));
