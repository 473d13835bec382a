import { createRequire } from "node:module";
import { extname } from "node:path";
import { pathToFileURL } from "node:url";
import { codedError, type CodedError } from "../../errors.js";

/** What the pool needs of a user's class. */
export interface Instance {
  before?(): unknown;
  run(...args: unknown[]): unknown;
  after?(): unknown;
}

async function loadExports(file: string): Promise<unknown> {
  try {
    return await import(pathToFileURL(file).href);
  } catch (error) {
    // A hook such as `--require ts-node/register` teaches only `require` an extension.
    const require = createRequire(file);
    const isHooked = (error as CodedError | null)?.code === "ERR_UNKNOWN_FILE_EXTENSION";
    if (isHooked && extname(file) in require.extensions) return require(file);
    throw error;
  }
}

export async function instantiate(file: string): Promise<Instance> {
  let exported = await loadExports(file);
  // TypeScript's `exports.default` is the default of the default.
  for (let depth = 0; depth < 2 && typeof exported !== "function"; depth++) {
    exported = (exported as { default?: unknown } | null | undefined)?.default;
  }
  const isClass = typeof exported === "function" && exported.prototype !== undefined;
  const instance = isClass ? new (exported as new () => Partial<Instance>)() : undefined;
  if (typeof instance?.run === "function") return instance as Instance;
  const why = "its default export or module.exports must be a class with a run method";
  throw codedError("ERR_INVALID_WORKER", `Failed to load the worker file ${file}: ${why}`);
}
