import { execFile, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const packageRoot = fileURLToPath(new URL("../..", import.meta.url));

/** A temporary folder with `files` (path → content; a path that ends in `/` is a folder), removed after the test. */
export function tree(t, files = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "agent-natives-")));
  t.after(() => rmSync(root, { recursive: true, force: true, maxRetries: 3 }));
  write(root, files);
  return root;
}

export function write(root, files) {
  for (const [name, content] of Object.entries(files)) {
    const path = join(root, name);
    mkdirSync(name.endsWith("/") ? path : dirname(path), { recursive: true });
    if (!name.endsWith("/")) writeFileSync(path, content);
  }
}

export const paths = (result) => result.matches.map((match) => match.path);

/** Test options that skip with `reason` unless `available`. In CI nothing may be missing. */
export function needs(available, reason) {
  if (!available && process.env.CI) throw new Error(`CI must run every test: ${reason}`);
  return available ? {} : { skip: reason };
}

/** False on other systems, and in the build that runs the design for macOS on Linux. */
export const hasLinuxDesign = process.platform === "linux" && !process.env.TEST_MACOS_DESIGN;

/** Test options for what only Linux's design promises. */
export const linuxOnly = (reason) => (hasLinuxDesign ? {} : { skip: `for Linux: ${reason}` });

/** Test options for what needs Linux's kernel, in either design. */
export const needsLinux = (reason) => (process.platform === "linux" ? {} : { skip: `for Linux: ${reason}` });

const PROGRAMS_OF_LINUX = [
  "bwrap",
  "flock",
  "prlimit",
  "setpriv",
  "setsid",
  "sway",
  "unshare",
  "weston",
  "wl-copy",
  "xclip",
  "Xvfb",
];
const PROGRAMS_OF_UNIX = ["dash", "direnv", "fish", "redis-server", "su", "zsh"];

function isInstalled(program) {
  const name = process.platform === "win32" ? [`${program}.exe`, `${program}.cmd`] : [program];
  return process.env.PATH.split(delimiter).some((folder) => name.some((file) => existsSync(join(folder, file))));
}

export function needsPrograms(...programs) {
  const elsewhere = { linux: [], win32: [...PROGRAMS_OF_LINUX, ...PROGRAMS_OF_UNIX] }[process.platform];
  const foreign = programs.filter((name) => (elsewhere ?? PROGRAMS_OF_LINUX).includes(name));
  if (foreign.length > 0) return { skip: `${process.platform} has no ${foreign.join(", ")}` };
  const missing = programs.filter((name) => !isInstalled(name));
  return needs(missing.length === 0, `${missing.join(", ")} not installed`);
}

/** A seeded generator (xorshift), so that a failure can be repeated. */
export function random(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1) || 1;
  const below = (limit) => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return Math.floor(((state >>> 0) / 2 ** 32) * limit);
  };
  return {
    below,
    chance: (probability) => below(1000) < probability * 1000,
    pick: (items) => items[below(items.length)],
    some: (most, make) => Array.from({ length: below(most + 1) }, make),
  };
}

/** Starts an ES module in a new host, with the package as `natives`. Resolves to how it ended; `.child` is the process. */
export function host(source, { env, flags = [], runtime = process.execPath } = {}) {
  const script = `import * as natives from "agent-natives";\n${source}`;
  const args = runtime === process.execPath ? [...flags, "--input-type=module", "-e", script] : ["-e", script];
  const options = { cwd: packageRoot, env: { ...process.env, ...env }, timeout: 120_000, killSignal: "SIGKILL" };
  let child;
  const ended = new Promise((resolve) => {
    child = execFile(runtime, args, options, (_, stdout, stderr) =>
      resolve({ code: child.exitCode, signal: child.signalCode, stdout, stderr }),
    );
  });
  return Object.assign(ended, { child });
}

/** Bun's binary, taken from its platform package so that no install script has to run. */
export const bun =
  process.env.TEST_BUN ??
  readdirSync(join(packageRoot, "node_modules/@oven"))
    .map((name) =>
      join(packageRoot, "node_modules/@oven", name, process.platform === "win32" ? "bin/bun.exe" : "bin/bun"),
    )
    .find((path) => existsSync(path) && spawnSync(path, ["--version"]).status === 0) ??
  join(packageRoot, "node_modules/.bin/bun");
