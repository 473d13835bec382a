#!/usr/bin/env bash
# Builds the addon and its keeper for musl on x86-64 Debian, and runs the smoke test under Bun's musl build.
# It needs a built `dist/`, and Debian's musl-tools.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/toolchains.sh

use_rust_with_std_from_source
target=x86_64-unknown-linux-musl
bun_version=$(node -p 'require("bun/package.json").version')
musl=$toolchains/musl-$bun_version
bun=$musl/package/bin/bun
if [[ ! -e $musl/libstdc++.so.6 ]]; then
  mkdir -p "$musl"
  tar -xzf "$musl/$(npm pack --silent --pack-destination "$musl" "@oven/bun-linux-x64-musl@$bun_version")" -C "$musl"
  # Alpine has libgcc_s and libstdc++ for musl. Here GCC's static ones stand in, with what they want of glibc.
  musl-gcc -c -fPIC -o "$musl/glibc.o" -xc - <<'C'
#define _GNU_SOURCE
#include <link.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
char __libc_single_threaded;
// The unwinder finds an object's frame table by this, and reads nothing else of the result.
struct found { unsigned long long flags; char *start, *end, *link_map, *eh_frame; };
static int holds(struct dl_phdr_info *object, size_t size, void *result) {
  struct found *found = result;
  int is_inside = 0;
  found->eh_frame = NULL;
  for (const ElfW(Phdr) *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum; part++) {
    char *start = (char *)(object->dlpi_addr + part->p_vaddr);
    if (part->p_type == PT_LOAD) is_inside |= start <= found->start && found->start < start + part->p_memsz;
    if (part->p_type == PT_GNU_EH_FRAME) found->eh_frame = start;
  }
  return is_inside;
}
int _dl_find_object(void *address, struct found *found) {
  found->start = address;
  return dl_iterate_phdr(holds, found) ? 0 : -1;
}
int __cxa_thread_atexit_impl(void *destructor, void *object, void *library) { return 0; }
unsigned arc4random(void) { return random(); }
size_t __strftime_l(char *out, size_t size, const char *format, struct tm *time, locale_t locale) {
  return strftime_l(out, size, format, time, locale);
}
int __sprintf_chk(char *out, int flag, size_t size, const char *format, ...) {
  va_list values;
  va_start(values, format);
  return vsnprintf(out, size, format, values);
}
C
  echo "INPUT($(gcc -print-file-name=libgcc_eh.a) $musl/glibc.o)" >"$musl/libgcc_s.so"
  mapfile -t wanted < <(nm --dynamic --undefined-only --format=just-symbols "$bun" | grep -E '^(_Z|__cxa)' | sed 's/^/-Wl,-u,/')
  musl-gcc -shared -Wl,--gc-sections -o "$musl/libstdc++.so.6" "${wanted[@]}" "$(gcc -print-file-name=libstdc++.a)" "$musl/libgcc_s.so"
fi

# `build.rs` compiles the keeper with plain rustc, which looks for `core` in the toolchain.
rustlib=$(rustc --print sysroot)/lib/rustlib/$target/lib
if [[ ! -e $rustlib ]]; then
  empty=$(mktemp -d)
  cargo init --quiet --lib --vcs none --name empty "$empty"
  echo '#![no_std]' >"$empty/src/lib.rs"
  RUSTFLAGS='-Cembed-bitcode=yes -Cpanic=abort' \
    cargo build --manifest-path "$empty/Cargo.toml" --release --target $target -Zbuild-std=core
  mkdir -p "$rustlib"
  cp "$empty/target/$target"/release/deps/lib{core,compiler_builtins}-*.rlib "$rustlib"
  rm -r "$empty"
fi
cp "$musl/libgcc_s.so" "$rustlib"

CC_x86_64_unknown_linux_musl=musl-gcc CARGO_TARGET_X86_64_UNKNOWN_LINUX_MUSL_LINKER=musl-gcc \
  cargo rustc --locked --lib --crate-type cdylib --target $target "$build_std" --target-dir target/cross \
  --message-format=json-render-diagnostics >"$musl/messages.json"

stage=target/musl
stage_checkout $stage
cp target/cross/$target/debug/libagent_natives.so $stage/agent-natives.linux-x64-musl.node
cp "$(node scripts/keeper-path.mjs "$musl/messages.json")" $stage/agent-natives.linux-x64-musl.keeper
cd $stage
# Not LD_LIBRARY_PATH, which the programs that it starts would take too.
run=(/lib/ld-musl-x86_64.so.1 --library-path "$musl" "$bun")
"${run[@]}" __test__/package/smoke.mjs
# shellcheck disable=SC2016
"${run[@]}" -e 'const { output } = await require("./").executeShell({ command: "readlink /proc/$PPID/exe" });
  require("node:assert").match(output, /musl\.keeper/)'
