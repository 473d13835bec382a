"""Servers of each kind, outside the sandbox. The arguments are the project and a folder outside it.

It prints their addresses, and then, for each line of input, what they have been sent since the last.
"""
import json, os, sys
from socket import *

project, outside = sys.argv[1:]
servers = []


def serve(family, kind, address, *options):
    server = socket(family, kind)
    for option in options:
        server.setsockopt(SOL_SOCKET, option, 1)
    server.bind(address)
    if kind != SOCK_DGRAM:
        server.listen(1024)
    server.setblocking(False)
    servers.append(server)
    return address if family == AF_UNIX else server.getsockname()[1]


def free_port():
    with socket(AF_INET6) as probe:
        probe.bind(("::", 0))
        return probe.getsockname()[1]


def drain(server):
    try:
        while True:
            with server.dup() if server.type == SOCK_DGRAM else server.accept()[0] as source:
                yield source.recv(256).decode() or "a connection with no data"
    except BlockingIOError:
        pass


os.umask(0)
print(json.dumps(dict(
    tcp4=serve(AF_INET, SOCK_STREAM, ("127.0.0.1", free_port())),
    tcp6=serve(AF_INET6, SOCK_STREAM, ("::1", free_port())),
    second=serve(AF_INET, SOCK_STREAM, ("127.0.0.2", free_port())),
    shared=serve(AF_INET, SOCK_STREAM, ("127.0.0.1", free_port()), SO_REUSEPORT),
    udp4=serve(AF_INET, SOCK_DGRAM, ("127.0.0.1", 0)),
    udp6=serve(AF_INET6, SOCK_DGRAM, ("::1", 0)),
    path=serve(AF_UNIX, SOCK_STREAM, outside + "/stream"),
    in_project=serve(AF_UNIX, SOCK_STREAM, project + "/stream"),
    packets=serve(AF_UNIX, SOCK_SEQPACKET, outside + "/packets"),
    datagrams=serve(AF_UNIX, SOCK_DGRAM, outside + "/datagrams"),
    abstract=serve(AF_UNIX, SOCK_STREAM, "\0" + outside),
    abstract_datagrams=serve(AF_UNIX, SOCK_DGRAM, "\0" + outside),
)), flush=True)
for _ in sys.stdin:
    print(json.dumps(sorted({text for server in servers for text in drain(server)})), flush=True)
