import { fileURLToPath } from "node:url";
import { ProcessPool } from "agent-natives";

export const ERRAND = fileURLToPath(new URL("pool/errand.mjs", import.meta.url));
export const OTHER = fileURLToPath(new URL("pool/other.mjs", import.meta.url));

export const errand = (...args) => ({ executableFilePath: ERRAND, args });
export const other = (...args) => ({ executableFilePath: OTHER, args });

/** A pool that is closed after the test. */
export function poolFor(t, ...options) {
  const pool = new ProcessPool(...options);
  // An idle pool would let the process end while the test waits for a message.
  const keepAlive = setInterval(() => {}, 60_000);
  t.after(() => pool.close({ force: true }).finally(() => clearInterval(keepAlive)));
  return pool;
}

/** Every message of a type from now on. */
export function record(pool, type) {
  const messages = [];
  pool.messageEvent.on(type, (message) => messages.push(message));
  return messages;
}

/** The next `count` messages of a type. */
export function next(pool, type, count = 1) {
  const messages = [];
  return new Promise((resolve) => {
    pool.messageEvent.on(type, function listener(message) {
      if (messages.push(message) < count) return;
      pool.messageEvent.off(type, listener);
      resolve(messages);
    });
  });
}
