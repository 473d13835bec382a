// A server inside the sandbox behaves as a developer expects.
import assert from "node:assert/strict";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { attempt } from "./support/attempts.mjs";
import { needsSandbox, startHost, USERS } from "./support/hosts.mjs";

/** Starts a server as the shell's job, and gives its port. It says `hello` to each client. */
function serve(shell, port, address) {
  const script = `net.createServer((client) => client.end("hello"))
    .listen(${port}, ${JSON.stringify(address)}, function () { console.log("port", this.address().port) })`;
  return shell.use(async ({ shell }, command) => {
    const job = (shell.job = shell.start({ command }));
    return Number((await job.waitFor(/port (\d+)\n/))[1]);
  }, `node -e '${script}'`);
}

const stop = (shell) => shell.use(({ shell }) => shell.job.kill());
const fromOutside = (port) => text(connect(port, "127.0.0.1"));
const fromInside = async (shell, port) => (await shell.run(`cat </dev/tcp/127.0.0.1/${port}`)).output;

const PARTS = {
  async "the host and later commands reach it, on loopback and on every address"(shell) {
    for (const address of ["127.0.0.1", "0.0.0.0", "::"]) {
      const port = await serve(shell, 0, address);
      assert.deepEqual([await fromOutside(port), await fromInside(shell, port)], ["hello", "hello"], address);
      await shell.use(({ shell }, port) => shell.job.waitFor({ port }), port);
      await stop(shell);
    }
  },

  async "it restarts on the same port"(shell) {
    const port = await serve(shell, 0, "127.0.0.1");
    for (let round = 0; round < 2; round++) {
      await stop(shell);
      assert.equal(await serve(shell, port, "127.0.0.1"), port);
      assert.deepEqual([await fromOutside(port), await fromInside(shell, port)], ["hello", "hello"]);
    }
  },

  async "once it has stopped, its port refuses clients and is free outside"(shell) {
    const port = await serve(shell, 0, "127.0.0.1");
    await stop(shell);
    await assert.rejects(once(connect(port, "127.0.0.1"), "connect"), { code: "ECONNREFUSED" });
    assert.match(await fromInside(shell, port), /Connection refused/);
    const server = createServer().listen(port, "127.0.0.1");
    await once(server, "listening");
    server.close();
  },

  async "a port that a probe has bound and closed can be used"(shell, host) {
    const probe = (open) => `
with ${open} as probe: address = probe.getsockname()
server = listen(AF_INET, address); dial(AF_INET, address); got = server.accept()[0].recv(99).decode()`;
    const outcomes = await attempt(host, shell, {
      bound: `bound = socket.socket(); bound.bind(("127.0.0.1", 0))${probe("bound")}`,
      listening: probe(`listen(AF_INET, ("127.0.0.1", 0))`),
    });
    assert.deepEqual(outcomes, { bound: { got: "bound" }, listening: { got: "listening" } });
  },

  async "it sees the end when a client closes"(shell, host) {
    const hangUp = `
server, client = listen(AF_INET, ("127.0.0.1", 0)), socket.socket()
client.connect(server.getsockname()); client.close(); got = len(server.accept()[0].recv(1))`;
    assert.deepEqual(await attempt(host, shell, { hangUp }), { hangUp: { got: 0 } });
  },
};

for (const [user, uid] of Object.entries(USERS)) {
  for (const [where, refuse] of Object.entries({ "": undefined, " under a filter like Docker's": "docker" })) {
    test(`a dev server of ${user}${where}`, needsSandbox, async (t) => {
      const host = startHost(t, { uid, refuse });
      for (const [name, part] of Object.entries(PARTS))
        await t.test(name, async (t) => part(await host.shell(t, { cwd: host.place().project, sandbox: true }), host));
    });
  }
}
