# shellcheck shell=bash
# Toolchains from conda-forge, installed on first use with micromamba.

toolchains=${XDG_CACHE_HOME:-$HOME/.cache}/agent-natives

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

# use_glibc_2_28 <x86_64|aarch64>: makes cargo compile C and link for that processor against glibc 2.28.
use_glibc_2_28() {
  local platform=linux-${1/x86_64/64} target=$1_unknown_linux_gnu tools=$1-conda-linux-gnu
  use_conda_forge "gcc-$1" "gcc_impl_$platform" "sysroot_$platform=2.28"
  export "CC_$target=$tools-gcc" "AR_$target=$tools-ar" "CARGO_TARGET_${target^^}_LINKER=$tools-gcc"
}

# The oldest supported Rust, with the standard library of every platform that conda-forge has one for.
use_cross_rust() {
  use_conda_forge rust rust=1.94 rust-std-{{x86_64,aarch64}-apple-darwin,x86_64-pc-windows-msvc,aarch64-unknown-linux-gnu}
}
