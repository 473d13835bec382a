#!/usr/bin/env bash
# Builds a release binary that needs no more than glibc 2.28, and checks that and its size.
# Usage: scripts/build-linux.sh <x86_64|aarch64>
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/toolchains.sh

cpu=$1
[[ $cpu == "$(uname -m)" ]] || use_cross_rust
use_glibc_2_28 "$cpu"
CARGO_TARGET_DIR=target/glibc-2.28 node scripts/build.mjs --target "$cpu-unknown-linux-gnu"

binary=agent-natives.linux-$([[ $cpu == x86_64 ]] && echo x64 || echo arm64)-gnu.node
newest=$("$cpu-conda-linux-gnu-readelf" --version-info "$binary" | grep -o 'GLIBC_[0-9.]*' | sort -V | tail -1)
bytes=$(wc -c <"$binary")
echo "$binary: $bytes bytes, needs $newest"
[[ $(printf '%s\n' "$newest" GLIBC_2.28 | sort -V | tail -1) == GLIBC_2.28 ]] && ((bytes <= 50000000))
