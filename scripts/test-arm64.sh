#!/usr/bin/env bash
# Runs tests of the arm64 binary (from `build-linux.sh aarch64`) on x86-64, with conda-forge's Node under qemu-user.
# Usage: scripts/test-arm64.sh [test file prefix…]
# It needs Linux 6.7, where a user namespace can have its own binfmt_misc, so that nothing outside changes.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/toolchains.sh

qemu=$(command -v qemu-aarch64)
use_glibc_2_28 aarch64
export QEMU_LD_PREFIX=$toolchains/gcc-aarch64/aarch64-conda-linux-gnu/sysroot
(CONDA_OVERRIDE_GLIBC=2.28 use_conda_forge node-aarch64 --platform=linux-aarch64 nodejs=20)

# The start of an ELF header for arm64, and the mask that lets both executables and shared objects through.
magic='\x7fELF\x02\x01\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x02\x00\xb7\x00'
mask='\xff\xff\xff\xff\xff\xff\xff\x00\xff\xff\xff\xff\xff\xff\xff\xff\xfe\xff\xff\xff'
unshare --user --map-root-user --mount bash -es "$toolchains/node-aarch64/bin/node" "$@" <<SCRIPT
  mount -t binfmt_misc none /proc/sys/fs/binfmt_misc
  printf %s ':arm64:M::$magic:$mask:$qemu:O' >/proc/sys/fs/binfmt_misc/register
  "\$1" __test__/package/smoke.mjs </dev/null
  "\$1" scripts/test.mjs "\${@:2}" </dev/null
SCRIPT
