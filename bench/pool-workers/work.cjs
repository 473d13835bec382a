// The same work for every pool. This is also the file that tinypool runs.
exports.add = ([a, b]) => a + b;

exports.churn = ([seed, rounds]) => {
  let state = seed + 1;
  for (let round = 0; round < rounds; round++) state = Math.imul(state ^ (state >>> 15), 0x2c1b3c6d) + round;
  return state;
};
