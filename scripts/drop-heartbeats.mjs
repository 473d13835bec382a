// drop-heartbeats.mjs [folder]: shows that the cancellation suite fails when a hot loop loses its `heartbeat()`.
// It works on a copy of the source, in a temporary folder or in the one given, which is kept to speed up the next run.
// So that one build serves every mutation, a variable tells the copy in which functions a heartbeat does nothing.
import { execFileSync, spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

/** The test that must fail, and the functions in `crates/` that lose their heartbeats. Where there are several, each covers for the others. */
const MUTATIONS = [
  ["grep in many lines", "search/src/grep/scanner.rs:read"],
  ["grep in one line", "search/src/grep/chunked.rs:last_match"],
  ["grep in one line, with no DFA", "search/src/grep/chunked.rs:simulate"],
  ["grep that backtracks", "search/src/grep/backtrack.rs:check"],
  ["glob in many folders", "search/src/walk/worker.rs:run"],
  ["readText", "edit/src/read.rs:scan"],
  ["writeText", "edit/src/encoding.rs:encode"],
  ["diff", "edit/src/diff/changes.rs:compare_piece"],
  ["astGrep", "syntax/src/parse/limits.rs:check"],
  ["astGrep in the matcher", "syntax/src/pattern/document.rs:allows_step"],
  ["Checkpoints#diff", "checkpoints/src/patch.rs:write"],
  ["Checkpoints#save", "search/src/walk/worker.rs:run"],
  ["htmlToMarkdown of deep elements", "html/src/parse.rs:parse_until"],
  ["htmlToMarkdown of many links", "html/src/convert.rs:step"],
  ["htmlToMarkdown of indented code", "html/src/blocks.rs:write"],
  ["extractContent", "html/src/extract.rs:find_surroundings"],
  ["PhotonImage#resize", "media/src/raster/resize.rs:resize", "media/src/raster/resize.rs:advance"],
  ["PhotonImage#filter", "media/src/raster.rs:from_rows"],
  ["PhotonImage#encode as PNG", "media/src/raster/png.rs:encode"],
  ["PhotonImage#encode as JPEG", "media/src/raster/jpeg.rs:encode"],
  ["PhotonImage#encode as GIF", "media/src/raster/gif.rs:index_with_dithering"],
  ["PhotonImage#encode as GIF of few colours", "media/src/raster/gif.rs:compress"],
];

const SWITCH = `
impl CancelToken {
    pub fn heartbeat_in(&self, site: &str) -> Result<()> {
        static DROPPED: OnceLock<String> = OnceLock::new();
        let dropped = DROPPED.get_or_init(|| std::env::var("DROP_HEARTBEATS").unwrap_or_default());
        self.heartbeat().or_else(|stop| if dropped.split(' ').any(|name| name == site) { Ok(()) } else { Err(stop) })
    }
}
`;

const root = fileURLToPath(new URL("..", import.meta.url));
const copy = process.argv[2] ? resolve(process.argv[2]) : fs.mkdtempSync(join(tmpdir(), "drop-heartbeats-"));
if (!process.argv[2]) process.on("exit", () => fs.rmSync(copy, { recursive: true }));
const sites = new Set();

/** @param {string} file @param {string} source */
function withSwitches(file, source) {
  if (file === "base/src/cancel.rs") return source + SWITCH;
  let site = "";
  return source.replace(/\bfn (\w+)|\.heartbeat\(\)|CancelToken::heartbeat\b/g, (found, name) => {
    if (name) {
      site = `${file}:${name}`;
      return found;
    }
    sites.add(site);
    return `${found[0] === "." ? "" : "|token| token"}.heartbeat_in("${site}")`;
  });
}

function copySource() {
  const listed = execFileSync("git", ["ls-files", "-z", "-co", "--exclude-standard"], { cwd: root, encoding: "utf8" });
  for (const file of listed.split("\0")) {
    const [from, to] = [join(root, file), join(copy, file)];
    if (!fs.statSync(from, { throwIfNoEntry: false })?.isFile()) continue;
    const source = fs.readFileSync(from);
    const bytes = /^crates\/.*\.rs$/.test(file) ? Buffer.from(withSwitches(file.slice(7), String(source))) : source;
    fs.mkdirSync(dirname(to), { recursive: true });
    // Cargo goes by a file's time.
    if (!fs.existsSync(to) || !bytes.equals(fs.readFileSync(to))) fs.writeFileSync(to, bytes);
  }
  if (fs.existsSync(join(copy, "node_modules"))) return;
  fs.symlinkSync(join(root, "node_modules"), join(copy, "node_modules"), "junction");
  if (!fs.existsSync(join(root, "target"))) return;
  // The compiled dependencies are most of a build.
  const filter = (/** @type {string} */ path) => !/[\\/](debug|incremental)$/.test(path);
  fs.cpSync(join(root, "target"), join(copy, "target"), { recursive: true, preserveTimestamps: true, filter });
}

/** @param {string[]} tests @param {string[]} dropped */
function runTests(tests, dropped) {
  const patterns = tests.map((name) => `--test-name-pattern=^${name}$`);
  const args = ["--test", "--test-reporter=spec", ...patterns, "__test__/base/cancellation-work.test.mjs"];
  const env = { ...process.env, DROP_HEARTBEATS: dropped.join(" ") };
  return spawnSync(process.execPath, args, { cwd: copy, env, encoding: "utf8" });
}

if (fs.existsSync(join(copy, ".git"))) throw new Error(`${copy} is a checkout, and would be overwritten`);
copySource();
const missing = MUTATIONS.flatMap(([, ...dropped]) => dropped).filter((site) => !sites.has(site));
if (missing.length > 0) throw new Error(`There is no heartbeat in ${missing.join(", ")}`);
const env = { ...process.env, CARGO_TARGET_DIR: join(copy, "target") };
execFileSync(process.execPath, ["scripts/build.mjs", "--quick"], { cwd: copy, env, stdio: "inherit" });

const control = runTests(
  MUTATIONS.map(([test = ""]) => test),
  [],
);
if (control.status !== 0) throw new Error(`The tests fail with every heartbeat in place:\n${control.stdout}`);
for (const [test = "", ...dropped] of MUTATIONS) {
  const failure = /The work went on: (.*)/.exec(runTests([test], dropped).stdout)?.[1];
  console.log(`${failure ? "caught" : "MISSED"}  ${dropped.join(" + ")}, by "${test}"${failure ? `: ${failure}` : ""}`);
  if (!failure) process.exitCode = 1;
}
