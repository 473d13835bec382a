// The one way through which every call of every tool goes:
//
//     read the input → plan → take a turn → confine → check → hold → run → record the step → add notes → fit the text
//
// Paths are confined inside the turn, because an earlier call may make or change a link.
import { basename, dirname, join } from "node:path";
import type { Turn } from "../../queue.js";
import { stepLine } from "../steps/describe.js";
import { beginUndo, beginWrites } from "../steps/recorder.js";
import type { Step } from "../steps/history.js";
import type { Recording } from "../steps/recording.js";
import { existing, refuseTwins } from "./existing.js";
import { codeOf, describeFailure } from "./failure.js";
import { readInput, type Fields, type InputOf } from "./input.js";
import { withNotes } from "./output.js";
import type { Plan, Write } from "./plan.js";
import { reportProgress, type OnProgress } from "./progress.js";
import type { Reply } from "./reply.js";
import type { Session } from "./session.js";
import { onAbort, unlessStopped } from "./stopping.js";
import type { Context, RunContext, ToolDefinition } from "./tool.js";

/** How often a file tool starts again because someone wrote a file between its check and its write. */
const MAX_ATTEMPTS = 5;
/** How long a stopped call waits for its step. After that the step is recorded behind it. */
const RECORDING_GRACE_MS = 250;

/** What a call has come to. One that fails or is stopped can be a step too. */
interface Outcome {
  reply?: Reply;
  error?: unknown;
  step?: Step;
}

const needsTurn = ({ writes, command, usesHistory }: Plan): boolean =>
  writes !== undefined || command !== undefined || usesHistory !== undefined;

async function confine(plan: Plan, context: Context): Promise<{ reads: RunContext["reads"]; writes: Write[] }> {
  const { workspace } = context.session;
  const reads = await Promise.all((plan.reads ?? []).map((path) => existing(path, context)));
  const realPath = async ({ path, isExact }: Write): Promise<string> => {
    if (isExact) return join(await workspace.resolveForWriting(dirname(path)), basename(path));
    // A call writes the file that it reads, also if that is a lookalike.
    const read = reads[plan.reads?.indexOf(path) ?? -1];
    return workspace.resolveForWriting(read?.note ? workspace.show(read.path) : path);
  };
  const writes = await Promise.all(
    (plan.writes ?? []).map(async (write) => ({ ...write, path: await realPath(write) })),
  );
  await refuseTwins(
    writes.map(({ path }) => path),
    workspace,
  );
  return { writes, reads };
}

/** `undefined` for a call that changes nothing. */
function hold(tool: ToolDefinition, plan: Plan, context: RunContext): Promise<Recording> | undefined {
  const label = [tool.name, plan.subject].filter(Boolean).join(" ");
  if (plan.command !== undefined) return context.session.commandRecorder.begin(label, plan.command, context);
  if (plan.usesHistory === "undoes") return beginUndo(context);
  if (plan.writes && !plan.isDryRun) return beginWrites(label, context);
  return undefined;
}

async function act(tool: ToolDefinition, given: InputOf<Fields>, turn: Turn, context: Context): Promise<Outcome> {
  const { session, signal } = context;
  let plan = await tool.plan(given, context);
  if (!needsTurn(plan)) {
    turn.release();
  } else if (turn.ready) {
    await unlessStopped(turn.ready, signal);
    plan = await tool.plan(given, context);
  }
  if (needsTurn(plan)) await session.commandRecorder.finishLast(context);
  for (let attempt = 1; ; attempt++) {
    const { reads, writes } = await confine(plan, context);
    const notes = reads.map(({ note }) => note);
    const maxChars = Math.max(context.maxChars >> 1, context.maxChars - withNotes("\n", ...notes).length + 1);
    const runContext = { ...context, maxChars, reads, writes: await session.knowledge.check(writes, signal) };
    const recording = await hold(tool, plan, runContext);
    const outcome: Outcome = {};
    try {
      signal.throwIfAborted();
      const reply = await tool.run(plan.input ?? given, runContext);
      outcome.reply = { ...reply, text: withNotes(reply.text, ...notes) };
    } catch (error) {
      outcome.error = error;
    }
    if (!recording) return outcome;
    const recorded = recording.end(outcome.reply);
    const startsAgain = codeOf(outcome.error) === "ERR_STALE" && attempt < MAX_ATTEMPTS && !signal.aborted;
    if (!startsAgain) turn.release(recorded);
    // A call that has done its work is past stopping.
    const step = await unlessStopped(recorded, signal, RECORDING_GRACE_MS).catch(() => undefined);
    if (!startsAgain) return { ...outcome, step };
  }
}

/** A failure is a reply too, also one that `readOptions` throws. */
export async function callTool(
  tool: ToolDefinition,
  session: Session,
  given: unknown,
  readOptions: () => { signal?: AbortSignal; onProgress?: OnProgress },
): Promise<Reply> {
  // Taken before any wait, so that calls that are made together run in their order.
  const turn = session.writeQueue.reserve();
  const controller = new AbortController();
  const { signal } = controller;
  const cleanups = [(): void => turn.release()];
  let outcome: Outcome;
  let remark: string | undefined;
  try {
    const { signal: callerSignal, onProgress } = readOptions();
    const { input, ignored } = readInput(tool.input, given, { isStrict: !tool.readOnly });
    remark = ignored;
    for (const stop of [session.closing, ...(callerSignal ? [callerSignal] : [])]) {
      cleanups.push(onAbort(stop, () => controller.abort()));
    }
    signal.throwIfAborted();
    const { report, end } = reportProgress(onProgress);
    cleanups.push(end);
    const deadline = performance.now() + session.maxWaitMs;
    // A call that has waited for its turn still gets a moment.
    const timeLeftMs = (): number => Math.max(Math.min(1000, session.maxWaitMs), deadline - performance.now());
    const maxChars = session.maxOutputChars - withNotes("\n", remark).length + 1;
    outcome = await act(tool, input, turn, { session, signal, maxChars, timeLeftMs, report });
  } catch (error) {
    outcome = { error };
  } finally {
    for (const cleanup of cleanups) cleanup();
  }
  const stopped = signal.aborted && (session.closing.aborted ? "The tools have been closed." : "Cancelled.");
  const reply = outcome.reply ?? { text: stopped || describeFailure(outcome.error), isError: true };
  return { ...reply, text: await fitText(withNotes(reply.text, !stopped && remark), outcome.step, session) };
}

/** Cuts the text to the limit, and ends it with the line about the step. */
async function fitText(text: string, step: Step | undefined, session: Session): Promise<string> {
  const { maxOutputChars, outputs, workspace } = session;
  const lastLine = step ? `\n[${stepLine(step, workspace, Math.min(600, Math.floor(maxOutputChars / 3)))}]` : "";
  return (await outputs.fit(text, maxOutputChars - lastLine.length)) + lastLine;
}
