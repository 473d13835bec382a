#!/usr/bin/env node
// The package's `bin`.
/* eslint-disable @typescript-eslint/no-require-imports -- a command loads only what it needs, and the doctor has to run without the addon */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { readArguments, USAGE } from "./arguments.js";
import type * as Config from "./config.js";
import type * as Guest from "./doctor/guest.js";
import type * as Doctor from "./doctor/index.js";
import { CHECK_COMMAND, type Request } from "./doctor/protocol.js";
import type * as Mcp from "./mcp.js";
import type * as Prune from "./prune.js";
import type * as ServerOptions from "./server-options.js";

async function main(): Promise<void> {
  const { command, operands, flags } = readArguments(process.argv.slice(2));
  const { version } = JSON.parse(readFileSync(join(__dirname, "../package.json"), "utf8")) as { version: string };
  if (flags.help || flags.version) return console.log(flags.help ? USAGE : version);
  const hasFlagOtherThan = (allowed: string): boolean => Object.keys(flags).some((flag) => flag !== allowed);
  if (command === CHECK_COMMAND && process.send) {
    return (require("./doctor/guest.js") as typeof Guest).runCheck(JSON.parse(operands[0]!) as Request);
  }
  switch (command) {
    case "mcp": {
      const options = (require("./server-options.js") as typeof ServerOptions).serverOptions(command, operands, flags);
      return (require("./mcp.js") as typeof Mcp).serve(version, options);
    }
    case "config":
      return (require("./config.js") as typeof Config).printConfig(__filename, operands, flags);
    case "doctor":
      if (hasFlagOtherThan("shell") || operands.length > 1)
        throw new Error("doctor takes only a folder and --shell <path>");
      return (require("./doctor/index.js") as typeof Doctor).doctor(version, operands[0], flags.shell);
    case "prune":
      if (hasFlagOtherThan("checkpoints") || operands.length > 0)
        throw new Error("prune takes only --checkpoints <dir>");
      return (require("./prune.js") as typeof Prune).pruneNow(flags.checkpoints);
    default:
      throw new Error(command ? `there is no command "${command}"` : "a command is missing");
  }
}

main().catch((error: Error) => {
  console.error(`agent-natives: ${error.message}\nSee agent-natives --help.`);
  process.exitCode = 2;
});
