// The arguments of `mcp` and `config`, as the options of `createTools`.
import { realpathSync } from "node:fs";
import { resolve } from "node:path";
import type { ToolsOptions } from "../tools/index.js";
import { isHomeOrRoot } from "../tools/runtime/workspace.js";
import { mapPaths, type Flags } from "./arguments.js";

function toNumber(flag: string, text: string | undefined): number | undefined {
  if (text === undefined || /^\d+$/.test(text)) return text === undefined ? undefined : Number(text);
  throw new Error(`--${flag} takes a whole number, not "${text}"`);
}

/** Desktop clients start their servers in a home or a root, which the user has not chosen. */
function currentFolder(command: string): string {
  const folder = realpathSync.native(".");
  if (!isHomeOrRoot(folder)) return folder;
  throw new Error(
    `no folder is given, and the current one, ${folder}, is a home or a root. ` +
      `Name the project: agent-natives ${command} /path/to/project. To work in all of ${folder}, name that.`,
  );
}

function sandboxOf(flags: Flags): ToolsOptions["sandbox"] {
  if (!flags.sandbox) {
    const stray = (["allow-host", "allow-port", "allow-write"] as const).find((flag) => flags[flag]);
    if (stray) throw new Error(`--${stray} needs --sandbox`);
    return undefined;
  }
  if (flags["allow-address"])
    throw new Error("with --sandbox, give --allow-host or --allow-port in place of --allow-address");
  return {
    // From the current folder, as every other flag's path is.
    writable: mapPaths(flags, resolve)["allow-write"],
    hosts: flags["allow-host"],
    ports: flags["allow-port"]?.map((port) => toNumber("allow-port", port)!),
  };
}

export function serverOptions(command: string, operands: string[], flags: Flags): ToolsOptions & { cwd: string } {
  if (operands.length > 1) throw new Error("give one folder, and others with --allow-folder");
  // As from a variable that is not set. It would stand for the current folder.
  if ([...operands, ...(flags["allow-folder"] ?? []), ...(flags["allow-write"] ?? [])].includes(""))
    throw new Error("a folder's path is empty");
  if (flags.checkpoints !== undefined && flags["no-checkpoints"])
    throw new Error("give --checkpoints or --no-checkpoints, not both");
  return {
    cwd: operands[0] ?? currentFolder(command),
    readOnly: flags["read-only"],
    only: flags.only?.flatMap((names) => names.split(",").map((name) => name.trim())),
    allowFolders: flags["allow-folder"],
    allowAddresses: flags["allow-address"],
    sandbox: sandboxOf(flags),
    shell: flags.shell,
    maxOutputChars: toNumber("max-output-chars", flags["max-output-chars"]),
    maxWaitMs: toNumber("max-wait-ms", flags["max-wait-ms"]),
    checkpoints: flags["no-checkpoints"] ? false : flags.checkpoints,
  };
}
