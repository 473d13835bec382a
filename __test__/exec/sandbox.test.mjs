// Commands run and stop inside real bubblewrap sandboxes.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, existsSync, openSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { hasLinuxDesign, linuxOnly, needsPrograms, packageRoot, tree } from "../support/fixtures.mjs";

/** Each call's number on x64 and on arm64. */
const SOCKET_CALLS = {
  connect: [42, 203],
  accept: [43, 202],
  sendto: [44, 206],
  recvfrom: [45, 207],
  sendmsg: [46, 211],
  shutdown: [48, 210],
  bind: [49, 200],
  listen: [50, 201],
  getpeername: [52, 205],
  setsockopt: [54, 208],
  ptrace: [101, 117],
};
const PIDFD_CALLS = { pidfd_send_signal: [424, 424], pidfd_open: [434, 434], close_range: [436, 436] };
const MEMFD_CALLS = { memfd_create: [319, 279] };

/** A seccomp program under which `calls` fail with EPERM. */
function denying(calls) {
  const [LOAD_NUMBER, SKIP_UNLESS_EQUAL, RETURN] = [0x20, 0x0100_0015, 0x06];
  const numbers = Object.values(calls).map((pair) => pair[process.arch === "x64" ? 0 : 1]);
  const checks = numbers.flatMap((number) => [SKIP_UNLESS_EQUAL, number, RETURN, 0x5_0001]);
  return Buffer.from(Uint32Array.of(LOAD_NUMBER, 0, ...checks, RETURN, 0x7fff_0000).buffer);
}

const ROOT = ["--bind", "/", "/", "--dev", "/dev"];
const READ_ONLY = ["--ro-bind", "/", "/", "--dev", "/dev", "--remount-ro", "/dev"];
const OWN_PROC = ["--unshare-pid", "--proc", "/proc"];
const FOREIGN_PROC = ["--unshare-pid", "--bind", "/proc", "/proc"];
const NO_PROC = ["--unshare-pid", "--tmpfs", "/proc"];
/** As in a bundle. */
const NO_KEEPER_FILE = readdirSync(packageRoot)
  .filter((name) => name.endsWith(".keeper"))
  .flatMap((name) => ["--ro-bind", "/dev/null", join(packageRoot, name)]);

const MEMFD_NOEXEC = "/proc/sys/vm/memfd_noexec";
/** The setting belongs to the PID namespace, which is a new one. */
const REFUSING_MEMFD_EXEC = {
  wrapper: [
    "unshare",
    "--pid",
    "--kill-child",
    "--mount-proc",
    "sh",
    "-c",
    `echo 2 >${MEMFD_NOEXEC} && exec "$@"`,
    "sh",
  ],
  skip: (process.getuid?.() !== 0 || !existsSync(MEMFD_NOEXEC)) && "vm.memfd_noexec takes root, and Linux 6.3",
};

const SANDBOXES = {
  "a /proc that shows other ids": { args: [...ROOT, ...FOREIGN_PROC] },
  "no /proc": { args: [...ROOT, ...NO_PROC] },
  "no /proc, among all the machine's processes": { args: [...ROOT, "--tmpfs", "/proc"] },
  "no memfd": { args: [...ROOT, ...OWN_PROC], denied: MEMFD_CALLS, parent: "\\.keeper\n" },
  "no keeper's file": { args: [...ROOT, ...OWN_PROC, ...NO_KEEPER_FILE], parent: "memfd" },
  "neither of those": { args: [...ROOT, ...OWN_PROC, ...NO_KEEPER_FILE], denied: MEMFD_CALLS, parent: "node" },
  "neither of those, and no /proc": {
    args: [...ROOT, ...NO_PROC, ...NO_KEEPER_FILE],
    denied: MEMFD_CALLS,
    settleMs: 2500,
  },
  "no keeper's file, and vm.memfd_noexec=2": {
    args: [...ROOT, ...OWN_PROC, ...NO_KEEPER_FILE],
    parent: "node",
    ...REFUSING_MEMFD_EXEC,
  },
  "nothing writable, and vm.memfd_noexec=2": { args: [...READ_ONLY, ...OWN_PROC], ...REFUSING_MEMFD_EXEC },
  "a filter on sockets and pidfds": { args: [...ROOT, ...OWN_PROC], denied: { ...SOCKET_CALLS, ...PIDFD_CALLS } },
  "nothing writable": { args: [...READ_ONLY, ...OWN_PROC] },
  "nothing writable, a foreign /proc and a filter": { args: [...READ_ONLY, ...FOREIGN_PROC], denied: SOCKET_CALLS },
};

const options = hasLinuxDesign ? needsPrograms("bwrap", "timeout") : linuxOnly("bubblewrap");
// Without /proc, a Node that has libraries beside it, like conda-forge's, needs this to find them.
const env = { ...process.env, LD_ORIGIN_PATH: dirname(process.execPath) };

for (const [name, { args, denied = {}, parent, settleMs = 0, wrapper = [], skip }] of Object.entries(SANDBOXES)) {
  test(`commands run and stop with ${name}`, { skip, ...options }, async (t) => {
    const filter = openSync(join(tree(t, { filter: denying(denied) }), "filter"));
    const plan = JSON.stringify({ knowsParents: args.includes("--proc"), parent });
    const script = join(packageRoot, "__test__/exec/support/sandboxed.mjs");
    const [program, ...rest] = [...wrapper, "bwrap", ...args, "--die-with-parent", "--seccomp", "3"];
    const child = spawn(program, [...rest, process.execPath, script, plan], {
      stdio: ["ignore", "pipe", "pipe", filter],
      env: { ...env, SETTLE_MS: settleMs },
      timeout: 120_000,
    });
    closeSync(filter);
    const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
    assert.equal(stdout + stderr, "ok\n");
  });
}

test("with nothing writable and no /proc, a command rejects and says what it needs", options, () => {
  const script = 'require("./").executeShell({ command: "" }).catch((error) => console.log(error.code, error.message))';
  const args = [...READ_ONLY, ...NO_PROC, "--die-with-parent", process.execPath, "-e", script];
  assert.match(execFileSync("bwrap", args, { cwd: packageRoot, env, encoding: "utf8" }), /^EROFS .*TMPDIR/);
});
