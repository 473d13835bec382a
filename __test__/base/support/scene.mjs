// What the calls of busy-calls.mjs work on. A scene is plain data, so that it can go to another thread or process.
import { once } from "node:events";
import { mkdtempSync, readdirSync, readlinkSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ImageFormat, PhotonImage } from "agent-natives";
import { needsLinux, needsPrograms, write } from "../../support/fixtures.mjs";
import { noise } from "../../support/pictures.mjs";
import { startDisplay, startRedisServer } from "../../support/servers.mjs";

/** Test options for the domains that need a server. */
export const DOMAIN_NEEDS = {
  clipboard: {
    ...needsLinux("the clipboard is tested on Linux only"),
    ...needsPrograms("Xvfb"),
  },
  queue: needsPrograms("redis-server"),
};

/** Points this process's `DISPLAY` at a server of its own. While that is frozen, clipboard calls stay busy. */
export async function buildScene({ freezeDisplay = true } = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "agent-natives-")));
  const large = await (await PhotonImage.parse(noise(300, 300))).resize(2000, 2000);
  write(root, {
    "photo.jpg": await large.encode(ImageFormat.JPEG),
    "source.js": "function hit(a) {\n  return hit(a + 1);\n}\n".repeat(3000),
    "tree/flood": "hit\n".repeat(1e6),
    ...Object.fromEntries(Array.from({ length: 2000 }, (_, n) => [`tree/folder-${n % 100}/file-${n}`, `hit ${n}\n`])),
  });
  const redis = DOMAIN_NEEDS.queue.skip ? undefined : await startRedisServer(root);
  const display = DOMAIN_NEEDS.clipboard.skip ? undefined : await startDisplay();
  // Nothing may reach the clipboard of the person who runs this.
  delete process.env.WAYLAND_DISPLAY;
  delete process.env.DISPLAY;
  if (display) process.env.DISPLAY = display.name;
  if (freezeDisplay) display?.server.kill("SIGSTOP");

  async function remove() {
    display?.server.kill("SIGCONT");
    display?.server.kill();
    await Promise.all([display && once(display.server, "exit"), redis?.stop()]);
    rmSync(root, { recursive: true, force: true });
  }
  return { scene: { root, connection: redis?.connection }, remove };
}

/** The processes that work in `folder`, which finds a host's offspring after they have lost their parent. Linux only. */
export function processesIn(folder) {
  if (process.platform !== "linux") return [];
  const worksThere = (pid) => {
    try {
      return readlinkSync(`/proc/${pid}/cwd`) === folder;
    } catch {
      // It has ended, or is another user's.
      return false;
    }
  };
  return readdirSync("/proc")
    .map(Number)
    .filter((pid) => pid && worksThere(pid));
}
