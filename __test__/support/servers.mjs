// Servers of a test's own, which nothing outside this machine can reach.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { tree } from "./fixtures.mjs";
import { eventually } from "./processes.mjs";

export async function startDisplay() {
  const server = spawn("Xvfb", ["-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", "64x64x24"], {
    stdio: ["ignore", "pipe", "ignore"],
  });
  const [number] = await once(server.stdout, "data");
  return { server, name: `:${String(number).trim()}` };
}

const COMPOSITORS = {
  // Like GNOME's, it has no data control.
  weston: ["weston", "--backend=headless-backend.so", "--shell=kiosk-shell.so", "--no-config", "--socket=wayland-1"],
  // It refuses to run as root.
  sway: ["unshare", "--map-user=1000", "--map-group=1000", "sway", "--config", "config"],
};

/** Starts a compositor for one test, and resolves to its WAYLAND_DISPLAY. */
export async function startCompositor(t, name) {
  let server;
  t.after(() => server.kill("SIGKILL"));
  const cwd = tree(t, { config: "xwayland disable\nswaybg_command -\n" });
  const env = { PATH: process.env.PATH, XDG_RUNTIME_DIR: cwd, WLR_BACKENDS: "headless", WLR_RENDERER: "pixman" };
  const [program, ...args] = COMPOSITORS[name];
  server = spawn(program, args, { cwd, env, stdio: "ignore" });
  const socket = join(cwd, "wayland-1");
  await eventually(() => once(connect(socket).end(), "connect").catch(() => false));
  return socket;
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
