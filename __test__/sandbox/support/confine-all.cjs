// Puts every shell and terminal in a sandbox. With TEST_SANDBOX, `scripts/test.mjs` has each Node load this first.
const Module = require("node:module");

const filename = require.resolve("../../..");
const natives = require(filename);

// Where the fixtures are. It is the one grant.
const sandbox = { writable: [process.env.TEST_SANDBOX_FOLDER] };
const isOptions = (value) => typeof value === "object" && value !== null && !Array.isArray(value);
const confined = (options) => (isOptions(options) && !options.from ? { sandbox, ...options } : options);
// The suite compares whole results.
const withoutRefusals = (result) => (delete result.refusals, result);

const replacement = {
  ...natives,
  Shell: class Shell extends natives.Shell {
    constructor(options = {}) {
      super(confined(options));
    }

    run(options, onChunk) {
      return super.run(options, onChunk).then(withoutRefusals);
    }
  },
  PtySession: class PtySession extends natives.PtySession {
    start(options, onChunk) {
      return super.start(confined(options), onChunk).then(withoutRefusals);
    }
  },
  executeShell: (options, onChunk) => natives.executeShell(confined(options), onChunk),
};
// For `import`, Node 20 keeps a module's first exports, so the whole entry has to go.
require.cache[filename] = Object.assign(new Module(filename), { filename, loaded: true, exports: replacement });
