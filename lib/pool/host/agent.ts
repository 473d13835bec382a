import { codedError } from "../../errors.js";
import { afterDelay } from "../../triggers.js";
import type { Report } from "../protocol.js";
import type { AgentStats, PoolMessage } from "../types.js";
import type { Packed } from "../values.js";
import { Child, type PoolContext } from "./child.js";

const FIRST_PAUSE_MS = 100;
const MAX_PAUSE_MS = 30_000;
const MAX_KEPT_MESSAGES = 10_000;

export interface AgentSpec {
  name: string;
  file: string;
  args: Packed;
  keepAlive: boolean;
  killGraceMs: number;
  afterTimeoutMs: number;
}

/** A named process, and each one that takes its place. */
export class Agent {
  child: Child | undefined;
  /** Resolves when it has ended for good. */
  readonly ended: Promise<void>;
  #onEnded = (): void => {};
  #state: AgentStats["state"] = "starting";
  #restarts = 0;
  #error: Error | undefined;
  #pauseMs = FIRST_PAUSE_MS;
  #cancelTimer = (): void => {};
  readonly #kept: PoolMessage[] = [];

  constructor(
    readonly spec: AgentSpec,
    private readonly context: PoolContext,
  ) {
    this.ended = new Promise((resolve) => (this.#onEnded = resolve));
    this.#start();
  }

  stats(): AgentStats {
    const reported = this.child?.stats() ?? { pid: undefined, progress: undefined, memoryBytes: undefined };
    return { name: this.spec.name, state: this.#state, restarts: this.#restarts, error: this.#error, ...reported };
  }

  send(message: PoolMessage): void {
    if (this.#state === "running" || this.#state === "leaving") return this.child?.send(message);
    if (this.#kept.length >= MAX_KEPT_MESSAGES) {
      const why = `${MAX_KEPT_MESSAGES} messages already wait for it to start`;
      throw codedError("ERR_LIMIT", `Failed to send to the agent "${this.spec.name}": ${why}`);
    }
    this.#kept.push(message);
  }

  /** One that is starting still gets its messages, and then its `after()`. */
  end(force: boolean): Promise<void> {
    if (force) this.child?.kill();
    if (this.#state === "leaving") return this.ended;
    const wasRunning = this.#state === "running";
    this.#state = "leaving";
    this.#cancelTimer();
    if (wasRunning) this.child?.send({ type: "end", $pool: "exit" });
    if (this.child) this.#after(this.spec.killGraceMs + this.spec.afterTimeoutMs, () => this.child?.kill());
    else this.#onEnded();
    return this.ended;
  }

  #after(ms: number, act: () => void): void {
    this.#cancelTimer = afterDelay(ms, false, () => (act(), true));
  }

  #start(): void {
    const { file, args, killGraceMs } = this.spec;
    const startedAt = performance.now();
    this.#state = "starting";
    const child = new Child(this.context, {
      onReport: (report) => this.#onReport(child, report),
      onExit: (error, { fatal }) => this.#onExit(child, error, fatal, performance.now() - startedAt),
    });
    child.send({ type: "task", $pool: "serve", file, args, graceMs: killGraceMs });
    this.child = child;
  }

  #onReport(child: Child, report: Report): void {
    if (report.$pool !== "listening") return;
    for (const message of this.#kept.splice(0)) child.send(message);
    if (this.#state === "leaving") child.send({ type: "end", $pool: "exit" });
    else this.#state = "running";
  }

  #onExit(child: Child, error: Error, fatal: boolean, lifeMs: number): void {
    this.child = undefined;
    const expected = this.#state === "leaving";
    if (expected) {
      this.#cancelTimer();
      this.#onEnded();
    } else {
      if (lifeMs >= MAX_PAUSE_MS) this.#pauseMs = FIRST_PAUSE_MS;
      this.#after(this.#pauseMs, () => this.#start());
      this.#pauseMs = Math.min(this.#pauseMs * 2, MAX_PAUSE_MS);
      this.#state = "waiting";
      this.#error = error;
      this.#restarts++;
    }
    if (fatal || !expected) this.context.warn(error, child);
  }
}
