// `agent-natives doctor`, on a healthy machine and with real faults.
import assert from "node:assert/strict";
import { execFile, execFileSync } from "node:child_process";
import {
  appendFileSync,
  chmodSync,
  cpSync,
  existsSync,
  readdirSync,
  readFileSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { hostname, release } from "node:os";
import { basename, delimiter, join, sep } from "node:path";
import { describe, test } from "node:test";
import { listDescendants } from "agent-natives";
import { needsNamespaces, needsWatchLimit } from "../support/files.mjs";
import { bun, hasLinuxDesign, needsLinux, packageRoot, tree } from "../support/fixtures.mjs";
import { eventually, isAlive, whyNoSubshells } from "../support/processes.mjs";
import { CLI } from "../support/tools.mjs";

const OF_FILES = ["search", "watches", "write", "patch", "checkpoint"];
const ALL = [
  "folder",
  "binary",
  ...OF_FILES,
  "bash",
  "stop",
  "terminal",
  "programs",
  "sandbox",
  "pages",
  "images",
  "documents",
  "pool",
];
const unix = (reason) => ({ skip: process.platform === "win32" && `on Windows, ${reason}` });
const SCRIPTS = unix("a script cannot stand for a program");
const BINARIES = readdirSync(packageRoot).filter((name) => name.endsWith(".node"));
/** Under Wine, bash starts no programs, and a program's standard streams are not its terminal. */
const UNJUDGED = process.env.TEST_WINE ? ["terminal", "programs", ...(whyNoSubshells() ? ["stop"] : [])] : [];

/** Resolves to the report, with the checks that are not `ok` as `others`. Its home and temporary folder must stay empty. */
function doctor(t, { args = [], env = {}, cli = CLI, command = [process.execPath], cwd } = {}) {
  const [home, temp, bunCache] = [tree(t), tree(t), tree(t)];
  const homes = ["HOME", "USERPROFILE", "LOCALAPPDATA", "XDG_STATE_HOME", "XDG_CACHE_HOME"].map((name) => [name, home]);
  env = { ...process.env, ...Object.fromEntries(homes), TMPDIR: temp, TEMP: temp, TMP: temp, ...env };
  env.BUN_RUNTIME_TRANSPILER_CACHE_PATH = bunCache;
  let child;
  const ended = new Promise((resolve) => {
    const [program, ...rest] = [...command, cli, "doctor", ...args];
    child = execFile(program, rest, { env, cwd }, (_, stdout, stderr) => resolve({ stdout, stderr }));
  }).then(({ stdout, stderr }) => {
    const rows = [...stdout.matchAll(/^(ok|info|FAIL|skip) +(\w+) /gm)].map(([, mark, name]) => [name, mark]);
    assert.deepEqual([readdirSync(home), readdirSync(temp)], [[], []]);
    assert.ok(readdirSync(bunCache).length <= 1, "Bun caches only the script that the user starts");
    assert.equal(stdout.match(/^ +Remedy: /gm)?.length, stdout.match(/^FAIL/gm)?.length);
    const others = Object.fromEntries(rows.filter(([, mark]) => mark !== "ok" && mark !== "info"));
    // Under Wine, Bun prints an internal error about folders at each start.
    const text = stdout + stderr.replace(/^Internal error: directory mismatch.*\n/gm, "");
    return { code: child.exitCode, text, names: rows.map(([name]) => name), others };
  });
  return Object.assign(ended, { child });
}

/** The report is whole, and just these checks are not `ok`. */
function assertReport({ code, text, names, others }, expected) {
  const judged = (marks) =>
    Object.entries(marks)
      .filter(([name]) => !UNJUDGED.includes(name))
      .sort();
  assert.deepEqual([names, judged(others)], [ALL, judged(expected)], text);
  assert.equal(code, Object.keys(others).length > 0 ? 1 : 0);
}

const failed = (...names) => Object.fromEntries(names.map((name) => [name, "FAIL"]));
const skipped = (...names) => Object.fromEntries(names.map((name) => [name, "skip"]));
const NO_BINARY = { binary: "FAIL", ...skipped(...ALL.slice(2)) };
const NO_BASH = { bash: "FAIL", ...skipped("stop", "programs", "sandbox") };

/** A copy of the package, whose binaries have been through `change`, or are missing. */
function copyOfPackage(t, change) {
  const root = join(tree(t), "made-up client");
  for (const name of ["dist", "package.json"]) cpSync(join(packageRoot, name), join(root, name), { recursive: true });
  for (const name of change ? BINARIES : [])
    writeFileSync(join(root, name), change(readFileSync(join(packageRoot, name))));
  return { root, cli: join(root, "dist/cli.js") };
}

/** A copy of the package, in which the properties in `source` replace exports. `real` has the true ones. */
function faultyPackage(t, source) {
  const copy = copyOfPackage(t, (bytes) => bytes);
  const prelude = 'const real = module.exports, fs = require("fs");';
  appendFileSync(join(copy.root, "dist/index.js"), `{ ${prelude} module.exports = { ...real, ${source} }; }`);
  return copy;
}

function script(t, name, source) {
  const folder = tree(t, { [name]: `#!/bin/sh\n${source}\n` });
  chmodSync(join(folder, name), 0o755);
  return { folder, path: join(folder, name) };
}

/** A bash that never answers. `pid()` resolves once it runs. */
function hangingBash(t) {
  const { folder, path } = script(t, "bash", 'echo $$ >"$0.new"; mv "$0.new" "$0.pid"; exec sleep 600');
  const file = join(folder, "bash.pid");
  return { path, pid: () => eventually(() => existsSync(file)).then(() => Number(readFileSync(file, "utf8"))) };
}

for (const [name, runtime] of Object.entries({ Node: process.execPath, Bun: bun })) {
  const command = [runtime];
  describe(name, () => {
    test("all passes on a healthy machine, which the report describes", async (t) => {
      const report = await doctor(t, { command });
      assertReport(report, {});
      const { version } = JSON.parse(readFileSync(join(packageRoot, "package.json"), "utf8"));
      for (const part of [`agent-natives ${version}\n`, release(), `${name} `, ` for ${process.arch}\n`]) {
        assert.ok(report.text.includes(part), part);
      }
      assert.match(report.text, hasLinuxDesign ? /glibc[^]*the index watches files/ : /sees changes by stat/);
      assert.match(report.text, hasLinuxDesign ? /^ok +sandbox /m : /^info +sandbox +cannot be had here: ./m);
    });

    test("a missing binary and a corrupt one are told apart", async (t) => {
      const missing = await doctor(t, { command, ...copyOfPackage(t) });
      assertReport(missing, NO_BINARY);
      assert.match(missing.text, /ERR_NATIVE_BINARY.*not installed/);
      const corrupt = await doctor(t, { command, ...copyOfPackage(t, () => "not a library".repeat(100)) });
      assertReport(corrupt, NO_BINARY);
      assert.doesNotMatch(corrupt.text, /not installed|made-up|client/);
    });

    test("a binary that crashes the process", needsLinux("its loader maps a cut file, and faults"), async (t) => {
      const report = await doctor(t, { command, ...copyOfPackage(t, (bytes) => bytes.subarray(0, 8192)) });
      assertReport(report, NO_BINARY);
      assert.match(report.text, /binary +the process died \(SIG[A-Z]+\)/);
    });

    for (const [signal, code] of Object.entries({ SIGINT: 130, SIGTERM: 143 })) {
      test(`${signal} in mid-check leaves nothing behind`, SCRIPTS, async (t) => {
        const bash = hangingBash(t);
        const run = doctor(t, { command, args: ["--shell", bash.path] });
        const pids = [await bash.pid(), ...listDescendants(run.child.pid)];
        run.child.kill(signal);
        const report = await run;
        assert.deepEqual([report.code, report.others], [code, {}]);
        assert.match(report.text, /\nInterrupted\.\n$/);
        await eventually(() => !pids.some(isAlive));
      });
    }
  });
}

test("a check that hangs or crashes is ended, and the others still run", async (t) => {
  const pidFile = join(tree(t), "pid");
  const faults = `
    applyPatch() {
      fs.writeFileSync(${JSON.stringify(pidFile)}, String(process.pid));
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
    },
    extractContent: () => process.exit(7),
    fitImage: (...args) => (process.on("exit", () => (process.exitCode = 9)), real.fitImage(...args))`;
  const report = await doctor(t, faultyPackage(t, faults));
  assertReport(report, failed("patch", "pages", "images"));
  assert.match(report.text, /patch +it did not finish in 20 s/);
  assert.match(report.text, /pages +the process died \(exit code 7\)\n/);
  assert.match(report.text, /images +the process died \(exit code 9\) after the check had passed/);
  assert.equal(isAlive(readFileSync(pidFile, "utf8")), false);
});

test("a reader that leaves early does not prevent the clean-up", async (t) => {
  const run = doctor(t);
  run.child.stdout.once("data", () => run.child.stdout.destroy());
  const { code, text } = await run;
  assert.doesNotMatch(text, /EPIPE/);
  assert.equal(code, UNJUDGED.length > 0 ? 1 : 0);
});

test("a --shell that is no bash fails that check", async (t) => {
  const report = await doctor(t, { args: ["--shell", join(tree(t), "missing")] });
  assertReport(report, NO_BASH);
  assert.match(report.text, /missing was not found.*\n +Remedy: .*--shell <path>/);
});

test(
  "with no bash on PATH it says how to name one, and --shell does",
  unix("bash is found outside PATH too"),
  async (t) => {
    const [cwd, bin] = [tree(t, { "bin/": "" }), tree(t)];
    const find = (name) => execFileSync("sh", ["-c", `command -v ${name}`], { encoding: "utf8" }).trim();
    symlinkSync(find("bash"), join(cwd, "bin/bash"));
    for (const name of ["find", "sort"]) symlinkSync(find(name), join(bin, name));
    const without = await doctor(t, { env: { PATH: bin } });
    assertReport(without, NO_BASH);
    assert.match(without.text, /bash was not found.*\n +Remedy: .*--shell <path>/);
    const named = await doctor(t, { env: { PATH: bin }, args: ["--shell", "bin/bash"], cwd });
    assertReport(named, {});
    assert.match(named.text, new RegExp(`bash +version \\d[.\\d]+ in \\S*${basename(cwd)}/bin,`));
  },
);

test("another program by the name of sort fails that check alone", SCRIPTS, async (t) => {
  const { folder } = script(t, "sort", "echo made-up-output; exit 1");
  const report = await doctor(t, { env: { PATH: folder + delimiter + process.env.PATH } });
  assertReport(report, { programs: "FAIL" });
  assert.match(report.text, /sort is not Unix's/);
  assert.doesNotMatch(report.text, /made-up/);
});

test("a given folder is used, whatever its ignore rules, and one that cannot be is a failure", async (t) => {
  const folder = tree(t, { ".ignore": "*\n", ".gitignore": "*\n", ".git/": "" });
  assertReport(await doctor(t, { args: ["."], cwd: folder }), {});
  assert.deepEqual(readdirSync(folder).sort(), [".git", ".gitignore", ".ignore"]);
  const report = await doctor(t, { args: [join(folder, ".ignore", "made-up share")] });
  const needFolder = skipped(...OF_FILES, "terminal", "programs", "sandbox", "pool");
  assertReport(report, { folder: "FAIL", ...needFolder });
  assert.match(report.text, /folder +ENO.*<dir>/);
  assert.doesNotMatch(report.text, /made-up|share/);
});

/** The command for Node in namespaces of its own, after the shell commands `setUp`. */
const after = (setUp) => ["unshare", "-Urm", "sh", "-ec", `${setUp}; exec "$@"`, "sh", process.execPath];

test("a temporary folder that cannot be written", needsNamespaces, async (t) => {
  const report = await doctor(t, { command: after('mount -t tmpfs -o ro none "$TMPDIR"') });
  assert.deepEqual([report.code, report.names, report.others.folder], [1, ALL, "FAIL"]);
  assert.match(report.text, /folder +EROFS.*<temp>.*\n +Remedy: .*TMPDIR/);
});

test("a folder that cannot be removed is named", needsNamespaces, async (t) => {
  const dir = tree(t);
  const faults = `visibleWidth: (text) => (require("child_process").execSync("mount -t tmpfs none ."), real.visibleWidth(text))`;
  const report = await doctor(t, { ...faultyPackage(t, faults), command: after(":"), args: [dir] });
  assert.deepEqual([report.code, report.others], [1, { removal: "FAIL" }]);
  assert.match(report.text, new RegExp(`EBUSY.*<dir>.*\n +Remedy: Delete the folder ${readdirSync(dir)[0]} `));
});

test("with no watches to be had, it says so and passes", needsWatchLimit, async (t) => {
  const report = await doctor(t, { command: after("echo 0 >/proc/sys/user/max_inotify_watches") });
  assertReport(report, {});
  assert.match(report.text, /watches +the index sees changes by stat/);
});

test("with no terminals to be had, the checks that need one fail", needsNamespaces, async (t) => {
  const command = after("mount -t tmpfs none /dev/pts; [ ! -e /dev/ptmx ] || mount --bind /dev/null /dev/ptmx");
  assertReport(await doctor(t, { command }), { terminal: "FAIL", programs: "FAIL" });
});

test("calls that only claim to work are found out", async (t) => {
  const faults = `
    glob: async () => ({ matches: [] }),
    grep: (options) => (options.cache ? (real.grep.first ??= real.grep(options)) : real.grep(options)),
    writeText: async (path, text) => fs.writeFileSync(path, text),
    applyPatch: async () => ({}),
    Checkpoints: class extends real.Checkpoints { restore = async (id) => ({ undo: id }) },
    Shell: class extends real.Shell {
      run({ signal, ...options }, onChunk) {
        const result = super.run(options, onChunk);
        return signal ? new Promise((resolve) => (signal.onabort = () => resolve({ cancelled: true }))) : result;
      }
    },
    PtySession: class extends real.PtySession { start = async () => ({ exitCode: 0 }) },
    extractContent: async (html) => ({ title: "Title", markdown: await real.htmlToMarkdown(html) + "Menu" }),
    fitImage: async (data) => ({ data }),
    ProcessPool: class extends real.ProcessPool { close = async () => {} }`;
  const report = await doctor(t, faultyPackage(t, faults));
  const reasons = {
    search: "glob gave the wrong paths",
    watches: "the index missed a changed file",
    write: "the file was overwritten in place",
    patch: "the files are not as the patch says",
    checkpoint: "the restore did not bring",
    stop: "a process outlived the stop",
    terminal: "the program's answer was not on the screen",
    programs: "a process outlived the stop",
    pages: "the page's menu was taken",
    images: "a PNG was scaled to 300x200",
    pool: "the worker outlived its pool",
  };
  assertReport(report, failed(...Object.keys(reasons)));
  for (const [name, reason] of Object.entries(reasons)) {
    if (!UNJUDGED.includes(name)) assert.match(report.text, new RegExp(`^FAIL +${name} +${reason}`, "m"));
  }
});

test("so are a binary that answers wrongly, and a shell that forgets", async (t) => {
  assertReport(await doctor(t, faultyPackage(t, "visibleWidth: (text) => text.length")), NO_BINARY);
  const forgetful = "Shell: class extends real.Shell { run = (options) => real.executeShell(options) }";
  const report = await doctor(t, faultyPackage(t, forgetful));
  assertReport(report, NO_BASH);
  assert.match(report.text, /does not keep a variable/);
});

test(
  "a replaced file passes where its id stays the same",
  unix("not every file system replaces an open file"),
  async (t) => {
    const { root, cli } = copyOfPackage(t, (bytes) => bytes);
    const sameIds = `{ const fs = require("fs"), stat = fs.statSync;
    fs.statSync = (path, options) => (options?.bigint ? { ino: 1n } : stat(path, options)); }`;
    appendFileSync(join(root, "dist/index.js"), sameIds);
    assertReport(await doctor(t, { cli }), {});
  },
);

test("an error is printed without names, folders and secrets, however it spells them", async (t) => {
  const home = String.raw`C:\Users\Quill O'Madeup, Jr`;
  const { root, cli } = copyOfPackage(t);
  const env = { HOME: home, USERPROFILE: home, USERNAME: "zq7", LOGNAME: "package", API_KEY: "/made-up+token/123" };
  Object.assign(env, {
    LARGE: "made-up ".repeat(1000),
    HOMEPATH: home.slice("C:".length),
    npm_package_name: "agent-natives",
    RUNTIME: join(root, "dist"),
  });
  const kept = String.raw`install agent-natives, or C:\Program Files\Git\usr\bin\bash.exe, zq77`;
  for (const [text, shown] of [
    [
      String.raw`${home}\x1, c:/users/QUILL O'MADEUP, JR/bin, /c/Users/Quill O'Madeup, Jr, \\?\C:\Users\Quill O'Madeup, Jr, C:\Users\QUILLO~1`,
      String.raw`~\x1, ~/bin, ~, ~, ~`,
    ],
    [`open '${env.RUNTIME}', /srv/zq7/bin`, `open '<package>${sep}dist', /srv/<hidden>/bin`],
    [
      `ZQ7@${hostname()} sent\n\x1b[31mkey=${env.API_KEY} (${env.LARGE})`,
      "<hidden>@<hidden> sent key=<hidden> (<hidden>)",
    ],
    [kept, kept],
  ]) {
    writeFileSync(join(root, "dist/index.js"), `throw new Error(${JSON.stringify(text)});`);
    const report = await doctor(t, { cli, env });
    assert.equal(/^FAIL +binary +(.*)/m.exec(report.text)[1], shown);
  }
});

test("a sandbox that cannot be had is no failure, and one that confines nothing is", async (t) => {
  const absent = await doctor(t, faultyPackage(t, 'sandboxSupport: () => ({ supported: false, reason: "too old" })'));
  assertReport(absent, {});
  assert.match(absent.text, /^info +sandbox +cannot be had here: too old$/m);
  const source = `sandboxSupport: () => ({ supported: true }),
    Shell: class extends real.Shell { constructor({ sandbox, ...rest }) { super(rest); } }`;
  const open = await doctor(t, faultyPackage(t, source));
  assertReport(open, failed("sandbox"));
  assert.match(open.text, /wrote outside its folder/);
});

test("the options of the server are refused", async (t) => {
  for (const args of [["--read-only"], ["one", "two"]]) {
    const { code, text } = await doctor(t, { args });
    assert.deepEqual([code, text.split("\n")[0]], [2, "agent-natives: doctor takes only a folder and --shell <path>"]);
  }
});
