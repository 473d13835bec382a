// A mix of searches as agents make them, against ripgrep.
import { readFileSync } from "node:fs";
import { grep, type GrepOptions } from "agent-natives";
import { figure, median, medianRatio, milliseconds, reportRatio, takeTurns } from "./measure.js";
import { digestOfAny, plainRipgrep } from "./peers.js";

interface Query {
  pattern: string;
  ignoreCase?: boolean;
  word?: boolean;
}

const geometricMean = (values: number[]): number =>
  Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);

const bytesRead = (): number => Number(/rchar: (\d+)/.exec(readFileSync("/proc/self/io", "utf8"))?.[1]);

export function readQueries(): Query[] {
  const file = process.env.QUERIES;
  if (!file) throw new Error("Set QUERIES to a JSON list of searches; see docs/benchmarks.md");
  return JSON.parse(readFileSync(file, "utf8")) as Query[];
}

export async function compareMix(
  work: string,
  queries: Query[],
  options: Pick<GrepOptions, "cache"> & { path: string },
  targets: { mean?: number; slowest?: number } = {},
): Promise<void> {
  const results = [];
  for (const query of queries) {
    const flags = [query.ignoreCase && "-i", query.word && "-w"].filter((flag) => typeof flag === "string");
    let bytes = 0;
    const search = async (): Promise<unknown> => {
      const before = bytesRead();
      const { matches } = await grep({ ...options, ...query });
      bytes = bytesRead() - before;
      return matches;
    };
    const [ours = [], theirs = []] = await takeTurns(
      query.pattern,
      [search, () => plainRipgrep(options.path, query.pattern, flags)],
      { rounds: 3, digest: digestOfAny },
    );
    const result = { ours: median(ours), theirs: median(theirs), ratio: medianRatio(ours, theirs) };
    console.log(
      `  ${query.pattern}: ${milliseconds(result.ours)}, ${figure(result.ratio)} ×, ${figure(bytes / 1e6)} MB read`,
    );
    results.push(result);
  }
  const mean = {
    ours: geometricMean(results.map(({ ours }) => ours)),
    theirs: geometricMean(results.map(({ theirs }) => theirs)),
    ratio: geometricMean(results.map(({ ratio }) => ratio)),
  };
  const slowest = results.reduce((worst, result) => (result.ratio > worst.ratio ? result : worst));
  for (const [label, { ours, theirs, ratio }, target] of [
    ["geometric mean", mean, targets.mean],
    ["the slowest", slowest, targets.slowest],
  ] as const) {
    reportRatio(`${work}: ${label}`, milliseconds(ours), `ripgrep ${milliseconds(theirs)}`, ratio, target);
  }
}
