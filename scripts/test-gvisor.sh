#!/usr/bin/env bash
# Runs the smoke test and cached searches under gVisor. It needs a built addon, and Debian's runsc.
set -euo pipefail
cd "$(dirname "$0")/.."

for file in __test__/package/smoke.mjs __test__/search/gvisor.mjs; do
  # A sandbox that has frozen answers no other signal.
  timeout --signal=KILL 120 runsc --rootless --network=none "do" --cwd "$PWD" "$(command -v node)" "$file"
done
