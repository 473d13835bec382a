// A job, with what the model has and has not seen of its output.
import type { Job } from "../../index.js";
import { withNotes } from "./output.js";
import { endOf, waitForInput } from "./waiting.js";

/** All of this is kept, for `read`, when a result shows only its start and end. */
export const OUTPUT_OPTIONS = { plain: true, markOmitted: true, maxOutputBytes: 8 * 2 ** 20 };

/** How far back a wait looks. */
const MAX_RECENT_CHARS = 65_536;

export class JobEntry {
  #unread: string;
  #isCut = false;
  #shown = "";

  constructor(
    readonly id: string,
    readonly command: string,
    readonly job: Job,
    /** The output so far of a run that was moved to the background. Such a job has no input. */
    readonly earlierOutput?: string,
  ) {
    this.#unread = earlierOutput ?? "";
  }

  get running(): boolean {
    return this.job.running;
  }

  /** The output that has come since the last look, after some of the unread output before it. */
  peek(): string {
    const piece = this.job.read();
    const recent = this.#unread.slice(-MAX_RECENT_CHARS) + piece;
    this.#unread += piece;
    if (this.#unread.length > 2 * OUTPUT_OPTIONS.maxOutputBytes) {
      this.#unread = this.#unread.slice(-OUTPUT_OPTIONS.maxOutputBytes);
      this.#isCut = true;
    }
    return recent;
  }

  /** The end of the output that the model has seen since this was last called. */
  takeShown(): string {
    const shown = this.#shown;
    this.#shown = "";
    return shown;
  }

  async state(signal: AbortSignal): Promise<string> {
    const { id, job } = this;
    const wantsInput = job.running && (await waitForInput(job, signal));
    if (!job.running) return `Job ${id} has ended: ${endOf(await job.wait())}`;
    return wantsInput ? `Job ${id} is waiting for input. Send it with job, action=write` : `Job ${id} is running`;
  }

  /** The unread output, and the state. */
  async show(signal: AbortSignal): Promise<string> {
    const state = await this.state(signal);
    const [output, isCut] = [this.#unread + this.job.read(), this.#isCut];
    [this.#unread, this.#isCut] = ["", false];
    this.#shown = (this.#shown + output).slice(-MAX_RECENT_CHARS);
    return withNotes(output.trimEnd(), isCut && "Earlier output was dropped. Send it to a file to keep it all", state);
  }
}
