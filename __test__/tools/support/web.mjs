// A small web on loopback: sites, a proxy and a certificate authority, and hosts of each runtime that fetch from it.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { connect } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { describe } from "node:test";
import { fileURLToPath } from "node:url";
import { bun, packageRoot, tree } from "../../support/fixtures.mjs";
import "../../support/no-proxy.mjs";

/** Set aside for documentation, and public to the guard. */
export const PUBLIC = "203.0.113.5";
const NAMES = { "site.test": PUBLIC, "www.site.test": PUBLIC, "other.test": PUBLIC, "inside.test": "10.1.2.3" };

/** Runs `suite` with each runtime. CI names the oldest Node that we support. */
export function inEachRuntime(suite, options = {}) {
  const oldest = process.env.TEST_OLDEST_NODE;
  describe("in Node", options, () => suite(process.execPath));
  describe("in Bun", options, () => suite(bun));
  describe("in the oldest Node", { ...options, ...(!oldest && { skip: "TEST_OLDEST_NODE is not set" }) }, () =>
    suite(oldest),
  );
}

/** `allClosed` resolves when the other side has closed every connection. */
export async function listen(t, server, address = "127.0.0.1") {
  const sockets = [];
  server.on("connection", (socket) => {
    socket.on("error", () => {});
    sockets.push({ socket, closed: new Promise((resolve) => socket.on("end", resolve).on("close", resolve)) });
  });
  await once(server.listen(0, address), "listening");
  t.after(() => {
    server.close();
    for (const { socket } of sockets) socket.destroy();
  });
  return { server, port: server.address().port, allClosed: () => Promise.all(sockets.map(({ closed }) => closed)) };
}

export const send =
  (body, headers, status = 200) =>
  (response) =>
    response.writeHead(status, { "content-type": "text/plain", ...headers }).end(body);
export const html = (body, headers) => send(body, { "content-type": "text/html", ...headers });
export const redirect = (location, headers) => send("", { location, ...headers }, 302);

/** `routes` may be added to later. A path that it lacks gives "hello". */
export async function site(t, routes = {}, certificate, address) {
  const requests = [];
  const respond = (request, response) => {
    requests.push(request);
    (routes[request.url] ?? send("hello"))(response, request);
  };
  const listening = await listen(
    t,
    certificate ? https.createServer(certificate, respond) : http.createServer(respond),
    address,
  );
  const at = (path = "/", host = "site.test") => `${certificate ? "https" : "http"}://${host}:${listening.port}${path}`;
  return { ...listening, routes, requests, at };
}

/** It takes every host for this machine. `answer` may give a status with which to refuse a request. */
export async function proxy(t, { certificate, answer = () => {} } = {}) {
  const asked = [];
  const server = certificate ? https.createServer(certificate) : http.createServer();
  const refusalOf = (request) => asked.push(`${request.method} ${request.url}`) && answer(request);
  server.on("request", (request, response) => {
    const status = refusalOf(request);
    if (status) return response.writeHead(status).end();
    const { port, pathname: path } = new URL(request.url);
    const headers = Object.fromEntries(Object.entries(request.headers).filter(([name]) => !name.startsWith("proxy-")));
    http.get({ host: "127.0.0.1", port, path, headers, agent: false }, (page) =>
      page.pipe(response.writeHead(page.statusCode, page.headers)),
    );
  });
  server.on("connect", (request, client) => {
    const status = refusalOf(request);
    client.on("error", () => {});
    if (status === "no answer") return client.resume();
    if (status) return client.resume().end(`HTTP/1.1 ${status} No\r\nContent-Length: 0\r\n\r\n`);
    const target = connect(request.url.split(":").at(-1), "127.0.0.1").on("error", () => client.destroy());
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    client
      .on("close", () => target.destroy())
      .pipe(target)
      .pipe(client);
  });
  const listening = await listen(t, server);
  return { ...listening, asked, url: `${certificate ? "https" : "http"}://127.0.0.1:${listening.port}` };
}

/** An authority's file, and a certificate of its for `site.test`, `proxy.test` and `203.0.113.5`. */
export function authority(t) {
  const cwd = tree(t);
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes";
  const openssl = (rest) => execFileSync("openssl", `${request} ${rest}`.split(" "), { cwd, stdio: "pipe" });
  openssl("-keyout ca.key -out ca -subj /CN=Authority");
  const names = `subjectAltName=DNS:site.test,DNS:proxy.test,IP:${PUBLIC}`;
  openssl(
    `-keyout key -out cert -subj /CN=Site -CA ca -CAkey ca.key -addext ${names} -addext basicConstraints=CA:false`,
  );
  const [key, cert] = ["key", "cert"].map((name) => readFileSync(join(cwd, name)));
  return { certificate: { key, cert }, trusting: { NODE_EXTRA_CA_CERTS: join(cwd, "ca") } };
}

/** Starts a host. A fetch takes `env`, `names` for the resolver, and options of `createTools`. */
export async function fetcher(t, runtime, env) {
  const script = fileURLToPath(new URL("fetch-host.mjs", import.meta.url));
  const child = spawn(runtime, [script], {
    cwd: packageRoot,
    env: { ...process.env, NODE_NO_WARNINGS: "1", ...env },
    stdio: ["pipe", "pipe", "inherit"],
  });
  const [exited, lines] = [once(child, "exit"), createInterface({ input: child.stdout })[Symbol.asyncIterator]()];
  t.after(() => child.kill("SIGKILL"));
  async function call(url, { names, ...options } = {}) {
    child.stdin.write(`${JSON.stringify({ url, names: { ...NAMES, ...names }, ...options })}\n`);
    const { value, done } = await lines.next();
    assert.ok(!done, `the host died of ${url}`);
    return JSON.parse(value);
  }
  const expecting = (isError) => async (url, options) => {
    const result = await call(url, options);
    assert.equal(result.isError, isError, `${url}: ${result.text}`);
    return result.text;
  };
  // No other address is used until the host is known to keep its connections here.
  const { dialled } = await call((await site(t)).at("/", "127.0.0.1"), { allowAddresses: ["127.0.0.1"] });
  assert.deepEqual(dialled, ["127.0.0.1"]);
  const exitsByItself = async () => assert.deepEqual(await (child.stdin.end() && exited), [0, null]);
  return { call, ok: expecting(false), fails: expecting(true), child, exitsByItself };
}
