// Between an SDK's question "does this need approval?" and its "run it": what runs is what was approved, or needs none.
import { isDeepStrictEqual } from "node:util";
import { SerialQueue, type Turn } from "../../queue.js";
import type { ToolCallOptions, ToolPlan, ToolResult, ToolSet } from "../../tools/types.js";
import type { ApprovalOptions, ListenerOptions } from "../types.js";
import { withListeners } from "./listen.js";
import { pinsOf, type NamedCall, type Pins } from "./pins.js";

const UNASKED =
  "Nothing was done: what this call would do now has not been approved. Repeat it, and the user will be asked.";
const WAVED_THROUGH =
  "Nothing was done: this call needs approval, and the host's toolApproval kept the user from being asked. Do not repeat it: tell the user.";
const BEYOND_CONSENT =
  "Nothing was done: the user has approved all commands, so nobody is asked about allow. Do not repeat it: tell the user what you need.";
const LOST =
  "This call was not started now, as the plan that was approved is lost. It may have run in an earlier request. Do not repeat it: tell the user that the host has to keep its tool set between requests, or give storedPlan.";

export interface ModelCall extends NamedCall {
  /** The same object for the calls of one reply. */
  batch: object;
  /** The user's yes, if the SDK has one: to this call, or to all calls of the tool. */
  consent?: "call" | "tool";
  /** For an SDK that resumes with some calls unanswered, and puts those up again. */
  isAnswered?: () => boolean;
}

class Batch {
  readonly asking = new SerialQueue();
  readonly running = new SerialQueue();
  /** The calls that have yet to start, in the model's order. */
  readonly waiting = new Map<string, { call: ModelCall; pinned?: Promise<void> }>();
}

function failure(text: string, details: ToolResult["details"] = {}): ToolResult {
  return { content: [{ type: "text", text }], isError: true, details };
}

const refusal = (text: string): ToolResult => failure(text, { refused: "stale" });

/** An edit of a file that an earlier call is about to make has `error`, and yet may come to write. */
const mayChangeFiles = (plan: ToolPlan): boolean =>
  plan.error !== undefined || (!plan.readOnly && (plan.writes.length > 0 || plan.command !== undefined));

export class Gate {
  readonly #pins: Pins;
  readonly #batches = new WeakMap<object, Batch>();

  constructor(
    set: ToolSet,
    private readonly options: ApprovalOptions & ListenerOptions,
  ) {
    this.#pins = pinsOf(set);
  }

