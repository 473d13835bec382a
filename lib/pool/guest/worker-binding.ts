// A kind while it is bound to this process: its instance, from `before()` to `after()`.
import { CURRENT_LINK, linkHolder, type Link } from "../link.js";
import { packMessage } from "../protocol.js";
import type { MessageEvents, PoolMessage } from "../types.js";
import { report, reportError } from "./channel.js";
import { Inbox } from "./inbox.js";
import { instantiate, type Instance } from "./load.js";
import { Progress } from "./progress.js";

export class WorkerBinding implements Link {
  readonly inbox = new Inbox(() => this.onListener?.());
  readonly progress = new Progress();
  onListener: (() => void) | undefined;
  /** Set once `before()` has succeeded. */
  instance: Instance | undefined;
  /** Whether a task or an agent is there for progress to belong to. */
  active = false;
  /** Made on first use, as most tasks never look. */
  #controller: AbortController | undefined;

  get messageEvent(): MessageEvents {
    return this.inbox.events;
  }

  get signal(): AbortSignal {
    return (this.#controller ??= new AbortController()).signal;
  }

  relay(message: unknown, agent?: string): void {
    const packed = packMessage(message);
    void report({ type: (message as PoolMessage).type, $pool: "relay", message: packed, agent });
  }

  reportProgress(progress: unknown): void {
    if (this.active) this.progress.set(progress);
  }

  beginAttempt(): void {
    this.active = true;
  }

  endAttempt(): void {
    this.progress.flush();
    this.active = false;
    this.#controller = undefined;
  }

  abort(reason: Error): void {
    (this.#controller ??= new AbortController()).abort(reason);
  }

  throwIfAborted(): void {
    this.#controller?.signal.throwIfAborted();
  }

  async bind(file: string): Promise<Instance> {
    linkHolder[CURRENT_LINK] = this;
    const instance = await instantiate(file);
    await instance.before?.();
    return (this.instance = instance);
  }

  /** Runs `after()`, at most once. Its error fails no task. */
  async unbind(): Promise<void> {
    const { instance } = this;
    this.instance = undefined;
    try {
      await instance?.after?.();
    } catch (error) {
      await reportError(error, false);
    }
  }
}
