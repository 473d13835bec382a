#!/usr/bin/env bash
# Runs the Windows Node under Wine in <folder>, with MSYS2's bash on its PATH and Bun as TEST_BUN. It needs root, iproute2, mmdebstrap and micromamba.
# Usage: scripts/wine.sh <folder> <argument for node>…
set -euo pipefail
folder=$(realpath "$1")
cd "$(dirname "$0")/.."
source scripts/toolchains.sh

(CONDA_SUBDIR=win-64 use_conda_forge windows-node nodejs=22)
(CONDA_SUBDIR=win-64 CONDA_OVERRIDE_WIN=10 use_conda_forge windows-bash m2-bash)
bun=$toolchains/windows-bun-$(node -p 'require("bun/package.json").version')
if [[ ! -e $bun/package/bin/bun.exe ]]; then
  mkdir -p "$bun"
  tar -xzf "$bun/$(npm pack --silent --pack-destination "$bun" "@oven/bun-windows-x64@${bun##*-}")" -C "$bun"
fi
# Debian 12's Wine 8 cannot run Node 22.
use_debian_13 wine wine64,wine,dash,coreutils,base-files,libc-bin
root=$toolchains/wine
# What the packages' scripts would have done.
echo 'root:x:0:0::/root:/bin/sh' >"$root/etc/passwd"
zlib=$root/usr/lib/x86_64-linux-gnu/wine/x86_64-windows/zlib1.dll
cp "$root/usr/x86_64-w64-mingw32/lib/zlib1.dll" "$zlib"
printf 'Wine builtin DLL\0' | dd of="$zlib" bs=1 seek=64 conv=notrunc status=none

# Windows programs cannot write to a Unix pipe, so the output is followed through a file.
read -r -d '' inside <<'SCRIPT' || true
  export HOME=/root LANG=C.UTF-8 XDG_RUNTIME_DIR=/tmp WINEDEBUG=${WINEDEBUG:--all} WINELOADER=/usr/lib/wine/wine64 TEST_WINE=1
  export WINEDLLOVERRIDES='mscoree=;mshtml=;winedbg.exe=d' WINEPATH='Z:\node;Z:\msys\usr\bin' TEST_BUN='Z:\bun\bun.exe'
  mkdir -p /root/.wine
  /usr/lib/wine/wineserver64 -p
  [ -e /root/.wine/system.reg ] || { $WINELOADER wineboot -i >/dev/null 2>&1; /usr/lib/wine/wineserver64 -k; /usr/lib/wine/wineserver64 -w; /usr/lib/wine/wineserver64 -p; }
  cd /project
  : >/tmp/output
  $WINELOADER /node/node.exe "$@" </dev/null >>/tmp/output 2>&1 &
  node=$!
  # If Wine's server crashes, its programs wait for ever.
  { /usr/lib/wine/wineserver64 -w; kill -KILL $node; } &
  tail -n +1 -s 0.2 -f --pid $node /tmp/output
  wait $node
SCRIPT

# The namespaces keep Wine off the network, and end all its processes with this script.
# It loses root's right to write any file, or no file would be read-only.
# shellcheck disable=SC2016
unshare --mount --net --pid --kill-child bash -ec '
  root=$1 inside=$2
  ip link set lo up
  bind() { mkdir -p "$root$2"; mount --rbind "$1" "$root$2"; }
  bind /dev /dev; bind /sys /sys; bind "$3" /project; bind "$4" /project/node_modules
  bind "$5/windows-node" /node; bind "$5/windows-bash/Library" /msys; bind "$6/package/bin" /bun
  mount -t proc none "$root/proc"
  mount -t tmpfs none "$root/tmp"
  exec env -i WINEDEBUG="${WINEDEBUG-}" PATH=/usr/bin:/usr/sbin setpriv --bounding-set -dac_override chroot "$root" /bin/sh -c "$inside" sh "${@:7}"
' bash "$root" "$inside" "$folder" "$PWD/node_modules" "$toolchains" "$bun" "${@:2}"
