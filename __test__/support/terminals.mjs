import { PtySession } from "agent-natives";

/** Starts a program. `printed(pattern)` resolves to the match once the output has one, and rejects if it ends first. */
export function terminal(t, options) {
  const pty = new PtySession();
  t.after(() => pty.close());
  const checks = new Set();
  const run = { pty, output: "" };
  run.done = pty.start(options, (chunk) => {
    run.output += chunk;
    for (const check of checks) check();
  });
  run.printed = (pattern) =>
    new Promise((resolve, reject) => {
      const check = () => pattern.test(run.output) && resolve(pattern.exec(run.output));
      checks.add(check);
      check();
      run.done.then(() => reject(new Error(`Never printed ${pattern}: ${run.output}`)), reject);
    });
  return run;
}

export const exited = (exitCode) => ({ exitCode, cancelled: false, timedOut: false });
export const CANCELLED = { cancelled: true, timedOut: false };
export const TIMED_OUT = { cancelled: false, timedOut: true };
