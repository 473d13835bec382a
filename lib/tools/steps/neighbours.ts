// The calls that all tool sets of this host are making. Sets that share a store also learn of each other through that.
import type { Program } from "../runtime/reply.js";
import { contains } from "../runtime/workspace.js";

export interface Activity {
  /** The files that a file tool is writing, or else the working folder. */
  paths: string[];
  isFileTool: boolean;
  /** The store that knows of it, if any does. */
  storeKey?: string;
}

const running = new Map<Activity, Activity[]>();

const shareFiles = (one: string, other: string): boolean => contains(one, other) || contains(other, one);
const overlap = (one: Activity, other: Activity): boolean =>
  one.paths.some((path) => other.paths.some((another) => shareFiles(path, another)));

/** Returns the function that ends it, and gives those that ran beside it in the same place. */
export function announce(activity: Activity): () => Activity[] {
  const company = [...running.keys()].filter(
    (other) => !(activity.isFileTool && other.isFileTool) && overlap(activity, other),
  );
  for (const other of company) running.get(other)!.push(activity);
  running.set(activity, company);
  return () => {
    running.delete(activity);
    return company.filter(({ paths }) => paths.length > 0);
  };
}

export const writtenBy = (company: Activity[]): string[] =>
  company.flatMap(({ paths, isFileTool }) => (isFileTool ? paths : []));

/** To wait for a job's end would keep the host alive. */
const POLL_MS = 1000;
const withPrograms = new Set<RunningPrograms>();

/** The jobs and terminals of one tool set, which may write during the commands of others. */
export class RunningPrograms {
  readonly #programs = new Set<Program>();
  #timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly root: string,
    private readonly onAllEnded: () => void,
  ) {}

  get any(): boolean {
    for (const program of this.#programs) if (!program.running) this.#programs.delete(program);
    return this.#programs.size > 0;
  }

  get anyOfOtherSets(): boolean {
    return [...withPrograms].some((other) => other !== this && shareFiles(other.root, this.root) && other.any);
  }

  add(program: Program): void {
    this.#programs.add(program);
    withPrograms.add(this);
    this.#timer ??= setInterval(() => {
      if (this.any) return;
      clearInterval(this.#timer);
      this.#timer = undefined;
      withPrograms.delete(this);
      this.onAllEnded();
    }, POLL_MS).unref();
  }
}
