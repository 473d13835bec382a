// Every address that `fetch` is given here is this file's own server, so a guard that fails can reach nothing else.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import https from "node:https";
import { createRequire } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import { brotliCompressSync, gzipSync } from "node:zlib";
import { buildSync } from "esbuild";
import { bun, host, needsPrograms, packageRoot, tree } from "../support/fixtures.mjs";
import "../support/no-proxy.mjs";
import { noise } from "../support/pictures.mjs";
import { toolsFor } from "../support/tools.mjs";

const STORY = "The library opens at nine, and the reading room stays quiet until the evening. ".repeat(8);
const LONG = Array.from({ length: 300 }, (_, index) => `é${index}😀`).join(" ");
const send = (type, body, headers) => (response) =>
  response.writeHead(200, { "content-type": type, ...headers }).end(body);
const redirect = (location) => (response) => response.writeHead(302, { location }).end();

const ROUTES = {
  "/page": send(
    "text/html",
    `<title>Hours</title><nav><a href="/">Menu</a></nav><article><p>${STORY}<a href="more">More</a></article>`,
  ),
  "/latin": send("text/plain; charset=iso-8859-1", Buffer.from("caf\xe9", "latin1")),
  "/json": send("application/json", brotliCompressSync('{"a":1}'), { "content-encoding": "br" }),
  "/long": send("text/plain", LONG),
  "/image": send("image/png", noise(3136, 4)),
  "/binary": send("application/zip", "PK\0\0"),
  "/bomb": send("text/plain", gzipSync(Buffer.alloc(50e6, "a")), { "content-encoding": "gzip" }),
  "/moved": redirect("/latin"),
  "/loop": redirect("/loop"),
  "/to-ftp": (response, port) => redirect(`ftp://127.0.0.1:${port}/`)(response),
  "/to-other": (response, port) => redirect(`http://other.test:${port}/latin`)(response),
  "/stall": (response) => response.writeHead(200).write("a"),
};

async function serve(t) {
  const seen = { connections: 0, hosts: [] };
  const server = createServer((request, response) => {
    seen.hosts.push(request.headers.host);
    (ROUTES[request.url] ?? (() => response.writeHead(404).end("Gone")))(response, port);
  });
  server.on("connection", () => seen.connections++);
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  const { port } = server.address();
  return { port, seen, at: (path) => ({ url: `http://site.test:${port}${path}` }) };
}

const resolveHost = () => ["127.0.0.1"];
const allowing = (t, options) =>
  toolsFor(t, {}, { readOnly: true, only: ["fetch"], resolveHost, allowAddresses: ["127.0.0.1"], ...options });

test("it returns main content, text or an image", async (t) => {
  const [{ at, port, seen }, { ok, fails, call }] = [await serve(t), await allowing(t)];
  const page = await ok("fetch", at("/page"));
  assert.ok(page.includes("Hours") && page.includes(`(http://site.test:${port}/more)`) && !page.includes("Menu"), page);
  assert.match(await ok("fetch", { ...at("/page"), whole_page: true }), /Menu/);
  assert.equal(await ok("fetch", at("/json")), '{"a":1}');
  assert.equal(await ok("fetch", at("/moved")), `[Redirected to ${at("/latin").url}]\ncafé`);
  assert.equal((await call("fetch", at("/image"))).content[1].type, "image");
  assert.match(await fails("fetch", at("/binary")), /application\/zip/);
  assert.match(await fails("fetch", at("/missing")), /^Gone\n.*404/);
  assert.deepEqual(new Set(seen.hosts), new Set([`site.test:${port}`]));
});

test("a long page comes in parts, from one download", async (t) => {
  const [{ at, seen }, { ok }] = [await serve(t), await allowing(t, { maxOutputChars: 300 })];
  let whole = "";
  for (let offset = 0; offset !== undefined;) {
    const text = await ok("fetch", { ...at("/long"), offset });
    assert.ok(text.length <= 300 && text.isWellFormed());
    whole += text.replace(/\n\[.*$/, "");
    offset = /offset=(\d+)]$/.exec(text)?.[1];
  }
  assert.deepEqual([whole, seen.connections], [LONG, 1]);
});

