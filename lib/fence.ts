// Gives a fence to every call that some work makes, so that none can be forgotten. `crates/base/src/fence.rs` has its meaning.
import type { AsyncLocalStorage } from "node:async_hooks";
import type { NativeFence } from "./binding.js";
import { native } from "./native.js";

/** Each bundle has a copy of this file, and all have the same addon. */
const FENCES = Symbol.for("agent-natives.fences");
const shared = native.Call as { [FENCES]?: AsyncLocalStorage<NativeFence | undefined> };

export const currentFence = (): NativeFence | undefined => shared[FENCES]?.getStore();

export function withinFence<T>(fence: NativeFence, work: () => T): T {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- only a set of tools with a sandbox needs it
  const hooks = require("node:async_hooks") as typeof import("node:async_hooks");
  return (shared[FENCES] ??= new hooks.AsyncLocalStorage()).run(fence, work);
}

/** For the host's own code, whose calls are its own business. */
export const outsideFence = <T>(work: () => T): T => (currentFence() ? shared[FENCES]!.run(undefined, work) : work());
