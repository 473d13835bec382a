// The process of one check.
import { mkdirSync } from "node:fs";
import { rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { CodedError } from "../../errors.js";
import { Absent } from "./check.js";
import type * as Checks from "./checks.js";
import type { Outcome, Request } from "./protocol.js";
import { redact } from "./redact.js";

async function perform({ name, dir, root, shell }: Request, closers: (() => Promise<void>)[]): Promise<string> {
  if (name === "folder") {
    mkdirSync(root!, { mode: 0o700 });
    return `made in ${dir ? "the given" : "the system's temporary"} folder`;
  }
  if (name === "removal") {
    // On Windows, a folder stays in use for a moment after a process in it has ended.
    await rm(root!, { recursive: true, force: true, maxRetries: 3 });
    return "removed";
  }
  if (root) {
    mkdirSync(join(root, name));
    process.chdir(join(root, name));
  }
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- that the addon loads is a part of the check
  const { checks } = require("./checks.js") as typeof Checks;
  return checks[name]({ shell, atEnd: (close) => void closers.push(close) });
}

export async function runCheck(request: Request): Promise<void> {
  const closers: (() => Promise<void>)[] = [];
  // The doctor has the outcome, has given up on it, or is dead.
  const leave = (): void => void Promise.allSettled(closers.map((close) => close())).then(() => process.exit(0));
  process.on("disconnect", leave);
  if (!process.connected) return leave();
  const { text, ...verdict } = await perform(request, closers).then(
    (text): Outcome => ({ ok: true, text }),
    (error: CodedError): Outcome => {
      const { message, code } = error;
      if (error instanceof Absent) return { ok: true, isAbsent: true, text: message };
      return { ok: false, text: !code || message.includes(code) ? message : `${code}: ${message}` };
    },
  );
  const outcome: Outcome = {
    ...verdict,
    text: redact(text, { "<dir>": request.dir, "<package>": dirname(__dirname) }),
  };
  // With a callback, a channel that has closed meanwhile throws nothing.
  process.send!(outcome, () => {});
}
