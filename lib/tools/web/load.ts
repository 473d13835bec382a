// What only `fetch` needs, and is too slow to load at each start.
/* eslint-disable @typescript-eslint/no-require-imports */
import { ToolError } from "../runtime/failure.js";
import type * as Libraries from "./libraries.js";

declare const WebAssembly: { Memory: new (size: { initial: number }) => unknown };

let loaded: typeof Libraries | undefined;

/** undici's parser is WebAssembly. Where that cannot run, loading it ends the host with an unhandled rejection. */
function checkWebAssembly(): void {
  try {
    new WebAssembly.Memory({ initial: 1 });
  } catch {
    throw new ToolError(
      "fetch needs WebAssembly, which Node lacks here, as under --jitless or ulimit -v. Use curl, or tell the user.",
    );
  }
}

export function libraries(): typeof Libraries {
  if (!loaded) checkWebAssembly();
  return (loaded ??= require("./libraries.js") as typeof Libraries);
}

export const tls = () => require("node:tls") as typeof import("node:tls");
export const zlib = () => require("node:zlib") as typeof import("node:zlib");