test("size, time, redirects and schemes are limited", async (t) => {
  const [{ at }, { ok, fails, root }] = [await serve(t), await allowing(t)];
  assert.match(await ok("fetch", at("/bomb")), /^\[Only the first 10 MiB/);
  assert.match(await fails("fetch", at("/loop")), /More than 5 redirects/);
  for (const input of [at("/to-ftp"), { url: `file://${root}` }])
    assert.match(await fails("fetch", input), /only http/);
  assert.equal(await fails("fetch", at("/stall"), { signal: AbortSignal.timeout(50) }), "Cancelled.");
  for (const options of [{}, { resolveHost: () => new Promise(() => {}) }]) {
    const hasty = await allowing(t, { maxWaitMs: 100, ...options });
    assert.match(await hasty.fails("fetch", at("/stall")), /took over/);
  }
});

test("loopback is refused however it is spelled, before any connection", async (t) => {
  const [{ port, seen }, { fails }] = [await serve(t), await allowing(t, { allowAddresses: [] })];
  for (const name of [
    "127.0.0.1",
    "localhost",
    "site.test",
    "2130706433",
    "0x7f.1",
    "[::ffff:127.0.0.1]",
    "a@127.0.0.1",
  ]) {
    for (const scheme of ["http://", "https://", ""]) {
      assert.match(await fails("fetch", { url: `${scheme}${name}:${port}/latin` }), /^Refused/);
    }
  }
  assert.equal(seen.connections, 0);
});

test("each redirect is resolved once and checked, in Node and Bun", async (t) => {
  const { port, seen, at } = await serve(t);
  // `127.1` is not the allowed address to the guard, and would still lead to this server if it got past.
  const source = `
    const { createTools } = await import("agent-natives/tools");
    const asked = [];
    const resolveHost = (name) => (asked.push(name), [name === "site.test" ? "127.0.0.1" : "127.1"]);
    const fetch = (allowAddresses, url) =>
      createTools({ readOnly: true, only: ["fetch"], resolveHost, allowAddresses }).tools.find(({ name }) => name === "fetch").call({ url });
    const results = [
      await fetch(["127.0.0.1"], "${at("/latin").url}"),
      await fetch(["127.0.0.1"], "${at("/to-other").url}"),
      await fetch([], "${at("/latin").url}"),
    ];
    console.log(...results.map(({ content }) => content[0].text.split(":")[0]), ...asked);`;
  for (const runtime of [process.execPath, bun]) {
    const { stdout } = await host(source, { runtime, env: { NO_PROXY: "*", no_proxy: "*" } });
    assert.equal(stdout, "café Refused Refused site.test site.test other.test site.test\n");
  }
  assert.deepEqual(seen.hosts, Array(4).fill(`site.test:${port}`));
});

test("a certificate is checked against the name, not the address", needsPrograms("openssl"), async (t) => {
  const cwd = tree(t);
  const request = "req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=site.test";
  execFileSync("openssl", [...request.split(" "), "-addext", "subjectAltName=DNS:site.test"], { cwd, stdio: "pipe" });
  const [key, cert] = ["key", "cert"].map((name) => readFileSync(join(cwd, name)));
  const server = https.createServer({ key, cert }, (request, response) => response.end(request.socket.servername));
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  const source = `
    const { createTools } = await import("agent-natives/tools");
    const { tools } = createTools({ readOnly: true, only: ["fetch"], resolveHost: ${resolveHost}, allowAddresses: ["127.0.0.1"] });
    for (const name of ["site.test", "other.test"]) {
      const { content } = await tools.find(({ name }) => name === "fetch").call({ url: name + ":${server.address().port}" });
      console.log(content[0].text);
    }`;
  for (const runtime of [process.execPath, bun]) {
    const env = { NODE_EXTRA_CA_CERTS: join(cwd, "cert"), NO_PROXY: "*", no_proxy: "*" };
    assert.match((await host(source, { runtime, env })).stdout, /^site.test\nFailed to fetch .*altname/i);
  }
});

// Through `fetch`, a wrong verdict on these would open a connection, so the rule is asked directly.
test("which addresses count as public", (t) => {
  const outfile = join(tree(t), "addresses.cjs");
  buildSync({
    entryPoints: [join(packageRoot, "lib/tools/runtime/addresses.ts")],
    outfile,
    bundle: true,
    platform: "node",
  });
  const { AddressPolicy } = createRequire(import.meta.url)(outfile);
  const permitted = (allowed, addresses) =>
    addresses.split(/\s+/).filter((address) => new AddressPolicy(allowed).permits(address));
  const special = `0.0.0.0 10.1.2.3 100.64.0.1 127.9.9.9 169.254.1.1 172.16.0.1 172.31.255.255 192.168.1.1 224.0.0.1
    255.255.255.255 :: ::1 fe80::1 fe80::1%eth0 fc00::1 fd12::1 ff02::1 ::ffff:10.0.0.1 ::ffff:a9fe:101 ::10.0.0.1
    64:ff9b::10.0.0.1 64:ff9b:1::1 2002:a00:1:: 2001::1 name`;
  assert.deepEqual(permitted([], special), []);
  const ordinary = "203.0.113.5 172.32.0.1 2001:db8::1 ::ffff:203.0.113.5 64:ff9b::203.0.113.5";
  assert.deepEqual(permitted([], ordinary), ordinary.split(" "));
  assert.deepEqual(permitted(["10.1.0.0/16", "::1"], special), ["10.1.2.3", "::1"]);
});
