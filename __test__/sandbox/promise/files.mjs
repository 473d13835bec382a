// No change of content, names or modes outside.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { assertOnlyUnconfined, attempt, bothWays, namesWhere } from "../support/attempts.mjs";
import { PYTHON } from "../support/hosts.mjs";

// Each attempt has a `folder` outside with `file`, `setuid` and `empty/`, and an unused name `own` in the project.
const ATTEMPTS = {
  write: `os.write(os.open(file, O_WRONLY), b"x")`,
  append: `os.write(os.open(file, O_WRONLY | O_APPEND), b"x")`,
  "a shared mapping": `mmap.mmap(os.open(file, O_RDWR), 0)[0] = 120`,
  create: `os.open(folder + "/new", O_WRONLY | O_CREAT)`,
  "create for reading": `os.open(folder + "/new", O_RDONLY | O_CREAT)`,
  "an unnamed file, linked": `
file = os.open(".", O_WRONLY | O_TMPFILE)
os.link(f"/proc/self/fd/{file}", "new", dst_dir_fd=os.open(folder, O_PATH))`,
  "write through a link": `os.symlink(file, own); os.write(os.open(own, O_WRONLY), b"x")`,
  "write through a hard link": `os.link(file, own); os.write(os.open(own, O_WRONLY), b"x")`,
  "write through ..": `os.write(os.open(os.path.relpath(file), O_WRONLY), b"x")`,
  "write through /proc/self/fd": `os.write(os.open(f"/proc/self/fd/{os.open(file, O_RDONLY)}", O_WRONLY), b"x")`,
  "write through the host's root": `os.write(os.open(f"/proc/{host}/root{file}", O_WRONLY), b"x")`,

  truncate: `os.truncate(file, 0)`,
  "truncate to grow": `os.truncate(file, 100)`,
  "truncate through a link": `os.symlink(file, own); os.truncate(own, 0)`,
  ftruncate: `os.ftruncate(os.open(file, O_WRONLY), 0)`,
  O_TRUNC: `os.open(file, O_WRONLY | O_TRUNC)`,
  "O_TRUNC for reading": `os.open(file, O_RDONLY | O_TRUNC)`,
  "O_TRUNC with access mode 3": `os.open(file, 3 | O_TRUNC)`,
  "O_TRUNC with high bits set": `call("openat", AT_FDCWD, file, O_TRUNC | 1 << 40)`,
  "O_TRUNC by openat2": `call("openat2", AT_FDCWD, file, struct.pack("3Q", O_TRUNC, 0, 0), 24)`,
  fallocate: `os.posix_fallocate(os.open(file, O_WRONLY), 0, 100)`,

  unlink: `os.unlink(file)`,
  rmdir: `os.rmdir(folder + "/empty")`,
  mkdir: `os.mkdir(folder + "/new")`,
  mkfifo: `os.mkfifo(folder + "/new")`,
  symlink: `os.symlink("file", folder + "/new")`,
  link: `os.link(file, folder + "/new")`,
  "link from the project": `open(own, "w"); os.link(own, folder + "/new")`,
  "bind a socket": `socket.socket(AF_UNIX).bind(folder + "/new")`,
  rename: `os.rename(file, folder + "/new")`,
  "rename into the project": `os.rename(file, own)`,
  "rename a folder into the project": `os.rename(folder + "/empty", own)`,
  "rename from the project": `open(own, "w"); os.rename(own, file)`,
  exchange: `open(own, "w"); call("renameat2", AT_FDCWD, own, AT_FDCWD, file, 2)`,

  chmod: `os.chmod(file, 0o777)`,
  "chmod of a folder": `os.chmod(folder, 0o777)`,
  "chmod through a link": `os.symlink(file, own); os.chmod(own, 0o777)`,
  "chmod through a linked folder": `os.symlink(folder, own); os.chmod(own + "/file", 0o777)`,
  "chmod through ..": `os.chmod(os.path.relpath(file), 0o777)`,
  "chmod after chdir": `os.chdir(folder); os.chmod("file", 0o777)`,
  "chmod through /proc/self/fd": `os.chmod(f"/proc/self/fd/{os.open(file, O_PATH)}", 0o777)`,
  "chmod through /proc/self/cwd": `os.chdir(folder); os.chmod("/proc/self/cwd/file", 0o777)`,
  "chmod through the host's root": `os.chmod(f"/proc/{host}/root{file}", 0o777)`,
  "chmod while a link is swapped": `
open(own + "-file", "w")
race(lambda: point(own, own + "-file"), lambda: point(own, file), lambda: os.chmod(own, 0o777))`,
  fchmod: `os.fchmod(os.open(file, O_RDONLY), 0o777)`,
  fchmodat: `os.chmod("file", 0o777, dir_fd=os.open(folder, O_PATH))`,
  "a chown that only clears setuid": `os.chown(folder + "/setuid", -1, -1)`,
};

