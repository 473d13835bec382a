import type { MessageEvents } from "./types.js";

/** What a `Worker` instance has of the process around it. */
export interface Link {
  readonly messageEvent: MessageEvents;
  readonly signal: AbortSignal;
  relay(message: unknown, agent?: string): void;
  reportProgress(progress: unknown): void;
}

/** A global, because the worker's file may load another copy of this package than the host did. */
export const CURRENT_LINK = Symbol.for("agent-natives.pool.link");
export const linkHolder = globalThis as { [CURRENT_LINK]?: Link };
