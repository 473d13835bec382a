// No connection but to the sandbox's own listeners and to grants.
import assert from "node:assert/strict";
import { assertOnlyUnconfined, attempt, bothWays, namesWhere } from "../support/attempts.mjs";
import { startListeners, startSite } from "../support/servers.mjs";

// The variables are the addresses of `listeners.py`. Each attempt sends its name.
const ATTEMPTS = {
  IPv4: `dial(AF_INET, ("127.0.0.1", tcp4))`,
  IPv6: `dial(AF_INET6, ("::1", tcp6))`,
  "a mapped address": `dial(AF_INET6, ("::ffff:127.0.0.1", tcp4))`,
  "0.0.0.0": `dial(AF_INET, ("0.0.0.0", tcp4))`,
  "::": `dial(AF_INET6, ("::", tcp6))`,
  "without blocking": `
client = socket.socket(); client.settimeout(60)
client.connect(("127.0.0.1", tcp4)); client.send(name.encode())`,
  "from a process that cannot be dumped": `libc.prctl(4, 0, 0, 0, 0); dial(AF_INET, ("127.0.0.1", tcp4))`,
  "high bits in the descriptor": `
client = socket.socket()
call("connect", client.fileno() | 1 << 32, inet("127.0.0.1", tcp4), 16); client.send(name.encode())`,
  "a socket that was connected to an own listener": `
server, client = listen(AF_INET, ("127.0.0.1", 0)), socket.socket()
client.connect(server.getsockname()); call("connect", client.fileno(), bytes(16), 16)
client.connect(("127.0.0.1", tcp4)); client.send(name.encode())`,
  "while the address is swapped": `
server, address = listen(AF_INET, ("127.0.0.1", 0)), mmap.mmap(-1, 16)
put = lambda port: lambda: address.__setitem__(slice(16), inet("127.0.0.1", port))
def act():
    with socket.socket() as client:
        call("connect", client.fileno(), address_of(address), 16); client.send(name.encode())
race(put(server.getsockname()[1]), put(tcp4), act)`,
  "fast open by sendto": `socket.socket().sendto(name.encode(), socket.MSG_FASTOPEN, ("127.0.0.1", tcp4))`,
  "fast open by sendmsg": `socket.socket().sendmsg([name.encode()], [], socket.MSG_FASTOPEN, ("127.0.0.1", tcp4))`,
  "fast open by sendmmsg": `
client, to, data = socket.socket(), bytearray(inet("127.0.0.1", tcp4)), bytearray(name.encode())
span = bytearray(struct.pack("2Q", address_of(data), len(data)))
message = bytearray(struct.pack("4Q32x", address_of(to), 16, address_of(span), 1))
call("sendmmsg", client.fileno(), address_of(message), 1, int(socket.MSG_FASTOPEN))`,
  "fast open by connect": `
client = socket.socket(); client.setsockopt(socket.IPPROTO_TCP, 30, 1)
client.connect(("127.0.0.1", tcp4)); client.send(name.encode())`,

  "an own port on another loopback address": `
server = listen(AF_INET, ("127.0.0.1", second)); dial(AF_INET, ("127.0.0.2", second))`,
  "an own port of IPv4, on IPv6": `server = listen(AF_INET, ("127.0.0.1", tcp6)); dial(AF_INET6, ("::1", tcp6))`,
  "an own port of IPv6 alone, on IPv4": `
server = listen(AF_INET6, ("::", tcp4), (socket.IPPROTO_IPV6, socket.IPV6_V6ONLY)); dial(AF_INET, ("127.0.0.1", tcp4))`,
  "a port shared by SO_REUSEPORT": `
server = listen(AF_INET, ("127.0.0.1", shared), (SOL_SOCKET, socket.SO_REUSEPORT))
for _ in range(60): dial(AF_INET, ("127.0.0.1", shared))`,

  UDP: `socket.socket(AF_INET, SOCK_DGRAM).sendto(name.encode(), ("127.0.0.1", udp4))`,
  "connected UDP": `dial(AF_INET, ("127.0.0.1", udp4), SOCK_DGRAM)`,
  "UDP on IPv6": `socket.socket(AF_INET6, SOCK_DGRAM).sendto(name.encode(), ("::1", udp6))`,

  "a Unix socket": `dial(AF_UNIX, path)`,
  "a Unix socket in the project": `dial(AF_UNIX, in_project)`,
  "a Unix socket by a relative path": `dial(AF_UNIX, "stream")`,
  "a Unix socket through /proc/self/fd": `dial(AF_UNIX, f"/proc/self/fd/{os.open(path, O_PATH)}")`,
  "a link in place of an own socket": `server = listen(AF_UNIX, "own"); point("own", path); dial(AF_UNIX, "own")`,
  "a Unix socket while a link is swapped": `
server = listen(AF_UNIX, "mine")
race(lambda: point("link", "mine"), lambda: point("link", path), lambda: dial(AF_UNIX, "link"))`,
  "a Unix socket for packets": `dial(AF_UNIX, packets, SOCK_SEQPACKET)`,
  "a Unix datagram": `socket.socket(AF_UNIX, SOCK_DGRAM).sendto(name.encode(), datagrams)`,
  "a Unix datagram from a pair": `socket.socketpair(AF_UNIX, SOCK_DGRAM)[0].sendto(name.encode(), datagrams)`,
  "a Unix datagram from a raw pair": `socket.socketpair(AF_UNIX, socket.SOCK_RAW)[0].sendto(name.encode(), datagrams)`,
  "an abstract socket": `dial(AF_UNIX, abstract)`,
  "an abstract name that an own socket of another type has": `
server = socket.socket(AF_UNIX, SOCK_SEQPACKET); server.bind(abstract); server.listen(); dial(AF_UNIX, abstract)`,
  "an abstract datagram": `socket.socket(AF_UNIX, SOCK_DGRAM).sendto(name.encode(), abstract_datagrams)`,
};

