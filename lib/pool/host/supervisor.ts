// A pool's workers and agents together: the messages between them, and how long they keep the host alive.
import { EventEmitter } from "node:events";
import { CALL, withCall, type Call, type CallOptions } from "../../call.js";
import { codedError, invalidType } from "../../errors.js";
import { checkOptions } from "../../options/check.js";
import {
  AGENT,
  POOL_CLOSE,
  POOL_TASK,
  type AgentOptions,
  type PoolCloseOptions,
  type PoolRunOptions,
  type PoolTask,
  type ProcessPoolOptions,
} from "../options.js";
import { packMessage, route, unpackMessage } from "../protocol.js";
import type * as Public from "../types.js";
import { Agent } from "./agent.js";
import type { Child, PoolContext } from "./child.js";
import { closedError, Dispatcher } from "./dispatcher.js";
import { forker } from "./fork.js";
import { runTask } from "./run.js";
import { StartWatch } from "./start-watch.js";
import { packArgs } from "./tasks.js";
import { findWorkerFile } from "./worker-file.js";

const DAY_MS = 86_400_000;

type StartWait = (onStop: (act: () => void) => void) => Promise<unknown>;

export class Supervisor {
  readonly messageEvent: Public.MessageEvents = new EventEmitter();
  readonly dispatcher: Dispatcher;
  readonly #context: PoolContext;
  readonly #agents = new Map<string, Agent>();
  /** Each is called on every change, by a call that waits for some state. */
  readonly #waiters = new Set<() => void>();
  #keepAlive: NodeJS.Timeout | undefined;

