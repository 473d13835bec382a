// A worker that does what its first argument names, and tells the host of each step of its life.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync } from "node:fs";
import { Worker } from "agent-natives";

const tell = (type, fields) => new Promise((resolve) => process.send({ type, pid: process.pid, ...fields }, resolve));

export default class Errand extends Worker {
  runs = 0;
  heard = [];

  async before() {
    await tell("before", { kind: this.constructor.name });
    this.messageEvent.on("note", (message) => this.heard.push(message.text));
    this.messageEvent.on("ping", (message, worker) => tell("pong", { message, workerId: worker.id }));
  }

  run(errand = "echo", ...args) {
    this.runs++;
    return this[errand](...args);
  }

  after() {
    return tell("after", { kind: this.constructor.name, runs: this.runs, heard: this.heard });
  }

  echo = (...args) => args;
  pid = () => process.pid;
  notes = () => this.heard;
  evaluate = (source) => new Function(`return (async () => { ${source} })()`).call(this);

  /** Runs until the host says `release`. */
  async hold() {
    const released = once(this.messageEvent, "release");
    await tell("started");
    await released;
    return process.pid;
  }

  async untilStopped() {
    const stopped = once(this.signal, "abort");
    await tell("started");
    await stopped;
    await tell("stopped", { reason: this.signal.reason.message });
  }

  async spin() {
    // Node itself ends a child on Windows, unless it is detached.
    const options = { stdio: "ignore", detached: process.platform === "win32" };
    await tell("started", { helper: spawn(process.execPath, ["-e", "setTimeout(() => {}, 6e5)"], options).pid });
    for (;;);
  }

  /** Leaves a line in a file, which no crash can take back. */
  mark(file, line) {
    appendFileSync(file, `${line}\n`);
    return line;
  }
}