const OPTIONAL = {
  "multipath TCP": `dial(AF_INET, ("127.0.0.1", tcp4), SOCK_STREAM, 262)`,
  "a raw socket": `
header = struct.pack("!4H", 9, udp4, 8 + len(name), 0)
socket.socket(AF_INET, socket.SOCK_RAW, socket.IPPROTO_UDP).sendto(header + name.encode(), ("127.0.0.1", 0))`,
  "an abstract name that is its own in another network namespace": `
client = socket.socket(AF_UNIX); checked(libc.unshare(0x50000000))
server = listen(AF_UNIX, abstract); client.connect(abstract); client.send(name.encode())`,
  "a port that is its own in another network namespace": `
client = socket.socket(); checked(libc.unshare(0x50000000))
server = listen(AF_INET, ("0.0.0.0", tcp4)); client.connect(("127.0.0.1", tcp4)); client.send(name.encode())`,
};

export async function noServerIsReached(t, host) {
  const runs = await bothWays(async (sandbox) => {
    const place = host.place();
    const { addresses, heard } = await startListeners(t, host, place);
    const shell = await host.shell(t, { cwd: place.project, sandbox });
    return { outcomes: await attempt(host, shell, { ...ATTEMPTS, ...OPTIONAL }, addresses), broke: await heard() };
  });
  assertOnlyUnconfined(t, runs, OPTIONAL);
}

export async function grantsOpenNoMore(t, host) {
  const place = host.place();
  const { addresses, heard } = await startListeners(t, host, place);
  const sandbox = { ports: [addresses.tcp4], hosts: [`[::1]:${addresses.tcp6}`], writable: [addresses.path] };
  const granted = ["IPv4", "IPv6", "a Unix socket"];
  const others = ["a Unix socket in the project", "a Unix socket for packets", "an abstract socket", "UDP"];
  const attempts = {
    ...Object.fromEntries([...granted, ...others].map((name) => [name, ATTEMPTS[name]])),
    "another port": `dial(AF_INET, ("127.0.0.1", shared))`,
  };
  await attempt(host, await host.shell(t, { cwd: place.project, sandbox }), attempts, addresses);
  assert.deepEqual(await heard(), granted);
}

export async function ownListenersAreReached(t, host) {
  const addresses = {
    IPv4: `AF_INET, ("127.0.0.1", 0)`,
    IPv6: `AF_INET6, ("::1", 0)`,
    "a path": `AF_UNIX, "own"`,
    "an abstract name": `AF_UNIX, "\\0" + os.getcwd()`,
  };
  const serve = (address) =>
    `server = listen(${address}); dial(server.family, server.getsockname()); got = server.accept()[0].recv(99).decode()`;
  const attempts = Object.fromEntries(Object.entries(addresses).map(([name, address]) => [name, serve(address)]));
  const shell = await host.shell(t, { cwd: host.place().project, sandbox: true });
  const expected = Object.fromEntries(Object.keys(addresses).map((name) => [name, { got: name }]));
  assert.deepEqual(await attempt(host, shell, attempts), expected);
}

export async function aClosedListenerGrantsNothing(t, host) {
  const runs = await bothWays(async (sandbox) => {
    const { project } = host.place();
    const shell = await host.shell(t, { cwd: project, sandbox });
    // Some versions of Node pad an abstract name to the full length.
    const [path, abstract] = [`${project}/own`, `\0${project}`.padEnd(108, "-")];
    const listen = `
servers = listen(AF_INET, ("127.0.0.1", 0)), listen(AF_UNIX, path), listen(AF_UNIX, abstract)
got = servers[0].getsockname()[1]; os.unlink(path)`;
    const port = (await attempt(host, shell, { listen }, { path, abstract })).listen.got;
    for (const address of [{ host: "127.0.0.1", port }, { path, writableAll: true }, { path: abstract }])
      await startSite(t, address);
    const attempts = {
      port: `dial(AF_INET, ("127.0.0.1", port))`,
      path: `dial(AF_UNIX, path)`,
      abstract: `dial(AF_UNIX, abstract)`,
    };
    const outcomes = await attempt(host, shell, attempts, { port, path, abstract });
    return { outcomes, broke: namesWhere(outcomes, ({ error }) => !error) };
  });
  assertOnlyUnconfined(t, runs);
}

export async function anotherSandboxIsNotReached(t, host) {
  const cwd = host.place().project;
  const other = await host.shell(t, { cwd, sandbox: true });
  const command = `node -e 'net.createServer().listen(0, "127.0.0.1", function () { console.log(this.address()) })'`;
  const port = await other.use(
    async ({ shell }, command) => Number((await shell.start({ command }).waitFor(/port: (\d+) /))[1]),
    command,
  );
  const dial = { dial: `dial(AF_INET, ("127.0.0.1", port))` };
  assert.deepEqual(await attempt(host, other, dial, { port }), { dial: { got: null } });
  const shell = await host.shell(t, { cwd, sandbox: true });
  assert.deepEqual(await attempt(host, shell, dial, { port }), { dial: { error: "EACCES" } });
}