  /** Keeps what the call would do now, in case the user is asked about it. It plans a call once. */
  pin(call: ModelCall, signal?: AbortSignal): Promise<void> {
    const { asking, waiting } = this.#batchOf(call);
    const known = waiting.get(call.id);
    if (known?.pinned && isDeepStrictEqual(known.call.input, call.input)) return known.pinned;
    const pinned = asking.run(() => this.#plan(call, signal));
    waiting.set(call.id, { call, pinned });
    return pinned;
  }

  /** Whether the user has to be asked. It rejects if the host's `needsApproval` throws. */
  async ask(call: ModelCall): Promise<boolean> {
    const { asking, waiting } = this.#batchOf(call);
    // An SDK asks again on resuming. A plan made now would be one that the user has not seen.
    if (call.consent) {
      waiting.set(call.id, { call });
      return true;
    }
    const pinned = this.pin(call);
    // One SDK starts each call as soon as it has the answer, so the answers have to come in the model's order.
    return asking.run(async () => {
      await pinned;
      const pin = this.#pins.get(call);
      // With no plan there is nothing to ask about. The call gets another try when it is run.
      if (!pin?.plan) return false;
      return (pin.isAsked ||= await this.#needsApproval(pin.plan, call));
    });
  }

  /** It never rejects. */
  run(call: ModelCall, signal: AbortSignal | undefined): Promise<ToolResult> {
    const { waiting } = this.#batchOf(call);
    const place = [...waiting.keys()].indexOf(call.id);
    // A call that a yes to its whole tool lets through is not put up, so its place is not known.
    const others = [...waiting.values()].slice(0, place < 0 ? undefined : place).map(({ call }) => call);
    // A yes to all calls does not stretch a plan that the user has seen.
    const isApproved = call.consent === "call" || (call.consent === "tool" && place >= 0);
    waiting.delete(call.id);
    return withListeners(this.options, { id: call.id, tool: call.tool.name }, async (listeners) => {
      const result = await this.#runInTurn(call, isApproved, { ...listeners, signal });
      const overtaken = new Set(others.filter((other) => this.#holdsChange(other)).map(({ tool }) => tool.name));
      if (overtaken.size === 0 || result.details.refused) return result;
      const [{ text }, ...images] = result.content;
      const note = `[This ran before your ${place < 0 ? "" : "earlier "}call of ${[...overtaken].join(", ")}, which had no approval yet]`;
      return { ...result, content: [{ type: "text", text: text ? `${text}\n${note}` : note }, ...images] };
    });
  }

  #batchOf({ batch }: ModelCall): Batch {
    if (!this.#batches.has(batch)) this.#batches.set(batch, new Batch());
    return this.#batches.get(batch)!;
  }

  /** The call would change something, and is held back for an answer. */
  #holdsChange(call: ModelCall): boolean {
    if (call.consent || call.isAnswered?.() || !this.#batchOf(call).waiting.has(call.id)) return false;
    const pin = this.#pins.get(call);
    return pin?.plan?.readOnly === false && pin.isAsked !== false;
  }

  async #needsApproval(plan: ToolPlan, { id, tool }: ModelCall): Promise<boolean> {
    const { needsApproval } = this.options;
    if (!needsApproval) return false;
    // A rule that finds a command harmless may know nothing of `allow`, which outlasts the command.
    return (await needsApproval(structuredClone(plan), { id, tool: tool.name })) !== false || plan.allow !== undefined;
  }

  /** A call that is put up again keeps its plan even if that is stale, as the user may answer the first question. */
  async #plan(call: ModelCall, signal: AbortSignal | undefined): Promise<void> {
    const mayBeShown = call.isAnswered !== undefined;
    if (mayBeShown && this.#pins.get(call)?.isAsked) return;
    const plan = await call.tool.plan(call.input, { signal }).catch(() => undefined);
    const stored = mayBeShown ? await this.options.storedPlan?.(call.id) : undefined;
    const isShown = stored && stored.tool === plan?.tool && isDeepStrictEqual(stored.input, plan.input);
    this.#pins.set(call, isShown ? { plan: stored, isAsked: true } : { plan });
  }

  async #runInTurn(call: ModelCall, isApproved: boolean, options: ToolCallOptions): Promise<ToolResult> {
    if (!isApproved && !this.options.needsApproval) {
      this.#pins.take(call);
      return call.tool.call(call.input, options);
    }
    // A call that has to be planned again would lose its place in the set's own queue.
    const turn = this.#batchOf(call).running.reserve();
    try {
      await turn.ready;
      return await (isApproved ? this.#runApproved(call, options, turn) : this.#runUnasked(call, options, turn));
    } catch (error) {
      // The call has no plan, or one of the host's functions has thrown.
      return failure(error instanceof Error ? error.message : String(error));
    } finally {
      turn.release();
    }
  }

  #runAs(approved: ToolPlan, { tool, input }: ModelCall, options: ToolCallOptions, turn: Turn): Promise<ToolResult> {
    const running = tool.call(input, { ...options, approved });
    if (!mayChangeFiles(approved)) turn.release();
    return running;
  }

  /** An approval is good for one run. A host sends it again when the provider has failed after that. */
  async #runApproved(call: ModelCall, options: ToolCallOptions, turn: Turn): Promise<ToolResult> {
    const stored = this.#pins.resultOf(call) ? undefined : await this.options.storedPlan?.(call.id);
    const earlier = this.#pins.resultOf(call);
    if (earlier) return earlier;
    const pin = this.#pins.take(call);
    const agreed = stored ?? pin?.plan;
    if (agreed) return this.#pins.keepResult(call, this.#runAs(agreed, call, options, turn));
    // If it never had a plan, the model needs to hear why.
    await call.tool.plan(call.input, { signal: options.signal });
    return refusal(pin ? UNASKED : LOST);
  }

  async #runUnasked(call: ModelCall, options: ToolCallOptions, turn: Turn): Promise<ToolResult> {
    const pin = this.#pins.take(call);
    if (pin?.plan && (pin.isAsked ?? (await this.#needsApproval(pin.plan, call)))) return refusal(WAVED_THROUGH);
    const first = pin?.plan && (await this.#runAs(pin.plan, call, options, turn));
    if (first && first.details.refused !== "stale") return first;

    const plan = await call.tool.plan(call.input, { signal: options.signal });
    if (first && isDeepStrictEqual(plan, pin.plan)) return first;
    // A yes to all commands is none to a wider sandbox, and the SDK would not ask about a repeat either.
    if (call.consent === "tool" && plan.allow) return refusal(BEYOND_CONSENT);
    const mayRun = call.consent === "tool" || !(await this.#needsApproval(plan, call));
    return mayRun ? this.#runAs(plan, call, options, turn) : refusal(UNASKED);
  }
}
