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

const NEEDS_LOADER = /^ERR_(UNKNOWN_FILE_EXTENSION|UNSUPPORTED_(TYPESCRIPT_SYNTAX|NODE_MODULES_TYPE_STRIPPING))$/;

async function loadExports(file: string): Promise<unknown> {
  try {
    return await import(pathToFileURL(file).href);
  } catch (error) {
    // A hook such as `--require ts-node/register` teaches only `require` an extension.
    const require = createRequire(file);
    const code = (error as CodedError | null)?.code ?? "";
    if (code === "ERR_UNKNOWN_FILE_EXTENSION" && extname(file) in require.extensions) return require(file);
    if (!NEEDS_LOADER.test(code)) throw error;
    const remedy = 'Compile it, or give the pool a loader in execArgv, such as execArgv: ["--import", "tsx"]';
    throw codedError(code, `Failed to load the worker file ${file}: ${(error as Error).message}. ${remedy}`, error);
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
