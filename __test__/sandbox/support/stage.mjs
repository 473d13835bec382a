// Puts what a host needs where any user can reach it. The checkout and Node may be in root's home.
import { execFileSync, spawnSync } from "node:child_process";
import { chmodSync, mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { packageRoot } from "../../support/fixtures.mjs";

const isOpen = (path) => path === "/" || ((statSync(path).mode & 1) === 1 && isOpen(dirname(path)));

function copy(sources, folder) {
  mkdirSync(folder);
  if (spawnSync("cp", ["-al", ...sources, folder]).status === 0) return folder;
  execFileSync("cp", ["-a", "--remove-destination", ...sources, folder]);
  return folder;
}

/** `folder`, or a copy of it if other users cannot get there. */
export function reachable(folder) {
  const real = realpathSync(folder);
  if (process.getuid() !== 0 || isOpen(real)) return real;
  const target = join(mkdtempSync(join(staged().root, "copy-")), "of");
  chmodSync(dirname(target), 0o755);
  return join(copy([real], target), basename(real));
}

let stage;

/** The folder `support` has this one's files, and each C file as a library. */
export function staged() {
  if (stage) return stage;
  const root = realpathSync(mkdtempSync(join(tmpdir(), "agent-natives-stage-")));
  process.on("exit", () => rmSync(root, { recursive: true }));
  chmodSync(root, 0o755);
  const parts = readdirSync(packageRoot).filter((name) => /^(dist|package\.json)$|\.(node|keeper)$/.test(name));
  const sources = [...parts, "__test__/sandbox/support"].map((name) => join(packageRoot, name));
  const support = join(copy(sources, join(root, "package")), "support");
  for (const name of ["machine", "i386"])
    execFileSync("cc", ["-shared", "-fPIC", "-o", `${name}.so`, `${name}.c`], { cwd: support });
  stage = { root, support };
  stage.node = join(reachable(dirname(dirname(process.execPath))), "bin", basename(process.execPath));
  return stage;
}
