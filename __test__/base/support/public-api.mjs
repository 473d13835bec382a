// What the package offers, found by looking at it, so that a suite can prove that it leaves no call out.
import * as natives from "agent-natives";
import * as bullmq from "agent-natives/bullmq";
import * as tools from "agent-natives/tools";
import { poolFor } from "../../support/pools.mjs";
import { shellFor } from "../../support/processes.mjs";

const members = (owner, names) => names.split(" ").map((name) => `${owner}#${name}`);

/** The calls that are not in busy-calls.mjs. */
export const SYNCHRONOUS = [
  ...["search", "hasMatch", "escapeGlob", "invalidateFsScanCache", "killTree", "listDescendants", "parseCommand"],
  ...["serveQueue", "createTools", "defineTool", "sandboxSupport"],
  ...["visibleWidth", "truncateToWidth", "wrapTextWithAnsi", "sliceWithWidth", "extractSegments", "sanitizeText"],
  ...members("Shell", "background allow"),
  ...members("Job", "read write end"),
  ...members("PtySession", "write press resize kill pause resume screen"),
  ...members("PhotonImage", "close"),
  ...members("ProcessPool", "addTask stop start stats broadcast addAgent sendToAgent"),
  ...members("Worker", "before after sendToWorker sendToAgent reportProgress"),
];

/** `Symbol.asyncDispose` is left out, as it takes no options. */
function methodsOf(object, prefix) {
  if (object === null || object === Object.prototype || object === Function.prototype) return [];
  const own = Object.entries(Object.getOwnPropertyDescriptors(object))
    .filter(([name, { value }]) => typeof value === "function" && name !== "constructor")
    .map(([name]) => prefix + name);
  return [...own, ...methodsOf(Object.getPrototypeOf(object), prefix)];
}

const isClass = (value) => /^class\b/.test(String(value));

/** The names of the functions and methods, and of the constructors. It needs the scene's Redis. */
export async function publicApi(t, { connection }) {
  const exported = Object.entries({ ...natives, ...bullmq, ...tools }).filter(
    ([, value]) => typeof value === "function",
  );
  const calls = exported.flatMap(([name, value]) =>
    isClass(value) ? [...methodsOf(value, `${name}.`), ...methodsOf(value.prototype, `${name}#`)] : [name],
  );
  // These two have no exported class.
  const job = shellFor(t).start({ command: "true" });
  const server = bullmq.serveQueue(poolFor(t), { queue: "none", connection, kinds: {} });
  await server.worker.waitUntilReady();
  await server.close();
  return {
    calls: [...calls, ...methodsOf(job, "Job#"), ...methodsOf(server, "QueueServer#")],
    constructors: exported.filter(([, value]) => isClass(value)).map(([name]) => `new ${name}`),
  };
}
