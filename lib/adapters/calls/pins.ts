// The plans that calls were put up with, and the results of those that were approved. They belong to the set, so that
// an adapter built for a later request finds them.
import { createHash } from "node:crypto";
import { checkArgument } from "../../options/check.js";
import { string } from "../../options/rules.js";
import type { Tool, ToolPlan, ToolResult, ToolSet } from "../../tools/types.js";
import { checkSet } from "../options.js";
import { Recent } from "./recent.js";

export interface NamedCall {
  id: string;
  tool: Tool;
  /** As the model gave it. Some providers use an id again, so the id alone does not tell a call. */
  input: unknown;
}

export interface Pin {
  /** Absent if the call could not be planned. */
  plan?: ToolPlan;
  /** What `needsApproval` said. Absent if the SDK has not asked it. */
  isAsked?: boolean;
}

/** A database may give the keys of an input back in another order. */
function sortKeys(_: string, value: unknown): unknown {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

const keyOf = ({ id, tool, input }: NamedCall): string =>
  createHash("sha256")
    .update(JSON.stringify([id, tool.name, input], sortKeys))
    .digest("base64");

function charsOf(result: ToolResult): number {
  try {
    return JSON.stringify(result).length;
  } catch {
    // A host's own tool may have put anything in its details.
    return JSON.stringify(result.content).length;
  }
}

export class Pins {
  readonly #byId = new Recent<Pin & { key: string }>();
  readonly #results = new Recent<Promise<ToolResult>>();

  planOf(callId: string): ToolPlan | undefined {
    return this.#byId.get(callId)?.plan;
  }

  get(call: NamedCall): Pin | undefined {
    const pin = this.#byId.get(call.id);
    return pin?.key === keyOf(call) ? pin : undefined;
  }

  /** It is a new call, even if one just like it has run. */
  set(call: NamedCall, pin: Pin): void {
    const [key, json] = [keyOf(call), JSON.stringify(pin)];
    this.#results.delete(key);
    this.#byId.set(call.id, { ...(JSON.parse(json) as Pin), key }, json.length);
  }

  take(call: NamedCall): Pin | undefined {
    const pin = this.get(call);
    if (pin) this.#byId.delete(call.id);
    return pin;
  }

  resultOf(call: NamedCall): Promise<ToolResult> | undefined {
    return this.#results.get(keyOf(call));
  }

  /** From its start, as a request may come again while the first still runs. */
  async keepResult(call: NamedCall, running: Promise<ToolResult>): Promise<ToolResult> {
    const key = keyOf(call);
    this.#results.set(key, running, 0);
    const result = await running;
    if (this.#results.get(key) === running) this.#results.set(key, running, charsOf(result));
    return result;
  }
}

const bySet = new WeakMap<object, Pins>();

/** By `tools`, which a copy of the set shares. */
export function pinsOf({ tools }: ToolSet): Pins {
  if (!bySet.has(tools)) bySet.set(tools, new Pins());
  return bySet.get(tools)!;
}

/** The plan of a call that waits for approval. It is what will run, so show this one. For a fork's call, pass the fork. */
export function pendingPlan(set: ToolSet, callId: string): ToolPlan | undefined {
  return structuredClone(pinsOf(checkSet(set)).planOf(checkArgument("callId", string, callId)));
}
