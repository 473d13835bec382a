// Binaries that do nothing, for the platforms that cannot be built here. A real linker makes them, so their headers are real.
import { execFileSync } from "node:child_process";
import { copyFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { binariesOf } from "../../../scripts/platforms.mjs";
import { write } from "../../support/fixtures.mjs";

const ADDON = `
  #ifdef _WIN32
  int _DllMainCRTStartup(void) { return 1; }
  __declspec(dllexport)
  #endif
  int ENTRY(void) { return 0; }`;

/** Writes a platform's files into `folder`. It works in `cwd`. */
export function buildStandIn(platform, folder, cwd, entry = "napi_register_module_v1") {
  const { addon, keeper } = binariesOf(platform);
  const cpu = { x64: "x86_64", arm64: "aarch64" }[platform.cpu];
  const system = { linux: "linux-none", darwin: "macos", win32: "windows-gnu" }[platform.os];
  const env = { ...process.env, ZIG_GLOBAL_CACHE_DIR: join(cwd, "cache"), ZIG_LOCAL_CACHE_DIR: join(cwd, "cache") };
  function link(output, source, ...flags) {
    write(cwd, { "source.c": source });
    const args = [
      "cc",
      "-target",
      `${cpu}-${system}`,
      "-nostdlib",
      "-rtlib=none",
      "-O1",
      "-g0",
      "-o",
      output,
      "source.c",
      ...flags,
    ];
    execFileSync("zig", args, { cwd, env, stdio: "pipe" });
    return join(cwd, output);
  }
  const flags = ["-shared", `-DENTRY=${entry}`];
  let source = ADDON;
  if (keeper) {
    copyFileSync(link("keeper", "void _start(void) {}", "-static"), join(folder, keeper));
    const soname = platform.libc === "musl" ? `libc.musl-${cpu}.so.1` : "libc.so.6";
    flags.push(link("libstand-in.so", "void of_libc(void) {}", "-shared", `-Wl,-soname,${soname}`));
    source += `const unsigned char keeper[] = { ${readFileSync(join(folder, keeper)).join()} };
      void of_libc(void);
      void use_libc(void) { of_libc(); }`;
  }
  copyFileSync(link("addon", source, ...flags), join(folder, addon));
}
