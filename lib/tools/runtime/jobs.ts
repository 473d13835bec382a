// A job, with what the model has and has not seen of its output.
import type { Job, Refusal, ShellResult } from "../../index.js";
import type { CommandDetails } from "../details.js";
import { UntoldRefusals } from "../sandbox/untold.js";
import { showDuration } from "./duration.js";
import { plural, someOf, withNotes } from "./output.js";
import type { Program } from "./reply.js";
import { endOf, waitForInput } from "./waiting.js";

/** All of this is kept, for `read`, when a result shows only its start and end. */
export const OUTPUT_OPTIONS = { plain: true, markOmitted: true, maxOutputBytes: 8 * 2 ** 20 };

/** The mark in the output itself is in the middle, which a result does not show. */
export const lossNote = (omittedBytes: number): string | false =>
  omittedBytes > 0 &&
  `The output was too long to keep: ${plural(omittedBytes, "more byte")} from its middle are lost. To have all, send it to a file`;

export class JobEntry implements Program {
  readonly name: string;
  /** When it became a job, in milliseconds since 1970. */
  readonly startedAt = Date.now();
  #shown = "";
  /** Read from the job, and in no result yet. */
  #unshown = "";
  #omittedBytes = 0;
  readonly #refusals = new UntoldRefusals();

  constructor(
    readonly id: string,
    readonly command: string,
    readonly job: Job,
    /** A run that was moved to the background has none. */
    readonly hasInput: boolean,
    readonly timeoutMs: number | undefined,
  ) {
    this.name = `job ${id}`;
  }

  /** Also while only what it has left behind runs. */
  get running(): boolean {
    return this.job.running || this.job.leftovers.pids().length > 0;
  }

  get details(): CommandDetails {
    const { running, result } = this.job;
    return { job: this.id, running, exitCode: result?.exitCode, timedOut: result?.timedOut };
  }

  /** Those that no result has had. `earlier` are from before it became a job. */
  takeRefusals(earlier: Refusal[] = []): Refusal[] {
    return this.#refusals.take([...earlier, ...this.job.refusals]);
  }

  /** Passes on all that it prints as a job, and then gives its result. */
  follow(onOutput: (text: string) => void): Promise<ShellResult> {
    // Until the first read, a job also offers what it printed as the shell's command.
    if (!this.hasInput) this.#unshown = this.job.read();
    if (this.#unshown) onOutput(this.#unshown);
    return this.job.follow(onOutput);
  }

  /** The end of the output that results have had since this was last called. */
  takeShown(): string {
    const shown = this.#shown;
    this.#shown = "";
    return shown;
  }

  async state(signal: AbortSignal, probeMs?: number): Promise<string> {
    const { id, job } = this;
    const wantsInput = this.hasInput && job.running && (await waitForInput(job, signal, probeMs));
    if (job.running) {
      return wantsInput ? `Job ${id} is waiting for input. Send it with job, action=write` : `Job ${id} is running`;
    }
    const [result, pids] = [job.result ?? (await job.wait()), job.leftovers.pids().map(String)];
    const end = `Job ${id} has ended: ${endOf(result)}${result.timedOut ? ` after ${showDuration(this.timeoutMs!)}` : ""}`;
    if (pids.length === 0) return end;
    return `${end}, but processes that it started remain and are still running: pid ${someOf(pids)}. Their output is not kept. Use job, action=kill to end them`;
  }

  /** The unread output after `earlier`, and the state. */
  async show(
    signal: AbortSignal,
    { earlier = { output: "", omittedBytes: 0 }, probeMs }: Showing = {},
  ): Promise<string> {
    const state = await this.state(signal, probeMs);
    // A flood has filled this result already, and what it has printed since can wait for the next.
    const output =
      earlier.output + this.#unshown + (earlier.omittedBytes > 0 && this.job.running ? "" : this.job.read());
    const omittedBytes = earlier.omittedBytes + this.job.omittedBytes - this.#omittedBytes;
    [this.#unshown, this.#omittedBytes] = ["", this.job.omittedBytes];
    // Cut before it is joined, so that a long output is not copied.
    const excess = this.#shown.length + output.length - OUTPUT_OPTIONS.maxOutputBytes;
    this.#shown = this.#shown.slice(Math.max(0, excess)) + output;
    return withNotes(output.trimEnd(), lossNote(omittedBytes), state);
  }
}

interface Showing {
  /** What it printed before it became a job. */
  earlier?: { output: string; omittedBytes: number };
  /** How long to look whether it waits for input. */
  probeMs?: number;
}
