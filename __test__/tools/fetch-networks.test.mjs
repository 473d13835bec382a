// `fetch` behind a proxy, a VPN or a company's certificate authority.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:net";
import { test } from "node:test";
import { needsPrograms } from "../support/fixtures.mjs";
import {
  authority,
  fetcher,
  html,
  inEachRuntime,
  listen,
  proxy,
  PUBLIC,
  redirect,
  send,
  site,
} from "./support/web.mjs";

async function network(t, runtime, proxyOptions) {
  const { certificate, trusting } = authority(t);
  const [plain, secure, via] = [await site(t), await site(t, {}, certificate), await proxy(t, proxyOptions)];
  const env = { HTTP_PROXY: via.url, HTTPS_PROXY: via.url };
  return { ...(await fetcher(t, runtime, trusting)), plain, secure, via, env, certificate };
}

inEachRuntime((runtime) => {
  test("each variable names the proxy for its scheme, and that may be on a private address", async (t) => {
    const { ok, call, plain, secure, via, exitsByItself } = await network(t, runtime);
    const [forwarded, tunnelled] = [`GET ${plain.at()}`, `CONNECT site.test:${secure.port}`];
    for (const [env, expected] of [
      [{}, []],
      [{ HTTPS_PROXY: via.url }, [tunnelled]],
      [{ https_proxy: `127.0.0.1:${via.port}` }, [tunnelled]],
      [{ HTTP_PROXY: `${via.url}/` }, [forwarded]],
      [{ http_proxy: `http://inside.test:${via.port}` }, [forwarded]],
      [{ ALL_PROXY: via.url, HTTP_PROXY: "" }, [forwarded, tunnelled]],
      [{ all_proxy: "socks5://127.0.0.1:1", http_proxy: via.url, HTTPS_PROXY: via.url }, [forwarded, tunnelled]],
    ]) {
      for (const { at } of [plain, secure]) assert.equal(await ok(at(), { env }), "hello");
      assert.deepEqual(via.asked.splice(0), expected, JSON.stringify(env));
    }
    assert.deepEqual((await call(secure.at(), { env: { HTTPS_PROXY: via.url } })).dialled, ["127.0.0.1"]);
    await Promise.all([plain, secure, via].map(({ allClosed }) => allClosed()));
    await exitsByItself();
  });

  test("NO_PROXY takes names, domains, ports, addresses and ranges", async (t) => {
    const { ok, plain, via, env } = await network(t, runtime);
    async function isDirect(list, host = "www.site.test", options = {}) {
      await ok(plain.at("/", host), { env: { ...env, no_proxy: list }, ...options });
      return via.asked.splice(0).length === 0;
    }
    const covering = `* www.site.test SITE.test .site.test *.site.test site.test. site.test:${plain.port} a.test,site.test ${PUBLIC} 203.0.113.0/24`;
    for (const list of [...covering.split(" "), "a.test, site.test ,"]) assert.ok(await isDirect(list), list);
    for (const list of [
      "ite.test",
      "site.test:1",
      "a.www.site.test",
      "113.5",
      "203.0.114.0/24",
      "1.2.3.4/99",
      ",",
      ".",
    ]) {
      assert.ok(!(await isDirect(list)), list);
    }
    for (const list of ["2001:db8::1", `[2001:db8::1]:${plain.port}`, "2001:db8::/32"]) {
      assert.ok(await isDirect(list, "[2001:db8::1]"), list);
    }
    assert.ok(await isDirect("", "127.0.0.1", { allowAddresses: ["127.0.0.1"] }));
  });

  test("a proxy's password goes to the proxy alone, and into no message", async (t) => {
    const wanted = `Basic ${btoa("someone:made@up")}`;
    const answer = ({ headers }) => headers["proxy-authorization"] !== wanted && 407;
    const { ok, fails, plain, secure, via } = await network(t, runtime, { answer });
    const hangsUp = await listen(
      t,
      createServer((socket) => socket.destroy()),
    );
    for (const { at, requests } of [plain, secure]) {
      await ok(at(), { env: { ALL_PROXY: `http://someone:made%40up@127.0.0.1:${via.port}` } });
      await ok(at(), { env: { ALL_PROXY: via.url, NO_PROXY: "*" } });
      assert.ok(!JSON.stringify(requests.map(({ headers }) => headers)).includes("Basic"));
      for (const [ALL_PROXY, message] of [
        [via.url, /proxy in ALL_PROXY answered 407.*password/],
        [`http://someone:made%zz@127.0.0.1:${via.port}`, /407/],
        [`http://someone:made@127.0.0.1:${hangsUp.port}`, /^Failed/],
        [`http://someone:made@nowhere.test`, /^Failed to use the proxy in ALL_PROXY/],
        [`socks5h://someone:made@127.0.0.1:${via.port}`, /^ALL_PROXY names a SOCKS proxy.*HTTP proxy/],
        [`http://someone:made@[`, /^ALL_PROXY is not valid/],
        [`http://someone:12/made@127.0.0.1:${via.port}`, /^ALL_PROXY is not valid/],
      ]) {
        const text = await fails(at(), { env: { ALL_PROXY } });
        assert.match(text, message);
        assert.doesNotMatch(text, /someone|made/);
      }
    }
  });

  test("a proxy may speak TLS itself, and may refuse a host", async (t) => {
    const { ok, fails, plain, secure, certificate } = await network(t, runtime);
    const via = await proxy(t, { certificate, answer: ({ url }) => url.includes("other.test") && 403 });
    const options = { env: { ALL_PROXY: `https://proxy.test:${via.port}` }, names: { "proxy.test": "10.0.0.1" } };
    for (const { at } of [plain, secure]) assert.equal(await ok(at(), options), "hello");
    assert.match(await fails(secure.at("/", "other.test"), options), /proxy in ALL_PROXY answered 403 for other\.test/);
    assert.match(await fails(secure.at(), { env: { ALL_PROXY: via.url } }), /^Failed to use the proxy/);
    assert.equal(via.asked.length, 3);
  });

  test("a private address is refused behind a proxy, also after a redirect or a refresh", async (t) => {
    const { ok, fails, plain, secure, via, env } = await network(t, runtime);
    const names = { "mixed.test": [PUBLIC, "10.1.2.3"], "local.test": "127.0.0.1", localhost: "127.0.0.1" };
    const hosts = "inside.test mixed.test local.test localhost 127.0.0.1 10.1.2.3 [fd00::1] wiki wiki.internal";
    for (const url of hosts.split(" ").flatMap((host) => [plain.at("/", host), secure.at("/", host)])) {
      Object.assign(plain.routes, {
        "/redirect": redirect(url),
        "/meta": html(`<meta http-equiv=refresh content="0;url=${url}">`),
        "/header": send("", { refresh: `0; ${url}` }),
      });
      const ways = Object.keys(plain.routes).map((path) => plain.at(path));
      for (const way of [url, ...ways]) assert.match(await fails(way, { env, names }), /^Refused/);
      assert.deepEqual(
        via.asked.splice(0),
        ways.map((way) => `GET ${way}`),
      );
    }
    await ok(plain.at("/", "inside.test"), { env, allowAddresses: ["10.0.0.0/8"] });
    assert.equal(via.asked.length, 1);
  });

  test("a name that only the proxy can resolve is fetched where its certificate vouches for it", async (t) => {
    const { ok, fails, plain, secure, via, env } = await network(t, runtime);
    for (const answer of [null, [], "no answer"]) {
      assert.equal(await ok(secure.at(), { env, names: { "site.test": answer } }), "hello");
    }
    const names = { "site.test": null, "other.test": null };
    const careless = { ...env, NODE_TLS_REJECT_UNAUTHORIZED: "0" };
    assert.match(await fails(secure.at("/", "other.test"), { env: careless, names }), /altname/i);
    assert.match(await fails(plain.at(), { env, names }), /^Refused.*Use https.*0\.0\.0\.0\/0/);
    assert.deepEqual([plain.requests.length, secure.requests.length, via.asked.length], [0, 3, 4]);
    await ok(plain.at(), { env, names, allowAddresses: ["0.0.0.0/0"] });
  });

  test("a VPN's stand-in address is fetched where the certificate vouches for the host", async (t) => {
    const { ok, fails, call, plain, secure, env: proxied } = await network(t, runtime);
    const names = { "site.test": "198.19.0.7", "other.test": "198.18.0.8", "printer.local": "198.18.0.9" };
    assert.deepEqual(await call(secure.at(), { names }), { text: "hello", isError: false, dialled: ["198.19.0.7"] });
    for (const env of [{}, proxied]) {
      const careless = { ...env, NODE_TLS_REJECT_UNAUTHORIZED: "0" };
      await ok(secure.at(), { env, names });
      assert.match(await fails(secure.at("/", "other.test"), { env: careless, names }), /altname/i);
      assert.match(await fails(plain.at(), { env, names }), /VPN.*https.*198\.18\.0\.0\/15 with allowAddresses/);
      for (const host of ["198.18.0.8", "printer.local"]) {
        assert.match(await fails(secure.at("/", host), { env, names }), /^Refused/);
      }
    }
    assert.deepEqual([plain.requests.length, secure.requests.length], [0, 3]);
    await ok(plain.at(), { names, allowAddresses: ["198.18.0.0/15"] });
  });

  test("an unknown authority gets a message that names the remedy, and an address needs its own certificate", async (t) => {
    const { ok, fails, secure, env } = await network(t, runtime);
    const stranger = await site(t, {}, authority(t).certificate);
    const wary = await fetcher(t, runtime);
    for (const options of [{}, { env }]) {
      assert.match(await wary.fails(stranger.at(), options), /NODE_EXTRA_CA_CERTS/);
      assert.equal(await ok(secure.at("/", PUBLIC), options), "hello");
      assert.match(await fails(secure.at("/", "203.0.113.6"), options), /altname/i);
    }
  });

  test("an address that does not answer is passed over, and a private one is not tried", async (t) => {
    const { call, plain, exitsByItself } = await network(t, runtime);
    const names = { "site.test": ["10.1.2.3", "127.0.0.9", PUBLIC] };
    const { text, dialled } = await call(plain.at(), { names, allowAddresses: ["127.0.0.9"] });
    assert.deepEqual([text, dialled], ["hello", ["127.0.0.9", PUBLIC]]);
    await exitsByItself();
  });

  test("a stop closes the connection, at whatever stage", { skip: process.platform === "win32" }, async (t) => {
    const { fails, child, plain, secure, via, env, exitsByItself } = await network(t, runtime, {
      answer: () => "no answer",
    });
    const mute = await listen(
      t,
      createServer((socket) => socket.resume()),
    );
    plain.routes["/"] = () => {};
    secure.routes["/"] = (response) => response.write("a");
    for (const [url, { server, allClosed }, event, options] of [
      [secure.at(), via, "connect", { env }],
      [`https://site.test:${mute.port}`, mute, "connection"],
      [plain.at(), plain, "request"],
      [secure.at(), secure, "request"],
    ]) {
      const result = fails(url, { stopsOnSignal: true, ...options });
      await once(server, event);
      child.kill("SIGUSR2");
      assert.equal(await result, "Cancelled.");
      await allClosed();
    }
    await exitsByItself();
  });
}, needsPrograms("openssl"));
