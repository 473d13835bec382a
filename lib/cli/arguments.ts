// The command line's flags, and how they are read.
import { parseArgs } from "node:util";
import { homeFolder } from "../home-folder.js";
import { nearestName } from "../options/nearest-name.js";

export const USAGE = `Usage: agent-natives mcp [dir] [options]
       agent-natives config [dir] [options]
       agent-natives doctor [dir] [--shell <path>]
       agent-natives prune [--checkpoints <dir>]

mcp serves a coding agent's tools over MCP, on stdin and stdout. They work in dir: by default the current folder,
  unless that is a home or a root.
config prints what an MCP client needs to start mcp with these arguments, with absolute paths.
doctor checks what works on this machine, in a temporary folder that it makes in dir if you give one.
prune removes the copies of files that the tools keep for undo, which otherwise go after 30 days.

  --read-only               offer only read, grep, glob and find
  --only <tools>            offer only these, such as read,grep,fetch; may be repeated
  --allow-folder <dir>      let the file tools use this folder too; may be repeated
  --allow-address <range>   let fetch reach a private address, such as 127.0.0.1 or 10.0.0.0/8; may be repeated
  --sandbox                 confine commands (Linux): they write only in dir, and no tool reads secrets or reaches a host
  --allow-host <host>       with --sandbox, a host to reach, such as *.example.com or 10.0.0.5:5432; may be repeated
  --allow-port <n>          with --sandbox, a port of yours on loopback to reach; may be repeated
  --allow-write <path>      with --sandbox, a path that commands may write too; may be repeated
  --shell <path>            the bash to use (default: bash on PATH, or on Windows Git's)
  --max-output-chars <n>    the most text in one result (default: 30000)
  --max-wait-ms <n>         when a command moves to the background (default: 45000)
  --checkpoints <dir>       keep the copies for undo here, and take them even in a home or a root
  --no-checkpoints          keep no copies of files, which turns changes and undo off
  -h, --help                show this text
  -v, --version             show the version

Without --sandbox, bash can do whatever you can.`;

const FLAGS = {
  "read-only": { type: "boolean" },
  only: { type: "string", multiple: true },
  "allow-folder": { type: "string", multiple: true },
  "allow-address": { type: "string", multiple: true },
  sandbox: { type: "boolean" },
  "allow-host": { type: "string", multiple: true },
  "allow-port": { type: "string", multiple: true },
  "allow-write": { type: "string", multiple: true },
  shell: { type: "string" },
  "max-output-chars": { type: "string" },
  "max-wait-ms": { type: "string" },
  checkpoints: { type: "string" },
  "no-checkpoints": { type: "boolean" },
  help: { type: "boolean", short: "h" },
  version: { type: "boolean", short: "v" },
} as const;

/** `parseArgs` refuses them too, but does not say which was meant. */
function refuseUnknownFlags(args: string[]): void {
  for (const token of parseArgs({ args, options: FLAGS, strict: false, tokens: true }).tokens) {
    if (token.kind !== "option" || Object.hasOwn(FLAGS, token.name)) continue;
    const typed = args[token.index]!.replace(/=.*/s, "");
    const meant = nearestName(typed, Object.keys(FLAGS));
    throw new Error(`there is no option ${typed}${meant ? `. Did you mean --${meant}?` : ""}`);
  }
}

export type Flags = ReturnType<typeof parseArgs<{ options: typeof FLAGS }>>["values"];

const HOME_PREFIX = process.platform === "win32" ? /^~(?=$|[\\/])/ : /^~(?=$|\/)/;

/** A client starts the server with no shell, and a shell leaves `--flag=~/path` as it is. */
const expandHome = (path: string): string => path.replace(HOME_PREFIX, homeFolder);

/** The flags, with each path in them changed. */
export function mapPaths(flags: Flags, change: (path: string) => string): Flags {
  const { "allow-folder": folders, "allow-write": writable, shell, checkpoints } = flags;
  return {
    ...flags,
    ...(folders && { "allow-folder": folders.map((folder) => change(folder)) }),
    // A final `/` asks for the folder to be made.
    ...(writable && {
      "allow-write": writable.map((path) => change(path).replace(/\/?$/, path.endsWith("/") ? "/" : "$&")),
    }),
    ...(shell && { shell: change(shell) }),
    ...(checkpoints && { checkpoints: change(checkpoints) }),
  };
}

export function readArguments(args: string[]): { command: string | undefined; operands: string[]; flags: Flags } {
  refuseUnknownFlags(args);
  const { values, positionals } = parseArgs({ args, allowPositionals: true, options: FLAGS });
  return {
    command: positionals[0],
    operands: positionals.slice(1).map(expandHome),
    flags: mapPaths(values, expandHome),
  };
}
