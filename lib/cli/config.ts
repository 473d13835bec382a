// `agent-natives config`. A desktop client has neither the user's PATH nor their folder, so every path is absolute.
import { accessSync, constants, realpathSync, statSync } from "node:fs";
import { basename, delimiter, isAbsolute, join, resolve } from "node:path";
import { createTools, type Tool } from "../tools/index.js";
import { contains } from "../tools/runtime/workspace.js";
import { mapPaths, type Flags } from "./arguments.js";
import { serverOptions } from "./server-options.js";

const TOOLS_WITH_BASH = ["bash", "job", "terminal"];

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** None in `writable`, where a confined command may have put one. */
function findOnPath(name: string, writable: string[]): string | undefined {
  const files = process.platform === "win32" ? [`${name}.exe`, name] : [name];
  const folders = process.env.PATH?.split(delimiter).filter((folder) => isAbsolute(folder));
  const isSafe = (path: string): boolean =>
    !writable.some((folder) => contains(folder, path) || contains(folder, realpathSync.native(path)));
  return folders
    ?.flatMap((folder) => files.map((file) => join(folder, file)))
    .find((path) => isProgram(path) && isSafe(path));
}

/** The bash that the server would find with this PATH. On Windows it finds Git's with none. */
function shellFor(given: string | undefined, tools: Tool[], writable: string[]): string | undefined {
  if (given === undefined) {
    const needsOne = process.platform !== "win32" && tools.some(({ name }) => TOOLS_WITH_BASH.includes(name));
    return needsOne ? findOnPath("bash", writable) : undefined;
  }
  const path = basename(given) === given ? findOnPath(given, writable) : given;
  if (path === undefined) throw new Error(`--shell ${given} is not on PATH. Give its path.`);
  return path;
}

function toArguments(flags: Flags): string[] {
  return Object.entries(flags).flatMap(([name, given]) =>
    [given ?? []].flat().flatMap((value) => (typeof value === "string" ? [`--${name}`, value] : [`--${name}`])),
  );
}

export async function printConfig(cli: string, operands: string[], flags: Flags): Promise<void> {
  const options = serverOptions("config", operands, flags);
  // It refuses what the server would, and starts no work.
  const set = createTools(options);
  await set.close();
  const writable = flags.sandbox ? [options.cwd, ...(flags["allow-write"] ?? [])] : [];
  const shell = shellFor(
    flags.shell,
    set.tools,
    writable.flatMap((path) => [resolve(path), realpathSync.native(path)]),
  );
  const args = [cli, "mcp", resolve(options.cwd), ...toArguments(mapPaths({ ...flags, shell }, resolve))];
  console.log(JSON.stringify({ mcpServers: { "agent-natives": { command: process.execPath, args } } }, null, 2));
}
