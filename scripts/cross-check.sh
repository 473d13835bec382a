#!/usr/bin/env bash
# Lints the Rust code for the platforms that cannot be built on this one, with the oldest supported Rust.
# Usage: scripts/cross-check.sh [target…]
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/toolchains.sh

targets=("$@")
(($#)) || targets=(x86_64-apple-darwin aarch64-apple-darwin x86_64-pc-windows-msvc aarch64-unknown-linux-gnu)
use_cross_rust

# The C libraries need Apple's and Microsoft's SDKs, and a check does not link them. So their tools only pretend,
# in a target folder that no real build shares.
pretend=$toolchains/pretend
cat >"$pretend" <<'SCRIPT'
#!/bin/sh
for word; do case ${word#-out:} in *.a | *.lib) : >"${word#-out:}" ;; esac; done
SCRIPT
chmod +x "$pretend"

for target in "${targets[@]}"; do
  echo "Checking $target"
  (
    # The keeper is linked even for a check.
    [[ $target != aarch64-unknown-linux-gnu ]] || use_glibc_2_28 aarch64
    export "CC_${target//-/_}=$pretend" "AR_${target//-/_}=$pretend"
    cargo clippy --workspace --locked --target "$target" --target-dir target/cross-check \
      --config "target.$target.jpeg.skipped='yes'" -- -D warnings
  )
done
