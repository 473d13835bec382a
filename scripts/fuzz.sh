#!/usr/bin/env bash
# scripts/fuzz.sh [seconds] [target…]
# Runs each target of fuzz/ under libFuzzer, on stable Rust. A failing input is saved in fuzz/artifacts/.
# Needs a built addon (npm run build), which makes the images that the corpus starts from.
set -euo pipefail
cd "$(dirname "$0")/../fuzz"
seconds=${1:-180}
targets=("${@:2}")
[[ ${#targets[@]} -gt 0 ]] || mapfile -t targets < <(basename -s .rs src/bin/*.rs)

# The versions that the addon is built with.
cp ../Cargo.lock .
host=$(rustc --print host-tuple)
RUSTC_WRAPPER=$PWD/instrument.sh cargo build --release --target "$host" "${targets[@]/#/--bin=}"

node seed-images.mjs
status=0
for target in "${targets[@]}"; do
  mkdir -p "corpus/$target" artifacts
  options=(-max_total_time="$seconds" -timeout=20 -artifact_prefix="artifacts/$target-" -print_final_stats=1)
  [[ ! -f dictionaries/$target.dict ]] || options+=(-dict="dictionaries/$target.dict")
  "target/$host/release/$target" "${options[@]}" "corpus/$target" || status=1
done
exit $status
