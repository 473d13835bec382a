// `fetch` reaches what a command may. Every name here resolves to loopback, where the test's own servers are.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { needsPrograms } from "../support/fixtures.mjs";
import "../support/no-proxy.mjs";
import { allowIn, SANDBOXED, sandboxedTools, serverFor } from "../support/sandboxed-tools.mjs";
import { html, proxy, site } from "./support/web.mjs";

function fetching(t, options) {
  const [lookedUp, asked] = [[], []];
  const resolveHost = (name) => lookedUp.push(name) && ["127.0.0.1"];
  const approve = (plan) => asked.push(plan) > 0;
  const set = sandboxedTools(t, {}, { resolveHost, approve, ...options });
  return { ...set, lookedUp, asked, plain: set.open({ sandbox: false, allowAddresses: ["127.0.0.1"] }) };
}

describe("fetch", SANDBOXED, () => {
  test("does not look up a name that is not listed, and says how to ask for each part", async (t) => {
    const [{ ok, fails, lookedUp, asked, plain }, { port, requests }] = [fetching(t), await serverFor(t)];
    const url = `http://Docs.test.:${port}/`;
    const first = allowIn(await fails("fetch", { url }));
    assert.deepEqual([first, lookedUp, asked], [{ hosts: [`docs.test:${port}`] }, [], []]);
    await ok("bash", { command: "true", allow: first });
    const second = await fails("fetch", { url });
    assert.match(second, /the private address of docs\.test/);
    assert.deepEqual([allowIn(second), requests], [{ ports: [port] }, []]);
    await ok("bash", { command: "true", allow: allowIn(second) });
    assert.deepEqual([await ok("fetch", { url }), await plain.ok("fetch", { url })], ["hello", "hello"]);
  });

  test("reaches a listed port or address, and no other, however it is spelled", async (t) => {
    const [one, two, other] = [await serverFor(t), await serverFor(t), await serverFor(t)];
    const { ok, fails, plain } = fetching(t, { sandbox: { ports: [one.port], hosts: [`127.0.0.1:${two.port}`] } });
    for (const host of ["127.0.0.1", "localhost", "0x7f.1"]) {
      for (const { port } of [one, two]) await ok("fetch", { url: `http://${host}:${port}` });
    }
    for (const host of ["127.0.0.1", "localhost", "0x7f.1", "[::ffff:127.0.0.1]"]) {
      assert.deepEqual(allowIn(await fails("fetch", { url: `http://${host}:${other.port}` })), { ports: [other.port] });
    }
    assert.deepEqual(other.requests, []);
    await plain.ok("fetch", { url: other.url });
  });

  test("checks each redirect, before the host is asked about it", async (t) => {
    const target = await serverFor(t);
    const start = await serverFor(t, ({ url }, response) =>
      response.writeHead(302, { location: `http://${url.slice(1)}:${target.port}/` }).end(),
    );
    const { fails, asked, lookedUp, plain } = fetching(t, { sandbox: { ports: [start.port], hosts: ["listed.test"] } });
    const hosts = ["127.0.0.1", "other.test", "listed.test"];
    for (const host of hosts) assert.match(await fails("fetch", { url: start.url + host }), /^The sandbox refused/);
    assert.deepEqual([target.requests, lookedUp, asked.length], [[], ["listed.test"], 4]);
    for (const host of hosts) await plain.ok("fetch", { url: start.url + host });
  });

  test("keeps to its hosts after a refresh, and behind a proxy", async (t) => {
    const [via, target] = [await proxy(t), await site(t)];
    const start = await site(t, { "/": html(`<meta http-equiv=refresh content="0;${target.at("/", "other.test")}">`) });
    const sandbox = { ports: [start.port], hosts: [`site.test:${start.port}`] };
    const { ok, fails, lookedUp } = fetching(t, { sandbox });
    process.env.HTTP_PROXY = via.url;
    t.after(() => delete process.env.HTTP_PROXY);
    assert.equal(await ok("fetch", { url: start.at("/page") }), "hello");
    for (const url of [start.at(), target.at("/", "other.test"), `${via.url}/`]) {
      assert.match(await fails("fetch", { url }), /^The sandbox refused/);
    }
    assert.deepEqual([via.asked, target.requests, lookedUp], [[], [], ["site.test", "site.test"]]);
  });

  test("reaches a job's server, and not another's on that port afterwards", needsPrograms("python3"), async (t) => {
    const { ok, fails, open } = fetching(t);
    const source = `import http.server, socketserver, sys
socketserver.TCPServer.allow_reuse_address = True
server = socketserver.TCPServer(("127.0.0.1", int(sys.argv[1])), http.server.SimpleHTTPRequestHandler)
print("port=%d;" % server.server_address[1], flush=True)
server.serve_forever()`;
    await ok("write", { path: "index.html", content: "up" });
    async function serve(set, wanted) {
      let text = await set.ok("bash", {
        command: `python3 -c '${source}' ${wanted}`,
        background: true,
      });
      if (!/port=\d+;/.test(text)) text += await set.ok("job", { action: "wait", pattern: "port=\\d+;" });
      return /port=(\d+);/.exec(text)[1];
    }
    const port = await serve({ ok }, 0);
    assert.equal(await ok("fetch", { url: `http://localhost:${port}` }), "up");
    await ok("job", { action: "kill" });
    assert.match(await fails("fetch", { url: `http://localhost:${port}` }), /^Nothing listens/);
    await serve(open({ sandbox: false }), port);
    assert.match(await fails("fetch", { url: `http://localhost:${port}` }), /^The sandbox refused/);
  });

  test("sends the model to the user in a set with no bash", async (t) => {
    const [{ fails }, { url }] = [fetching(t, { only: ["fetch"] }), await serverFor(t)];
    assert.match(await fails("fetch", { url }), /Only the user can allow it/);
  });
});
