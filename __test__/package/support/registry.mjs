// A registry of a test's own, and an environment in which package managers know no other.
import assert from "node:assert/strict";
import { execFileSync, fork } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { tree, write } from "../../support/fixtures.mjs";
import { unusedPort } from "../../support/servers.mjs";

/** Starts Verdaccio from the `node_modules` at `tools`. */
export async function startRegistry(t, tools) {
  const outward = Object.values(networkInterfaces()).flatMap((addresses) => addresses.filter((one) => !one.internal));
  assert.equal(outward.length, 0, "a test that publishes must have no network but loopback");
  let stop;
  t.after(() => stop?.());
  const host = `127.0.0.1:${await unusedPort()}`;
  const url = `http://${host}/`;
  // It has no uplinks, so it asks no other registry.
  const config = {
    listen: host,
    storage: "storage",
    max_body_size: "50mb",
    web: { enable: false },
    auth: { htpasswd: { file: "users" } },
    packages: { "**": { access: "$all", publish: "$authenticated" } },
    log: { type: "stdout", level: "fatal" },
  };
  const home = tree(t, { "verdaccio.yaml": JSON.stringify(config), "global.npmrc": "" });
  // Nothing else is inherited, so the only credential in reach is the one for this registry.
  const env = { PATH: process.env.PATH, HOME: home, npm_config_globalconfig: join(home, "global.npmrc") };

  const args = ["--config", join(home, "verdaccio.yaml")];
  const server = fork(join(tools, "verdaccio/bin/verdaccio"), args, { cwd: home, env, execArgv: [] });
  const exited = once(server, "exit");
  stop = () => (server.kill("SIGKILL"), exited);
  // Its first message says that it listens, so no client can reach another server.
  const [first] = await Promise.race([once(server, "message"), exited]);
  assert.deepEqual(first, { verdaccio_started: true });

  const account = await fetch(`${url}-/user/org.couchdb.user:test`, {
    method: "PUT",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ name: "test", password: randomUUID() }),
  });
  const { token } = await account.json();
  const settings = [`registry=${url}`, `//${host}/:_authToken=${token}`, "audit=false", "update-notifier=false"];
  write(home, { ".npmrc": [...settings, "fetch-retries=0"].join("\n") });
  env.npm_config_registry = url;
  assert.equal(execFileSync("npm", ["config", "get", "registry"], { cwd: home, env, encoding: "utf8" }).trim(), url);

  /** All that the registry says of a package, or undefined. */
  async function lookUp(name) {
    const response = await fetch(url + name.replace("/", "%2f"), { headers: { connection: "close" } });
    return response.status === 404 ? undefined : response.json();
  }
  return { env, lookUp, stop };
}
