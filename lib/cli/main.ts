#!/usr/bin/env node
// The package's `bin`. The server and the addon load only once the arguments are known to be good.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { nearestName } from "../options/nearest-name.js";
import type * as Guest from "./doctor/guest.js";
import type * as Doctor from "./doctor/index.js";
import { CHECK_COMMAND, type Request } from "./doctor/protocol.js";
import type * as Mcp from "./mcp.js";
import type * as Prune from "./prune.js";

const USAGE = `Usage: agent-natives mcp [dir] [options]
       agent-natives doctor [dir] [--shell <path>]
       agent-natives prune [--checkpoints <dir>]

mcp serves a coding agent's tools over MCP, on stdin and stdout. They work in dir, by default the current folder.
doctor checks what works on this machine, in a temporary folder that it makes in dir if you give one.
prune removes the copies of files that the tools keep for undo, which otherwise go after 30 days.

  --read-only               offer only read, grep, glob and find
  --only <tools>            offer only these, such as read,grep,fetch; may be repeated
  --allow-folder <dir>      let the file tools use this folder too; may be repeated
  --allow-address <range>   let fetch reach a private address, such as 127.0.0.1 or 10.0.0.0/8; may be repeated
  --shell <path>            the bash to use (default: bash on PATH, or on Windows Git's)
  --max-output-chars <n>    the most text in one result (default: 30000)
  --max-wait-ms <n>         when a command moves to the background (default: 45000)
  --checkpoints <dir>       keep the copies for undo here, and take them even in a home or a root
  --no-checkpoints          keep no copies of files, which turns changes and undo off
  -h, --help                show this text
  -v, --version             show the version

bash is not a sandbox: it can do whatever you can.`;

const FLAGS = {
  "read-only": { type: "boolean" },
  only: { type: "string", multiple: true },
  "allow-folder": { type: "string", multiple: true },
  "allow-address": { type: "string", multiple: true },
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

function toNumber(flag: string, text: string | undefined): number | undefined {
  if (text === undefined || /^\d+$/.test(text)) return text === undefined ? undefined : Number(text);
  throw new Error(`--${flag} takes a whole number, not "${text}"`);
}

async function main(): Promise<void> {
  refuseUnknownFlags(process.argv.slice(2));
  const { values, positionals } = parseArgs({ allowPositionals: true, options: FLAGS });
  const { version } = JSON.parse(readFileSync(join(__dirname, "../package.json"), "utf8")) as { version: string };
  if (values.help || values.version) return console.log(values.help ? USAGE : version);
  const [command, cwd, ...extra] = positionals;
  if (command === CHECK_COMMAND && process.send) {
    // eslint-disable-next-line @typescript-eslint/no-require-imports -- see the top
    return (require("./doctor/guest.js") as typeof Guest).runCheck(JSON.parse(cwd!) as Request);
  }
  if (command === "doctor") {
    const others = [...Object.keys(values).filter((flag) => flag !== "shell"), ...extra];
    if (others.length > 0) throw new Error("doctor takes only a folder and --shell <path>");
    // eslint-disable-next-line @typescript-eslint/no-require-imports -- see the top
    return (require("./doctor/index.js") as typeof Doctor).doctor(version, cwd, values.shell);
  }
  if (command === "prune") {
    const others = [...Object.keys(values).filter((flag) => flag !== "checkpoints"), ...positionals.slice(1)];
    if (others.length > 0) throw new Error("prune takes only --checkpoints <dir>");
    // eslint-disable-next-line @typescript-eslint/no-require-imports -- see the top
    return (require("./prune.js") as typeof Prune).pruneNow(values.checkpoints);
  }
  if (command !== "mcp") throw new Error(command ? `there is no command "${command}"` : "a command is missing");
  if (extra.length > 0) throw new Error("give one folder, and others with --allow-folder");
  if (values.checkpoints !== undefined && values["no-checkpoints"])
    throw new Error("give --checkpoints or --no-checkpoints, not both");

  // eslint-disable-next-line @typescript-eslint/no-require-imports -- see the top
  const { serve } = require("./mcp.js") as typeof Mcp;
  await serve(version, {
    cwd,
    readOnly: values["read-only"],
    only: values.only?.flatMap((names) => names.split(",").map((name) => name.trim())),
    allowFolders: values["allow-folder"],
    allowAddresses: values["allow-address"],
    shell: values.shell,
    maxOutputChars: toNumber("max-output-chars", values["max-output-chars"]),
    maxWaitMs: toNumber("max-wait-ms", values["max-wait-ms"]),
    checkpoints: values["no-checkpoints"] ? false : values.checkpoints,
  });
}

main().catch((error: Error) => {
  console.error(`agent-natives: ${error.message}\nSee agent-natives --help.`);
  process.exitCode = 2;
});
