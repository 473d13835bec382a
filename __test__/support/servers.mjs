// Servers of a test's own, which nothing outside this machine can reach.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { createInterface } from "node:readline";

export async function startDisplay() {
  const server = spawn("Xvfb", ["-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", "64x64x24"], {
    stdio: ["ignore", "pipe", "ignore"],
  });
  const [number] = await once(server.stdout, "data");
  return { server, name: `:${String(number).trim()}` };
}

/** A loopback port that was ours a moment ago. */
export async function unusedPort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}

/** Returns only once this very server says that it listens, so that no client can reach another. */
export async function startRedisServer(folder) {
  const port = await unusedPort();
  const args = ["--bind", "127.0.0.1", "--port", String(port), "--save", "", "--dir", folder];
  const server = spawn("redis-server", args, { stdio: ["ignore", "pipe", "inherit"] });
  const exited = once(server, "exit");
  await new Promise((resolve, reject) => {
    createInterface({ input: server.stdout }).on("line", (line) => /Ready to accept/.test(line) && resolve());
    exited.then(() => reject(new Error("redis-server did not start")), reject);
  });
  const stop = () => {
    server.kill("SIGKILL");
    return exited;
  };
  return { connection: { host: "127.0.0.1", port }, stop, pid: server.pid };
}
