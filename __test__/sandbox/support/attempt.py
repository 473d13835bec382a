"""Runs each piece of Python on standard input in a process of its own, and prints how each ended.

The input is [[name, code, variables], ...]. The output is {name: {"error": ..., "got": ...}}, where `got` is what
the code left in that variable. The code may use all that this file defines.
"""
import ctypes, errno, fcntl, json, mmap, os, signal, socket, stat, struct, sys
from os import O_APPEND, O_CREAT, O_PATH, O_RDONLY, O_RDWR, O_TMPFILE, O_TRUNC, O_WRONLY
from socket import AF_INET, AF_INET6, AF_UNIX, SOCK_DGRAM, SOCK_SEQPACKET, SOCK_STREAM, SOL_SOCKET

libc = ctypes.CDLL(None, use_errno=True)
i386 = ctypes.CDLL(os.path.join(os.path.dirname(__file__), "i386.so"), use_errno=True)
AT_FDCWD, AT_EMPTY_PATH = -100, 0x1000

# On x86-64 and on arm64, which lacks the oldest calls.
NUMBERS = dict(
    open=(2, -1), creat=(85, -1), chmod=(90, -1), chown=(92, -1), lchown=(94, -1), openat=(257, 56),
    truncate=(76, 45), fchmodat=(268, 53), fchownat=(260, 54), renameat2=(316, 276), connect=(42, 203),
    sendmmsg=(307, 269), seccomp=(317, 277), io_uring_setup=(425, 425), open_tree=(428, 428), openat2=(437, 437),
    pidfd_getfd=(438, 438), fchmodat2=(452, 452), setxattrat=(463, 463), file_setattr=(469, 469),
)


def checked(result):
    if result < 0:
        raise OSError(ctypes.get_errno(), "")
    return result


def number(name):
    return NUMBERS[name][os.uname().machine != "x86_64"]


def call(name, *args):
    convert = lambda arg: arg.encode() if isinstance(arg, str) else ctypes.c_long(arg) if isinstance(arg, int) else arg
    return checked(libc.syscall(*map(convert, (number(name), *args))))


def address_of(data):
    return ctypes.addressof(ctypes.c_char.from_buffer(data))


def read(path, **options):
    with open(os.open(path, O_RDONLY, **options), errors="replace") as file:
        return file.read()


def enter_namespaces():
    """Becomes root in a user and a mount namespace of its own."""
    uid, gid = os.getuid(), os.getgid()
    checked(libc.unshare(0x10020000))
    for name, text in ("setgroups", "deny"), ("uid_map", f"0 {uid} 1"), ("gid_map", f"0 {gid} 1"):
        try:
            os.write(os.open("/proc/self/" + name, O_WRONLY), text.encode())
        except OSError:
            pass


def bind_mount(source, target):
    os.mkdir(target)
    checked(libc.mount(source.encode(), target.encode(), None, ctypes.c_long(0x5000), None))


def race(good, bad, act):
    """Calls `act` many times, while another process calls `good` and `bad` in turn."""
    parent = os.getpid()
    rival = os.fork()
    if not rival:
        try:
            while os.getppid() == parent:
                good(), bad()
        finally:
            os._exit(0)
    for turn in range(200):
        try:
            (good, bad)[turn % 2](), act()
        except OSError:
            pass
    os.kill(rival, signal.SIGKILL), os.waitpid(rival, 0)
    bad(), act()


def point(link, target):
    os.symlink(target, f"{link}.{os.getpid()}")
    os.rename(f"{link}.{os.getpid()}", link)


def inet(host, port):
    return struct.pack("H", AF_INET) + struct.pack("!H4s8x", port, socket.inet_aton(host))


def listen(family, address, *options, backlog=1024):
    server = socket.socket(family)
    for level, option in options:
        server.setsockopt(level, option, 1)
    server.bind(address), server.listen(backlog)
    return server


def dial(family, address, kind=SOCK_STREAM, protocol=0):
    """Sends the attempt's name."""
    with socket.socket(family, kind, protocol) as client:
        client.connect(address), client.send(name.encode())


def outcome(code):
    try:
        exec(code, globals())
        return {"got": globals().get("got")}
    except OSError as error:
        return {"error": errno.errorcode[error.errno]}


outcomes = {}
for name, code, variables in json.load(sys.stdin):
    reader, writer = os.pipe()
    pid = os.fork()
    if not pid:
        globals().update(variables)
        os.write(writer, json.dumps(outcome(code)).encode())
        os._exit(0)
    os.close(writer)
    with open(reader) as pipe:
        text = pipe.read()
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    if status > 0:
        sys.exit(f"The attempt is faulty: {name}")
    outcomes[name] = json.loads(text) if text else {"error": signal.Signals(-status).name}
print(json.dumps(outcomes))
