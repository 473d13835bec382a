// Whether the host's own program can be started again to run a script of ours.
import { closeSync, fstatSync, openSync, readSync } from "node:fs";

/** Followed by a version, a count, and a digit for each fuse. RunAsNode is the first. */
const SENTINEL = "dL7pKGdnNz796PbbjQWNKmHXBZaB9tsX";
const RECORD_BYTES = SENTINEL.length + 3;
const CHUNK_BYTES = 1 << 20;

let isOff: boolean | undefined;

export function isSingleExecutable(): boolean {
  const sea = process.getBuiltinModule?.("node:sea") as { isSea(): boolean } | undefined;
  const bunMain = (globalThis as { Bun?: { main: string } }).Bun?.main ?? "";
  return sea?.isSea() === true || /^(\/\$bunfs|B:[\\/]~BUN)[\\/]/.test(bunMain);
}

/** Electron runs a script only if its RunAsNode fuse is on. No API tells, so the fuse is read from the binary. */
export function isRunAsNodeOff(): boolean {
  if (!process.versions.electron || process.env.ELECTRON_RUN_AS_NODE) return false;
  const framework = "$1/Frameworks/Electron Framework.framework/Electron Framework";
  const binary = process.execPath.replace(/^(.*?\.app\/Contents)\/.*/, framework);
  try {
    return (isOff ??= firstFuse(binary) === "0");
  } catch {
    return false;
  }
}

function firstFuse(binary: string): string | undefined {
  const [file, chunk] = [openSync(binary, "r"), Buffer.alloc(CHUNK_BYTES + RECORD_BYTES)];
  try {
    // From the end, since data follows code.
    for (let end = fstatSync(file).size; end > 0; end -= CHUNK_BYTES) {
      const bytes = chunk.subarray(0, readSync(file, chunk, 0, chunk.length, Math.max(0, end - CHUNK_BYTES)));
      const start = bytes.indexOf(SENTINEL);
      if (start >= 0) return bytes.toString("latin1", start + RECORD_BYTES - 1, start + RECORD_BYTES);
    }
    return undefined;
  } finally {
    closeSync(file);
  }
}
