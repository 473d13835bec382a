// The one way through which every call of every tool goes:
//
//     read the input → plan → take a turn → confine → approve → check → hold → run → record the step → fit the text
//
// Paths are confined inside the turn, because an earlier call may make or change a link. Other calls go on while the host
// thinks, so an approved call is planned again in its turn, and runs only if that comes out the same.
import { resolve } from "node:path";
import type { Turn } from "../../queue.js";
import { beginUndo, beginWrites } from "../steps/recorder.js";
import type { Recording } from "../steps/recording.js";
import type { ToolCallOptions, ToolPlan, ToolResult } from "../types.js";
import { ask, checkUnchanged } from "./approval.js";
import { confine } from "./confine.js";
import { codeOf, Refusal, ToolError } from "./failure.js";
import { planForHost } from "./host-plan.js";
import { withNotes } from "./output.js";
import type { PendingWrite } from "./pending-writes.js";
import type { FullPlan, Plan } from "./plan.js";
import { harmless, reportProgress } from "./progress.js";
import { toResult, type Outcome } from "./result.js";
import { NESTED_TURN, type Session } from "./session.js";
import { anyOf, unlessStopped } from "./stopping.js";
import type { Context, RunContext, ToolDefinition } from "./tool.js";

/** How often a file tool starts again because someone wrote a file between its check and its write. */
const MAX_ATTEMPTS = 5;
/** How long a stopped call waits for its step. After that the step is recorded behind it. */
const RECORDING_GRACE_MS = 250;
/** A rule answers within this time, and its calls keep their order. A person does not, and other calls go ahead. */
const RULE_MS = 100;

const changesAnything = ({ command, isUnbounded }: Plan): boolean => command !== undefined || isUnbounded === true;

const needsTurn = (plan: Plan): boolean =>
  plan.writes !== undefined || plan.usesHistory !== undefined || changesAnything(plan);

async function planOf(tool: ToolDefinition, given: object, context: Context): Promise<FullPlan> {
  const plan = await tool.plan(given, context);
  return { ...plan, input: plan.input ?? given };
}

/** What a host is told of a call, with `input` as the tool has read it. */
async function foresee(tool: ToolDefinition, input: object, context: Context): Promise<ToolPlan> {
  const plan = await planOf(tool, input, context);
  return planForHost(tool, plan, await confine(plan, context));
}

/** `undefined` for a call that changes nothing. */
function hold(tool: ToolDefinition, plan: Plan, context: RunContext): Promise<Recording> | undefined {
  const label = [tool.name, plan.subject].filter(Boolean).join(" ");
  if (changesAnything(plan)) {
    // A write in an ignored folder is seen if the command mentions that.
    const folders = context.writes.map(({ path }) => `${context.session.workspace.relative(path)}/`);
    return context.session.commandRecorder.begin(label, [plan.command ?? [], folders].flat().join(" "), context);
  }
  if (plan.usesHistory === "undoes") return beginUndo(context);
  if (plan.writes && !plan.isDryRun) return beginWrites(label, context);
  return undefined;
}

class ToolCall {
  #turn: Turn;
  #deadline: number;
  /** What the host agreed to before it made the call. */
  #approvedEarlier: ToolPlan | undefined;
  readonly #earlierWrites: PendingWrite[];
  readonly #ownWrite: PendingWrite | undefined;
  /** They end the text, whatever the outcome. */
  readonly #remarks: (string | false | undefined)[] = [];

  constructor(
    private readonly tool: ToolDefinition,
    private readonly session: Session,
  ) {
    // Taken before any wait, so that calls that are made together run in their order.
    this.#turn = session.writeQueue.reserve();
    this.#deadline = performance.now() + session.maxWaitMs;
    this.#earlierWrites = session.pendingWrites.all;
    this.#ownWrite = tool.isFileTool ? session.pendingWrites.add(tool.name) : undefined;
  }

