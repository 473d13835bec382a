#!/usr/bin/env bash
# Runs tests on Linux against the design for macOS. It needs a built `dist/`, and leaves the checkout's addon alone.
# Usage: scripts/test-macos-design.sh [test folder or path prefix…]
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/toolchains.sh

(($#)) || set -- exec/shell exec/pty search checkpoints pool base/hosts
# Outside the checkout, where its ignore files do not apply.
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
stage_checkout "$stage"
node scripts/build.mjs --quick --addon-into "$stage" --features macos-design
TEST_MACOS_DESIGN=1 node "$stage/scripts/test.mjs" "$@"
