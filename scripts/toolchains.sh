# shellcheck shell=bash
# Toolchains from conda-forge, installed on first use with micromamba.

# Beside the package's own cache, which no sandbox may read.
toolchains=${XDG_CACHE_HOME:-$HOME/.cache}/agent-natives-toolchains

# use_conda_forge <name> <package>…: puts the packages' programs first on PATH.
use_conda_forge() {
  local prefix=$toolchains/$1
  shift
  if [[ $(cat "$prefix/.packages" 2>/dev/null) != "$*" ]]; then
    rm -rf "$prefix"
    micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2
    echo "$*" >"$prefix/.packages"
  fi
  export PATH=$prefix/bin:$PATH
}

# The newest line with long-term support.
use_newest_node() {
  use_conda_forge node-26 nodejs=26
}

# The first of the oldest supported line that conda-forge has.
use_oldest_node() {
  use_conda_forge node-20.1 nodejs=20.1
}

# use_glibc_2_28 <x86_64|aarch64>: makes cargo compile C and link for that processor against glibc 2.28.
use_glibc_2_28() {
  local platform=linux-${1/x86_64/64} target=$1_unknown_linux_gnu tools=$1-conda-linux-gnu
  use_conda_forge "gcc-$1" "gcc_impl_$platform" "sysroot_$platform=2.28"
  export "CC_$target=$tools-gcc" "AR_$target=$tools-ar" "CARGO_TARGET_${target^^}_LINKER=$tools-gcc"
}

# The oldest supported Rust, with the standard library of every platform that conda-forge has one for.
use_cross_rust() {
  use_conda_forge rust rust=1.94 rust-src=1.94 rust-std-{{x86_64,aarch64}-apple-darwin,x86_64-pc-windows-msvc,aarch64-unknown-linux-gnu}
}

# stage_checkout <folder>: copies what the tests need but the addon, so that they can run there against another build.
stage_checkout() {
  rm -rf "$1"
  mkdir -p "$1"
  cp -R package.json ./*.d.ts ./*.d.mts ./*.md LICENSE THIRD-PARTY-NOTICES.txt dist docs examples scripts __test__ "$1"
  ln -s "$PWD/node_modules" "$1/node_modules"
}

# use_debian_13 <name> <package,…>: unpacks packages that are too old in Debian 12 into "$toolchains/<name>".
use_debian_13() {
  local root=$toolchains/$1
  [[ $(cat "$root/.packages" 2>/dev/null) != "$2" ]] || return 0
  rm -rf "$root"
  mkdir -p "$toolchains"
  mmdebstrap --quiet --variant=extract --include="$2" trixie "$root"
  echo "$2" >"$root/.packages"
}

# use_rust_with_std_from_source: for targets that conda-forge has no standard library for. Pass cargo "$build_std".
use_rust_with_std_from_source() {
  use_cross_rust
  export RUSTC_BOOTSTRAP=1
  # shellcheck disable=SC2034
  build_std=-Zbuild-std=std,panic_unwind
}
