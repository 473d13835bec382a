// The steps of one tool set, and which of them have been taken back.
import { codedError, show } from "../../errors.js";
import { ToolError } from "../runtime/failure.js";
import type { Program } from "../runtime/reply.js";
import type { Movement } from "./git.js";
import type { Names, Summary } from "./store.js";

const MAX_STEPS = 1000;

/** A call that changed something. */
export interface Step {
  number: number;
  label: string;
  isCommand?: boolean;
  /** Absent if it changed no file, or ran without a checkpoint. */
  files?: Summary;
  /** Why it has no files though it may have changed some. It completes "it …". */
  whyNotHeld?: string;
  /** Why some of its changes may be someone else's. It completes "it …". */
  doubt?: string;
  /** The repositories whose `HEAD` or stash it moved. */
  git?: Movement[];
  /** What a refusal last named to take that back. */
  gitCommand?: string;
  hasWrittenIndex?: boolean;
  /** For an undo, or a `gitCommand`: what it was about, and whether it leaves some of that for a later one. */
  undoes?: { steps: number[]; hasRest: boolean };
  /** An undo found nothing in it to change, so it counts as taken back. */
  isPassed?: boolean;
}

export const numbersOf = (steps: Step[]): number[] => steps.map(({ number }) => number);

/** A call that left a job or a terminal running. What that writes afterwards is part of no step. */
export interface Sequel {
  /** Counts them, from 1. */
  number: number;
  program: Program;
  label: string;
  /** The call's own step, if it is one. */
  step?: Step;
  /** The number of the newest step when the call returned. */
  position: number;
  /** What has changed between calls while the program ran. */
  changed: Names;
  /** It may have written since the tree was last looked at. */
  isOpen: boolean;
}

/** A moment, by how many steps and sequels came before it. */
export interface Mark {
  steps: number;
  sequels: number;
}

/** The time of one host, up to where it ended. A host that goes on from a state begins a new one with its first step. */
export interface Era extends Mark {
  id: string;
}

export interface SavedSequel extends Pick<Sequel, "number" | "label" | "position" | "changed"> {
  program: string;
  step?: number;
}

export interface SavedHistory {
  /** Oldest first. */
  eras: readonly Era[];
  steps: readonly Step[];
  sequels: readonly SavedSequel[];
}

/** A command's text may have a secret or a file's content, so only the tool's name is left of it. */
const toolIn = (label: string): string => label.split(" ", 1)[0]!;

const newId = (): string => Math.random().toString(36).slice(2);

export class History {
  /** Oldest first. */
  readonly steps: Step[] = [];
  sequels: Sequel[] = [];
  /** They tell this history's marks from those of another, and from those that were made after its state was saved. */
  #eras: Era[] = [{ id: newId(), steps: 0, sequels: 0 }];
  #isResumed = false;

  get #now(): Era {
    return this.#eras.at(-1)!;
  }

  get #count(): number {
    return this.#now.steps;
  }

  #next(what: keyof Mark): number {
    if (this.#isResumed) this.#eras = [...this.#eras.slice(-MAX_STEPS), { ...this.#now, id: newId() }];
    this.#isResumed = false;
    return ++this.#now[what];
  }

  save(): SavedHistory {
    return {
      eras: this.#eras,
      steps: this.steps.map((step) => ({ ...step, label: step.isCommand ? toolIn(step.label) : step.label })),
      sequels: this.sequels.map(({ number, program, label, step, position, changed }) => ({
        ...{ number, program: program.name, label: toolIn(label), step: step?.number, position, changed },
      })),
    };
  }

  /** The programs have ended with their host. */
  load({ eras, steps, sequels }: SavedHistory): void {
    if (eras.length > 0) [this.#eras, this.#isResumed] = [[...eras], true];
    this.steps.push(...steps.slice(-MAX_STEPS));
    this.sequels = sequels.map((sequel) => ({
      ...sequel,
      program: { name: sequel.program, running: false },
      step: steps.find(({ number }) => number === sequel.step),
      isOpen: false,
    }));
  }

  mark(): string {
    return `${this.#now.id}-${this.#now.steps}-${this.#now.sequels}`;
  }

  readMark(mark: string): Mark {
    const [, id, steps, sequels] = /^(\w+)-(\d+)-(\d+)$/.exec(mark) ?? [];
    const moment = { steps: Number(steps), sequels: Number(sequels) };
    if (this.#eras.some((era) => era.id === id && moment.steps <= era.steps)) return moment;
    throw codedError(
      "ERR_INVALID_ARG_VALUE",
      `Invalid mark: expected one from mark() of this tool set, or from before its state was saved, got ${show(mark)}`,
    );
  }

  add(step: Omit<Step, "number">): Step {
    if (this.steps.push({ number: this.#next("steps"), ...step }) > MAX_STEPS) this.steps.shift();
    return this.steps.at(-1)!;
  }

  get hasForgotten(): boolean {
    return this.#count > this.steps.length;
  }

  get(number: number): Step {
    const step = this.steps.find((step) => step.number === number);
    if (step) return step;
    if (number <= this.#count) throw new ToolError(`Step ${number} is too long ago. Use git, or edit the files back.`);
    const last = this.#count === 0 ? "no call has changed any file" : `the last is step ${this.#count}`;
    throw new ToolError(`There is no step ${number}: ${last}.`);
  }

  /** By the number of each step that is taken back now, the undo that did it. */
  undoneSteps(): Map<number, Step> {
    const undone = new Map<number, Step>();
    for (const step of this.steps.toReversed()) {
      if (undone.has(step.number) || !step.undoes || step.undoes.hasRest) continue;
      for (const number of step.undoes.steps) undone.set(number, step);
    }
    return undone;
  }

  /** The steps that are in effect, undos too. */
  inEffect(): Step[] {
    const undone = this.undoneSteps();
    return this.steps.filter(({ number, isPassed }) => !isPassed && !undone.has(number));
  }

  addSequel(program: Program, label: string, step: Step | undefined): void {
    for (const sequel of this.sequels) sequel.isOpen &&= sequel.program !== program;
    const matters = ({ isOpen, changed, position }: Sequel): boolean =>
      isOpen || (changed.count > 0 && position > this.#count - MAX_STEPS);
    const sequel = {
      number: this.#next("sequels"),
      program,
      label,
      step,
      position: this.#count,
      changed: { first: [], count: 0 },
      isOpen: true,
    };
    this.sequels = [...this.sequels.filter(matters), sequel];
  }

  /** Runs `look`, which saves the tree, and charges what that finds changed to the programs that were running. */
  async catchUp(look: (wantsChanges: boolean) => Promise<Names>): Promise<void> {
    const open = this.sequels.filter(({ isOpen }) => isOpen).map((sequel) => [sequel, sequel.program.running] as const);
    const { first, count } = await look(open.length > 0);
    for (const [sequel, isRunning] of open) {
      const news = first.filter((path) => !sequel.changed.first.includes(path));
      sequel.changed.count += count - first.length + news.length;
      sequel.changed.first = [...sequel.changed.first, ...news].slice(0, 20);
      sequel.isOpen = isRunning;
    }
  }
}
