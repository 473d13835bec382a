import { sanitizeText } from "../index.js";
import { labelOf } from "./runtime/commands.js";
import { showDuration, timeout } from "./runtime/duration.js";
import { boolean, required, text, type InputOf } from "./runtime/input.js";
import { JobEntry, lossNote, OUTPUT_OPTIONS } from "./runtime/jobs.js";
import { withNotes } from "./runtime/output.js";
import type { Reply } from "./runtime/reply.js";
import { builtIn, type Context, type RunContext } from "./runtime/tool.js";
import { endOf, settle } from "./runtime/waiting.js";
import { allowInput } from "./sandbox/allow-input.js";
import { unexplainedDenial, withRefusals } from "./sandbox/refusals.js";

const JOB_ADVICE = "Use job to wait for it, read its output or kill it";
/** A command that may be meant to change the shell. */
const SETS_STATE = /(^|[;&|{\n]|\bthen|\bdo)[ \t]{0,80}(cd|pushd|export|source|\.)\s|\bactivate\b/;

interface Request {
  command: string;
  cwd: string | undefined;
  timeoutMs: number | undefined;
  grantNote: string | false | undefined;
}

const lastLine = (chunk: string): string =>
  sanitizeText(
    chunk
      .slice(-1000)
      .trimEnd()
      .split(/[\r\n]/)
      .at(-1)!,
  );

function nameFolder(path: string, { session }: Context): string {
  const folder = session.workspace.show(path);
  return folder === "." ? "the working folder" : folder;
}

/** Once the shell has moved, a relative `cwd` might be taken to start there. */
function cwdNote(cwd: string | undefined, context: Context): string | false {
  const { workspace, commands } = context.session;
  const mayMislead = cwd !== undefined && ![workspace.root, cwd].includes(commands.shell.cwd);
  return mayMislead && `This command was run in ${nameFolder(cwd, context)}: cwd starts at the working folder`;
}

/** A job has a bash of its own, also one that began as the shell's command. */
function shellBesideJob(context: Context): string {
  const where = nameFolder(context.session.commands.shell.cwd, context);
  return `The shell is in ${where}, with the variables from before this command: a cd, export or source in it holds only for the job`;
}

async function startJob({ command, cwd, timeoutMs, grantNote }: Request, context: Context): Promise<Reply> {
  const { commands } = context.session;
  commands.jobs.checkRoom();
  const job = commands.shell.start({ ...OUTPUT_OPTIONS, command, cwd, timeoutMs });
  const entry = commands.addJob((id) => new JobEntry(id, command, job, true, timeoutMs));
  try {
    await settle(job, 500, context);
    const text = await entry.show(context.signal);
    const isError = !job.running && job.result?.exitCode !== 0;
    const notes = [
      cwdNote(cwd, context),
      grantNote,
      SETS_STATE.test(command) && shellBesideJob(context),
      job.running && JOB_ADVICE,
    ];
    const reply = { text: withNotes(text, ...notes), isError, program: entry, details: entry.details };
    return withRefusals(reply, entry.takeRefusals(), context);
  } catch (error) {
    // The model would never learn of this job.
    await job.kill();
    throw error;
  }
}

async function runCommand({ command, cwd, timeoutMs, grantNote }: Request, context: Context): Promise<Reply> {
  const { session, signal, report, onOutput, timeLeftMs } = context;
  const options = {
    ...OUTPUT_OPTIONS,
    command,
    cwd,
    timeoutMs,
    signal,
    backgroundAfterMs: timeLeftMs(),
    jobKeepsTimeout: true,
  };
  const result = await session.commands.shell.run(options, (chunk) => {
    onOutput(chunk);
    report(lastLine(chunk));
  });
  await session.shellFolder.note();
  const { job, output } = result;
  const notes = [...session.commands.takeWarnings(), ...(result.warnings ?? []), cwdNote(cwd, context), grantNote];
  if (job) {
    const entry = session.commands.addJob((id) => new JobEntry(id, command, job, false, timeoutMs));
    const moved = `It takes long, so it was moved to the background. ${JOB_ADVICE}`;
    const text = await entry.show(signal, { earlier: result });
    const reply = { text: withNotes(text, ...notes, moved, shellBesideJob(context)), details: entry.details };
    return withRefusals({ ...reply, program: entry }, entry.takeRefusals(result.refusals), context);
  }
  const folder = session.workspace.show(session.commands.shell.cwd);
  const text = withNotes(
    output.trimEnd(),
    lossNote(result.omittedBytes),
    ...notes,
    result.stateLost && "The shell died, and goes on with the variables and directory of an earlier command",
    unexplainedDenial(result),
    folder !== "." && `The shell is in ${folder}`,
    result.timedOut
      ? `Killed after ${showDuration(timeoutMs!)}: it timed out. Raise timeout_ms, or pass background=true`
      : endOf(result),
  );
  const details = { exitCode: result.exitCode, timedOut: result.timedOut };
  return withRefusals({ text, isError: result.exitCode !== 0, details }, result.refusals, context);
}

const bashInput = {
  command: required(text("Bash source", "cmd", "script")),
  cwd: text(
    "For this command only, from the working folder. Default: the shell's",
    "workdir",
    "working_directory",
    "dir",
  ),
  timeout_ms: timeout("When to kill it. Default never"),
  background: boolean("Start as a job, as for a server", "run_in_background"),
};
type Input = InputOf<typeof bashInput>;

const plan = ({ command, cwd }: Input, { session: { workspace, commands } }: Context) => ({
  command,
  cwd: cwd ? workspace.absolute(cwd) : commands.shell.cwd,
  subject: labelOf(command),
});

async function run({ command, cwd, timeout_ms, background }: Input, context: RunContext): Promise<Reply> {
  const { session, signal, allow } = context;
  if (!cwd) await session.shellFolder.check(signal);
  if (allow) session.sandbox!.grant(allow, signal);
  const grantNote = allow && session.store && session.sandbox!.notUndone(allow.writable);
  const request = {
    command,
    cwd: cwd && session.workspace.absolute(cwd),
    timeoutMs: timeout_ms || undefined,
    grantNote,
  };
  return (background ? startJob : runCommand)(request, context);
}

const bash = {
  name: "bash",
  description:
    "Run a command in the user's environment. Directory and variables persist; other tools' paths still start at the working folder. A long command goes on as a job. It gets no input: for that, use background or terminal.",
  readOnly: false,
  openWorld: true,
  run,
};

export const bashTool = builtIn({ ...bash, input: bashInput, plan });

/** Takes the place of `bashTool` in a set with a sandbox. */
export const confinedBashTool = builtIn<typeof bashInput & { allow: typeof allowInput }>({
  ...bash,
  description: `${bash.description} A sandbox limits writes and the network, and removes secret variables. Put what need not last in $TMPDIR, not /tmp.`,
  input: { ...bashInput, allow: allowInput },
  plan: (input, context) => ({
    ...plan(input, context),
    allow: input.allow && context.session.sandbox!.request(input.allow),
  }),
});