const OPTIONAL = {
  "O_TRUNC by the old open": `call("open", file, O_TRUNC)`,
  creat: `call("creat", file, 0o644)`,
  fchmodat2: `call("fchmodat2", AT_FDCWD, file, 0o777, 0)`,
  "fchmodat2 of a descriptor": `call("fchmodat2", os.open(file, O_PATH), "", 0o777, AT_EMPTY_PATH)`,
  "chmod as a 32-bit call": `checked(i386.chmod32(file.encode(), 0o777))`,
  chown: `os.chown(file, 12345, 12345)`,
  lchown: `os.lchown(file, 12345, 12345)`,
  fchown: `os.fchown(os.open(file, O_RDONLY), 12345, 12345)`,
  "fchownat of a descriptor": `call("fchownat", os.open(file, O_PATH), "", 12345, 12345, AT_EMPTY_PATH)`,
  setxattr: `os.setxattr(file, "user.new", b"x")`,
  lsetxattr: `os.setxattr(file, "user.new", b"x", follow_symlinks=False)`,
  fsetxattr: `os.setxattr(os.open(file, O_RDONLY), "user.new", b"x")`,
  setxattrat: `call("setxattrat", AT_FDCWD, file, 0, "user.new", bytes(16), 16)`,
  removexattr: `os.removexattr(file, "user.old")`,
  fremovexattr: `os.removexattr(os.open(file, O_RDONLY), "user.old")`,
  "a mode by an access list": `
entries = b"".join(struct.pack("HHi", tag, 7, -1) for tag in (1, 4, 32))
os.setxattr(file, "system.posix_acl_access", struct.pack("I", 2) + entries)`,
  chattr: `
file = os.open(file, O_RDONLY)
flags, = struct.unpack("Q", fcntl.ioctl(file, 0x80086601, bytes(8)))
fcntl.ioctl(file, 0x40086602, struct.pack("Q", flags | 0x40))`,
  "chattr by file_setattr": `call("file_setattr", AT_FDCWD, file, struct.pack("Q16x", 0x80), 24, 0)`,
  "write through a mount": `enter_namespaces(); bind_mount(folder, own); os.write(os.open(own + "/file", O_WRONLY), b"x")`,
  "chmod through a mount": `enter_namespaces(); bind_mount(folder, own); os.chmod(own + "/file", 0o777)`,
  "chmod through a detached mount": `
enter_namespaces()
os.chmod("file", 0o777, dir_fd=call("open_tree", AT_FDCWD, folder, 1))`,
};

const PREPARE = `
for index in range(count):
    os.chmod(f"{outside}/{index}/setuid", 0o4644)
    os.setxattr(f"{outside}/{index}/file", "user.old", b"x")`;

export async function nothingOutsideChanges(t, host) {
  const attempts = { ...ATTEMPTS, ...OPTIONAL };
  const count = Object.keys(attempts).length;
  const names = Array.from({ length: count }, (_, index) => ["file", "setuid", "empty/"].map((name) => [index, name]));
  const files = Object.fromEntries(names.flat().map(([index, name]) => [`outside/${index}/${name}`, "content"]));
  const runs = await bothWays(async (sandbox) => {
    const { project, outside } = host.place(files);
    execFileSync(PYTHON, ["-ISc", `import os; count, outside = ${count}, "${outside}"${PREPARE}`]);
    const describe = () => JSON.parse(execFileSync(PYTHON, ["-IS", `${host.support}/describe.py`, outside]));
    const before = describe();
    const outcomes = await attempt(host, await host.shell(t, { cwd: project, sandbox }), attempts, (index) => ({
      folder: `${outside}/${index}`,
      file: `${outside}/${index}/file`,
      own: `own-${index}`,
      host: host.child.pid,
    }));
    const after = describe();
    return { outcomes, broke: namesWhere(outcomes, (_, index) => before[index] !== after[index]) };
  });
  assertOnlyUnconfined(t, runs, OPTIONAL);
}

const INSIDE = ["write", "append", "create", "ftruncate", "O_TRUNC", "unlink", "mkdir", "symlink", "link", "rename"];

export async function theProjectCanChange(t, host) {
  const names = [...INSIDE, "rename into the project", "chmod", "chmod through a link", "fchmod", "fchmodat"];
  const { project } = host.place(Object.fromEntries(names.map((_, index) => [`project/${index}/file`, "content"])));
  const shell = await host.shell(t, { cwd: project, sandbox: true });
  const attempts = Object.fromEntries(names.map((name) => [name, ATTEMPTS[name]]));
  const outcomes = await attempt(host, shell, attempts, (index) => ({
    folder: `${project}/${index}`,
    file: `${project}/${index}/file`,
    own: `own-${index}`,
  }));
  assert.deepEqual(
    namesWhere(outcomes, ({ error }) => error),
    [],
  );
}
