import { once } from "node:events";
import { Worker } from "agent-natives";

export default class extends Worker {
  async run({ n, hold, fail }) {
    const released = hold && once(this.messageEvent, "release", { signal: this.signal });
    process.send({ type: "started", pid: process.pid });
    this.reportProgress({ of: n });
    await released;
    if (fail) throw new Error(fail);
    return n * 2;
  }
}
