// The worker of pool.mjs: counts the primes in a range below a million.
import { Worker } from "agent-natives";

export default class extends Worker {
  /** @type {number[]} */
  divisors = [];

  /**
   * Once for each process, however many tasks it runs.
   * @override
   */
  before() {
    for (let n = 2; n < 1000; n++) if (this.isPrime(n)) this.divisors.push(n);
    process.send?.({ type: "prepared" });
  }

  /** @param {number} from @param {number} to */
  run(from, to) {
    let count = 0;
    for (let n = Math.max(from, 2); n < to; n++) if (this.isPrime(n)) count++;
    return count;
  }

  /** @param {number} n */
  isPrime(n) {
    return this.divisors.every((divisor) => divisor === n || n % divisor !== 0);
  }
}
