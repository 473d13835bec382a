// The test's own servers, outside the sandbox.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import { PYTHON } from "./hosts.mjs";

/** Starts `listeners.py` as the host's user. `heard()` gives what was sent since the last call. */
export async function startListeners(t, host, { project, outside }) {
  const user = process.getuid() === 0 ? { uid: host.uid, gid: host.uid } : {};
  const args = ["-IS", `${host.support}/listeners.py`, project, outside];
  const child = spawn(PYTHON, args, { ...user, cwd: outside, stdio: ["pipe", "pipe", "inherit"] });
  t.after(() => child.kill("SIGKILL"));
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const next = async () => JSON.parse((await lines.next()).value);
  return { addresses: await next(), heard: () => (child.stdin.write("\n"), next()) };
}

/** A web server that answers `served` and the request's body, and counts its `connections`. */
export async function startSite(t, address = { host: "127.0.0.1", port: 0 }) {
  const site = { connections: 0 };
  const server = createServer((request, response) => {
    response.write("served");
    request.pipe(response);
  });
  server.on("connection", () => site.connections++);
  t.after(() => server.close().closeAllConnections());
  await once(server.listen(address), "listening");
  return Object.assign(site, { port: server.address().port });
}
