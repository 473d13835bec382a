// The check of the sandbox. It runs a command, as a system can offer each part and still refuse the whole.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import type { CodedError } from "../../errors.js";
import { sandboxSupport, Shell } from "../../index.js";
import { Absent, verify, type Check } from "./check.js";

const absent = (reason = "it is not supported"): Absent => new Absent(`cannot be had here: ${reason}`);

export const sandbox: Check = async ({ shell, atEnd }) => {
  const { supported, reason } = sandboxSupport();
  if (!supported) throw absent(reason);
  mkdirSync("project");
  mkdirSync("home");
  writeFileSync("outside", "kept");
  // The sandbox makes a cache for the project, which must not stay in the user's folders.
  const home = resolve("home");
  Object.assign(process.env, { HOME: home, XDG_CACHE_HOME: home, XDG_STATE_HOME: home });
  const session = new Shell({ shell, cwd: resolve("project"), sandbox: true });
  atEnd(() => session.close());
  const { exitCode } = await session
    .run({ command: "echo changed >../outside; echo made >inside" })
    .catch((error: CodedError) => {
      throw error.code === "ERR_UNSUPPORTED" ? absent(error.message) : error;
    });
  verify(readFileSync("outside", "utf8") === "kept", "a confined command wrote outside its folder");
  verify(
    exitCode === 0 && readFileSync("project/inside", "utf8") === "made\n",
    "a confined command cannot write in its folder",
  );
  return "a confined command writes in its folder, and is refused a write outside";
};
