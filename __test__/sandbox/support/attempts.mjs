// Attempts on the promise, as pieces of Python for `attempt.py`.
import assert from "node:assert/strict";
import { PYTHON } from "./hosts.mjs";

/** Runs `attempts` (name → code) in `shell`. `variables` may be a function of an attempt's index. */
export async function attempt(host, shell, attempts, variables = {}) {
  const variablesOf = typeof variables === "function" ? variables : () => variables;
  const input = Object.entries(attempts).map(([name, code], index) => [name, code, variablesOf(index)]);
  const command = `${PYTHON} -IS ${host.support}/attempt.py`;
  const { exitCode, output } = await shell.run(command, { stdin: JSON.stringify(input) });
  assert.equal(exitCode, 0, output);
  return JSON.parse(output);
}

/** How a kernel, a file system or a container says that it does not offer a call, or not to this user. */
const NOT_OFFERED = ["ENOSYS", "EPERM", "ENOTSUP", "ENOTTY", "EPROTONOSUPPORT", "ENOPROTOOPT", "SIGSEGV"];

/**
 * Each of `runs` has the attempts' `outcomes`, and the names of those that had their effect as `broke`.
 * None may in the sandbox. All must without it, except those in `optional` that the machine does not offer.
 */
export function assertOnlyUnconfined(t, { confined, unconfined }, optional = {}) {
  const idle = Object.entries(unconfined.outcomes).filter(([name]) => !unconfined.broke.includes(name));
  const faulty = idle.filter(([name, { error }]) => !(name in optional && NOT_OFFERED.includes(error)));
  assert.deepEqual(faulty, [], "These do nothing even without the sandbox");
  if (idle.length > 0) t.diagnostic(`not offered here: ${idle.map(([name]) => name).join("; ")}`);
  assert.deepEqual(confined.broke, [], "These broke the promise");
}

/** The results of `work(sandbox)` with the sandbox, and then without. */
export const bothWays = async (work) => ({ confined: await work(true), unconfined: await work(false) });

/** The names of the `outcomes` that pass `test`. */
export const namesWhere = (outcomes, test) =>
  Object.keys(outcomes).filter((name, index) => test(outcomes[name], index));
