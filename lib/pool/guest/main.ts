// The script of every worker and agent process, in place of the host's own.
import cluster from "node:cluster";
import { native } from "../../native.js";
import { LIFELINE } from "../protocol.js";
import { report } from "./channel.js";
import { Guest } from "./guest.js";
import { unshareEphemeralPorts } from "./ports.js";

/** How long a process whose host is gone has for `after()`. */
const ORPHAN_GRACE_MS = 500;

const { worker } = cluster;
if (!worker) throw new Error("Only a ProcessPool starts this script");
native.followPoolHost(LIFELINE, ORPHAN_GRACE_MS);
unshareEphemeralPorts();

const guest = new Guest();
process.on("message", (message) => guest.receive(message));
process.on("uncaughtException", (error) => guest.crash(error));
process.on("unhandledRejection", (reason) => guest.crash(reason));

worker.once("disconnect", () => {
  // Otherwise `node:cluster` exits at once, before `after()`.
  worker.exitedAfterDisconnect = true;
  const exit = (): never => process.exit(0);
  setTimeout(exit, ORPHAN_GRACE_MS);
  guest.leave().then(exit, exit);
  // No host may be left to end what this process started.
  if (process.platform !== "win32") process.on("exit", () => process.kill(-process.pid, "SIGKILL"));
});

void report({ type: "status", $pool: "ready" });
