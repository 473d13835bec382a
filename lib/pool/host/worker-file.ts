import { realpathSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { codedError, invalidType } from "../../errors.js";

const EXTENSIONS = [".js", ".cjs", ".mjs", ".ts", ".cts", ".mts"];

function invalid(why: string, cause?: unknown): Error {
  return codedError("ERR_INVALID_ARG_VALUE", `Invalid executableFilePath: ${why}`, cause);
}

export function resolveWorkerPath(given: unknown): string {
  if (typeof given === "string" && !given.startsWith("file:")) {
    if (given === "" || given.includes("\0")) throw invalid("it is empty or has a NUL character");
    return resolve(given);
  }
  if (typeof given !== "string" && !(given instanceof URL)) {
    throw invalidType("executableFilePath", "a path or a file URL");
  }
  try {
    return fileURLToPath(given);
  } catch (cause) {
    throw invalid((cause as Error).message, cause);
  }
}

/** The real path of the file that `given` names, so that every spelling of it is one kind. */
export function findWorkerFile(given: unknown): string {
  const path = resolveWorkerPath(given);
  const completed = [path, join(path, "index")].flatMap((stem) => EXTENSIONS.map((extension) => stem + extension));
  const found = [path, ...completed].find((file) => statSync(file, { throwIfNoEntry: false })?.isFile());
  if (found) return realpathSync.native(found);
  throw codedError("ENOENT", `Failed to find the worker file ${path}, also with ${EXTENSIONS.join(", ")} added`);
}
