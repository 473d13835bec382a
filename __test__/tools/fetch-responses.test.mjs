// What real servers send, as a browser shows it.
import assert from "node:assert/strict";
import { createServer } from "node:net";
import { test } from "node:test";
import zlib, { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from "node:zlib";
import { host } from "../support/fixtures.mjs";
import { fetcher, html, inEachRuntime, listen, redirect, send, site } from "./support/web.mjs";

const STORY = `<p>${"The library opens at nine, and the reading room stays quiet until the evening. ".repeat(8)}`;
const encoded = (encoding, body) => send(body, { "content-encoding": encoding });
const bytes = (text) => Buffer.from(text, "latin1");
const meta = (content) => `<meta HTTP-EQUIV="Refresh" content="${content}">`;

/** `shown` and `refused` serve one response, and give the result's text. */
async function browse(t, runtime) {
  const [server, client] = [await site(t), await fetcher(t, runtime)];
  const serving = (fetch) => (route) => {
    server.routes["/"] = route;
    return fetch(server.at());
  };
  return { ...server, ...client, shown: serving(client.ok), refused: serving(client.fails) };
}

inEachRuntime((runtime) => {
  test("content encodings are taken off, however they are stacked or misnamed", async (t) => {
    const { shown, refused } = await browse(t, runtime);
    for (const [encoding, body] of [
      ["deflate", deflateRawSync("text")],
      ["deflate", deflateSync("text")],
      ["deflate", gzipSync("text")],
      ["gzip, gzip", gzipSync(gzipSync("text"))],
      [["deflate", "br"], brotliCompressSync(deflateRawSync("text"))],
      ["identity, X-GZIP", gzipSync("text")],
      ["gzip", Buffer.concat([gzipSync("te"), gzipSync("xt")])],
      ["gzip", Buffer.concat([gzipSync("text"), bytes("junk")])],
      ["gzip", "text"],
      ["utf-8", "text"],
    ]) {
      assert.equal(await shown(encoded(encoding, body)), "text", String(encoding));
    }
    for (const encoding of ["gzip", "br", "deflate", "zstd"])
      assert.match(await shown(encoded(encoding, "")), /no text/);
    assert.match(await refused(encoded("br", "not brotli at all")), /damaged/);
    assert.match(await refused(encoded("gzip,".repeat(6), "text")), /over 5 times/);
  });

  test("zstd is asked for where it can be read", async (t) => {
    const { call, at, routes, requests } = await browse(t, runtime);
    // A frame of one block that is not compressed.
    routes["/"] = encoded("zstd", bytes("\x28\xb5\x2f\xfd\x20\x04\x21\0\0text"));
    const { text } = await call(at());
    assert.match(text, requests[0].headers["accept-encoding"].includes("zstd") ? /^text$/ : /zstd.*Node 22\.15/);
    if (runtime === process.execPath) assert.equal(text === "text", "createZstdDecompress" in zlib);
  });

  test("a bomb is cut in whichever layer it is", async (t) => {
    const { shown, exitsByItself } = await browse(t, runtime);
    const member = gzipSync(Buffer.alloc(2 ** 24, "a"));
    const terabyte = gzipSync(Buffer.concat(Array(256).fill(gzipSync(Buffer.concat(Array(256).fill(member))))));
    const brotli = brotliCompressSync(Buffer.alloc(2 ** 24, "a"), {
      params: { [zlib.constants.BROTLI_PARAM_QUALITY]: 1 },
    });
    const endless = (response) => response.on("drain", () => response.write("a".repeat(2 ** 20))).emit("drain");
    for (const route of [encoded("gzip,gzip,gzip", terabyte), encoded("br", brotli), endless]) {
      assert.match(await shown(route), /^\[Only the first 10 MiB were downloaded]\naaa/);
    }
    await exitsByItself();
  });

  test("a body that breaks off says so", async (t) => {
    const { shown } = await browse(t, runtime);
    const early = (headers) => (response) => response.writeHead(200, headers).write("start", () => response.destroy());
    for (const route of [
      early({ "content-length": 99 }),
      early({}),
      encoded("gzip", gzipSync("start").subarray(0, -8)),
    ]) {
      assert.match(await shown(route), /^\[The download broke off.*]\nstart$/);
    }
  });

  test("long headers are read, and nothing that a server sends ends the host", async (t) => {
    const { shown, refused, call, exitsByItself } = await browse(t, runtime);
    assert.equal(await shown(send("text", { "content-security-policy": "a".repeat(100_000) })), "text");
    assert.match(await refused(send("text", { link: "a".repeat(300_000) })), /overflow/i);
    let reply;
    const { port } = await listen(
      t,
      createServer((socket) => socket.once("data", () => socket.end(reply))),
    );
    const url = `http://site.test:${port}`;
    for (reply of [
      "HTTP/1.0 200 OK\r\n\r\ntext",
      "HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\nHTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\ntext",
      "HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\ntextHTTP/1.1 200 OK\r\n\r\nmore",
    ]) {
      assert.equal((await call(url)).text, "text", reply);
    }
    for (reply of [
      "",
      "SSH-2.0\r\n",
      "HTTP/1.1 099 Low\r\n\r\n",
      "HTTP/1.1 103 Early Hints\r\n\r\n",
      "HTTP/1.1 101 Switching\r\nConnection: upgrade\r\nUpgrade: other\r\n\r\n",
      "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\n",
      "HTTP/1.1 302 Found\r\nLocation: http://[\r\n\r\n",
    ]) {
      assert.match((await call(url)).text, /^Failed to fetch/, reply);
      assert.match((await call("https://site.test", { env: { HTTPS_PROXY: url } })).text, /^(Failed|The proxy)/, reply);
    }
    await exitsByItself();
  });

  test("a cookie goes back to its own hosts, within the one fetch", async (t) => {
    const { ok, at, routes, requests } = await browse(t, runtime);
    const cookies = ["own=1", "wide=1; Domain=site.test", "all=1; Domain=test", "theirs=1; Domain=other.test"];
    const unsent = ["old=1; Max-Age=0", "deep=1; Path=/deep", "tls=1; Secure", `big=${"a".repeat(5000)}`];
    routes["/1"] = redirect("/2", { "set-cookie": [...cookies, ...unsent] });
    routes["/2"] = html(meta(`0;${at("/3", "www.site.test")}`));
    routes["/3"] = redirect(at("/4", "other.test"));
    await ok(at("/1").replace("//", "//name:word@"));
    await ok(at("/5"));
    const sent = (name) => requests.map(({ headers }) => headers[name] ?? "");
    assert.deepEqual(sent("cookie"), ["", "own=1; wide=1", "wide=1", "", ""]);
    assert.deepEqual(sent("authorization").map(Boolean), [true, true, false, false, false]);
  });

  test("text is decoded as it is declared, and invalid bytes are named", async (t) => {
    const { shown, refused } = await browse(t, runtime);
    const japan = "\x93\xfa\x96\x7b";
    for (const [type, body, expected] of [
      ["text/plain; charset=windows-1252", "\x93\x80\x94", "“€”"],
      ["text/csv;charset='Shift_JIS'", japan, "日本"],
      ['text/plain; format=flowed; CHARSET = "koi8-r"', "\xc4\xc1", "да"],
      ["text/plain; charset=latin1", "\xef\xbb\xbf\xc3\xa9", "é"],
      ["application/octet-stream", "\xff\xfe\xe9\0", "é"],
      ["application/rss+xml", `<?xml version="1.0" encoding="Shift_JIS"?>${japan}`, "?>日本"],
      ["text/xml; charset=utf-8", `<?xml encoding='Shift_JIS'?>\xc3\xa9`, "?>é"],
      ["text/xml", "<\0?\0x\0m\0l\0?\0>\0\xe9\0", "?>é"],
      ["text/css", '@charset "iso-8859-15";\xa4', ";€"],
      ["application/xhtml+xml", `<?xml version='1.0' encoding='Shift_JIS'?><p>${japan}`, "日本"],
      ["text/html", `<meta http-equiv=content-type content="text/html; charset='sjis'"><p>${japan}`, "日本"],
      ["text/plain", "\xef\xbf\xbd", "\ufffd"],
    ]) {
      const text = await shown(send(bytes(body), { "content-type": type }));
      assert.ok(text.endsWith(expected) && !text.startsWith("["), `${type}: ${text}`);
    }
    assert.match(await shown(send(bytes("caf\xe9"))), /^\[Some bytes are not valid UTF-8.*]\ncaf\ufffd$/);
    assert.match(await shown(html(bytes("<meta charset=sjis><p>a\xff"))), /^\[Some bytes are not valid Shift_JIS/);
    assert.match(await shown(send(bytes("a,caf\xe9"), { "content-type": "application/vnd.ms-excel" })), /a,caf/);
    assert.doesNotMatch(await shown(send(`a${"é".repeat(6 * 2 ** 20)}`)), /not valid/);
    assert.match(await refused(send(bytes("\xff\x01"), { "content-type": "font/woff" })), /not text/);
  });

  test("a refresh is followed if it is prompt, or if the page has nothing else", async (t) => {
    const { shown, refused, at, routes, requests } = await browse(t, runtime);
    for (const route of [
      ...["0;url=/to/a", "0; URL = 'to/a' ", "0.5,/to/a", " 30 ; url=/to/a"].map((content) =>
        html(`${meta(content)}Moved.`),
      ),
      html(`<base href=/to/>${meta("soon")}${meta("1;url=a")}${meta("0;url=b")}${STORY}`),
      html(`<noscript>${meta("0;url=/to/a")}</noscript><script>${"a".repeat(999)}</script>`),
      html(Buffer.from(`\ufeff${meta("0;url=/to/a")}`, "utf16le")),
      html(meta("0;url=/b"), { refresh: "0;url=/to/a" }),
      send("Moved", { refresh: "5; url=/to/a" }),
    ]) {
      assert.equal(await shown(route), `[Redirected to ${at("/to/a")}]\nhello`);
    }
    requests.length = 0;
    for (const head of [meta("600;url=/out"), `<noscript>${meta("0;url=/out")}</noscript>`, meta("0;url=app:/out")]) {
      assert.match(await shown(html(head + STORY)), /^\[A browser may go on to .*\/out]\nThe library/);
    }
    for (const head of [
      meta("0"),
      meta("0;url=/#top"),
      `<!--${meta("0;/out")}-->`,
      `<template>${meta("0;/out")}</template>`,
    ]) {
      assert.equal(await shown(html(`${head}Text`)), "Text");
    }
    assert.deepEqual(new Set(requests.map(({ url }) => url)), new Set(["/"]));
    routes["/back"] = redirect("/");
    assert.match(await refused(html(meta("0;url=/back"))), /More than 5 redirects/);
    assert.match(await refused(html(meta("0;url=file:///a"))), /only http/);
    assert.match(await refused(html(meta(`0;url=${at("/", "inside.test")}`))), /^Refused/);
  });

  test("a page with 700 unclosed tags is shown", async (t) => {
    const { shown } = await browse(t, runtime);
    assert.match(await shown(html(`${"<font size=2>".repeat(700)}${STORY}`)), /^The library/);
  });
});

const FETCH_ONCE = (port) => `
  const { createTools } = await import("agent-natives/tools");
  const { tools } = createTools({ readOnly: true, only: ["fetch"], allowAddresses: ["127.0.0.1"] });
  const { cache } = (await import("node:module")).createRequire(process.cwd() + "/");
  const isLoaded = () => Object.keys(cache).some((path) => /dist.http\\.js$/.test(path));
  const wasLoaded = isLoaded();
  const { content } = await tools[0].call({ url: "http://127.0.0.1:${port}" });
  console.log(content[0].text, wasLoaded, isLoaded(), Symbol.for("undici.globalDispatcher.1") in globalThis);`;

test("its packages load at the first fetch, and leave the host's own fetch alone", async (t) => {
  assert.equal((await host(FETCH_ONCE((await site(t)).port))).stdout, "hello false true false\n");
});

test("a host without WebAssembly is told so, and lives", async (t) => {
  const { code, stdout } = await host(`delete globalThis.WebAssembly;${FETCH_ONCE((await site(t)).port)}`);
  assert.deepEqual([code, stdout.split(",")[0]], [0, "fetch needs WebAssembly"]);
});