  async run(given: unknown, readOptions: () => ToolCallOptions): Promise<ToolResult> {
    const { session } = this;
    const cleanups = [(): void => this.#ownWrite?.end(), (): void => this.#turn.release()];
    let [signal, outcome]: [AbortSignal, Outcome?] = [session.closing];
    try {
      const options = readOptions();
      const { input, ignored } = this.tool.readInput(given);
      const [stop, { report, end }] = [anyOf(session.closing, options.signal), reportProgress(options.onProgress)];
      cleanups.push(stop.dispose, end);
      [signal, this.#approvedEarlier] = [stop.signal, options.approved];
      this.#remarks.push(ignored);
      signal.throwIfAborted();
      outcome = await this.#act(input, {
        session,
        signal,
        maxChars: session.maxOutputChars,
        // A call that has waited for its turn still gets a moment.
        timeLeftMs: () => Math.max(Math.min(1000, session.maxWaitMs), this.#deadline - performance.now()),
        report,
        onOutput: harmless(options.onOutput),
      });
    } catch (error) {
      outcome = { error };
    } finally {
      for (const cleanup of cleanups) cleanup();
    }
    return toResult(outcome, this.#remarks, session, signal);
  }

  /** The plan as it is once the calls before this one have run, if it has to wait for them. */
  async #planInTurn(given: object, context: Context): Promise<FullPlan> {
    const { tool, session } = this;
    const { ready } = this.#turn;
    // Such a call would wait for the one that waits for it.
    const isNested = session.isInsideTurn;
    const early = ready && tool.plansInTurn && !isNested ? undefined : await planOf(tool, given, context);
    if (early && needsTurn(early) && isNested) throw new ToolError(NESTED_TURN);
    const waits = ready !== undefined && (!early || needsTurn(early));
    if (waits) await unlessStopped(ready, context.signal);
    const plan = early && !waits ? early : await planOf(tool, given, context);
    if (needsTurn(plan)) await session.commandRecorder.finishLast(context);
    else this.#turn.release();
    return plan;
  }

  /** A call that builds on one which is before a person would fail or miss a file, so it waits for that one's end. */
  async #waitForBasis(plan: FullPlan, given: object, context: Context): Promise<FullPlan> {
    const { tool, session } = this;
    if (!this.#ownWrite) return plan;
    const pathsOf = ({ writes = [] }: Plan): string[] => writes.map(({ path }) => session.workspace.absolute(path));
    this.#ownWrite.paths = pathsOf(plan);
    const basis = plan.searched
      ? session.pendingWrites.within(plan.searched, this.#earlierWrites)
      : session.pendingWrites.at(this.#ownWrite.paths, this.#earlierWrites);
    const wouldFail = (): Promise<boolean> =>
      foresee(tool, given, context).then(
        ({ error }) => error !== undefined,
        () => true,
      );
    if (basis.length === 0 || !(plan.searched || (await wouldFail()))) return plan;
    this.#ownWrite.mayWriteIn = plan.searched;
    this.#turn.release();
    await unlessStopped(Promise.all(basis.map(({ done }) => done)), context.signal);
    this.#turn = session.writeQueue.reserve();
    const next = await this.#planInTurn(given, context);
    [this.#ownWrite.paths, this.#ownWrite.mayWriteIn] = [pathsOf(next), undefined];
    return next;
  }

  /** No time limit runs meanwhile. */
  async #ask(plan: ToolPlan, context: Context): Promise<void> {
    const began = performance.now();
    await ask(plan, context);
    this.#deadline += performance.now() - began;
  }

  /** Resolves to what the host has agreed to, once the call has a place in the queue again. */
  async #getApproval(plan: FullPlan, context: Context): Promise<ToolPlan> {
    const confined = await confine(plan, context);
    const shown = await planForHost(this.tool, plan, confined);
    if (this.#approvedEarlier) checkUnchanged(this.#approvedEarlier, shown, context);
    // Nobody is asked about a write that would be refused anyway.
    await this.session.knowledge.check(confined.writes);
    let hasTurn = needsTurn(plan);
    const stepAside = setTimeout(() => {
      hasTurn = false;
      this.#turn.release();
    }, RULE_MS);
    await this.#ask(shown, context).finally(() => clearTimeout(stepAside));
    this.#turn = hasTurn ? { ...this.#turn, ready: undefined } : this.session.writeQueue.reserve();
    return shown;
  }

  /** Lets the call go ahead if it is still the one that was approved. */
  async #admit(approved: ToolPlan, plan: FullPlan, context: RunContext): Promise<RunContext["approval"]> {
    const now = await planForHost(this.tool, plan, context);
    checkUnchanged(approved, now, context);
    if (now.error !== undefined) throw new ToolError(now.error);
    return {
      reads: now.reads.map((path) => resolve(this.session.workspace.root, path)),
      extend: async (input, why) => {
        if (this.#approvedEarlier) throw new Refusal("stale", `${why}, which needs a call of its own.`);
        await this.#ask(await foresee(this.tool, input, context), context).catch((error: unknown) => {
          throw error instanceof Refusal ? new Refusal(error.kind, `${why}. ${error.message}`) : error;
        });
      },
    };
  }

  async #act(given: object, context: Context): Promise<Outcome> {
    const [{ tool, session }, { signal }] = [this, context];
    let [plan, approved] = [await this.#planInTurn(given, context), this.#approvedEarlier];
    const readsFiles = Boolean(plan.reads?.length || plan.mayRead?.length) && !plan.writes;
    if (readsFiles) await session.pendingWrites.waitFor(this.#earlierWrites, signal);
    if (session.settings.approvers.length > 0) {
      approved = await this.#getApproval(await this.#waitForBasis(plan, given, context), context);
      plan = await this.#planInTurn(given, context);
    }
    if (readsFiles || plan.searched || changesAnything(plan))
      this.#remarks.push(session.pendingWrites.noteOn(this.#earlierWrites));
    const maxChars = context.maxChars - withNotes("\n", ...this.#remarks).length + 1;
    for (let attempt = 1; ; attempt++) {
      const runContext = await confine(plan, { ...context, maxChars });
      runContext.approval = approved && (await this.#admit(approved, plan, runContext));
      await session.knowledge.check(runContext.writes);
      const recording = await hold(tool, plan, runContext);
      const outcome: Outcome = {};
      try {
        signal.throwIfAborted();
        const run = () => tool.run(plan.input, { ...runContext, hasTurn: needsTurn(plan) });
        const reply = await session.fenced(run, runContext.writes);
        outcome.reply = { ...reply, text: withNotes(reply.text, ...runContext.reads.map(({ note }) => note)) };
      } catch (error) {
        outcome.error = error;
      }
      if (!recording) return outcome;
      const recorded = (session.lastRecording = recording.end(outcome.reply));
      const startsAgain = codeOf(outcome.error) === "ERR_STALE" && attempt < MAX_ATTEMPTS && !signal.aborted;
      if (!startsAgain) {
        this.#ownWrite?.end();
        this.#turn.release(recorded);
      }
      // A call that has done its work is past stopping.
      const step = await unlessStopped(recorded, signal, RECORDING_GRACE_MS).catch(() => undefined);
      if (!startsAgain) return { ...outcome, step };
    }
  }
}

/** A failure is a result too, also one that `readOptions` throws. */
export function callTool(
  tool: ToolDefinition,
  session: Session,
  given: unknown,
  readOptions: () => ToolCallOptions,
): Promise<ToolResult> {
  return session.track(session.fenced(() => new ToolCall(tool, session).run(given, readOptions)));
}

/** It takes no turn, so it describes the files as they are now. */
export function planTool(
  tool: ToolDefinition,
  session: Session,
  given: unknown,
  signal?: AbortSignal,
): Promise<ToolPlan> {
  return session.forHost(signal, (scope) => foresee(tool, tool.readInput(given).input, { ...scope, session }));
}
