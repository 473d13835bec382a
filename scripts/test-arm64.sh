#!/usr/bin/env bash
# Runs tests of the arm64 binary (from `build-linux.sh aarch64`) on x86-64, with Debian's Node under qemu-user.
# Usage: scripts/test-arm64.sh [test folder or path prefix…]
# It needs mmdebstrap, and Linux 6.7, where a user namespace can have its own binfmt_misc, so that nothing outside changes.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/toolchains.sh

mkdir -p "$toolchains"
# Older versions, such as Debian 12's, refuse to make the keeper a subreaper.
qemu=$toolchains/qemu/usr/bin/qemu-aarch64
if [[ ! -e $qemu ]]; then
  rm -rf "$toolchains/qemu"
  mmdebstrap --quiet --variant=extract --include=qemu-user trixie "$toolchains/qemu"
fi

export QEMU_LD_PREFIX=$toolchains/node-aarch64
if [[ ! -e $QEMU_LD_PREFIX/lib ]]; then
  rm -rf "$QEMU_LD_PREFIX"
  mmdebstrap --quiet --variant=extract --architectures=arm64 --include=nodejs trixie "$QEMU_LD_PREFIX"
  # qemu prefers any path that exists under the prefix to the real one.
  rm -rf "${QEMU_LD_PREFIX:?}"/{dev,etc,tmp,var}
  ln -s usr/lib "$QEMU_LD_PREFIX/lib"
fi

# The start of an ELF header for arm64, and the mask that lets both executables and shared objects through.
magic='\x7fELF\x02\x01\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x02\x00\xb7\x00'
mask='\xff\xff\xff\xff\xff\xff\xff\x00\xff\xff\xff\xff\xff\xff\xff\xff\xfe\xff\xff\xff'
unshare --user --map-root-user --mount bash -es "$QEMU_LD_PREFIX/usr/bin/node" "$@" <<SCRIPT
  mount -t binfmt_misc none /proc/sys/fs/binfmt_misc
  printf %s ':arm64:M::$magic:$mask:$qemu:O' >/proc/sys/fs/binfmt_misc/register
  "\$1" __test__/package/smoke.mjs </dev/null
  "\$1" scripts/test.mjs "\${@:2}" </dev/null
SCRIPT
