// The proxy passes listed names alone. `machine.c` resolves every name to loopback.
import assert from "node:assert/strict";
import { ask, plain, tunnel } from "../support/proxy-client.mjs";
import { startSite } from "../support/servers.mjs";

/** Asserts the verdict on each authority, by both kinds of request. */
async function assertVerdicts(host, shell, verdicts) {
  for (const request of [plain, tunnel]) {
    const requests = Object.fromEntries(Object.keys(verdicts).map((authority) => [authority, request(authority)]));
    assert.deepEqual(await ask(host, shell, requests), verdicts, request.name);
  }
}

const all = (verdict, authorities) => Object.fromEntries(authorities.map((authority) => [authority, verdict]));

export async function onlyListedNamesPass(t, host) {
  const [{ port }, other] = [await startSite(t), await startSite(t)];
  const hosts = ["listed.test", "*.below.test", `port.test:${port}`];
  const shell = await host.shell(t, { cwd: host.place().project, sandbox: { hosts, ports: [port, other.port] } });
  const listed = ["listed.test", "LISTED.test", "a.below.test", "a.b.below.test", "port.test"];
  const unlisted = ["unlisted.test", "a.listed.test", "listed.test.other.test", "below.test", "notbelow.test"];
  const withPort = (names) => names.map((name) => `${name}:${port}`);
  const refused = [...withPort(unlisted), `port.test:${other.port}`];

  await assertVerdicts(host, shell, { ...all("served", withPort(listed)), ...all(403, refused) });
  assert.equal(other.connections, 0);
  // A lookup alone would carry data out.
  assert.deepEqual(
    host.lookups().filter((name) => unlisted.includes(name)),
    [],
  );

  await shell.allow({ hosts: refused });
  await assertVerdicts(host, shell, all("served", refused));
}

export async function aNameDoesNotOpenLoopback(t, host) {
  const sites = await Promise.all(["127.0.0.1", "::1", "127.0.0.2"].map((host) => startSite(t, { host, port: 0 })));
  const [four, six, second] = sites.map(({ port }) => port);
  const shell = await host.shell(t, { cwd: host.place().project, sandbox: { hosts: ["*.listed.test"] } });
  const names = [`four.listed.test:${four}`, `six.listed.test:${six}`, `second.listed.test:${second}`];
  const literals = [`127.0.0.1:${four}`, `[::1]:${six}`, `127.0.0.2:${second}`];
  const disguises = ["mapped.listed.test", "zero.listed.test", "localhost", "2130706433", "127.1", "[::ffff:7f00:1]"];

  await assertVerdicts(host, shell, all(403, [...names, ...literals, ...disguises.map((name) => `${name}:${four}`)]));
  assert.deepEqual(
    sites.map(({ connections }) => connections),
    [0, 0, 0],
  );

  await shell.allow({ hosts: literals });
  await assertVerdicts(host, shell, all("served", [...names, ...literals]));
}

export async function aRequestGoesWhereItWasChecked(t, host) {
  const [site, other] = [await startSite(t), await startSite(t)];
  const [listed, unlisted] = [`once.test:${site.port}`, `unlisted.test:${other.port}`];
  const sandbox = { hosts: [listed], ports: [site.port, other.port] };
  const shell = await host.shell(t, { cwd: host.place().project, sandbox });
  assert.deepEqual(await ask(host, shell, { listed: tunnel(listed) }), { listed: "served" });
  // A second lookup could give another address.
  assert.equal(host.lookups().filter((name) => name === "once.test").length, 1);

  await ask(host, shell, {
    "a listed Host": plain(unlisted, listed),
    "an unlisted Host": plain(listed, unlisted),
    "a listed name as the user": plain(`${listed}@${unlisted}`),
    "a second request": plain(listed).replace("close", "keep-alive") + plain(unlisted),
    "a zero byte": tunnel(`unlisted.test\0.once.test:${other.port}`),
  });
  assert.equal(other.connections, 0);
}

export async function grantsAreLive(t, host) {
  const { port } = await startSite(t);
  const shell = await host.shell(t, { cwd: host.place().project, sandbox: true });
  const targets = [`http://live.test:${port}`, `--proxytunnel http://live.test:${port}`, `http://127.0.0.1:${port}`];
  // With a proxy named, curl looks up no name itself.
  const proxy = (target) => (target.includes("live") ? `--proxy "\${HTTP_PROXY:?}"` : "");
  const fetch = targets.map((target) => `curl -sf ${proxy(target)} -d ' body' ${target} || printf refused; echo`);
  const command = `${fetch.join("; ")}; echo ready; read -r; ${fetch.join("; ")}`;
  await shell.use(({ shell }, command) => (shell.job = shell.start({ command })).waitFor("ready"), command);
  await shell.allow({ hosts: ["live.test"], ports: [port] });
  const { output } = await shell.use(({ shell: { job } }) => (job.end(), job.wait()));
  assert.equal(output, `${"refused\n".repeat(3)}ready\n${"served body\n".repeat(3)}`);
}
