// node examples/pool.mjs
import { ProcessPool } from "agent-natives";

const [LIMIT, STEP] = [1_000_000, 100_000];
const executableFilePath = new URL("pool-worker.mjs", import.meta.url);

const pool = new ProcessPool({ size: 2 });
pool.messageEvent.on("prepared", (_message, worker) => console.log(`worker ${worker.process.pid} is prepared`));

/** @type {Promise<number>[]} */
const counts = [];
for (let from = 0; from < LIMIT; from += STEP) {
  counts.push(pool.run({ executableFilePath, args: [from, from + STEP], timeoutMs: 60_000 }));
}
const total = (await Promise.all(counts)).reduce((sum, count) => sum + count);
console.log(`${total} primes below ${LIMIT}`);
await pool.close();
