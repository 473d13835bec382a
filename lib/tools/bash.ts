import { sanitizeText } from "../index.js";
import { labelOf } from "./support/commands.js";
import { boolean, integer, required, text } from "./support/input.js";
import { JobEntry, OUTPUT_OPTIONS } from "./support/jobs.js";
import { withNotes } from "./support/output.js";
import { defineTool, type Context, type Reply } from "./support/tool.js";
import { endOf, settle } from "./support/waiting.js";

const JOB_ADVICE = "Use job to wait for it, read its output or kill it";

interface Request {
  command: string;
  cwd: string | undefined;
  timeoutMs: number | undefined;
}

const lastLine = (chunk: string): string =>
  sanitizeText(
    chunk
      .slice(-1000)
      .trimEnd()
      .split(/[\r\n]/)
      .at(-1)!,
  );

async function startJob({ command, cwd, timeoutMs }: Request, context: Context): Promise<Reply> {
  const { shell, jobs } = context.session.commands;
  jobs.checkRoom();
  const job = shell.start({ ...OUTPUT_OPTIONS, command, cwd, timeoutMs });
  const entry = jobs.add((id) => new JobEntry(id, command, job));
  try {
    await settle(job, 500, context);
    const text = await entry.show(context.signal);
    return { text: withNotes(text, job.running && JOB_ADVICE), isError: !job.running && job.result?.exitCode !== 0 };
  } catch (error) {
    // The model would never learn of this job.
    await job.kill();
    throw error;
  }
}

async function runCommand({ command, cwd, timeoutMs }: Request, context: Context): Promise<Reply> {
  const { session, signal, report, timeLeftMs } = context;
  const startedAt = performance.now();
  const options = { ...OUTPUT_OPTIONS, command, cwd, timeoutMs, signal, backgroundAfterMs: timeLeftMs() };
  const result = await session.commands.shell.run(options, (chunk) => report(lastLine(chunk)));
  const { job, output, warnings = [] } = result;
  if (job) {
    // A run's timeout ends when it becomes a job.
    const left = (timeoutMs ?? Infinity) - (performance.now() - startedAt);
    if (left < 2 ** 31) setTimeout(() => void job.kill().catch(() => {}), left).unref();
    const text = await session.commands.jobs.add((id) => new JobEntry(id, command, job, output)).show(signal);
    return { text: withNotes(text, ...warnings, `It takes long, so it was moved to the background. ${JOB_ADVICE}`) };
  }
  const folder = session.workspace.show(session.commands.shell.cwd);
  const text = withNotes(
    output.trimEnd(),
    ...warnings,
    result.stateLost && "The shell died, and goes on with the variables and directory of an earlier command",
    folder !== "." && `The shell is in ${folder}`,
    endOf(result) + (result.timedOut ? ". Raise timeout_ms, or pass background=true" : ""),
  );
  return { text, isError: result.exitCode !== 0 };
}

export const bashTool = defineTool({
  name: "bash",
  description:
    "Run a command in a bash that has the user's environment. Its directory and variables last from call to call; the other tools' paths still start at the working folder. A command that runs long goes on as a job. It gets no input: for a program that asks questions, use background or terminal.",
  input: {
    command: required(text("Bash source", "cmd", "script")),
    cwd: text(
      "The folder to run this one command in. Default: where the shell is",
      "workdir",
      "working_directory",
      "dir",
    ),
    timeout_ms: integer("Kill it after this many milliseconds. Default: never", "timeout"),
    background: boolean("Start it as a job and return at once, as for a server", "run_in_background"),
  },
  readOnly: false,
  openWorld: true,
  run({ command, cwd: given, timeout_ms, background }, context) {
    const { workspace, history } = context.session;
    const request = { command, cwd: given && workspace.absolute(given), timeoutMs: timeout_ms || undefined };
    const run = background ? startJob : runCommand;
    const label = `bash ${labelOf(command)}`;
    return history.record(label, context, () => run(request, context));
  },
});
