// The plans that calls were put up with. They belong to the set, so that an adapter built for a later request finds them.
import { checkArgument } from "../../options/check.js";
import { string } from "../../options/rules.js";
import type { ToolPlan, ToolSet } from "../../tools/types.js";
import { checkSet } from "../options.js";

// No SDK tells a tool that its call was denied or given up, so the oldest have to go. Such a call then counts as unasked.
const MAX_PINS = 1000;
const MAX_CHARS = 32_000_000;

export interface Pin {
  /** As the model gave it. Some providers use an id again, so the id alone does not tell a call. */
  input: unknown;
  plan: ToolPlan;
  /** The plan is before the user. Otherwise it needed no approval. */
  isAsked: boolean;
}

export class Pins {
  /** As JSON, which gives each a size, and each reader a copy. */
  #byId = new Map<string, string>();
  #chars = 0;

  get(callId: string): Pin | undefined {
    const json = this.#byId.get(callId);
    return json === undefined ? undefined : (JSON.parse(json) as Pin);
  }

  set(callId: string, pin: Pin): void {
    const json = JSON.stringify(pin);
    this.delete(callId);
    for (const oldest of this.#byId.keys()) {
      if (this.#byId.size < MAX_PINS && this.#chars + json.length <= MAX_CHARS) break;
      this.delete(oldest);
    }
    this.#byId.set(callId, json);
    this.#chars += json.length;
  }

  delete(callId: string): void {
    this.#chars -= this.#byId.get(callId)?.length ?? 0;
    this.#byId.delete(callId);
  }
}

const bySet = new WeakMap<object, Pins>();

/** By `tools`, which a copy of the set shares. */
export function pinsOf({ tools }: ToolSet): Pins {
  if (!bySet.has(tools)) bySet.set(tools, new Pins());
  return bySet.get(tools)!;
}

/** The plan of a call that waits for approval. It is what will run, so show this one. */
export function pendingPlan(set: ToolSet, callId: string): ToolPlan | undefined {
  const pin = pinsOf(checkSet(set)).get(checkArgument("callId", string, callId));
  return pin?.isAsked ? pin.plan : undefined;
}
