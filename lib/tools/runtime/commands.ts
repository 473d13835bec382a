// The shell of one conversation, with its jobs and terminals.
import { existsSync, statSync } from "node:fs";
import { basename } from "node:path";
import { absolutePath } from "../../absolute-path.js";
import { codedError } from "../../errors.js";
import { SERVES } from "../../exec/serves.js";
import { Shell, type PtyResult, type PtySession, type ShellOptions } from "../../index.js";
import type { UntoldRefusals } from "../sandbox/untold.js";
import type { ToolEvent, ToolEventSource } from "../types.js";
import { ToolError } from "./failure.js";
import type { JobEntry } from "./jobs.js";
import type { Keyboard } from "./keyboard.js";
import { headOf } from "./output.js";
import type { Program } from "./reply.js";

/** How many that have ended are kept, for their last output. */
const MAX_ENDED = 20;
const MAX_RUNNING = 64;

export interface TerminalEntry extends Program {
  id: string;
  command: string;
  pty: PtySession;
  keyboard: Keyboard;
  refusals: UntoldRefusals;
  result?: PtyResult;
  running: boolean;
}

export const labelOf = (command: string): string => {
  const line = command.trim().replace(/\s+/g, " ");
  return line.length > 60 ? `${headOf(line, 60)}…` : line;
};

/** Jobs or terminals, by the numbers that the model knows them by. */
class Registry<Entry extends { id: string; command: string; readonly running: boolean }> {
  entries: Entry[] = [];
  /** How many there have been. */
  count = 0;

  constructor(
    private readonly noun: string,
    private readonly howToStart: string,
  ) {}

  checkRoom(): void {
    if (this.entries.filter(({ running }) => running).length < MAX_RUNNING) return;
    throw new ToolError(`${MAX_RUNNING} ${this.noun}s are running already. End some first.`);
  }

  add(make: (id: string) => Entry): Entry {
    const forgotten = this.entries.filter(({ running }) => !running).slice(0, -MAX_ENDED);
    const entry = make(String(++this.count));
    this.entries = [...this.entries.filter((other) => !forgotten.includes(other)), entry];
    return entry;
  }

  /** An id may be left out where it can mean only one. */
  find(id: string | undefined): Entry | undefined {
    if (id !== undefined) return this.entries.find((entry) => entry.id === /\d+/.exec(id)?.[0]);
    const running = this.entries.filter((entry) => entry.running);
    return running.length > 1 ? undefined : (running[0] ?? this.entries.at(-1));
  }

  get(id: string | undefined): Entry {
    const entry = this.find(id);
    if (entry) return entry;
    if (this.entries.length === 0) throw new ToolError(`There is no ${this.noun}. ${this.howToStart}`);
    const known = this.entries.map(({ id, command }) => `${id} (${labelOf(command)})`).join(", ");
    throw new ToolError(`Give the id of a ${this.noun}: ${known}.`);
  }
}

/** A wrong path is refused at the start, where the user sees it. A bare name is looked up on `PATH` at the first command. */
export function checkShell(shell: string): string {
  if (shell !== "" && basename(shell) === shell) return shell;
  const path = absolutePath("shell", shell);
  const spellings = process.platform === "win32" ? [path, `${path}.exe`] : [path];
  if (spellings.some((file) => existsSync(file) && statSync(file).isFile())) return path;
  throw codedError("ERR_INVALID_ARG_VALUE", `Invalid shell: expected the path of a bash, but "${shell}" is not a file`);
}

export class Commands {
  readonly shell: Shell;
  readonly jobs = new Registry<JobEntry>("job", "Start one with bash and background=true.");
  readonly terminals = new Registry<TerminalEntry>("terminal", "Start one with action=start.");
  #warnings: string[] = [];
  #hasStarted = false;
  readonly #reports = new Set<Promise<unknown>>();

  constructor(
    options: ShellOptions,
    private readonly onEvent: ((event: ToolEvent) => void) | undefined,
  ) {
    this.shell = new Shell({ ...options, resetShellOptions: true });
    // This throws if the options are bad, as a variable's name may be.
    void this.shell.cwd;
  }

  /** What passes a program's output on to the host, if that listens. */
  outputOf(source: ToolEventSource): ((text: string) => void) | undefined {
    const { onEvent } = this;
    return onEvent && ((text) => onEvent({ type: "output", ...source, text }));
  }

  /** Tells the host of a program's end. `ended` comes after its last output. */
  reportExit(source: ToolEventSource, ended: Promise<PtyResult>): void {
    const report = ended
      .catch((): PtyResult => ({ cancelled: false, timedOut: false }))
      .then(({ exitCode, signal, timedOut }) => {
        const how = exitCode === undefined ? signal && { signal } : { exitCode };
        this.onEvent?.({ type: "exit", ...source, ...how, timedOut });
        this.#reports.delete(report);
      });
    this.#reports.add(report);
  }

  addJob(make: (id: string) => JobEntry): JobEntry {
    const entry = this.jobs.add(make);
    const source = { source: "job", id: entry.id } as const;
    const onOutput = this.outputOf(source);
    if (onOutput) this.reportExit(source, entry.follow(onOutput));
    return entry;
  }

  /** Gets the slow start of the user's shell out of the way, so that a command's time is its own. */
  async start(signal: AbortSignal): Promise<void> {
    if (this.#hasStarted) return;
    const { warnings = [], cancelled } = await this.shell.run({ command: ":", signal });
    this.#warnings.push(...warnings);
    this.#hasStarted = !cancelled;
  }

  /** What went wrong at the start, once. */
  takeWarnings(): string[] {
    return this.#warnings.splice(0);
  }

  /** Only a job that has ended by itself counts: a server would cover all that the user saves in hours. */
  wasJobRunning(time: number): boolean {
    return this.jobs.entries.some(
      ({ job, startedAt }) =>
        job.result?.exitCode !== undefined && time >= startedAt && time <= (job.endedAt ?? Infinity),
    );
  }

  /** Whether only its own commands, jobs and terminals listen there. False where the system does not tell. */
  serves(address: string, port: number, signal: AbortSignal): Promise<boolean> {
    const terminals = this.terminals.entries.flatMap(({ pty }) => pty.pid ?? []);
    return this.shell[SERVES](address, port, terminals, { signal });
  }

  async close(): Promise<void> {
    await Promise.all([this.shell.close(), ...this.terminals.entries.map(({ pty }) => pty.close())]);
    await Promise.all(this.#reports);
  }
}
