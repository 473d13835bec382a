import { labelOf } from "./runtime/commands.js";
import { showDuration } from "./runtime/duration.js";
import { ignoring, ToolError } from "./runtime/failure.js";
import { boolean, choice, text, type InputOf } from "./runtime/input.js";
import type { JobEntry } from "./runtime/jobs.js";
import { withNotes } from "./runtime/output.js";
import type { Reply } from "./runtime/reply.js";
import { builtIn, type Context } from "./runtime/tool.js";
import {
  LAST_PROBE_MS,
  matcherOf,
  need,
  refuseStrays,
  settle,
  waitFor,
  waitForInput,
  waitInput,
  waitTime,
} from "./runtime/waiting.js";
import { withRefusals } from "./sandbox/refusals.js";

const jobInput = {
  action: choice(["list", "read", "wait", "write", "kill"], "What to do"),
  id: text("The job's number", "job", "job_id"),
  ...waitInput,
  end_input: boolean("For write: then close its input", "eof"),
};
const TAKERS = { text: ["write", "wait"], end_input: ["write"], pattern: ["wait"], port: ["wait"] };

function impliedAction({ id, text, pattern, port, timeout_ms, end_input }: InputOf<typeof jobInput>) {
  if (end_input) return "write";
  if (text) throw new ToolError("action is missing: action=write sends the text, and action=wait waits for it.");
  if (pattern || port || timeout_ms) return "wait";
  return id === undefined ? "list" : "read";
}

async function wait(entry: JobEntry, input: InputOf<typeof waitInput>, context: Context): Promise<Reply> {
  const [{ job }, { signal }] = [entry, context];
  const [{ port }, matches, timeoutMs] = [input, matcherOf(input), waitTime(input.timeout_ms, context)];
  if (!port && !matches) {
    const wantsInput = await waitForInput(job, signal, timeoutMs);
    if (wantsInput === undefined) await job.wait({ timeoutMs, signal }).catch(ignoring("ETIMEDOUT"));
    const isOver = wantsInput || !job.running;
    const text = await entry.show(signal, isOver ? {} : { probeMs: LAST_PROBE_MS });
    return {
      text: withNotes(text, !isOver && `The wait ended after ${showDuration(timeoutMs)}`),
      isError: !job.running && job.result?.exitCode !== 0,
    };
  }
  // What the model waits for may have come so soon that an earlier result had it.
  if (!port && matches?.(entry.takeShown())) {
    const text = withNotes(
      await entry.show(signal),
      "It is in the output of an earlier result. Wait again for a new one",
    );
    entry.takeShown();
    return { text };
  }
  // The server may be a process that the job has left behind.
  const isMet = await (port
    ? entry.running && job.leftovers.waitForPort(port, { timeoutMs, signal }).catch(ignoring("ETIMEDOUT"))
    : waitFor(job, matches!, timeoutMs, signal));
  const text = await entry.show(signal, isMet ? {} : { probeMs: LAST_PROBE_MS });
  if (!port) entry.takeShown();
  if (isMet) return { text: withNotes(text, "The wait is over") };
  const mayYetCome = port ? entry.running : job.running;
  const advice = entry.running
    ? "For what it left running, wait for a port, or start that as a job of its own, without &"
    : "See its output for why";
  const rest = mayYetCome ? ` in ${showDuration(timeoutMs)}. Wait again, or kill the job` : `. ${advice}`;
  return { text: withNotes(text, `What you waited for did not come${rest}`), isError: true };
}

async function write(entry: JobEntry, text: string, endInput: boolean | undefined, context: Context): Promise<Reply> {
  const { id, job } = entry;
  if (!job.running) throw new ToolError(`Job ${id} has ended. Read its output, or start it again.`);
  if (!entry.hasInput) throw new ToolError(`Job ${id} has no input. Start it again with background=true.`);
  entry.takeShown();
  if (text !== "" || !endInput) job.write(text.endsWith("\n") ? text : `${text}\n`);
  if (endInput) job.end();
  await settle(job, 300, context);
  return { text: await entry.show(context.signal), program: entry };
}

async function manage(entry: JobEntry, input: InputOf<typeof jobInput>, context: Context): Promise<Reply> {
  const [{ action }, { signal }] = [input, context];
  if (action === "wait") return wait(entry, input, context);
  if (action === "write") return write(entry, input.text || "", input.end_input, context);
  if (action === "read") return { text: await entry.show(signal) };
  const hadLeftovers = !entry.job.running && entry.running;
  await entry.job.kill({ signal });
  return {
    text: withNotes(
      await entry.show(signal),
      hadLeftovers && !entry.running && "What it had left behind has been killed",
    ),
  };
}

export const jobTool = builtIn({
  name: "job",
  description:
    "Manage bash's background jobs. read gives new output. wait is for a text, pattern or port, or else until it ends or asks for input. write sends a line. kill ends it and all it started.",
  input: jobInput,
  readOnly: false,
  openWorld: true,
  plan(given, { session }) {
    const action = given.action ?? impliedAction(given);
    refuseStrays(action, given, TAKERS);
    if (action === "list") return { input: { ...given, action }, onlyLooks: true };
    const input = { ...given, action, id: session.commands.jobs.find(given.id)?.id ?? given.id };
    if (action !== "write") return { input, onlyLooks: action !== "kill" };
    const text = given.end_input ? given.text || "" : String(need(given.text, "text", action));
    return { input: { ...input, text }, command: text, subject: `write ${labelOf(text)}` };
  },
  async run(input, context) {
    const { jobs } = context.session.commands;
    if (input.action === "list") {
      const lines = jobs.entries.map(
        async (entry) => `${labelOf(entry.command)} [${await entry.state(context.signal)}]`,
      );
      return { text: (await Promise.all(lines)).join("\n") || "There are no jobs." };
    }
    const entry = jobs.get(input.id);
    const reply = await manage(entry, input, context);
    return withRefusals({ ...reply, details: entry.details }, entry.takeRefusals(), context);
  },
});
