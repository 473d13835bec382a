// Hosts in processes of their own, each with a made-up home, a user, and a kind of machine.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { hasLinuxDesign, linuxOnly, needs, needsPrograms, write } from "../../support/fixtures.mjs";
import { staged } from "./stage.mjs";

/** Python is the system's, as another may be in a home that a plain user cannot enter. */
export const PYTHON = "/usr/bin/python3";
export const SECRET = "made-up-secret-4f1c";

const NOBODY = 65534;
const isRoot = process.getuid?.() === 0;

/** Only root can become another user. */
export const USERS = isRoot ? { root: 0, "a plain user": NOBODY } : { "a plain user": process.getuid?.() };

const ASK_FOR_ABI = "import ctypes; print(ctypes.CDLL(None).syscall(444, None, ctypes.c_size_t(0), 1))";
const programs = hasLinuxDesign
  ? { ...needsPrograms("cc", "curl", "git", "setpriv"), ...needs(existsSync(PYTHON), `${PYTHON} is not installed`) }
  : linuxOnly("the sandbox");
export const kernelAbi = programs.skip ? 0 : Number(execFileSync(PYTHON, ["-c", ASK_FOR_ABI]));

/** The options of a test that starts a host. */
export const needsSandbox = programs.skip ? programs : needs(kernelAbi >= 2, "the kernel lacks Landlock's ABI 2");

const DOCKER_CAPABILITIES =
  "-all,+chown,+dac_override,+fsetid,+fowner,+mknod,+net_raw,+setgid,+setuid,+setfcap,+setpcap," +
  "+net_bind_service,+sys_chroot,+kill,+audit_write";

function launcher(uid, refuse) {
  if (!isRoot) return [];
  const limits = refuse === "docker" ? [`--bounding-set=${DOCKER_CAPABILITIES}`] : [];
  return ["setpriv", `--reuid=${uid}`, `--regid=${uid}`, "--clear-groups", ...limits];
}

/** `call(work, ...args)` runs `work({ natives, shells }, ...args)` in `child`. It is sent as text. */
function callsTo(child) {
  const waiting = [];
  child.on("message", ({ id, value, error }) =>
    error ? waiting[id].reject(Object.assign(new Error(), error)) : waiting[id].resolve(value),
  );
  child.on("exit", (code, signal) => waiting.forEach(({ reject }) => reject(new Error(`Exit ${signal ?? code}`))));
  return (work, ...args) =>
    new Promise((resolve, reject) => {
      child.send({ id: waiting.push({ resolve, reject }) - 1, source: `(${work})`, args });
    });
}

/** Starts a host for one test, with its home below `parent`. `abi` caps Landlock's, and `refuse` names a filter of `machine.c`. */
export function startHost(t, { uid, abi, refuse, parent = tmpdir() }) {
  // This comes before the removal of its files.
  t.after(() => child.kill("SIGKILL") && exited);
  const root = realpathSync(mkdtempSync(join(parent, "agent-natives-host-")));
  t.after(() => rmSync(root, { recursive: true, maxRetries: 3 }));
  write(root, { lookups: "", "home/.ssh/id_ed25519": SECRET, "home/work/": "" });
  const [home, lookups] = [join(root, "home"), join(root, "lookups")];
  const give = (path) => isRoot && execFileSync("chown", ["-hR", `${uid}:${uid}`, path]);
  chmodSync(root, 0o755);
  give(root);

  const { node, support } = staged();
  const env = { PATH: `${dirname(node)}:/usr/bin:/bin`, HOME: home, LANG: "C.UTF-8", MADE_UP_API_KEY: SECRET };
  // A copy of conda-forge's Node would look for this file where the original is.
  env.OPENSSL_CONF = "/dev/null";
  const machine = Object.entries({
    LD_PRELOAD: join(support, "machine.so"),
    LOOKUPS: lookups,
    LANDLOCK_ABI: abi,
    REFUSE: refuse,
  }).flatMap(([name, value]) => (value ? `${name}=${value}` : []));
  const [program, ...args] = [...launcher(uid, refuse), "env", ...machine, node, join(support, "host-process.mjs")];
  const child = spawn(program, args, { cwd: root, env, stdio: ["ignore", "inherit", "inherit", "ipc"] });
  const exited = once(child, "exit");
  const call = callsTo(child);
  let places = 0;

  return {
    uid,
    home,
    env,
    support,
    child,
    exited,
    call,
    lookups: () => readFileSync(lookups, "utf8").split("\n").slice(0, -1),

    /** Writes files that belong to the host's user. */
    write(folder, files) {
      write(folder, files);
      give(folder);
    },

    /** A new folder `base`, with `project`, `outside` and `files` in it. */
    place(files) {
      const base = join(home, "work", String(places++));
      this.write(base, { "project/": "", "outside/": "", ...files });
      return { base, project: join(base, "project"), outside: join(base, "outside") };
    },

    /** A `Shell` in the host. `use(work, ...args)` runs `work({ natives, shell }, ...args)` there. */
    async shell(t, options) {
      const id = await call(({ natives, shells }, options) => shells.push(new natives.Shell(options)) - 1, options);
      const use = (work, ...args) =>
        call(`({ natives, shells }, ...args) => (${work})({ natives, shell: shells[${id}] }, ...args)`, ...args);
      const close = () => use(({ shell }) => shell.close());
      t.after(() => child.killed || close());
      return {
        use,
        close,
        run: (command, options) => use(({ shell }, options) => shell.run(options), { command, ...options }),
        allow: (grant) => use(({ shell }, grant) => shell.allow(grant), grant),
      };
    },
  };
}
