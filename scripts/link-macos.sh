#!/usr/bin/env bash
# Checks that the addon links for arm64 macOS, with Zig in place of Apple's tools. The result is not one to ship.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/toolchains.sh

use_conda_forge zig zig=0.15
use_cross_rust
target=aarch64-apple-darwin

# The numbers by which `process/macos.rs` reads a `kinfo_proc`, against Apple's headers.
number() { sed -n "s/^const $1: .* = \(.*\);/\1/p" crates/exec/src/process/macos.rs; }
for cpu in aarch64 x86_64; do
  zig cc -target $cpu-macos -c -o "$toolchains/layout.o" -xc - <<C
#include <stddef.h>
#include <sys/sysctl.h>
#define AT(field) offsetof(struct kinfo_proc, field)
_Static_assert(sizeof(struct kinfo_proc) == $(number RECORD_BYTES), "size");
_Static_assert(AT(kp_proc.p_starttime) == $(number P_STARTTIME), "p_starttime");
_Static_assert(AT(kp_proc.p_flag) == $(number P_FLAG) && P_EXEC == $(number FLAG_EXEC), "p_flag");
_Static_assert(AT(kp_proc.p_stat) == $(number P_STAT), "p_stat");
_Static_assert(AT(kp_proc.p_pid) == $(number P_PID), "p_pid");
_Static_assert(AT(kp_proc.p_sigignore) == $(number P_SIGIGNORE), "p_sigignore");
_Static_assert(AT(kp_proc.p_comm) == $(number P_COMM), "p_comm");
_Static_assert(AT(kp_eproc.e_ppid) == $(number E_PPID), "e_ppid");
C
done

# Zig has only libSystem, so Apple's other libraries are dropped, and it spells the target its own way.
cc=$toolchains/zig-cc-macos
cat >"$cc" <<'SCRIPT'
#!/usr/bin/env bash
kept=()
while (($#)); do
  case $1 in
    -framework | -arch | -isysroot | -Wl,-exported_symbols_list) shift ;;
    -lobjc | -liconv | --target=* | -mmacosx-version-min=*) ;;
    *) kept+=("$1") ;;
  esac
  shift
done
exec zig cc -target aarch64-macos -fno-sanitize=undefined "${kept[@]}"
SCRIPT
chmod +x "$cc"
CC_aarch64_apple_darwin=$cc AR_aarch64_apple_darwin="zig ar" CARGO_TARGET_AARCH64_APPLE_DARWIN_LINKER=$cc \
  cargo rustc --locked --lib --crate-type cdylib --target $target --target-dir target/cross
echo "Linked target/cross/$target/debug/libagent_natives.dylib"
