// Without a sandbox, `fetch` reaches the servers that the set's own commands have started, and no other local port.
import assert from "node:assert/strict";
import { test } from "node:test";
import { linuxOnly } from "../support/fixtures.mjs";
import { eventually } from "../support/processes.mjs";
import { toolsFor } from "../support/tools.mjs";
import { html, redirect, site } from "./support/web.mjs";

const LINUX = linuxOnly("only it tells whose port it is");
const SERVER = `const server = require("http").createServer(({ url }, response) =>
  url.length > 1 ? response.writeHead(302, { location: url.slice(1) }).end() : response.end("up"));
server.listen(process.argv[3] ?? 0, "127.0.0.1", () => require("fs").writeFileSync(process.argv[2], server.address().port + ";"));`;

async function serving(t, options) {
  const resolveHost = (name) => [name === "stranger.test" ? "127.0.0.2" : "127.0.0.1"];
  const set = await toolsFor(t, { "serve.js": SERVER }, { resolveHost, ...options });
  let count = 0;
  /** `how` gives the input of `tool` for the server's command. */
  async function start(tool, how, port = "") {
    const name = `port${count++}`;
    await set.ok(tool, how(`${JSON.stringify(process.execPath)} serve.js ${name} ${port}`));
    await eventually(() => set.file(name)?.endsWith(";"));
    return parseInt(set.file(name));
  }
  return { ...set, start, startJob: (port) => start("bash", (command) => ({ command, background: true }), port) };
}

test("it reaches the server of a job, of a terminal, and one that a command has left running", LINUX, async (t) => {
  const [{ ok, start, startJob }, other] = [await serving(t), await serving(t)];
  for (const port of [
    await startJob(),
    await start("bash", (command) => ({ command: `(${command} >/dev/null 2>&1 &)` })),
    await start("terminal", (command) => ({ action: "start", command: `${command}; true` })),
  ]) {
    for (const host of ["localhost", "127.0.0.1", "0.0.0.0", "[::ffff:127.0.0.1]"]) {
      assert.equal(await ok("fetch", { url: `http://${host}:${port}` }), "up");
      assert.match(await other.fails("fetch", { url: `http://${host}:${port}` }), /^Refused/);
    }
  }
});

test("other ports stay refused, as does the job's once another program has it", LINUX, async (t) => {
  const [{ ok, fails, startJob }, other, hosts] = [await serving(t), await serving(t), await site(t)];
  const port = await startJob();
  const url = `http://localhost:${port}/`;
  assert.match(await ok("fetch", { url: url + url }), /up$/);
  for (const refused of [hosts.at(), url + hosts.at(), `http://127.0.0.2:${port}`]) {
    assert.match(await fails("fetch", { url: refused }), /^Refused/);
  }
  assert.deepEqual(hosts.requests, []);
  await ok("job", { action: "kill" });
  await other.startJob(port);
  assert.match(await fails("fetch", { url }), /^Refused/);
});

test("another server cannot redirect or refresh to it", LINUX, async (t) => {
  const { ok, fails, startJob } = await serving(t, { allowAddresses: ["127.0.0.2"] });
  const [url, stranger] = [`http://localhost:${await startJob()}/`, await site(t, {}, undefined, "127.0.0.2")];
  Object.assign(stranger.routes, { "/1": redirect(url), "/2": html(`<meta http-equiv=refresh content="0;${url}">`) });
  for (const path of ["/1", "/2"]) {
    assert.match(await fails("fetch", { url: stranger.at(path, "stranger.test") }), /^Refused: localhost/);
  }
  await ok("fetch", { url });
});
