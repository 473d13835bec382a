// A host that is cut short in the middle of calls does not crash, hang or leave a process.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { after, before, describe, test } from "node:test";
import { fileURLToPath } from "node:url";
import { listDescendants } from "agent-natives";
import { BUSY_CALLS } from "./support/busy-calls.mjs";
import { bun, random } from "../support/fixtures.mjs";
import { eventually, isAlive } from "../support/processes.mjs";
import { buildScene, DOMAIN_NEEDS, processesIn } from "./support/scene.mjs";

const HOST = fileURLToPath(new URL("support/busy-host.mjs", import.meta.url));
// Node itself can deadlock in `process.exit()` while it compiles in the background: see docs/cancellation.md.
const NODE_FLAGS = ["--no-concurrent-sparkplug", "--no-concurrent-recompilation"];
const WITH_PROCESSES = ["documents", "commands", "terminals", "pool", "queue"];
const domains = [...new Set(BUSY_CALLS.map(({ domain }) => domain))];
const namesIn = (domain) => BUSY_CALLS.filter((call) => call.domain === domain).map(({ name }) => name);

let scene, remove;
before(async () => ({ scene, remove } = await buildScene()));
after(() => remove());

/** Runs a plan of busy-host.mjs to a clean end, and returns how many processes the host was seen to have. */
async function runHost(t, runtime, plan) {
  const servers = processesIn(scene.root);
  const args = [...(runtime === process.execPath ? NODE_FLAGS : []), HOST, JSON.stringify({ scene, ...plan })];
  const child = spawn(runtime, args, { timeout: 180_000, killSignal: "SIGKILL" });
  t.after(() => child.kill("SIGKILL"));
  const exited = once(child, "exit");
  let stderr = "";
  child.stderr.on("data", (chunk) => (stderr += chunk));
  const seen = new Set();
  let unchecked = [];
  const leftovers = () => {
    unchecked = unchecked.filter(isAlive);
    return [...unchecked, ...processesIn(scene.root).filter((pid) => pid !== child.pid && !servers.includes(pid))];
  };
  const noneLeft = () => eventually(() => leftovers().length === 0).catch(() => assert.deepEqual(leftovers(), []));

  for await (const step of createInterface({ input: child.stdout })) {
    for (const pid of listDescendants(child.pid)) seen.add(pid);
    unchecked = [...seen];
    if (step === "busy") {
      child.stdin.write("\n");
    } else {
      // While the host lives, so that it is the end of the threads that has ended them.
      await noneLeft();
      child.stdin.end();
    }
  }
  const [code, signal] = await exited;
  assert.deepEqual({ code, signal, stderr }, { code: plan.exitCode ?? 0, signal: null, stderr: "" });
  await noneLeft();
  return seen.size;
}

const ENDINGS = {
  "terminating the only thread that loaded it": (names) => ({ rounds: [{ names }] }),
  "process.exit()": (names) => ({ rounds: [{ names, inMainThread: true }], exitCode: 7 }),
  "process.exit() while a Worker is busy": (names) => ({ rounds: [{ names }], exitCode: 7 }),
};

for (const [runtimeName, runtime] of Object.entries({ Node: process.execPath, Bun: bun })) {
  describe(runtimeName, () => {
    for (const domain of domains) {
      for (const [ending, plan] of Object.entries(ENDINGS)) {
        test(`${domain}: ${ending}`, { ...DOMAIN_NEEDS[domain] }, async (t) => {
          const processes = await runHost(t, runtime, plan(namesIn(domain)));
          assert.equal(processes > 0, WITH_PROCESSES.includes(domain));
        });
      }
    }

    test("50 Workers in turn are terminated in a mix of every domain", async (t) => {
      const { below } = random(8);
      const usable = (domain) => !DOMAIN_NEEDS[domain]?.skip;
      const forks = (domain) => domain === "pool" || domain === "queue";
      const [slow, quick] = [forks, (domain) => !forks(domain)].map((kind) =>
        domains.filter(usable).filter(kind).flatMap(namesIn),
      );
      // The calls that fork a runtime take turns. Most rounds are cut while calls are still starting.
      const rounds = Array.from({ length: 50 }, (_, round) => ({
        names: [...quick, slow[round % slow.length]],
        cutAfterMs: round % 5 < 2 ? undefined : below(100),
      }));
      assert.ok((await runHost(t, runtime, { rounds })) > 0);
    });
  });
}
