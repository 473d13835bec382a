/* eslint-disable @typescript-eslint/no-require-imports -- bundlers embed an addon only from a literal `require` */
import { debuglog } from "node:util";
import type * as Binding from "./binding.js";
import { codedError } from "./errors.js";

/** From `scripts/platforms.mjs`. The build joins it to each name below, which leaves one literal. */
declare const PACKAGE_PREFIX: string;

/** A binary built in this checkout wins over the platform's package. Bundlers tolerate a missing file inside `try`. */
function load(platform: string, local: boolean): typeof Binding | Error {
  try {
    // prettier-ignore
    switch (platform) {
      case "linux-x64-gnu": return local ? require("../agent-natives.linux-x64-gnu.node") : require(PACKAGE_PREFIX + "linux-x64-gnu");
      case "linux-x64-musl": return local ? require("../agent-natives.linux-x64-musl.node") : require(PACKAGE_PREFIX + "linux-x64-musl");
      case "linux-arm64-gnu": return local ? require("../agent-natives.linux-arm64-gnu.node") : require(PACKAGE_PREFIX + "linux-arm64-gnu");
      case "linux-arm64-musl": return local ? require("../agent-natives.linux-arm64-musl.node") : require(PACKAGE_PREFIX + "linux-arm64-musl");
      case "darwin-x64": return local ? require("../agent-natives.darwin-x64.node") : require(PACKAGE_PREFIX + "darwin-x64");
      case "darwin-arm64": return local ? require("../agent-natives.darwin-arm64.node") : require(PACKAGE_PREFIX + "darwin-arm64");
      case "win32-x64-msvc": return local ? require("../agent-natives.win32-x64-msvc.node") : require(PACKAGE_PREFIX + "win32-x64-msvc");
      case "win32-arm64-msvc": return local ? require("../agent-natives.win32-arm64-msvc.node") : require(PACKAGE_PREFIX + "win32-arm64-msvc");
      default: return new Error(`${platform} is not a supported platform`);
    }
  } catch (error) {
    return error as Error;
  }
}

function loadForThisPlatform(): typeof Binding {
  // Asking which C library runs costs more than trying both.
  const suffixes = process.platform === "linux" ? ["-gnu", "-musl"] : process.platform === "win32" ? ["-msvc"] : [""];
  const platforms = suffixes.map((suffix) => `${process.platform}-${process.arch}${suffix}`);
  const failures: Error[] = [];
  for (const platform of platforms) {
    for (const local of [true, false]) {
      const loaded = load(platform, local);
      if ("configureTasks" in loaded) return loaded;
      failures.push(loaded);
    }
  }
  const cause = failures.find((error) => !/Cannot (find|require) module/.test(error.message));
  const packages = platforms.map((platform) => PACKAGE_PREFIX + platform).join(" or, on Alpine, ");
  throw codedError(
    "ERR_NATIVE_BINARY",
    `Failed to load the binary of agent-natives: ${cause?.message ?? "it is not installed"}. ` +
      `Reinstall without --omit=optional, or install ${packages}. In a checkout, run \`npm run build\`.`,
    cause,
  );
}

export const native = loadForThisPlatform();

let isConfigured = false;

/** Left until the first async call, because `node:worker_threads` takes milliseconds to load. */
export function configureTasks(): void {
  if (isConfigured) return;
  isConfigured = true;
  const { isMainThread } = require("node:worker_threads") as typeof import("node:worker_threads");
  // Half of libuv's pool stays free for `fs`. A Worker thread takes none, as `terminate()` waits for libuv tasks.
  const libuvThreads = Number(process.env.UV_THREADPOOL_SIZE ?? 4) || 1;
  native.configureTasks(isMainThread ? Math.max(0, libuvThreads >> 1) : 0, debuglog("agent-natives").enabled === true);
}
