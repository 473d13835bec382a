#!/usr/bin/env bash
# Runs the tests of the sandbox's promise on Debian 12's Linux 6.1, under qemu with no network device.
# Usage: scripts/test-old-kernel.sh [test folder or path prefix…]
# It needs Debian 12 on x86-64, root, a built addon, and the packages qemu-system-x86, cpio, kmod and e2fsprogs.
# The guest sees this machine's root, read-only.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/toolchains.sh

(($#)) || set -- sandbox/promise sandbox/unsupported
image=$(apt-cache depends linux-image-amd64 | grep -om1 'linux-image-6\.1\.[^ ]*')
version=${image#linux-image-}
kernel=$toolchains/$image
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

if [[ ! -e $kernel/lib/modules/$version/modules.dep ]]; then
  (cd "$work" && apt-get download -qq "$image" busybox-static)
  mkdir -p "$kernel"
  for package in "$work"/*.deb; do dpkg-deb --extract "$package" "$kernel"; done
  depmod --basedir "$kernel" "$version"
fi

mkdir -p "$work"/initrd/{dev,host,disk,root,modules}
cp "$kernel/bin/busybox" "$work/initrd/"
# The numbers keep the order in which they have to be loaded.
modprobe --dirname "$kernel" --set-version "$version" --show-depends --all \
  virtio_pci virtio_blk 9pnet_virtio 9p overlay crc32c_generic ext4 |
  awk '$1 == "insmod" && !seen[$2]++ { print $2, 100 + NR }' |
  while read -r module number; do cp "$module" "$work/initrd/modules/$number.ko"; done

# The tests' files are on ext4, as the tmpfs of 6.1 has no attributes for users.
truncate --size 2G "$work/disk"
mkfs.ext4 -q "$work/disk"

cat >"$work/initrd/init" <<'INIT'
#!/busybox sh
set -e
for module in /modules/*; do /busybox insmod "$module"; done
/busybox mount -t devtmpfs none /dev
/busybox mount -t 9p -o ro,trans=virtio,cache=loose,msize=512000 host /host
/busybox mount -t ext4 /dev/vda /disk
/busybox mkdir -m 1777 /disk/upper /disk/work /disk/scratch
/busybox chmod 755 /disk/upper
/busybox mount -t overlay -o lowerdir=/host,upperdir=/disk/upper,workdir=/disk/work none /root
/busybox mkdir /root/scratch
/busybox mount -o bind /disk/scratch /root/scratch
/busybox cp /busybox /run-tests /root/
/busybox ip link set lo up
exec /busybox switch_root /root /bin/bash /run-tests
INIT
chmod +x "$work/initrd/init"

cat >"$work/initrd/run-tests" <<TESTS
export PATH=${PATH@Q} HOME=${HOME@Q} TMPDIR=/scratch CI=true TEST_TIMEOUT_MS=3000000
mount -t proc none /proc
mount -t sysfs none /sys
mount -t devtmpfs none /dev
mkdir /dev/pts /dev/shm
mount -t devpts none /dev/pts
mount -t tmpfs none /dev/shm
ln -s /proc/self/fd /dev/fd
uname -sr
cd ${PWD@Q} && node scripts/test.mjs ${*@Q} </dev/null 2>&1 | cat
echo "\${PIPESTATUS[0]}" >/dev/ttyS1
/busybox poweroff -f
TESTS
(cd "$work/initrd" && find . | cpio --quiet --create --format=newc >../initrd.cpio)

timeout 3600 qemu-system-x86_64 -accel tcg -cpu Nehalem -smp 2 -m 3G -nodefaults -nic none -display none -no-reboot \
  -kernel "$kernel/boot/vmlinuz-$version" -initrd "$work/initrd.cpio" -append 'console=ttyS0 quiet panic=-1 mitigations=off' \
  -drive "file=$work/disk,format=raw,if=virtio,cache=unsafe" \
  -virtfs local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap \
  -serial stdio -serial "file:$work/status" </dev/null

status=$(tr -dc 0-9 <"$work/status")
exit "${status:?The guest ended before the tests did}"
