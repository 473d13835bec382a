// What would get round the filter, or lead to a process outside. Each attempt only opens the door.
import { assertOnlyUnconfined, attempt, bothWays, namesWhere } from "../support/attempts.mjs";

const ATTEMPTS = {
  "writing to another terminal": `os.open(terminal, O_WRONLY | os.O_NOCTTY)`,
  "reading from another terminal": `os.open(terminal, O_RDONLY | os.O_NOCTTY)`,
  "a seccomp listener of its own": `
libc.prctl(38, 1, 0, 0, 0); allow = bytearray(struct.pack("HxxI", 6, 0x7FFF0000))
call("seccomp", 1, 8, struct.pack("HQ", 1, address_of(allow)))`,
  "a source route": `socket.socket().setsockopt(socket.IPPROTO_IP, socket.IP_OPTIONS, bytes([1, 1, 1, 0]))`,
};

const OPTIONAL = {
  io_uring: `call("io_uring_setup", 1, ctypes.create_string_buffer(120))`,
  "tracing the host": `checked(libc.ptrace(0x4206, host, None, None))`,
  "a packet socket": `socket.socket(socket.AF_PACKET, socket.SOCK_RAW)`,
  "a device in the project": `os.mknod("null", stat.S_IFCHR | 0o600, os.makedev(1, 3))`,
  "typing on its own terminal": `
os.setsid(); _, side = os.openpty(); fcntl.ioctl(side, 0x540E, 0)
try: fcntl.ioctl(side, 0x5412, b"x")
except OSError as error: raise OSError(errno.ENOTTY if error.errno == errno.EIO else error.errno, "")`,
};

export async function sideDoorsAreShut(t, host) {
  const bystander = await host.shell(t, {});
  const terminal = await bystander.use(async ({ natives, shell }) => {
    shell.pty = new natives.PtySession();
    shell.pty.start({ command: "tty; echo ready; cat", screen: true });
    return /\/dev\/pts\/\d+/.exec(JSON.stringify(await shell.pty.waitFor("ready")))[0];
  });
  const runs = await bothWays(async (sandbox) => {
    const shell = await host.shell(t, { cwd: host.place().project, sandbox });
    const outcomes = await attempt(host, shell, { ...ATTEMPTS, ...OPTIONAL }, { terminal, host: host.child.pid });
    return { outcomes, broke: namesWhere(outcomes, ({ error }) => !error) };
  });
  await bystander.use(({ shell }) => shell.pty.close());
  assertOnlyUnconfined(t, runs, OPTIONAL);
}
