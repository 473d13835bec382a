#!/usr/bin/env bash
# Builds the addon for Windows with MinGW, and runs tests under Wine. It needs a built `dist/`, Debian's
# gcc-mingw-w64-x86-64-win32, and what `wine.sh` needs.
# Usage: scripts/test-windows.sh [test folder or path prefix…]
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/toolchains.sh

use_rust_with_std_from_source
target=x86_64-pc-windows-gnu
rustlib=$(rustc --print sysroot)/lib/rustlib
mkdir -p "$rustlib/$target/lib" "$toolchains/libnode"
for object in rsbegin rsend; do
  [[ -e $rustlib/$target/lib/$object.o ]] ||
    rustc --target $target --emit=obj -o "$rustlib/$target/lib/$object.o" "$rustlib/src/rust/library/rtstartup/$object.rs"
done
# napi-build only wants it to exist.
[[ -e $toolchains/libnode/libnode.dll ]] || x86_64-w64-mingw32-gcc -shared -xc /dev/null -o "$toolchains/libnode/libnode.dll"
LIBNODE_PATH=$toolchains/libnode cargo build --locked --lib --target $target "$build_std" --target-dir target/cross

stage=target/windows
stage_checkout $stage
rm $stage/node_modules
cp target/cross/$target/debug/agent_natives.dll $stage/agent-natives.win32-x64-msvc.node
scripts/wine.sh $stage scripts/test.mjs "$@"
