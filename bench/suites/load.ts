import { execFileSync } from "node:child_process";
import { limit, median } from "../measure.js";

const script = 'const start = performance.now(); require("agent-natives"); performance.now() - start';
const times = Array.from({ length: 21 }, () =>
  Number(execFileSync(process.execPath, ["-p", script], { encoding: "utf8" })),
);
limit("`require` in a new process", median(times), 15, "ms");