  constructor(options: ProcessPoolOptions, onFailure: (task: Public.FailedTask) => void) {
    this.#context = {
      fork: forker(options),
      starts: new StartWatch(options),
      emit: (message, from) => route(this.messageEvent, message, from.worker),
      relay: (message, agent, from) => this.#relay(message, agent, from),
      warn: (error, from) => this.#warn(error, from),
    };
    this.dispatcher = new Dispatcher(options, this.#context, {
      onFailure,
      onChange: () => this.#onChange(),
      isHeard: (type) => this.messageEvent.listenerCount(type) > 0,
    });
  }

  addTask(task: PoolTask): void {
    const { timeoutMs, signal, cancelOnCtrlC, onProgress } = (task ?? {}) as PoolRunOptions;
    if ((timeoutMs ?? signal ?? cancelOnCtrlC ?? onProgress) != null) {
      const why = "timeoutMs, signal, cancelOnCtrlC and onProgress are options of run()";
      throw codedError("ERR_INVALID_ARG_VALUE", `Invalid task: ${why}`);
    }
    this.dispatcher.add(checkOptions(POOL_TASK, task));
  }

  run(options: PoolRunOptions): Promise<unknown> {
    return runTask(this.dispatcher, options);
  }

  stats(): Public.PoolStats {
    return { ...this.dispatcher.stats(), agents: Array.from(this.#agents.values(), (agent) => agent.stats()) };
  }

  async check(options: CallOptions): Promise<Public.PoolStats> {
    await this.#waitFor(options, () => {
      const agents = [...this.#agents.values()].flatMap((agent) => agent.child ?? []);
      return Promise.all([...this.dispatcher.children(), ...agents].map((child) => child.check()));
    });
    return this.stats();
  }

  broadcast(given: unknown): void {
    const message = unpackMessage(packMessage(given));
    for (const child of this.dispatcher.children()) child.send(message);
    for (const agent of this.#agents.values()) agent.send(message);
  }

  addAgent(name: string, options: AgentOptions): void {
    if (typeof name !== "string") throw invalidType("name", "a string", name);
    options = checkOptions(AGENT, options);
    if (this.dispatcher.closed) throw closedError("add an agent");
    if (this.#agents.has(name)) throw codedError("ERR_DUPLICATE_ID", `Failed to add an agent: one is named "${name}"`);
    const { killGraceMs, afterTimeoutMs } = this.dispatcher.scheduler;
    const [file, args] = [findWorkerFile(options.executableFilePath), packArgs(options)];
    const spec = { name, file, args, keepAlive: options.keepAlive ?? true, killGraceMs, afterTimeoutMs };
    const agent = new Agent(spec, this.#context);
    this.#agents.set(name, agent);
    void agent.ended.then(() => {
      this.#agents.delete(name);
      this.#onChange();
    });
    this.#onChange();
  }

  sendToAgent(name: string, message: unknown): void {
    this.#agent(name).send(unpackMessage(packMessage(message)));
  }

  removeAgent(name: string, options: CallOptions): Promise<void> {
    return this.#waitFor(options, (onStop) => {
      const agent = this.#agent(name);
      onStop(() => void agent.end(true));
      return agent.end(false);
    });
  }

  idle(options: CallOptions): Promise<void> {
    return this.#waitFor(options, (onStop) => this.#until(() => this.dispatcher.tasks.size === 0, onStop));
  }

  close(options: PoolCloseOptions): Promise<void> {
    return withCall(POOL_CLOSE, options, (call, { force = false }) => {
      this.#beginClosing(force);
      return this.#wait(call, (onStop) => {
        onStop(() => this.#beginClosing(true));
        return this.#until(() => !this.#hasWorkers() && this.#agents.size === 0, onStop);
      });
    });
  }

  #beginClosing(force: boolean): void {
    this.dispatcher.close(force);
    if (force) for (const agent of this.#agents.values()) void agent.end(true);
    this.#onChange();
  }

  #hasWorkers(): boolean {
    return this.dispatcher.tasks.size > 0 || this.dispatcher.children().length > 0;
  }

  #agent(name: string): Agent {
    if (typeof name !== "string") throw invalidType("name", "a string", name);
    const agent = this.#agents.get(name);
    if (!agent) throw codedError("ERR_UNKNOWN_AGENT", `Failed to reach an agent: none is named "${name}"`);
    return agent;
  }

  #relay(message: Public.PoolMessage, agent: string | undefined, from: Child): void {
    if (agent === undefined) {
      for (const child of this.dispatcher.children()) if (child !== from) child.send(message);
      return;
    }
    try {
      this.#agent(agent).send(message);
    } catch (error) {
      this.#warn(error as Error, from);
    }
  }

  #warn(error: Error, from: Child): void {
    if (!route(this.messageEvent, { type: "error", error }, from.worker)) process.emitWarning(error);
  }

  #waitFor(options: CallOptions, start: StartWait): Promise<void> {
    return withCall(CALL, options, (call) => this.#wait(call, start));
  }

  /** Keeps the host alive while it waits. */
  async #wait(call: Call, start: StartWait): Promise<void> {
    call.throwIfStopped();
    const keepAlive = setInterval(() => {}, DAY_MS);
    try {
      await call.until(start((act) => call.onStop(act)));
      if (call.stopped) throw call.abortError();
    } finally {
      clearInterval(keepAlive);
    }
  }

  #until(isReached: () => boolean, onStop: (act: () => void) => void): Promise<void> {
    return new Promise((resolve) => {
      const waiter = (): void => void (isReached() && this.#waiters.delete(waiter) && resolve());
      this.#waiters.add(waiter);
      onStop(() => this.#waiters.delete(waiter));
      waiter();
    });
  }

  #onChange(): void {
    const { closed, tasks } = this.dispatcher;
    const agents = [...this.#agents.values()];
    // Agents go last, as workers may send to them until their `after()` ends.
    if (closed && !this.#hasWorkers()) for (const agent of agents) void agent.end(false);
    if (tasks.size > 0 || agents.some((agent) => agent.spec.keepAlive)) {
      this.#keepAlive ??= setInterval(() => {}, DAY_MS);
    } else {
      clearInterval(this.#keepAlive);
      this.#keepAlive = undefined;
    }
    for (const waiter of this.#waiters) waiter();
  }
}
