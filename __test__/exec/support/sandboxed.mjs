// What must work in any sandbox. It uses neither `/proc` nor a file, and prints "ok".
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { isMainThread, parentPort, Worker } from "node:worker_threads";
import { executeShell, listDescendants, PtySession, Shell } from "agent-natives";

const SLEEPER = `sh -c 'echo pid=$$; exec sleep 600'`;
/** In bash's own process group, in another, and deaf to TERM. */
const TREE = `${SLEEPER} | cat & timeout 600 ${SLEEPER} & (trap '' TERM HUP; ${SLEEPER}) & wait`;
const pidsIn = (text) => [...text.matchAll(/pid=(\d+)\s/g)].map((match) => Number(match[1]));

function exists(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

async function gone(pids) {
  assert.equal(pids.length, 3);
  for (let round = 0; round < 2000 && pids.some(exists); round++) await sleep(10);
  assert.deepEqual(pids.filter(exists), []);
}

/** Starts the tree, and calls back with its pids once they are all running. */
function startTree(start, then, signal) {
  let seen = "";
  return start({ command: TREE, killGraceMs: 50, signal }, (chunk) => {
    if (pidsIn((seen += chunk)).length === 3) then(pidsIn(seen));
  });
}

async function stopsTree(start) {
  const controller = new AbortController();
  const result = await startTree(start, (pids) => controller.abort(pids), controller.signal);
  assert.equal(result.cancelled, true);
  await gone(controller.signal.reason);
}

const inNewShell = (...args) => (globalThis.kept = new Shell()).run(...args);

async function main({ knowsParents, parent }) {
  const bystanders = Array.from({ length: 5 }, () => spawn("sleep", ["600"], { detached: true, stdio: "ignore" }));
  process.on("exit", () => bystanders.forEach((child) => child.kill()));

  assert.equal((await executeShell({ command: "echo hi" })).output, "hi\n");
  const split = await executeShell({ command: "cat; echo err >&2; exit 3", stdin: "in", splitStderr: true });
  assert.deepEqual([split.output, split.stderr, split.exitCode], ["in", "err\n", 3]);
  if (parent) assert.match((await executeShell({ command: "readlink /proc/$PPID/exe" })).output, new RegExp(parent));

  const shell = new Shell();
  const [server] = pidsIn((await shell.run({ command: "x=kept; sleep 600 & echo pid=$!" })).output);
  await stopsTree((...args) => shell.run(...args));
  for (const command of ["sleep 600", "x=$(sleep 600)", "while :; do :; done"]) {
    assert.equal((await shell.run({ command, timeoutMs: 100, killGraceMs: Infinity })).timedOut, true);
    assert.equal((await shell.run({ command: "echo $x; head -c 3", stdin: "abcdef" })).output, "kept\nabc");
  }
  assert.ok(exists(server));
  const job = shell.start({ command: "echo $x; cat" });
  job.write("typed");
  job.end();
  assert.equal((await job.wait()).output, "kept\ntyped");
  await shell.close();
  await gone([server, job.pid, job.pid]);

  assert.equal((await new PtySession().start({ command: "test -t 0 && exit 4" })).exitCode, 4);
  await stopsTree((...args) => new PtySession().start(...args));

  const worker = new Worker(new URL(import.meta.url));
  const [inWorker] = await once(worker, "message");
  await worker.terminate();
  await gone(inWorker);

  const host = spawn(process.execPath, [fileURLToPath(import.meta.url), "host"], { stdio: ["ignore", "pipe", 2] });
  const inHost = JSON.parse(await once(host.stdout, "data"));
  host.kill("SIGKILL");
  await gone(inHost);

  if (knowsParents) assert.deepEqual(listDescendants(bystanders[0].pid), []);
  else assert.throws(() => listDescendants(process.pid), { code: "ENOTSUP", message: /\/proc/ });
  assert.deepEqual(new Set(bystanders.map((child) => child.signalCode)), new Set([null]));
  console.log("ok");
  process.exit();
}

if (!isMainThread) await startTree(inNewShell, (pids) => parentPort.postMessage(pids));
// With neither a keeper nor `/proc`, a new process group is known only from the next scan on.
else if (process.argv[2] === "host")
  await startTree(inNewShell, (pids) => setTimeout(console.log, Number(process.env.SETTLE_MS), pids));
else await main(JSON.parse(process.argv[2]));
