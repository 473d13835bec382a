// A job, with what the model has and has not seen of its output.
import type { Job } from "../../index.js";
import { withNotes } from "./output.js";
import type { Program } from "./tool.js";
import { endOf, waitForInput } from "./waiting.js";

/** All of this is kept, for `read`, when a result shows only its start and end. */
export const OUTPUT_OPTIONS = { plain: true, markOmitted: true, maxOutputBytes: 8 * 2 ** 20 };

/** How far back a wait looks. */
const MAX_RECENT_CHARS = 65_536;

export class JobEntry implements Program {
  readonly name: string;
  /** When it became a job, in milliseconds since 1970. */
  readonly startedAt = Date.now();
  #shown = "";

  constructor(
    readonly id: string,
    readonly command: string,
    readonly job: Job,
    /** A run that was moved to the background has none. */
    readonly hasInput: boolean,
  ) {
    this.name = `job ${id}`;
  }

  get running(): boolean {
    return this.job.running;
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

  /** The unread output after `earlierOutput`, and the state. */
  async show(signal: AbortSignal, earlierOutput = ""): Promise<string> {
    const state = await this.state(signal);
    const output = earlierOutput + this.job.read();
    this.#shown = (this.#shown + output).slice(-MAX_RECENT_CHARS);
    return withNotes(output.trimEnd(), state);
  }
}
