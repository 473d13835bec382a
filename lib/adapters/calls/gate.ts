// Between an SDK's question "does this need approval?" and its "run it": what runs is what was approved, or needs none.
import { isDeepStrictEqual } from "node:util";
import { SerialQueue, type Turn } from "../../queue.js";
import type { Tool, ToolCallOptions, ToolPlan, ToolResult, ToolSet } from "../../tools/types.js";
import { checkApproval } from "../options.js";
import type { ApprovalOptions, ListenerOptions } from "../types.js";
import { withListeners } from "./listen.js";
import { pinsOf, type Pins } from "./pins.js";

const UNASKED =
  "Nothing was done: what this call would do now has not been approved. Repeat it, and the user will be asked.";

export interface ModelCall {
  id: string;
  tool: Tool;
  input: unknown;
  /** The same object for the calls of one reply. */
  batch: object;
  /** The user's yes, if the SDK has one: to this call, or to all calls of the tool. */
  consent?: "call" | "tool";
}

function failure(text: string, details: ToolResult["details"] = {}): ToolResult {
  return { content: [{ type: "text", text }], isError: true, details };
}

/** An edit of a file that an earlier call is about to make has `error`, and yet may come to write. */
const mayChangeFiles = (plan: ToolPlan): boolean =>
  plan.error !== undefined || (!plan.readOnly && (plan.writes.length > 0 || plan.command !== undefined));

export class Gate {
  readonly #pins: Pins;
  readonly #queues = new WeakMap<object, { asking: SerialQueue; running: SerialQueue }>();

  constructor(
    set: ToolSet,
    private readonly options: ApprovalOptions & ListenerOptions,
  ) {
    checkApproval(options);
    this.#pins = pinsOf(set);
  }

  /** Whether the user has to be asked. It rejects if the host's `needsApproval` throws. */
  async ask(call: ModelCall): Promise<boolean> {
    // An SDK asks again on resuming. A plan made now would be one that the user has not seen.
    if (call.consent === "call") return true;
    // One SDK starts each call as soon as it has the answer, so the answers have to come in the model's order.
    return this.#queuesOf(call).asking.run(() => this.#pin(call));
  }

  /** It never rejects. */
  run(call: ModelCall, signal: AbortSignal | undefined): Promise<ToolResult> {
    const { id, tool, input } = call;
    return withListeners(this.options, { id, tool: tool.name }, async (listeners) => {
      const options = { ...listeners, signal };
      if (!this.options.needsApproval) return tool.call(input, { ...options, approved: this.#takePlan(call) });
      // A call that has to be planned again would lose its place in the set's own queue.
      const turn = this.#queuesOf(call).running.reserve();
      try {
        await turn.ready;
        return await this.#runApproved(call, options, turn);
      } catch (error) {
        // The call has no plan, or one of the host's functions has thrown.
        return failure(error instanceof Error ? error.message : String(error));
      } finally {
        turn.release();
      }
    });
  }

  #queuesOf({ batch }: ModelCall): { asking: SerialQueue; running: SerialQueue } {
    if (!this.#queues.has(batch)) this.#queues.set(batch, { asking: new SerialQueue(), running: new SerialQueue() });
    return this.#queues.get(batch)!;
  }

  async #needsApproval(plan: ToolPlan, { id, tool }: ModelCall): Promise<boolean> {
    return (await this.options.needsApproval?.(structuredClone(plan), { id, tool: tool.name })) !== false;
  }

  async #pin(call: ModelCall): Promise<boolean> {
    const { id, tool, input } = call;
    const earlier = this.#pins.get(id);
    const isPending = earlier?.isAsked && earlier.plan.tool === tool.name && isDeepStrictEqual(earlier.input, input);
    const shown = (await this.options.storedPlan?.(id)) ?? (isPending ? earlier.plan : undefined);
    if (shown?.tool === tool.name) {
      this.#pins.set(id, { input, plan: shown, isAsked: true });
      return true;
    }
    this.#pins.delete(id);
    // With no plan there is nothing to ask about. The call gets another try when it is run.
    const plan = await tool.plan(input).catch(() => undefined);
    if (!plan) return false;
    const isAsked = await this.#needsApproval(plan, call);
    this.#pins.set(id, { input, plan, isAsked });
    return isAsked;
  }

  /** An approval is good for one run. */
  #takePlan({ id, consent }: ModelCall): ToolPlan | undefined {
    const pin = this.#pins.get(id);
    this.#pins.delete(id);
    return consent || !pin?.isAsked ? pin?.plan : undefined;
  }

  async #runApproved(call: ModelCall, options: ToolCallOptions, turn: Turn): Promise<ToolResult> {
    const { id, tool, input, consent } = call;
    const runAs = (approved: ToolPlan): Promise<ToolResult> => {
      const running = tool.call(input, { ...options, approved });
      if (!mayChangeFiles(approved)) turn.release();
      return running;
    };
    const pinned = this.#takePlan(call);
    const agreed = (consent && (await this.options.storedPlan?.(id))) ?? pinned;
    const first = agreed && (await runAs(agreed));
    if (first && first.details.refused !== "stale") return first;

    const plan = await tool.plan(input, { signal: options.signal });
    if (first && isDeepStrictEqual(plan, agreed)) return first;
    // A yes to all calls does not stretch a plan that the user has seen.
    if ((consent === "tool" && !first) || !(await this.#needsApproval(plan, call))) return runAs(plan);
    return first && consent ? first : failure(UNASKED, { refused: "stale" });
  }
}
