// The method of every suite: contenders take turns in one run, their results are compared, and medians are reported.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export interface Row {
  work: string;
  ours: string;
  peer: string;
  /** The ratio or the figure that the target is about. */
  result: string;
  target: string;
  met: boolean | undefined;
}

/** Does the work once, and returns what every contender must agree on. */
export type Contender = () => unknown;

export interface Peer {
  run: Contender;
  /** The highest ratio of our time to this peer's. Without one the ratio is only reported. */
  target?: number;
}

export const rows: Row[] = [];

export function report(row: Row): void {
  rows.push(row);
  console.log([row.met === false ? "MISSED" : "ok", row.work, row.ours, row.peer, row.result, row.target].join(" | "));
}

/** Reports ours over the peer's, which has to be at most `target`. */
export function reportRatio(work: string, ours: string, peer: string, ratio: number, target?: number): void {
  report({
    work,
    ours,
    peer,
    result: `${figure(ratio)} ×`,
    target: target === undefined ? "" : `≤ ${target} ×`,
    met: target === undefined ? undefined : ratio <= target,
  });
}

/** It is removed when the suite exits, also after a failed comparison. */
export function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "agent-natives-bench-"));
  process.on("exit", () => rmSync(folder, { recursive: true }));
  return folder;
}

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] ?? NaN;
}

export const figure = (value: number): string => String(Number(value.toPrecision(3)));

export function milliseconds(ms: number): string {
  return ms < 0.1 ? `${figure(ms * 1000)} µs` : `${figure(ms)} ms`;
}

export async function time<T>(run: () => T): Promise<[number, Awaited<T>]> {
  const start = performance.now();
  const value = await run();
  return [performance.now() - start, value];
}

interface Method {
  rounds?: number;
  /** How often a contender repeats its work. */
  per?: number;
  /** Untimed, before each turn. Ours is contender 0. */
  before?: (contender: number) => unknown;
  /** Untimed, after each turn. It makes what a contender has returned comparable. */
  digest?: (value: unknown) => unknown;
}

/** One warm-up round, then `rounds` timed ones. Gives each contender's times. */
export async function takeTurns(
  work: string,
  contenders: Contender[],
  { rounds = 9, per = 1, before, digest = (value) => value }: Method = {},
): Promise<number[][]> {
  const times = contenders.map((): number[] => []);
  for (let round = 0; round <= rounds; round++) {
    let expected: unknown;
    for (const [index, contender] of contenders.entries()) {
      await before?.(index);
      globalThis.gc?.();
      const [ms, returned] = await time(contender);
      const value = digest(returned);
      if (index === 0) expected = value;
      assert.deepEqual(value, expected, `${work}: the results differ`);
      if (round > 0) times[index]?.push(ms / per);
    }
  }
  return times;
}

export const medianRatio = (ours: number[], theirs: number[]): number =>
  median(theirs.map((ms, round) => (ours[round] ?? NaN) / ms));

export async function compare(
  work: string,
  ours: Contender,
  peers: Record<string, Peer>,
  method?: Method,
): Promise<void> {
  const contenders = [ours, ...Object.values(peers).map((peer) => peer.run)];
  const [ourTimes = [], ...peerTimes] = await takeTurns(work, contenders, method);
  for (const [index, [name, { target }]] of Object.entries(peers).entries()) {
    const theirs = peerTimes[index] ?? [];
    const [ours, peer] = [milliseconds(median(ourTimes)), `${name} ${milliseconds(median(theirs))}`];
    reportRatio(work, ours, peer, medianRatio(ourTimes, theirs), target);
  }
}

/** Reports a figure that has to stay below `most`. */
export function limit(work: string, value: number, most: number, unit: string): void {
  report({
    work,
    ours: "",
    peer: "",
    result: `${figure(value)} ${unit}`,
    target: `< ${most} ${unit}`,
    met: value < most,
  });
}

/** The longest gap between turns of the event loop during `run`, in milliseconds. */
export async function longestStall(run: () => unknown): Promise<number> {
  let [last, longest] = [performance.now(), 0];
  const tick = (): void => {
    longest = Math.max(longest, performance.now() - last);
    last = performance.now();
  };
  const timer = setInterval(tick, 1);
  await run();
  clearInterval(timer);
  tick();
  return longest;
}

/** The peak growth in MB of resident memory while `body` runs in a new process, which has the package as `natives`. */
export function memoryGrowth(body: string, setup = ""): number {
  const script = `
    import * as natives from "agent-natives";
    import fs from "node:fs";
    ${setup}
    const status = (name) => Number(new RegExp(name + ":\\\\s+(\\\\d+)").exec(fs.readFileSync("/proc/self/status", "utf8"))[1]);
    fs.writeFileSync("/proc/self/clear_refs", "5");
    const before = status("VmRSS");
    ${body}
    console.log((status("VmHWM") - before) * 1024 / 1e6);`;
  const cwd = fileURLToPath(new URL("..", import.meta.url));
  return Number(execFileSync(process.execPath, ["--input-type=module", "-e", script], { cwd, encoding: "utf8" }));
}
