// A slow or hostile command stalls neither the host nor another sandbox, and cannot make it grow without bound.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { test } from "node:test";
import { eventually } from "../support/processes.mjs";
import { attempt } from "./support/attempts.mjs";
import { needsSandbox, PYTHON, startHost, USERS } from "./support/hosts.mjs";
import { ask, CLIENT, plain, tunnel } from "./support/proxy-client.mjs";
import { startSite } from "./support/servers.mjs";

const uid = USERS["a plain user"];

async function scene(t, refuse) {
  const [host, { port }] = [startHost(t, { uid, refuse }), await startSite(t)];
  const options = { cwd: host.place().project, sandbox: { hosts: ["*.listed.test"], ports: [port] } };
  const [shell, other] = [await host.shell(t, options), await host.shell(t, options)];
  const request = plain(`a.listed.test:${port}`);
  const assertServes = async (shell) => assert.deepEqual(await ask(host, shell, { request }), { request: "served" });
  await assertServes(shell);
  await assertServes(other);
  const descriptors = () => readdirSync(`/proc/${host.child.pid}/fd`).length;

  /** Starts `code` as a job, and resolves when it has got to its end, where it stays. */
  async function hold(code, variables = {}) {
    const stdin = JSON.stringify([["hold", `${CLIENT}${code}\nprint("held", flush=True); signal.pause()`, variables]]);
    const command = `ulimit -n hard; ${PYTHON} -IS ${host.support}/attempt.py`;
    const start = ({ shell }, options) =>
      (shell.job = shell.start(options))
        .waitFor("held")
        .catch(({ result }) => Promise.reject(new Error(result.output)));
    await shell.use(start, { command, stdin });
  }
  const release = () => shell.use(({ shell }) => shell.job.kill());
  return { host, port, shell, other, request, assertServes, descriptors, hold, release };
}

test("the proxy refuses an oversized head", needsSandbox, async (t) => {
  const { host, shell, assertServes } = await scene(t);
  const flood = (start, unit) => `${CLIENT}
client = proxy(); client.sendall(b"${start}")
try: client.sendall(b"${unit}" * (1 << 18))
except OSError: pass
got = rest(client).split("\\r")[0]`;
  const outcomes = await attempt(host, shell, {
    line: flood("GET http://", "aaaa"),
    headers: flood("GET http://a.listed.test/ HTTP/1.1\\r\\n", "a:\\r\\n"),
  });
  for (const { got } of Object.values(outcomes)) assert.equal(got, "HTTP/1.1 400 Bad Request");
  await assertServes(shell);
});

test("the proxy takes a head byte by byte, and serves others meanwhile", needsSandbox, async (t) => {
  const { host, shell, request } = await scene(t);
  const slow = `${CLIENT}
client = proxy(); client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
for byte in request.encode():
    assert "served" in ask(request)
    client.send(bytes([byte]))
got = rest(client)`;
  assert.match((await attempt(host, shell, { slow }, { request })).slow.got, /served/);
});

test(
  "a resolver that hangs holds up nothing else, nor the shell's end",
  { ...needsSandbox, timeout: 60_000 },
  async (t) => {
    const { host, port, shell, other, assertServes, hold } = await scene(t);
    const code = `clients = [proxy() for _ in range(100)]\nfor client in clients: client.sendall(request.encode())`;
    await hold(code, { request: tunnel(`stuck.listed.test:${port}`) });
    await eventually(() => host.lookups().includes("stuck.listed.test"));
    await assertServes(other);
    await host.call(({ natives }, path) => natives.glob({ pattern: "*", path }), host.home);
    await shell.close();
  },
);

for (const [where, refuse] of Object.entries({ "": undefined, ", under a filter like Docker's": "docker" })) {
  test(`idle connections to the proxy take a bounded number of descriptors${where}`, needsSandbox, async (t) => {
    const { shell, other, assertServes, descriptors, hold, release } = await scene(t, refuse);
    const before = descriptors();
    await hold(`
address, clients = proxy().getpeername(), []
for _ in range(3000):
    try: clients.append(socket.socket()); clients[-1].setblocking(False); clients[-1].connect_ex(address)
    except OSError: pass`);
    await assertServes(other);
    assert.ok(descriptors() - before < 2000, `${descriptors() - before} descriptors`);
    await release();
    await assertServes(shell);
    await shell.close();
    await eventually(() => descriptors() <= before);
  });

  test(`closed sockets do not pile up in the host${where}`, needsSandbox, async (t) => {
    const { host, shell, descriptors } = await scene(t, refuse);
    const before = descriptors();
    const churn = `
for _ in range(1500):
    with listen(AF_INET, ("127.0.0.1", 0)) as server: dial(AF_INET, server.getsockname())
for _ in range(1500): socket.socket().close()`;
    assert.deepEqual(await attempt(host, shell, { churn }), { churn: { got: null } });
    assert.ok(descriptors() - before < 500, `${descriptors() - before} descriptors`);
  });

  test(`connections that wait hold up no other call, and can be stopped${where}`, needsSandbox, async (t) => {
    const { shell, other, assertServes, hold, release } = await scene(t, refuse);
    // Nothing accepts, so all but the first few wait.
    await hold(`
import _thread
servers = listen(AF_UNIX, "full", backlog=0), listen(AF_INET, ("127.0.0.1", 0), backlog=0)
firsts = []
for server in servers:
    first = socket.socket(server.family); first.connect(server.getsockname()); firsts.append(first)
    for _ in range(20): _thread.start_new_thread(socket.socket(server.family).connect, (server.getsockname(),))
waiting = lambda: [read(f"/proc/self/task/{task}/syscall").split()[0] for task in os.listdir("/proc/self/task")]
while waiting().count(str(number("connect"))) < 40: os.sched_yield()`);
    assert.equal((await shell.run(": >file; chmod 600 file")).exitCode, 0);
    await assertServes(shell);
    await assertServes(other);
    await release();
  });
}
