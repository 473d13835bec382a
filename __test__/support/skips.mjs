// Skips the tests that cannot apply on Windows, or with TEST_SANDBOX. `scripts/test.mjs` loads this ahead of each file.
import { createRequire } from "node:module";

const list = process.env.TEST_SANDBOX ? "../sandbox/support/skips-confined.mjs" : "./skips-windows.mjs";
const { SKIPS } = await import(list);

// A pool's workers would inherit it.
process.execArgv = process.execArgv.filter((flag) => !flag.endsWith("skips.mjs"));
const file = process.argv[1]?.replaceAll("\\", "/").match(/.*\/__test__\/(.+)\.test\.mjs$/)?.[1];
const listed = SKIPS[file];

if (listed && !process.execArgv.includes("--test")) {
  // The first `import` of a built-in module fixes its exports.
  const runner = createRequire(import.meta.url)("node:test");
  const unseen = new Set(Object.keys(listed));
  for (const kind of ["test", "describe"]) {
    const declare = runner[kind];
    runner[kind] = (name, ...rest) => {
      unseen.delete(name);
      const [body, options] = [rest.pop(), rest.pop()];
      return declare(name, { ...options, skip: options?.skip || listed[name] }, body);
    };
  }
  process.on("beforeExit", () => unseen.size && console.error(`${list} lists no such tests:`, ...unseen));
}
